//! Syncs folders, and tells when a name is gone.

use std::io::{self, ErrorKind};
use std::path::Path;
use std::time::Instant;

use crate::os::files::{OpenFolder, despite_holders};

pub fn open_folder(folder: &Path, deadline: Instant) -> io::Result<OpenFolder> {
    despite_holders(deadline, || OpenFolder::at(folder))
}

/// Makes the folder's entries durable. Returns false if the file system cannot sync a folder.
pub fn sync(folder: &Path, deadline: Instant) -> io::Result<bool> {
    open_folder(folder, deadline)?.sync()
}

/// Whether a name has been renamed or removed. NFS says ESTALE if another machine did it.
pub fn is_gone(error: &io::Error) -> bool {
    matches!(error.kind(), ErrorKind::NotFound | ErrorKind::StaleNetworkFileHandle)
}
