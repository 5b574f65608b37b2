//! How much to lease, when, and how soon to try again: pure functions of numbers and a given time.

use std::time::{Duration, Instant};

use crate::config::SequenceSettings;

/// A lease grows past `step` only up to this many times what callers have taken or wait for...
const GROWTH: u64 = 4;
/// ...and only up to this part of the IDs that are left.
const PART_OF_RANGE: u64 = 100;
/// The buffers aim this far above `runway`, so that an uneven rate does not take them below it.
const RUNWAY_MARGIN: f64 = 1.25;
/// More leases than a new process takes while its leases grow from one ID to the default `max_step`.
const LONG_STREAK: u32 = 20;

/// What a process knows about one sequence.
#[derive(Clone, Copy, Debug, Default)]
pub struct Demand {
    /// IDs that callers have taken.
    pub taken: u64,
    /// Callers that wait for one ID each.
    pub waiting: u64,
    /// IDs that waiting reservations ask for.
    pub reserved: u64,
    /// IDs taken per second.
    pub rate: f64,
    /// IDs left below `max_id`; zero before the store has been asked.
    pub range_left: u64,
}

fn runway_ids(settings: &SequenceSettings, demand: &Demand) -> u64 {
    (demand.rate * settings.runway.as_secs_f64() * RUNWAY_MARGIN) as u64
}

/// How long the buffers are meant to last when they are full.
pub fn longest_runway(settings: &SequenceSettings) -> Duration {
    settings.runway.mul_f64(RUNWAY_MARGIN)
}

/// Sizes a buffer that comes into use only after `wait`, as tomorrow's does with `reset=day`. Returns two counts:
/// the fewest IDs that it must hold so that it and today's buffer together last `runway`, and the count to fill
/// it up to.
pub fn stock_for_later(settings: &SequenceSettings, demand: &Demand, wait: Duration) -> (u64, u64) {
    let ids_for = |time: Duration| (demand.rate * time.saturating_sub(wait).as_secs_f64()) as u64;
    let growth_bound = demand.taken.saturating_mul(GROWTH);
    // `fewest` lies half-way between `runway` and a full buffer. A lease then has time to arrive, and the next
    // one is not due at once.
    let fewest = ids_for((settings.runway + longest_runway(settings)) / 2).min(growth_bound / 2);
    (fewest, ids_for(longest_runway(settings)).min(growth_bound))
}

/// The size of the lease that brings `held` IDs up to a [`stock_for_later`], or 0 if none is due.
pub fn top_up(settings: &SequenceSettings, (fewest, full): (u64, u64), held: u64, range_left: u64) -> u64 {
    let most = range_left / PART_OF_RANGE;
    if held < fewest.min(most / 2) { (full.min(most) - held).min(settings.max_step) } else { 0 }
}

/// The size of the next lease.
pub fn lease_size(settings: &SequenceSettings, demand: &Demand) -> u64 {
    if settings.is_strict {
        return demand.reserved.saturating_add(demand.waiting).min(settings.max_id);
    }
    let in_demand = demand.taken.saturating_add(demand.waiting).saturating_add(demand.reserved);
    let growth_bound = in_demand.saturating_mul(GROWTH).min(demand.range_left / PART_OF_RANGE);
    let wanted = runway_ids(settings, demand).max(demand.waiting);
    let size = wanted.min(growth_bound).clamp(settings.step, settings.max_step);
    size.max(demand.reserved.saturating_add(demand.waiting.min(size))).min(settings.max_id)
}

/// How many more IDs callers may take before the standby is fetched. The live segment has `left` of its `size`
/// IDs left.
pub fn takes_until_prefetch(settings: &SequenceSettings, demand: &Demand, size: u64, left: u64) -> u64 {
    let latest = left.saturating_sub((size as f64 * settings.prefetch).round() as u64);
    let for_runway = left.saturating_sub(runway_ids(settings, demand).min(demand.range_left / PART_OF_RANGE));
    // An early prefetch also makes the process hold more IDs, so it obeys the same bound as a lease:
    // it waits until `left - takes <= GROWTH * (taken + takes)`.
    let growth_bound = left.saturating_sub(demand.taken.saturating_mul(GROWTH)).div_ceil(GROWTH + 1);
    latest.min(for_runway.max(growth_bound))
}

/// The pause after `failures` failed claims in a row. `jitter` is from 0 to 1.
pub fn back_off(timeout: Duration, failures: u32, jitter: f64) -> Duration {
    let longest = (timeout / 4).min(Duration::from_secs(1));
    let doubled = Duration::from_millis(5 << failures.min(10));
    doubled.min(longest).mul_f64(0.5 + jitter / 2.0)
}

/// How long a claim may wait for a thread before one more is started for it.
pub fn patience(timeout: Duration) -> Duration {
    timeout / 16
}

/// How often the periodic check runs.
pub fn check_period(timeout: Duration, runway: Duration) -> Duration {
    let for_runway = if runway.is_zero() { Duration::MAX } else { runway / 8 };
    for_runway.min(timeout / 4).clamp(Duration::from_millis(25), Duration::from_secs(1))
}

/// Counts the leases in a row that were each asked for within `timeout` of the one before.
///
/// A node that goes on like this could overtake every claim of a node that is farther from the stores, so it
/// gives way. That makes leases slower, so the short streak of a process that warms up does not count.
#[derive(Clone, Copy, Debug, Default)]
pub struct LeaseStreak {
    length: u32,
    last_lease_at: Option<Instant>,
}

impl LeaseStreak {
    pub fn note_lease(&mut self, asked_at: Instant, now: Instant, timeout: Duration) {
        *self = Self { length: self.length_at(asked_at, timeout).saturating_add(1), last_lease_at: Some(now) };
    }

    pub fn is_long(&self, now: Instant, timeout: Duration) -> bool {
        self.length_at(now, timeout) >= LONG_STREAK
    }

    fn length_at(&self, now: Instant, timeout: Duration) -> u32 {
        let goes_on = self.last_lease_at.is_some_and(|at| now.saturating_duration_since(at) < timeout);
        if goes_on { self.length } else { 0 }
    }
}

/// Measures IDs taken per second over the last one to two windows of a quarter of `runway`.
#[derive(Clone, Copy, Debug)]
pub struct RateMeter {
    older: (Instant, u64),
    newer: (Instant, u64),
}

impl RateMeter {
    pub fn new(now: Instant, taken: u64) -> Self {
        Self { older: (now, taken), newer: (now, taken) }
    }

    fn window(settings: &SequenceSettings) -> Duration {
        (settings.runway / 4).clamp(Duration::from_millis(100), Duration::from_secs(60))
    }

    /// Restarts the measurement after a long idle time, during which the count stood at `taken`. Nobody reads an
    /// idle sequence's meter, so the next draws would otherwise be averaged over all of that time.
    pub fn skip_idle_time(&mut self, settings: &SequenceSettings, now: Instant, taken: u64) {
        let window = Self::window(settings);
        if now.saturating_duration_since(self.newer.0) >= 2 * window {
            (self.older, self.newer) = ((now - window, taken), (now, taken));
        }
    }

    pub fn read(&mut self, settings: &SequenceSettings, now: Instant, taken: u64) -> f64 {
        if now.saturating_duration_since(self.newer.0) >= Self::window(settings) {
            (self.older, self.newer) = (self.newer, (now, taken));
        }
        let elapsed = now.saturating_duration_since(self.older.0).max(Duration::from_micros(1));
        taken.saturating_sub(self.older.1) as f64 / elapsed.as_secs_f64()
    }
}
