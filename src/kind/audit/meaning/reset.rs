//! A reset counts in a mark for each period.

use super::{Finding, Floors, Meaning, Profile, Reset, StoredSequence, counter_floors, low_range, no_such_mark};
use crate::config::{Text, utc};
use crate::kind::label;

/// In September 2001. A lower number is more likely a time in seconds.
const EARLIEST_SEAL_MS: u64 = 1_000_000_000_000;
const A_DAY_MS: u64 = 86_400_000;

pub struct Resetting<'a> {
    pub profile: &'a Profile,
    pub text: &'a Text,
    pub reset: Reset,
}

impl Resetting<'_> {
    fn period_at(&self, unix_ms: u64) -> String {
        self.reset.period_at(&self.text.time_at(unix_ms))
    }
}

impl Meaning for Resetting<'_> {
    fn counting_label(&self, now_ms: u64) -> Option<String> {
        Some(self.period_at(now_ms))
    }

    fn floors_of(&self, label: &str, now_ms: u64) -> Result<Floors, String> {
        if label == label::SEALED {
            Ok(Floors { unit: "a Unix time in milliseconds", range: EARLIEST_SEAL_MS..=now_ms + A_DAY_MS })
        } else if label == label::FLOOR || self.reset.is_period(label) {
            Ok(counter_floors(self.profile, label, "the period's highest {n}"))
        } else {
            Err(no_such_mark(label, format_args!("a period, such as {}", self.period_at(now_ms))))
        }
    }

    fn findings(&self, sequence: &StoredSequence<'_>) -> Vec<Finding> {
        let when = format!(" for {}", self.period_at(sequence.survey.now_ms));
        let mut findings = low_range(sequence, &when, "raise the width of {n}, or max_id");
        if let Some(sealed_ms) = sequence.highest(label::SEALED).filter(|&ms| ms > sequence.survey.now_ms + A_DAY_MS) {
            let (subject, time) = (sequence.subject(), utc(sealed_ms));
            findings.push(Finding::warning(
                format!("{subject} was sealed by a clock that read {time}; until then its periods start above the last plain ID"),
                "if that clock was wrong, stop its nodes, remove the mark \"sealed\" from every store, and run \
                 idgen advance NAME N --mark sealed with the present Unix time in milliseconds",
            ));
        }
        findings
    }

    fn note(&self, label: &str, mark: u64) -> Option<String> {
        (label == label::SEALED).then(|| format!("at {}", utc(mark)))
    }
}
