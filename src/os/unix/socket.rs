//! Makes sockets. Also checks and sets deadlines on a socket that other code owns, such as the `mysql` crate.

use std::io;
use std::mem::MaybeUninit;
use std::os::fd::{AsRawFd, BorrowedFd, RawFd};
use std::sync::Arc;
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use socket2::{Domain, SockRef, Socket, Type};

pub use super::linux_or_posix::LOOKS_UP_LOCALHOST;
use super::linux_or_posix::SocketIdentity;
pub use super::system::without_sigpipe;
use crate::os::sync::Handover;

/// Keeps a send from raising SIGPIPE.
pub const SEND_FLAGS: libc::c_int = libc::MSG_NOSIGNAL;

pub fn new_socket(domain: Domain) -> io::Result<Socket> {
    let socket = Socket::new(domain, Type::STREAM, None)?;
    // If the host has closed a standard stream, the socket may get its descriptor, and whatever the host still
    // prints would go to the server. A clone gets a descriptor from 3 up.
    if socket.as_raw_fd() <= libc::STDERR_FILENO { socket.try_clone() } else { Ok(socket) }
}

/// Reads MySQL's `socket=` as a path. It is made absolute, since the host may change its working folder.
pub fn local_socket_name(path: &str) -> io::Result<String> {
    Ok(std::path::absolute(path)?.to_string_lossy().into_owned())
}

/// Remembers which socket a descriptor named, since a host may close all descriptors and reuse
/// their numbers.
#[derive(Clone)]
pub struct SocketWatch {
    fd: RawFd,
    identity: Option<SocketIdentity>,
}

impl SocketWatch {
    /// Whether [`SocketWatch::inside`] finds the socket.
    pub const SEES_INSIDE: bool = true;

    /// The socket must be connected.
    pub fn new(socket: &Socket) -> Self {
        Self::inside(socket)
    }

    /// Watches the socket of another crate's connection.
    pub fn inside(connection: &impl AsRawFd) -> Self {
        let unknown = Self { fd: connection.as_raw_fd(), identity: None };
        Self { identity: SocketIdentity::of(unknown.descriptor()), ..unknown }
    }

    /// Whether the descriptor still names our socket. If not, it may be a file of the host's, which
    /// must be neither written to nor closed.
    pub fn is_ours(&self) -> bool {
        self.identity.is_some() && SocketIdentity::of(self.descriptor()) == self.identity
    }

    /// Whether nothing has arrived. Between requests, a server sends something only to hang up.
    pub fn is_quiet(&self) -> bool {
        let mut poll = libc::pollfd { fd: self.fd, events: libc::POLLIN, revents: 0 };
        // SAFETY: `poll` is one valid entry.
        unsafe { libc::poll(&mut poll, 1, 0) == 0 }
    }

    /// Bounds each later read and write.
    pub fn set_timeout(&self, longest: Duration) -> io::Result<()> {
        let descriptor = self.descriptor();
        let socket = SockRef::from(&descriptor);
        match socket.set_read_timeout(Some(longest)).and_then(|()| socket.set_write_timeout(Some(longest))) {
            // macOS refuses to set an option once the server has closed the connection. That is harmless:
            // nothing blocks on such a socket, and the server's last message can still be read from it.
            Err(error) if error.raw_os_error() == Some(libc::EINVAL) => Ok(()),
            outcome => outcome,
        }
    }

    /// Makes reads find the end of the stream from `deadline` on, unless the alarm is dropped first.
    /// A socket timeout cannot do this, since it starts anew with each byte that arrives. The socket
    /// must outlive the alarm.
    ///
    /// `None` if no thread can be started, which leaves only the timeouts.
    pub fn stop_reads_at(&self, deadline: Instant) -> Option<Alarm> {
        let (watch, cancel) = (self.clone(), Arc::new(Handover::default()));
        let cancelled = cancel.clone();
        let thread = crate::os::spawn("idgen-alarm", move || {
            if cancelled.take_by(deadline).is_none() && watch.is_ours() {
                // SAFETY: the call takes no pointer, and the descriptor is still that of our socket.
                unsafe { libc::shutdown(watch.fd, libc::SHUT_RD) };
            }
        });
        Some(Alarm { cancel, thread: Some(thread.ok()?) })
    }

    fn descriptor(&self) -> BorrowedFd<'_> {
        // SAFETY: a watch is made from, and kept beside, the connection that owns the descriptor. If the
        // host has closed it, it is only asked what it names.
        unsafe { BorrowedFd::borrow_raw(self.fd) }
    }
}

/// See [`SocketWatch::stop_reads_at`].
pub struct Alarm {
    cancel: Arc<Handover<()>>,
    thread: Option<JoinHandle<()>>,
}

impl Drop for Alarm {
    fn drop(&mut self) {
        self.cancel.give(());
        let _ = self.thread.take().map(JoinHandle::join);
    }
}

/// Waits until one of `sockets` has something to read or has been closed, and returns its index.
pub fn first_readable<const N: usize>(sockets: [SockRef<'_>; N], deadline: Instant) -> io::Result<usize> {
    let descriptors = sockets.map(|socket| socket.as_raw_fd());
    loop {
        let left = deadline.checked_duration_since(Instant::now()).ok_or(io::ErrorKind::TimedOut)?;
        let milliseconds = libc::c_int::try_from(left.as_millis() + 1).unwrap_or(libc::c_int::MAX);
        let mut polls = descriptors.map(|fd| libc::pollfd { fd, events: libc::POLLIN, revents: 0 });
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

/// The device and the inode.
pub(super) fn inode(fd: BorrowedFd<'_>) -> Option<(libc::dev_t, libc::ino_t)> {
    let mut status = MaybeUninit::<libc::stat>::zeroed();
    // SAFETY: `status` has room for the result, and all zeroes is a valid `stat`.
    let (failed, status) = unsafe { (libc::fstat(fd.as_raw_fd(), status.as_mut_ptr()), status.assume_init()) };
    (failed == 0).then_some((status.st_dev, status.st_ino))
}
