//! What each kind's marks mean, by the settings that a config gives the sequence.

mod plain;
mod reset;
mod scrambled;
mod time;

use std::ops::RangeInclusive;
use std::time::Duration;

use super::{Finding, Series, StoredSequence};
use crate::config::{Kind, Profile, Reset, Settings};
use crate::kind::label;
use crate::lease::MAX_ID;
use crate::pick::{Pick, Wanted};

/// With less than these percentages of its range left, a sequence is a warning or a danger.
const LOW_RANGE: f64 = 25.0;
const NEARLY_USED_UP: f64 = 10.0;

pub trait Meaning {
    /// The label of the mark that the next numbers must lie above. None if that is the plain mark.
    fn counting_label(&self, now_ms: u64) -> Option<String>;

    /// What `advance` may raise that mark to, or why it may not raise it.
    fn floors_of(&self, label: &str, now_ms: u64) -> Result<Floors, String>;

    /// What is running out, or is held.
    fn findings(&self, sequence: &StoredSequence<'_>) -> Vec<Finding>;

    /// Reports a mark that this kind needs and that no store has.
    fn lost_mark(&self, _sequence: &StoredSequence<'_>) -> Option<Finding> {
        None
    }

    /// The highest ID that the passing of time has used up, whether or not it was drawn.
    fn passed_id(&self, _now_ms: u64) -> u64 {
        0
    }

    /// The Unix time at which the IDs end, however few are drawn.
    fn end_ms(&self) -> Option<u64> {
        None
    }

    /// For a mark that holds a leased time: the Unix time at which that ends.
    fn free_from_ms(&self, _label: &str, _mark: u64) -> Option<u64> {
        None
    }

    /// What a mark stands for, where the number alone does not tell.
    fn note(&self, _label: &str, _mark: u64) -> Option<String> {
        None
    }

    /// How many IDs one process can surely make in `time`, once it has their lease.
    fn ids_in(&self, _time: Duration) -> u64 {
        u64::MAX
    }
}

/// The values that a mark may be raised to.
pub struct Floors {
    pub unit: &'static str,
    pub range: RangeInclusive<u64>,
}

pub fn of(profile: &Profile) -> Box<dyn Meaning + '_> {
    match (&profile.kind, profile.text.as_ref().and_then(|text| Some((text, text.reset?)))) {
        (Kind::Time(layout), _) => Box::new(time::Time { profile, layout }),
        (Kind::Scrambled(_), _) => Box::new(scrambled::Scrambled { profile }),
        (Kind::Counter, Some((text, reset))) => Box::new(reset::Resetting { profile, text, reset }),
        (Kind::Counter, None) => Box::new(plain::Plain { profile }),
    }
}

/// The most IDs to draw in one call for a consumer that may stop at any moment, which wastes the rest.
pub fn most_at_once(settings: &Settings, name: &str, pick: Option<Pick>) -> u64 {
    let profile = settings.sections.profile_of(name);
    let ids = of(&profile).ids_in(settings.timeout / 4);
    match pick.map(|pick| pick.0) {
        // The users of strict order, and of earlier dates, want no gap.
        _ if profile.leasing.is_strict => 1,
        Some(Wanted::Date(_)) => 1,
        Some(Wanted::Shard(shard)) => (ids / shard.shards).max(1),
        None => ids,
    }
}

/// The series that a mark belongs to. Only the label decides, so that marks can be listed without their section.
pub fn series_of(label: &str) -> Option<Series> {
    let is_period = || Reset::ALL.iter().any(|reset| reset.is_period(label));
    time::slot_in(label).map(Series::Slot).or_else(|| is_period().then_some(Series::Period))
}

/// The values that a mark of a reset or of `kind=scrambled` may be raised to. `unit` says what the mark counts,
/// unless it is `floor`.
fn counter_floors(profile: &Profile, label: &str, unit: &'static str) -> Floors {
    match label {
        label::FLOOR => Floors { unit: "the last plain ID", range: 0..=MAX_ID },
        _ => Floors { unit, range: profile.share.start - 1..=profile.leasing.max_id },
    }
}

fn no_such_mark(label: &str, known: impl std::fmt::Display) -> String {
    format!("it has no mark {label:?}; give {known}")
}

/// Reports a range that is running out. `when` goes after "is nearly used up" in the message.
fn low_range(sequence: &StoredSequence<'_>, when: &str, fix: &str) -> Vec<Finding> {
    let findings = sequence.left().filter(|left| left.percent() < LOW_RANGE).map(|left| {
        let problem = format!("{} is nearly used up{when}: {} IDs ({left}) are left", sequence.subject(), left.ids);
        Finding::new(left.percent() < NEARLY_USED_UP, problem, fix)
    });
    findings.into_iter().collect()
}
