//! A new folder or file inherits its permissions from the store's folder, so there is nothing to set.

use std::fs::{File, Metadata};
use std::path::Path;

use super::files::OpenFolder;

/// The advice for a user who is locked out of a sequence's folder.
pub const FIX: &str = "give this user the Modify permission on the store's folder and on all that it holds (icacls)";

pub fn share(_folder: &Path, _store: &Metadata) {}

pub fn let_all_read(_file: &File) {}

pub fn hand_over(_folder: &Path, _store: &Metadata) {}

pub fn repair(_folder: &Path, _store: &OpenFolder) {}
