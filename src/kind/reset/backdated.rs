//! Draws for an earlier date. They count in that date's period, and buffer nothing.
//!
//! They lease from the same marks as the draws of that time did, so they need nothing stored of their own.

use std::sync::Arc;

use jiff::ZonedDateTime;
use jiff::civil::Date;

use super::period_mark::PeriodMark;
use super::{Local, Present, Resetting};
use crate::config::{Profile, SequenceSettings};
use crate::error::{Error, ErrorKind, Result};
use crate::kind::counter::Counter;
use crate::os::sync::lock;
use crate::sequence::{Call, Sequence};

impl Resetting {
    pub(super) fn with_date<T>(
        &self,
        call: &Call<'_>,
        date: Date,
        work: impl FnOnce(&Present) -> Result<T>,
    ) -> Result<T> {
        // A call that has paused must resume on the counter that it waits for, even if midnight has passed and
        // its date is now too old.
        let outcome = match call.remember(|| Arc::new(self.dated(call.sequence, date))) {
            Some(kept) => work(kept.as_ref().map_err(Error::clone)?),
            None => work(&self.dated(call.sequence, date)?),
        };
        outcome.map_err(|error| match error.kind() {
            ErrorKind::Exhausted => Error::new(error.kind(), format_args!("{error} in the period of {date}")),
            _ => error,
        })
    }

    /// The earliest date that a draw may have at `now`. None without `backdate`.
    pub(super) fn earliest_date(&self, now: u64) -> Option<Date> {
        // In local time, so that daylight saving does not make 60 days 59 or 61.
        let text = &self.shared.text;
        Some(text.time_at(now).datetime().saturating_sub(text.backdate?).date())
    }

    fn dated(&self, sequence: &Sequence, date: Date) -> Result<Present> {
        let (text, now) = (&self.shared.text, self.context.clock.unix_ms());
        let (earliest, today) =
            (self.earliest_date(now).ok_or_else(|| sequence.has_no_backdate())?, text.time_at(now).date());
        let refuse = |cause: String| sequence.with_name(Error::invalid(cause));
        if date > today {
            let zone = text.zone.iana_name().unwrap_or("UTC");
            return Err(refuse(format!("the date {date} lies in the future: it is {today} in {zone}")));
        }
        if date < earliest {
            return Err(refuse(format!("the date {date} is before {earliest}, the earliest that its backdate allows")));
        }
        let start = text.zoned(date.into()).filter(|start| start.date() == date && unix_ms(start).is_some());
        let start = start.ok_or_else(|| refuse(format!("its zone has no day {date}")))?;
        let dates = self.numbers.printer.dates_at(unix_ms(&start).unwrap_or(0));

        let mut periods = lock(&self.local.get_or_make(Local::default).periods);
        self.drop_old_periods(&mut periods, now);
        let counter = periods.backdated.entry(self.reset.period_at(&start));
        let counter = counter.or_insert_with_key(|period| self.strict_counter(period, date)).clone();
        Ok(Present { digits: self.numbers.digits(&dates), dates, counter })
    }

    fn strict_counter(&self, period: &str, date: Date) -> Arc<Counter> {
        let start = self.shared.text.zoned(self.reset.first_day(date).into()).as_ref().and_then(unix_ms);
        let lowest_id = self.numbers.lowest_id(start.unwrap_or(0), self.profile.share.first());
        let mark = PeriodMark { shared: self.shared.clone(), period: period.to_owned(), lowest_id, is_backdated: true };
        let leasing = SequenceSettings { is_strict: true, ..self.profile.leasing };
        let profile = Profile { leasing, share: self.profile.share, ..Profile::default() };
        Arc::new(Counter::new(&self.context, &self.name, &profile, mark))
    }
}

/// None before 1970.
fn unix_ms(time: &ZonedDateTime) -> Option<u64> {
    time.timestamp().as_millisecond().try_into().ok()
}
