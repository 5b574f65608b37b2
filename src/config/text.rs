//! `format`, `reset` and `zone` together, and the check that no text can come twice.

use jiff::civil::DateTime;
use jiff::tz::{TimeZone, TimeZoneDatabase};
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

    /// Whether [`Reset::period_at`] gives `label` for some time.
    pub fn is_period(self, label: &str) -> bool {
        let completed = label.to_owned() + "2000-01-01T00:00".get(label.len()..).unwrap_or_default();
        let time = completed.parse::<DateTime>().and_then(|time| TimeZone::UTC.to_zoned_datetime(time));
        time.is_ok_and(|time| self.period_at(&time) == label)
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

    /// None without a reset.
    pub fn period_at(&self, unix_ms: u64) -> Option<String> {
        self.reset.map(|reset| reset.period_at(&self.time_at(unix_ms)))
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
        self.zone = TimeZoneDatabase::bundled().get(text).ok().filter(|zone| !zone.is_unknown()).ok_or_else(unknown)?;
        Ok(())
    }

    /// Numbers start again in each period, so the date must say which period it is.
    ///
    /// The hour that daylight saving repeats needs no `%z`. A period is named by the local time, as the
    /// text is, so both passes of that hour count in one mark.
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
        Ok(())
    }
}
