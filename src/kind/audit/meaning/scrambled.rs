//! `kind=scrambled` counts in the mark `count`.

use std::time::Duration;

use super::{Finding, Floors, Meaning, Profile, StoredSequence, counter_floors, low_range, no_such_mark};
use crate::kind::label;
use crate::kind::permutation::FEWEST_BITS;

/// One run of the cipher on a slow host.
const SLOW_CIPHER: Duration = Duration::from_micros(10);

pub struct Scrambled<'a> {
    pub profile: &'a Profile,
}

impl Meaning for Scrambled<'_> {
    fn counting_label(&self, _: u64) -> Option<String> {
        Some(label::COUNT.to_owned())
    }

    fn floors_of(&self, label: &str, _: u64) -> Result<Floors, String> {
        match label {
            label::COUNT | label::FLOOR => {
                Ok(counter_floors(self.profile, label, "the highest n that idgen decode gives"))
            }
            _ => Err(no_such_mark(label, label::COUNT)),
        }
    }

    fn findings(&self, sequence: &StoredSequence<'_>) -> Vec<Finding> {
        low_range(sequence, "", "its range cannot grow: go on under a new name, with a start above max_id")
    }

    fn lost_mark(&self, sequence: &StoredSequence<'_>) -> Option<Finding> {
        (!sequence.own.is_empty() && !sequence.own.contains_key(label::COUNT)).then(|| {
            Finding::danger(
                format!("{} has no mark \"count\", so nothing tells which IDs it has issued", sequence.subject()),
                "stop its users, and run idgen advance NAME N --mark count, with an N well above every n that idgen \
                 decode gives for the IDs in use",
            )
        })
    }

    /// For a small range, the cipher runs many times for each ID.
    fn ids_in(&self, time: Duration) -> u64 {
        let size = self.profile.share.count_up_to(self.profile.leasing.max_id);
        let runs_for_each = (1u64 << FEWEST_BITS).div_ceil(size);
        (time.div_duration_f64(SLOW_CIPHER) as u64 / runs_for_each).max(1)
    }
}
