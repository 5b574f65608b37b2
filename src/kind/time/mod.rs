//! `kind=time`: Snowflake's layout, on leased time.
//!
//! Each slot is a mark that holds a tick. A process leases an interval of one slot's ticks, and
//! issues only IDs with that slot and a tick in that interval. Leases never overlap, so no clock,
//! however wrong, can make an ID repeat. The clock only chooses among ticks that the process owns.
//!
//! This file draws IDs, `holding.rs` keeps the process's interval, and `slots.rs` leases it.

mod holding;
mod slots;

use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::time::{Duration, Instant};

use super::fingerprint::Fingerprint;
use crate::buffer::{Want, Words};
use crate::config::{Layout, Profile, utc};
use crate::error::{Error, ErrorKind, Result};
use crate::observe::SequenceStats;
use crate::os::sync::{Mutex, lock};
use crate::os::{Clock, PerProcess, random};
use crate::sequence::{Call, Context, Decoded, Sequence, Source};
use holding::Holding;
use slots::SlotSupply;

/// A count starts at random below this, so that `id % 1024` is even at one draw a tick too.
const RANDOM_COUNTS: u64 = 1024;
/// A floor further ahead than this is more likely a slip than another node's clock.
const FURTHEST_FLOOR: Duration = Duration::from_secs(60);

pub struct Time {
    timeline: Arc<Timeline>,
    /// Has no IDs in its buffer. Its refills lease time, and callers wait in it for them.
    leases: Sequence,
}

/// What the draws and the leases share.
struct Timeline {
    /// The last ID issued. A forked child keeps it, so that its IDs lie above those before the fork.
    last: AtomicU64,
    local: PerProcess<Local>,
    clock: Clock,
    layout: Layout,
    last_tick: u64,
    runway: Duration,
}

struct Local {
    /// Until this Unix time, draws count on from `last`. It is 0 unless `last` is in a tick of ours.
    tick_ends_ms: AtomicU64,
    holding: Mutex<Holding>,
}

enum Progress {
    Issued(u64),
    /// Another thread has begun the tick.
    Begun,
    NeedsLease,
    NeedsPause(Duration),
}

impl Timeline {
    fn local(&self) -> &Local {
        self.local.get_or_make(|| Local { tick_ends_ms: AtomicU64::new(0), holding: Mutex::new(Holding::new()) })
    }

    /// The latest tick that this process has no more use for: it is past, or has been issued from.
    fn spent_tick(&self, holding: &Holding, now_ms: u64) -> u64 {
        let issued = self.layout.tick_of(self.last.load(Relaxed));
        self.layout.tick_at(now_ms).saturating_sub(1).max(issued).max(holding.floor_tick)
    }
}

impl Time {
    pub fn new(context: &Arc<Context>, name: &str, profile: &Profile, layout: &Layout) -> Self {
        let timeline = Arc::new(Timeline {
            last: AtomicU64::new(0),
            local: PerProcess::default(),
            clock: context.clock.clone(),
            layout: layout.clone(),
            last_tick: layout.last_tick(profile.leasing.max_id),
            runway: if profile.leasing.lease_ahead { profile.leasing.runway } else { Duration::ZERO },
        });
        let supply = SlotSupply { timeline: timeline.clone(), fingerprint: Fingerprint::new(name, profile) };
        Self { timeline, leases: super::inner(context, name, profile.leasing.clone(), supply) }
    }

    /// The slow path, for when the clock has moved on or the tick's counts are used up.
    fn begin_tick(&self, sequence: &Sequence) -> Result<Progress> {
        let (timeline, layout) = (&*self.timeline, &self.timeline.layout);
        let local = timeline.local();
        let mut holding = lock(&local.holding);
        sequence.context().ensure_open()?;
        let (now_ms, last) = (timeline.clock.unix_ms(), timeline.last.load(Relaxed));
        let is_full = last & layout.last_count() == layout.last_count();
        if now_ms < local.tick_ends_ms.load(Relaxed) && !is_full {
            return Ok(Progress::Begun);
        }
        let wanted = timeline.spent_tick(&holding, now_ms) + 1;
        if wanted > timeline.last_tick {
            let end = utc(layout.start_of(timeline.last_tick + 1));
            let error = Error::new(ErrorKind::Exhausted, format_args!("its bits of time end at {end}"));
            return Err(error.with_fix("a layout lasts longer with more time bits, a longer tick or a later epoch"));
        }
        if holding.note_draw() {
            sequence.watch();
        }
        let Some((slot, tick)) = holding.first_from(wanted) else {
            holding.wants_lease = true;
            return Ok(Progress::NeedsLease);
        };
        if tick > layout.tick_at(now_ms)
            && let Err(pause) = holding.borrow_tick(Duration::from_millis(layout.tick_ms))
        {
            return Ok(Progress::NeedsPause(pause));
        }
        // A burst runs on into the next tick from 0, which gives it the layout's full rate.
        let runs_on = is_full && tick == layout.tick_of(last) + 1;
        let count = if runs_on { 0 } else { (random::mix(holding.seed ^ tick) % RANDOM_COUNTS) & layout.last_count() };
        let id = layout.id(tick, slot, count);
        let replaced = timeline.last.swap(id, Relaxed);
        assert!(id > replaced, "a time-ordered ID was about to fall");
        holding.begin_run(id, replaced);
        local.tick_ends_ms.store(layout.start_of(tick + 1), Release);
        Ok(Progress::Issued(id))
    }

    fn pause(call: &Call<'_>, pause: Duration) -> Result<()> {
        let cause = "IDs are drawn faster than its count bits allow, and are a second ahead of the clock";
        match call.deadline() {
            Some(deadline) if Instant::now() < deadline => {
                std::thread::sleep(pause.min(deadline.saturating_duration_since(Instant::now())));
                Ok(())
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
    fn take(&self) -> Option<u64> {
        let timeline = &*self.timeline;
        if timeline.clock.unix_ms() >= timeline.local.get()?.tick_ends_ms.load(Acquire) {
            return None;
        }
        let last_count = timeline.layout.last_count();
        let count_on = |last: u64| (last & last_count != last_count).then_some(last + 1);
        timeline.last.fetch_update(Relaxed, Relaxed, count_on).ok().map(|last| last + 1)
    }

    /// Java's `View.countWithinTick` is a second copy of `take`.
    fn words(&self) -> Option<Words> {
        let Timeline { last, layout, .. } = &*self.timeline;
        let tick_ends_ms = self.timeline.local().tick_ends_ms.as_ptr();
        Some(Words::Time { tick_ends_ms, last: last.as_ptr(), last_count: layout.last_count() })
    }

    fn next(&self, call: &Call<'_>) -> Result<u64> {
        loop {
            if let Some(id) = self.take() {
                return Ok(id);
            }
            match self.begin_tick(call.sequence).map_err(|error| call.sequence.with_name(error))? {
                Progress::Issued(id) => return Ok(id),
                Progress::Begun => {}
                Progress::NeedsLease => drop(self.leases.request(Want::Refill, call)?),
                Progress::NeedsPause(pause) => Self::pause(call, pause)?,
            }
        }
    }

    /// A count that cannot be met in time is refused before it has used up everyone's borrowed second.
    fn fill(&self, call: &Call<'_>, ids: &mut [i64]) -> Result<()> {
        let time = call.sequence.context().generator_settings.timeout + holding::MOST_BORROWED;
        let most = self.timeline.layout.ids_in(time);
        if ids.len() as u64 > most {
            let error = Error::invalid(format_args!("its layout has room for at most {most} IDs within timeout"));
            return Err(call.sequence.with_name(error.with_fix("draw fewer at once")));
        }
        ids.iter_mut().try_for_each(|id| self.next(call).map(|next| *id = next as i64))
    }

    fn advance(&self, call: &Call<'_>, floor: u64) -> Result<()> {
        let Timeline { layout, clock, .. } = &*self.timeline;
        let floor_ms = layout.start_of(layout.tick_of(floor));
        if floor_ms > clock.unix_ms() + FURTHEST_FLOOR.as_millis() as u64 {
            let error = Error::invalid(format_args!("the floor {floor} lies in the future, at {}", utc(floor_ms)));
            return Err(call
                .sequence
                .with_name(error.with_fix("use the bits and epoch that made it, or an earlier epoch")));
        }
        self.leases.request(Want::Floor(floor), call)?;
        let local = self.timeline.local();
        let _no_tick_begins = lock(&local.holding);
        local.tick_ends_ms.store(0, Release);
        Ok(())
    }

    fn decode(&self, _: &Sequence, id: u64) -> Result<Decoded> {
        let layout = &self.timeline.layout;
        if id > layout.last_id() {
            return Err(Error::invalid(format_args!("{id} has more bits than its layout")));
        }
        let unix_ms = layout.start_of(layout.tick_of(id));
        let (slot, count) = (Some(layout.slot_of(id)), Some(id & layout.last_count()));
        Ok(Decoded { time: Some(utc(unix_ms)), unix_ms: Some(unix_ms), slot, count, ..Decoded::default() })
    }

    fn counters(&self) -> Vec<Sequence> {
        vec![self.leases.clone()]
    }

    fn discard(&self) {
        if let Some(local) = self.timeline.local.get() {
            let mut holding = lock(&local.holding);
            holding.discard();
            local.tick_ends_ms.store(0, Release);
        }
    }

    fn stats(&self) -> Option<SequenceStats> {
        let (stats, timeline) = (self.leases.stats()?, &*self.timeline);
        let (layout, holding) = (&timeline.layout, lock(&timeline.local().holding));
        let spent = timeline.spent_tick(&holding, timeline.clock.unix_ms());
        let (ticks_left, ids_in) = (holding.ticks_after(spent), |ticks: u64| ticks << layout.count_bits);
        Some(SequenceStats {
            issued: holding.issued(timeline.last.load(Relaxed)),
            live: ids_in(ticks_left),
            mark: holding.interval().map(|(slot, ticks)| layout.id(ticks.end, slot, layout.last_count())),
            range_left: Some(ids_in(timeline.last_tick.saturating_sub(spent))),
            step: ids_in(holding.last_lease_ticks),
            rate: holding.rate,
            runway_seconds: Some((ticks_left * layout.tick_ms) as f64 / 1000.0),
            ..stats
        })
    }

    /// Renews the interval in the background, for as long as the sequence is in use.
    fn check(&self) -> bool {
        let timeline = &*self.timeline;
        let mut holding = lock(&timeline.local().holding);
        if !holding.stays_watched(timeline.last.load(Relaxed), timeline.runway) {
            return false;
        }
        let ticks_left = holding.ticks_after(timeline.spent_tick(&holding, timeline.clock.unix_ms()));
        let is_short = Duration::from_millis(ticks_left * timeline.layout.tick_ms) < holding.reserve(timeline.runway);
        if is_short && holding.interval().is_some_and(|(_, ticks)| ticks.end < timeline.last_tick) {
            holding.wants_lease = true;
            drop(holding);
            self.leases.buffer().refill_in_background(&self.leases);
        }
        true
    }
}
