//! The names of files, and paths as people write them.

use std::path::{Path, PathBuf};
use std::{fs, io};

/// Whether the system's own rules refuse some names and merge others, on every file system.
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

/// A part of [`list`] that has whichever entry `_name` leads to. Here it is the whole.
pub fn list_near(folder: &Path, _name: &str) -> io::Result<Vec<String>> {
    list(folder)
}

/// The environment variable that holds the user's own folder.
pub const HOME_VARIABLE: &str = "HOME";

/// The path that the path of a `file:` URL stands for, or what is wrong with it.
pub fn path_of_url(path: &str) -> Result<&Path, &'static str> {
    Ok(Path::new(path))
}
