//! The calls on a generator.

use std::ffi::{CStr, CString, c_char};

use super::guard::{c_string, free, guard, guard_into, name_bytes, null};
use super::seen_names::SeenNames;
use super::sequence::{draw, idgen_seq_t};
use super::status::idgen_status;
use crate::error::{Error, Result};
use crate::generator::Generator;
use crate::sequence::Sequence;

/// A generator: any number of named sequences over one store.
pub struct idgen_t(pub Generator, SeenNames);

impl From<Generator> for idgen_t {
    fn from(generator: Generator) -> Self {
        Self(generator, SeenNames::new())
    }
}

pub(super) fn generator(g: Option<&idgen_t>) -> Result<&Generator> {
    g.map(|g| &g.0).ok_or_else(|| null("generator"))
}

/// Opens a generator from config text such as "file:./ids", or from $IDGEN_CONFIG if `config` is
/// NULL. The caller owns it, and frees it with `idgen_free`. Enough stores for a lease must
/// be reachable: the call fails at once if they refuse the connection, and after at most `timeout`
/// if they are silent or full.
///
/// Fails with: `IDGEN_CONFIG`, `IDGEN_UNAVAILABLE`, or `IDGEN_WOULD_BLOCK` (inside a listener).
#[unsafe(no_mangle)]
pub unsafe extern "C" fn idgen_init(config: *const c_char, out: *mut *mut idgen_t) -> idgen_status {
    let open = || {
        if config.is_null() {
            return Generator::from_env();
        }
        // SAFETY: not NULL, so a C string.
        let text = unsafe { CStr::from_ptr(config) }.to_str();
        Generator::open(text.map_err(|error| Error::config(format_args!("the config must be UTF-8: {error}")))?)
    };
    // SAFETY: `out` is NULL or writable.
    unsafe { guard_into(out, || Ok(Box::into_raw(Box::new(open()?.into())))) }
}

/// Stores the next ID of the named sequence in `id`; a NULL name means the default sequence.
/// Waits, for at most `timeout`, only when the sequence's buffers are empty.
///
/// Fails with: `IDGEN_INVALID` (a bad name), `IDGEN_LIMIT`, `IDGEN_UNAVAILABLE`,
/// `IDGEN_EXHAUSTED`, `IDGEN_CLOSED`, `IDGEN_WOULD_BLOCK` (inside a listener), or a store's
/// refusal.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn idgen_next(g: *mut idgen_t, name: *const c_char, id: *mut i64) -> idgen_status {
    // SAFETY: each pointer is NULL or what the header asks for.
    unsafe {
        let g = g.as_ref();
        match g.and_then(|g| if name.is_null() { g.0.find_default() } else { g.1.get(name) }) {
            Some(sequence) => draw(Some(sequence), id, true),
            None => look_up_and_draw(g, name, id),
        }
    }
}

/// `idgen_next` for a name that it has not seen at that address.
#[inline(never)]
unsafe extern "C" fn look_up_and_draw(g: Option<&idgen_t>, name: *const c_char, id: *mut i64) -> idgen_status {
    // SAFETY: as in `idgen_next`.
    unsafe {
        if let Some(g) = g
            && !name.is_null()
            && let name = CStr::from_ptr(name)
            && let Some(sequence) = g.0.find(name.to_bytes())
        {
            g.1.note(name, sequence);
            return draw(Some(sequence), id, true);
        }
        first_draw(g, name, id)
    }
}

/// The slow path of `idgen_next`, for a name that the generator does not hold yet.
#[cold]
#[inline(never)]
unsafe extern "C" fn first_draw(g: Option<&idgen_t>, name: *const c_char, id: *mut i64) -> idgen_status {
    // SAFETY: as in `idgen_next`.
    unsafe { guard_into(id, || generator(g)?.first_draw(name_bytes(name), Sequence::next)) }
}

/// Finds the named sequence (NULL: the default one), for draws that skip the lookup. Does not
/// visit the store. `g` owns the handle, which is valid until `idgen_free`.
///
/// Fails with: `IDGEN_INVALID` (a bad name), `IDGEN_LIMIT` or `IDGEN_CLOSED`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn idgen_sequence(
    g: *mut idgen_t,
    name: *const c_char,
    out: *mut *mut idgen_seq_t,
) -> idgen_status {
    // SAFETY: each pointer is NULL or what the header asks for.
    unsafe { guard_into(out, || generator(g.as_ref())?.open_sequence(name_bytes(name)).map(idgen_seq_t::handle)) }
}

/// Drops every buffered ID and idle connection; nothing is leased until the next draw. Call it
/// before a VM snapshot, whose copies would otherwise issue the same IDs. A fork needs no call.
///
/// Fails with: `IDGEN_CLOSED`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn idgen_discard(g: *mut idgen_t) -> idgen_status {
    // SAFETY: `g` is NULL or a live generator.
    guard(|| generator(unsafe { g.as_ref() })?.discard())
}

/// Stores this process's statistics, as one JSON object, in `json`. The caller owns the string,
/// and frees it with `idgen_string_free`.
///
/// Fails with: `IDGEN_CLOSED`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn idgen_stats(g: *mut idgen_t, json: *mut *mut c_char) -> idgen_status {
    // SAFETY: each pointer is NULL or what the header asks for.
    unsafe { guard_into(json, || Ok(c_string(&generator(g.as_ref())?.stats()?.to_json()).into_raw())) }
}

/// Stores the statistics, in Prometheus's text format, in `text`. The caller owns the string, and
/// frees it with `idgen_string_free`.
///
/// Fails with: `IDGEN_CLOSED`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn idgen_metrics(g: *mut idgen_t, text: *mut *mut c_char) -> idgen_status {
    // SAFETY: each pointer is NULL or what the header asks for.
    unsafe { guard_into(text, || Ok(c_string(&generator(g.as_ref())?.stats()?.to_prometheus()).into_raw())) }
}

/// Frees a string from `idgen_stats`, `idgen_metrics`, `idgen_seq_decode` or a `_msg` call. NULL
/// is fine.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn idgen_string_free(s: *mut c_char) {
    if !s.is_null() {
        // SAFETY: the string came from `CString::into_raw`.
        drop(unsafe { CString::from_raw(s) });
    }
}

/// Drops buffered IDs, wakes waiting callers and stops the threads. Later calls get
/// `IDGEN_CLOSED`. Safe while other threads draw, and more than once. Handles stay valid, and `g`
/// still needs `idgen_free`. NULL is fine.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn idgen_close(g: *mut idgen_t) {
    // SAFETY: `g` is NULL or a live generator.
    if let Some(g) = unsafe { g.as_ref() } {
        guard(|| {
            g.0.close();
            Ok(())
        });
    }
}

/// Closes `g`, waits for its listener to return, and frees it with its sequence handles. No other
/// thread may be using them. NULL is fine.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn idgen_free(g: *mut idgen_t) {
    // SAFETY: `g` is NULL or came from `idgen_init`. A running listener may still use `g`, so
    // `retire` waits for the listener before anything is freed.
    unsafe {
        if let Some(g) = g.as_ref() {
            guard(|| {
                g.0.retire();
                Ok(())
            });
        }
        free(g);
    }
}
