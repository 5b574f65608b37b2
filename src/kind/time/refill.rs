//! The refill of `kind=time`: it raises the floor for an `advance`, and renews or replaces the interval.

use std::sync::atomic::Ordering::Relaxed;
use std::time::Instant;

use super::Time;
use super::clocks::{Clocks, Interval};
use super::holding::Holding;
use super::slots::{Search, Slots};
use crate::buffer::sync::{Condvar, Mutex, lock};
use crate::buffer::{Limit, Owner, Refilled, Want, WithRefills};
use crate::error::{Error, Result};
use crate::kind::{claim_on, label};
use crate::lease::Lease;
use crate::name::own_mark;
use crate::os::panics;
use crate::sequence::Sequence;

/// How far past its usual reach a suspended process may extend its interval.
const FURTHEST_OVERSHOOT_MS: u64 = 60_000;

impl Refilled for Time {
    type State = Holding;

    fn state(&self) -> &Mutex<Holding> {
        &self.local().holding
    }

    fn answered(&self) -> &Condvar {
        &self.local().answered
    }

    /// Only a draw asks for more time, so a name that is seldom drawn from costs the store little.
    fn is_low(&self, _: &impl Owner, holding: &mut Holding, _: Instant) -> bool {
        if !holding.refills.is_watched {
            holding.skip_idle_time();
        }
        holding.refills.in_use
    }
}

impl Time {
    /// Runs one submitted refill, and returns its warning if it has one.
    pub(super) fn run_refill(&self, sequence: &Sequence) -> Result<Option<Error>> {
        let (mut holding, began) = (lock(self.state()), Instant::now());
        let (floor, first_late_ticket) = (holding.refills.wanted_floor(), holding.refills.next_ticket);
        let wants_time = holding.refills.in_use || holding.refills.has_drawers();
        if floor.is_none() && !wants_time {
            self.end_refill(sequence, &mut holding);
            return Ok(None);
        }
        let send = || panics::contain(|| self.visit(sequence, floor, wants_time));
        let (mut holding, outcome) = self.visit_store(sequence, holding, send);
        let outcome = outcome.map(|(interval, warning)| {
            holding.refills.count_lease(began.elapsed());
            if !holding.refills.was_discarded {
                holding.refills.in_use &= !wants_time;
                if let Some(Interval { slot, ticks, correction }) = interval {
                    holding.add(slot, ticks);
                    holding.correction = correction;
                }
            }
            let is_suspended = sequence.is_suspended();
            holding.answer_waiters(|_, waiter| match waiter.want {
                Want::Floor(floor) => (waiter.ticket < first_late_ticket).then_some(Ok(floor)),
                _ if is_suspended && waiter.ticket >= first_late_ticket => None,
                _ => wants_time.then_some(Ok(0)),
            });
            self.answered().notify_all();
            warning
        });
        self.end_refill(sequence, &mut holding);
        outcome
    }

    fn visit(
        &self,
        sequence: &Sequence,
        floor: Option<u64>,
        wants_time: bool,
    ) -> Result<(Option<Interval>, Option<Error>)> {
        let (context, layout, deadline) = (sequence.context(), &self.layout, Instant::now() + sequence.timeout());
        let (store, may_create) = (&*context.store, sequence.settings().create || floor.is_some());
        let lowest_id = layout.id(layout.tick_at(self.clock.unix_ms()).min(self.last_tick), 0, 0);
        // Every lease must see the floor of an `advance` that has returned, on whichever node.
        let mut stored_floor = self.ownership.verify_now(context, may_create, lowest_id, deadline)?.floor.unwrap_or(0);
        let mut warning = None;
        if let Some(floor) = floor {
            let raised = store.grant(&claim_on(&own_mark(sequence.name(), label::FLOOR), floor, 0), deadline)?;
            (stored_floor, warning) = (raised.start.max(floor), raised.warning);
        }

        let mut holding = lock(self.state());
        holding.floor_tick = holding.floor_tick.max(layout.tick_of(stored_floor));
        let reach_ms = holding.reach_ms(self.runway);
        let mut slots = Slots {
            store,
            sequence: sequence.name(),
            deadline,
            ticks: reach_ms.div_ceil(layout.tick_ms),
            last_tick: self.last_tick,
            preferred: holding.preferred_slot,
            random: context.random(),
            has_lost_a_claim: false,
            warning,
        };
        drop(holding);
        let outcome = if wants_time { self.lease(&mut slots, sequence.is_suspended()) } else { Ok(None) };
        if slots.has_lost_a_claim {
            let mut holding = lock(self.state());
            (holding.preferred_slot, holding.limit) = (slots.preferred, Limit::after_losing(reach_ms));
        }
        outcome.map(|interval| (interval, slots.warning))
    }

    /// Extends the interval, or leases a new one. `None` if the process holds enough.
    ///
    /// A suspended process may be one of many copies, restored from a snapshot, that hold the same interval. So
    /// each of its leases claims at least the tick after that interval. Only one copy can win that tick, and the
    /// others look for a new interval.
    fn lease(&self, slots: &mut Slots<'_>, is_suspended: bool) -> Result<Option<Interval>> {
        let (holding, host_ms) = (lock(self.state()), self.clock.unix_ms());
        let (spent, interval, floor_tick) =
            (self.spent_tick(&holding, host_ms), holding.interval(), holding.floor_tick);
        let correction = holding.correction.filter(|_| holding.correction_at(host_ms) > 0);
        drop(holding);
        // Extending the process's own interval takes no further slot, so it needs no comparison of clocks.
        if let Some((slot, held)) = interval.filter(|(_, held)| spent <= held.end) {
            let reach = slots.reach_from(spent.max(held.start));
            if reach <= held.end && !is_suspended {
                return Ok(None);
            }
            // A suspended process adds a tick with each draw. With long ticks, that could hold the slot for days.
            let is_far_ahead = held.end.saturating_sub(reach) * self.layout.tick_ms > FURTHEST_OVERSHOOT_MS;
            let end = reach.max(held.end + 1).min(self.last_tick);
            if !is_far_ahead
                && let Search::Leased(slot, ticks) = slots.take_between(slot, Lease { start: held.end, end })?
            {
                return Ok(Some(Interval { slot, ticks, correction }));
            }
        }
        let clocks = Clocks {
            layout: &self.layout,
            runway: self.runway_of_others,
            host_ms,
            store_ms: slots.store.unix_ms(slots.deadline)?.unwrap_or(host_ms),
            is_corrected: correction.is_some(),
            last_issued_tick: self.layout.tick_of(self.last.load(Relaxed)),
            floor_tick,
        };
        clocks.lease(slots).map(Some)
    }
}
