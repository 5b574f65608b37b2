//! `reset`: a counter that starts again in each period.
//!
//! Each period has a mark of its own, so nobody ever sets a shared counter back, and nodes whose
//! clocks differ only use different marks for a while. One reading of the clock gives both the date
//! in the text and the period, so the two cannot disagree.

mod backdated;
mod numbers;
mod period_mark;
mod periods;

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use arc_swap::ArcSwapOption;
use jiff::civil::Date;

pub use period_mark::{periods_to_raise, require_clocks_to_agree};

use super::counter::Counter;
use super::ownership::Ownership;
use super::seal::require_above;
use crate::config::{Profile, Reset, Text};
use crate::error::Result;
use crate::lease::MAX_ID;
use crate::observe::SequenceStats;
use crate::os::PerProcess;
use crate::os::sync::{Mutex, lock};
use crate::sequence::{Call, Context, Decoded, Sequence, Source};
use crate::text::{Dates, to_string};
use numbers::{Digits, Numbers, not_a_number, other_width};
use period_mark::Shared;
use periods::Periods;

pub struct Resetting {
    context: Arc<Context>,
    name: String,
    profile: Arc<Profile>,
    reset: Reset,
    numbers: Numbers,
    shared: Arc<Shared>,
    local: PerProcess<Local>,
}

#[derive(Default)]
struct Local {
    present: ArcSwapOption<Present>,
    periods: Mutex<Periods>,
}

/// What draws need for as long as the dates in the text stay the same. A draw for an earlier date has its own.
struct Present {
    dates: Dates,
    counter: Arc<Counter>,
    /// None if the text is not a number.
    digits: Option<Digits>,
}

impl Resetting {
    pub fn new(context: &Arc<Context>, name: &str, profile: &Arc<Profile>, text: &Text, reset: Reset) -> Self {
        let numbers = Numbers::new(profile, text);
        let shared = Shared {
            ownership: Ownership::new(name, profile),
            text: text.clone(),
            max_id: profile.leasing.max_id,
            width: numbers.width,
            has_other_width: false.into(),
            last_plain_id: 0.into(),
        };
        Self {
            context: context.clone(),
            name: name.to_owned(),
            profile: profile.clone(),
            reset,
            numbers,
            shared: Arc::new(shared),
            local: PerProcess::default(),
        }
    }

    fn with_present<T>(&self, call: &Call<'_>, work: impl FnOnce(&Present) -> Result<T>) -> Result<T> {
        let local = self.local.get_or_make(Local::default);
        // A call that has paused must resume on the counter that it waits for, even if a new period has begun.
        if let Some(present) = call.remember(|| self.present(local, call.sequence)) {
            return work(present);
        }
        match &*local.present.load() {
            Some(present) if present.dates.hold_at(self.context.clock.unix_ms()) => work(present),
            _ => work(&self.renew_present(local, call.sequence)),
        }
    }

    fn present(&self, local: &Local, sequence: &Sequence) -> Arc<Present> {
        let present = local.present.load_full().filter(|present| present.dates.hold_at(self.context.clock.unix_ms()));
        present.unwrap_or_else(|| self.renew_present(local, sequence))
    }

    #[cold]
    fn renew_present(&self, local: &Local, sequence: &Sequence) -> Arc<Present> {
        let mut periods = lock(&local.periods);
        // Read under the lock, so that a slow thread cannot bring yesterday back.
        let now = self.context.clock.unix_ms();
        let (dates, (counter, was_idle)) =
            (self.numbers.printer.dates_at(now), self.counter_for_a_draw(&mut periods, now));
        let present = Arc::new(Present { digits: self.numbers.digits(&dates), dates, counter });
        local.present.store(Some(present.clone()));
        if was_idle {
            sequence.watch();
        }
        present
    }

    /// Runs a `draw` that returns IDs as numbers. Fails if the text is not a number, or if the name's first lease
    /// had another width of `{n}`.
    fn with_numbers<T>(&self, call: &Call<'_>, present: &Present, draw: impl FnOnce(Digits) -> Result<T>) -> Result<T> {
        let drawn = draw(present.digits.ok_or_else(|| call.sequence.with_name(not_a_number()))?)?;
        // The stored width is known only once a lease has read it, so this check comes after the draw.
        if self.shared.has_other_width.load(Relaxed) { Err(call.sequence.with_name(other_width())) } else { Ok(drawn) }
    }

    fn next_number(&self, call: &Call<'_>, present: &Present) -> Result<u64> {
        self.with_numbers(call, present, |digits| self.next_n(call, present).map(|n| digits.id_of(n)))
    }

    fn texts_of(&self, call: &Call<'_>, present: &Present, room: &mut [i64]) -> Result<Vec<String>> {
        self.fill_ns(call, present, room)?;
        room.iter()
            .map(|&n| to_string(|out| self.numbers.printer.write_between(&present.dates, n as u64, out)))
            .collect()
    }

    fn next_n(&self, call: &Call<'_>, present: &Present) -> Result<u64> {
        let n = present.counter.next(call)?;
        self.require_no_plain_id(call, present, n).map(|()| n)
    }

    /// `ns` must not be empty.
    fn fill_ns(&self, call: &Call<'_>, present: &Present, ns: &mut [i64]) -> Result<()> {
        present.counter.fill(call, ns)?;
        self.require_no_plain_id(call, present, ns[0] as u64)
    }

    /// Refuses a number that the name may have issued as a plain counter. A lease checks this for one date only,
    /// and another date of the period can give lower numbers: with `year_start=4` and `{from:%Y}{date:%m}`,
    /// January's are below April's.
    fn require_no_plain_id(&self, call: &Call<'_>, present: &Present, n: u64) -> Result<()> {
        let Some(digits) = present.digits else { return Ok(()) };
        require_above(self.shared.last_plain_id.load(Relaxed), digits.id_of(n))
            .map_err(|error| call.sequence.with_name(error))
    }
}

impl Source for Resetting {
    fn next(&self, call: &Call<'_>) -> Result<u64> {
        self.with_present(call, |present| self.next_number(call, present))
    }

    fn fill(&self, call: &Call<'_>, ids: &mut [i64]) -> Result<()> {
        self.with_present(call, |present| {
            let digits =
                self.with_numbers(call, present, |digits| self.fill_ns(call, present, ids).map(|()| digits))?;
            ids.iter_mut().for_each(|id| *id = digits.id_of(*id as u64) as i64);
            Ok(())
        })
    }

    fn next_text(&self, call: &Call<'_>, out: &mut [u8]) -> Result<usize> {
        self.with_present(call, |present| {
            self.numbers.printer.write_between(&present.dates, self.next_n(call, present)?, out)
        })
    }

    fn texts(&self, call: &Call<'_>, room: &mut [i64]) -> Result<Vec<String>> {
        self.with_present(call, |present| self.texts_of(call, present, room))
    }

    fn next_on(&self, call: &Call<'_>, date: Date) -> Result<u64> {
        self.with_date(call, date, |dated| self.next_number(call, dated))
    }

    fn texts_on(&self, call: &Call<'_>, date: Date, room: &mut [i64]) -> Result<Vec<String>> {
        self.with_date(call, date, |dated| self.texts_of(call, dated, room))
    }

    fn advance(&self, call: &Call<'_>, floor: u64) -> Result<()> {
        self.with_present(call, |present| present.counter.advance(call, floor))
    }

    fn decode(&self, _: &Sequence, id: u64) -> Result<Decoded> {
        self.numbers.read(id, self.context.clock.unix_ms()).map(Decoded::of_period)
    }

    fn largest_id(&self, _: u64) -> Option<u64> {
        let printer = &self.numbers.printer;
        let all_nines = 10u64.saturating_pow(printer.longest() as u32) - 1;
        self.numbers.is_a_number(&printer.dates_at(self.context.clock.unix_ms())).then_some(all_nines.min(MAX_ID))
    }

    fn counters(&self) -> Vec<Sequence> {
        let places =
            |local: &Local| lock(&local.periods).all_counters().map(|counter| counter.places().clone()).collect();
        self.local.get().map_or_else(Vec::new, places)
    }

    fn discard(&self, _: &Sequence) {
        if let Some(local) = self.local.get() {
            let mut periods = lock(&local.periods);
            periods.last_draw_ms = None;
            local.present.store(None);
        }
    }

    fn stats(&self, _: &Sequence) -> Option<SequenceStats> {
        Some(self.stats_of(&mut lock(&self.local.get()?.periods), self.context.clock.unix_ms()))
    }

    fn check(&self, _: &Sequence) -> bool {
        let Some(local) = self.local.get() else { return false };
        let (mut periods, now) = (lock(&local.periods), self.context.clock.unix_ms());
        if local.present.load().as_ref().is_some_and(|present| !present.dates.hold_at(now)) {
            // An outdated `Present` would keep its period's counter alive until the next draw.
            local.present.store(None);
        }
        self.periodic_check(&mut periods, now)
    }
}
