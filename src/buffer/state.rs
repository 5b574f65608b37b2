//! What a buffer keeps under its lock, and the decisions that follow from it. Nothing here waits.

use std::ops::RangeInclusive;
use std::time::Instant;

use super::caution::Caution;
use super::policy::{self, Demand, LeaseStreak, RateMeter};
use super::refills::{Refills, WithRefills};
use super::segment::Segment;
use super::stock::Stock;
use crate::config::SequenceSettings;
use crate::error::{Error, ErrorKind, Result};
use crate::lease::{Lease, MAX_ID};
use crate::pick::Shard;

pub struct State {
    pub stock: Stock,
    pub refills: Refills,
    /// Set by [`super::Buffer::prefetch`]: the fewest IDs to hold, and how many to fill up to. The next lease
    /// clears it.
    pub wanted_stock: Option<(u64, u64)>,
    /// The mark that the last claim left, if there was one.
    pub mark: Option<u64>,
    pub taken_at_last_check: u64,
    /// The size of the last lease.
    pub step: u64,
    pub streak: LeaseStreak,
    pub caution: Caution,
    /// The highest count of issued IDs that the statistics have reported.
    pub issued: u64,
    pub skipped: u64,
    /// IDs that cursors hold and may never use.
    pub in_cursors: u64,
    /// How many IDs had been taken when the buffered ones were last dropped.
    pub taken_before: u64,
    pub meter: RateMeter,
}

impl WithRefills for State {
    fn refills(&mut self) -> &mut Refills {
        &mut self.refills
    }
}

impl State {
    pub fn new(settings: &SequenceSettings, now: Instant) -> Self {
        Self {
            stock: Stock::default(),
            refills: Refills::default(),
            wanted_stock: None,
            mark: None,
            taken_at_last_check: 0,
            step: settings.step,
            streak: LeaseStreak::default(),
            caution: Caution::NONE,
            issued: 0,
            skipped: 0,
            in_cursors: 0,
            taken_before: 0,
            meter: RateMeter::new(now, 0),
        }
    }

    pub fn range_left(&self, settings: &SequenceSettings) -> Option<u64> {
        self.mark.map(|mark| settings.max_id.saturating_sub(mark))
    }

    /// The input of the policy. It leaves out the waiting callers, which [`State::claim_size`] adds.
    pub fn demand(&mut self, segment: &Segment, settings: &SequenceSettings, now: Instant) -> Demand {
        let taken = self.stock.taken(segment);
        Demand {
            taken: taken.saturating_sub(self.taken_before).saturating_sub(self.in_cursors),
            rate: self.meter.read(settings, now, taken),
            range_left: self.range_left(settings).unwrap_or(0),
            ..Demand::default()
        }
    }

    /// Serves `count` IDs of `shard` from stock, or refuses them if no lease ever could. `None` means wait.
    pub fn try_serve(
        &mut self,
        segment: &Segment,
        settings: &SequenceSettings,
        count: u64,
        shard: Shard,
    ) -> Option<Result<u64>> {
        if let Some(first) = self.stock.take(segment, count, shard) {
            return Some(Ok(first));
        }
        let mark = self.mark.unwrap_or(0);
        let possible =
            shard.count_in(Lease { start: mark - self.stock.run_ending_at(mark), end: settings.max_id.max(mark) });
        (count > possible).then(|| {
            // A call that is refused must not move the mark, not even by a prefetch.
            self.refills.in_use = false;
            let max_id = settings.max_id;
            let message = match count {
                _ if shard != Shard::ALL => format!("{shard} has {possible} IDs left up to max_id ({max_id})"),
                1 => format!("every ID up to max_id ({max_id}) has been leased"),
                _ => {
                    format!("cannot reserve {count} IDs: at most {possible} in a row are left up to max_id ({max_id})")
                }
            };
            Err(Error::new(ErrorKind::Exhausted, message))
        })
    }

    /// Moves the fast limit to the point at which the next lease is due. Returns whether one is due already.
    pub fn look_ahead(&mut self, segment: &Segment, settings: &SequenceSettings, now: Instant) -> bool {
        if !self.refills.in_use {
            self.notice_next_draw(segment);
            return false;
        }
        let demand = self.demand(segment, settings, now);
        let (end, left) = (self.stock.live().end, self.stock.live_left(segment));
        let needs_standby = settings.lease_ahead
            && !settings.is_strict
            && self.stock.standby_left() == 0
            && self.range_left(settings) != Some(0);
        let takes = policy::takes_until_prefetch(settings, &demand, self.step, left);
        segment.set_fast_limit(if needs_standby && takes > 0 { end - left + takes - 1 } else { end });
        (needs_standby && takes == 0) || self.lack_of_stock(segment, settings) > 0
    }

    fn lack_of_stock(&self, segment: &Segment, settings: &SequenceSettings) -> u64 {
        let Some(wanted) = self.wanted_stock else { return 0 };
        let held = self.stock.live_left(segment) + self.stock.standby_left();
        policy::top_up(settings, wanted, held, self.range_left(settings).unwrap_or(0))
    }

    /// Sends the next draw down the slow path, where it wakes a sequence that was idle.
    pub fn notice_next_draw(&self, segment: &Segment) {
        segment.set_fast_limit(segment.position().min(self.stock.live().end));
    }

    /// The fewest and the most IDs that the next claim asks for, if it is to ask for any.
    pub fn claim_size(
        &mut self,
        segment: &Segment,
        settings: &SequenceSettings,
        now: Instant,
    ) -> Option<RangeInclusive<u64>> {
        let mut demand = self.demand(segment, settings, now);
        let room = self.range_left(settings).unwrap_or(settings.max_id);
        for (count, shard) in self.refills.waiters.iter().filter_map(|waiter| waiter.want.ids()) {
            // Wherever a lease begins, this many IDs in a row hold `count` of the shard.
            match count.saturating_mul(shard.shards).min(MAX_ID) {
                1 => demand.waiting += 1,
                // The first reservation counts even if it exceeds `room`: buffered IDs that end at the mark may
                // make up the rest.
                run if demand.reserved == 0 || demand.reserved + run <= room => demand.reserved += run,
                _ => {}
            }
        }
        let wanted = demand.waiting > 0
            || demand.reserved > 0
            || (self.refills.waiters.is_empty() && self.look_ahead(segment, settings, now));
        let most = policy::lease_size(settings, &demand).max(self.lack_of_stock(segment, settings));
        // If other nodes have left too little for the reservations, the claim takes nothing.
        wanted.then(|| demand.reserved.min(room).max(1)..=most)
    }
}
