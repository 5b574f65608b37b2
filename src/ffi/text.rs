//! The calls that give an ID as text.

use std::ffi::c_char;

use super::generator::{generator, idgen_t};
use super::guard::{guard, name_bytes, null};
use super::sequence::{idgen_seq_t, required, sequence};
use super::status::idgen_status;
use crate::config::LONGEST_TEXT;
use crate::error::{Error, Result};
use crate::sequence::Sequence;

/// This many bytes hold the text of any ID, with its NUL.
pub const IDGEN_MAX_TEXT: usize = 128;

const _: () = assert!(IDGEN_MAX_TEXT > LONGEST_TEXT);

/// `draw` writes a text, and gives its length. `text` must be NULL, or have room for `size` bytes.
#[inline(always)]
pub(super) unsafe fn draw_text(
    sequence: &Sequence,
    text: *mut c_char,
    size: usize,
    draw: impl FnOnce(&Sequence, &mut [u8]) -> Result<usize>,
) -> Result<()> {
    if text.is_null() {
        return Err(null("output pointer"));
    }
    if size <= sequence.longest_text() {
        let needed = sequence.longest_text() + 1;
        let error = Error::invalid(format_args!("its text needs up to {needed} bytes, but the buffer has {size}"));
        return Err(sequence.with_name(error.with_fix("use IDGEN_MAX_TEXT bytes")));
    }
    // SAFETY: `text` has room for `size` bytes, and none is read before it is written. One is kept for the NUL.
    unsafe {
        let length = draw(sequence, std::slice::from_raw_parts_mut(text.cast(), size.min(2 * IDGEN_MAX_TEXT) - 1))?;
        text.add(length).write(0);
    }
    Ok(())
}

/// Stores the next ID in `text` by the sequence's `format`, or in decimal if it has none. `size`
/// must be enough for the longest text of the sequence and its NUL, as `IDGEN_MAX_TEXT` always is;
/// if it is not, no ID is drawn. Waits, for at most `timeout`, only when the buffers are empty.
///
/// Fails with: `IDGEN_INVALID` (`size` is too small), `IDGEN_UNAVAILABLE`, `IDGEN_EXHAUSTED`,
/// `IDGEN_CLOSED`, `IDGEN_WOULD_BLOCK` (inside a listener), or a store's refusal.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn idgen_seq_next_text(s: *mut idgen_seq_t, text: *mut c_char, size: usize) -> idgen_status {
    // SAFETY: each pointer is NULL or what the header asks for.
    guard(|| unsafe { draw_text(required(sequence(s))?, text, size, |s, out| s.draw_text(true, out)) })
}

/// Like `idgen_seq_next_text`, but never waits, as `idgen_seq_try_next`.
///
/// Fails with: `IDGEN_INVALID` (`size` is too small), `IDGEN_WOULD_BLOCK`, `IDGEN_EXHAUSTED`,
/// `IDGEN_CLOSED`, or a store's refusal of the last refill.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn idgen_seq_try_next_text(s: *mut idgen_seq_t, text: *mut c_char, size: usize) -> idgen_status {
    // SAFETY: each pointer is NULL or what the header asks for.
    guard(|| unsafe { draw_text(required(sequence(s))?, text, size, |s, out| s.draw_text(false, out)) })
}

/// `idgen_seq_next_text` for the named sequence; a NULL name means the default sequence.
///
/// Fails with: `IDGEN_INVALID` (a bad name, or `size` is too small), `IDGEN_LIMIT`,
/// `IDGEN_UNAVAILABLE`, `IDGEN_EXHAUSTED`, `IDGEN_CLOSED`, `IDGEN_WOULD_BLOCK` (inside a listener),
/// or a store's refusal.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn idgen_next_text(
    g: *mut idgen_t,
    name: *const c_char,
    text: *mut c_char,
    size: usize,
) -> idgen_status {
    // SAFETY: each pointer is NULL or what the header asks for.
    guard(|| unsafe {
        let (generator, name) = (generator(g.as_ref())?, name_bytes(name));
        let draw = |sequence: &Sequence| draw_text(sequence, text, size, |s, out| s.draw_text(true, out));
        generator.find(name).map_or_else(|| generator.first_draw(name, draw), draw)
    })
}
