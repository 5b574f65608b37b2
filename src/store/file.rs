//! A folder shared by the processes of one machine.
//!
//! Each sequence has a folder that holds one file, `v1.<mark>.<checksum>`. The mark is in the
//! file's name, so a rename is a compare-and-swap: it fails if another process moved the mark
//! first. No write can tear, and there is no lock for a frozen process to hold, or for a forked
//! child to inherit and keep for ever.

use std::fs::{self, File};
use std::hash::{BuildHasher, RandomState};
use std::io::{self, Write};
use std::os::unix::fs::MetadataExt;
use std::path::{self, Path, PathBuf};
use std::time::Instant;

use super::escape::{escape, unescape};
use super::{Harm, Marks, Risk, Store, corrupt, unknown_sequence};
use crate::config::Url;
use crate::error::{Error, Result};
use crate::lease::{Claim, MAX_ID};
use crate::os;

const CONTENT: &[u8] = b"idgen format 1: the mark is in this file's name.\n";

struct Folder(PathBuf);

pub fn open(url: &Url) -> Result<Box<dyn Store>> {
    url.allow_parameters(&[])?;
    if url.has_host() || url.user.is_some() || url.password.is_some() || url.path.is_empty() {
        return Err(Error::config("a folder is written file:./relative/path or file:/absolute/path"));
    }
    if url.path.starts_with('~') {
        return Err(Error::config("~ is not expanded in a path; write file:${HOME}/..."));
    }
    Ok(Box::new(Folder(path::absolute(&url.path).map_err(at(Path::new(&url.path)))?)))
}

impl Store for Folder {
    fn claim(&self, claim: &Claim<'_>, deadline: Instant) -> Result<u64> {
        let folder = self.0.join(escape(claim.name));
        loop {
            let mark = read_mark(&folder)?;
            let lease = claim.lease_from(mark.unwrap_or(0));
            let moved = match mark {
                Some(mark) => fs::rename(folder.join(file_name(mark)), folder.join(file_name(lease.end))),
                None if claim.create => self.create(&folder, lease.end),
                None => return Err(unknown_sequence()),
            };
            let lost_race = if mark.is_some() { io::ErrorKind::NotFound } else { io::ErrorKind::DirectoryNotEmpty };
            match moved {
                // The parent too: whoever made the sequence's folder may have died before syncing it.
                Ok(()) => return sync(&folder).and_then(|()| sync(&self.0)).map(|()| lease.start).map_err(at(&folder)),
                Err(error) if error.kind() != lost_race => return Err(at(&folder)(error)),
                Err(_) if Instant::now() >= deadline => {
                    return Err(Error::unavailable("timed out").at(folder.display()));
                }
                Err(_) => {}
            }
        }
    }

    /// Makes the folder. Claims never do, so that one that vanishes in use is not taken for new.
    fn probe(&self, _deadline: Instant) -> Result<()> {
        let missing = self.0.ancestors().take_while(|folder| !folder.exists()).count();
        fs::create_dir_all(&self.0).map_err(at(&self.0))?;
        self.0.ancestors().skip(1).take(missing).try_for_each(|parent| sync(parent).map_err(at(parent)))
    }

    fn describe(&self) -> String {
        format!("file:{}", self.0.display())
    }

    fn marks(&self, _deadline: Instant) -> Result<Marks> {
        let mut marks = Marks::new();
        for entry in file_names(&self.0).map_err(at(&self.0))? {
            if let (Some(name), Some(mark)) = (unescape(&entry), read_mark(&self.0.join(&entry)).transpose()) {
                marks.insert(name, mark);
            }
        }
        Ok(marks)
    }

    fn inspect(&self, _deadline: Instant) -> Result<Vec<Risk>> {
        let mut risks = Vec::new();
        file_names(&self.0).map_err(at(&self.0))?;
        if !os::may_write(&self.0) {
            risks.push(Risk::new(
                Harm::FailedClaims,
                "this user cannot write to the folder",
                "give it write permission",
            ));
        }
        if os::is_in_memory(&self.0) {
            risks.push(Risk::new(
                Harm::LostMarks,
                "the folder is in memory, and is lost at a reboot",
                "move it to a disk",
            ));
        }
        Ok(risks)
    }
}

impl Folder {
    /// Builds the sequence's folder aside and renames it in, so that it never exists without a mark.
    fn create(&self, folder: &Path, mark: u64) -> io::Result<()> {
        let draft =
            self.0.join(format!("%new-{}-{:x}", std::process::id(), RandomState::new().hash_one(Instant::now())));
        fs::create_dir(&draft)?;
        let build = || {
            // Whoever may use the store may use the sequence, whatever its creator's umask.
            let parent = fs::metadata(&self.0)?;
            fs::set_permissions(&draft, parent.permissions())?;
            let _ = std::os::unix::fs::chown(&draft, Some(parent.uid()), Some(parent.gid()));
            let mut file = File::create_new(draft.join(file_name(mark)))?;
            file.set_permissions(std::os::unix::fs::PermissionsExt::from_mode(0o444))?;
            file.write_all(CONTENT)?;
            file.sync_all()?;
            sync(&draft)?;
            fs::rename(&draft, folder)
        };
        build().inspect_err(|_| drop(fs::remove_dir_all(&draft)))
    }
}

fn file_name(mark: u64) -> String {
    let head = format!("v1.{mark}");
    format!("{head}.{:08x}", crc32fast::hash(head.as_bytes()))
}

fn mark_in(name: &str) -> Option<u64> {
    name.split('.').nth(1)?.parse().ok().filter(|&mark| mark <= MAX_ID && file_name(mark) == name)
}

/// `None` if the sequence has no folder. Of several marks, as a backup copied over the folder
/// leaves, the highest counts.
fn read_mark(folder: &Path) -> Result<Option<u64>> {
    // A listing may miss a file that is being renamed, so only several empty ones prove damage.
    let mut empty_listings = 0;
    while empty_listings < 8 {
        let names = match file_names(folder) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(None),
            Err(error) if error.kind() == io::ErrorKind::NotADirectory => break,
            names => names.map_err(at(folder))?,
        };
        let marks: Option<Vec<u64>> =
            names.iter().filter(|name| !name.starts_with('.')).map(|name| mark_in(name)).collect();
        let marks = marks.ok_or_else(|| {
            corrupt(format_args!("{} holds a file that is damaged, foreign or of a later format", folder.display()))
        })?;
        let Some(&mark) = marks.iter().max() else {
            empty_listings += 1;
            continue;
        };
        let file = folder.join(file_name(mark));
        match fs::read(&file) {
            Ok(content) if content == CONTENT => return Ok(Some(mark)),
            Err(error) if error.kind() == io::ErrorKind::NotFound && !file.is_symlink() => {}
            Err(error) if error.kind() == io::ErrorKind::PermissionDenied || file.is_file() => {
                return Err(at(&file)(error));
            }
            _ => return Err(corrupt(format_args!("{} is damaged", file.display()))),
        }
    }
    Err(corrupt(format_args!("{} holds no mark", folder.display())))
}

fn file_names(folder: &Path) -> io::Result<Vec<String>> {
    fs::read_dir(folder)?.map(|entry| Ok(entry?.file_name().to_string_lossy().into_owned())).collect()
}

fn sync(folder: &Path) -> io::Result<()> {
    File::open(folder)?.sync_all()
}

fn at(path: &Path) -> impl Fn(io::Error) -> Error {
    use io::ErrorKind::{AlreadyExists, InvalidFilename, InvalidInput, NotADirectory, PermissionDenied};
    move |error| match error.kind() {
        AlreadyExists | NotADirectory => {
            Error::config("a file is in the way; the store needs a folder").at(path.display())
        }
        PermissionDenied | InvalidFilename | InvalidInput => Error::config(error).at(path.display()),
        _ => Error::unavailable(error).at(path.display()),
    }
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
