//! Reads the number and the dates back from a text, or says why its format cannot have given it.

use jiff::civil::date;

use super::digits::BASE32;
use super::fields::Fields;
use super::{Printer, to_string};
use crate::config::{Kind, LONGEST_TEXT, Number};
use crate::error::{Error, Result};

/// What a text says.
pub struct Reading {
    /// What it has in the place of `{n}`, or the ID in its UUID.
    pub number: u64,
    pub period: Option<String>,
    /// The day of the draw, if the text shows it.
    pub date: Option<String>,
}

impl Printer {
    /// `now_ms` decides the century of a year with two digits.
    pub fn read(&self, text: &str, now_ms: u64) -> Result<Reading> {
        let trimmed = text.trim();
        if trimmed.len() > LONGEST_TEXT {
            let cause = format_args!("the text has {} bytes, and none has more than {LONGEST_TEXT}", trimmed.len());
            return Err(Error::invalid(cause));
        }
        // A format may itself begin or end with spaces, which trimming removes, so they are put back. Their
        // number can vary: `%e` prints a space only before a day of one digit.
        let padded = self.text.zoned(date(2029, 1, 1).at(1, 1, 1, 0)).expect("it is a time in every zone");
        let [before, after] = self.text.around_at(&padded);
        let (lead, tail) = (&before[..before.len() - before.trim_start().len()], &after[after.trim_end().len()..]);
        let read = |text: &str| self.read_exactly(text, [before.len(), after.len()], now_ms);
        let with_lead = |length| read(&format!("{}{trimmed}{tail}", &lead[..length]));
        let shorter_leads = lead.char_indices().map(|(length, _)| length);
        let as_given = if lead.is_empty() && text == trimmed { None } else { read(text).ok() };
        let reading = as_given.or_else(|| shorter_leads.rev().find_map(|length| with_lead(length).ok()));
        reading.map_or_else(|| with_lead(lead.len()), Ok).map_err(|reason| {
            let example = self.example(now_ms);
            Error::invalid(format_args!("{trimmed:?} is none of its texts, which look like {example:?}: {reason}"))
        })
    }

    /// Dates always have one length, so the lengths of the two sides show where the number stands.
    fn read_exactly(&self, text: &str, [before, after]: [usize; 2], now_ms: u64) -> Result<Reading, String> {
        let is_padded = self.text.format.number != Number::Decimal(None);
        let shortest = before + after + if is_padded { self.number_bytes } else { 1 };
        if text.len() < shortest || text.len() > self.longest {
            // A curly dash takes three bytes, and would make a text of the right length seem too long.
            if !text.is_ascii() && self.example(now_ms).is_ascii() {
                return Err("it has a character that is not ASCII".to_owned());
            }
            return Err(format!("it is too {}", if text.len() < shortest { "short" } else { "long" }));
        }
        let parts = text.split_at_checked(before).and_then(|(before, rest)| {
            rest.split_at_checked(rest.len() - after).map(|(number, after)| (number, [before, after]))
        });
        let (number, around) = parts.ok_or("it has other characters")?;
        let fields = Fields::split(&self.text, around)?;
        let number = self.read_number(number)?;
        if !(1..=self.max_id).contains(&number) {
            return Err(format!("its number is {number}, and numbers run from 1 to {}", self.max_id));
        }
        let time = match &self.kind {
            Kind::Time(layout) => {
                let time = self.text.time_at(layout.start_of(layout.tick_of(number)));
                Some(time).filter(|time| fields.are_those_of(time)).ok_or("its date is not that of its ID")?
            }
            _ => fields.find_time(&self.text.time_at(now_ms)).ok_or("no day or time is written that way")?,
        };
        let period = self.text.reset.map(|reset| reset.period_at(&time));
        Ok(Reading { number, period, date: self.text.shows_the_day().then(|| time.date().to_string()) })
    }

    fn read_number(&self, digits: &str) -> Result<u64, String> {
        match self.text.format.number {
            Number::Decimal(None) if digits.len() > 1 && digits.starts_with('0') => {
                Err("its number begins with a 0".to_owned())
            }
            Number::Decimal(_) => value_of(digits, 10, "a digit", |c| c.to_digit(10)),
            Number::Base32 => value_of(digits, 32, "in Crockford's Base32", base32_digit),
            Number::Uuid7 => self.id_in_uuid(digits),
        }
    }

    /// The reverse of [`Printer::uuid7`]. The random bits cannot be checked.
    fn id_in_uuid(&self, text: &str) -> Result<u64, String> {
        let Kind::Time(layout) = &self.kind else { unreachable!("the config allows {{uuid7}} only with kind=time") };
        let is_digits = |group: &str| group.bytes().all(|byte| byte.is_ascii_hexdigit());
        let has_the_shape = text.split('-').map(str::len).eq([8, 4, 4, 4, 12]) && text.split('-').all(is_digits);
        let uuid = u128::from_str_radix(&text.replace('-', ""), 16).ok().filter(|_| has_the_shape);
        let uuid = uuid.ok_or("it is not a UUID")?;
        if (uuid >> 76 & 0xf, uuid >> 62 & 0b11) != (7, 0b10) {
            return Err("it is not a UUID of version 7".to_owned());
        }
        let (unix_ms, free) = ((uuid >> 80) as u64, (uuid >> 64 & 0xfff) << 62 | (uuid % (1 << 62)));
        let tick = layout.tick_at(unix_ms);
        if layout.start_of(tick) != unix_ms || !(1..=layout.last_tick(self.max_id)).contains(&tick) {
            return Err("its time is no tick of this layout".to_owned());
        }
        Ok(layout.id(tick, 0, 0) | (free >> (74 - layout.slot_bits - layout.count_bits)) as u64)
    }

    fn example(&self, now_ms: u64) -> String {
        let id = if let Kind::Time(layout) = &self.kind { layout.id(layout.tick_at(now_ms), 0, 0) } else { 1 };
        to_string(|out| self.write_between(&self.dates_at(now_ms), id.min(self.max_id), out)).unwrap_or_default()
    }
}

fn value_of(digits: &str, base: u64, expected: &str, digit_of: impl Fn(char) -> Option<u32>) -> Result<u64, String> {
    digits.chars().try_fold(0u64, |sum, c| {
        let digit = digit_of(c).ok_or_else(|| format!("{c:?} is not {expected}"))?;
        sum.checked_mul(base).and_then(|sum| sum.checked_add(digit.into())).ok_or("its number is too large".to_owned())
    })
}

/// The alphabet leaves out the letters that people mistake for 0 and 1.
fn base32_digit(character: char) -> Option<u32> {
    match character.to_ascii_uppercase() {
        'O' => Some(0),
        'I' | 'L' => Some(1),
        upper => (0..).zip(BASE32).find_map(|(digit, &known)| (char::from(known) == upper).then_some(digit)),
    }
}
