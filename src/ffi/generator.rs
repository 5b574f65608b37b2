//! The calls on a generator.

use std::ffi::{CStr, CString, c_char, c_void};

use super::guard::{c_string, free, guard, guard_into, name_bytes, null};
use super::seen_names::SeenNames;
use super::sequence::{draw, idgen_seq_t};
use super::status::idgen_status;
use crate::config::{Purpose, Variables};
use crate::error::{Error, Result};
use crate::generator::{Config, Generator};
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
    // SAFETY: each pointer is NULL or what the header asks for.
    unsafe { idgen_init_with(config, None, std::ptr::null_mut(), out) }
}

/// Returns the value of `${name}` or of `password_env=name`, or NULL if it has none. The text need
/// stay valid only until the next call. It is called only inside the call that opens the generator,
/// on that thread, and must return normally.
pub type idgen_variable = Option<unsafe extern "C" fn(name: *const c_char, user: *mut c_void) -> *const c_char>;

/// `idgen_init`, with the config's variables looked up by `variable`, or in the environment if that
/// is NULL. With a function, they are written as Spring's properties are: a name may have dots and
/// dashes, `${name:default}` has a default, a value may refer to other variables, and a config that
/// is one placeholder stands for a whole config. A value that the environment has under the same
/// name is taken as it is.
///
/// Fails as `idgen_init` does.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn idgen_init_with(
    config: *const c_char,
    variable: idgen_variable,
    user: *mut c_void,
    out: *mut *mut idgen_t,
) -> idgen_status {
    // SAFETY: each pointer is NULL or what the header asks for.
    unsafe { guard_into(out, || open(config, variable, user, Purpose::Service)) }
}

/// `idgen_init_with` for a test: opens the config's own sections on `store=memory:`, so that every
/// run gives the same IDs. Its stores, their passwords and `create=false` are ignored, and a
/// scrambled sequence whose key is not set gets a fixed one. `now` is NULL for the real clock, or a
/// time at which the clock stands still, such as "2026-12-25" or "2026-12-25T12:00:00Z".
///
/// Fails with: `IDGEN_CONFIG`, or `IDGEN_WOULD_BLOCK` (inside a listener).
#[unsafe(no_mangle)]
pub unsafe extern "C" fn idgen_init_test(
    config: *const c_char,
    now: *const c_char,
    variable: idgen_variable,
    user: *mut c_void,
    out: *mut *mut idgen_t,
) -> idgen_status {
    // SAFETY: each pointer is NULL or what the header asks for.
    unsafe { guard_into(out, || open(config, variable, user, Purpose::Test { now: optional_text("time", now)? })) }
}

/// The arguments must be what `idgen_init_with` asks for.
unsafe fn open(
    config: *const c_char,
    variable: idgen_variable,
    user: *mut c_void,
    purpose: Purpose<'_>,
) -> Result<*mut idgen_t> {
    let look_up = |name: &str| {
        let (variable, name) = (variable?, CString::new(name).ok()?);
        // SAFETY: the host's function takes a C string and its own `user`, and gives NULL or a C string.
        unsafe {
            let value = variable(name.as_ptr(), user);
            (!value.is_null()).then(|| CStr::from_ptr(value).to_bytes().to_vec())
        }
    };
    let variables = if variable.is_some() { Variables::Host(&look_up) } else { Variables::Environment };
    // SAFETY: `config` is NULL or a C string.
    let config = Config::read(unsafe { optional_text("config", config) }?, variables, purpose)?;
    Ok(Box::into_raw(Box::new(Generator::from_config(&config)?.into())))
}

/// `text` must be NULL or a C string.
unsafe fn optional_text<'a>(what: &str, text: *const c_char) -> Result<Option<&'a str>> {
    // SAFETY: not NULL, so a C string.
    let text = (!text.is_null()).then(|| unsafe { CStr::from_ptr(text) }.to_str());
    text.transpose().map_err(|error| Error::config(format_args!("the {what} must be UTF-8: {error}")))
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

/// Drops every buffered ID and idle connection; nothing is leased until the next draw. Before a
/// snapshot of the process, call `idgen_suspend` instead. A fork needs no call.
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
