//! The implementations that use POSIX alone. The comments say why macOS needs each to be as it is.

use std::ffi::CString;
use std::io;
use std::net::SocketAddr;
use std::os::fd::BorrowedFd;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::thread::JoinHandle;
use std::time::Instant;

use socket2::SockRef;

use crate::os::family::socket::inode;

/// Whether `localhost` is looked up like any other name. The resolver of macOS can crash a forked child.
pub const LOOKS_UP_LOCALHOST: bool = false;

/// Always `None`: POSIX has no memory that a fork wipes. The `minherit` of macOS can only take a page away from
/// the child, which would then crash at its first draw.
pub fn map_wiped_on_fork<T>() -> Option<*mut T> {
    None
}

/// Detects a fork before the library's fork handler has run. That matters because a host's own handlers may run
/// first, and may draw. macOS keeps the process ID in memory, so asking for it takes no system call there.
///
/// The handler is still needed, since a descendant may be given the process ID of an ancestor that has ended.
#[derive(Clone, Copy)]
pub struct ProcessId(u32);

impl ProcessId {
    pub fn current() -> Self {
        Self(std::process::id())
    }

    #[inline(always)]
    pub fn is_current(self) -> bool {
        self.0 == std::process::id()
    }
}

/// Tells a connected socket from whatever else may get its descriptor's number. macOS gives every TCP
/// socket the inode 0, so the local address and port count too.
#[derive(Clone, PartialEq)]
pub struct SocketIdentity((libc::dev_t, libc::ino_t), Option<SocketAddr>);

impl SocketIdentity {
    pub fn of(socket: BorrowedFd<'_>) -> Option<Self> {
        let address = SockRef::from(&socket).local_addr().ok().and_then(|address| address.as_socket());
        Some(Self(inode(socket)?, address))
    }
}

/// Detaches the thread, since POSIX has no join with a deadline. It exits by itself once its work is done.
pub fn join_by(handle: JoinHandle<()>, _deadline: Instant) {
    drop(handle);
}

/// Fails if this user may not rename files in the folder of `file`, and changes nothing. A sticky bit and an
/// immutable file go unnoticed.
pub fn check_right_to_rename(file: &Path) -> io::Result<()> {
    let folder = CString::new(file.parent().unwrap_or(file).as_os_str().as_bytes())?;
    // SAFETY: the path is a C string.
    match unsafe { libc::faccessat(libc::AT_FDCWD, folder.as_ptr(), libc::W_OK | libc::X_OK, libc::AT_EACCESS) } {
        0 => Ok(()),
        _ => Err(io::Error::last_os_error()),
    }
}
