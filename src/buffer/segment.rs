//! The hot path, and why no two threads get the same ID.
//!
//! A thread that draws (a taker) loads `end`, then adds 1 to `next`, and keeps the ID that the add
//! returned only if it is within the `end` that it loaded.
//!
//! `open` stores `next` and then `end`, under the buffer's lock. It is only given IDs that nobody has
//! taken, with an end no lower than any before. So whichever `end` a taker saw, an ID that it keeps
//! lies in the range that was open when it added, and the add gave that ID to it alone. `shut`
//! moves `next` past every `end` there has been, after which no add is kept.
//!
//! Java's `View.count` is a second copy of `take`, which works on the same words.

use std::mem::offset_of;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release};

use super::sync::AtomicU64;
use crate::lease::Lease;

/// The live segment. The words are unsigned, so that adds past the last ID cannot wrap.
#[repr(C)]
pub struct Segment {
    end: AtomicU64,
    /// The last ID that the hot path hands out by itself. A taker of a higher one goes on to the
    /// buffer's lock, which is how the buffer learns that it is time to prefetch. Never above `end`.
    fast_limit: AtomicU64,
    /// Keeps the words above, which takers only read, two cache lines away from `next`, which they
    /// write: processors fetch lines in pairs. Aligning the struct instead would cost more memory.
    padding: [u64; 15],
    /// It needs no padding behind it, since the rest of a buffer is touched only at a refill.
    next: AtomicU64,
}

/// An add that returned an ID above the fast limit. The slow path decides whether the ID is good.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct UnfinishedTake {
    id: u64,
    end: u64,
}

impl UnfinishedTake {
    /// Stands for a take that was never made. No add returns 0.
    pub const UNTRIED: Self = Self { id: 0, end: 0 };

    /// For a take that a binding made: its add returned `id`, and it had loaded `end` before that.
    pub fn new(id: u64, end: u64) -> Self {
        Self { id, end }
    }

    pub fn was_tried(self) -> bool {
        self.id != 0
    }

    /// The ID, if it is the taker's to keep.
    pub fn kept(self) -> Option<u64> {
        (1..=self.end).contains(&self.id).then_some(self.id)
    }
}

impl Segment {
    /// The offsets of `end`, `fast_limit` and `next`. `ffi/view.rs` checks them against the layout that bindings
    /// rely on.
    pub const OFFSETS: [usize; 3] = [offset_of!(Self, end), offset_of!(Self, fast_limit), offset_of!(Self, next)];

    pub fn new() -> Self {
        Self { end: AtomicU64::new(0), fast_limit: AtomicU64::new(0), padding: [0; 15], next: AtomicU64::new(1) }
    }

    #[inline(always)]
    pub fn take(&self) -> Result<u64, UnfinishedTake> {
        let fast_limit = self.fast_limit.load(Acquire);
        let end = self.end.load(Acquire);
        let id = self.next.fetch_add(1, Relaxed);
        if id <= fast_limit { Ok(id) } else { Err(UnfinishedTake { id, end }) }
    }

    /// Takes from `least` to `most` IDs. Compares and swaps, since adding a large count could wrap.
    pub fn take_many(&self, least: u64, most: u64) -> Option<Lease> {
        let end = self.end.load(Acquire);
        let taken = |next: u64| Lease { start: next - 1, end: end.min((next - 1).saturating_add(most)) };
        let fits = |next: u64| (end + 1).saturating_sub(next) >= least;
        self.next.fetch_update(Relaxed, Relaxed, |next| fits(next).then(|| taken(next).end + 1)).ok().map(taken)
    }

    pub fn is_past_fast_limit(&self, id: u64) -> bool {
        id > self.fast_limit.load(Relaxed)
    }

    /// The last ID that an add has returned, kept or not.
    pub fn position(&self) -> u64 {
        self.next.load(Relaxed) - 1
    }

    /// Offers `lease` to takers, and returns the position that it replaced.
    pub fn open(&self, lease: Lease) -> u64 {
        assert!(lease.end >= self.end.load(Relaxed), "a segment was about to reopen below an earlier end");
        let position = self.next.swap(lease.start + 1, AcqRel) - 1;
        self.end.store(lease.end, Release);
        position
    }

    /// Stops all takes from the segment that ends at `end`, and returns its last position.
    pub fn shut(&self, end: u64) -> u64 {
        self.next.swap(end + 1, AcqRel) - 1
    }

    pub fn set_fast_limit(&self, id: u64) {
        assert!(id <= self.end.load(Relaxed), "the hot path was about to get IDs beyond its lease");
        self.fast_limit.store(id, Release);
    }
}
