//! The periods of `reset`: their names, and their first and last days.

use jiff::civil::{Date, DateTime};
use jiff::{ToSpan, ZonedDateTime};

use crate::error::Result;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Reset {
    Hour,
    Day,
    /// From Monday to Sunday, as in ISO 8601.
    Week,
    Month,
    Year {
        first_month: i8,
    },
}

impl Reset {
    pub const CALENDAR_YEAR: Self = Self::Year { first_month: 1 };
    pub const ALL: [Self; 5] = [Self::Hour, Self::Day, Self::Week, Self::Month, Self::CALENDAR_YEAR];

    /// None for `never`.
    pub(super) fn parse(text: &str) -> Result<Option<Self>> {
        match Self::ALL.into_iter().find(|reset| reset.name().eq_ignore_ascii_case(text)) {
            None if !text.eq_ignore_ascii_case("never") => {
                Err(super::unknown("period", text, &["never", "hour", "day", "week", "month", "year"]))
            }
            reset => Ok(reset),
        }
    }

    fn name(self) -> &'static str {
        match self {
            Self::Hour => "hour",
            Self::Day => "day",
            Self::Week => "week",
            Self::Month => "month",
            Self::Year { .. } => "year",
        }
    }

    /// Names the period that `time` is in, as in `2026-12-25`. The name is the label of that period's mark in the
    /// store. Names sort as their periods do.
    pub fn period_at(self, time: &ZonedDateTime) -> String {
        self.label(time.datetime())
    }

    pub(super) fn label(self, time: DateTime) -> String {
        match self {
            Self::Hour => time.strftime("%Y-%m-%dT%H"),
            Self::Day => time.strftime("%Y-%m-%d"),
            Self::Week => time.strftime("%G-W%V"),
            Self::Month => time.strftime("%Y-%m"),
            Self::Year { .. } => self.first_day(time.date()).strftime("%Y"),
        }
        .to_string()
    }

    /// Whether [`Reset::period_at`] gives `label` for some time.
    pub fn is_period(self, label: &str) -> bool {
        let time = match self {
            Self::Week => Date::strptime("%G-W%V %u", format!("{label} 1")).map(DateTime::from),
            // Completes the label to a full time. A bare year gets December, which is in the period of that name
            // whatever `year_start` is.
            _ => (label.to_owned() + "2000-12-01T00:00".get(label.len()..).unwrap_or_default()).parse(),
        };
        time.is_ok_and(|time| self.label(time) == label)
    }

    /// The first day of the period that contains `day`.
    pub fn first_day(self, day: Date) -> Date {
        match self {
            Self::Hour | Self::Day => day,
            Self::Week => day.saturating_sub(day.weekday().to_monday_zero_offset().days()),
            Self::Month => day.first_of_month(),
            Self::Year { first_month } => {
                day.first_of_month().saturating_sub((day.month() - first_month).rem_euclid(12).months())
            }
        }
    }

    pub fn last_day(self, day: Date) -> Date {
        match self {
            Self::Hour | Self::Day => day,
            Self::Week => self.first_day(day).saturating_add(6.days()),
            Self::Month => day.last_of_month(),
            Self::Year { .. } => self.first_day(day).saturating_add(11.months()).last_of_month(),
        }
    }
}

/// As it follows `reset=` in a config. A fingerprint holds this text, so it is a stored format.
impl std::fmt::Display for Reset {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Year { first_month: month @ 2.. } => write!(f, "year year_start={month}"),
            _ => f.write_str(self.name()),
        }
    }
}
