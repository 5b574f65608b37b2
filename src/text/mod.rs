//! Writes an ID as text, by its sequence's `format`. `reader.rs` reads such a text back.

mod digits;
mod fields;
mod reader;

use std::sync::Arc;

use arc_swap::ArcSwapOption;

pub use reader::Reading;

use crate::config::{Kind, LONGEST_TEXT, Layout, Number, Profile, Text};
use crate::error::{Error, Result};
use crate::os::{Clock, random};
use digits::{write_base32, write_decimal, write_uuid};

pub struct Printer {
    text: Text,
    kind: Kind,
    max_id: u64,
    number_bytes: usize,
    longest: usize,
    /// For how many milliseconds the dates stay the same.
    span_ms: u64,
    /// The text around the number, if the format has no date.
    fixed: Option<Dates>,
    latest: ArcSwapOption<Dates>,
    /// Keeps the UUIDs of different sequences apart.
    seed: u64,
}

/// The text before and after the number, and the span of time for which it holds. It is cached, since rendering
/// it for every ID would be too slow.
pub struct Dates {
    from_ms: u64,
    span_ms: u64,
    pub around: [String; 2],
}

impl Dates {
    fn at(text: &Text, unix_ms: u64, span_ms: u64) -> Self {
        Self { from_ms: unix_ms - unix_ms % span_ms, span_ms, around: text.around_at(&text.time_at(unix_ms)) }
    }

    pub fn hold_at(&self, unix_ms: u64) -> bool {
        unix_ms.wrapping_sub(self.from_ms) < self.span_ms
    }
}

impl Printer {
    /// `seed` decides the random bits of UUIDs.
    pub fn new(profile: &Profile, text: &Text, seed: u64) -> Self {
        let (fields, max_id) = (text.format.date_fields(), profile.leasing.max_id);
        Self {
            text: text.clone(),
            kind: profile.kind.clone(),
            max_id,
            number_bytes: text.format.number.longest(max_id),
            longest: text.longest(max_id),
            span_ms: if fields.contains(['f', 'N']) { 1 } else { 1000 },
            fixed: fields.is_empty().then(|| Dates::at(text, 0, u64::MAX)),
            latest: ArcSwapOption::empty(),
            seed,
        }
    }

    /// The most bytes that a text can have.
    pub fn longest(&self) -> usize {
        self.longest
    }

    /// Writes the text of `id`, and returns its length. With `kind=time` the date comes from the ID, and
    /// otherwise from the clock.
    #[inline]
    pub fn write(&self, id: u64, clock: &Clock, out: &mut [u8]) -> Result<usize> {
        if let Some(fixed) = &self.fixed {
            return self.write_between(fixed, id, out);
        }
        let unix_ms = match &self.kind {
            Kind::Time(layout) => layout.start_of(layout.tick_of(id)),
            Kind::Counter | Kind::Scrambled(_) => clock.unix_ms(),
        };
        if let Some(dates) = self.latest.load().as_ref().filter(|dates| dates.hold_at(unix_ms)) {
            return self.write_between(dates, id, out);
        }
        let dates = Arc::new(self.dates_at(unix_ms));
        self.latest.store(Some(dates.clone()));
        self.write_between(&dates, id, out)
    }

    pub fn dates_at(&self, unix_ms: u64) -> Dates {
        Dates::at(&self.text, unix_ms, self.span_ms)
    }

    pub fn write_between(&self, dates: &Dates, id: u64, out: &mut [u8]) -> Result<usize> {
        let ([before, after], number) = (&dates.around, self.text.format.number);
        let width = if number == Number::Decimal(None) { id.max(1).ilog10() as usize + 1 } else { self.number_bytes };
        let length = before.len() + width + after.len();
        let (start, rest) = room(out, length)?.split_at_mut(before.len());
        let (digits, end) = rest.split_at_mut(width);
        for (side, text) in [(start, before), (end, after)].into_iter().filter(|(side, _)| !side.is_empty()) {
            side.copy_from_slice(text.as_bytes());
        }
        match number {
            Number::Decimal(_) => write_decimal(id, digits),
            Number::Base32 => write_base32(id, digits),
            Number::Uuid7 => write_uuid(self.uuid7(id), digits),
        }
        Ok(length)
    }

    /// The layout and the seed, if each text is a UUID and nothing more.
    pub fn uuid_parts(&self) -> Option<(&Layout, u64)> {
        let (Kind::Time(layout), format) = (&self.kind, &self.text.format) else { return None };
        (format.number == Number::Uuid7 && format.around == [[], []]).then_some((layout, self.seed))
    }

    /// RFC 9562 leaves 74 bits after the time. The slot and the count come first, which makes the
    /// UUID as unique as the ID and sort as it does. The rest are random. Java's `Uuids` is a second copy of this.
    fn uuid7(&self, id: u64) -> u128 {
        let Kind::Time(layout) = &self.kind else { unreachable!("the config allows {{uuid7}} only with kind=time") };
        let (tick, leased_bits) = (layout.tick_of(id), layout.slot_bits + layout.count_bits);
        let (leased, spare_bits) = (u128::from(id - layout.id(tick, 0, 0)), 74 - leased_bits);
        let free = leased << spare_bits | (u128::from(random::mix(id ^ self.seed)) & ((1 << spare_bits) - 1));
        let (version, variant) = (7, 0b10);
        u128::from(layout.start_of(tick)) << 80 | version << 76 | free >> 62 << 64 | variant << 62 | (free % (1 << 62))
    }
}

/// Gives the text that `write` writes to a buffer.
pub fn to_string(write: impl FnOnce(&mut [u8]) -> Result<usize>) -> Result<String> {
    // A clock that is centuries off can lengthen a date.
    let mut bytes = [0; 2 * LONGEST_TEXT];
    let length = write(&mut bytes)?;
    Ok(str::from_utf8(&bytes[..length]).expect("a format and its digits are UTF-8").to_owned())
}

/// Gives the length of `text`.
pub fn copy(text: &str, out: &mut [u8]) -> Result<usize> {
    room(out, text.len())?.copy_from_slice(text.as_bytes());
    Ok(text.len())
}

fn room(out: &mut [u8], length: usize) -> Result<&mut [u8]> {
    let size = out.len();
    let too_long = || Error::invalid(format_args!("the text has {length} bytes, but there is room for {size}"));
    out.get_mut(..length).ok_or_else(too_long)
}
