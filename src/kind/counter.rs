//! Counters: the plain one, and one that issues only its share of the IDs that it leases.
//!
//! With `increment=10 offset=3`, the share is the IDs 3, 13, 23 and so on. Its buffer counts *places*: 1 for the
//! ID 3, 2 for the ID 13. The mark in the store still counts IDs, so nodes with different shares can lease from
//! one mark.

use std::ops::RangeInclusive;
use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Instant;

use super::seal;
use crate::buffer::{UnfinishedTake, Want, Words};
use crate::config::{Profile, SequenceSettings, Share};
use crate::error::{Error, ErrorKind, Result};
use crate::lease::{Claim, MAX_ID};
use crate::observe::SequenceStats;
use crate::pick::Shard;
use crate::sequence::{Call, Context, Decoded, Sequence, Source, Supply};
use crate::store::Grant;

/// Leases from the mark that has the sequence's own name.
pub struct PlainMark;

impl Supply for PlainMark {
    fn grant(&self, context: &Context, claim: &Claim<'_>, deadline: Instant) -> Result<Grant> {
        let grant = context.store.grant(claim, deadline)?;
        seal::refuse_if_sealed(&*context.store, claim.name, grant.start, deadline).map(|()| grant)
    }
}

pub struct Counter {
    places: Sequence,
    share: Share,
    /// The share's lowest ID, which takes three divisions to work out.
    first: u64,
    max_id: u64,
    /// The floor of an `advance`, which may lie between two of the share's IDs.
    asked_floor: Arc<AtomicU64>,
}

struct ShareSupply<M> {
    share: Share,
    /// Receives the claims after they are converted from places to IDs.
    mark: M,
    asked_floor: Arc<AtomicU64>,
}

impl Counter {
    pub fn new(context: &Arc<Context>, name: &str, profile: &Profile, mark: impl Supply + 'static) -> Self {
        let (share, max_id, asked_floor) = (profile.share, profile.leasing.max_id, Arc::<AtomicU64>::default());
        let leasing = SequenceSettings { max_id: share.count_up_to(max_id), ..profile.leasing };
        let supply = ShareSupply { share, mark, asked_floor: asked_floor.clone() };
        Self { places: super::inner(context, name, leasing, supply), share, first: share.first(), max_id, asked_floor }
    }

    pub fn places(&self) -> &Sequence {
        &self.places
    }

    /// Its statistics, if this process has used it.
    pub fn stats_if_used(&self) -> Option<SequenceStats> {
        let stats = self.places.stats()?;
        Some(SequenceStats { mark: stats.mark.map(|place| self.share.last_of(place)), ..stats })
    }

    #[inline(always)]
    fn id_at(&self, place: u64) -> u64 {
        self.first + (place - 1) * self.share.increment
    }

    /// Rewords an `Exhausted` error, whose numbers would otherwise be places and not IDs.
    fn in_terms_of_ids(&self, error: Error, count: u64) -> Error {
        let cause = match count {
            _ if error.kind() != ErrorKind::Exhausted => return error,
            1 => format!("every number up to {} has been leased", self.max_id),
            _ => format!("fewer than {count} numbers in a row are left up to {}", self.max_id),
        };
        self.places.with_name(Error::new(ErrorKind::Exhausted, cause))
    }
}

impl Source for Counter {
    fn take(&self) -> Result<u64, UnfinishedTake> {
        self.places.take().map(|place| self.id_at(place as u64))
    }

    fn words(&self) -> Option<Words> {
        let Words::Counter(places) = self.places.words()? else { return None };
        Some(Words::Share { places, first: self.first, increment: self.share.increment })
    }

    fn finish(&self, call: &Call<'_>, unfinished: UnfinishedTake) -> Result<u64> {
        let place = if unfinished.was_tried() { self.places.finish(unfinished, call) } else { self.places.draw(call) };
        place.map(|place| self.id_at(place)).map_err(|error| self.in_terms_of_ids(error, 1))
    }

    #[inline]
    fn next(&self, call: &Call<'_>) -> Result<u64> {
        self.finish(call, UnfinishedTake::UNTRIED)
    }

    fn fill(&self, call: &Call<'_>, ids: &mut [i64]) -> Result<()> {
        let first = *self.reserve(call, ids.len() as u64)?.start();
        ids.iter_mut().zip(0..).for_each(|(id, steps)| *id = first + steps * self.share.increment as i64);
        Ok(())
    }

    fn reserve(&self, call: &Call<'_>, count: u64) -> Result<RangeInclusive<i64>> {
        let run = self.places.draw_run(count, count, call).map_err(|error| self.in_terms_of_ids(error, count))?;
        Ok(self.id_at(run.start + 1) as i64..=self.id_at(run.end) as i64)
    }

    fn fill_in_shard(&self, call: &Call<'_>, shard: Shard, ids: &mut [i64]) -> Result<()> {
        let Share { increment, offset, .. } = self.share;
        let places = self.share.places_in(shard).ok_or_else(|| {
            let error = Error::invalid(format_args!("with increment={increment} offset={offset} no ID is in {shard}"));
            call.sequence.with_name(error.with_fix("choose an increment that has no factor in common with the shards"))
        })?;
        self.places.fill_in_shard(call, places, ids).map_err(|error| match error.kind() {
            ErrorKind::Exhausted => {
                let cause = format_args!("{shard} has too few IDs left up to max_id ({})", self.max_id);
                call.sequence.with_name(Error::new(ErrorKind::Exhausted, cause))
            }
            _ => error,
        })?;
        ids.iter_mut().for_each(|id| *id = self.id_at(*id as u64) as i64);
        Ok(())
    }

    fn advance(&self, call: &Call<'_>, floor: u64) -> Result<()> {
        self.asked_floor.fetch_max(floor, Relaxed);
        self.places.request(Want::Floor(self.share.count_up_to(floor)), call).map(drop)
    }

    fn decode(&self, _: &Sequence, id: u64) -> Result<Decoded> {
        Ok(Decoded::of_counter(id))
    }

    fn counters(&self) -> Vec<Sequence> {
        vec![self.places.clone()]
    }

    fn stats(&self, _: &Sequence) -> Option<SequenceStats> {
        self.stats_if_used()
    }
}

impl<M> ShareSupply<M> {
    /// The claim whose lease holds exactly the IDs at the places that `claim` would get.
    fn in_ids<'a>(&self, claim: &Claim<'a>) -> Claim<'a> {
        let share = self.share;
        // `advance(17)` on the share 3, 13, 23 asks the buffer for place 2, which is the ID 13. The mark must
        // still go to 17, but never as far as the share's next ID.
        let asked_floor = self.asked_floor.load(Relaxed).min(share.id_at(claim.floor + 1) - 1);
        Claim {
            floor: share.last_of(claim.floor).max(asked_floor),
            count: claim.count.saturating_mul(share.increment).min(MAX_ID),
            least: (claim.least - 1).saturating_mul(share.increment).saturating_add(1),
            max_id: share.id_at(claim.max_id),
            increment: share.increment,
            offset: share.offset,
            ..*claim
        }
    }
}

impl<M: Supply> Supply for ShareSupply<M> {
    fn grant(&self, context: &Context, claim: &Claim<'_>, deadline: Instant) -> Result<Grant> {
        let in_ids = self.in_ids(claim);
        let grant = self.mark.grant(context, &in_ids, deadline)?;
        let (place, end) = (self.share.count_up_to(grant.start), in_ids.checked_lease(grant.start)?.end);
        assert_eq!(claim.lease_from(place).end, self.share.count_up_to(end), "a share's places and its lease differ");
        Ok(Grant { start: place, skipped: grant.skipped / self.share.increment, ..grant })
    }
}
