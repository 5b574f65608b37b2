//! The config's tuning keys, apart from its stores.

use std::time::Duration;

use crate::error::{Error, Result};
use crate::lease::MAX_ID;

/// Keeps deadline arithmetic far from overflow.
const LONGEST: Duration = Duration::from_secs(366 * 24 * 3600);

/// How a generator sizes its leases and how long it waits. Each field is the config key of the
/// same name.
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
    /// No config key. The `idgen` command turns it off, so that it leases only what it prints.
    #[doc(hidden)]
    pub lease_ahead: bool,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            step: 1000,
            max_step: 1_000_000_000,
            prefetch: 0.1,
            runway: Duration::from_secs(600),
            timeout: Duration::from_secs(5),
            max_id: MAX_ID,
            create: true,
            max_sequences: 100_000,
            lease_ahead: true,
        }
    }
}

impl Settings {
    /// A floor above `max_id` is refused: it is more likely a slip than a wish to end the sequence.
    pub(crate) fn checked_floor(&self, floor: i64) -> Result<u64> {
        let wrong =
            || Error::invalid(format_args!("the floor must be from 0 to max_id ({}), not {floor}", self.max_id));
        u64::try_from(floor).ok().filter(|&floor| floor <= self.max_id).ok_or_else(wrong)
    }

    pub(crate) fn validate(&self) -> Result<()> {
        let require = |holds: bool, rule: String| if holds { Ok(()) } else { Err(Error::config(rule)) };
        let Self { step, max_step, max_id, max_sequences, .. } = *self;
        for (key, value) in
            [("step", step), ("max_step", max_step), ("max_id", max_id), ("max_sequences", max_sequences)]
        {
            require((1..=MAX_ID).contains(&value), format!("{key} must be from 1 to {MAX_ID}, not {value}"))?;
        }
        require(
            step <= max_step,
            format!("step ({step}) is above max_step ({max_step}); lower one or raise the other"),
        )?;
        require((0.0..=1.0).contains(&self.prefetch), "prefetch must be from 0% to 100%".into())?;
        require(self.runway <= LONGEST, "runway must be at most a year".into())?;
        require(
            (Duration::from_millis(1)..=LONGEST).contains(&self.timeout),
            "timeout must be from 1ms to a year".into(),
        )
    }
}
