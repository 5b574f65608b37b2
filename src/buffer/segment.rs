//! The hot path, and why no two threads get the same ID.
//!
//! A taker loads `end`, then adds to `next`, and keeps the ID if it is within the `end` it loaded.
//! `open` stores `next` and then `end`, under the buffer's lock, and is only given IDs that nobody
//! has taken, with an end no lower than any before. So whichever `end` a taker saw, an ID that it
//! keeps lies in the range that was open when it added, and the add gave that ID to it alone.
//! `shut` moves `next` past every `end` there has been, after which no add is kept.

use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release};

use crate::lease::Lease;
use crate::sync::AtomicU64;

/// The live segment. The words are unsigned, so that adds past the last ID cannot wrap.
#[repr(C)]
pub struct Segment {
    end: AtomicU64,
    /// Taking an ID above this one tells the buffer to look ahead. Never above `end`.
    tripwire: AtomicU64,
    /// Two cache lines, since processors fetch them in pairs. Alignment would cost more memory.
    apart: [u64; 15],
    /// What follows it in a buffer is touched only at a refill.
    next: AtomicU64,
}

/// A take from beyond the tripwire, which is judged off the hot path.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Tripped {
    id: u64,
    end: u64,
}

impl Tripped {
    /// Stands for a take that was never made. No add returns 0.
    pub const UNTRIED: Self = Self { id: 0, end: 0 };

    pub fn was_tried(self) -> bool {
        self.id != 0
    }

    /// The ID, if it is the taker's to keep.
    pub fn kept(self) -> Option<u64> {
        (1..=self.end).contains(&self.id).then_some(self.id)
    }
}

impl Segment {
    pub fn new() -> Self {
        Self { end: AtomicU64::new(0), tripwire: AtomicU64::new(0), apart: [0; 15], next: AtomicU64::new(1) }
    }

    #[inline(always)]
    pub fn take(&self) -> Result<u64, Tripped> {
        let tripwire = self.tripwire.load(Acquire);
        let end = self.end.load(Acquire);
        let id = self.next.fetch_add(1, Relaxed);
        if id <= tripwire { Ok(id) } else { Err(Tripped { id, end }) }
    }

    /// Takes from `least` to `most` IDs. Compares and swaps, since adding a large count could wrap.
    pub fn take_many(&self, least: u64, most: u64) -> Option<Lease> {
        let end = self.end.load(Acquire);
        let taken = |next: u64| Lease { start: next - 1, end: end.min((next - 1).saturating_add(most)) };
        let fits = |next: u64| (end + 1).saturating_sub(next) >= least;
        self.next.fetch_update(Relaxed, Relaxed, |next| fits(next).then(|| taken(next).end + 1)).ok().map(taken)
    }

    pub fn is_tripped_by(&self, id: u64) -> bool {
        id > self.tripwire.load(Relaxed)
    }

    /// The last ID that an add has returned, kept or not.
    pub fn position(&self) -> u64 {
        self.next.load(Relaxed) - 1
    }

    /// Offers `lease` to takers, and returns the position that it replaced.
    pub fn open(&self, lease: Lease) -> u64 {
        let position = self.next.swap(lease.start + 1, AcqRel) - 1;
        self.end.store(lease.end, Release);
        position
    }

    /// Stops all takes from the segment that ends at `end`, and returns its last position.
    pub fn shut(&self, end: u64) -> u64 {
        self.next.swap(end + 1, AcqRel) - 1
    }

    pub fn set_tripwire(&self, id: u64) {
        self.tripwire.store(id, Release);
    }
}
