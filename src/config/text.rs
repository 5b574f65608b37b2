//! `format`, `reset` and `zone` together, and the check that no text can come twice.

use jiff::tz::TimeZone;
use jiff::{Timestamp, ZonedDateTime};

use super::format::Format;
use crate::error::{Error, Result};

/// The most bytes in the text of an ID.
pub const LONGEST_TEXT: usize = 127;

#[derive(Clone, Debug, PartialEq)]
pub struct Text {
    pub format: Format,
    pub reset: Option<Reset>,
    pub zone: TimeZone,
}

#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
pub enum Reset {
    Year,
    Month,
    Day,
    Hour,
}

impl Reset {
    pub fn name(self) -> &'static str {
        ["year", "month", "day", "hour"][self as usize]
    }

    /// Names the period that `time` is in, as in `2026-12-25`. The name is part of a stored mark's.
    pub fn period_at(self, time: &ZonedDateTime) -> String {
        time.strftime(["%Y", "%Y-%m", "%Y-%m-%d", "%Y-%m-%dT%H"][self as usize]).to_string()
    }
}

impl Default for Text {
    fn default() -> Self {
        Self { format: Format::BARE, reset: None, zone: TimeZone::UTC }
    }
}

impl Text {
    pub fn time_at(&self, unix_ms: u64) -> ZonedDateTime {
        let time = Timestamp::from_millisecond(unix_ms.min(i64::MAX as u64) as i64).unwrap_or(Timestamp::MAX);
        time.to_zoned_datetime(self.zone.clone())
    }

    pub fn longest(&self, max_id: u64) -> usize {
        const A_TIME_OF_TODAYS_LENGTH: u64 = 1_800_000_000_000;
        let [before, after] = self.format.around_at(&self.time_at(A_TIME_OF_TODAYS_LENGTH));
        before.len() + self.format.number.longest(max_id) + after.len()
    }

    pub(super) fn set_reset(&mut self, text: &str) -> Result<()> {
        let resets = [Reset::Hour, Reset::Day, Reset::Month, Reset::Year];
        self.reset = resets.into_iter().find(|reset| reset.name().eq_ignore_ascii_case(text));
        match self.reset.is_some() || text.eq_ignore_ascii_case("never") {
            true => Ok(()),
            false => Err(super::unknown("period", text, &["never", "hour", "day", "month", "year"])),
        }
    }

    /// The zones are compiled in, so neither the host's zone nor its zone files matter.
    pub(super) fn set_zone(&mut self, text: &str) -> Result<()> {
        let unknown = || Error::config("unknown time zone").with_fix("use an IANA name, such as Asia/Shanghai or UTC");
        self.zone = TimeZone::get(text).ok().filter(|zone| !zone.is_unknown()).ok_or_else(unknown)?;
        Ok(())
    }

    /// Numbers start again in each period, so the date must say which period it is.
    pub(super) fn check_reset(&self) -> Result<()> {
        let Some(reset) = self.reset else { return Ok(()) };
        let fields = self.format.date_fields();
        let needs = [(Reset::Year, "YyFD"), (Reset::Month, "mbhjFD"), (Reset::Day, "dejFD"), (Reset::Hour, "HkRT")];
        let shows = |letters: &str| fields.contains(|field| letters.contains(field));
        if let Some((unit, letters)) = needs.into_iter().find(|&(unit, letters)| unit <= reset && !shows(letters)) {
            let (reset, unit) = (reset.name(), unit.name());
            let cause = format!("with reset={reset} the same text would come again, since the format shows no {unit}");
            return Err(Error::config(cause).with_fix(format_args!("add {{date:%{}}}", &letters[..1])));
        }
        if reset == Reset::Hour && !shows("z") && self.zone.following(Timestamp::now()).next().is_some() {
            let error = Error::config("with reset=hour the text would repeat in the hour that daylight saving repeats");
            return Err(error.with_fix("add {date:%z}, or use zone=UTC"));
        }
        Ok(())
    }
}
