//! Makes a sequence's folder. It is built aside as a draft and then renamed in, so that it never
//! exists without a mark.

use std::fs::{self, File, Metadata, Permissions};
use std::io::{self, Write};
use std::os::unix::fs::{MetadataExt, PermissionsExt, chown};
use std::path::{Path, PathBuf};
use std::time::Duration;

use super::disk::{file_names, sync};
use super::mark::{CONTENT, file_name};
use crate::os::{self, random};

/// Starts a draft's name. No sequence's folder starts with it, since a `%` in a name is escaped.
const PREFIX: &str = "%new-";
const ABANDONED_AFTER: Duration = Duration::from_secs(3600);
const STICKY: u32 = 0o1000;

pub fn unused_path(store: &Path) -> PathBuf {
    store.join(format!("{PREFIX}{}-{:x}", std::process::id(), random::number()))
}

/// Makes `folder` with a first mark. Fails if it holds a mark already.
pub fn create(store: &Path, folder: &Path, mark: u64) -> io::Result<()> {
    let (draft, parent) = (unused_path(store), fs::metadata(store)?);
    fs::create_dir(&draft)?;
    let build = || {
        share(&draft, &parent);
        let mut file = File::create_new(draft.join(file_name(mark)))?;
        // Like `share`, this may fail on a file system that keeps no permissions.
        let _ = file.set_permissions(Permissions::from_mode(0o444));
        file.write_all(CONTENT)?;
        os::sync_to_disk(&file)?;
        // If we are root, the store's owner gets the folder, so as not to be locked out of it. For
        // any other user this call fails or changes nothing.
        let _ = chown(&draft, Some(parent.uid()), None);
        sync(&draft)?;
        fs::rename(&draft, folder)
    };
    build().inspect_err(|_| drop(fs::remove_dir_all(&draft)))
}

/// Lets whoever may write to the store use the sequence, whatever its creator's umask and group.
/// The sticky bit is left out, since it would let only the creator rename the mark.
///
/// Failures are ignored: FAT and SMB keep no owners or modes, and the creator can still draw.
fn share(folder: &Path, parent: &Metadata) {
    let _ = chown(folder, None, Some(parent.gid()));
    let _ = fs::set_permissions(folder, Permissions::from_mode((parent.mode() | 0o700) & !STICKY));
}

/// Version 1.0.0 gave a sequence the store's exact mode, sticky bit included, and its creator's own
/// group, which locks other users out. The creator's next claim corrects that. A folder with any
/// other mode or group was set so on purpose, and is left alone.
pub fn repair_sharing(store: &File, folder: &Path) {
    let (Ok(parent), Ok(sequence)) = (store.metadata(), fs::metadata(folder)) else { return };
    let is_for_group = parent.mode() & 0o020 != 0;
    let has_creators_group = sequence.gid() != parent.gid() && sequence.gid() == os::own_group();
    if sequence.mode() == parent.mode() && (sequence.mode() & STICKY != 0 || (is_for_group && has_creators_group)) {
        share(folder, &parent);
    }
}

/// Removes the drafts of processes that died while making a sequence. They do no harm, so a failure is ignored.
pub fn remove_abandoned(store: &Path) {
    let is_old = |draft: &PathBuf| {
        let changed = fs::symlink_metadata(draft).and_then(|draft| draft.modified());
        changed.is_ok_and(|changed| changed.elapsed().is_ok_and(|age| age > ABANDONED_AFTER))
    };
    let names = file_names(store).unwrap_or_default();
    for draft in names.iter().filter(|name| name.starts_with(PREFIX)).map(|name| store.join(name)).filter(is_old) {
        // Its creator may only be paused. Taking the draft away first keeps that process from
        // renaming in a folder whose mark has been removed.
        let taken = unused_path(store);
        let _ = fs::rename(&draft, &taken).and_then(|()| fs::remove_dir_all(&taken));
    }
}
