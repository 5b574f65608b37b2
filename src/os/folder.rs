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
    Overlay,
    /// Served by another machine or by a program, which decides how renames and syncs behave.
    Remote(&'static str),
    Other,
}

/// The kind of file system that `folder` is on. The magic numbers are those of `statfs(2)`, written out
/// because the libc crate lacks some.
pub fn file_system(folder: &Path) -> FileSystem {
    let Ok(path) = CString::new(folder.as_os_str().as_bytes()) else { return FileSystem::Other };
    let mut status = MaybeUninit::<libc::statfs>::zeroed();
    // SAFETY: the path is a C string, and `status` has room. If the call fails, all zeroes is a valid `statfs`.
    let status = unsafe {
        libc::statfs(path.as_ptr(), status.as_mut_ptr());
        status.assume_init()
    };
    match status.f_type as u32 {
        0x0102_1994 | 0x8584_58f6 => FileSystem::Memory,
        0x794c_7630 | 0x6175_6673 => FileSystem::Overlay,
        0x6969 => FileSystem::Remote("NFS"),
        0x517b | 0xfe53_4d42 | 0xff53_4d42 => FileSystem::Remote("SMB"),
        0x00c3_6400 => FileSystem::Remote("Ceph"),
        0x0102_1997 => FileSystem::Remote("9p"),
        0x6573_5546 => FileSystem::Remote("FUSE"),
        _ => FileSystem::Other,
    }
}

/// The group that this process's new files get, unless their folder says otherwise.
pub fn own_group() -> u32 {
    // SAFETY: it takes no arguments and cannot fail.
    unsafe { libc::getegid() }
}
