//! Questions about a folder that std does not answer.

use std::ffi::CString;
use std::mem::MaybeUninit;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

pub fn may_write(folder: &Path) -> bool {
    // SAFETY: the path is a C string.
    c_path(folder).is_some_and(|path| unsafe { libc::access(path.as_ptr(), libc::W_OK | libc::X_OK) } == 0)
}

pub fn is_in_memory(folder: &Path) -> bool {
    let mut status = MaybeUninit::<libc::statfs>::zeroed();
    // SAFETY: the path is a C string, `status` has room, and all zeroes is a valid `statfs`.
    c_path(folder).is_some_and(|path| unsafe {
        libc::statfs(path.as_ptr(), status.as_mut_ptr()) == 0
            && i128::from(status.assume_init().f_type) == libc::TMPFS_MAGIC.into()
    })
}

fn c_path(path: &Path) -> Option<CString> {
    CString::new(path.as_os_str().as_bytes()).ok()
}
