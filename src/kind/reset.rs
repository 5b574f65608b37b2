//! `reset`: a counter that starts again in each period.
//!
//! Each period has a mark of its own, so nobody ever sets a shared counter back, and nodes whose
//! clocks differ only use different marks for a while. One reading of the clock gives both the date
//! in the text and the period, so the two cannot disagree.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use arc_swap::ArcSwapOption;
use jiff::civil::date;

use super::counter::{Counter, OwnMark};
use super::fingerprint::Fingerprint;
use crate::config::{Number, Profile, Reset, Text};
use crate::error::{Error, Result};
use crate::name::own_mark;
use crate::observe::SequenceStats;
use crate::os::PerProcess;
use crate::os::sync::{Mutex, lock};
use crate::sequence::{Call, Context, Decoded, Sequence, Source};
use crate::text::{Dates, Printer};

/// The next period is leased `runway` ahead, within these bounds.
const SHORTEST_LEAD: Duration = Duration::from_secs(5);
const LONGEST_LEAD: Duration = Duration::from_secs(15 * 60);

pub struct Resetting {
    context: Arc<Context>,
    name: String,
    profile: Arc<Profile>,
    text: Text,
    reset: Reset,
    printer: Printer,
    /// The dates at a time when every field but the year needs padding.
    padded_dates: Dates,
    fingerprint: Arc<Fingerprint>,
    local: PerProcess<Local>,
}

#[derive(Default)]
struct Local {
    present: ArcSwapOption<Present>,
    periods: Mutex<Periods>,
}

/// What draws need for as long as the dates in the text stay the same.
struct Present {
    dates: Dates,
    counter: Arc<Counter>,
    is_a_number: bool,
}

#[derive(Default)]
struct Periods {
    /// The present period's, perhaps the next one's, and any that a caller is still drawing from.
    counters: BTreeMap<String, Arc<Counter>>,
    /// The sums of the counters that are gone.
    past: SequenceStats,
    /// None after a discard, since nothing may then be leased until the next draw.
    last_draw_ms: Option<u64>,
    is_watched: bool,
}

impl Resetting {
    pub fn new(context: &Arc<Context>, name: &str, profile: &Arc<Profile>, text: &Text, reset: Reset) -> Self {
        let printer = Printer::new(profile, text);
        let padded = text.zone.to_timestamp(date(2031, 1, 1).at(1, 1, 1, 0)).expect("2031 is a year in every zone");
        Self {
            context: context.clone(),
            name: name.to_owned(),
            profile: profile.clone(),
            text: text.clone(),
            reset,
            padded_dates: printer.dates_at(padded.as_millisecond() as u64),
            printer,
            fingerprint: Arc::new(Fingerprint::new(name, profile)),
            local: PerProcess::default(),
        }
    }

    fn with_present<T>(&self, call: &Call<'_>, work: impl FnOnce(&Present) -> Result<T>) -> Result<T> {
        let local = self.local.get_or_make(Local::default);
        match &*local.present.load() {
            Some(present) if present.dates.hold_at(self.context.clock.unix_ms()) => work(present),
            _ => work(&self.renew_present(local, call.sequence)),
        }
    }

    #[cold]
    fn renew_present(&self, local: &Local, sequence: &Sequence) -> Arc<Present> {
        let mut periods = lock(&local.periods);
        // Read under the lock, so that a slow thread cannot bring yesterday back.
        let now = self.context.clock.unix_ms();
        let dates = self.printer.dates_at(now);
        let is_a_number = self.is_a_number(&dates);
        let present = Arc::new(Present { dates, counter: self.counter_at(&mut periods, now, 0.0), is_a_number });
        local.present.store(Some(present.clone()));
        periods.last_draw_ms = Some(now);
        self.drop_old_periods(&mut periods, now);
        if !std::mem::replace(&mut periods.is_watched, true) {
            sequence.watch();
        }
        present
    }

    /// A new counter's leases last about a second at `rate`, so that it need not grow from `step` again.
    fn counter_at(&self, periods: &mut Periods, unix_ms: u64, rate: f64) -> Arc<Counter> {
        let make = |period: &String| {
            let mut profile = Profile::clone(&self.profile);
            let (share, leasing) = (profile.share, &mut profile.leasing);
            leasing.step =
                (rate as u64).min(share.count_up_to(leasing.max_id) / 100).clamp(leasing.step, leasing.max_step);
            // Numbers rise from period to period only if the date begins with the year.
            let rises = self.text.format.date_fields().starts_with(['Y', 'y']);
            let mark = OwnMark {
                name: own_mark(&self.name, period),
                fingerprint: self.fingerprint.clone(),
                lowest_id: self
                    .as_number(&self.printer.dates_at(unix_ms), share.first())
                    .filter(|_| rises)
                    .unwrap_or(share.first()),
                heirs: self.marks_within_a_day_of(unix_ms),
            };
            Arc::new(Counter::new(&self.context, &self.name, &profile, Some(mark)))
        };
        periods.counters.entry(self.period_at(unix_ms)).or_insert_with_key(make).clone()
    }

    /// A plain counter with the same format may print these periods' dates: from a buffer that it
    /// still holds, or in a zone that is up to 26 hours ahead.
    fn marks_within_a_day_of(&self, unix_ms: u64) -> Vec<String> {
        let mut periods = Vec::from_iter((0..=26).map(|hours| self.period_at(unix_ms + hours * 3_600_000)));
        periods.dedup();
        periods.iter().map(|period| own_mark(&self.name, period)).collect()
    }

    fn drop_old_periods(&self, periods: &mut Periods, now: u64) {
        let wanted = [self.period_at(now), self.period_at(now + self.lead_ms())];
        let Periods { counters, past, .. } = periods;
        counters.retain(|period, counter| {
            let is_kept = wanted.contains(period) || Arc::strong_count(counter) > 1;
            if !is_kept {
                counter.places().rest();
                counter.stats().inspect(|stats| past.add_totals(stats));
            }
            is_kept
        });
    }

    fn period_at(&self, unix_ms: u64) -> String {
        self.reset.period_at(&self.text.time_at(unix_ms))
    }

    fn lead_ms(&self) -> u64 {
        self.profile.leasing.runway.clamp(SHORTEST_LEAD, LONGEST_LEAD).as_millis() as u64
    }

    /// A format such as `{date:%d%m%y}{n}` is a number on some days only. It is refused on all of
    /// them, or else it would pass its user's tests and fail on the first of the month.
    fn is_a_number(&self, dates: &Dates) -> bool {
        [dates, &self.padded_dates].iter().all(|dates| self.as_number(dates, self.profile.leasing.max_id).is_some())
    }

    /// The whole text as an ID, if it is all digits and fits, and no other text gives that ID.
    fn as_number(&self, dates: &Dates, n: u64) -> Option<u64> {
        let Number::Decimal(width) = self.text.format.number else { return None };
        let text = self.printer.print_between(dates, n);
        let is_plain = text.starts_with(|c: char| c.is_ascii_digit() && (c != '0' || width.is_some()));
        text.parse::<i64>().ok().filter(|_| is_plain).map(|id| id as u64)
    }

    fn to_id(&self, present: &Present, n: u64) -> u64 {
        self.as_number(&present.dates, n).expect("the largest number of the period fits, so a smaller one does")
    }
}

fn not_a_number() -> Error {
    Error::invalid("its numbers start again in each period, and its text is not a number that fits in 63 bits")
        .with_fix("use next_text, or a format of digits alone, such as {date:%y%m%d}{n:8}")
}

impl Source for Resetting {
    fn next(&self, call: &Call<'_>) -> Result<u64> {
        self.with_present(call, |present| match present.is_a_number {
            true => present.counter.next(call).map(|n| self.to_id(present, n)),
            false => Err(call.sequence.with_name(not_a_number())),
        })
    }

    fn fill(&self, call: &Call<'_>, ids: &mut [i64]) -> Result<()> {
        self.with_present(call, |present| {
            if !present.is_a_number {
                return Err(call.sequence.with_name(not_a_number()));
            }
            present.counter.fill(call, ids)?;
            ids.iter_mut().for_each(|id| *id = self.to_id(present, *id as u64) as i64);
            Ok(())
        })
    }

    fn next_text(&self, call: &Call<'_>) -> Result<String> {
        self.with_present(call, |present| Ok(self.printer.print_between(&present.dates, present.counter.next(call)?)))
    }

    fn texts(&self, call: &Call<'_>, room: &mut [i64]) -> Result<Vec<String>> {
        self.with_present(call, |present| {
            present.counter.fill(call, room)?;
            Ok(room.iter().map(|&n| self.printer.print_between(&present.dates, n as u64)).collect())
        })
    }

    fn advance(&self, call: &Call<'_>, floor: u64) -> Result<()> {
        self.with_present(call, |present| present.counter.advance(call, floor))
    }

    fn decode(&self, _: &Sequence, id: u64) -> Result<Decoded> {
        let dates = self.printer.dates_at(self.context.clock.unix_ms());
        if !self.is_a_number(&dates) {
            return Err(not_a_number());
        }
        let has_fixed_width = self.text.format.number != Number::Decimal(None);
        let digits = format!("{id:0width$}", width = if has_fixed_width { self.printer.longest() } else { 0 });
        let n = digits.get(dates.around[0].len()..digits.len().saturating_sub(dates.around[1].len()));
        let n = n.and_then(|n| n.parse().ok()).filter(|n| (1..=self.profile.leasing.max_id).contains(n));
        let n = n.filter(|_| digits.len() <= self.printer.longest());
        n.map(Decoded::of_counter).ok_or_else(|| Error::invalid(format_args!("{id} does not have its format")))
    }

    fn counters(&self) -> Vec<Sequence> {
        let places =
            |local: &Local| lock(&local.periods).counters.values().map(|counter| counter.places().clone()).collect();
        self.local.get().map_or_else(Vec::new, places)
    }

    fn discard(&self) {
        if let Some(local) = self.local.get() {
            let mut periods = lock(&local.periods);
            periods.last_draw_ms = None;
            local.present.store(None);
        }
    }

    /// The levels are the present period's, and the totals are of all periods.
    fn stats(&self) -> Option<SequenceStats> {
        let periods = lock(&self.local.get()?.periods);
        let present = periods.counters.get(&self.period_at(self.context.clock.unix_ms()));
        let unused = || SequenceStats { name: self.name.clone(), ..SequenceStats::default() };
        let levels = present.and_then(|counter| counter.stats()).unwrap_or_else(unused);
        // Always oldest first: seconds that are added in another order can round to a lower sum.
        let mut totals = periods.past.clone();
        periods.counters.values().filter_map(|counter| counter.stats()).for_each(|stats| totals.add_totals(&stats));
        let SequenceStats { issued, stalls, stall_seconds, leases, lease_seconds, lease_failures, .. } = totals;
        Some(SequenceStats { issued, stalls, stall_seconds, leases, lease_seconds, lease_failures, ..levels })
    }

    /// Leases the next period ahead, so that its first caller need not wait.
    fn check(&self) -> bool {
        let Some(local) = self.local.get() else { return false };
        let (mut periods, now) = (lock(&local.periods), self.context.clock.unix_ms());
        if local.present.load().as_ref().is_some_and(|present| !present.dates.hold_at(now)) {
            // It would keep its period's counter alive until the next draw.
            local.present.store(None);
        }
        self.drop_old_periods(&mut periods, now);
        let (then, leasing) = (now + self.lead_ms(), &self.profile.leasing);
        let present = periods.counters.get(&self.period_at(now)).and_then(|counter| counter.stats());
        let leased = present.filter(|present| present.mark.is_some());
        // A name that has got no lease may be a typo, which must not be kept in memory for long.
        let in_use_for = if leased.is_some() { leasing.runway.max(SHORTEST_LEAD) } else { SHORTEST_LEAD };
        periods.is_watched = periods.last_draw_ms.is_some_and(|at| now.abs_diff(at) <= in_use_for.as_millis() as u64);
        if let Some(present) = leased.filter(|_| periods.is_watched && leasing.lease_ahead && !leasing.is_strict)
            && self.period_at(then) != self.period_at(now)
        {
            let next = self.counter_at(&mut periods, then, present.rate);
            next.places().buffer().prefetch(next.places());
        }
        periods.is_watched
    }
}
