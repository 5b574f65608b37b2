//! `kind=scrambled`: a counter passed through a keyed permutation of its own range.

use std::sync::Arc;
use std::time::{Duration, Instant};

use super::counter::Counter;
use super::label;
use super::ownership::{Ownership, lost_count};
use super::permutation::Permutation;
use super::seal::require_above;
use crate::config::{Profile, Secret, Share};
use crate::error::{Error, ErrorKind, Result, Scope};
use crate::lease::{Claim, Role};
use crate::name::own_mark;
use crate::observe::SequenceStats;
use crate::sequence::{Call, Context, Decoded, Sequence, Source, Supply};
use crate::store::Grant;

/// `fill` reads the clock once for this many IDs.
const BATCH: usize = 32;
/// From this many IDs on, `fill` first times a few batches, which adds under 2% to its work.
const LARGE_FILL: usize = 10_000;
const BATCHES_TIMED: usize = 5;
/// A fill that runs in a `Queue` pauses after this many IDs, so that other requests get a turn.
const TURN: usize = 32 * BATCH;

pub struct Scrambled {
    counter: Counter,
    share: Share,
    permutation: Permutation,
}

/// Leases from the mark `count`, which only the name's first lease may create.
struct CountMark {
    name: String,
    ownership: Ownership,
    lowest_id: u64,
}

impl Supply for CountMark {
    fn grant(&self, context: &Context, claim: &Claim<'_>, deadline: Instant) -> Result<Grant> {
        let seen = self.ownership.verify(context, claim.create, self.lowest_id, deadline)?;
        require_above(seen.floor.unwrap_or(0), self.lowest_id)?;
        let lease =
            || context.store.grant(&Claim { name: &self.name, create: false, role: Role::Own, ..*claim }, deadline);
        let is_gone = |error: &Error| error.kind() == ErrorKind::UnknownSequence;
        match lease() {
            // The mark `count` is gone. If all the other marks are gone too, the name starts anew, as a plain
            // counter would. Otherwise the lease is refused.
            Err(error) if is_gone(&error) => {
                self.ownership.verify_now(context, claim.create, self.lowest_id, deadline)?;
                lease().map_err(|error| if is_gone(&error) { lost_count() } else { error })
            }
            outcome => outcome,
        }
    }
}

impl Scrambled {
    pub fn new(context: &Arc<Context>, name: &str, profile: &Arc<Profile>, key: &Secret) -> Self {
        let (share, ownership) = (profile.share, Ownership::new(name, profile));
        let mark = CountMark { name: own_mark(name, label::COUNT), ownership, lowest_id: share.first() };
        let permutation = Permutation::new(&key.0, name, share.count_up_to(profile.leasing.max_id));
        Self { counter: Counter::new(context, name, profile, mark), share, permutation }
    }

    /// It permutes the places within the share, so the IDs keep to `increment` and `offset`.
    fn scramble(&self, n: u64) -> u64 {
        self.share.id_at(self.permutation.apply(self.share.count_up_to(n) - 1) + 1)
    }

    /// The least time that it takes to scramble `count` IDs. It goes by the fastest of a few batches, so that
    /// a thread that was kept off the CPU for a moment does not misjudge it.
    fn time_for(&self, count: usize) -> Duration {
        let time_batch = |_| {
            let began = Instant::now();
            (0..BATCH as u64).for_each(|place| _ = std::hint::black_box(self.permutation.apply(place)));
            began.elapsed()
        };
        (0..BATCHES_TIMED).map(time_batch).min().unwrap_or_default().mul_f64(count as f64 / BATCH as f64)
    }
}

impl Source for Scrambled {
    fn next(&self, call: &Call<'_>) -> Result<u64> {
        self.counter.next(call).map(|n| self.scramble(n))
    }

    /// A count that cannot be scrambled in time is refused before it has used up a part of the range.
    fn fill(&self, call: &Call<'_>, ids: &mut [i64]) -> Result<()> {
        let (count, timeout) = (ids.len(), call.sequence.context().generator_settings.timeout);
        let deadline = (count > BATCH).then(|| call.deadline().unwrap_or_else(|| Instant::now() + timeout));
        let too_many = |kind| {
            let error = Error::new(kind, format_args!("{count} IDs cannot be scrambled within timeout ({timeout:?})"));
            call.sequence.with_name(error.with_scope(Scope::Name).with_fix("draw fewer at once, or raise timeout"))
        };
        let size = self.share.count_up_to(call.sequence.profile().leasing.max_id);
        if call.filled().is_none() {
            let is_large = (LARGE_FILL as u64..=size).contains(&(count as u64));
            if is_large && !call.is_in_line() && self.time_for(count) > timeout {
                return Err(too_many(ErrorKind::Invalid));
            }
            self.counter.fill(call, ids)?;
        }
        let resumed_at = call.filled().unwrap_or(0);
        for (done, batch) in (resumed_at..).step_by(BATCH).zip(ids[resumed_at..].chunks_mut(BATCH)) {
            if done > 0 && deadline.is_some_and(|deadline| Instant::now() >= deadline) {
                return Err(too_many(ErrorKind::Unavailable));
            }
            if done == resumed_at + TURN && !call.has_a_thread() {
                call.note_filled(done);
                call.pause(Duration::ZERO)?;
            }
            batch.iter_mut().for_each(|id| *id = self.scramble(*id as u64) as i64);
        }
        Ok(())
    }

    fn advance(&self, call: &Call<'_>, floor: u64) -> Result<()> {
        if floor >= self.share.first() {
            let error = Error::invalid("scrambled IDs have no order, so they cannot be kept above a floor");
            return Err(call.sequence.with_name(error.with_fix("give a new name a start above the IDs in use")));
        }
        self.counter.advance(call, floor)
    }

    fn decode(&self, sequence: &Sequence, id: u64) -> Result<Decoded> {
        if !self.share.has(id) || id > sequence.profile().leasing.max_id {
            return Err(Error::invalid(format_args!("{id} is outside its range")));
        }
        Ok(Decoded::of_counter(self.share.id_at(self.permutation.undo(self.share.count_up_to(id) - 1) + 1)))
    }

    fn counters(&self) -> Vec<Sequence> {
        self.counter.counters()
    }

    fn stats(&self, _: &Sequence) -> Option<SequenceStats> {
        self.counter.stats_if_used()
    }
}
