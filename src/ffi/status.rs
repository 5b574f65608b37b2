//! Status codes, and what is known about the last failure and the library.

use std::ffi::c_char;

use super::guard;

/// `IDGEN_OK` or the kind of failure. Later versions may add codes: treat unknown ones as failures.
pub type idgen_status = i32;

/// Success.
pub const IDGEN_OK: idgen_status = 0;
/// A bad argument or name.
pub const IDGEN_INVALID: idgen_status = 1;
/// A bad config, bad credentials or a missing privilege.
pub const IDGEN_CONFIG: idgen_status = 2;
/// No lease within `timeout`. The generator keeps trying, and recovers by itself.
pub const IDGEN_UNAVAILABLE: idgen_status = 3;
/// Too few IDs are left up to `max_id`.
pub const IDGEN_EXHAUSTED: idgen_status = 4;
/// The call would have to wait, and may not.
pub const IDGEN_WOULD_BLOCK: idgen_status = 5;
/// The generator is closed.
pub const IDGEN_CLOSED: idgen_status = 6;
/// What the store holds for the sequence is not a valid mark (the last ID leased).
pub const IDGEN_CORRUPT: idgen_status = 7;
/// No store knows the name, and `create=false`.
pub const IDGEN_UNKNOWN_SEQUENCE: idgen_status = 8;
/// The generator holds `max_sequences` already.
pub const IDGEN_LIMIT: idgen_status = 9;
/// A bug in the library was contained. The generator is still usable.
pub const IDGEN_INTERNAL: idgen_status = 10;

/// The cause of this thread's last failure and, if known, its fix; or "" if the thread has had
/// none. Never NULL. The library owns the string, which is valid until this thread's next call
/// into the library.
#[unsafe(no_mangle)]
pub extern "C" fn idgen_last_error() -> *const c_char {
    guard::last_error()
}

/// The library's version, as "MAJOR.MINOR.PATCH". The library owns the string, which stays valid.
#[unsafe(no_mangle)]
pub extern "C" fn idgen_version() -> *const c_char {
    concat!(env!("CARGO_PKG_VERSION"), "\0").as_ptr().cast()
}
