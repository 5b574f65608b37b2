//! The file whose name is a sequence's mark: reading it, and swapping it for a higher one.
//!
//! Most of this file guards against one accident. A backup that is copied over the folder puts an old mark's
//! file beside the real one, and renaming the old file would repeat IDs. A process could do that in two ways:
//!
//! - Its listing misses the real file, which another process is renaming just then.
//! - It read the old name while that was still the real one, and has been paused since.
//!
//! So a swap first removes the lower marks that it has seen. After the rename, it confirms that the folder has
//! only one mark, and that this is the very file that it opened when it read the mark.
//!
//! By then another process may have renamed that file to a higher mark. That normally confirms the swap too.
//! But it could also mean that this swap renamed a copy, and that the other process has removed the copy. So a
//! process creates `.had-copies` before it removes a lower mark, and in a folder with that file a higher mark
//! confirms nothing.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Read};
use std::path::{Path, PathBuf};
use std::time::Instant;

use super::disk::{is_gone, sync};
use super::errors::{lost_race, sequence_error};
use crate::error::Result;
use crate::lease::MAX_ID;
use crate::os::files::{self, Identity, despite_holders};
use crate::os::names;
use crate::store::corrupt;

pub const CONTENT: &[u8] = b"idgen format 1: the mark is in this file's name.\n";
const HAD_COPIES_MARKER: &str = ".had-copies";
/// Busy processes may rename the mark between a listing and a look at the file.
const MOST_TRIES_TO_CONFIRM: usize = 64;
/// A listing may miss a file that is being renamed, so only several empty ones prove damage.
const MOST_EMPTY_LISTINGS: usize = 8;

/// The highest mark in a sequence's folder.
pub struct Mark {
    pub value: u64,
    folder: PathBuf,
    /// Kept open, to tell this file from a copy that has its name.
    file: File,
    lower_marks: Vec<u64>,
}

/// How a swap ended.
pub enum Swap {
    Done,
    /// Another process moved the mark first.
    Lost,
    /// The rename worked, but the file may have been an old copy from a backup, so the lease must not
    /// be used.
    Unconfirmed,
}

impl Mark {
    /// `None` if the sequence has no folder. Changes nothing.
    pub fn read(folder: &Path, deadline: Instant) -> Result<Option<Self>> {
        let mut empty_listings = 0;
        while empty_listings < MOST_EMPTY_LISTINGS {
            let listed = match despite_holders(deadline, || visible_names(folder)) {
                Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
                Err(error) if error.kind() == ErrorKind::NotADirectory => break,
                listed => listed.map_err(sequence_error(folder))?,
            };
            let mut marks: Vec<u64> =
                listed.iter().map(|name| mark_in(name)).collect::<Option<_>>().ok_or_else(|| {
                    corrupt(format_args!(
                        "{} holds a file that is damaged, foreign or of a later format",
                        folder.display()
                    ))
                })?;
            let Some(&value) = marks.iter().max() else {
                empty_listings += 1;
                continue;
            };
            // A listing that overlaps a rename may show both names. The old name is then not a copy, and no
            // longer exists.
            let is_renamed = |mark| fs::symlink_metadata(folder.join(file_name(mark))).is_err_and(|why| is_gone(&why));
            marks.retain(|&mark| mark < value && !is_renamed(mark));
            let path = folder.join(file_name(value));
            match despite_holders(deadline, || open_if_intact(&path)) {
                Ok(Some(file)) => return Ok(Some(Self { value, folder: folder.to_owned(), file, lower_marks: marks })),
                Err(error) if !is_gone(&error) => return Err(sequence_error(folder)(error)),
                Err(_) if !path.is_symlink() && Instant::now() >= deadline => return Err(lost_race(folder)),
                Err(_) if !path.is_symlink() => {}
                _ => return Err(corrupt(format_args!("{} is damaged", path.display()))),
            }
        }
        Err(corrupt(format_args!("{} holds no mark", folder.display())))
    }

    /// Moves the mark to `new_value`. If it is there already, the right to rename is still checked, so
    /// that a claim of no IDs fails wherever a real one would.
    pub fn swap(self, new_value: u64, deadline: Instant) -> io::Result<Swap> {
        assert!(new_value >= self.value, "a mark never falls");
        match despite_holders(deadline, || self.remove_lower_marks(deadline)) {
            Err(error) if is_gone(&error) => return Ok(Swap::Lost),
            removed => removed?,
        }
        let (old, new) = (self.folder.join(file_name(self.value)), self.folder.join(file_name(new_value)));
        match despite_holders(deadline, || files::rename(&old, &new)) {
            // Windows does not rename onto a higher mark that has been copied in.
            Err(error) if is_gone(&error) || error.kind() == ErrorKind::AlreadyExists => return Ok(Swap::Lost),
            renamed => renamed?,
        }
        for _ in 0..MOST_TRIES_TO_CONFIRM {
            match despite_holders(deadline, || self.only_mark()) {
                Ok(Some(mark)) if mark == new_value => return Ok(Swap::Done),
                Ok(Some(mark)) if mark > new_value && !self.folder.join(HAD_COPIES_MARKER).try_exists()? => {
                    return Ok(Swap::Done);
                }
                Ok(Some(_)) => break,
                Err(error) if !is_gone(&error) => return Err(error),
                _ => {}
            }
        }
        Ok(Swap::Unconfirmed)
    }

    fn remove_lower_marks(&self, deadline: Instant) -> io::Result<()> {
        if !self.lower_marks.is_empty() {
            // The highest mark may have just been copied in, and not be on disk yet. It is synced before
            // the others go, or a crash could leave the folder without a sound mark.
            files::sync_read_only(&self.file, &self.folder.join(file_name(self.value)))?;
            match File::create_new(self.folder.join(HAD_COPIES_MARKER)) {
                Err(error) if error.kind() != ErrorKind::AlreadyExists => return Err(error),
                _ => {}
            }
            sync(&self.folder, deadline)?;
        }
        self.lower_marks.iter().try_for_each(|&mark| match files::remove_file(&self.folder.join(file_name(mark))) {
            Err(error) if is_gone(&error) => Ok(()),
            removed => removed,
        })
    }

    /// The mark in the current name of the file that we opened. `None` unless that file is the folder's only
    /// one.
    fn only_mark(&self) -> io::Result<Option<u64>> {
        let [name] = &visible_names(&self.folder)?[..] else { return Ok(None) };
        let is_ours = Identity::at(&self.folder.join(name))? == Identity::of(&self.file)?;
        Ok(mark_in(name).filter(|_| is_ours))
    }
}

/// Opens a mark's file, or gives `None` unless it is a plain file with the right content. It neither
/// waits for a FIFO nor reads a huge file.
fn open_if_intact(path: &Path) -> io::Result<Option<File>> {
    let file = files::open_without_waiting(path)?;
    let mut content = Vec::new();
    if file.metadata()?.is_file() {
        (&file).take(CONTENT.len() as u64 + 1).read_to_end(&mut content)?;
    }
    Ok((content == CONTENT).then_some(file))
}

/// The folder's entries without hidden files, which belong to other programs such as rsync or NFS.
fn visible_names(folder: &Path) -> io::Result<Vec<String>> {
    Ok(names::list(folder)?.into_iter().filter(|name| !name.starts_with('.')).collect())
}

pub fn file_name(mark: u64) -> String {
    let head = format!("v1.{mark}");
    format!("{head}.{:08x}", crc32fast::hash(head.as_bytes()))
}

fn mark_in(name: &str) -> Option<u64> {
    name.split('.').nth(1)?.parse().ok().filter(|&mark| mark <= MAX_ID && file_name(mark) == name)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_damaged_file_name_is_never_another_mark() {
        let mut random = fastrand::Rng::with_seed(2);
        for _ in 0..50_000 {
            let mark = random.u64(..=MAX_ID) >> random.u32(..63);
            let mut name = file_name(mark).into_bytes();
            assert_eq!(mark_in(&file_name(mark)), Some(mark));
            let place = random.usize(..name.len());
            match random.u8(..3) {
                0 => name[place] = random.choice(*b"0123456789abcdef.+v").unwrap(),
                1 => name.truncate(place),
                _ => drop(name.remove(place)),
            }
            assert!(mark_in(str::from_utf8(&name).unwrap()).is_none_or(|read| read == mark));
        }
        assert_eq!(mark_in(&file_name(MAX_ID + 1)), None);
    }
}
