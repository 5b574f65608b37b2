//! Finds what puts a folder's IDs at risk, by a trial sequence and by the kind of file system.

use std::fs;
use std::path::Path;
use std::time::Instant;

use super::disk::sync;
use super::draft;
use super::errors::{creation_error, sequence_error, store_error};
use super::mark::{Mark, Swap};
use super::spelling::ignored_in_names;
use crate::error::{Error, Result};
use crate::os::{FileSystem, files, names};
use crate::store::{Harm, Risk};

const USE_A_LOCAL_DISK: &str = "move the folder to a local disk";

pub fn risks(store: &Path, deadline: Instant) -> Vec<Risk> {
    // The trial sequence is named like a draft, so `idgen list` never shows it, and it is removed
    // with other abandoned drafts if this process dies.
    let folder = draft::unused_path(store);
    let trial = try_sequence(store, &folder, deadline);
    let _ = fs::remove_dir_all(&folder);
    let mut risks =
        trial.unwrap_or_else(|error| vec![Risk::of_failed_trial("a trial lease failed", &error, USE_A_LOCAL_DISK)]);
    risks.extend(match files::file_system(store) {
        FileSystem::Memory => {
            Some(Risk::new(Harm::LostMarks, "the folder is in memory, and is lost at a reboot", "move it to a disk"))
        }
        FileSystem::Overlay => Some(Risk::new(
            Harm::LostMarks,
            "the folder is on overlayfs, and is lost with its container",
            "mount a volume there that outlives the container",
        )),
        FileSystem::Remote(kind) => Some(Risk::new(
            Harm::Possible,
            format!("the folder is on {kind}, which is safe only if its server renames atomically and syncs to disk"),
            format!("{USE_A_LOCAL_DISK}; for several machines, use mysql:// or zk://"),
        )),
        FileSystem::Other => None,
    });
    risks
}

/// Makes a sequence in `folder` and moves its mark, as two draws would.
fn try_sequence(store: &Path, folder: &Path, deadline: Instant) -> Result<Vec<Risk>> {
    draft::create(store, folder, 0, deadline).map_err(|error| creation_error(store, error))?;
    let swap =
        Mark::read(folder, deadline)?.map(|mark| mark.swap(1, deadline)).transpose().map_err(sequence_error(store))?;
    if !matches!(swap, Some(Swap::Done)) {
        return Err(Error::config("the file system does not show a renamed file under its new name"));
    }
    let mut risks = Vec::new();
    if !(sync(folder, deadline).map_err(sequence_error(store))? && sync(store, deadline).map_err(store_error(store))?) {
        let problem = "the file system cannot sync a folder, so a power cut may undo the last leases";
        risks.push(Risk::new(Harm::Possible, problem, USE_A_LOCAL_DISK));
    }
    // Windows needs no warning, since it gives such a name a spare folder; see `spelling.rs`.
    if !names::ARE_RESTRICTED
        && let Ok(Some(ignored)) = ignored_in_names(store)
    {
        let problem =
            format!("the file system ignores {ignored}, so a name that differs from another only in that is refused");
        risks.push(Risk::new(Harm::Possible, problem, "use names that differ in more than that"));
    }
    Ok(risks)
}
