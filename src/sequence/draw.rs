//! The paths that a call takes: to the sequence's buffer, or to the source of its kind.

use super::{Call, Sequence};
use crate::buffer::{UnfinishedTake, Want, Words};
use crate::error::{Error, Result};
use crate::lease::Lease;

impl Sequence {
    /// The hot path of a plain counter. An error holds what [`Sequence::finish_take`] needs.
    #[inline(always)]
    pub(crate) fn take(&self) -> Result<i64, UnfinishedTake> {
        self.0.buffer.get().ok_or(UnfinishedTake::UNTRIED)?.take().map(|id| id as i64)
    }

    /// The hot path of the other kinds. They have no buffer, so [`Sequence::take`] sends them here
    /// without a test of its own.
    #[inline(always)]
    pub(crate) fn take_from_source(&self) -> Option<i64> {
        self.source()?.take().map(|id| id as i64)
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
        self.take().map(|id| id as u64).or_else(|unfinished| self.finish(unfinished, call))
    }

    fn finish(&self, unfinished: UnfinishedTake, call: &Call<'_>) -> Result<u64> {
        match self.source() {
            Some(source) => source.next(call),
            None => self.buffer().finish_take(self, unfinished, call.deadline()).map_err(|error| self.with_name(error)),
        }
    }

    pub(crate) fn draw_text(&self, may_wait: bool) -> Result<String> {
        let call = Call::new(self, may_wait);
        match self.source() {
            Some(source) => source.next_text(&call),
            None => self.draw(&call).map(|id| self.print(id)),
        }
    }

    /// Takes from `least` to `most` contiguous IDs from the buffer.
    pub(crate) fn draw_run(&self, least: u64, most: u64, call: &Call<'_>) -> Result<Lease> {
        if let Some(taken) = self.buffer().take_many(self, least, most) {
            return Ok(taken);
        }
        let start = self.request(Want::Ids(least), call)? - 1;
        Ok(Lease { start, end: start + least })
    }

    pub(crate) fn request(&self, want: Want, call: &Call<'_>) -> Result<u64> {
        self.buffer().request(self, want, call.deadline()).map_err(|error| self.with_name(error))
    }

    pub(super) fn print(&self, id: u64) -> String {
        match self.printer() {
            Some(printer) => printer.print(id, &self.context().clock),
            None => itoa::Buffer::new().format(id).to_owned(),
        }
    }

    pub(super) fn print_all(&self, ids: &[i64]) -> Vec<String> {
        ids.iter().map(|&id| self.print(id as u64)).collect()
    }

    /// Puts the sequence's name in front of an error's message.
    pub(crate) fn with_name(&self, error: Error) -> Error {
        error.at(format_args!("sequence {:?}", self.name()))
    }
}
