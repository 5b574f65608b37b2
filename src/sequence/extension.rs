//! The two places where the kinds in `kind/` plug into a sequence.

use std::cell::OnceCell;
use std::time::Instant;

use super::{Context, Decoded, Sequence};
use crate::buffer::Words;
use crate::error::{Error, Result};
use crate::lease::Claim;
use crate::observe::SequenceStats;
use crate::store::Grant;

/// Takes a buffer's claims to the store, perhaps under another name or in other units.
pub trait Supply: Send + Sync {
    fn grant(&self, context: &Context, claim: &Claim<'_>, deadline: Instant) -> Result<Grant>;
}

/// Makes the IDs of a sequence that has no buffer of its own. Most draw from inner sequences that do.
pub trait Source: Send + Sync {
    /// The hot path. It runs outside the C ABI's guard, so it must not lock, allocate or panic.
    fn take(&self) -> Option<u64> {
        None
    }

    /// The words of the hot path, if a binding may run it in its own language.
    fn words(&self) -> Option<Words> {
        None
    }

    fn next(&self, call: &Call<'_>) -> Result<u64>;

    fn fill(&self, call: &Call<'_>, ids: &mut [i64]) -> Result<()>;

    fn next_text(&self, call: &Call<'_>) -> Result<String> {
        self.next(call).map(|id| call.sequence.print(id))
    }

    /// One text for each place in `room`, which it may use for the numbers.
    fn texts(&self, call: &Call<'_>, room: &mut [i64]) -> Result<Vec<String>> {
        self.fill(call, room).map(|()| call.sequence.print_all(room))
    }

    /// `floor` is at most `max_id`.
    fn advance(&self, call: &Call<'_>, floor: u64) -> Result<()>;

    fn decode(&self, sequence: &Sequence, id: u64) -> Result<Decoded>;

    /// The inner sequences, which are discarded and closed with this one.
    fn counters(&self) -> Vec<Sequence> {
        Vec::new()
    }

    /// Drops what it holds besides their buffers. After a close, it also releases callers that wait in it.
    fn discard(&self, _: &Sequence) {}

    /// For a source that submits refills itself, with the sequence as their owner. Gives any warning.
    fn refill(&self, _: &Sequence) -> Result<Option<Error>> {
        unreachable!("this source submits no refill")
    }

    /// For such a refill that has panicked.
    fn abandon_refill(&self, _: &Sequence, _: &Error) {}

    /// None if this process has not used it.
    fn stats(&self, sequence: &Sequence) -> Option<SequenceStats>;

    /// Runs about once a second after [`Sequence::watch`], until it returns false.
    fn check(&self, _: &Sequence) -> bool {
        false
    }
}

/// One call on a sequence. However many times it has to wait, it has one `timeout` in all.
pub struct Call<'a> {
    pub sequence: &'a Sequence,
    may_wait: bool,
    deadline: OnceCell<Option<Instant>>,
}

impl<'a> Call<'a> {
    pub(super) fn new(sequence: &'a Sequence, may_wait: bool) -> Self {
        Self { sequence, may_wait, deadline: OnceCell::new() }
    }

    /// None if it may not wait. The clock is read only by a call that gets this far.
    pub fn deadline(&self) -> Option<Instant> {
        *self.deadline.get_or_init(|| self.sequence.context().deadline().filter(|_| self.may_wait))
    }
}
