//! The two places where the kinds in `kind/` plug into a sequence.

use std::ops::RangeInclusive;
use std::time::{Duration, Instant};

use jiff::civil::Date;

use super::{Call, Context, Decoded, Sequence};
use crate::buffer::{UnfinishedTake, Words};
use crate::error::{Error, Result};
use crate::lease::Claim;
use crate::observe::SequenceStats;
use crate::pick::Shard;
use crate::store::Grant;

/// Takes a buffer's claims to the store, perhaps under another name or in other units.
pub trait Supply: Send + Sync {
    fn grant(&self, context: &Context, claim: &Claim<'_>, deadline: Instant) -> Result<Grant>;
}

/// Makes the IDs of a sequence that has no buffer of its own. Most draw from inner sequences that do.
pub trait Source: Send + Sync {
    /// The hot path. It runs outside the C ABI's guard, so it must not lock, allocate or panic.
    fn take(&self) -> Result<u64, UnfinishedTake> {
        Err(UnfinishedTake::UNTRIED)
    }

    /// Ends a draw that the hot path could not.
    fn finish(&self, call: &Call<'_>, _: UnfinishedTake) -> Result<u64> {
        self.next(call)
    }

    /// The words of the hot path, if a binding may run it in its own language.
    fn words(&self) -> Option<Words> {
        None
    }

    fn next(&self, call: &Call<'_>) -> Result<u64>;

    fn fill(&self, call: &Call<'_>, ids: &mut [i64]) -> Result<()>;

    /// Gives the length of the text that it has written.
    fn next_text(&self, call: &Call<'_>, out: &mut [u8]) -> Result<usize> {
        self.next(call).and_then(|id| call.sequence.write(id, out))
    }

    /// Draws `room.len()` texts. It may use `room` as scratch space for their numbers.
    fn texts(&self, call: &Call<'_>, room: &mut [i64]) -> Result<Vec<String>> {
        self.fill(call, room).and_then(|()| call.sequence.print_all(room))
    }

    /// The first and the last of `count` IDs that are `increment` apart. Only a share has such IDs.
    fn reserve(&self, call: &Call<'_>, count: u64) -> Result<RangeInclusive<i64>> {
        call.sequence.reserve_for(call, count as i64, count as i64)
    }

    fn fill_in_shard(&self, call: &Call<'_>, _: Shard, _ids: &mut [i64]) -> Result<()> {
        Err(call.sequence.has_no_shards())
    }

    fn next_on(&self, call: &Call<'_>, _: Date) -> Result<u64> {
        Err(call.sequence.has_no_backdate())
    }

    fn texts_on(&self, call: &Call<'_>, _: Date, _room: &mut [i64]) -> Result<Vec<String>> {
        Err(call.sequence.has_no_backdate())
    }

    /// `floor` is at most `max_id`.
    fn advance(&self, call: &Call<'_>, floor: u64) -> Result<()>;

    fn decode(&self, sequence: &Sequence, id: u64) -> Result<Decoded>;

    /// No number that it gives is above this. None if it gives only texts.
    fn largest_id(&self, max_id: u64) -> Option<u64> {
        Some(max_id)
    }

    /// The inner sequences, which are discarded and closed with this one.
    fn counters(&self) -> Vec<Sequence> {
        Vec::new()
    }

    /// Drops what the source holds besides the buffers of its inner sequences. After a close, it also releases
    /// the callers that wait in the source itself.
    fn discard(&self, _: &Sequence) {}

    /// Runs a refill that the source submitted itself, as `kind=time` does. Returns its warning if it has one.
    fn refill(&self, _: &Sequence) -> Result<Option<Error>> {
        unreachable!("this source submits no refill")
    }

    /// Records the failure of such a refill after a panic.
    fn abandon_refill(&self, _: &Sequence, _: &Error) {}

    /// None if this process has not used it.
    fn stats(&self, sequence: &Sequence) -> Option<SequenceStats>;

    /// How long until its IDs end, if that does not depend on how many are drawn.
    fn time_left(&self) -> Option<Duration> {
        None
    }

    /// Runs at least once a second after [`Sequence::watch`], until it returns false.
    fn check(&self, _: &Sequence) -> bool {
        false
    }
}
