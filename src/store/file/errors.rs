//! What the file system's errors mean: their kind, their scope and their fix.

use std::io::{self, ErrorKind};
use std::path::Path;

use crate::error::{Error, Scope};
use crate::os::{Trouble, files, sharing};

pub fn lost_race(folder: &Path) -> Error {
    Error::unavailable("other processes kept moving the mark").with_scope(Scope::Name).at(folder.display())
}

/// For the marks that a batch had no time left for. The scope is `Name`, since a slow disk is not down.
pub fn out_of_time(folder: &Path) -> Error {
    Error::unavailable("the time ran out before this mark's turn").with_scope(Scope::Name).at(folder.display())
}

/// For a failure on the store's own folder, which every sequence needs.
pub fn store_error(store: &Path) -> impl Fn(io::Error) -> Error {
    move |error| {
        let described = describe(&error, "let this user read and write the folder, or use another path");
        let described = match error.kind() {
            ErrorKind::NotFound => described.with_fix("check the path, and that its volume is mounted"),
            _ => described,
        };
        described.with_scope(Scope::Store).at(store.display())
    }
}

/// For a failure inside one sequence's folder.
pub fn sequence_error(folder: &Path) -> impl Fn(io::Error) -> Error {
    move |error| describe(&error, sharing::FIX).at(folder.display())
}

/// For a failure to make a sequence, which leaves those that exist working.
pub fn creation_error(store: &Path, error: io::Error) -> Error {
    describe(&error, "let this user write to the folder")
        .at(format_args!("cannot make a sequence in {}", store.display()))
}

/// The scope is `Name`, unless the cause is sure to stop other sequences too. A full disk gets `Name`,
/// since a sequence that exists only needs a rename, which seldom takes room.
fn describe(error: &io::Error, permission_fix: &str) -> Error {
    let refusal = |fix: &str| Error::config(error).with_scope(Scope::Name).with_fix(fix);
    let outage = |scope, fix: &str| Error::unavailable(error).with_scope(scope).with_fix(fix);
    match (files::trouble(error), error.kind()) {
        (Some(Trouble::BadName), _) => refusal("use a name and a path that this file system allows"),
        (Some(Trouble::LinkLoop), _) => refusal("correct the symbolic links in the path"),
        (Some(Trouble::CannotRename), _) => refusal("use a file system that can rename files and folders"),
        (Some(Trouble::TooManyOpenFiles), _) => outage(Scope::Store, "raise the limit on open files"),
        (Some(Trouble::Disconnected), _) => outage(Scope::Store, "mount the volume again"),
        (_, ErrorKind::PermissionDenied) => refusal(permission_fix),
        (_, ErrorKind::AlreadyExists | ErrorKind::NotADirectory) => {
            Error::config("a file is in the way").with_scope(Scope::Name).with_fix("the store needs a folder there")
        }
        (_, ErrorKind::TooManyLinks) => refusal("the file system allows no more folders here, so use fewer sequences"),
        (_, ErrorKind::ResourceBusy) => outage(
            Scope::Name,
            "close the program that holds the folder or its file, or keep scanners and backups out of the store",
        ),
        (_, ErrorKind::StorageFull | ErrorKind::QuotaExceeded) => {
            outage(Scope::Name, "free some space or inodes, or raise the quota")
        }
        (_, ErrorKind::ReadOnlyFilesystem) => outage(Scope::Store, "mount the volume for writing"),
        (_, ErrorKind::OutOfMemory) => Error::unavailable(error).with_scope(Scope::Store),
        _ => Error::unavailable(error).with_scope(Scope::Name),
    }
}
