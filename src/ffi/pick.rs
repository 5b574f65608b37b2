//! The draws for a shard, and for an earlier date.

use std::ffi::c_char;

use super::guard::{guard, guard_into, utf8};
use super::sequence::{idgen_seq_t, required, sequence};
use super::status::idgen_status;
use super::text::draw_text;
use crate::error::Result;
use crate::pick::Pick;
use crate::sequence::Sequence;
use crate::text::copy;

pub(super) fn in_shard(shard: i32, shards: i32) -> Result<Pick> {
    Pick::shard(shard.into(), shards.into())
}

/// Stores in `id` the next ID with `id % shards == shard`, and skips those before it. There are from 1
/// to 4,096 shards. Waits as `idgen_seq_next` does.
///
/// Fails as `idgen_seq_next` does, and with `IDGEN_INVALID` if the sequence has no such ID: it is
/// scrambled or has a `reset`, its `increment` leaves the shard out, or its layout has fewer counts
/// than `shards`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn idgen_seq_next_in_shard(
    s: *mut idgen_seq_t,
    shard: i32,
    shards: i32,
    id: *mut i64,
) -> idgen_status {
    // SAFETY: each pointer is NULL or what the header asks for.
    unsafe { guard_into(id, || required(sequence(s))?.next_by(in_shard(shard, shards)?)) }
}

/// Like `idgen_seq_next_in_shard`, but never waits, as `idgen_seq_try_next`. The refill that it starts
/// is an ordinary one, so more shards than the step may need `idgen_seq_next_in_shard` itself.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn idgen_seq_try_next_in_shard(
    s: *mut idgen_seq_t,
    shard: i32,
    shards: i32,
    id: *mut i64,
) -> idgen_status {
    // SAFETY: each pointer is NULL or what the header asks for.
    unsafe { guard_into(id, || required(sequence(s))?.try_next_by(in_shard(shard, shards)?)) }
}

/// `idgen_seq_next_in_shard` as text. `text` and `size` are as for `idgen_seq_next_text`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn idgen_seq_next_text_in_shard(
    s: *mut idgen_seq_t,
    shard: i32,
    shards: i32,
    text: *mut c_char,
    size: usize,
) -> idgen_status {
    let draw = |sequence: &Sequence, out: &mut [u8]| copy(&sequence.next_text_by(in_shard(shard, shards)?)?, out);
    // SAFETY: each pointer is NULL or what the header asks for.
    guard(|| unsafe { draw_text(required(sequence(s))?, text, size, draw) })
}

/// Takes the next number of the period that has `date` in it, and stores its text, with that date, in
/// `text`. `date` is written as in "2027-03-30", and `size` is as for `idgen_seq_next_text`. It buffers
/// nothing, and so always waits for the store.
///
/// Fails as `idgen_seq_next_text` does, and with `IDGEN_INVALID` if `date` lies in the future, or
/// further back than the sequence's `backdate`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn idgen_seq_next_text_on(
    s: *mut idgen_seq_t,
    date: *const c_char,
    text: *mut c_char,
    size: usize,
) -> idgen_status {
    // SAFETY: each pointer is NULL or what the header asks for.
    guard(|| unsafe {
        let pick = Pick::date(utf8(date, "date")?)?;
        draw_text(required(sequence(s))?, text, size, |sequence, out| copy(&sequence.next_text_by(pick)?, out))
    })
}

/// `idgen_seq_next_text_on` as a number, for a format of digits alone.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn idgen_seq_next_on(s: *mut idgen_seq_t, date: *const c_char, id: *mut i64) -> idgen_status {
    // SAFETY: each pointer is NULL or what the header asks for.
    unsafe { guard_into(id, || required(sequence(s))?.next_by(Pick::date(utf8(date, "date")?)?)) }
}
