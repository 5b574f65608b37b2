//! A folder shared by the processes of one machine.
//!
//! Each sequence has a folder that holds one file, `v1.<mark>.<checksum>`. The mark is in the
//! file's name, so a rename is a compare-and-swap: it fails if another process moved the mark
//! first. No write can tear, and there is no lock for a frozen process to hold, or for a forked
//! child to inherit and keep for ever.

mod disk;
mod draft;
mod errors;
mod inspect;
mod mark;
mod spelling;

use std::fs::{self, File};
use std::path::{self, Path, PathBuf};
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Instant, UNIX_EPOCH};

use super::escape::{escape, unescape};
use super::{Marks, Risk, Store, one_by_one, unknown_sequence};
use crate::config::Url;
use crate::error::{Error, Result};
use crate::lease::{Claim, Role};
use disk::{file_names, sync, sync_open};
use errors::{creation_error, lost_race, out_of_time, sequence_error, store_error};
use mark::{Mark, Swap};
use spelling::SpellingCheck;

/// Each unconfirmed swap leaves a lease unused, so one claim may not make many.
const MOST_UNCONFIRMED_SWAPS: usize = 3;
/// Folders that file systems and tools keep at the top of a volume.
const SYSTEM_FOLDERS: [&str; 12] = [
    "lost+found",
    ".snapshot",
    ".snapshots",
    ".zfs",
    ".git",
    "@eaDir",
    "System Volume Information",
    ".fseventsd",
    ".Spotlight-V100",
    ".Trashes",
    ".TemporaryItems",
    ".DocumentRevisions-V100",
];

struct Folder {
    path: PathBuf,
    /// Finding abandoned drafts takes a listing of every sequence, so it is done only once.
    has_removed_drafts: AtomicBool,
    spelling: SpellingCheck,
}

pub fn open(url: &Url) -> Result<Box<dyn Store>> {
    url.allow_parameters(&[])?;
    if url.has_host() || url.user.is_some() || url.password.is_some() || url.path.is_empty() {
        return Err(Error::config("a folder is written file:./relative/path or file:/absolute/path"));
    }
    if url.path.starts_with('~') {
        return Err(Error::config("~ is not expanded in a path").with_fix("write file:${HOME}/..."));
    }
    let path = path::absolute(&url.path).map_err(store_error(Path::new(&url.path)))?;
    Ok(Box::new(Folder { path, has_removed_drafts: AtomicBool::new(false), spelling: SpellingCheck::default() }))
}

impl Store for Folder {
    fn claim(&self, claim: &Claim<'_>, deadline: Instant) -> Result<u64> {
        // Opened first, so that a store that has vanished or cannot be synced costs no IDs.
        let store = disk::open_folder(&self.path).map_err(store_error(&self.path))?;
        let folder = self.path.join(escape(claim.name));
        let start = self.raise_mark(&store, &folder, claim, deadline)?;
        sync(&folder).map_err(sequence_error(&folder))?;
        // The store's folder too: whoever made the sequence's folder may have died before syncing it.
        sync_open(&store).map_err(store_error(&self.path))?;
        Ok(start)
    }

    fn read_each(&self, claims: &[Claim<'_>], deadline: Instant) -> Result<Vec<Result<Option<u64>>>> {
        self.for_each_folder(claims, deadline, |_, folder, claim| {
            let Some(mark) = Mark::read(folder, deadline)? else { return Ok(None) };
            self.spelling.require_own_folder(&self.path, claim.name)?;
            // A seal or a fingerprint is relied on once it is seen, and its writer may have died before
            // syncing it. Slots and periods are read by the thousand, and a lease from one syncs it.
            if claim.role != Role::Own {
                sync(folder).map_err(sequence_error(folder))?;
            }
            Ok(Some(mark.value))
        })
    }

    fn raise_each(&self, claims: &[Claim<'_>], deadline: Instant) -> Result<Vec<Result<()>>> {
        self.for_each_folder(claims, deadline, |store, folder, claim| {
            self.raise_mark(store, folder, claim, deadline)?;
            sync(folder).map(drop).map_err(sequence_error(folder))
        })
    }

    /// The time that a new entry gets. On a network share, that comes from the file server's clock.
    fn unix_ms(&self, _deadline: Instant) -> Result<Option<u64>> {
        disk::open_folder(&self.path).map_err(store_error(&self.path))?;
        // Named like a draft, so that it is removed with those if this process dies.
        let scratch = draft::unused_path(&self.path);
        let made_at = fs::create_dir(&scratch).and_then(|()| fs::metadata(&scratch)?.modified());
        let _ = fs::remove_dir(&scratch);
        Ok(made_at.ok().and_then(|time| time.duration_since(UNIX_EPOCH).ok()?.as_millis().try_into().ok()))
    }

    /// Makes the store's folder. A claim never does: if the folder vanishes while in use, making it
    /// again would start every sequence at 1.
    fn probe(&self, _deadline: Instant) -> Result<()> {
        let missing = self.path.ancestors().take_while(|folder| !folder.exists()).count();
        fs::create_dir_all(&self.path).map_err(store_error(&self.path))?;
        let mut changed = self.path.ancestors().skip(1).take(missing);
        changed.try_for_each(|parent| sync(parent).map(drop).map_err(store_error(parent)))
    }

    fn describe(&self) -> String {
        format!("file:{}", self.path.display())
    }

    fn marks(&self, deadline: Instant) -> Result<Marks> {
        let mut marks = Marks::new();
        for entry in file_names(&self.path).map_err(store_error(&self.path))? {
            let Some(name) = unescape(&entry) else { continue };
            let folder = self.path.join(&entry);
            // These are legal names for sequences too, so they are left out only if they hold no mark.
            let is_foreign = || SYSTEM_FOLDERS.contains(&&*entry) || (entry.starts_with('.') && !folder.is_dir());
            match Mark::read(&folder, deadline).transpose() {
                Some(Err(_)) if is_foreign() => {}
                Some(mark) => drop(marks.insert(name, mark.map(|mark| mark.value))),
                None => {}
            }
        }
        Ok(marks)
    }

    fn inspect(&self, deadline: Instant) -> Result<Vec<Risk>> {
        disk::open_folder(&self.path).map_err(store_error(&self.path))?;
        Ok(inspect::risks(&self.path, deadline))
    }
}

impl Folder {
    /// Runs `work` on the store's folder and each claim's, and syncs the store's folder once for all.
    fn for_each_folder<T>(
        &self,
        claims: &[Claim<'_>],
        deadline: Instant,
        work: impl Fn(&File, &Path, &Claim<'_>) -> Result<T>,
    ) -> Result<Vec<Result<T>>> {
        let store = disk::open_folder(&self.path).map_err(store_error(&self.path))?;
        let outcomes = one_by_one(claims, |claim| {
            let folder = self.path.join(escape(claim.name));
            if Instant::now() < deadline { work(&store, &folder, claim) } else { Err(out_of_time(&folder)) }
        })?;
        sync_open(&store).map_err(store_error(&self.path))?;
        Ok(outcomes)
    }

    /// Tries until it wins the race with other processes, and returns the start of the lease.
    fn raise_mark(&self, store: &File, folder: &Path, claim: &Claim<'_>, deadline: Instant) -> Result<u64> {
        let mut unconfirmed_swaps = 0;
        loop {
            match Mark::read(folder, deadline)? {
                Some(mark) => {
                    self.spelling.require_own_folder(&self.path, claim.name)?;
                    let lease = claim.lease_from(mark.value);
                    match mark.swap(lease.end).map_err(sequence_error(folder))? {
                        Swap::Done => {
                            draft::repair_sharing(store, folder);
                            return Ok(lease.start);
                        }
                        Swap::Unconfirmed if !lease.is_empty() => unconfirmed_swaps += 1,
                        Swap::Unconfirmed | Swap::Lost => {}
                    }
                }
                None if claim.create => {
                    let lease = claim.lease_from(0);
                    if self.create(folder, lease.end)? {
                        // If the file system has changed the name, the first lease fails as later ones would.
                        self.spelling.require_own_folder(&self.path, claim.name)?;
                        return Ok(lease.start);
                    }
                }
                None => return Err(unknown_sequence()),
            }
            if unconfirmed_swaps == MOST_UNCONFIRMED_SWAPS || Instant::now() >= deadline {
                return Err(lost_race(folder));
            }
        }
    }

    /// False if another process made the sequence first.
    fn create(&self, folder: &Path, mark: u64) -> Result<bool> {
        if !self.has_removed_drafts.swap(true, Relaxed) {
            draft::remove_abandoned(&self.path);
        }
        match draft::create(&self.path, folder, mark) {
            Ok(()) => Ok(true),
            // A lost race cannot be told by the error's number: the loser gets ENOTEMPTY on ext4,
            // EEXIST on XFS, and EPERM if the winner is another user and the store's folder is sticky.
            Err(_) if folder.is_dir() => Ok(false),
            Err(error) => Err(creation_error(&self.path, error)),
        }
    }
}
