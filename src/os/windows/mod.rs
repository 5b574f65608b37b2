//! Windows 10 and later. Titles in quotes are those of Microsoft's documentation, which this code
//! follows. It has run under Wine only.

pub mod files;
pub mod fork;
pub mod host;
pub mod names;
pub mod sharing;
pub mod socket;
pub mod thread;

/// The outcome of a call that returns zero when it fails.
fn check(succeeded: windows_sys::core::BOOL) -> std::io::Result<()> {
    if succeeded == 0 { Err(std::io::Error::last_os_error()) } else { Ok(()) }
}
