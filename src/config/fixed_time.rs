//! The time at which a test's clock stands still, as in `memory:?now=2026-12-25`.

use jiff::Timestamp;
use jiff::civil::{Date, DateTime};
use jiff::tz::TimeZone;

use super::{Kind, Sections, utc};
use crate::error::{Error, Result};

/// The parameter of a `memory:` URL that fixes the time.
pub const NOW: &str = "now";

/// Gives Unix milliseconds. A date or time without an offset is read in the sections' zones, so that their texts
/// show that very date.
pub fn read(text: &str, sections: &Sections) -> Result<u64> {
    let dated = sections.profiles().filter_map(|profile| profile.text.as_ref());
    let zones = Vec::from_iter(dated.filter(|text| !text.format.date_fields().is_empty()).map(|text| &text.zone));
    let text = text.trim();
    let time = match (text.parse::<Timestamp>(), text.parse::<DateTime>()) {
        (Ok(time), _) => time,
        (_, Ok(local)) if text.len() <= "2026-12-25".len() => first_moment_of(local.date(), &zones)?,
        (_, Ok(local)) if !text.contains('[') => in_the_only_zone(local, &zones)?,
        _ => return Err(Error::config("expected a date such as 2026-12-25, or a time such as 2026-12-25T12:00:00Z")),
    };
    let unix_ms = u64::try_from(time.as_millisecond()).map_err(|_| Error::config("the time is before 1970"))?;
    let epochs = sections.profiles().filter_map(|profile| match &profile.kind {
        Kind::Time(layout) => Some(layout.epoch_ms),
        _ => None,
    });
    match epochs.max().filter(|&epoch| epoch > unix_ms) {
        Some(epoch) => Err(Error::config(format_args!("the time is before the epoch of kind=time, {}", utc(epoch)))),
        None => Ok(unix_ms),
    }
}

/// The first moment at which it is `date` in UTC and in all of `zones`. Midnight in UTC would still be
/// the day before in New York.
fn first_moment_of(date: Date, zones: &[&TimeZone]) -> Result<Timestamp> {
    let start_in = |zone: &TimeZone| zone.to_timestamp(date.at(0, 0, 0, 0)).map_err(Error::config);
    let moment = zones
        .iter()
        .try_fold(start_in(&TimeZone::UTC)?, |latest, zone| start_in(zone).map(|start| latest.max(start)))?;
    if zones.iter().any(|zone| zone.to_datetime(moment).date() != date) {
        return Err(Error::config("it is never that date in all of the sections' zones at once")
            .with_fix("give a time with an offset, such as 2026-12-25T12:00:00Z"));
    }
    Ok(moment)
}

fn in_the_only_zone(local: DateTime, zones: &[&TimeZone]) -> Result<Timestamp> {
    if zones.windows(2).any(|pair| pair[0] != pair[1]) {
        return Err(Error::config("the time has no offset, and the sections have different zones")
            .with_fix("add one, as in 2026-12-25T12:00:00Z or 2026-12-25T12:00:00+08:00"));
    }
    zones.first().map_or(TimeZone::UTC, |&zone| zone.clone()).to_timestamp(local).map_err(Error::config)
}
