//! Refuses a name that the file system takes for another, as macOS takes `Order` for `order`.
//!
//! The name that came first keeps its folder. Giving the second a folder of its own would repeat IDs:
//! earlier versions let the two share one mark, and a node of theirs would go on doing so.

use std::fs;
use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::Path;

use once_cell::race::OnceBool;

use super::disk::file_names;
use super::draft;
use super::errors::store_error;
use crate::error::{Error, Result, Scope};
use crate::store::escape::{escape, unescape};

/// Ends the name of a trial folder.
const TRIAL_ENDING: &str = "e\u{e9}";
/// Other spellings of that ending, each with what a file system ignores if it finds the folder by it.
const OTHER_SPELLINGS: [(&str, &str); 3] =
    [("E\u{e9}", "case"), ("ee\u{301}", "how accents are encoded"), ("e\u{e9}.", "a dot at the end of a name")];

/// What the file system ignores in names, found by a trial. `None` if it keeps all names apart.
pub fn ignored_in_names(store: &Path) -> io::Result<Option<&'static str>> {
    let stem = draft::unused_path(store);
    let ending_in = |ending: &str| stem.with_extension(ending);
    fs::create_dir(ending_in(TRIAL_ENDING))?;
    let found = OTHER_SPELLINGS.into_iter().find(|(ending, _)| ending_in(ending).exists());
    let _ = fs::remove_dir(ending_in(TRIAL_ENDING));
    Ok(found.map(|(_, ignored)| ignored))
}

/// Only a listing of the whole store shows how a folder's name is spelled. This spares each lease that
/// listing where the file system keeps all names apart.
#[derive(Default)]
pub struct SpellingCheck {
    is_needless: OnceBool,
}

impl SpellingCheck {
    /// Fails unless the folder that `name` leads to, which must exist, has exactly that name.
    pub fn require_own_folder(&self, store: &Path, name: &str) -> Result<()> {
        if self.is_needless.get_or_try_init(|| ignored_in_names(store).map(|found| found.is_none())).unwrap_or(false) {
            return Ok(());
        }
        let (entries, entry) = (file_names(store).map_err(store_error(store))?, escape(name));
        if entries.contains(&entry) {
            return Ok(());
        }
        // Some FUSE file systems give each spelling an inode of its own, and some list names in lower case.
        let inode = |entry: &str| fs::symlink_metadata(store.join(entry)).map(|folder| folder.ino()).ok();
        let (own_inode, lower_case) = (inode(&entry), entry.to_lowercase());
        let is_same =
            |other: &&String| other.to_lowercase() == lower_case || (own_inode.is_some() && inode(other) == own_inode);
        let error = match entries.iter().filter(is_same).find_map(|other| unescape(other)) {
            Some(other) => refusal(name, &other),
            // It may have just been removed, or be too new for a network's cached listing.
            None => Error::unavailable(format_args!("the folder {entry:?} is not listed under that name"))
                .with_fix("if the file system takes it for another sequence's, use that spelling"),
        };
        Err(error.with_scope(Scope::Name).at(store.display()))
    }
}

fn refusal(name: &str, other: &str) -> Error {
    // Names that differ only in how an accent is encoded look alike, unless all but ASCII is escaped.
    let (name, other) = (name.escape_default(), other.escape_default());
    Error::invalid(format_args!("the file system cannot tell the name \"{name}\" from \"{other}\""))
        .with_fix("use the second spelling, or a name that differs in more than case and accents")
}
