//! A folder shared by the processes of one machine.
//!
//! Each sequence has a folder that holds one file, `v1.<mark>.<checksum>`. The mark is in the
//! file's name, so a rename is a compare-and-swap: it fails if another process moved the mark
//! first. No write can tear, and there is no lock for a frozen process to hold, or for a forked
//! child to inherit and keep for ever. Windows has to hold the file for the length of the rename; see
//! `os::files::rename` there.

mod disk;
mod draft;
mod errors;
mod inspect;
mod mark;
mod spare;
mod spelling;

use std::fs;
use std::path::{self, Path, PathBuf};
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Instant, UNIX_EPOCH};

use super::{Marks, Risk, Store, one_by_one, unknown_sequence};
use crate::config::Url;
use crate::error::{Error, Result};
use crate::lease::{Claim, Role};
use crate::os::files::OpenFolder;
use crate::os::{names, sharing};
use disk::sync;
use errors::{creation_error, lost_race, out_of_time, sequence_error, store_error};
use mark::{Mark, Swap};
use spelling::{Spelling, sequence_in, two_folders, usual_folder};

/// Each unconfirmed swap leaves a lease unused, so one claim may not make many.
const MOST_UNCONFIRMED_SWAPS: usize = 3;
/// What file systems and tools keep at the top of a volume.
const SYSTEM_FOLDERS: [&str; 14] = [
    "lost+found",
    ".snapshot",
    ".snapshots",
    ".zfs",
    ".git",
    "@eaDir",
    "System Volume Information",
    "$RECYCLE.BIN",
    "desktop.ini",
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
    spelling: Spelling,
}

pub fn open(url: &Url) -> Result<Box<dyn Store>> {
    url.allow_parameters(&[])?;
    if url.has_host() || url.user.is_some() || url.password.is_some() || url.path.is_empty() {
        return Err(Error::config("a folder is written file:./relative/path or file:/absolute/path"));
    }
    if url.path.starts_with('~') {
        return Err(Error::config("~ is not expanded in a path")
            .with_fix(format!("write file:${{{}}}/...", names::HOME_VARIABLE)));
    }
    let path = names::path_of_url(&url.path).map_err(Error::config)?;
    let path = path::absolute(path).map_err(store_error(path))?;
    Ok(Box::new(Folder { path, has_removed_drafts: AtomicBool::new(false), spelling: Spelling::default() }))
}

impl Store for Folder {
    fn claim(&self, claim: &Claim<'_>, deadline: Instant) -> Result<u64> {
        // Opened first, so that a store that has vanished or cannot be synced costs no IDs.
        let store = self.open(deadline)?;
        let start = self.raise_mark(&store, claim, deadline)?;
        // The store's folder is synced too, since whoever made the sequence's folder may have died before that.
        store.sync().map_err(store_error(&self.path))?;
        Ok(start)
    }

    fn read_each(&self, claims: &[Claim<'_>], deadline: Instant) -> Result<Vec<Result<Option<u64>>>> {
        self.for_each_claim(claims, deadline, |_, claim| {
            let (folder, Some(mark)) = self.read(claim.name, deadline)? else { return Ok(None) };
            // Callers rely on a seal or a fingerprint as soon as they see it, and its writer may have died
            // before syncing it, so it is synced here. Slots and periods are not: they are read by the
            // thousand, and a lease from one syncs it anyway.
            if claim.role != Role::Own {
                sync(&folder, deadline).map_err(sequence_error(&folder))?;
            }
            Ok(Some(mark.value))
        })
    }

    fn raise_each(&self, claims: &[Claim<'_>], deadline: Instant) -> Result<Vec<Result<()>>> {
        self.for_each_claim(claims, deadline, |store, claim| self.raise_mark(store, claim, deadline).map(drop))
    }

    /// Makes a scratch folder and reads its timestamp. On a network share, that comes from the file server's
    /// clock.
    fn unix_ms(&self, deadline: Instant) -> Result<Option<u64>> {
        self.open(deadline)?;
        // Named like a draft, so that it is removed with those if this process dies.
        let scratch = draft::unused_path(&self.path);
        let made_at = fs::create_dir(&scratch).and_then(|()| fs::metadata(&scratch)?.modified());
        let _ = fs::remove_dir(&scratch);
        Ok(made_at.ok().and_then(|time| time.duration_since(UNIX_EPOCH).ok()?.as_millis().try_into().ok()))
    }

    /// Makes the store's folder. A claim never does: if the folder vanishes while in use, making it
    /// again would start every sequence at 1.
    fn probe(&self, deadline: Instant) -> Result<()> {
        let missing = self.path.ancestors().take_while(|folder| !folder.exists()).count();
        fs::create_dir_all(&self.path).map_err(store_error(&self.path))?;
        let mut changed = self.path.ancestors().skip(1).take(missing);
        changed.try_for_each(|parent| sync(parent, deadline).map(drop).map_err(store_error(parent)))
    }

    fn describe(&self) -> String {
        format!("file:{}", self.path.display())
    }

    fn marks(&self, deadline: Instant) -> Result<Marks> {
        let mut marks = Marks::new();
        for entry in names::list(&self.path).map_err(store_error(&self.path))? {
            let Some(name) = sequence_in(&entry) else { continue };
            let folder = names::entry(&self.path, &entry);
            // These are legal names for sequences too, so they are left out only if they hold no mark.
            let is_foreign = || SYSTEM_FOLDERS.contains(&&*entry) || (entry.starts_with('.') && !folder.is_dir());
            match Mark::read(&folder, deadline).transpose() {
                Some(Err(_)) if is_foreign() => {}
                Some(_) if marks.contains_key(&name) => {
                    drop(marks.insert(name.clone(), Err(two_folders(&self.path, &name))))
                }
                Some(mark) => drop(marks.insert(name, mark.map(|mark| mark.value))),
                None => {}
            }
        }
        Ok(marks)
    }

    fn inspect(&self, deadline: Instant) -> Result<Vec<Risk>> {
        self.open(deadline)?;
        Ok(inspect::risks(&self.path, deadline))
    }
}

impl Folder {
    fn open(&self, deadline: Instant) -> Result<OpenFolder> {
        disk::open_folder(&self.path, deadline).map_err(store_error(&self.path))
    }

    /// Runs `work` on each claim, and syncs the store's folder once for all.
    fn for_each_claim<T>(
        &self,
        claims: &[Claim<'_>],
        deadline: Instant,
        work: impl Fn(&OpenFolder, &Claim<'_>) -> Result<T>,
    ) -> Result<Vec<Result<T>>> {
        let store = self.open(deadline)?;
        let outcomes = one_by_one(claims, |claim| match Instant::now() < deadline {
            true => work(&store, claim),
            false => Err(out_of_time(&usual_folder(&self.path, claim.name))),
        })?;
        store.sync().map_err(store_error(&self.path))?;
        Ok(outcomes)
    }

    /// A sequence's folder, and its mark unless the folder is yet to be made.
    fn read(&self, name: &str, deadline: Instant) -> Result<(PathBuf, Option<Mark>)> {
        let mut folder = usual_folder(&self.path, name);
        loop {
            let mark = Mark::read(&folder, deadline);
            // The folder is checked after the read. Until it exists, a name that is spelled another way, such
            // as `Order` for `order`, may take it at any moment.
            match self.spelling.folder_of(&self.path, name)? {
                own if own == folder => return Ok((folder, mark?)),
                own => folder = own,
            }
        }
    }

    /// Tries until it wins the race with other processes. Syncs the sequence's folder, and returns the
    /// start of the lease.
    fn raise_mark(&self, store: &OpenFolder, claim: &Claim<'_>, deadline: Instant) -> Result<u64> {
        let mut unconfirmed_swaps = 0;
        loop {
            let (folder, mark) = self.read(claim.name, deadline)?;
            let lease = claim.lease_from(mark.as_ref().map_or(0, |mark| mark.value));
            let has_won = match mark {
                Some(mark) => match mark.swap(lease.end, deadline).map_err(sequence_error(&folder))? {
                    Swap::Done => {
                        sharing::repair(&folder, store);
                        true
                    }
                    Swap::Unconfirmed => {
                        unconfirmed_swaps += usize::from(!lease.is_empty());
                        false
                    }
                    Swap::Lost => false,
                },
                // The new folder is checked as a later lease would check it, so that the first lease fails too
                // if the file system has changed the name, or if another system has made the sequence's other
                // folder meanwhile.
                None if claim.create => {
                    self.create(&folder, lease.end, deadline)?
                        && self.spelling.folder_of(&self.path, claim.name)? == folder
                }
                None => return Err(unknown_sequence()),
            };
            if has_won {
                sync(&folder, deadline).map_err(sequence_error(&folder))?;
                return Ok(lease.start);
            }
            if unconfirmed_swaps == MOST_UNCONFIRMED_SWAPS || Instant::now() >= deadline {
                return Err(lost_race(&folder));
            }
        }
    }

    /// False if another process made the sequence first.
    fn create(&self, folder: &Path, mark: u64, deadline: Instant) -> Result<bool> {
        if !self.has_removed_drafts.swap(true, Relaxed) {
            draft::remove_abandoned(&self.path);
        }
        match draft::create(&self.path, folder, mark, deadline) {
            Ok(()) => Ok(true),
            // A lost race cannot be told by the error's number: the loser gets ENOTEMPTY on ext4,
            // EEXIST on XFS, and EPERM if the winner is another user and the store's folder is sticky.
            Err(_) if folder.is_dir() => Ok(false),
            Err(error) => Err(creation_error(&self.path, error)),
        }
    }
}
