//! Which interval to lease, when any clock may be wrong: this host's, another host's or a store's.
//!
//! A lease raises its slot's mark to the time of the lease, so a host whose clock is a year ahead takes a slot
//! from all other nodes for a year. Comparing with the stores' clock shows the difference, but not which clock is
//! wrong. So a host that is ahead of its stores may use its own time only in the last eighth of the slots. If
//! those are held, it uses the stores' time. Uniqueness depends on none of this.

use std::ops::RangeInclusive;
use std::time::Duration;

use super::holding::Correction;
use super::slots::{Held, Search, Slots};
use crate::config::{Layout, utc};
use crate::error::{Error, Result, Scope};
use crate::kind::{claim_on, label};
use crate::lease::Lease;
use crate::name::fitted_own_mark;
use crate::os;

/// Clocks that differ by less than this count as agreeing. It is more than a burst can run ahead of the clock.
const SLACK_MS: u64 = 2000;
/// A host that is this far ahead of its stores gives a warning.
const WORTH_A_WARNING_MS: u64 = 60_000;
/// More than the interval of a process that has just started.
const BEYOND_A_NEW_INTERVAL_MS: u64 = 10_000;
const PART_FOR_HOSTS_AHEAD: u64 = 8;

/// What a process knows of the time, as it looks for a new interval.
pub struct Clocks<'a> {
    pub layout: &'a Layout,
    pub runway: Duration,
    pub host_ms: u64,
    /// The stores' time, or the host's if they have no clock. It is read after `host_ms`, so that a slow answer
    /// cannot make the host seem ahead.
    pub store_ms: u64,
    /// Whether the process has been going by the stores' time.
    pub is_corrected: bool,
    pub last_issued_tick: u64,
    pub floor_tick: u64,
}

pub struct Interval {
    pub slot: u64,
    pub ticks: Lease,
    pub correction: Option<Correction>,
}

impl Clocks<'_> {
    pub fn lease(&self, slots: &mut Slots<'_>) -> Result<Interval> {
        let (own, latest_unsuspected) = (self.spent_at(self.host_ms), self.shared_tick() + self.ticks(SLACK_MS));
        if own <= latest_unsuspected {
            return self.lease_any(slots, own);
        }
        // IDs must rise, so a process that has issued some in the future has to stay there.
        let must_stay_ahead = self.last_issued_tick > latest_unsuspected;
        let (first, last) = self.layout.slots().into_inner();
        if must_stay_ahead || (first < last && !self.is_corrected) {
            let few = last - (((last - first + 1) / PART_FOR_HOSTS_AHEAD).max(1) - 1)..=last;
            if let Ok((slot, ticks)) = self.lease_among(slots, few, own, |_| must_stay_ahead)? {
                self.report_if_far_ahead(slots, Some(ticks.end));
                return Ok(Interval { slot, ticks, correction: None });
            }
        }
        if must_stay_ahead {
            return Err(self.no_free_slot(own));
        }
        self.lease_by_the_stores_time(slots, own)
    }

    fn lease_any(&self, slots: &mut Slots<'_>, own: u64) -> Result<Interval> {
        let has_stepped_back = self.last_issued_tick > self.layout.tick_at(self.host_ms + SLACK_MS);
        let is_no_use_waiting =
            |until| until <= self.shared_tick() || has_stepped_back || self.is_held_by_a_wrong_clock(until);
        let leased = self.lease_among(slots, self.layout.slots(), own, is_no_use_waiting)?;
        let (slot, ticks) = leased.map_err(|held| self.no_free_slot(held.until))?;
        if self.is_held_by_a_wrong_clock(ticks.start) && ticks.start > own {
            let time = utc(self.layout.start_of(ticks.start));
            let cause = format!("every slot is held far into the future, so its IDs bear the time {time}");
            slots.warning = Some(Error::config(cause).with_scope(Scope::Name).with_fix("see idgen check"));
        }
        Ok(Interval { slot, ticks, correction: None })
    }

    fn lease_by_the_stores_time(&self, slots: &mut Slots<'_>, own: u64) -> Result<Interval> {
        // If all slots have been used well after the stores' time, it is the stores that are behind.
        let long_after = self.shared_tick() + self.ticks(BEYOND_A_NEW_INTERVAL_MS);
        let is_no_use_waiting = |until| (long_after..=own).contains(&until) || self.is_held_by_a_wrong_clock(until);
        let leased = self.lease_among(slots, self.layout.slots(), self.spent_at(self.store_ms), is_no_use_waiting)?;
        let (slot, ticks) = leased.map_err(|held| self.no_free_slot(held.until))?;
        self.report_if_far_ahead(slots, None);
        let ahead_ms = self.host_ms.saturating_sub(self.store_ms.max(self.layout.start_of(ticks.start + 1)));
        Ok(Interval { slot, ticks, correction: Some(Correction { ahead_ms, found_at_ms: self.host_ms }) })
    }

    /// Leases the ticks after `spent` in a slot of `range`. If every slot is held beyond `spent`, it asks
    /// `is_no_use_waiting` about the slot that frees first. If so, it leases the ticks after that slot's mark,
    /// and the IDs then carry a time in the future.
    fn lease_among(
        &self,
        slots: &mut Slots<'_>,
        range: RangeInclusive<u64>,
        spent: u64,
        is_no_use_waiting: impl Fn(u64) -> bool,
    ) -> Result<Result<(u64, Lease), Held>> {
        let never_frees = slots.store.fixed_time().is_some();
        let found = match slots.search(range, spent)? {
            Search::Held(Held { until, slot }) if never_frees || is_no_use_waiting(until) => slots.take(slot, until)?,
            found => found,
        };
        Ok(match found {
            Search::Leased(slot, ticks) => Ok((slot, ticks)),
            Search::Held(held) => Err(held),
        })
    }

    /// Whether `until` is further ahead than any node with a correct clock leases.
    fn is_held_by_a_wrong_clock(&self, until: u64) -> bool {
        let longest_ms = self.runway.as_millis() as u64 * 3 / 2 + BEYOND_A_NEW_INTERVAL_MS;
        until > self.layout.tick_at(self.host_ms).max(self.shared_tick()) + self.ticks(longest_ms)
    }

    /// Warns the listener if the host's clock is far ahead. If the host has leased by that clock, it also stores
    /// its name in a mark, for `idgen check` to report.
    fn report_if_far_ahead(&self, slots: &mut Slots<'_>, leased_until: Option<u64>) {
        if self.host_ms < self.store_ms.saturating_add(WORTH_A_WARNING_MS) {
            return;
        }
        let (host, ours, theirs) = (os::host_name(), utc(self.host_ms), utc(self.store_ms));
        let cause = format!("the clock of the host {host:?} reads {ours}, but that of its stores reads {theirs}");
        slots.warning = Some(Error::config(cause).with_scope(Scope::Name).with_fix("set the one that is wrong"));
        if let Some(tick) = leased_until {
            let mark = fitted_own_mark(slots.sequence, &format!("{}{host}", label::HOST));
            // A failure is ignored: the mark is only a diagnostic, and the interval is leased already.
            drop(slots.store.raise_each(&[claim_on(&mark, tick, 0)], slots.deadline));
        }
    }

    fn no_free_slot(&self, until: u64) -> Error {
        let frees_ms = self.layout.start_of(until.saturating_add(1));
        let seconds = frees_ms.saturating_sub(self.host_ms.min(self.store_ms)) as f64 / 1000.0;
        let cause = format!("its slots are held; the first frees in {seconds:.1} s, at {}", utc(frees_ms));
        Error::unavailable(cause).with_scope(Scope::Name).with_fix("allow more slots, or lower runway")
    }

    /// The present, as far as all nodes can agree on it.
    fn shared_tick(&self) -> u64 {
        self.layout.tick_at(self.store_ms).max(self.floor_tick)
    }

    /// The last tick that is too early for this process's next interval, if the time is `unix_ms`.
    fn spent_at(&self, unix_ms: u64) -> u64 {
        self.layout.tick_at(unix_ms).saturating_sub(1).max(self.last_issued_tick).max(self.floor_tick)
    }

    fn ticks(&self, ms: u64) -> u64 {
        ms.div_ceil(self.layout.tick_ms)
    }
}
