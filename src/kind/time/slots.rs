//! Leases an interval of time: more of the slot that the process holds, or else a free one.

use std::sync::Arc;
use std::time::{Duration, Instant};

use super::Timeline;
use crate::config::utc;
use crate::error::{Error, Result, Scope};
use crate::kind::fingerprint::Fingerprint;
use crate::kind::{claim_on, label};
use crate::lease::Claim;
use crate::name::own_mark;
use crate::os::random;
use crate::os::sync::lock;
use crate::sequence::{Context, Supply};
use crate::store::{Grant, Store};

/// A prime above any number of slots, so that its multiples visit each slot once, out of order.
const STRIDE: u128 = (1 << 89) - 1;
/// Marks only rise, so a search is repeated this seldom only in case somebody has deleted one.
const SEARCH_AGAIN_AFTER: Duration = Duration::from_secs(10);

pub struct SlotSupply {
    pub timeline: Arc<Timeline>,
    pub fingerprint: Fingerprint,
}

enum Slot {
    Leased(Option<Error>),
    HeldUntil(u64),
}

impl Supply for SlotSupply {
    /// The buffer's claim is for no IDs. It goes to the mark that `advance` raises.
    fn grant(&self, context: &Context, claim: &Claim<'_>, deadline: Instant) -> Result<Grant> {
        let (Timeline { layout, clock, last_tick, .. }, store) = (&*self.timeline, &*context.store);
        let lowest_id = layout.id(layout.tick_at(clock.unix_ms()).min(*last_tick), 0, 0);
        self.fingerprint.verify(store, claim.create, lowest_id, None, deadline)?;
        let floor = store.grant(&claim_on(&own_mark(claim.name, label::FLOOR), claim.floor, 0), deadline)?;

        let mut holding = lock(&self.timeline.local().holding);
        holding.floor_tick = holding.floor_tick.max(layout.tick_of(floor.start));
        let (wants_lease, epoch) = (holding.wants_lease, holding.epoch);
        drop(holding);
        let warning = if wants_lease { self.lease(store, claim.name, epoch, deadline)? } else { None };
        Ok(Grant::new(floor.start, warning.or(floor.warning)))
    }
}

impl SlotSupply {
    /// Returns the store's warning, if it gave one. `epoch` is that in which the lease was wanted.
    fn lease(&self, store: &dyn Store, sequence: &str, epoch: u64, deadline: Instant) -> Result<Option<Error>> {
        let timeline = &*self.timeline;
        let holding = lock(&timeline.local().holding);
        let (preferred, spent) = (holding.preferred_slot, timeline.spent_tick(&holding, timeline.clock.unix_ms()));
        let all_held = holding.all_held.filter(|&(found, until)| until > spent && found.elapsed() < SEARCH_AGAIN_AFTER);
        drop(holding);

        let (first, last) = timeline.layout.slots().into_inner();
        let (count, from) = (u128::from(last - first + 1), u128::from(random::number()));
        let search = (0..count).map(|step| first + ((from + step * (STRIDE % count)) % count) as u64);
        // Each claim must have time to be answered, or the store would be taken for silent.
        let stop_searching = Instant::now() + deadline.saturating_duration_since(Instant::now()) / 2;
        let mut earliest = all_held.map_or(u64::MAX, |(_, until)| until);
        for slot in preferred.into_iter().chain(search.take_while(|_| all_held.is_none())) {
            match self.try_slot(store, sequence, slot, epoch, deadline)? {
                Slot::Leased(warning) => return Ok(warning),
                Slot::HeldUntil(tick) => earliest = earliest.min(tick),
            }
            if Instant::now() >= stop_searching {
                return Err(self.no_free_slot("every slot that there was time to try is", earliest));
            }
        }
        if all_held.is_none() {
            lock(&timeline.local().holding).all_held = Some((Instant::now(), earliest));
        }
        Err(self.no_free_slot(&format!("all {count} of its slots are"), earliest))
    }

    /// One claim both reads the slot and takes it: it fits only if the slot's mark is past, or is
    /// the end of our own interval.
    fn try_slot(&self, store: &dyn Store, sequence: &str, slot: u64, epoch: u64, deadline: Instant) -> Result<Slot> {
        let timeline = &*self.timeline;
        let holding = lock(&timeline.local().holding);
        let spent = timeline.spent_tick(&holding, timeline.clock.unix_ms());
        let floor =
            holding.interval().filter(|&(held, _)| held == slot).map_or(spent, |(_, ticks)| ticks.end.max(spent));
        // Half as much again as the reserve, so that the next renewal is not due at once.
        let ticks = (holding.reserve(timeline.runway).as_millis() as u64 * 3 / 2).div_ceil(timeline.layout.tick_ms);
        let end = (spent + ticks).min(timeline.last_tick);
        drop(holding);
        if end <= floor {
            return Ok(Slot::Leased(None));
        }

        let name = own_mark(sequence, format_args!("{}{slot}", label::SLOT));
        let claim = Claim { least: end - floor, max_id: end, ..claim_on(&name, floor, end - floor) };
        let outcome =
            store.grant(&claim, deadline).and_then(|grant| Ok((claim.checked_lease(grant.start)?, grant.warning)));
        let mut holding = lock(&timeline.local().holding);
        match outcome {
            Ok((ticks, _)) if ticks.is_empty() => Ok(Slot::HeldUntil(ticks.end)),
            Ok((ticks, warning)) => {
                if holding.epoch == epoch {
                    holding.add(slot, ticks);
                }
                Ok(Slot::Leased(warning))
            }
            Err(error) => {
                // Trying the same slot again takes no second one, if the claim did get through.
                holding.preferred_slot = (error.scope() != Scope::Name).then_some(slot);
                holding.note_failed_claim();
                Err(error)
            }
        }
    }

    fn no_free_slot(&self, which: &str, earliest: u64) -> Error {
        let frees_ms = self.timeline.layout.start_of(earliest.saturating_add(1));
        let seconds = frees_ms.saturating_sub(self.timeline.clock.unix_ms()) as f64 / 1000.0;
        let cause = format!("{which} held; the first frees in {seconds:.1} s, at {}", utc(frees_ms));
        Error::unavailable(cause).with_scope(Scope::Name).with_fix("check this host's clock, or allow more slots")
    }
}
