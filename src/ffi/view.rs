//! The view of a sequence's hot path, for bindings whose calls into C cost more than a draw.
//!
//! The view is frozen, and the structs behind it are not. If a hot path ever stops matching it,
//! version 1 must give NULL for that path, and the bindings that use it then make a call for each draw.

use std::mem::offset_of;
use std::ptr;

use super::guard::guard_into;
use super::sequence::{idgen_seq_t, required, sequence};
use super::status::idgen_status;
use crate::buffer::{Segment, UnfinishedTake, Words};
use crate::config::Layout;
use crate::os::Process;

/// The words of a plain counter. To draw, load `limit` and `end`, and then add 1 to `next`. If the
/// value before the add is at most the `limit` that was loaded, it is the ID. If not, pass it and
/// that `end` to `idgen_seq_finish_v1`, once.
#[repr(C)]
pub struct idgen_counter_v1 {
    /// The last ID of the live segment.
    pub end: u64,
    /// The last ID that needs no call.
    pub limit: u64,
    /// Not to be touched.
    pub reserved: [u64; 15],
    /// The only word that a binding writes.
    pub next: u64,
}

// Unit tests build the segment from loom's atomics, which are larger.
const _: () = assert!(
    cfg!(test)
        || Segment::OFFSETS[0] == offset_of!(idgen_counter_v1, end)
            && Segment::OFFSETS[1] == offset_of!(idgen_counter_v1, limit)
            && Segment::OFFSETS[2] == offset_of!(idgen_counter_v1, next)
);

/// The words behind a sequence's draws. Each access must be atomic, and the loads of a draw must be
/// ordered before its write. A misuse can repeat IDs. If all pointers are NULL, each draw is a call.
#[repr(C)]
pub struct idgen_view_v1 {
    /// For a plain counter.
    pub counter: *mut idgen_counter_v1,
    /// For `kind=time`. To draw while Unix time in milliseconds is below this word, compare and swap
    /// `last` with one more, which is the ID, unless `last` has all the bits of `last_count` set.
    /// In any other case call `idgen_seq_next`.
    pub tick_ends_ms: *const u64,
    /// The last time-ordered ID.
    pub last: *mut u64,
    /// The count bits of a time-ordered ID.
    pub last_count: u64,
}

/// For authors of bindings: stores a view through which most draws need no call, and keep every
/// promise of `idgen_seq_next`. It is valid until `idgen_free`, and only in this process: see
/// `idgen_process_v1`. Does not visit the store. C programs gain nothing from it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn idgen_seq_view_v1(s: *mut idgen_seq_t, view: *mut idgen_view_v1) -> idgen_status {
    // SAFETY: each pointer is NULL or what the header asks for.
    unsafe { guard_into(view, || Ok(view_of(required(sequence(s))?.words()))) }
}

fn view_of(words: Option<Words>) -> idgen_view_v1 {
    let none =
        idgen_view_v1 { counter: ptr::null_mut(), tick_ends_ms: ptr::null(), last: ptr::null_mut(), last_count: 0 };
    match words {
        Some(Words::Counter(segment)) => idgen_view_v1 { counter: segment.cast_mut().cast(), ..none },
        Some(Words::Time { tick_ends_ms, last, last_count }) => {
            idgen_view_v1 { tick_ends_ms, last, last_count, ..none }
        }
        Some(Words::Share { .. }) | None => none,
    }
}

/// The words of a counter with an `increment`. Draw from `places` as from a plain counter. A place `p`
/// within the limit stands for the ID `first + (p - 1) * increment`, and `idgen_seq_finish_v1` gives
/// the ID itself.
#[repr(C)]
pub struct idgen_share_v1 {
    /// NULL if the sequence is of another kind.
    pub places: *mut idgen_counter_v1,
    /// The lowest ID.
    pub first: u64,
    /// The distance from one ID to the next.
    pub increment: u64,
}

/// `idgen_seq_view_v1` for a counter with an `increment`, for which that call gives no words.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn idgen_seq_share_v1(s: *mut idgen_seq_t, share: *mut idgen_share_v1) -> idgen_status {
    let share_of = |words| match words {
        Some(Words::Share { places, first, increment }) => {
            idgen_share_v1 { places: places.cast_mut().cast(), first, increment }
        }
        _ => idgen_share_v1 { places: ptr::null_mut(), first: 0, increment: 0 },
    };
    // SAFETY: each pointer is NULL or what the header asks for.
    unsafe { guard_into(share, || Ok(share_of(required(sequence(s))?.words()))) }
}

/// What turns an ID of `format={uuid7}` into its UUID. Its first 48 bits are `epoch_ms + tick_ms * (id >>
/// leased_bits)`. Of the 74 bits that RFC 9562 leaves free, the first are the ID's lowest `leased_bits`.
/// The rest are the lowest bits of SplitMix64's last step on `id ^ seed`, with zeros before them if
/// there are more than 64.
#[repr(C)]
#[derive(Default)]
pub struct idgen_uuid7_v1 {
    /// The Unix time of tick 0.
    pub epoch_ms: u64,
    /// The length of a tick. It is 0 unless each text of the sequence is a UUID and nothing more.
    pub tick_ms: u64,
    /// The bits of the slot and the count together.
    pub leased_bits: u64,
    /// Keeps the UUIDs of different sequences apart.
    pub seed: u64,
}

/// For authors of bindings that draw through a view: stores how the sequence's IDs become its UUIDs.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn idgen_seq_uuid7_v1(s: *mut idgen_seq_t, uuid7: *mut idgen_uuid7_v1) -> idgen_status {
    let describe = |(layout, seed): (&Layout, u64)| {
        let leased_bits = (layout.slot_bits + layout.count_bits).into();
        idgen_uuid7_v1 { epoch_ms: layout.epoch_ms, tick_ms: layout.tick_ms, leased_bits, seed }
    };
    // SAFETY: each pointer is NULL or what the header asks for.
    unsafe { guard_into(uuid7, || Ok(required(sequence(s))?.uuid_parts().map(describe).unwrap_or_default())) }
}

/// Returns a word that keeps its value for as long as this process lives, and never has that value
/// in a forked child. Load it before each draw through a view. On macOS and before Linux 4.14, it
/// changes only once the library's fork handler has run.
#[unsafe(no_mangle)]
pub extern "C" fn idgen_process_v1() -> *const u64 {
    Process::current().word().as_ptr()
}

/// Ends a draw through an `idgen_counter_v1` whose add returned `added`, above its limit. Stores
/// `added` in `id` if that is the caller's to keep, and otherwise another ID.
///
/// Fails as `idgen_seq_next` does, or as `idgen_seq_try_next` if `may_wait` is 0.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn idgen_seq_finish_v1(
    s: *mut idgen_seq_t,
    added: u64,
    end: u64,
    may_wait: i32,
    id: *mut i64,
) -> idgen_status {
    // SAFETY: each pointer is NULL or what the header asks for.
    unsafe { guard_into(id, || required(sequence(s))?.finish_take(UnfinishedTake::new(added, end), may_wait != 0)) }
}
