//! A reset's whole text as a number, for a format of digits alone.

use jiff::civil::{DateTime, date};

use crate::config::{Number, Profile, Text};
use crate::error::{Error, Result};
use crate::kind::fingerprint::{self, Agreed};
use crate::text::{Dates, Printer};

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

impl Numbers {
    pub fn new(profile: &Profile, text: &Text) -> Self {
        let printer = Printer::new(profile, text, 0);
        let dates_at = |time: DateTime| {
            printer.dates_at(text.zone.to_timestamp(time).expect("it is a time in every zone").as_millisecond() as u64)
        };
        // That day is a Sunday, so its weekday and week are 0 too.
        let (padded_dates, lowest_dates) =
            (dates_at(date(2031, 1, 1).at(1, 1, 1, 0)), dates_at(date(2034, 1, 1).into()));
        let (number, max_id) = (text.format.number, profile.leasing.max_id);
        let rises = text.format.date_fields().starts_with(['Y', 'y']);
        let numbers = Self { printer, number, max_id, rises, padded_dates, width: None };
        let can_start_with_0 = [&lowest_dates, &numbers.padded_dates].iter().any(|it| it.around[0].starts_with('0'));
        let loses_zeros = can_start_with_0 && numbers.is_a_number(&lowest_dates);
        let width = || fingerprint::hash(Agreed::Reset, &format!("width {}", number.longest(max_id)));
        Self { width: loses_zeros.then(width), ..numbers }
    }

    /// A format such as `{date:%d%m%y}{n}` is a number on some days only. It is refused on all of
    /// them, or else it would pass its user's tests and fail on the first of the month.
    pub fn is_a_number(&self, dates: &Dates) -> bool {
        [dates, &self.padded_dates].iter().all(|dates| self.id_of(dates, self.max_id).is_some())
    }

    /// The whole text as an ID, if it is all digits and fits, and no other text gives that ID.
    pub fn id_of(&self, dates: &Dates, n: u64) -> Option<u64> {
        let Number::Decimal(width) = self.number else { return None };
        let text = self.printer.print_between(dates, n);
        let is_plain = text.starts_with(|c: char| c.is_ascii_digit() && (c != '0' || width.is_some()));
        text.parse::<i64>().ok().filter(|_| is_plain).map(|id| id as u64)
    }

    /// The lowest ID that the sequence can issue from `unix_ms` on, if its periods start at `first`.
    pub fn lowest_id(&self, unix_ms: u64, first: u64) -> u64 {
        self.id_of(&self.printer.dates_at(unix_ms), first).filter(|_| self.rises).unwrap_or(first)
    }

    /// The `{n}` in an ID. `dates` may be any, since they all have one length.
    pub fn n_of(&self, dates: &Dates, id: u64) -> Result<u64> {
        if !self.is_a_number(dates) {
            return Err(not_a_number());
        }
        let has_fixed_width = self.number != Number::Decimal(None);
        let digits = format!("{id:0width$}", width = if has_fixed_width { self.printer.longest() } else { 0 });
        let n = digits.get(dates.around[0].len()..digits.len().saturating_sub(dates.around[1].len()));
        let n = n.and_then(|n| n.parse().ok()).filter(|n| (1..=self.max_id).contains(n));
        let n = n.filter(|_| digits.len() <= self.printer.longest());
        n.ok_or_else(|| Error::invalid(format_args!("{id} does not have its format")))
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
