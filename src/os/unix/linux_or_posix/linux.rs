//! The implementations that use Linux's own calls.

use std::os::fd::BorrowedFd;
use std::os::unix::thread::JoinHandleExt;
use std::path::Path;
use std::thread::JoinHandle;
use std::time::{Instant, SystemTime};
use std::{fs, io, ptr};

use crate::os::family::socket::inode;

/// Whether `localhost` is looked up like any other name.
pub const LOOKS_UP_LOCALHOST: bool = true;

/// Zeroed memory that the kernel zeroes again in any child, even after `_Fork` or a raw `clone`.
/// `None` if there is no such memory, as before Linux 4.14.
pub fn map_wiped_on_fork<T>() -> Option<*mut T> {
    let size = size_of::<T>();
    let (access, kind) = (libc::PROT_READ | libc::PROT_WRITE, libc::MAP_PRIVATE | libc::MAP_ANONYMOUS);
    // SAFETY: a new anonymous mapping aliases nothing.
    let page = unsafe { libc::mmap(ptr::null_mut(), size, access, kind, -1, 0) };
    // SAFETY: the range is the mapping just made.
    (page != libc::MAP_FAILED && unsafe { libc::madvise(page, size, libc::MADV_WIPEONFORK) } == 0).then(|| page.cast())
}

/// Empty, since on Linux the wiped page reveals a fork and no process ID is needed.
#[derive(Clone, Copy)]
pub struct ProcessId;

impl ProcessId {
    pub fn current() -> Self {
        Self
    }

    #[inline(always)]
    pub fn is_current(self) -> bool {
        true
    }
}

/// Tells a socket from whatever else may get its descriptor's number. Each socket has an inode of its own.
#[derive(Clone, PartialEq)]
pub struct SocketIdentity((libc::dev_t, libc::ino_t));

impl SocketIdentity {
    pub fn of(socket: BorrowedFd<'_>) -> Option<Self> {
        inode(socket).map(Self)
    }
}

/// Waits for the thread to end. If it is still running at `deadline`, it is detached.
pub fn join_by(handle: JoinHandle<()>, deadline: Instant) {
    let time = SystemTime::now() + deadline.saturating_duration_since(Instant::now());
    let time = time.duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default();
    let time = libc::timespec { tv_sec: time.as_secs() as _, tv_nsec: time.subsec_nanos() as _ };
    let thread = handle.into_pthread_t();
    // SAFETY: we own the thread's handle, and either join or detach it, once.
    unsafe {
        if libc::pthread_timedjoin_np(thread as _, ptr::null_mut(), &time) != 0 {
            libc::pthread_detach(thread as _);
        }
    }
}

/// Fails if a rename of `file` would, and changes nothing. `rmdir` makes the checks of a rename (the
/// folder's permissions, its sticky bit, an immutable file), and only then finds that the file is no folder.
pub fn check_right_to_rename(file: &Path) -> io::Result<()> {
    match fs::remove_dir(file) {
        Err(error) if error.kind() == io::ErrorKind::NotADirectory => Ok(()),
        outcome => outcome,
    }
}
