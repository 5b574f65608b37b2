//! This machine's name, clock and trusted CAs.

use std::ffi::CStr;

pub use super::system::root_certificates;

/// Calls `clock_gettime` directly, since `SystemTime` would add a third to the cost of a time-ordered ID.
#[inline(always)]
pub fn unix_ms() -> u64 {
    // SAFETY: a timespec of zeros is valid, and the call only writes to it.
    let time = unsafe {
        let mut time: libc::timespec = std::mem::zeroed();
        libc::clock_gettime(libc::CLOCK_REALTIME, &mut time);
        time
    };
    (time.tv_sec.max(0) as u64).wrapping_mul(1000).wrapping_add(u64::from(time.tv_nsec as u32 / 1_000_000))
}

/// Only for messages. It is empty if the system does not say.
pub fn host_name() -> String {
    let mut bytes = [0u8; 256];
    // SAFETY: the call writes at most that many bytes, which leaves the last one 0.
    unsafe { libc::gethostname(bytes.as_mut_ptr().cast(), bytes.len() - 1) };
    CStr::from_bytes_until_nul(&bytes).unwrap_or_default().to_string_lossy().into_owned()
}
