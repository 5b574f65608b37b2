//! Lets whoever may write to a store's folder use the sequences in it.
//!
//! Failures are ignored: FAT and SMB keep no owners or modes, and a sequence's creator can still draw.

use std::fs::{self, File, Metadata, Permissions};
use std::os::unix::fs::{MetadataExt, PermissionsExt, chown};
use std::path::Path;

use super::files::OpenFolder;

const STICKY: u32 = 0o1000;

/// The advice for a user who is locked out of a sequence's folder.
pub const FIX: &str = "give the sequence's folder the owner, group and mode of the store's folder, without a sticky bit \
                       (chown, chgrp, chmod -t)";

/// Gives a new folder the group and mode of the `store`, whatever its creator's umask and group. The
/// sticky bit is left out, since it would let only the creator rename the mark.
pub fn share(folder: &Path, store: &Metadata) {
    let _ = chown(folder, None, Some(store.gid()));
    let _ = fs::set_permissions(folder, Permissions::from_mode((store.mode() | 0o700) & !STICKY));
}

pub fn let_all_read(file: &File) {
    let _ = file.set_permissions(Permissions::from_mode(0o444));
}

/// If we are root, gives the folder to the store's owner, who could otherwise be locked out of it. For any
/// other user this fails or changes nothing.
pub fn hand_over(folder: &Path, store: &Metadata) {
    let _ = chown(folder, Some(store.uid()), None);
}

/// Corrects the permissions of a folder that the first release made. Such a folder has the store's exact mode,
/// sticky bit included, and its creator's own group, which locks other users out. The correction takes effect
/// at the creator's next claim. A folder with any other mode or group was set so on purpose, and is left alone.
pub fn repair(folder: &Path, store: &OpenFolder) {
    let (Ok(store), Ok(sequence)) = (store.0.metadata(), fs::metadata(folder)) else { return };
    let is_for_group = store.mode() & 0o020 != 0;
    // SAFETY: it takes no arguments and cannot fail.
    let has_creators_group = sequence.gid() != store.gid() && sequence.gid() == unsafe { libc::getegid() };
    if sequence.mode() == store.mode() && (sequence.mode() & STICKY != 0 || (is_for_group && has_creators_group)) {
        share(folder, &store);
    }
}
