//! Refuses a format whose texts could come again.

use std::collections::HashMap;

use jiff::ToSpan;
use jiff::civil::{DateTime, date};
use jiff::tz::TimeZone;

use super::format::{Day, Number, Piece};
use super::{Reset, Text};
use crate::error::{Error, Result};

/// Each unit, with the strftime letters that show it. The first letter is the usual one.
const UNITS: [(&str, &str); 4] = [("year", "YyFD"), ("month", "mbhjFD"), ("day", "dejFD"), ("hour", "HkRT")];

impl Text {
    /// Numbers start again in each period, so the dates must say which period it is.
    ///
    /// The hour that daylight saving repeats needs no `%z`. A period is named by the local time, as the
    /// text is, so both passes of that hour count in one mark.
    pub(super) fn check_reset(&self) -> Result<()> {
        let Some(reset) = self.reset else { return Ok(()) };
        // Most formats spell their period out, and need no search.
        let Some((unit, letters)) = self.unit_missing_for(reset) else { return Ok(()) };
        let Some([one, other]) = self.periods_that_read_alike(reset) else { return Ok(()) };
        let (why, fix) = match reset {
            Reset::Week => (String::new(), "{date:%G-W%V} or {from:%Y%m%d}".to_owned()),
            Reset::Year { first_month: 2.. } => (String::new(), "{from:%Y}".to_owned()),
            // What `{date:...}` lacks may be there in `{from:...}`.
            _ if self.format.shows_its_period() => {
                (String::new(), format!("{{date:{}}}", &"%Y%m%d%H"[..2 * units_that_tell(reset)]))
            }
            _ => (format!(", since the format shows no {unit}"), format!("{{date:%{}}}", &letters[..1])),
        };
        let cause = format!("with reset={reset} the same text would come again{why}: in the periods {one} and {other}");
        Err(Error::config(cause).with_fix(format_args!("add {fix}")))
    }

    /// Whether a text tells the very day on which it was drawn.
    pub fn shows_the_day(&self) -> bool {
        matches!(self.reset, Some(Reset::Hour | Reset::Day)) || self.unit_missing_for(Reset::Day).is_none()
    }

    /// The largest unit that `{date:...}` lacks, among those that identify a period of `reset`. For example, with
    /// `reset=day` and `{date:%Y%d}` it is the month.
    fn unit_missing_for(&self, reset: Reset) -> Option<(&'static str, &'static str)> {
        let fields = self.format.fields_of(&[Day::Draw]);
        UNITS
            .into_iter()
            .take(units_that_tell(reset))
            .find(|(_, letters)| !fields.contains(|field| letters.contains(field)))
    }

    /// Finds two periods whose texts are the same. Each field has a fixed position in the text, and depends
    /// either on the day or on the time of day. So it is enough to try the hours of one day, and one hour of
    /// every day. The calendar repeats after 28 years.
    fn periods_that_read_alike(&self, reset: Reset) -> Option<[String; 2]> {
        let (first, last) = (date(2026, 1, 1), date(2055, 12, 31));
        let changes_daily = !self.format.fields_of(&[Day::Draw]).is_empty();
        let next_day = |&day: &_| Some(if changes_daily { day } else { reset.last_day(day) } + 1.day());
        let days = std::iter::successors(Some(first), next_day).take_while(|&day| day <= last).map(DateTime::from);
        let in_utc = Self { zone: TimeZone::UTC, ..self.clone() };
        let mut seen = HashMap::new();
        (1..24).map(|hour| first.at(hour, 0, 0, 0)).chain(days).find_map(|time| {
            let earlier = seen.insert(in_utc.around_at(&in_utc.zoned(time)?), time)?;
            Some([earlier, time].map(|time| reset.label(time))).filter(|[one, other]| one != other)
        })
    }

    /// Refuses a format in which two names could have the same text. With `{name}{n}`, the name `a1` with 23 and
    /// the name `a` with 123 would both print `a123`.
    pub(super) fn check_name(&self) -> Result<()> {
        let [before, after] = &self.format.around;
        let is_name = |piece: &Piece| *piece == Piece::Name;
        let between = [
            before.iter().rposition(is_name).map(|place| &before[place + 1..]),
            after.iter().position(is_name).map(|place| &after[..place]),
        ];
        let late_in_a_year = self.zoned(date(2025, 12, 22).at(22, 0, 0, 0)).expect("it is a time in every zone");
        let is_digits = |pieces| self.render(pieces, &late_in_a_year).bytes().all(|byte| byte.is_ascii_digit());
        if self.format.number == Number::Decimal(None) && between.into_iter().flatten().any(is_digits) {
            let error = Error::config("two names could have the same text, since nothing shows where {name} ends");
            return Err(error.with_fix("give {n} a width, or put a sign such as - between them"));
        }
        Ok(())
    }
}

/// How many of [`UNITS`], from the year down, are enough to identify a period of `reset`.
fn units_that_tell(reset: Reset) -> usize {
    match reset {
        Reset::CALENDAR_YEAR => 1,
        Reset::Year { .. } | Reset::Month => 2,
        Reset::Week | Reset::Day => 3,
        Reset::Hour => 4,
    }
}
