//! The names of files, and paths as people write them. See "Naming Files, Paths, and Namespaces".
//!
//! Linux can leave names on a Windows disk that Windows programs cannot make. WSL stores `con` and `a.` as they
//! are. It replaces each character that Windows refuses with one from Unicode's private use area, so that `:`
//! becomes U+F03A. [`entry`] finds such files, and [`list`] gives the names that Linux sees.

use std::ffi::OsString;
use std::os::windows::ffi::OsStrExt;
use std::path::{Component, Path, PathBuf, Prefix};
use std::{fs, io};

use windows_sys::Win32::Foundation::INVALID_HANDLE_VALUE;
use windows_sys::Win32::Storage::FileSystem::{FindClose, FindFirstFileW, FindNextFileW, WIN32_FIND_DATAW};

/// Whether the operating system itself refuses some names and treats others as equal, on every file system.
pub const ARE_RESTRICTED: bool = true;

const REFUSED: [char; 8] = ['<', '>', ':', '"', '\\', '|', '?', '*'];
const STAND_INS: u32 = 0xf000;

/// Whether a new file may be given this name. One with a `~` could be another file's 8.3 alias.
pub fn is_allowed(name: &str) -> bool {
    let stem = name.split('.').next().unwrap_or_default().trim_end_matches(' ').to_ascii_uppercase();
    let port_number = stem.strip_prefix("COM").or(stem.strip_prefix("LPT")).and_then(|rest| rest.parse::<char>().ok());
    let is_device = ["CON", "PRN", "AUX", "NUL", "CONIN$", "CONOUT$"].contains(&&*stem)
        || matches!(port_number, Some('0'..='9' | '¹' | '²' | '³'));
    !is_device && !name.contains(REFUSED) && !name.contains('~') && !name.ends_with(['.', ' '])
}

/// The path of what `folder` holds under `name`, which has no slash. `folder` is absolute.
pub fn entry(folder: &Path, name: &str) -> PathBuf {
    if is_allowed(name) {
        return folder.join(name);
    }
    let stand_in = |c: char| char::from_u32(STAND_INS + u32::from(c)).filter(|_| REFUSED.contains(&c)).unwrap_or(c);
    verbatim(folder).join(name.chars().map(stand_in).collect::<String>())
}

pub fn list(folder: &Path) -> io::Result<Vec<String>> {
    fs::read_dir(folder)?.map(|entry| Ok(as_linux_sees(&entry?.file_name().to_string_lossy()))).collect()
}

/// A listing that includes the entry that `name` opens, whose spelling may differ from `name` in case.
pub fn list_near(folder: &Path, name: &str) -> io::Result<Vec<String>> {
    // `entry` leaves no wildcard in the name.
    let (pattern, mut found, mut names) = (wide(&entry(folder, name)), WIN32_FIND_DATAW::default(), Vec::new());
    // SAFETY: the pattern ends in a zero, and `found` has room.
    let search = unsafe { FindFirstFileW(pattern.as_ptr(), &mut found) };
    if search == INVALID_HANDLE_VALUE {
        let error = io::Error::last_os_error();
        return if error.kind() == io::ErrorKind::NotFound { Ok(names) } else { Err(error) };
    }
    loop {
        let name = found.cFileName.split(|&unit| unit == 0).next().unwrap_or_default();
        names.push(as_linux_sees(&String::from_utf16_lossy(name)));
        // SAFETY: the search is open, and `found` has room.
        if unsafe { FindNextFileW(search, &mut found) } == 0 {
            break;
        }
    }
    // SAFETY: the search is open, and is not used again.
    unsafe { FindClose(search) };
    Ok(names)
}

fn as_linux_sees(name: &str) -> String {
    let original = |c: char| char::from_u32(u32::from(c).wrapping_sub(STAND_INS)).filter(|c| REFUSED.contains(c));
    name.chars().map(|c| original(c).unwrap_or(c)).collect()
}

/// The environment variable that holds the user's own folder.
pub const HOME_VARIABLE: &str = "USERPROFILE";

/// Turns the path part of a `file:` URL into a file system path, or says what is wrong with it.
pub fn path_of_url(path: &str) -> Result<&Path, &'static str> {
    let variable = path.strip_prefix('%').and_then(|rest| rest.split_once('%'));
    // As in `file:///C:/ids`.
    let path = path.strip_prefix('/').filter(|rest| rest.get(1..2) == Some(":")).unwrap_or(path);
    match path.as_bytes() {
        [b'/' | b'\\', b'/' | b'\\', ..] | [_, b':', b'/' | b'\\', ..] => Ok(Path::new(path)),
        // Programs that start on different drives would each make a folder, and repeat each other's IDs.
        [b'/' | b'\\', ..] => Err(
            r"the path names no drive; begin with one, as in file:C:\ids, or write a share in quotes as \\\\server\share",
        ),
        [_, b':', ..] => Err(r"the drive needs a backslash after it, as in file:C:\ids"),
        _ if variable.is_some_and(|(name, _)| name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')) => {
            Err("%NAME% is not expanded in a path; write ${NAME}")
        }
        _ => Ok(Path::new(path)),
    }
}

/// An absolute path with the prefix `\\?\`, after which Windows takes every name literally and allows
/// more than 260 characters.
fn verbatim(path: &Path) -> PathBuf {
    let mut parts = path.components();
    let Some(Component::Prefix(prefix)) = parts.next() else { return path.to_owned() };
    let mut verbatim = OsString::from(r"\\?\");
    match prefix.kind() {
        Prefix::Disk(_) => verbatim.push(prefix.as_os_str()),
        Prefix::UNC(server, share) => verbatim.push(Path::new("UNC").join(server).join(share)),
        _ => return path.to_owned(),
    }
    verbatim.push(r"\");
    let mut verbatim = PathBuf::from(verbatim);
    verbatim.extend(parts.filter(|part| *part != Component::RootDir));
    verbatim
}

/// An absolute path as Windows takes it: verbatim, in UTF-16, and with a zero at its end.
pub(super) fn wide(path: &Path) -> Vec<u16> {
    verbatim(path).as_os_str().encode_wide().chain([0]).collect()
}
