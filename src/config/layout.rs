//! How `kind=time` packs a time, a slot and a count into an ID, and the keys that say so.

use std::ops::RangeInclusive;
use std::time::Duration;

use jiff::Timestamp;
use jiff::civil::DateTime;
use jiff::tz::TimeZone;

use super::values;
use crate::error::{Error, Result};

/// From the highest bit down: zeros, ticks since the epoch, the slot, and a count within the tick.
#[derive(Clone, Debug, PartialEq)]
pub struct Layout {
    pub time_bits: u32,
    pub slot_bits: u32,
    pub count_bits: u32,
    /// Unix time.
    pub epoch_ms: u64,
    pub tick_ms: u64,
    /// None for all that the bits allow.
    pub chosen_slots: Option<RangeInclusive<u64>>,
}

impl Default for Layout {
    fn default() -> Self {
        const START_OF_2020: u64 = 1_577_836_800_000;
        Self { time_bits: 41, slot_bits: 10, count_bits: 12, epoch_ms: START_OF_2020, tick_ms: 1, chosen_slots: None }
    }
}

impl Layout {
    pub fn id(&self, tick: u64, slot: u64, count: u64) -> u64 {
        (tick << self.slot_bits | slot) << self.count_bits | count
    }

    pub fn tick_of(&self, id: u64) -> u64 {
        id >> (self.slot_bits + self.count_bits)
    }

    pub fn slot_of(&self, id: u64) -> u64 {
        id >> self.count_bits & self.last_slot()
    }

    pub fn last_count(&self) -> u64 {
        (1 << self.count_bits) - 1
    }

    pub fn last_slot(&self) -> u64 {
        (1 << self.slot_bits) - 1
    }

    pub fn slots(&self) -> RangeInclusive<u64> {
        self.chosen_slots.clone().unwrap_or(0..=self.last_slot())
    }

    pub fn last_id(&self) -> u64 {
        (1 << (self.time_bits + self.slot_bits + self.count_bits)) - 1
    }

    /// The last tick all of whose IDs are at or below `max_id`.
    pub fn last_tick(&self, max_id: u64) -> u64 {
        self.tick_of(max_id.min(self.last_id()) + 1).saturating_sub(1)
    }

    /// A time before the epoch is tick 0, which is never leased.
    pub fn tick_at(&self, unix_ms: u64) -> u64 {
        unix_ms.saturating_sub(self.epoch_ms) / self.tick_ms
    }

    /// How many IDs one process can issue in `time`.
    pub fn ids_in(&self, time: Duration) -> u64 {
        (time.as_millis() as u64 / self.tick_ms).max(1).saturating_mul(self.last_count() + 1)
    }

    pub fn start_of(&self, tick: u64) -> u64 {
        tick.saturating_mul(self.tick_ms).saturating_add(self.epoch_ms)
    }

    pub(super) fn set_bits(&mut self, text: &str) -> Result<()> {
        let widths: Option<Vec<u32>> =
            text.split(',').map(|width| width.trim().parse::<u8>().ok().map(u32::from)).collect();
        let Some(&[time_bits @ 1..=u32::MAX, slot_bits, count_bits]) = widths.as_deref() else {
            return Err(Error::config("expected the widths of time, slot and count, such as 41,10,12, with no spaces"));
        };
        match time_bits + slot_bits + count_bits {
            ..=63 => (self.time_bits, self.slot_bits, self.count_bits) = (time_bits, slot_bits, count_bits),
            sum => return Err(Error::config(format_args!("the widths add up to {sum}, but an ID has 63 bits"))),
        }
        Ok(())
    }

    /// A date or time without an offset is in UTC, whatever the host's zone.
    pub(super) fn set_epoch(&mut self, text: &str) -> Result<()> {
        let expected = "expected a date in UTC such as 2020-01-01, a time such as 2019-12-24T16:00:00Z, or Unix \
                        milliseconds such as 1288834974657";
        let time = match values::number(text) {
            // A shorter number is probably in seconds, or a date without its dashes, so it is refused.
            Ok(ms) if ms == 0 || text.len() > 11 => {
                i64::try_from(ms).ok().and_then(|ms| Timestamp::from_millisecond(ms).ok())
            }
            Ok(_) => None,
            Err(_) if text.contains('[') => None,
            Err(_) => text.parse().ok().or_else(|| TimeZone::UTC.to_timestamp(text.parse::<DateTime>().ok()?).ok()),
        };
        let ms = time.ok_or_else(|| Error::config(expected))?.as_millisecond();
        self.epoch_ms = ms.try_into().map_err(|_| Error::config("the epoch is before 1970"))?;
        Ok(())
    }

    pub(super) fn set_tick(&mut self, text: &str) -> Result<()> {
        let micros = (values::duration(text)?.as_nanos() + 500) / 1000;
        if !(1000..=1_000_000).contains(&micros) || micros % 1000 != 0 {
            return Err(Error::config("a tick is a whole number of milliseconds, from 1ms to 1s"));
        }
        self.tick_ms = (micros / 1000) as u64;
        Ok(())
    }

    pub(super) fn set_slots(&mut self, text: &str) -> Result<()> {
        let (first, last) = text.split_once('-').unwrap_or((text, text));
        self.chosen_slots = match (values::number(first), values::number(last)) {
            _ if text.eq_ignore_ascii_case("all") => None,
            (Ok(first), Ok(last)) if first <= last => Some(first..=last),
            _ => return Err(Error::config("expected a range of slots, such as 512-1023")),
        };
        Ok(())
    }
}

/// Shows a Unix time in UTC, as in `2020-01-01T00:00:00.000Z`.
pub fn utc(unix_ms: u64) -> String {
    match i64::try_from(unix_ms).map(Timestamp::from_millisecond) {
        Ok(Ok(time)) => format!("{time:.3}"),
        _ => "after the year 9999".to_owned(),
    }
}
