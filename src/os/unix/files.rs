//! Opens, renames and syncs files and folders.

use std::ffi::CString;
use std::fs::{self, File};
use std::io;
use std::mem::MaybeUninit;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{MetadataExt, OpenOptionsExt};
use std::path::Path;
use std::time::Instant;

use super::linux_or_posix::check_right_to_rename;
pub use super::system::sync_to_disk;
use crate::os::{FileSystem, Trouble};

pub fn remove_file(path: &Path) -> io::Result<()> {
    fs::remove_file(path)
}

/// Opens a file for reading, and does not wait if it is a FIFO.
pub fn open_without_waiting(path: &Path) -> io::Result<File> {
    File::options().read(true).custom_flags(libc::O_NONBLOCK).open(path)
}

/// Runs `work` once. Only Windows needs retries, because there a program that has a file open can block others.
pub fn despite_holders<T>(_deadline: Instant, mut work: impl FnMut() -> io::Result<T>) -> io::Result<T> {
    work()
}

/// If several processes rename `old` at once, one succeeds and the others do not find it. A rename onto the
/// same name changes nothing, but fails wherever a real one would.
pub fn rename(old: &Path, new: &Path) -> io::Result<()> {
    if old == new {
        check_right_to_rename(old)?;
    }
    fs::rename(old, new)
}

/// Syncs a file that was opened only for reading. Only Windows needs `_path`.
pub fn sync_read_only(file: &File, _path: &Path) -> io::Result<()> {
    sync_to_disk(file)
}

/// Tells a file from a copy of it, whatever they are named.
#[derive(PartialEq)]
pub struct Identity(u64);

impl Identity {
    pub fn of(file: &File) -> io::Result<Self> {
        Ok(Self(file.metadata()?.ino()))
    }

    pub fn at(path: &Path) -> io::Result<Self> {
        Ok(Self(fs::metadata(path)?.ino()))
    }
}

/// A folder, opened so that it can be synced.
pub struct OpenFolder(pub(super) File);

impl OpenFolder {
    pub fn at(path: &Path) -> io::Result<Self> {
        File::options().read(true).custom_flags(libc::O_DIRECTORY).open(path).map(Self)
    }

    /// Makes its entries durable. Returns false if the file system cannot sync a folder, as is the
    /// case with SMB and some FUSE ones.
    pub fn sync(&self) -> io::Result<bool> {
        match sync_to_disk(&self.0) {
            Err(error) if matches!(error.raw_os_error(), Some(libc::EINVAL | libc::ENOTSUP | libc::ENOSYS)) => {
                Ok(false)
            }
            synced => synced.map(|()| true),
        }
    }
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

pub fn trouble(error: &io::Error) -> Option<Trouble> {
    match error.raw_os_error()? {
        libc::ENAMETOOLONG | libc::EINVAL | libc::EILSEQ => Some(Trouble::BadName),
        libc::ELOOP => Some(Trouble::LinkLoop),
        libc::EXDEV | libc::ENOTSUP | libc::ENOSYS => Some(Trouble::CannotRename),
        libc::EMFILE | libc::ENFILE => Some(Trouble::TooManyOpenFiles),
        libc::ESTALE | libc::ENOTCONN => Some(Trouble::Disconnected),
        _ => None,
    }
}
