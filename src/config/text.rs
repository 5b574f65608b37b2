//! `format`, `reset`, `zone` and `backdate` together: what stands around the number at a given time.

use std::time::Duration;

use jiff::civil::DateTime;
use jiff::fmt::strtime::BrokenDownTime;
use jiff::tz::{TimeZone, TimeZoneDatabase};
use jiff::{Timestamp, ZonedDateTime};

use super::format::{Day, Format, Piece};
use super::{Reset, values};
use crate::error::{Error, Result};

/// The most bytes in the text of an ID.
pub const LONGEST_TEXT: usize = 127;
const MOST_DAYS_BACK: u64 = 3660;

#[derive(Clone, Debug, PartialEq)]
pub struct Text {
    pub format: Format,
    pub reset: Option<Reset>,
    pub zone: TimeZone,
    /// How far back a draw may be dated. None if it may not.
    pub backdate: Option<Duration>,
}

impl Default for Text {
    fn default() -> Self {
        Self { format: Format::BARE, reset: None, zone: TimeZone::UTC, backdate: None }
    }
}

impl Text {
    pub fn time_at(&self, unix_ms: u64) -> ZonedDateTime {
        let time = Timestamp::from_millisecond(unix_ms.min(i64::MAX as u64) as i64).unwrap_or(Timestamp::MAX);
        time.to_zoned_datetime(self.zone.clone())
    }

    /// Puts a local time in the zone. One that daylight saving skips gives a later time. None beyond the year 9999.
    pub fn zoned(&self, local: DateTime) -> Option<ZonedDateTime> {
        self.zone.to_zoned_datetime(local).ok()
    }

    /// None without a reset.
    pub fn period_at(&self, unix_ms: u64) -> Option<String> {
        self.reset.map(|reset| reset.period_at(&self.time_at(unix_ms)))
    }

    /// The text before and after the number, for a draw at `time`.
    pub fn around_at(&self, time: &ZonedDateTime) -> [String; 2] {
        self.format.around.each_ref().map(|pieces| self.render(pieces, time))
    }

    /// Prints the pieces for a draw at `time`. `{name}` prints nothing, since it is replaced before a sequence
    /// gets its format.
    pub fn render(&self, pieces: &[Piece], time: &ZonedDateTime) -> String {
        let mut text = String::new();
        for piece in pieces {
            let Piece::Pattern(day, pattern) = piece else { continue };
            let other_day = self.reset.and_then(|reset| match day {
                Day::Draw => None,
                Day::First => self.zoned(reset.first_day(time.date()).into()),
                Day::Last => self.zoned(reset.last_day(time.date()).into()),
            });
            let time = BrokenDownTime::from(other_day.as_ref().unwrap_or(time));
            time.format(pattern, &mut text).expect("the pattern was tried when it was read");
        }
        text
    }

    pub fn longest(&self, max_id: u64) -> usize {
        const A_TIME_OF_TODAYS_LENGTH: u64 = 1_800_000_000_000;
        let [before, after] = self.around_at(&self.time_at(A_TIME_OF_TODAYS_LENGTH));
        before.len() + self.format.number.longest(max_id) + after.len()
    }

    /// The zones are compiled in, so neither the host's zone nor its zone files matter.
    pub(super) fn set_zone(&mut self, text: &str) -> Result<()> {
        let unknown = || Error::config("unknown time zone").with_fix("use an IANA name, such as Asia/Shanghai or UTC");
        self.zone = TimeZoneDatabase::bundled().get(text).ok().filter(|zone| !zone.is_unknown()).ok_or_else(unknown)?;
        Ok(())
    }

    pub(super) fn set_backdate(&mut self, text: &str) -> Result<()> {
        // Only days and hours are allowed: somebody who writes 2m here means months, not minutes.
        let is_plain = text.ends_with(['d', 'D', 'h', 'H']);
        match values::duration(text) {
            Ok(time) if is_plain && time.as_secs() <= MOST_DAYS_BACK * 86_400 => self.backdate = Some(time),
            _ => {
                let cause = format_args!("expected days or hours, such as 60d or 36h, and at most {MOST_DAYS_BACK}d");
                return Err(Error::config(cause));
            }
        }
        Ok(())
    }
}
