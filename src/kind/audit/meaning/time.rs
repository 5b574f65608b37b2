//! `kind=time` keeps a tick in the mark of each slot, and of each host whose clock was far ahead.

use std::time::Duration;

use super::{Finding, Floors, Meaning, Profile, StoredSequence, no_such_mark};
use crate::config::{Layout, utc};
use crate::kind::label;

/// With fewer years than these left, a sequence is a warning or a danger. The percentages that counters use would
/// raise the alarm years too early.
const FEW_YEARS: f64 = 5.0;
const LAST_YEAR: f64 = 1.0;
const MS_IN_A_YEAR: f64 = 365.25 * 86_400_000.0;
const AN_HOUR_MS: u64 = 3_600_000;
/// A rolling restart needs a second slot for each process for a while.
const MANY_SLOTS_HELD: f64 = 0.75;

pub struct Time<'a> {
    pub profile: &'a Profile,
    pub layout: &'a Layout,
}

pub fn slot_in(label: &str) -> Option<u64> {
    let digits = label.strip_prefix(label::SLOT)?;
    digits.parse().ok().filter(|slot: &u64| slot.to_string() == digits)
}

impl Time<'_> {
    fn last_tick(&self) -> u64 {
        self.layout.last_tick(self.profile.leasing.max_id)
    }

    /// A Unix time that no process with this config and a correct clock can have leased up to. A process leases
    /// up to 1.5 times `runway` ahead, and the margin allows for nodes with a longer `runway`.
    fn far_future_ms(&self, now_ms: u64) -> u64 {
        now_ms + AN_HOUR_MS.max(2 * self.profile.leasing.runway.as_millis() as u64)
    }

    /// The marks that are leased beyond the present, among those whose label `read` accepts. Each comes as the
    /// result of `read`, and the Unix time at which the mark is free again.
    fn held<'a, T>(&self, sequence: &StoredSequence<'a>, read: impl Fn(&'a str) -> Option<T>) -> Vec<(T, u64)> {
        let marks = sequence.own.iter();
        let marks = marks.filter_map(|(label, mark)| Some((read(label)?, self.free_from_ms(label, mark.highest?)?)));
        marks.filter(|&(_, free)| free > sequence.survey.now_ms).collect()
    }

    fn end_of_time(&self, sequence: &StoredSequence<'_>) -> Option<Finding> {
        let end_ms = self.end_ms()?;
        let years = (end_ms as f64 - sequence.survey.now_ms as f64) / MS_IN_A_YEAR;
        let when = if years > 0.0 { format!("end in {years:.1} years,") } else { "ended".to_owned() };
        let problem = format!("{}: its bits of time {when} at {}", sequence.subject(), utc(end_ms));
        let fix = "go on under a new name, with a layout whose IDs lie above the old ones";
        (years < FEW_YEARS).then(|| Finding::new(years < LAST_YEAR, problem, fix))
    }

    /// Reports slots and hosts that have leased far into the future. The fix never says to delete a slot's mark:
    /// IDs with those times exist, and would be repeated when the clocks get there.
    fn wrong_clocks(&self, sequence: &StoredSequence<'_>) -> Option<Finding> {
        let now_ms = sequence.survey.now_ms;
        let hosts = self.held(sequence, |label| label.strip_prefix(label::HOST));
        // A host that is known to be ahead may have leased less far than `far_future_ms`. The threshold is then
        // lowered, so that its slots are reported too.
        let nearest_host = hosts.iter().map(|&(_, free)| free - (free - now_ms) / 2).min();
        let far_ms = self.far_future_ms(now_ms).min(nearest_host.unwrap_or(u64::MAX));
        let mut far = self.held(sequence, slot_in);
        far.retain(|&(_, free)| free > far_ms);
        let slots = far.iter().max_by_key(|(_, free)| free).map(|&(slot, free)| {
            format!("{} slot(s) are held far in the future, slot {slot} until {}", far.len(), utc(free))
        });
        let hosts = Vec::from_iter(hosts.iter().map(|&(host, free)| {
            format!("the host {host:?} has leased up to {} with a clock far ahead of the stores'", utc(free))
        }));
        let action = match hosts.len() {
            0 if slots.is_none() => return None,
            0 => "correct the clock that is wrong; leave the marks",
            _ => {
                "correct that host's clock and restart its processes; nodes with right clocks are served meanwhile; \
                 leave the slots' marks"
            }
        };
        let problem = Vec::from_iter(hosts.into_iter().chain(slots)).join("; ");
        let fix = format!("{action}, since IDs may bear those times");
        Some(Finding::warning(format!("{}: {problem}", sequence.subject()), fix))
    }

    fn few_free_slots(&self, sequence: &StoredSequence<'_>) -> Option<Finding> {
        let ours = self.layout.slots();
        let held = self.held(sequence, |label| slot_in(label).filter(|slot| ours.contains(slot)));
        let (count, all) = (held.len() as u64, ours.end() - ours.start() + 1);
        let first = utc(held.iter().map(|&(_, free)| free).min()?);
        let problem =
            format!("{}: {count} of its {all} slots are held, and the first frees at {first}", sequence.subject());
        let fix = "a new process needs a free one: allow more slots, or lower runway";
        (count as f64 >= all as f64 * MANY_SLOTS_HELD).then(|| Finding::new(count == all, problem, fix))
    }
}

impl Meaning for Time<'_> {
    fn counting_label(&self, _: u64) -> Option<String> {
        Some(label::FLOOR.to_owned())
    }

    fn floors_of(&self, label: &str, now_ms: u64) -> Result<Floors, String> {
        let last_slot = self.layout.last_slot();
        if label == label::FLOOR {
            Err("to raise its floor, leave out --mark".into())
        } else if label.starts_with(label::HOST) {
            Err("a host's mark only tells of a wrong clock, so there is no need to raise it".into())
        } else if slot_in(label).is_some_and(|slot| slot <= last_slot) {
            let last = self.layout.tick_at(self.far_future_ms(now_ms)).min(self.last_tick());
            Ok(Floors { unit: "ticks since the epoch", range: 0..=last })
        } else {
            Err(no_such_mark(label, format_args!("one from 'slot 0' to 'slot {last_slot}'")))
        }
    }

    fn findings(&self, sequence: &StoredSequence<'_>) -> Vec<Finding> {
        let findings = [self.end_of_time(sequence), self.wrong_clocks(sequence), self.few_free_slots(sequence)];
        findings.into_iter().flatten().collect()
    }

    fn passed_id(&self, now_ms: u64) -> u64 {
        self.layout.id(self.layout.tick_at(now_ms).min(self.last_tick() + 1), 0, 0)
    }

    fn end_ms(&self) -> Option<u64> {
        Some(self.layout.start_of(self.last_tick() + 1))
    }

    fn free_from_ms(&self, label: &str, mark: u64) -> Option<u64> {
        (slot_in(label).is_some() || label.starts_with(label::HOST)).then(|| self.layout.start_of(mark + 1))
    }

    fn ids_in(&self, time: Duration) -> u64 {
        self.layout.ids_in(time)
    }
}
