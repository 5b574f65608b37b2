//! Looks at a socket that other code owns.

use std::io;
use std::mem::MaybeUninit;
use std::os::fd::{BorrowedFd, RawFd};
use std::time::Duration;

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

    /// False once the number names something else, which must be neither written to nor closed.
    pub fn is_ours(&self) -> bool {
        self.identity.is_some() && identity(self.fd) == self.identity
    }

    /// Between requests a server speaks only to hang up.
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
}

fn identity(fd: RawFd) -> Option<(libc::dev_t, libc::ino_t)> {
    let mut status = MaybeUninit::<libc::stat>::zeroed();
    // SAFETY: `status` has room for the result, and all zeroes is a valid `stat`.
    let (failed, status) = unsafe { (libc::fstat(fd, status.as_mut_ptr()), status.assume_init()) };
    (failed == 0).then_some((status.st_dev, status.st_ino))
}
