//! The counters of the periods that a process uses, and the change from one period to the next.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use super::Resetting;
use super::period_mark::PeriodMark;
use crate::buffer::policy::{self, Demand, RateMeter};
use crate::kind::counter::Counter;
use crate::observe::SequenceStats;

/// The next period is leased as far ahead as the buffers reach, within these bounds.
const SHORTEST_LEAD: Duration = Duration::from_secs(5);
const LONGEST_LEAD: Duration = Duration::from_secs(3600);
/// No period is longer.
const LONGEST_PERIOD: Duration = Duration::from_secs(367 * 86_400);

pub struct Periods {
    /// The present period's, perhaps the next one's, and any that a caller is still drawing from.
    pub counters: BTreeMap<String, Arc<Counter>>,
    /// The counters for backdated draws. Each is kept for as long as `backdate` reaches its period, because it
    /// remembers its last lease even if the store loses the mark.
    pub backdated: BTreeMap<String, Arc<Counter>>,
    /// The sums of the counters that are gone.
    past: SequenceStats,
    /// The highest totals of stall seconds and lease seconds that have been reported.
    most_seconds: [f64; 2],
    /// Measures the rate across periods. Each counter's own meter covers one period only.
    meter: RateMeter,
    /// None after a discard, since nothing may then be leased until the next draw.
    pub last_draw_ms: Option<u64>,
    is_watched: bool,
}

impl Default for Periods {
    fn default() -> Self {
        Self {
            counters: BTreeMap::new(),
            backdated: BTreeMap::new(),
            past: SequenceStats::default(),
            most_seconds: [0.0; 2],
            meter: RateMeter::new(Instant::now(), 0),
            last_draw_ms: None,
            is_watched: false,
        }
    }
}

impl Periods {
    pub fn all_counters(&self) -> impl Iterator<Item = &Arc<Counter>> {
        self.counters.values().chain(self.backdated.values())
    }

    fn totals(&mut self) -> SequenceStats {
        let mut totals = self.past.clone();
        self.all_counters().filter_map(|counter| counter.stats_if_used()).for_each(|stats| totals.add_totals(&stats));
        // Seconds that are added in another order can round to a lower sum, and a metric that counts must never fall.
        let [stall_seconds, lease_seconds] = self.most_seconds;
        self.most_seconds = [stall_seconds.max(totals.stall_seconds), lease_seconds.max(totals.lease_seconds)];
        [totals.stall_seconds, totals.lease_seconds] = self.most_seconds;
        totals
    }
}

impl Resetting {
    /// Gives the counter for a draw at `now`, and whether the periodic check must be told to visit.
    pub(super) fn counter_for_a_draw(&self, periods: &mut Periods, now: u64) -> (Arc<Counter>, bool) {
        let counter = self.counter_at(periods, now);
        periods.last_draw_ms = Some(now);
        self.drop_old_periods(periods, now);
        let was_idle = !std::mem::replace(&mut periods.is_watched, true);
        if was_idle {
            let issued = periods.totals().issued;
            periods.meter.skip_idle_time(&self.profile.leasing, Instant::now(), issued);
        }
        (counter, was_idle)
    }

    /// The gauges, such as `live`, are the present period's. The totals, such as `issued`, cover all periods.
    pub(super) fn stats_of(&self, periods: &mut Periods, now: u64) -> SequenceStats {
        let unused = || SequenceStats { name: self.name.clone(), ..SequenceStats::default() };
        let levels = self.stats_at(periods, now).unwrap_or_else(unused);
        let SequenceStats { issued, skipped, stalls, stall_seconds, leases, lease_seconds, lease_failures, .. } =
            periods.totals();
        let rate = periods.meter.read(&self.profile.leasing, Instant::now(), issued);
        let runway_seconds = (rate > 0.0).then(|| self.runway(periods, now, rate).as_secs_f64());
        let levels = SequenceStats { rate, runway_seconds, ..levels };
        SequenceStats { issued, skipped, stalls, stall_seconds, leases, lease_seconds, lease_failures, ..levels }
    }

    /// Leases the next period ahead, so that neither its first caller nor an outage at midnight finds
    /// the buffers empty. Returns whether the sequence is still in use.
    pub(super) fn periodic_check(&self, periods: &mut Periods, now: u64) -> bool {
        self.drop_old_periods(periods, now);
        let (leasing, taken) = (&self.profile.leasing, periods.totals().issued);
        let rate = periods.meter.read(leasing, Instant::now(), taken);
        let has_leased = self.stats_at(periods, now).is_some_and(|present| present.mark.is_some());
        // A name that has got no lease may be a typo, which must not be kept in memory for long.
        let in_use_for = if has_leased { leasing.runway.max(SHORTEST_LEAD) } else { SHORTEST_LEAD };
        periods.is_watched = periods.last_draw_ms.is_some_and(|at| now.abs_diff(at) <= in_use_for.as_millis() as u64);
        let may_buffer = leasing.lease_ahead && !leasing.is_strict && !self.context.is_suspended();
        let leases_ahead = has_leased && periods.is_watched && may_buffer;
        if let Some(time_left) = self.time_left_of_period(now, self.lead()).filter(|_| leases_ahead) {
            let next = self.counter_at(periods, now + time_left.as_millis() as u64);
            let stock = policy::stock_for_later(leasing, &Demand { taken, rate, ..Demand::default() }, time_left);
            next.places().buffer().prefetch(next.places(), stock);
        }
        periods.is_watched
    }

    /// How long the buffers would last at `rate`. What the present period has left at its end is of no use.
    fn runway(&self, periods: &Periods, now: u64, rate: f64) -> Duration {
        let lasts_from = |unix_ms| {
            let held = self.stats_at(periods, unix_ms).map_or(0, |stats| stats.live + stats.standby);
            Duration::from_secs_f64((held as f64 / rate).min(LONGEST_PERIOD.as_secs_f64()))
        };
        let present = lasts_from(now);
        self.time_left_of_period(now, present).map_or(present, |left| left + lasts_from(now + left.as_millis() as u64))
    }

    /// The time until the period ends, or `None` if that is more than `within`. It uses a binary search, which
    /// needs no special rule for a day on which daylight saving skips midnight.
    fn time_left_of_period(&self, now: u64, within: Duration) -> Option<Duration> {
        let (present, mut inside, mut beyond) = (self.period_at(now), 0, within.as_millis() as u64);
        if self.period_at(now + beyond) == present {
            return None;
        }
        while beyond - inside > 1 {
            let middle = inside.midpoint(beyond);
            *(if self.period_at(now + middle) == present { &mut inside } else { &mut beyond }) = middle;
        }
        Some(Duration::from_millis(beyond))
    }

    fn stats_at(&self, periods: &Periods, unix_ms: u64) -> Option<SequenceStats> {
        periods.counters.get(&self.period_at(unix_ms))?.stats_if_used()
    }

    fn counter_at(&self, periods: &mut Periods, unix_ms: u64) -> Arc<Counter> {
        let make = |period: &String| {
            let lowest_id = self.numbers.lowest_id(unix_ms, self.profile.share.first());
            let mark =
                PeriodMark { shared: self.shared.clone(), period: period.clone(), lowest_id, is_backdated: false };
            Arc::new(Counter::new(&self.context, &self.name, &self.profile, mark))
        };
        periods.counters.entry(self.period_at(unix_ms)).or_insert_with_key(make).clone()
    }

    pub(super) fn drop_old_periods(&self, periods: &mut Periods, now: u64) {
        let wanted = self.period_at(now)..=self.period_at(now + self.lead().as_millis() as u64);
        let earliest = self.earliest_date(now).and_then(|date| self.shared.text.zoned(date.into()));
        let earliest = earliest.map(|start| self.reset.period_at(&start));
        let Periods { counters, backdated, past, .. } = periods;
        let mut is_kept = |is_wanted: bool, counter: &Arc<Counter>| {
            let is_kept = is_wanted || Arc::strong_count(counter) > 1;
            if !is_kept {
                counter.places().rest();
                counter.stats_if_used().inspect(|stats| past.add_totals(stats));
            }
            is_kept
        };
        counters.retain(|period, counter| is_kept(period == wanted.start() || wanted.contains(period), counter));
        backdated.retain(|period, counter| is_kept(Some(period) >= earliest.as_ref(), counter));
    }

    fn period_at(&self, unix_ms: u64) -> String {
        self.reset.period_at(&self.shared.text.time_at(unix_ms))
    }

    fn lead(&self) -> Duration {
        policy::longest_runway(&self.profile.leasing).clamp(SHORTEST_LEAD, LONGEST_LEAD)
    }
}
