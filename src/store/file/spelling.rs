//! Finds a sequence's folder, also where the file system takes one name for another, as macOS and
//! Windows take `Order` for `order`.
//!
//! The name that came first keeps its folder, and the second is refused. Giving the second a new folder could
//! repeat IDs, because it may already have drawn from the first one's mark: the first release lets the two
//! share a mark, and copying a store from Linux merges their folders.
//!
//! Only if Windows made the first folder is the second name known to be new. It then gets its
//! [spare](super::spare) folder, as does any name that Windows does not allow. Every system looks for spare
//! folders, so that a store can move between systems.

use std::fs;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use once_cell::race::OnceBool;

use super::errors::store_error;
use super::{draft, spare};
use crate::error::{Error, Result, Scope};
use crate::os::files::Identity;
use crate::os::names;
use crate::store::escape::{escape, unescape};

/// An empty file in each folder that Windows makes. It says that no other spelling has drawn from the mark.
pub const ONE_NAME_MARKER: &str = ".one-name";
/// Ends the name of a trial folder.
const TRIAL_ENDING: &str = "e\u{e9}";
/// Other spellings of that ending. If one of them finds the trial folder, the file system ignores what the text
/// beside it says.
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

/// The sequence whose folder has this name.
pub fn sequence_in(entry: &str) -> Option<String> {
    unescape(entry).or_else(|| spare::sequence_in(entry))
}

pub fn usual_folder(store: &Path, name: &str) -> PathBuf {
    names::entry(store, &escape(name))
}

/// What the file system finds under a folder's name.
#[derive(PartialEq)]
enum Found {
    Nothing,
    Itself,
    /// A folder whose name is spelled another way.
    Another,
}

/// Remembers whether the file system keeps all names apart. If it does not, each lease has to list the store to
/// see how its folder's name is really spelled.
#[derive(Default)]
pub struct Spelling {
    is_exact: OnceBool,
}

impl Spelling {
    /// The folder that the sequence has, or that it is to get.
    pub fn folder_of(&self, store: &Path, name: &str) -> Result<PathBuf> {
        let (usual, spare) = (escape(name), spare::folder_name(name));
        let find = |entry| self.find(store, entry).map_err(store_error(store));
        let has_spare = match find(&spare)? {
            Found::Another => return Err(name_collision(store, name, &spare)),
            found => found == Found::Itself,
        };
        if !has_spare && self.is_exact(store) && names::is_allowed(&usual) {
            return Ok(names::entry(store, &usual));
        }
        let entry = match (find(&usual)?, has_spare) {
            (Found::Itself, true) => return Err(two_folders(store, name)),
            (Found::Itself, false) => &usual,
            (Found::Nothing, false) if names::is_allowed(&usual) => &usual,
            (Found::Another, false) if !names::entry(store, &usual).join(ONE_NAME_MARKER).exists() => {
                return Err(name_collision(store, name, &usual));
            }
            _ => &spare,
        };
        Ok(names::entry(store, entry))
    }

    fn find(&self, store: &Path, entry: &str) -> io::Result<Found> {
        let is_missing =
            |kind| matches!(kind, ErrorKind::NotFound | ErrorKind::InvalidFilename | ErrorKind::InvalidInput);
        match fs::symlink_metadata(names::entry(store, entry)) {
            Err(error) if is_missing(error.kind()) => Ok(Found::Nothing),
            Err(error) => Err(error),
            Ok(_) if self.is_exact(store) || names::list_near(store, entry)?.iter().any(|listed| listed == entry) => {
                Ok(Found::Itself)
            }
            Ok(_) => Ok(Found::Another),
        }
    }

    fn is_exact(&self, store: &Path) -> bool {
        let trial = || ignored_in_names(store).map(|ignored| ignored.is_none());
        !names::ARE_RESTRICTED && self.is_exact.get_or_try_init(trial).unwrap_or(false)
    }
}

/// The error for a sequence that has both its usual and its spare folder. Either two systems made it at once,
/// or a release that knows no spare folders made it again.
pub fn two_folders(store: &Path, name: &str) -> Error {
    let cause = format!("the sequence has two folders, {:?} and {:?}", escape(name), spare::folder_name(name));
    Error::new(crate::error::ErrorKind::Corrupt, cause)
        .with_fix("remove the one with the lower mark while nothing draws; both may have issued the same IDs")
        .with_scope(Scope::Name)
        .at(store.display())
}

/// The error for an `entry` that the file system takes for another sequence's folder.
fn name_collision(store: &Path, name: &str, entry: &str) -> Error {
    // Some FUSE file systems give each spelling an inode of its own, and some list names in lower case.
    let identity = |entry: &str| Identity::at(&names::entry(store, entry)).ok();
    let (own_identity, lower_case) = (identity(entry), entry.to_lowercase());
    let is_same = |other: &&String| {
        other.to_lowercase() == lower_case || (own_identity.is_some() && identity(other) == own_identity)
    };
    let entries = names::list_near(store, entry).unwrap_or_default();
    let error = match entries.iter().filter(is_same).find_map(|other| sequence_in(other).filter(|other| other != name))
    {
        Some(other) => refusal(name, &other),
        // It may have just been removed, or be too new for a network's cached listing.
        None => Error::unavailable(format_args!("the folder {entry:?} is not listed under that name"))
            .with_fix("if the file system takes it for another sequence's, use that spelling"),
    };
    error.with_scope(Scope::Name).at(store.display())
}

fn refusal(name: &str, other: &str) -> Error {
    // Names that differ only in how an accent is encoded look alike, unless all but ASCII is escaped.
    let (name, other) = (name.escape_default(), other.escape_default());
    Error::invalid(format_args!("the file system cannot tell the name \"{name}\" from \"{other}\""))
        .with_fix("use the second spelling, or a name that differs in more than case and accents")
}
