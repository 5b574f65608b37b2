//! Reads `format`: literal text around one number, with dates and a name.

use jiff::civil::date;
use jiff::fmt::strtime::BrokenDownTime;
use jiff::tz::{Offset, TimeZone};

use crate::error::{Error, Result};

const FIELDS: &str =
    "{n}, {n:6}, {n:base32}, {uuid7}, {date:%Y%m%d}, {from:%Y}, {to:%Y} or {name}; write a plain brace twice";

#[derive(Clone, Debug, PartialEq)]
pub struct Format {
    /// What stands before and after the number.
    pub around: [Vec<Piece>; 2],
    pub number: Number,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Piece {
    /// A strftime pattern, and the day that it prints. Literal text is a pattern too.
    Pattern(Day, String),
    Name,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Day {
    Draw,
    /// The first day of the draw's period.
    First,
    Last,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Number {
    /// Padded with zeros to this width, or not at all.
    Decimal(Option<usize>),
    Base32,
    Uuid7,
}

impl Format {
    pub const BARE: Self = Self { around: [Vec::new(), Vec::new()], number: Number::Decimal(None) };

    pub fn parse(text: &str) -> Result<Self> {
        if text.contains(char::is_control) {
            return Err(Error::config("the format has a control character"));
        }
        let (mut around, mut number, mut rest) = (Self::BARE.around, None, text);
        while let Some(next) = rest.chars().next() {
            let side = &mut around[usize::from(number.is_some())];
            let is_doubled = rest.starts_with("{{") || rest.starts_with("}}");
            if is_doubled || !"{}".contains(next) {
                add(side, Piece::literal(&next.to_string()));
                rest = &rest[if is_doubled { 2 } else { next.len_utf8() }..];
                continue;
            }
            let unpaired = || Error::config("a brace has no partner").with_fix(format_args!("use {FIELDS}"));
            let field;
            (field, rest) = rest.strip_prefix('{').and_then(|rest| rest.split_once('}')).ok_or_else(unpaired)?;
            let days = [("date:", Day::Draw), ("from:", Day::First), ("to:", Day::Last)];
            if let Some((pattern, day)) = days.iter().find_map(|&(key, day)| Some((field.strip_prefix(key)?, day))) {
                add(side, Piece::Pattern(day, checked_date(pattern)?.to_owned()));
            } else if field == "name" {
                add(side, Piece::Name);
            } else if number.replace(Number::parse(field)?).is_some() {
                return Err(Error::config("the format has two numbers; keep one"));
            }
        }
        let number = number.ok_or_else(|| Error::config("the format has no {n}, so all its IDs would be the same"))?;
        Ok(Self { around, number })
    }

    /// The letters of its strftime fields, such as `Ymd`.
    pub fn date_fields(&self) -> String {
        self.fields_of(&[Day::Draw, Day::First, Day::Last])
    }

    pub(super) fn fields_of(&self, days: &[Day]) -> String {
        let atoms = self.around.iter().flatten().flat_map(Piece::atoms);
        atoms.filter(|atom| days.contains(&atom.day)).filter_map(|atom| atom.letter).collect()
    }

    /// Whether it has `{from:...}` or `{to:...}`.
    pub(super) fn shows_its_period(&self) -> bool {
        !self.fields_of(&[Day::First, Day::Last]).is_empty()
    }

    pub(super) fn has_name(&self) -> bool {
        self.around.iter().flatten().any(|piece| *piece == Piece::Name)
    }

    pub(super) fn fill_in_name(&mut self, name: &str) {
        let places = self.around.iter_mut().flatten().filter(|piece| **piece == Piece::Name);
        places.for_each(|place| *place = Piece::literal(name));
    }

    /// The pieces before and after the number, each side as one string. They go into a fingerprint, so they are a
    /// stored format.
    pub fn spelled_out(&self) -> [String; 2] {
        // A format cannot contain a tab, so these markers cannot be confused with its own text.
        let spell = |piece: &Piece| match piece {
            Piece::Pattern(Day::Draw, pattern) => pattern.clone(),
            Piece::Pattern(Day::First, pattern) => format!("\tfrom {pattern}\t"),
            Piece::Pattern(Day::Last, pattern) => format!("\tto {pattern}\t"),
            Piece::Name => "\tname\t".to_owned(),
        };
        self.around.each_ref().map(|pieces| pieces.iter().map(spell).collect())
    }
}

/// Joins patterns of the same day, which are quicker to print together.
fn add(side: &mut Vec<Piece>, piece: Piece) {
    match (side.last_mut(), piece) {
        (Some(Piece::Pattern(last_day, last)), Piece::Pattern(day, pattern)) if *last_day == day => *last += &pattern,
        (_, piece) => side.push(piece),
    }
}

/// One strftime field, or the literal text between two.
pub struct Atom<'a> {
    pub day: Day,
    pub pattern: &'a str,
    /// None for literal text.
    pub letter: Option<char>,
}

impl Piece {
    fn literal(text: &str) -> Self {
        Self::Pattern(Day::Draw, text.replace('%', "%%"))
    }

    pub fn atoms(&self) -> impl Iterator<Item = Atom<'_>> {
        let (day, mut rest) = if let Self::Pattern(day, pattern) = self { (*day, &**pattern) } else { (Day::Draw, "") };
        std::iter::from_fn(move || {
            let (length, letter) = match rest.find('%') {
                Some(0) if rest.starts_with("%%") => (2, None),
                Some(0) => {
                    rest.char_indices().find(|(_, c)| c.is_ascii_alphabetic()).map(|(at, c)| (at + 1, Some(c)))?
                }
                next_field => (next_field.unwrap_or(rest.len()), None),
            };
            let pattern;
            (pattern, rest) = rest.split_at(length);
            (length > 0).then_some(Atom { day, pattern, letter })
        })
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
