//! The calls that read an ID or its text.

use std::ffi::c_char;

use super::generator::{generator, idgen_t};
use super::guard::{c_string, guard_into, name_bytes, utf8};
use super::sequence::{idgen_seq_t, required, sequence};
use super::status::idgen_status;
use crate::sequence::Decoded;

fn to_c(parts: Decoded) -> *mut c_char {
    c_string(&parts.to_json()).into_raw()
}

/// Stores the parts of an ID in `json`, as one object. `kind` is the kind that the config gives the
/// name. `kind=time` has `time`, `unix_ms`, `slot` and `count`, and the others have `n`, the counter's
/// value behind the ID. A `reset` adds `period`, and `date` if the ID shows the day. Does not visit the
/// store. The caller owns the string, and frees it with `idgen_string_free`.
///
/// Fails with: `IDGEN_INVALID` (the sequence cannot have made `id`).
#[unsafe(no_mangle)]
pub unsafe extern "C" fn idgen_seq_decode(s: *mut idgen_seq_t, id: i64, json: *mut *mut c_char) -> idgen_status {
    // SAFETY: each pointer is NULL or what the header asks for.
    unsafe { guard_into(json, || required(sequence(s))?.decode(id).map(to_c)) }
}

/// `idgen_seq_decode` for a text of `idgen_seq_next_text`. Unless there is a `reset`, the object also
/// has `id`, the number that the text stands for. It forgives outer spaces, letter case in Base32 and
/// UUIDs, and O, I and L in Base32.
///
/// Fails with: `IDGEN_INVALID` (the sequence's settings cannot give `text`).
#[unsafe(no_mangle)]
pub unsafe extern "C" fn idgen_seq_decode_text(
    s: *mut idgen_seq_t,
    text: *const c_char,
    json: *mut *mut c_char,
) -> idgen_status {
    // SAFETY: each pointer is NULL or what the header asks for.
    unsafe { guard_into(json, || required(sequence(s))?.decode_text(utf8(text, "text")?).map(to_c)) }
}

/// `idgen_seq_decode` for the named sequence; a NULL name means the default sequence. The name takes
/// none of the `max_sequences` places.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn idgen_decode_id(
    g: *mut idgen_t,
    name: *const c_char,
    id: i64,
    json: *mut *mut c_char,
) -> idgen_status {
    // SAFETY: each pointer is NULL or what the header asks for.
    unsafe { guard_into(json, || generator(g.as_ref())?.peek(name_bytes(name))?.decode(id).map(to_c)) }
}

/// `idgen_seq_decode_text` for the named sequence, as `idgen_decode_id` is for an ID.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn idgen_decode_text(
    g: *mut idgen_t,
    name: *const c_char,
    text: *const c_char,
    json: *mut *mut c_char,
) -> idgen_status {
    // SAFETY: each pointer is NULL or what the header asks for.
    unsafe {
        guard_into(json, || generator(g.as_ref())?.peek(name_bytes(name))?.decode_text(utf8(text, "text")?).map(to_c))
    }
}
