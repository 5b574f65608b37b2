//! `kind=scrambled`: a counter passed through a keyed permutation of its own range.

use std::sync::Arc;

use super::counter::{Counter, OwnMark};
use super::fingerprint::Fingerprint;
use super::label;
use super::permutation::Permutation;
use crate::config::{Profile, Secret, Share};
use crate::error::{Error, Result};
use crate::name::own_mark;
use crate::observe::SequenceStats;
use crate::sequence::{Call, Context, Decoded, Sequence, Source};

pub struct Scrambled {
    counter: Counter,
    share: Share,
    permutation: Permutation,
}

impl Scrambled {
    pub fn new(context: &Arc<Context>, name: &str, profile: &Profile, key: &Secret) -> Self {
        let share = profile.share;
        let mark = OwnMark {
            name: own_mark(name, label::COUNT),
            fingerprint: Arc::new(Fingerprint::new(name, profile)),
            lowest_id: share.first(),
            heirs: Vec::new(),
        };
        let permutation = Permutation::new(&key.0, name, share.count_up_to(profile.leasing.max_id));
        Self { counter: Counter::new(context, name, profile, Some(mark)), share, permutation }
    }

    /// It permutes the places within the share, so the IDs keep to `increment` and `offset`.
    fn scramble(&self, n: u64) -> u64 {
        self.share.id_at(self.permutation.apply(self.share.count_up_to(n) - 1) + 1)
    }
}

impl Source for Scrambled {
    fn next(&self, call: &Call<'_>) -> Result<u64> {
        self.counter.next(call).map(|n| self.scramble(n))
    }

    fn fill(&self, call: &Call<'_>, ids: &mut [i64]) -> Result<()> {
        self.counter.fill(call, ids)?;
        ids.iter_mut().for_each(|id| *id = self.scramble(*id as u64) as i64);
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
        let place = self.share.count_up_to(id);
        if place == 0 || self.share.id_at(place) != id || id > sequence.profile().leasing.max_id {
            return Err(Error::invalid(format_args!("{id} is outside its range")));
        }
        Ok(Decoded::of_counter(self.share.id_at(self.permutation.undo(place - 1) + 1)))
    }

    fn counters(&self) -> Vec<Sequence> {
        self.counter.counters()
    }

    fn stats(&self) -> Option<SequenceStats> {
        self.counter.stats()
    }
}
