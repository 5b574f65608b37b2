//! The name of this machine.

use std::ffi::CStr;

/// Only for messages. It is empty if the system does not say.
pub fn host_name() -> String {
    let mut bytes = [0u8; 256];
    // SAFETY: the call writes at most that many bytes, which leaves the last one 0.
    unsafe { libc::gethostname(bytes.as_mut_ptr().cast(), bytes.len() - 1) };
    CStr::from_bytes_until_nul(&bytes).unwrap_or_default().to_string_lossy().into_owned()
}
