//! Opens, renames and syncs files and folders.

use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::mem::offset_of;
use std::os::windows::fs::OpenOptionsExt;
use std::os::windows::io::AsRawHandle;
use std::path::Path;
use std::time::{Duration, Instant};

use windows_sys::Win32::Foundation::{
    ERROR_ACCESS_DENIED, ERROR_BAD_PATHNAME, ERROR_CANT_RESOLVE_FILENAME, ERROR_DELETE_PENDING, ERROR_DEV_NOT_EXIST,
    ERROR_FILENAME_EXCED_RANGE, ERROR_INVALID_FUNCTION, ERROR_INVALID_NAME, ERROR_INVALID_PARAMETER,
    ERROR_LOCK_VIOLATION, ERROR_NETNAME_DELETED, ERROR_NOT_READY, ERROR_NOT_SAME_DEVICE, ERROR_NOT_SUPPORTED,
    ERROR_SHARING_VIOLATION, ERROR_TOO_MANY_OPEN_FILES,
};
use windows_sys::Win32::Storage::FileSystem::{
    BY_HANDLE_FILE_INFORMATION, DELETE, FILE_FLAG_BACKUP_SEMANTICS, FILE_FLAG_OPEN_REPARSE_POINT,
    FILE_FLAG_WRITE_THROUGH, FILE_ID_INFO, FILE_RENAME_INFO, FILE_SHARE_READ, FILE_SHARE_WRITE, FileIdInfo,
    FileRenameInfo, GetDriveTypeW, GetFileInformationByHandle, GetFileInformationByHandleEx, GetVolumePathNameW,
    SetFileInformationByHandle,
};
use windows_sys::Win32::System::WindowsProgramming::{DRIVE_RAMDISK, DRIVE_REMOTE};

use super::check;
use super::names::wide;
use crate::os::{FileSystem, Trouble, random};

/// If "access is denied" lasts this long, the cause is taken to be permissions, and not another program.
const LONGEST_PASSING_DENIAL: Duration = Duration::from_secs(2);
const LONGEST_PAUSE: Duration = Duration::from_millis(20);

/// Opens a file for reading. std lets others rename and delete it meanwhile.
pub fn open_without_waiting(path: &Path) -> io::Result<File> {
    File::open(path)
}

/// Repeats `work` while another program is in its way, and fails with `ResourceBusy` if that lasts until
/// `deadline`. Virus scanners and indexers hold a new file for a moment. That gives a sharing violation,
/// or "access is denied" for the folder around it or for a file that is being deleted.
pub fn despite_holders<T>(deadline: Instant, mut work: impl FnMut() -> io::Result<T>) -> io::Result<T> {
    let start = Instant::now();
    // A little early, so that a caller with the same deadline is told the cause.
    let end = start + deadline.saturating_duration_since(start).mul_f64(0.9);
    loop {
        let error = match work() {
            Err(error) => error,
            done => return done,
        };
        let has_time = Instant::now() < end;
        match code(&error) {
            ERROR_ACCESS_DENIED if start.elapsed() >= LONGEST_PASSING_DENIAL => return Err(error),
            ERROR_ACCESS_DENIED | ERROR_SHARING_VIOLATION | ERROR_LOCK_VIOLATION | ERROR_DELETE_PENDING => {
                if !has_time {
                    return Err(io::Error::new(ErrorKind::ResourceBusy, error));
                }
                std::thread::sleep(start.elapsed().min(LONGEST_PAUSE).mul_f64(random::fraction()));
            }
            _ => return Err(error),
        }
    }
}

/// If several processes rename `old` at once, one succeeds, and the others find it held or do not find it. A
/// rename onto the same name changes nothing, but fails wherever a real one would. `new` must not exist.
///
/// `MoveFileEx`, and so `fs::rename`, promises no such thing. Windows renames an open file, whatever its
/// name is by then, so two processes that have both opened it would both succeed. This rests on what
/// "CreateFileW function" does promise:
///
/// - Renaming takes `DELETE` access, and a handle without `FILE_SHARE_DELETE` is refused while another has
///   that access, and keeps all others from getting it. So only we can rename the file that we hold.
/// - Nothing says that finding the name and taking the handle are one step. So once the file is held, we
///   check that it still has the old name. It then keeps that name until we change it.
/// - NTFS writes a rename to disk at once if the handle has `FILE_FLAG_WRITE_THROUGH`.
///
/// No child inherits the handle, and Windows closes it if the process dies.
pub fn rename(old: &Path, new: &Path) -> io::Result<()> {
    let held = File::options()
        .access_mode(DELETE)
        .share_mode(FILE_SHARE_READ | FILE_SHARE_WRITE)
        .custom_flags(FILE_FLAG_WRITE_THROUGH | FILE_FLAG_BACKUP_SEMANTICS | FILE_FLAG_OPEN_REPARSE_POINT)
        .open(old)?;
    if Identity::of(&held)? != Identity::of(&open_to_ask(old, FILE_FLAG_OPEN_REPARSE_POINT)?)? {
        return Err(ErrorKind::NotFound.into());
    }
    if old == new { Ok(()) } else { rename_held(&held, &wide(new)) }
}

/// `name` ends in a zero, which the length that Windows is told leaves out.
fn rename_held(file: &File, name: &[u16]) -> io::Result<()> {
    let size = size_of::<FILE_RENAME_INFO>() + size_of_val(name);
    // The buffer is made of `u64` so that it is aligned. The fields that stay zero mean "do not replace a file"
    // and "the name is a whole path".
    let mut request = vec![0u64; size.div_ceil(8)];
    let info = request.as_mut_ptr().cast::<FILE_RENAME_INFO>();
    // SAFETY: `request` is aligned for the struct, and has room for it and for the name that runs on past it.
    check(unsafe {
        (*info).FileNameLength = (size_of_val(name) - size_of::<u16>()) as u32;
        info.byte_add(offset_of!(FILE_RENAME_INFO, FileName)).cast::<u16>().copy_from(name.as_ptr(), name.len());
        SetFileInformationByHandle(file.as_raw_handle(), FileRenameInfo, info.cast(), size as u32)
    })
}

/// Makes a file durable. It must be open for writing.
pub fn sync_to_disk(file: &File) -> io::Result<()> {
    file.sync_all()
}

/// Syncs a file that was opened only for reading. It is opened again at `path`, since "FlushFileBuffers
/// function" asks for write access.
pub fn sync_read_only(_file: &File, path: &Path) -> io::Result<()> {
    allow_writing(path)?;
    File::options().write(true).open(path)?.sync_all()
}

/// Clears the read-only attribute first, since not every file system lets a read-only file be deleted.
pub fn remove_file(path: &Path) -> io::Result<()> {
    allow_writing(path)?;
    fs::remove_file(path)
}

/// Clears the read-only attribute, which a mark has if it was copied from Linux.
fn allow_writing(path: &Path) -> io::Result<()> {
    let mut permissions = fs::metadata(path)?.permissions();
    if permissions.readonly() {
        #[allow(clippy::permissions_set_readonly_false, reason = "it is only an attribute here")]
        permissions.set_readonly(false);
        fs::set_permissions(path, permissions)?;
    }
    Ok(())
}

/// Tells a file from a copy of it, whatever they are named. A rename may change it on FAT, so it is
/// compared only with one that is read at the same time.
#[derive(PartialEq)]
pub struct Identity {
    index: [u32; 2],
    /// ReFS, as on a Dev Drive, needs all 128 bits. They are zeroes on a file system that has no such ID.
    long_id: [u8; 16],
}

impl Identity {
    pub fn of(file: &File) -> io::Result<Self> {
        let (handle, mut short, mut long) =
            (file.as_raw_handle(), BY_HANDLE_FILE_INFORMATION::default(), FILE_ID_INFO::default());
        // SAFETY: the handle is open, and each call gets the struct that it asks for.
        unsafe {
            check(GetFileInformationByHandle(handle, &mut short))?;
            GetFileInformationByHandleEx(handle, FileIdInfo, (&raw mut long).cast(), size_of_val(&long) as u32);
        }
        Ok(Self { index: [short.nFileIndexHigh, short.nFileIndexLow], long_id: long.FileId.Identifier })
    }

    pub fn at(path: &Path) -> io::Result<Self> {
        Self::of(&open_to_ask(path, 0)?)
    }
}

/// Opens a file only to ask about it. The handle has no access rights, so no other handle can block it.
fn open_to_ask(path: &Path, flags: u32) -> io::Result<File> {
    File::options().access_mode(0).custom_flags(FILE_FLAG_BACKUP_SEMANTICS | flags).open(path)
}

/// A folder, opened so that it can be synced. `None` if this user may not write to it.
pub struct OpenFolder(Option<File>);

impl OpenFolder {
    pub fn at(path: &Path) -> io::Result<Self> {
        if !fs::metadata(path)?.is_dir() {
            return Err(ErrorKind::NotADirectory.into());
        }
        match File::options().write(true).custom_flags(FILE_FLAG_BACKUP_SEMANTICS).open(path) {
            Err(error) if error.kind() == ErrorKind::PermissionDenied => Ok(Self(None)),
            folder => folder.map(|folder| Self(Some(folder))),
        }
    }

    /// Makes its entries durable, and returns false if that cannot be done. On NTFS [`rename`] has written
    /// them already. This serves other file systems, and asks the drive to empty its cache.
    pub fn sync(&self) -> io::Result<bool> {
        let unsupported = [ERROR_INVALID_FUNCTION, ERROR_NOT_SUPPORTED, ERROR_INVALID_PARAMETER, ERROR_ACCESS_DENIED];
        match self.0.as_ref().map(File::sync_all) {
            Some(Err(error)) if !unsupported.contains(&code(&error)) => Err(error),
            synced => Ok(matches!(synced, Some(Ok(())))),
        }
    }
}

/// The kind of file system that `folder` is on.
pub fn file_system(folder: &Path) -> FileSystem {
    let (path, mut root) = (wide(folder), vec![0; 1 << 15]);
    // SAFETY: the path ends in a zero, and `root` has the stated room. After a success it ends in a zero too.
    let drive = unsafe {
        check(GetVolumePathNameW(path.as_ptr(), root.as_mut_ptr(), root.len() as u32))
            .map(|()| GetDriveTypeW(root.as_ptr()))
    };
    match drive {
        Ok(DRIVE_RAMDISK) => FileSystem::Memory,
        Ok(DRIVE_REMOTE) => FileSystem::Remote("a network drive"),
        _ => FileSystem::Other,
    }
}

pub fn trouble(error: &io::Error) -> Option<Trouble> {
    match code(error) {
        ERROR_INVALID_NAME | ERROR_BAD_PATHNAME | ERROR_FILENAME_EXCED_RANGE => Some(Trouble::BadName),
        ERROR_CANT_RESOLVE_FILENAME => Some(Trouble::LinkLoop),
        ERROR_NOT_SAME_DEVICE | ERROR_NOT_SUPPORTED | ERROR_INVALID_FUNCTION => Some(Trouble::CannotRename),
        ERROR_TOO_MANY_OPEN_FILES => Some(Trouble::TooManyOpenFiles),
        ERROR_NETNAME_DELETED | ERROR_DEV_NOT_EXIST | ERROR_NOT_READY => Some(Trouble::Disconnected),
        _ => None,
    }
}

fn code(error: &io::Error) -> u32 {
    error.raw_os_error().unwrap_or_default() as u32
}
