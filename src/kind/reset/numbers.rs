//! Turns a reset's text into a number, if the format has only digits: `{date:%y%m%d}{n:4}` gives 2612250001.

use jiff::civil::{DateTime, date};

use crate::config::{Number, Profile, Text};
use crate::error::{Error, Result};
use crate::kind::fingerprint::{self, StoredKind};
use crate::lease::MAX_ID;
use crate::text::{Dates, Printer, Reading};

pub struct Numbers {
    pub printer: Printer,
    number: Number,
    max_id: u64,
    /// Numbers rise from period to period only if the date begins with the year.
    rises: bool,
    /// The dates at a time when every field but the year needs padding.
    padded_dates: Dates,
    /// A fingerprint of the width of `{n}`, if another width could give the same numbers. With
    /// `{date:%d%m%y}`, `111226 0001` in a width of 4 is the same number as `011122 60001` in a width of 5.
    pub width: Option<u64>,
}

/// The digits on each side of `{n}`, for as long as the dates stay the same.
#[derive(Clone, Copy)]
pub struct Digits {
    before: u64,
    /// Ten to the power of the width of `{n}`, if that is fixed.
    n_scale: Option<u64>,
    after: u64,
    after_scale: u64,
}

impl Digits {
    /// The number that the text of `n` spells. If that is too large for an ID, the result is above `MAX_ID`.
    pub fn id_of(self, n: u64) -> u64 {
        let n_scale = self.n_scale.unwrap_or_else(|| 10u64.saturating_pow(n.ilog10() + 1));
        let up_to_n = self.before.saturating_mul(n_scale).saturating_add(n);
        up_to_n.saturating_mul(self.after_scale).saturating_add(self.after)
    }
}

impl Numbers {
    pub fn new(profile: &Profile, text: &Text) -> Self {
        let printer = Printer::new(profile, text, 0);
        let dates_at = |time: DateTime| {
            printer.dates_at(text.zone.to_timestamp(time).expect("it is a time in every zone").as_millisecond() as u64)
        };
        // 2029-01-01 is a Monday, so every day of its week needs padding. 2034-01-01 is a Sunday, whose weekday
        // and week can print as 0.
        let (padded_dates, lowest_dates) =
            (dates_at(date(2029, 1, 1).at(1, 1, 1, 0)), dates_at(date(2034, 1, 1).into()));
        let (number, max_id) = (text.format.number, profile.leasing.max_id);
        let rises = text.format.date_fields().starts_with(['Y', 'y', 'G', 'g']);
        let numbers = Self { printer, number, max_id, rises, padded_dates, width: None };
        let can_start_with_0 = [&lowest_dates, &numbers.padded_dates].iter().any(|it| it.around[0].starts_with('0'));
        let loses_zeros = can_start_with_0 && numbers.is_a_number(&lowest_dates);
        let width = || fingerprint::hash(StoredKind::Reset, &format!("width {}", number.longest(max_id)));
        Self { width: loses_zeros.then(width), ..numbers }
    }

    pub fn is_a_number(&self, dates: &Dates) -> bool {
        self.digits(dates).is_some()
    }

    /// None unless every text with these dates is a valid ID. `{date:%d%m%y}{n}` starts with a 0 on some days
    /// only, but is refused on all days. Otherwise it would pass its user's tests and fail on the first of the
    /// month.
    pub fn digits(&self, dates: &Dates) -> Option<Digits> {
        let fitting = |dates| self.digits_around(dates).filter(|digits| digits.id_of(self.max_id) <= MAX_ID);
        fitting(&self.padded_dates).and(fitting(dates))
    }

    /// None unless the text is all digits, and no other text gives the same number.
    fn digits_around(&self, dates: &Dates) -> Option<Digits> {
        let (Number::Decimal(width), [before, after]) = (self.number, &dates.around) else { return None };
        let value =
            |text: &str| text.chars().try_fold(0u64, |sum, c| sum.checked_mul(10)?.checked_add(c.to_digit(10)?.into()));
        let scale = |digits: usize| 10u64.saturating_pow(digits as u32);
        let digits = Digits {
            before: value(before)?,
            n_scale: width.map(scale),
            after: value(after)?,
            after_scale: scale(after.len()),
        };
        (width.is_some() || !before.starts_with('0')).then_some(digits)
    }

    /// The lowest ID that the sequence can issue from `unix_ms` on, if its periods start at `first`.
    pub fn lowest_id(&self, unix_ms: u64, first: u64) -> u64 {
        let id = self.digits_around(&self.printer.dates_at(unix_ms)).map(|digits| digits.id_of(first));
        id.filter(|&id| self.rises && id <= MAX_ID).unwrap_or(first)
    }

    /// Reads an ID as the text that it spells.
    pub fn read(&self, id: u64, now_ms: u64) -> Result<Reading> {
        if !self.is_a_number(&self.printer.dates_at(now_ms)) {
            return Err(not_a_number());
        }
        let width = if self.number == Number::Decimal(None) { 0 } else { self.printer.longest() };
        self.printer.read(&format!("{id:0width$}"), now_ms)
    }
}

pub fn not_a_number() -> Error {
    Error::invalid("its numbers start again in each period, and its text is not a number that fits in 63 bits")
        .with_fix("use next_text, or a format of digits alone, such as {date:%y%m%d}{n:8}")
}

pub fn other_width() -> Error {
    let cause = "its first lease had another width of {n}, and as numbers, which lose their leading zeros, IDs of \
                 two widths could be the same";
    fingerprint::refusal(cause.to_owned(), "use next_text, the first width, or a new name")
}
