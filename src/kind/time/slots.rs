//! The slots' marks: finding a free one, and claiming an interval of it.

use std::ops::RangeInclusive;
use std::time::Instant;

use crate::error::{Error, Result, Scope};
use crate::kind::{claim_on, label, read_of};
use crate::lease::{Claim, Lease};
use crate::name::own_mark;
use crate::store::Store;

/// How many marks the first request of a search reads, and each later one.
const FIRST_BATCH: usize = 32;
const LATER_BATCHES: usize = 1024;

/// The slots of one sequence, as one lease sees them.
pub struct Slots<'a> {
    pub store: &'a dyn Store,
    pub sequence: &'a str,
    pub deadline: Instant,
    /// How many ticks an interval has.
    pub ticks: u64,
    /// The last tick that the layout and `max_id` allow.
    pub last_tick: u64,
    /// The slot to try first. A claim that fails because of the connection or the store leaves its slot here. It
    /// may have got through, and retrying the same slot avoids taking a second one.
    pub preferred: Option<u64>,
    /// Decides where a search for a free slot begins.
    pub random: u64,
    pub has_lost_a_claim: bool,
    pub warning: Option<Error>,
}

pub enum Search {
    Leased(u64, Lease),
    Held(Held),
}

/// Of slots that are held, the one that frees first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Held {
    /// Its last tick that is leased.
    pub until: u64,
    pub slot: u64,
}

impl Slots<'_> {
    /// Leases the ticks after `spent`, in any of `slots` whose mark is not above that.
    pub fn search(&mut self, slots: RangeInclusive<u64>, spent: u64) -> Result<Search> {
        if let Some(slot) = self.preferred.filter(|slot| slots.contains(slot))
            && let leased @ Search::Leased(..) = self.take(slot, spent)?
        {
            return Ok(leased);
        }
        let mut order = in_random_order(slots.clone(), self.random);
        // The search stops when half of the time is gone. A request sent near the deadline would time out, and
        // the store would be blamed.
        let stop = Instant::now() + self.deadline.saturating_duration_since(Instant::now()) / 2;
        let (mut earliest, mut size) = (Held { until: u64::MAX, slot: *slots.start() }, FIRST_BATCH);
        loop {
            let batch: Vec<u64> = order.by_ref().take(std::mem::replace(&mut size, LATER_BATCHES)).collect();
            if batch.is_empty() {
                return Ok(Search::Held(earliest));
            }
            for seen in self.read(&batch)? {
                match if seen.until <= spent { self.take(seen.slot, spent)? } else { Search::Held(seen) } {
                    Search::Held(held) => earliest = earliest.min(held),
                    leased => return Ok(leased),
                }
                if Instant::now() >= stop && seen.until <= spent {
                    break;
                }
            }
            if Instant::now() >= stop {
                return Ok(Search::Held(earliest));
            }
        }
    }

    /// Leases a whole interval after `tick`, if the slot's mark is not above that.
    pub fn take(&mut self, slot: u64, tick: u64) -> Result<Search> {
        self.take_between(slot, Lease { start: tick, end: self.reach_from(tick) })
    }

    /// The last tick of an interval that begins after `tick`.
    pub fn reach_from(&self, tick: u64) -> u64 {
        tick.saturating_add(self.ticks).min(self.last_tick)
    }

    /// Leases exactly `ticks`, or nothing.
    pub fn take_between(&mut self, slot: u64, ticks: Lease) -> Result<Search> {
        if ticks.end <= ticks.start {
            return Ok(Search::Held(Held { until: ticks.start, slot }));
        }
        let name = self.mark_of(slot);
        let claim = Claim { least: ticks.len(), max_id: ticks.end, ..claim_on(&name, ticks.start, ticks.len()) };
        let outcome = self.store.grant(&claim, self.deadline);
        let outcome = outcome.and_then(|grant| Ok((claim.checked_lease(grant.start)?, grant.warning)));
        self.preferred = outcome.as_ref().is_err_and(|error| error.scope() != Scope::Name).then_some(slot);
        let (leased, warning) = outcome.inspect_err(|_| self.has_lost_a_claim = true)?;
        self.warning = self.warning.take().or(warning);
        Ok(if leased.is_empty() {
            Search::Held(Held { until: leased.end, slot })
        } else {
            Search::Leased(slot, leased)
        })
    }

    /// A slot whose mark cannot be read is left out, unless all are.
    fn read(&self, slots: &[u64]) -> Result<Vec<Held>> {
        let names: Vec<String> = slots.iter().map(|&slot| self.mark_of(slot)).collect();
        let reads: Vec<Claim<'_>> = names.iter().map(|name| read_of(name)).collect();
        let marks = self.store.read_each(&reads, self.deadline)?;
        if marks.iter().all(Result::is_err) {
            marks[0].clone()?;
        }
        let held = |(mark, &slot): (Result<Option<u64>>, _)| Some(Held { until: mark.ok()?.unwrap_or(0), slot });
        Ok(marks.into_iter().zip(slots).filter_map(held).collect())
    }

    fn mark_of(&self, slot: u64) -> String {
        own_mark(self.sequence, format_args!("{}{slot}", label::SLOT))
    }
}

/// Visits every slot once, with a random start and a random stride. If all processes had one stride, those that
/// start in a run of held slots would race for the same slot at its end.
fn in_random_order(slots: RangeInclusive<u64>, random: u64) -> impl Iterator<Item = u64> {
    let (count, from) = (u128::from(slots.end() - slots.start() + 1), u128::from(random));
    let visits_every_slot = |&stride: &u128| greatest_common_divisor(stride, count) == 1;
    let stride = (u128::from(random >> 32) % count..).find(visits_every_slot).expect("count + 1 does");
    (0..count).map(move |step| slots.start() + ((from + step * stride) % count) as u64)
}

fn greatest_common_divisor(a: u128, b: u128) -> u128 {
    if b == 0 { a } else { greatest_common_divisor(b, a % b) }
}
