//! The calls on a sequence.

use std::ffi::c_char;

use super::guard::{c_string, guard, guard_into, null};
use super::status::{IDGEN_OK, idgen_status};
use crate::buffer::UnfinishedTake;
use crate::error::{Error, Result};
use crate::sequence::Sequence;

/// A named sequence. It belongs to its generator.
pub struct idgen_seq_t(());

impl idgen_seq_t {
    pub(super) fn handle(sequence: &Sequence) -> *mut Self {
        std::ptr::from_ref(sequence).cast_mut().cast()
    }
}

/// `s` must be NULL or come from [`idgen_seq_t::handle`].
pub(super) unsafe fn sequence<'a>(s: *mut idgen_seq_t) -> Option<&'a Sequence> {
    // SAFETY: the caller promises that `s` is NULL or points to a `Sequence`.
    unsafe { s.cast::<Sequence>().as_ref() }
}

pub(super) fn required(sequence: Option<&Sequence>) -> Result<&Sequence> {
    sequence.ok_or_else(|| null("sequence"))
}

/// The hot path of every draw from a sequence. `id` must be NULL or writable.
#[inline(always)]
pub(super) unsafe fn draw(sequence: Option<&Sequence>, id: *mut i64, may_wait: bool) -> idgen_status {
    // The slow paths are separate functions, so that the fast one needs no stack frame.
    // SAFETY: the caller promises that `id` is NULL or writable.
    unsafe {
        let Some(sequence) = sequence.filter(|_| !id.is_null()) else { return refuse_draw(id) };
        match sequence.take() {
            Ok(taken) => {
                id.write(taken);
                IDGEN_OK
            }
            Err(unfinished) => draw_from_source(sequence, id, unfinished, may_wait),
        }
    }
}

/// The hot path of the kinds that have one of their own, and the way to the slow path.
#[inline(never)]
unsafe extern "C" fn draw_from_source(
    sequence: &Sequence,
    id: *mut i64,
    unfinished: UnfinishedTake,
    may_wait: bool,
) -> idgen_status {
    // SAFETY: `id` is writable.
    unsafe {
        match sequence.take_from_source(unfinished) {
            Ok(taken) => {
                id.write(taken);
                IDGEN_OK
            }
            Err(unfinished) => finish_draw(sequence, id, unfinished, may_wait),
        }
    }
}

/// The slow path of a draw: starts a refill, or waits for one. It is `extern "C"` because such a
/// function cannot unwind, which lets the hot path jump here and keep no stack frame.
#[cold]
#[inline(never)]
unsafe extern "C" fn finish_draw(
    sequence: &Sequence,
    id: *mut i64,
    unfinished: UnfinishedTake,
    may_wait: bool,
) -> idgen_status {
    // SAFETY: `id` is writable.
    unsafe { guard_into(id, || sequence.finish_take(unfinished, may_wait)) }
}

/// Fails a draw that was given a NULL pointer.
#[cold]
#[inline(never)]
extern "C" fn refuse_draw(id: *mut i64) -> idgen_status {
    guard(|| Err(null(if id.is_null() { "output pointer" } else { "sequence" })))
}

/// Stores the next ID in `id`. Waits, for at most `timeout`, only when the buffers are empty.
///
/// Fails with: `IDGEN_UNAVAILABLE`, `IDGEN_EXHAUSTED`, `IDGEN_CLOSED`, `IDGEN_WOULD_BLOCK` (inside
/// a listener), `IDGEN_INVALID` (with `reset`, if the text is no number: use `idgen_seq_next_text`),
/// or a store's refusal.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn idgen_seq_next(s: *mut idgen_seq_t, id: *mut i64) -> idgen_status {
    // SAFETY: each pointer is NULL or what the header asks for.
    unsafe { draw(sequence(s), id, true) }
}

/// Like `idgen_seq_next`, but never waits: with empty buffers it starts a refill and fails. With
/// `order=strict` there is no buffer, so it always fails.
///
/// Fails with: `IDGEN_WOULD_BLOCK`, `IDGEN_EXHAUSTED`, `IDGEN_CLOSED`, or a store's refusal of the
/// last refill.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn idgen_seq_try_next(s: *mut idgen_seq_t, id: *mut i64) -> idgen_status {
    // SAFETY: each pointer is NULL or what the header asks for.
    unsafe { draw(sequence(s), id, false) }
}

/// Takes `count` contiguous IDs, all or none, and stores the lowest in `first`. Waits, for at most
/// `timeout`, when the buffers lack them.
///
/// Fails with: `IDGEN_INVALID` (`count` is below 1, or the sequence's IDs are not contiguous: use
/// `idgen_seq_fill`), `IDGEN_UNAVAILABLE`, `IDGEN_EXHAUSTED`, `IDGEN_CLOSED`, `IDGEN_WOULD_BLOCK`
/// (inside a listener), or a store's refusal.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn idgen_seq_reserve(s: *mut idgen_seq_t, count: i64, first: *mut i64) -> idgen_status {
    // SAFETY: each pointer is NULL or what the header asks for.
    unsafe { guard_into(first, || Ok(*required(sequence(s))?.reserve(count)?.start())) }
}

/// Like `idgen_seq_reserve`, but fails instead of waiting. The refill that it starts is an
/// ordinary one, so a count above the step may need `idgen_seq_reserve` itself.
///
/// Fails with: `IDGEN_INVALID` (as `idgen_seq_reserve`), `IDGEN_WOULD_BLOCK`, `IDGEN_EXHAUSTED`,
/// `IDGEN_CLOSED`, or a store's refusal of the last refill.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn idgen_seq_try_reserve(s: *mut idgen_seq_t, count: i64, first: *mut i64) -> idgen_status {
    // SAFETY: each pointer is NULL or what the header asks for.
    unsafe { guard_into(first, || Ok(*required(sequence(s))?.try_reserve(count)?.start())) }
}

/// Takes from 1 to `most` contiguous IDs, and stores the lowest in `first` and their number in
/// `count`. Waits, for at most `timeout`, only when the buffers are empty. A sequence whose IDs are
/// not contiguous gives one.
///
/// Fails with: `IDGEN_INVALID` (`most` is below 1), `IDGEN_UNAVAILABLE`, `IDGEN_EXHAUSTED`,
/// `IDGEN_CLOSED`, `IDGEN_WOULD_BLOCK` (inside a listener), or a store's refusal.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn idgen_seq_reserve_up_to(
    s: *mut idgen_seq_t,
    most: i64,
    first: *mut i64,
    count: *mut i64,
) -> idgen_status {
    // SAFETY: each pointer is NULL or what the header asks for.
    unsafe {
        guard_into(first, || {
            let count = std::ptr::NonNull::new(count).ok_or_else(|| null("count pointer"))?;
            let (lowest, highest) = required(sequence(s))?.reserve_up_to(most)?.into_inner();
            count.write(highest - lowest + 1);
            Ok(lowest)
        })
    }
}

/// Stores `count` new IDs in `ids`, within one `timeout`. It works for every kind, so they need not
/// be contiguous. After a failure some of `ids` may have been written, and none may be used.
///
/// Fails as `idgen_seq_next` does, and with `IDGEN_INVALID` if `count` is more than an array
/// can hold, or than the layout of `kind=time` can issue within `timeout`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn idgen_seq_fill(s: *mut idgen_seq_t, ids: *mut i64, count: usize) -> idgen_status {
    guard(|| {
        let ids = match count {
            0 => &mut [],
            _ if ids.is_null() => return Err(null("output pointer")),
            _ if count > isize::MAX as usize / size_of::<i64>() => {
                return Err(Error::invalid(format_args!("no array holds {count} IDs; was the count negative?")));
            }
            // SAFETY: not NULL, so `count` IDs can be written there. None is read before it is written.
            _ => unsafe { std::slice::from_raw_parts_mut(ids, count) },
        };
        // SAFETY: `s` is NULL or a live sequence.
        required(unsafe { sequence(s) })?.fill(ids)
    })
}

/// Stores in `json` one object that says which keys the sequence suits: `kind`; `max_id`, which no
/// ID exceeds, or null if it gives only texts; `longest_text`, in bytes; and `is_uuid`, whether its
/// texts are UUIDs. Does not visit the store. The caller owns the string, and frees it with
/// `idgen_string_free`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn idgen_seq_describe(s: *mut idgen_seq_t, json: *mut *mut c_char) -> idgen_status {
    // SAFETY: each pointer is NULL or what the header asks for.
    unsafe { guard_into(json, || Ok(c_string(&required(sequence(s))?.describe().to_json()).into_raw())) }
}

/// Raises the sequence so that this generator, and every later lease anywhere, issues only IDs
/// above `floor`. Never lowers it, and creates it if need be. Waits for at most `timeout`. On
/// success this generator's buffered IDs are dropped; other generators use up theirs. With
/// `reset`, the floor is for the present period's number.
///
/// Fails with: `IDGEN_INVALID` (`floor` is not from 0 to `max_id`, lies in the future of
/// `kind=time`, or is not below the `start` of `kind=scrambled`), `IDGEN_UNAVAILABLE`,
/// `IDGEN_CLOSED`, `IDGEN_WOULD_BLOCK` (inside a listener), or a store's refusal.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn idgen_seq_advance(s: *mut idgen_seq_t, floor: i64) -> idgen_status {
    // SAFETY: `s` is NULL or a live sequence.
    guard(|| required(unsafe { sequence(s) })?.advance(floor))
}
