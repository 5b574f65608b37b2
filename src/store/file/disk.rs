//! Lists and syncs folders.

use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::os::unix::fs::OpenOptionsExt;
use std::path::Path;

use crate::os;

pub fn file_names(folder: &Path) -> io::Result<Vec<String>> {
    fs::read_dir(folder)?.map(|entry| Ok(entry?.file_name().to_string_lossy().into_owned())).collect()
}

pub fn open_folder(folder: &Path) -> io::Result<File> {
    File::options().read(true).custom_flags(libc::O_DIRECTORY).open(folder)
}

/// Makes the folder's entries durable. Returns false if the file system cannot sync a folder, as is
/// the case with SMB and some FUSE ones.
pub fn sync(folder: &Path) -> io::Result<bool> {
    sync_open(&open_folder(folder)?)
}

/// [`sync`], for a folder that is open.
pub fn sync_open(folder: &File) -> io::Result<bool> {
    match os::sync_to_disk(folder) {
        Err(error) if matches!(error.raw_os_error(), Some(libc::EINVAL | libc::ENOTSUP | libc::ENOSYS)) => Ok(false),
        synced => synced.map(|()| true),
    }
}

/// Whether a name has been renamed or removed. NFS says ESTALE if another machine did it.
pub fn is_gone(error: &io::Error) -> bool {
    matches!(error.kind(), ErrorKind::NotFound | ErrorKind::StaleNetworkFileHandle)
}
