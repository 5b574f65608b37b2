//! What one process holds for `kind=time`: its leased interval, how far ahead it leases, and how many ticks it
//! has borrowed. To *borrow* is to use a tick before the clock gets there, when a burst has used up the present
//! one.

use std::time::{Duration, Instant};

use crate::buffer::{Limit, Refills, WithRefills};
use crate::lease::Lease;

/// The shortest interval. It is renewed when two seconds are left, which is time enough for the claim.
const SHORTEST_INTERVAL: Duration = Duration::from_secs(3);
pub const MOST_BORROWED: Duration = Duration::from_secs(1);

pub struct Holding {
    pub refills: Refills,
    /// A slot, and the ticks of it that this process owns.
    interval: Option<(u64, Lease)>,
    /// The slot that the next lease tries first.
    pub preferred_slot: Option<u64>,
    /// No ID may be in this tick or before it.
    pub floor_tick: u64,
    pub correction: Option<Correction>,
    /// Limits the next interval, in milliseconds, after a failed claim. That claim may have taken its slot all
    /// the same.
    pub limit: Limit,
    pub last_lease_ticks: u64,
    /// The IDs that draws for a shard have passed over.
    pub of_other_shards: u64,
    /// IDs issued per second, between the last two checks.
    pub rate: f64,
    /// When the process first used the sequence, or last discarded it. Leases reach further ahead as time passes
    /// since then.
    started_at: Instant,
    /// When the clock will have caught up with the borrowed ticks.
    repaid_at: Instant,
    /// The first ID of the present tick, and how many were issued or passed over before it.
    run: Option<(u64, u64)>,
    last_check: (Instant, u64),
}

/// For a host that goes by its stores' time, and not by its own clock.
#[derive(Clone, Copy)]
pub struct Correction {
    /// How far the host's clock is ahead.
    pub ahead_ms: u64,
    /// What the host's clock read when the difference was measured. If it reads less later, it has been set back,
    /// and the correction no longer applies.
    pub found_at_ms: u64,
}

impl WithRefills for Holding {
    fn refills(&mut self) -> &mut Refills {
        &mut self.refills
    }
}

impl Holding {
    pub fn new() -> Self {
        let now = Instant::now();
        Self {
            refills: Refills::default(),
            interval: None,
            preferred_slot: None,
            floor_tick: 0,
            correction: None,
            limit: Limit::NONE,
            last_lease_ticks: 0,
            of_other_shards: 0,
            rate: 0.0,
            started_at: now,
            repaid_at: now,
            run: None,
            last_check: (now, 0),
        }
    }

    /// How many milliseconds to subtract from the host's time to get the time for IDs.
    pub fn correction_at(&self, host_ms: u64) -> u64 {
        self.correction
            .filter(|correction| host_ms >= correction.found_at_ms)
            .map_or(0, |correction| correction.ahead_ms)
    }

    pub fn interval(&self) -> Option<(u64, Lease)> {
        self.interval
    }

    /// The slot, and its first tick from `tick` on, if the process owns any.
    pub fn first_from(&self, tick: u64) -> Option<(u64, u64)> {
        self.interval.filter(|(_, ticks)| tick <= ticks.end).map(|(slot, ticks)| (slot, tick.max(ticks.start + 1)))
    }

    pub fn ticks_after(&self, tick: u64) -> u64 {
        self.interval.map_or(0, |(_, ticks)| ticks.end.saturating_sub(tick.max(ticks.start)))
    }

    /// Extends the interval, or else replaces it.
    pub fn add(&mut self, slot: u64, ticks: Lease) {
        let extended = self.interval.filter(|&(held, so_far)| held == slot && so_far.end == ticks.start);
        self.interval =
            Some((slot, Lease { start: extended.map_or(ticks.start, |(_, so_far)| so_far.start), ..ticks }));
        (self.preferred_slot, self.last_lease_ticks) = (Some(slot), ticks.len());
        self.limit = self.limit.after_success();
    }

    /// How far ahead the next lease reaches, in milliseconds. It starts short, so that a crash loop cannot use up
    /// the slots, and grows with the time since `started_at` to 1.5 times `runway`. A lease is renewed when a
    /// third of it has gone, so a long-running process outlasts an outage of `runway`.
    pub fn reach_ms(&self, runway: Duration) -> u64 {
        let wanted = self.started_at.elapsed().min(runway).as_millis() as u64 * 3 / 2;
        wanted.min(self.limit.0).max(SHORTEST_INTERVAL.as_millis() as u64)
    }

    /// Borrows a tick, or says how long to wait first. It measures monotonic time and not the wall clock, so a
    /// clock that has stepped back stalls nobody.
    pub fn borrow_tick(&mut self, tick: Duration) -> Result<(), Duration> {
        let now = Instant::now();
        let owed = self.repaid_at.saturating_duration_since(now).min(MOST_BORROWED);
        let is_allowed = owed + tick <= MOST_BORROWED;
        self.repaid_at = now + owed + if is_allowed { tick } else { Duration::ZERO };
        if is_allowed { Ok(()) } else { Err(owed + tick - MOST_BORROWED) }
    }

    /// Measures the rate since it was last called, and says whether anything was drawn. `last` is the last ID.
    pub fn measure(&mut self, last: u64) -> bool {
        let (now, issued) = (Instant::now(), self.issued(last));
        let (then, issued_then) = std::mem::replace(&mut self.last_check, (now, issued));
        self.rate = (issued - issued_then) as f64 / (now - then).as_secs_f64().max(0.001);
        issued != issued_then
    }

    /// Restarts the measurement, so that the idle time before it does not lower the rate.
    pub fn skip_idle_time(&mut self) {
        self.last_check.0 = Instant::now();
    }

    /// Records that a tick begins with the ID `first`, and that the previous tick ended with `last_before`.
    /// Counting IDs once per tick saves the hot path a second shared write.
    pub fn begin_run(&mut self, first: u64, last_before: u64) {
        self.run = Some((first, self.issued(last_before) + self.of_other_shards));
    }

    pub fn issued(&self, last: u64) -> u64 {
        self.run.map_or(0, |(first, before)| before + (last - first + 1) - self.of_other_shards)
    }

    pub fn discard(&mut self) {
        (self.interval, self.preferred_slot, self.correction, self.started_at) = (None, None, None, Instant::now());
        self.refills.discard();
    }
}
