//! One process's hold on time: its interval, how far ahead it leases, and how much it has borrowed.

use std::time::{Duration, Instant};

use crate::lease::Lease;
use crate::os::random;

/// The least time that a process keeps in hand. It outlasts the longest gap between two checks.
const SMALLEST_RESERVE: Duration = Duration::from_secs(2);
pub const MOST_BORROWED: Duration = Duration::from_secs(1);

pub struct Holding {
    /// A slot, and the ticks of it that this process owns.
    interval: Option<(u64, Lease)>,
    /// The slot that the next lease tries first.
    pub preferred_slot: Option<u64>,
    /// No ID may be in this tick or before it.
    pub floor_tick: u64,
    pub wants_lease: bool,
    /// Counts discards, so that a lease in flight during one can be dropped.
    pub epoch: u64,
    /// When a search last found every slot held, and the earliest of their marks.
    pub all_held: Option<(Instant, u64)>,
    pub last_lease_ticks: u64,
    pub seed: u64,
    /// IDs issued per second, between the last two checks.
    pub rate: f64,
    /// The age that decides how far ahead to lease is counted from here.
    born: Instant,
    last_draw: Instant,
    is_watched: bool,
    /// When the ticks that were taken ahead of the clock will have been made up for.
    repaid_at: Instant,
    /// The first ID of the present tick, and how many were issued before it.
    run: Option<(u64, u64)>,
    last_check: (Instant, u64),
}

impl Holding {
    pub fn new() -> Self {
        let now = Instant::now();
        Self {
            interval: None,
            preferred_slot: None,
            floor_tick: 0,
            wants_lease: false,
            epoch: 0,
            all_held: None,
            last_lease_ticks: 0,
            seed: random::number(),
            rate: 0.0,
            born: now,
            last_draw: now,
            is_watched: false,
            repaid_at: now,
            run: None,
            last_check: (now, 0),
        }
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
        (self.preferred_slot, self.wants_lease, self.last_lease_ticks) = (Some(slot), false, ticks.len());
    }

    /// How much time to keep in hand. It grows with age, so that a crash loop cannot use up the
    /// slots, and yet a settled process outlasts an outage of `runway`.
    pub fn reserve(&self, runway: Duration) -> Duration {
        self.born.elapsed().min(runway).max(SMALLEST_RESERVE)
    }

    /// A claim that failed may have taken its slot all the same, so the next ones are shorter.
    pub fn note_failed_claim(&mut self) {
        self.born += self.born.elapsed() * 7 / 8;
    }

    /// Takes a tick ahead of the clock, or says how long to wait first. It goes by the time that has
    /// passed and not by the clock, so a clock that has stepped back stalls nobody.
    pub fn borrow_tick(&mut self, tick: Duration) -> Result<(), Duration> {
        let now = Instant::now();
        let owed = self.repaid_at.saturating_duration_since(now).min(MOST_BORROWED);
        let is_allowed = owed + tick <= MOST_BORROWED;
        self.repaid_at = now + owed + if is_allowed { tick } else { Duration::ZERO };
        if is_allowed { Ok(()) } else { Err(owed + tick - MOST_BORROWED) }
    }

    /// Returns whether the periodic check must be told to visit the sequence.
    pub fn note_draw(&mut self) -> bool {
        self.last_draw = Instant::now();
        !std::mem::replace(&mut self.is_watched, true)
    }

    /// A sequence that has been idle for `runway` lets its interval run out. `last` is the last ID.
    /// Without an interval, it is callers who ask for one: the name may be a typo, or be refused.
    pub fn stays_watched(&mut self, last: u64, runway: Duration) -> bool {
        let (now, issued) = (Instant::now(), self.issued(last));
        let (then, issued_then) = std::mem::replace(&mut self.last_check, (now, issued));
        self.rate = (issued - issued_then) as f64 / (now - then).as_secs_f64().max(0.001);
        self.is_watched = self.interval.is_some() && now - self.last_draw <= runway.max(SMALLEST_RESERVE);
        self.is_watched
    }

    /// IDs are counted a tick at a time, which keeps a second shared write off the hot path.
    pub fn begin_run(&mut self, first: u64, last_before: u64) {
        self.run = Some((first, self.issued(last_before)));
    }

    pub fn issued(&self, last: u64) -> u64 {
        self.run.map_or(0, |(first, before)| before + (last - first + 1))
    }

    pub fn discard(&mut self) {
        (self.interval, self.preferred_slot, self.wants_lease) = (None, None, false);
        (self.epoch, self.born) = (self.epoch + 1, Instant::now());
    }
}
