//! The calls on a cursor.

use super::guard::{free, guard_into, null};
use super::sequence::{idgen_seq_t, required, sequence};
use super::status::{IDGEN_OK, idgen_status};
use crate::sequence::Cursor;

/// Counts through private blocks of a sequence's IDs. For one thread at a time.
pub struct idgen_cursor_t(Cursor);

/// Makes a cursor, which the caller owns and frees with `idgen_cursor_free`. Its IDs increase, but
/// interleave with other threads' in any order. A fork, `idgen_discard`, `idgen_seq_advance` or
/// `idgen_close` makes it drop the block that it holds.
///
/// Fails with: `IDGEN_CLOSED`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn idgen_cursor_new(s: *mut idgen_seq_t, out: *mut *mut idgen_cursor_t) -> idgen_status {
    // SAFETY: each pointer is NULL or what the header asks for.
    unsafe { guard_into(out, || Ok(Box::into_raw(Box::new(idgen_cursor_t(required(sequence(s))?.cursor()?))))) }
}

/// Stores the cursor's next ID in `id`, with no shared write until its block ends. Waits, for at
/// most `timeout`, only when the sequence's buffers are empty.
///
/// Fails with: `IDGEN_UNAVAILABLE`, `IDGEN_EXHAUSTED`, `IDGEN_CLOSED`, `IDGEN_WOULD_BLOCK` (inside
/// a listener), or a store's refusal.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn idgen_cursor_next(c: *mut idgen_cursor_t, id: *mut i64) -> idgen_status {
    // SAFETY: each pointer is NULL or what the header asks for, and one thread uses the cursor.
    unsafe {
        if !id.is_null()
            && let Some(taken) = c.as_mut().and_then(|c| c.0.take())
        {
            id.write(taken);
            return IDGEN_OK;
        }
        take_block(c, id)
    }
}

/// The slow path of a cursor's draw. It is `extern "C"` because such a function cannot unwind,
/// which lets the hot path jump here and keep no stack frame.
#[cold]
#[inline(never)]
unsafe extern "C" fn take_block(c: *mut idgen_cursor_t, id: *mut i64) -> idgen_status {
    // SAFETY: as in `idgen_cursor_next`.
    unsafe { guard_into(id, || c.as_mut().ok_or_else(|| null("cursor"))?.0.take_block()) }
}

/// Frees a cursor, before or after its generator. NULL is fine.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn idgen_cursor_free(c: *mut idgen_cursor_t) {
    // SAFETY: `c` is NULL or came from `idgen_cursor_new`.
    unsafe { free(c) }
}
