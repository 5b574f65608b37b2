//! Questions about a folder that std does not answer.

use std::ffi::CString;
use std::mem::MaybeUninit;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

/// The kinds of file system that matter to marks.
#[derive(Clone, Copy, PartialEq)]
pub enum FileSystem {
    Memory,
    /// The layers of a container's image.
    #[allow(dead_code, reason = "macOS has none")]
    Overlay,
    /// Served by another machine or by a program, which decides how renames and syncs behave.
    Remote(&'static str),
    Other,
}

/// The kind of file system that `folder` is on.
pub fn file_system(folder: &Path) -> FileSystem {
    let Ok(path) = CString::new(folder.as_os_str().as_bytes()) else { return FileSystem::Other };
    let mut status = MaybeUninit::<libc::statfs>::zeroed();
    // SAFETY: the path is a C string, and `status` has room. If the call fails, all zeroes is a valid `statfs`.
    let status = unsafe {
        libc::statfs(path.as_ptr(), status.as_mut_ptr());
        status.assume_init()
    };
    super::system::file_system(&status)
}

/// The group that this process's new files get, unless their folder says otherwise.
pub fn own_group() -> u32 {
    // SAFETY: it takes no arguments and cannot fail.
    unsafe { libc::getegid() }
}
