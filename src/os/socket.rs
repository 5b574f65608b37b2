//! Checks and sets deadlines on a socket that other code, such as the `mysql` crate, owns.

use std::io;
use std::mem::MaybeUninit;
use std::os::fd::{AsRawFd, BorrowedFd, RawFd};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use socket2::SockRef;

/// Remembers which socket a descriptor named, since a host may close all descriptors and reuse
/// their numbers.
pub struct SocketWatch {
    fd: RawFd,
    identity: Option<(libc::dev_t, libc::ino_t)>,
}

impl SocketWatch {
    pub fn new(fd: RawFd) -> Self {
        Self { fd, identity: identity(fd) }
    }

    /// Whether the descriptor still names our socket. If not, it may be a file of the host's, which
    /// must be neither written to nor closed.
    pub fn is_ours(&self) -> bool {
        self.identity.is_some() && identity(self.fd) == self.identity
    }

    /// Whether nothing has arrived. Between requests, a server sends something only to hang up.
    pub fn is_quiet(&self) -> bool {
        let mut poll = libc::pollfd { fd: self.fd, events: libc::POLLIN, revents: 0 };
        // SAFETY: `poll` is one valid entry.
        unsafe { libc::poll(&mut poll, 1, 0) == 0 }
    }

    /// Bounds each later read and write.
    pub fn set_timeout(&self, longest: Duration) -> io::Result<()> {
        // SAFETY: a watch is made from, and kept beside, the connection that owns the descriptor.
        let fd = unsafe { BorrowedFd::borrow_raw(self.fd) };
        let socket = SockRef::from(&fd);
        socket.set_read_timeout(Some(longest))?;
        socket.set_write_timeout(Some(longest))
    }

    /// Makes reads find the end of the stream from `deadline` on, unless the alarm is dropped first.
    /// A socket timeout cannot do this, since it starts anew with each byte that arrives. The socket
    /// must outlive the alarm.
    ///
    /// `None` if no thread can be started, which leaves only the timeouts.
    pub fn stop_reads_at(&self, deadline: Instant) -> Option<Alarm> {
        let (watch, (cancel, cancelled)) = (Self { ..*self }, mpsc::channel());
        let thread = super::spawn("idgen-alarm", move || {
            let waited = cancelled.recv_timeout(deadline.saturating_duration_since(Instant::now()));
            if waited == Err(RecvTimeoutError::Timeout) && watch.is_ours() {
                // SAFETY: the call takes no pointer, and the descriptor is still that of our socket.
                unsafe { libc::shutdown(watch.fd, libc::SHUT_RD) };
            }
        });
        Some(Alarm { cancel, thread: Some(thread.ok()?) })
    }
}

/// See [`SocketWatch::stop_reads_at`].
pub struct Alarm {
    cancel: mpsc::Sender<()>,
    thread: Option<JoinHandle<()>>,
}

impl Drop for Alarm {
    fn drop(&mut self) {
        let _ = self.cancel.send(());
        let _ = self.thread.take().map(JoinHandle::join);
    }
}

/// Waits until one of `sockets` has something to read or has been closed, and returns its index.
pub fn first_readable<const N: usize>(sockets: [BorrowedFd<'_>; N], deadline: Instant) -> io::Result<usize> {
    loop {
        let left = deadline.checked_duration_since(Instant::now()).ok_or(io::ErrorKind::TimedOut)?;
        let milliseconds = libc::c_int::try_from(left.as_millis() + 1).unwrap_or(libc::c_int::MAX);
        let mut polls = sockets.map(|socket| libc::pollfd { fd: socket.as_raw_fd(), events: libc::POLLIN, revents: 0 });
        // SAFETY: `polls` has `N` valid entries.
        if unsafe { libc::poll(polls.as_mut_ptr(), N as _, milliseconds) } < 0 {
            let error = io::Error::last_os_error();
            if error.kind() != io::ErrorKind::Interrupted {
                return Err(error);
            }
        }
        if let Some(index) = polls.iter().position(|poll| poll.revents != 0) {
            return Ok(index);
        }
    }
}

fn identity(fd: RawFd) -> Option<(libc::dev_t, libc::ino_t)> {
    let mut status = MaybeUninit::<libc::stat>::zeroed();
    // SAFETY: `status` has room for the result, and all zeroes is a valid `stat`.
    let (failed, status) = unsafe { (libc::fstat(fd, status.as_mut_ptr()), status.assume_init()) };
    (failed == 0).then_some((status.st_dev, status.st_ino))
}
