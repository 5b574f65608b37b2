//! Reads `format`: literal text around one number, with dates.

use jiff::ZonedDateTime;
use jiff::civil::date;
use jiff::fmt::strtime::BrokenDownTime;
use jiff::tz::{Offset, TimeZone};

use crate::error::{Error, Result};

const FIELDS: &str = "{n}, {n:6}, {n:base32}, {date:%Y%m%d} or {uuid7}; write a plain brace twice";

#[derive(Clone, Debug, PartialEq)]
pub struct Format {
    /// The text before and after the number, as strftime patterns.
    pub around: [String; 2],
    pub number: Number,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Number {
    /// Padded with zeros to this width, or not at all.
    Decimal(Option<usize>),
    Base32,
    Uuid7,
}

impl Format {
    pub const BARE: Self = Self { around: [String::new(), String::new()], number: Number::Decimal(None) };

    pub fn parse(text: &str) -> Result<Self> {
        if text.contains(char::is_control) {
            return Err(Error::config("the format has a control character"));
        }
        let (mut around, mut number, mut rest) = (Self::BARE.around, None, text);
        while let Some(next) = rest.chars().next() {
            let side = &mut around[usize::from(number.is_some())];
            let is_doubled = rest.starts_with("{{") || rest.starts_with("}}");
            if is_doubled || !"{}".contains(next) {
                side.extend(std::iter::repeat_n(next, if next == '%' { 2 } else { 1 }));
                rest = &rest[if is_doubled { 2 } else { next.len_utf8() }..];
                continue;
            }
            let unpaired = || Error::config("a brace has no partner").with_fix(format_args!("use {FIELDS}"));
            let field;
            (field, rest) = rest.strip_prefix('{').and_then(|rest| rest.split_once('}')).ok_or_else(unpaired)?;
            if let Some(pattern) = field.strip_prefix("date:") {
                *side += checked_date(pattern)?;
            } else if number.replace(Number::parse(field)?).is_some() {
                return Err(Error::config("the format has two numbers; keep one"));
            }
        }
        let number = number.ok_or_else(|| Error::config("the format has no {n}, so all its IDs would be the same"))?;
        Ok(Self { around, number })
    }

    /// The letters of its strftime fields, such as `Ymd`.
    pub fn date_fields(&self) -> String {
        let patterns = self.around.join(" ").replace("%%", "");
        patterns.split('%').skip(1).filter_map(|field| field.chars().find(char::is_ascii_alphabetic)).collect()
    }

    /// The text before and after the number, at `time`.
    pub fn around_at(&self, time: &ZonedDateTime) -> [String; 2] {
        let time = BrokenDownTime::from(time);
        self.around.each_ref().map(|pattern| time.to_string(pattern).expect("the pattern was tried when it was read"))
    }
}

impl Number {
    fn parse(field: &str) -> Result<Self> {
        match (field, field.strip_prefix("n:").map(str::parse::<usize>)) {
            ("n", _) => Ok(Self::Decimal(None)),
            ("n:base32", _) => Ok(Self::Base32),
            ("uuid7", _) => Ok(Self::Uuid7),
            (_, Some(Ok(width @ 1..=19))) => Ok(Self::Decimal(Some(width))),
            (_, Some(Ok(_))) => Err(Error::config("the width of {n} is from 1 to 19")),
            _ => Err(Error::config("the format has an unknown field").with_fix(format_args!("use {FIELDS}"))),
        }
    }

    /// The largest number that fits.
    pub fn limit(self) -> u64 {
        match self {
            Self::Decimal(Some(width)) => 10u64.pow(width as u32) - 1,
            _ => u64::MAX,
        }
    }

    /// The most bytes that a number up to `max_id` takes.
    pub fn longest(self, max_id: u64) -> usize {
        match self {
            Self::Decimal(Some(width)) => width,
            Self::Decimal(None) => max_id.ilog10() as usize + 1,
            Self::Base32 => max_id.ilog(32) as usize + 1,
            Self::Uuid7 => 36,
        }
    }
}

/// Dates must keep one length, or else day 1 with number 11 would read like day 11 with number 1.
fn checked_date(pattern: &str) -> Result<&str> {
    let half_hour_offset = Offset::from_seconds(-(9 * 3600 + 1800)).expect("-09:30 is an offset");
    // strftime reads `%-%` as a percent sign, which would make the letter after it look like a field.
    if pattern.replace("%%", "").split('%').skip(1).any(|field| !field.contains(|c: char| c.is_ascii_alphabetic())) {
        return Err(
            Error::config("the date is not a strftime pattern: a % has no letter").with_fix("write a plain % as %%")
        );
    }
    // Between them these have a short and a long form of every field.
    let samples = [
        (date(2101, 1, 3).at(1, 1, 1, 0), TimeZone::UTC),
        (date(2025, 9, 24).at(23, 59, 59, 123_000_000), TimeZone::fixed(half_hour_offset)),
        (date(2025, 12, 31).at(12, 0, 0, 0), TimeZone::UTC),
    ];
    let render = |(time, zone): (jiff::civil::DateTime, TimeZone)| {
        BrokenDownTime::from(&zone.to_zoned_datetime(time)?).to_string(pattern)
    };
    let texts: Result<Vec<String>, jiff::Error> = samples.into_iter().map(render).collect();
    let texts = texts.map_err(|error| Error::config(format_args!("the date is not a strftime pattern: {error}")))?;
    if texts.iter().any(|text| text.len() != texts[0].len() || text.contains(char::is_control)) {
        let error = Error::config("the date must always have the same length, and no control character");
        return Err(error.with_fix("use padded fields such as %d, %m and %3f, not %-d, %B or %Z"));
    }
    if texts[0] == texts[1] {
        let error = Error::config("the date has no strftime field");
        return Err(error.with_fix("write it as in {date:%Y%m%d}, not {date:yyyyMMdd}"));
    }
    Ok(pattern)
}
