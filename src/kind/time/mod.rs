//! `kind=time`: Snowflake's layout, on leased time.
//!
//! Each slot is a mark that holds a tick. A process leases an interval of one slot's ticks, and
//! issues only IDs with that slot and a tick in that interval. Leases never overlap, so no clock,
//! however wrong, can make an ID repeat. The clock only chooses among ticks that the process owns.
//!
//! This file draws IDs, and `holding.rs` keeps the process's interval. `refill.rs` renews that, `clocks.rs`
//! decides where a new one may lie, and `slots.rs` claims it.

mod clocks;
mod holding;
mod refill;
mod slots;

use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::time::{Duration, Instant};

use super::ownership::Ownership;
use crate::buffer::sync::{Condvar, Mutex, lock};
use crate::buffer::{Refilled, UnfinishedTake, Want, Words};
use crate::config::{Layout, Profile, utc};
use crate::error::{Error, ErrorKind, Result};
use crate::observe::SequenceStats;
use crate::os::{Clock, PerProcess, random};
use crate::pick::Shard;
use crate::sequence::{Call, Context, Decoded, Sequence, Source};
use holding::Holding;

/// A tick's count starts at random below this. IDs then spread evenly over `id % 1024`, even at one draw per tick.
const RANDOM_COUNTS: u64 = 1024;
/// A floor further ahead than this is more likely a mistake than an ID from a node whose clock is ahead.
const FURTHEST_FLOOR: Duration = Duration::from_secs(60);

pub struct Time {
    /// The last ID issued. A forked child keeps it, so that its IDs lie above those before the fork.
    last: AtomicU64,
    local: PerProcess<Local>,
    clock: Clock,
    layout: Layout,
    last_tick: u64,
    /// Decides at which count each tick begins.
    seed: u64,
    /// How long an outage this process should outlast. It is zero if the process does not lease ahead.
    runway: Duration,
    /// The config's `runway`, which tells how far ahead other processes may have leased.
    runway_of_others: Duration,
    ownership: Ownership,
}

struct Local {
    /// Until the host's clock reads this, a draw only adds 1 to `last`. It is 0, which shuts the hot path, unless
    /// `last` is in a tick that this process owns.
    tick_ends_ms: AtomicU64,
    holding: Mutex<Holding>,
    answered: Condvar,
}

enum DrawStep {
    Issued(u64),
    NeedsLease,
    NeedsPause(Duration),
}

impl Time {
    pub fn new(context: &Arc<Context>, name: &str, profile: &Arc<Profile>, layout: &Layout) -> Self {
        Self {
            last: AtomicU64::new(0),
            local: PerProcess::default(),
            clock: context.clock.clone(),
            layout: layout.clone(),
            last_tick: layout.last_tick(profile.leasing.max_id),
            seed: context.random(),
            runway: if profile.leasing.lease_ahead { profile.leasing.runway } else { Duration::ZERO },
            runway_of_others: profile.leasing.runway,
            ownership: Ownership::new(name, profile),
        }
    }

    fn local(&self) -> &Local {
        self.local.get_or_make(|| Local {
            tick_ends_ms: AtomicU64::new(0),
            holding: Mutex::new(Holding::new()),
            answered: Condvar::new(),
        })
    }

    /// The latest tick that this process has no more use for: it is past, or has been issued from.
    fn spent_tick(&self, holding: &Holding, host_ms: u64) -> u64 {
        let (issued, now_ms) = (self.layout.tick_of(self.last.load(Relaxed)), host_ms - holding.correction_at(host_ms));
        self.layout.tick_at(now_ms).saturating_sub(1).max(issued).max(holding.floor_tick)
    }

    /// The slow path: for a shard, and for when the clock has moved on or the tick's counts are used up.
    fn issue(&self, sequence: &Sequence, holding: &mut Holding, shard: Shard) -> Result<DrawStep> {
        sequence.context().ensure_open()?;
        let (local, layout, host_ms) = (self.local(), &self.layout, self.clock.unix_ms());
        if host_ms < local.tick_ends_ms.load(Relaxed)
            && let Some(id) = self.count_on_in(shard, holding)
        {
            return Ok(DrawStep::Issued(id));
        }
        let last = self.last.load(Relaxed);
        let (spent, correction_ms) = (self.spent_tick(holding, host_ms), holding.correction_at(host_ms));
        // The hot path stays shut while the generator is suspended, so the counts within a tick are taken here.
        let (is_suspended, last_tick) = (sequence.context().is_suspended(), layout.tick_of(last));
        if is_suspended
            && holding.first_from(last_tick) == Some((layout.slot_of(last), last_tick))
            && last_tick >= layout.tick_at(host_ms - correction_ms).max(holding.floor_tick + 1)
            && let Some(id) = self.count_on_in(shard, holding)
        {
            return Ok(DrawStep::Issued(id));
        }
        if spent >= self.last_tick {
            let end = utc(layout.start_of(self.last_tick + 1));
            let error = Error::new(ErrorKind::Exhausted, format_args!("its bits of time end at {end}"));
            return Err(error.with_fix("a layout lasts longer with more time bits, a longer tick or a later epoch"));
        }
        let Some((slot, tick)) = holding.first_from(spent + 1) else {
            holding.refills.in_use = true;
            return Ok(DrawStep::NeedsLease);
        };
        let is_short =
            !is_suspended && holding.ticks_after(spent) * layout.tick_ms < holding.reach_ms(self.runway) * 2 / 3;
        holding.refills.in_use |= is_short && holding.interval().is_some_and(|(_, ticks)| ticks.end < self.last_tick);
        self.refill_if_due(sequence, holding);
        if tick > layout.tick_at(host_ms - correction_ms)
            && let Err(pause) = holding.borrow_tick(Duration::from_millis(layout.tick_ms))
        {
            return Ok(DrawStep::NeedsPause(pause));
        }
        // A burst that has used up one tick starts the next at count 0, so that it gets the layout's full rate.
        let runs_on = self.next_in_tick(last, shard).is_none() && tick == last_tick + 1;
        let count = if runs_on { 0 } else { (random::mix(self.seed ^ tick) % RANDOM_COUNTS) & layout.last_count() };
        let first_from = |count| shard.first_above(layout.id(tick, slot, count) - 1);
        let is_in_the_tick = first_from(count) <= layout.id(tick, slot, layout.last_count());
        let id = first_from(if is_in_the_tick { count } else { 0 });
        let replaced = self.last.swap(id, Relaxed);
        assert!(id > replaced, "a time-ordered ID was about to fall");
        holding.begin_run(id, replaced);
        if !is_suspended {
            local.tick_ends_ms.store(layout.start_of(tick + 1).saturating_add(correction_ms), Release);
        }
        Ok(DrawStep::Issued(id))
    }

    /// The shard's next ID after `id`, if that has the same tick and slot.
    fn next_in_tick(&self, id: u64, shard: Shard) -> Option<u64> {
        Some(shard.first_above(id)).filter(|&next| next <= id | self.layout.last_count())
    }

    /// Takes the shard's next ID, unless the tick of the last ID has no more of them.
    fn count_on_in(&self, shard: Shard, holding: &mut Holding) -> Option<u64> {
        let last = self.last.fetch_update(Relaxed, Relaxed, |last| self.next_in_tick(last, shard)).ok()?;
        let id = shard.first_above(last);
        holding.of_other_shards += id - last - 1;
        Some(id)
    }

    /// While the generator is suspended, a call may use the interval only once it has waited for a lease.
    fn draw(&self, call: &Call<'_>, shard: Shard, has_waited: &mut bool) -> Result<u64> {
        let (sequence, with_name) = (call.sequence, |error| call.sequence.with_name(error));
        loop {
            if !call.is_in_line()
                && shard == Shard::ALL
                && let Ok(id) = self.take()
            {
                return Ok(id);
            }
            let mut holding = lock(self.state());
            let step = if call.is_in_line() {
                Ok(DrawStep::NeedsLease)
            } else if sequence.context().is_suspended() && !*has_waited {
                sequence.context().ensure_open().map(|()| DrawStep::NeedsLease)
            } else {
                self.issue(sequence, &mut holding, shard)
            };
            match step.map_err(with_name)? {
                DrawStep::Issued(id) => return Ok(id),
                DrawStep::NeedsLease => {
                    self.await_answer(sequence, holding, Want::Ids(1), call.wait()).map_err(with_name)?;
                    *has_waited = true;
                }
                DrawStep::NeedsPause(pause) => {
                    drop(holding);
                    Self::pause(call, pause)?;
                }
            }
        }
    }

    fn pause(call: &Call<'_>, pause: Duration) -> Result<()> {
        let cause = "IDs are drawn faster than its count bits allow, and are a second ahead of the clock";
        match call.deadline() {
            Some(deadline) if Instant::now() < deadline => {
                call.pause(pause.min(deadline.saturating_duration_since(Instant::now())))
            }
            Some(_) => Err(call.sequence.with_name(Error::unavailable(cause))),
            None => Err(call.sequence.with_name(Error::new(ErrorKind::WouldBlock, cause))),
        }
    }
}

impl Source for Time {
    /// Once `tick_ends_ms` has been set, `last` is always in a tick and slot that this process owns.
    /// So the next count is safe to issue, even if another thread has begun a later tick meanwhile.
    #[inline]
    fn take(&self) -> Result<u64, UnfinishedTake> {
        if self.local.get().is_none_or(|local| self.clock.unix_ms() >= local.tick_ends_ms.load(Acquire)) {
            return Err(UnfinishedTake::UNTRIED);
        }
        let last_count = self.layout.last_count();
        let next = |last: u64| (last & last_count != last_count).then_some(last + 1);
        self.last.fetch_update(Relaxed, Relaxed, next).map(|last| last + 1).map_err(|_| UnfinishedTake::UNTRIED)
    }

    /// Java's `View.countWithinTick` is a second copy of `take`.
    fn words(&self) -> Option<Words> {
        let tick_ends_ms = self.local().tick_ends_ms.as_ptr();
        Some(Words::Time { tick_ends_ms, last: self.last.as_ptr(), last_count: self.layout.last_count() })
    }

    fn next(&self, call: &Call<'_>) -> Result<u64> {
        // `draw` would try this too, but its stack frame slows every text down.
        let taken = if call.is_in_line() { None } else { self.take().ok() };
        taken.map_or_else(|| self.draw(call, Shard::ALL, &mut false), Ok)
    }

    fn fill(&self, call: &Call<'_>, ids: &mut [i64]) -> Result<()> {
        self.fill_in_shard(call, Shard::ALL, ids)
    }

    /// A count that cannot be drawn within `timeout` is refused at once. Trying would use up the second that all
    /// callers together may borrow.
    fn fill_in_shard(&self, call: &Call<'_>, shard: Shard, ids: &mut [i64]) -> Result<()> {
        let counts = self.layout.last_count() + 1;
        if shard.shards > counts {
            let error = Error::invalid(format_args!("its layout has room for {counts} shards, not {}", shard.shards));
            return Err(call.sequence.with_name(error.with_fix("use fewer shards, or a layout with more count bits")));
        }
        let time = call.sequence.context().generator_settings.timeout + holding::MOST_BORROWED;
        let most = self.layout.ids_in(time) / shard.shards;
        if ids.len() as u64 > most {
            let error = Error::invalid(format_args!("its layout has room for at most {most} IDs within timeout"));
            return Err(call.sequence.with_name(error.with_fix("draw fewer at once")));
        }
        let mut has_waited = false;
        for (index, id) in ids.iter_mut().enumerate().skip(call.filled().unwrap_or(0)) {
            *id = self.draw(call, shard, &mut has_waited).inspect_err(|_| call.note_filled(index))? as i64;
        }
        Ok(())
    }

    fn advance(&self, call: &Call<'_>, floor: u64) -> Result<()> {
        let Self { layout, clock, .. } = self;
        let floor_ms = layout.start_of(layout.tick_of(floor));
        if floor_ms > clock.unix_ms() + FURTHEST_FLOOR.as_millis() as u64 && !call.is_in_line() {
            let error = Error::invalid(format_args!("the floor {floor} lies in the future, at {}", utc(floor_ms)));
            return Err(call
                .sequence
                .with_name(error.with_fix("use the bits and epoch that made it, or an earlier epoch")));
        }
        let holding = lock(self.state());
        let may_go_on = if call.is_in_line() { Ok(()) } else { call.sequence.context().ensure_open() };
        let raise = |()| self.await_answer(call.sequence, holding, Want::Floor(floor), call.wait());
        may_go_on.and_then(raise).map_err(|error| call.sequence.with_name(error))?;
        let _no_tick_begins = lock(self.state());
        self.local().tick_ends_ms.store(0, Release);
        Ok(())
    }

    fn decode(&self, _: &Sequence, id: u64) -> Result<Decoded> {
        let layout = &self.layout;
        if id > layout.last_id() {
            return Err(Error::invalid(format_args!("{id} has more bits than its layout")));
        }
        let unix_ms = layout.start_of(layout.tick_of(id));
        let (slot, count) = (Some(layout.slot_of(id)), Some(id & layout.last_count()));
        Ok(Decoded { time: Some(utc(unix_ms)), unix_ms: Some(unix_ms), slot, count, ..Decoded::default() })
    }

    fn largest_id(&self, max_id: u64) -> Option<u64> {
        Some(max_id.min(self.layout.last_id()))
    }

    fn discard(&self, sequence: &Sequence) {
        if let Some(local) = self.local.get() {
            let mut holding = lock(&local.holding);
            if sequence.context().is_closed() {
                self.release_waiters(&mut holding);
            }
            holding.discard();
            local.tick_ends_ms.store(0, Release);
        }
    }

    fn refill(&self, sequence: &Sequence) -> Result<Option<Error>> {
        self.run_refill(sequence)
    }

    fn abandon_refill(&self, sequence: &Sequence, error: &Error) {
        Refilled::abandon_refill(self, sequence, error);
    }

    fn stats(&self, sequence: &Sequence) -> Option<SequenceStats> {
        let (layout, holding) = (&self.layout, lock(&self.local.get()?.holding));
        let spent = self.spent_tick(&holding, self.clock.unix_ms());
        let (ticks_left, ids_in) = (holding.ticks_after(spent), |ticks: u64| ticks << layout.count_bits);
        Some(SequenceStats {
            issued: holding.issued(self.last.load(Relaxed)),
            skipped: holding.of_other_shards,
            live: ids_in(ticks_left),
            mark: holding.interval().map(|(slot, ticks)| layout.id(ticks.end, slot, layout.last_count())),
            range_left: Some(ids_in(self.last_tick.saturating_sub(spent))),
            step: ids_in(holding.last_lease_ticks),
            rate: holding.rate,
            runway_seconds: Some((ticks_left * layout.tick_ms) as f64 / 1000.0),
            ..holding.refills.stats(sequence.name())
        })
    }

    fn time_left(&self) -> Option<Duration> {
        Some(Duration::from_millis(self.layout.start_of(self.last_tick + 1).saturating_sub(self.clock.unix_ms())))
    }

    /// Measures the rate, and retries a renewal that has failed.
    fn check(&self, sequence: &Sequence) -> bool {
        let mut holding = lock(self.state());
        let was_drawn_from = holding.measure(self.last.load(Relaxed));
        let awaits_retry = self.refill_if_due(sequence, &mut holding).is_some();
        holding.refills.is_watched = was_drawn_from || awaits_retry;
        holding.refills.is_watched
    }
}
