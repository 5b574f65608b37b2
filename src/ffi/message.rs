//! Calls that return their message with their status.
//!
//! `idgen_last_error` belongs to a thread. Go and Node may make that second call on another thread,
//! or run someone else's call in between.

use std::ffi::{CStr, c_char};

use super::generator::{idgen_init, idgen_next, idgen_t};
use super::guard::last_error;
use super::sequence::{idgen_seq_advance, idgen_seq_reserve, idgen_seq_t};
use super::status::{IDGEN_OK, idgen_status};

/// Passes on the `status` of a call that this thread has just made, and stores a copy of its message.
///
/// `message` must be NULL or writable.
unsafe fn with_message(status: idgen_status, message: *mut *mut c_char) -> idgen_status {
    if !message.is_null() {
        // SAFETY: `last_error` gives a C string that lasts until this thread's next failure.
        let copy = || unsafe { CStr::from_ptr(last_error()) }.to_owned().into_raw();
        // SAFETY: not NULL, so writable.
        unsafe { message.write(if status == IDGEN_OK { std::ptr::null_mut() } else { copy() }) };
    }
    status
}

/// Like `idgen_init`, with the same failures. The caller owns the string in `message`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn idgen_init_msg(
    config: *const c_char,
    out: *mut *mut idgen_t,
    message: *mut *mut c_char,
) -> idgen_status {
    // SAFETY: each pointer is NULL or what the header asks for.
    unsafe { with_message(idgen_init(config, out), message) }
}

/// Like `idgen_next`, with the same failures. The caller owns the string in `message`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn idgen_next_msg(
    g: *mut idgen_t,
    name: *const c_char,
    id: *mut i64,
    message: *mut *mut c_char,
) -> idgen_status {
    // SAFETY: each pointer is NULL or what the header asks for.
    unsafe { with_message(idgen_next(g, name, id), message) }
}

/// Like `idgen_seq_reserve`, with the same failures. The caller owns the string in `message`. A
/// `count` of 1 draws one ID.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn idgen_seq_reserve_msg(
    s: *mut idgen_seq_t,
    count: i64,
    first: *mut i64,
    message: *mut *mut c_char,
) -> idgen_status {
    // SAFETY: each pointer is NULL or what the header asks for.
    unsafe { with_message(idgen_seq_reserve(s, count, first), message) }
}

/// Like `idgen_seq_advance`, with the same failures. The caller owns the string in `message`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn idgen_seq_advance_msg(
    s: *mut idgen_seq_t,
    floor: i64,
    message: *mut *mut c_char,
) -> idgen_status {
    // SAFETY: each pointer is NULL or what the header asks for.
    unsafe { with_message(idgen_seq_advance(s, floor), message) }
}
