//! Makes a sequence's folder. It is built aside as a draft and then renamed in, so that it never
//! exists without a mark.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use super::disk::sync;
use super::mark::{CONTENT, file_name};
use super::spelling::ONE_NAME_MARKER;
use crate::os::{files, names, random, sharing};

/// Starts a draft's name. No sequence's folder starts with it, since a `%` in a name is escaped.
const PREFIX: &str = "%new-";
const ABANDONED_AFTER: Duration = Duration::from_secs(3600);

pub fn unused_path(store: &Path) -> PathBuf {
    store.join(format!("{PREFIX}{}-{:x}", std::process::id(), random::number()))
}

/// Makes `folder` with a first mark. Fails if it holds a mark already.
pub fn create(store: &Path, folder: &Path, mark: u64, deadline: Instant) -> io::Result<()> {
    let (draft, parent) = (unused_path(store), fs::metadata(store)?);
    fs::create_dir(&draft)?;
    let build = || {
        sharing::share(&draft, &parent);
        if names::ARE_RESTRICTED {
            File::create_new(draft.join(ONE_NAME_MARKER))?;
        }
        write_mark(&draft, mark)?;
        sharing::hand_over(&draft, &parent);
        sync(&draft, deadline)?;
        files::despite_holders(deadline, || files::rename(&draft, folder))
    };
    build().inspect_err(|_| drop(fs::remove_dir_all(&draft)))
}

/// The file is closed afterwards, since Windows renames no folder that has an open file in it.
fn write_mark(draft: &Path, mark: u64) -> io::Result<()> {
    let mut file = File::create_new(draft.join(file_name(mark)))?;
    sharing::let_all_read(&file);
    file.write_all(CONTENT)?;
    files::sync_to_disk(&file)
}

/// Removes the drafts of processes that died while making a sequence. They do no harm, so a failure is ignored.
pub fn remove_abandoned(store: &Path) {
    let is_old = |draft: &PathBuf| {
        let changed = fs::symlink_metadata(draft).and_then(|draft| draft.modified());
        changed.is_ok_and(|changed| changed.elapsed().is_ok_and(|age| age > ABANDONED_AFTER))
    };
    let entries = names::list(store).unwrap_or_default();
    let drafts = entries.iter().filter(|entry| entry.starts_with(PREFIX)).map(|entry| names::entry(store, entry));
    for draft in drafts.filter(is_old) {
        // The draft's creator may only be paused. The draft is renamed before it is emptied, so that its
        // creator cannot wake up and install a folder whose mark has been removed.
        let taken = unused_path(store);
        let _ = files::rename(&draft, &taken).and_then(|()| fs::remove_dir_all(&taken));
    }
}
