//! Writes an ID as text, by its sequence's `format`. `reader.rs` reads such a text back.

mod fields;
mod reader;

use std::sync::Arc;

use arc_swap::ArcSwapOption;

pub use reader::Reading;

use crate::config::{Kind, Number, Profile, Text};
use crate::os::{Clock, random};

/// Crockford's alphabet. It has one case, so texts stay distinct in a case-insensitive column.
const BASE32: &[u8; 32] = b"0123456789ABCDEFGHJKMNPQRSTVWXYZ";
const HEX: &[u8; 16] = b"0123456789abcdef";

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

/// The text around the number, which is too slow to render for every ID.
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

    /// The date is that in the ID, if it holds one, and otherwise the clock's.
    pub fn print(&self, id: u64, clock: &Clock) -> String {
        if let Some(fixed) = &self.fixed {
            return self.print_between(fixed, id);
        }
        let unix_ms = match &self.kind {
            Kind::Time(layout) => layout.start_of(layout.tick_of(id)),
            Kind::Counter | Kind::Scrambled(_) => clock.unix_ms(),
        };
        if let Some(dates) = self.latest.load().as_ref().filter(|dates| dates.hold_at(unix_ms)) {
            return self.print_between(dates, id);
        }
        let dates = Arc::new(self.dates_at(unix_ms));
        self.latest.store(Some(dates.clone()));
        self.print_between(&dates, id)
    }

    pub fn dates_at(&self, unix_ms: u64) -> Dates {
        Dates::at(&self.text, unix_ms, self.span_ms)
    }

    pub fn print_between(&self, dates: &Dates, id: u64) -> String {
        let mut text = String::with_capacity(self.longest);
        text += &dates.around[0];
        match self.text.format.number {
            Number::Decimal(width) => {
                let mut digits = itoa::Buffer::new();
                let digits = digits.format(id);
                assert!(digits.len() <= self.number_bytes, "a number is wider than its format");
                text.extend(std::iter::repeat_n('0', width.unwrap_or(0).saturating_sub(digits.len())));
                text += digits;
            }
            Number::Base32 => {
                text.extend(
                    (0..self.number_bytes).rev().map(|place| char::from(BASE32[(id >> (5 * place)) as usize % 32])),
                );
            }
            Number::Uuid7 => text += str::from_utf8(&hyphenated(self.uuid7(id))).unwrap_or_default(),
        }
        text + &dates.around[1]
    }

    /// RFC 9562 leaves 74 bits after the time. The slot and the count come first, which makes the
    /// UUID as unique as the ID and sort as it does. The rest are random.
    fn uuid7(&self, id: u64) -> u128 {
        let Kind::Time(layout) = &self.kind else { unreachable!("the config allows {{uuid7}} only with kind=time") };
        let (tick, leased_bits) = (layout.tick_of(id), layout.slot_bits + layout.count_bits);
        let (leased, spare_bits) = (u128::from(id - layout.id(tick, 0, 0)), 74 - leased_bits);
        let free = leased << spare_bits | (u128::from(random::mix(id ^ self.seed)) & ((1 << spare_bits) - 1));
        let (version, variant) = (7, 0b10);
        u128::from(layout.start_of(tick)) << 80 | version << 76 | free >> 62 << 64 | variant << 62 | (free % (1 << 62))
    }
}

fn hyphenated(uuid: u128) -> [u8; 36] {
    let (mut text, mut place) = ([b'-'; 36], 0);
    for (index, byte) in uuid.to_be_bytes().into_iter().enumerate() {
        place += usize::from(matches!(index, 4 | 6 | 8 | 10));
        (text[place], text[place + 1]) = (HEX[usize::from(byte / 16)], HEX[usize::from(byte % 16)]);
        place += 2;
    }
    text
}
