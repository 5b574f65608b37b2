//! The config's tuning keys as plain values: those of the generator, and those of a sequence.

use std::sync::Arc;
use std::time::Duration;

use super::Sections;
use crate::error::{Error, Result};
use crate::lease::MAX_ID;

/// Keeps deadline arithmetic far from overflow.
const LONGEST: Duration = Duration::from_secs(366 * 24 * 3600);

/// What holds for a generator as a whole. [`Settings`] describes the fields.
#[derive(Clone, Debug, PartialEq)]
pub struct GeneratorSettings {
    pub timeout: Duration,
    pub max_sequences: u64,
    pub pid_label: bool,
}

/// How a sequence leases. [`Settings`] describes the fields.
#[derive(Clone, Debug, PartialEq)]
pub struct SequenceSettings {
    pub step: u64,
    pub max_step: u64,
    pub prefetch: f64,
    pub runway: Duration,
    pub max_id: u64,
    pub create: bool,
    pub lease_ahead: bool,
    /// `order=strict`: nothing is buffered, and a caller gets IDs only from a claim that began after it came.
    pub is_strict: bool,
}

impl Default for GeneratorSettings {
    fn default() -> Self {
        Self { timeout: Duration::from_secs(5), max_sequences: 100_000, pid_label: false }
    }
}

impl Default for SequenceSettings {
    fn default() -> Self {
        Self {
            step: 1000,
            max_step: 1_000_000_000,
            prefetch: 0.1,
            runway: Duration::from_secs(600),
            max_id: MAX_ID,
            create: true,
            lease_ahead: true,
            is_strict: false,
        }
    }
}

impl GeneratorSettings {
    pub fn validate(&self) -> Result<()> {
        require_count("max_sequences", self.max_sequences)?;
        require((Duration::from_millis(1)..=LONGEST).contains(&self.timeout), "timeout must be from 1ms to a year")
    }
}

impl SequenceSettings {
    /// An error comes with the key that is to blame.
    pub(super) fn check(&self) -> Result<(), (&'static str, Error)> {
        let Self { step, max_step, max_id, .. } = *self;
        for (key, value) in [("max_step", max_step), ("step", step), ("max_id", max_id)] {
            require_count(key, value).map_err(|error| (key, error))?;
        }
        if step > max_step {
            let cause = format!("step ({step}) is above max_step ({max_step})");
            return Err(("step", Error::config(cause).with_fix("lower one or raise the other")));
        }
        let prefetch = require((0.0..=1.0).contains(&self.prefetch), "prefetch must be from 0% to 100%");
        prefetch.map_err(|error| ("prefetch", error))?;
        require(self.runway <= LONGEST, "runway must be at most a year").map_err(|error| ("runway", error))
    }
}

fn require(holds: bool, rule: impl std::fmt::Display) -> Result<()> {
    if holds { Ok(()) } else { Err(Error::config(rule)) }
}

pub(super) fn require_count(key: &str, value: u64) -> Result<()> {
    require((1..=MAX_ID).contains(&value), format_args!("{key} must be from 1 to {MAX_ID}, not {value}"))
}

/// How a generator sizes its leases and how long it waits. Each field is the config key of the
/// same name, as it stands before the config's first section.
// This is the public view of `GeneratorSettings` and `SequenceSettings`, which the library itself works with.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Settings {
    /// The smallest lease.
    pub step: u64,
    /// The largest lease, reservations apart.
    pub max_step: u64,
    /// The standby is filled when this fraction of the live segment is left, at the latest.
    pub prefetch: f64,
    /// How long buffered IDs should last at the measured rate.
    pub runway: Duration,
    /// The longest wait of any call.
    pub timeout: Duration,
    /// The last ID of every sequence.
    pub max_id: u64,
    /// Whether a draw may create a sequence.
    pub create: bool,
    /// The most sequences that one generator holds.
    pub max_sequences: u64,
    /// Whether every metric is labelled with the process's ID.
    pub pid_label: bool,
    /// No config key. The `idgen` command turns it off, so that it leases only what it prints.
    #[doc(hidden)]
    pub lease_ahead: bool,
    /// The rest of what the config says about sequences.
    #[doc(hidden)]
    pub sections: Sections,
}

impl Default for Settings {
    fn default() -> Self {
        Self::join(GeneratorSettings::default(), Sections::default())
    }
}

impl Settings {
    pub(crate) fn join(generator: GeneratorSettings, sections: Sections) -> Self {
        let GeneratorSettings { timeout, max_sequences, pid_label } = generator;
        let SequenceSettings { step, max_step, prefetch, runway, max_id, create, lease_ahead, is_strict: _ } =
            sections.default.leasing;
        Self {
            step,
            max_step,
            prefetch,
            runway,
            timeout,
            max_id,
            create,
            max_sequences,
            pid_label,
            lease_ahead,
            sections,
        }
    }

    /// Fails if a value is out of range.
    pub(crate) fn split(self) -> Result<(GeneratorSettings, Sections)> {
        let Self {
            step,
            max_step,
            prefetch,
            runway,
            timeout,
            max_id,
            create,
            max_sequences,
            pid_label,
            lease_ahead,
            mut sections,
        } = self;
        let default = Arc::make_mut(&mut sections.default);
        let max_id = default.text.iter().fold(max_id, |max_id, text| max_id.min(text.format.number.limit()));
        default.leasing = SequenceSettings { step, max_step, prefetch, runway, max_id, create, ..default.leasing };
        default.leasing.check().map_err(|(_, error)| error)?;
        require(default.share.first() <= max_id, "start must be at most max_id")?;
        if !lease_ahead {
            for profile in sections.profiles_mut() {
                profile.leasing = SequenceSettings { step: 1, max_step: 1, lease_ahead, ..profile.leasing };
            }
        }
        let generator = GeneratorSettings { timeout, max_sequences, pid_label };
        generator.validate().map(|()| (generator, sections))
    }
}
