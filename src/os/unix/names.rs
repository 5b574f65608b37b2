//! The names of files, and paths as people write them.

use std::path::{Path, PathBuf};
use std::{fs, io};

/// Whether the operating system itself refuses some names and treats others as equal, on every file system.
pub const ARE_RESTRICTED: bool = false;

/// Whether a new file may be given this name.
pub fn is_allowed(_name: &str) -> bool {
    true
}

/// The path of what `folder` holds under `name`, which has no slash.
pub fn entry(folder: &Path, name: &str) -> PathBuf {
    folder.join(name)
}

pub fn list(folder: &Path) -> io::Result<Vec<String>> {
    fs::read_dir(folder)?.map(|entry| Ok(entry?.file_name().to_string_lossy().into_owned())).collect()
}

/// A listing that includes the entry that `_name` opens, however that is spelled. On Unix it is all of
/// [`list`].
pub fn list_near(folder: &Path, _name: &str) -> io::Result<Vec<String>> {
    list(folder)
}

/// The environment variable that holds the user's own folder.
pub const HOME_VARIABLE: &str = "HOME";

/// Turns the path part of a `file:` URL into a file system path, or says what is wrong with it.
pub fn path_of_url(path: &str) -> Result<&Path, &'static str> {
    Ok(Path::new(path))
}
