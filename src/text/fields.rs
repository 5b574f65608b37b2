//! The date fields of a text, and the search for a time that prints them.
//!
//! It does not parse dates. It prints candidate times, and compares them with the text. So whatever can be
//! printed can be read, and fields that disagree, such as a Monday's date with the name of a Tuesday, match no
//! time.

use jiff::civil::{Date, date};
use jiff::{ToSpan, ZonedDateTime};

use crate::config::{Day, Piece, Text};

/// Fields that stand for several others.
const SHORTHANDS: [(char, &str); 5] =
    [('F', "%Y-%m-%d"), ('D', "%m/%d/%y"), ('R', "%H:%M"), ('T', "%H:%M:%S"), ('X', "%H:%M:%S")];

pub struct Fields<'a> {
    text: &'a Text,
    fields: Vec<Field<'a>>,
}

struct Field<'a> {
    piece: Piece,
    letter: char,
    unit: Unit,
    /// What the text has in its place.
    seen: &'a str,
}

/// The unit of time that a field's value depends on.
#[derive(Clone, Copy, PartialEq)]
enum Unit {
    /// It changes at most once in a month.
    Month,
    Day,
    Hour,
    Minute,
    Second,
    UnixTime,
    /// A fraction of a second, or an offset from UTC. Any digits will do.
    Other,
}

impl Unit {
    fn of(day: Day, letter: char) -> Self {
        match letter {
            'Y' | 'y' | 'C' | 'G' | 'g' | 'q' | 'm' | 'b' | 'h' => Self::Month,
            _ if day != Day::Draw => Self::Day,
            'H' | 'k' | 'I' | 'l' | 'p' | 'P' => Self::Hour,
            'M' => Self::Minute,
            'S' => Self::Second,
            's' => Self::UnixTime,
            'f' | 'N' | 'z' => Self::Other,
            _ => Self::Day,
        }
    }
}

impl<'a> Fields<'a> {
    /// `around` must have the lengths that the format gives. Fails if its literal text differs.
    pub fn split(text: &'a Text, around: [&'a str; 2]) -> Result<Self, String> {
        let (mut fields, sample) = (Self { text, fields: Vec::new() }, text.time_at(1_800_000_000_000));
        for (pieces, mut rest) in text.format.around.iter().zip(around) {
            pieces.iter().try_for_each(|piece| fields.take(piece, &mut rest, &sample))?;
        }
        Ok(fields)
    }

    fn take(&mut self, piece: &Piece, rest: &mut &'a str, sample: &ZonedDateTime) -> Result<(), String> {
        for atom in piece.atoms() {
            if let Some(&(_, parts)) = SHORTHANDS.iter().find(|&&(letter, _)| Some(letter) == atom.letter) {
                self.take(&Piece::Pattern(atom.day, parts.to_owned()), rest, sample)?;
                continue;
            }
            let piece = Piece::Pattern(atom.day, atom.pattern.to_owned());
            let like = self.text.render(std::slice::from_ref(&piece), sample);
            let seen;
            (seen, *rest) = rest.split_at_checked(like.len()).ok_or("it has other characters")?;
            match atom.letter.map(|letter| (letter, Unit::of(atom.day, letter))) {
                None if seen != like => return Err(format!("it has {seen:?} in the place of {like:?}")),
                None => {}
                Some((_, Unit::Other)) if shape_of(seen) != shape_of(&like) => {
                    return Err(format!("it has {seen:?} in the place of {}", atom.pattern));
                }
                Some((letter, unit)) => self.fields.push(Field { piece, letter, unit, seen }),
            }
        }
        Ok(())
    }

    pub fn are_those_of(&self, time: &ZonedDateTime) -> bool {
        self.fields.iter().all(|field| self.shows(field, time))
    }

    /// Finds a time that prints these fields. If several do, it gives one near `now`.
    pub fn find_time(&self, now: &ZonedDateTime) -> Option<ZonedDateTime> {
        let time = match self.of(Unit::UnixTime).next() {
            Some(seconds) => self.text.time_at(seconds.seen.trim().parse::<u64>().ok()?.checked_mul(1000)?),
            // Daylight saving may skip the hour on the first day that fits.
            None => self.days_near(now.date()).take(2).find_map(|day| self.time_on(day))?,
        };
        self.fields.iter().all(|field| field.unit == Unit::Other || self.shows(field, &time)).then_some(time)
    }

    fn days_near(&self, today: Date) -> impl Iterator<Item = Date> {
        let year = self.fields.iter().find(|field| "YG".contains(field.letter)).map(|field| field.seen.trim().parse());
        // The year in the text may be that of an ISO week or of a period's end, and so differ from the draw's by one.
        let (middle, reach) = match year {
            Some(Ok(year @ 1969..=9999)) => (date(year, 7, 1), 19),
            _ => (today.first_of_month(), 600),
        };
        let months = (0..=2 * reach).map(|step: i32| if step % 2 == 0 { step / 2 } else { -(step + 1) / 2 });
        let months = months.filter_map(move |months| middle.checked_add(months.months()).ok());
        let may_hold_it = |first: &Date| {
            let ends = [*first, first.last_of_month()].map(|day| self.text.zoned(day.into()));
            self.of(Unit::Month).all(|field| ends.iter().flatten().any(|end| self.shows(field, end)))
        };
        let days =
            months.filter(may_hold_it).flat_map(|first| first.series(1.day()).take(first.days_in_month() as usize));
        days.filter(|&day| {
            self.text.zoned(day.into()).is_some_and(|time| self.fit(Unit::Month, &time) && self.fit(Unit::Day, &time))
        })
    }

    fn time_on(&self, day: Date) -> Option<ZonedDateTime> {
        let at = |unit, hour, minute, second| {
            self.text.zoned(day.at(hour, minute, second, 0)).filter(|time| self.fit(unit, time))
        };
        // Daylight saving may skip only the start of an hour.
        let hour = (0..24).find_map(|hour| at(Unit::Hour, hour, 59, 0))?.hour();
        let is_in_the_hour = |time: &ZonedDateTime| time.hour() == hour;
        let minute = (0..60).filter_map(|minute| at(Unit::Minute, hour, minute, 0)).find(is_in_the_hour)?.minute();
        (0..60).find_map(|second| at(Unit::Second, hour, minute, second))
    }

    fn of(&self, unit: Unit) -> impl Iterator<Item = &Field<'a>> {
        self.fields.iter().filter(move |field| field.unit == unit)
    }

    fn fit(&self, unit: Unit, time: &ZonedDateTime) -> bool {
        self.of(unit).all(|field| self.shows(field, time))
    }

    fn shows(&self, field: &Field<'_>, time: &ZonedDateTime) -> bool {
        self.text.render(std::slice::from_ref(&field.piece), time) == field.seen
    }
}

fn shape_of(field: &str) -> String {
    field.replace(|c: char| c.is_ascii_digit(), "0").replace('-', "+")
}
