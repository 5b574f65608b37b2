//! The paths that a call takes: to the sequence's buffer, or to the source of its kind.

use std::ops::RangeInclusive;

use super::{Call, Sequence};
use crate::buffer::{UnfinishedTake, Want, Words};
use crate::error::{Error, Result};
use crate::lease::Lease;
use crate::text;

impl Sequence {
    /// The hot path of a plain counter. An error holds what [`Sequence::finish_take`] needs.
    #[inline(always)]
    pub(crate) fn take(&self) -> Result<i64, UnfinishedTake> {
        self.0.buffer.get().ok_or(UnfinishedTake::UNTRIED)?.take().map(|id| id as i64)
    }

    /// The hot path of the other kinds. They have no buffer, so [`Sequence::take`] fails for them and the caller
    /// comes here. A plain counter thus pays for no test of its kind.
    #[inline(always)]
    pub(crate) fn take_from_source(&self, unfinished: UnfinishedTake) -> Result<i64, UnfinishedTake> {
        self.source().ok_or(unfinished)?.take().map(|id| id as i64)
    }

    /// The words of this process's hot path, if a binding may run it in its own language.
    pub(crate) fn words(&self) -> Option<Words> {
        self.source().map_or_else(|| Some(self.buffer().words()), |source| source.words())
    }

    #[cold]
    pub(crate) fn finish_take(&self, unfinished: UnfinishedTake, may_wait: bool) -> Result<i64> {
        self.finish(unfinished, &Call::new(self, may_wait)).map(|id| id as i64)
    }

    pub(crate) fn draw(&self, call: &Call<'_>) -> Result<u64> {
        if call.is_in_line() && self.source().is_none() {
            return self.request(Want::Ids(1), call);
        }
        self.take().map(|id| id as u64).or_else(|unfinished| self.finish(unfinished, call))
    }

    pub(crate) fn finish(&self, unfinished: UnfinishedTake, call: &Call<'_>) -> Result<u64> {
        match self.source() {
            Some(source) => source.finish(call, unfinished),
            None => self.buffer().finish_take(self, unfinished, call.wait()).map_err(|error| self.with_name(error)),
        }
    }

    /// Writes the next text to `out`, and gives its length. Nothing is allocated on the way.
    #[inline]
    pub(crate) fn draw_text(&self, may_wait: bool, out: &mut [u8]) -> Result<usize> {
        self.write_next(&Call::new(self, may_wait), out)
    }

    pub(super) fn text_for(&self, call: &Call<'_>) -> Result<String> {
        text::to_string(|out| self.write_next(call, out))
    }

    #[inline]
    fn write_next(&self, call: &Call<'_>, out: &mut [u8]) -> Result<usize> {
        match self.source() {
            Some(source) => source.next_text(call, out),
            None => self.write(self.draw(call)?, out),
        }
    }

    pub(super) fn fill_for(&self, call: &Call<'_>, ids: &mut [i64]) -> Result<()> {
        match (self.source(), ids.len() as u64) {
            (_, 0) => self.context().ensure_open(),
            (Some(source), _) => source.fill(call, ids),
            (None, count) => {
                let run = self.draw_run(count, count, call)?;
                ids.iter_mut().zip(run.start + 1..).for_each(|(id, next)| *id = next as i64);
                Ok(())
            }
        }
    }

    pub(super) fn reserve_for(&self, call: &Call<'_>, least: i64, most: i64) -> Result<RangeInclusive<i64>> {
        if most < 1 {
            return Err(Error::invalid(format_args!("the count to reserve must be at least 1, not {most}")));
        }
        if self.source().is_some() {
            let error = Error::invalid("its IDs are not contiguous, so they cannot be reserved");
            return Err(self.with_name(error.with_fix("use fill (take in Python), or next_text if they are text")));
        }
        let run = self.draw_run(least as u64, most as u64, call)?;
        Ok(run.start as i64 + 1..=run.end as i64)
    }

    pub(super) fn reserve_up_to_for(&self, call: &Call<'_>, most: i64) -> Result<RangeInclusive<i64>> {
        match self.source() {
            Some(_) if most >= 1 => self.draw(call).map(|id| id as i64..=id as i64),
            _ => self.reserve_for(call, 1, most),
        }
    }

    pub(super) fn advance_for(&self, call: &Call<'_>, floor: i64) -> Result<()> {
        // A floor above `max_id` is more likely a mistake than an attempt to end the sequence.
        let max_id = self.profile().leasing.max_id;
        let wrong = || Error::invalid(format_args!("the floor must be from 0 to max_id ({max_id}), not {floor}"));
        let floor = u64::try_from(floor).ok().filter(|&floor| floor <= max_id).ok_or_else(wrong)?;
        match self.source() {
            Some(source) => source.advance(call, floor),
            None => self.request(Want::Floor(floor), call).map(drop),
        }
    }

    /// Takes from `least` to `most` contiguous IDs from the buffer.
    pub(crate) fn draw_run(&self, least: u64, most: u64, call: &Call<'_>) -> Result<Lease> {
        if !call.is_in_line()
            && let Some(taken) = self.buffer().take_many(self, least, most)
        {
            return Ok(taken);
        }
        let start = self.request(Want::Ids(least), call)? - 1;
        Ok(Lease { start, end: start + least })
    }

    pub(crate) fn request(&self, want: Want, call: &Call<'_>) -> Result<u64> {
        self.buffer().request(self, want, call.wait()).map_err(|error| self.with_name(error))
    }

    pub(super) fn write(&self, id: u64, out: &mut [u8]) -> Result<usize> {
        match self.printer() {
            Some(printer) => printer.write(id, &self.context().clock, out),
            None => text::copy(itoa::Buffer::new().format(id), out),
        }
    }

    pub(super) fn print_all(&self, ids: &[i64]) -> Result<Vec<String>> {
        ids.iter().map(|&id| text::to_string(|out| self.write(id as u64, out))).collect()
    }

    /// Puts the sequence's name in front of an error's message.
    pub(crate) fn with_name(&self, error: Error) -> Error {
        error.at(format_args!("sequence {:?}", self.name()))
    }
}
