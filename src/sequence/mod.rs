//! A named sequence: the calls on its handle, and what keeps its buffer filled.

mod context;
mod cursor;
pub mod lanes;
mod periodic_check;
mod refill;

use std::ops::RangeInclusive;
use std::sync::Arc;

pub use context::Context;
pub use cursor::Cursor;

use crate::buffer::{AtomicU64, Buffer, UnfinishedTake, Want};
use crate::error::{Error, Result};
use crate::os::PerProcess;

/// A named sequence of one [`Generator`](crate::Generator). Clones are the same sequence, and any
/// number of threads may share one. Once the generator is closed or dropped, calls get `Closed`.
#[derive(Clone)]
pub struct Sequence(Arc<Shared>);

/// A forked child keeps all of this but the buffer, which it makes anew.
struct Shared {
    buffer: PerProcess<Buffer>,
    name: Box<str>,
    /// The end of the last lease.
    floor: AtomicU64,
    context: Arc<Context>,
}

impl Sequence {
    pub(crate) fn new(context: Arc<Context>, name: &str) -> Self {
        Self(Arc::new(Shared { buffer: PerProcess::default(), name: name.into(), floor: AtomicU64::new(0), context }))
    }

    /// The sequence's name.
    #[inline]
    pub fn name(&self) -> &str {
        &self.0.name
    }

    /// The next ID. Waits, for at most `timeout`, only when the buffers are empty.
    #[inline]
    pub fn next(&self) -> Result<i64> {
        self.take().or_else(|unfinished| self.finish_take(unfinished, true))
    }

    /// The next ID, or `WouldBlock` with a refill on its way. Never waits.
    #[inline]
    pub fn try_next(&self) -> Result<i64> {
        self.take().or_else(|unfinished| self.finish_take(unfinished, false))
    }

    /// Takes `count` contiguous IDs, all or none.
    pub fn reserve(&self, count: i64) -> Result<RangeInclusive<i64>> {
        self.take_many(count, count, true)
    }

    /// Like [`Sequence::reserve`], but gets `WouldBlock` instead of waiting. The refill that it
    /// starts is an ordinary one, so a count above the step may need `reserve` itself.
    pub fn try_reserve(&self, count: i64) -> Result<RangeInclusive<i64>> {
        self.take_many(count, count, false)
    }

    /// Takes from 1 to `most` contiguous IDs, and waits only when the buffers are empty.
    pub fn reserve_up_to(&self, most: i64) -> Result<RangeInclusive<i64>> {
        self.take_many(1, most, true)
    }

    /// Raises the sequence so that this generator and every later lease issue only IDs above
    /// `floor`. Never lowers it, and creates it if need be. Buffered IDs are dropped on success.
    pub fn advance(&self, floor: i64) -> Result<()> {
        // A floor above `max_id` is more likely a slip than a wish to end the sequence.
        let max_id = self.context().sequence_settings.max_id;
        let wrong = || Error::invalid(format_args!("the floor must be from 0 to max_id ({max_id}), not {floor}"));
        let floor = u64::try_from(floor).ok().filter(|&floor| floor <= max_id).ok_or_else(wrong)?;
        self.request(Want::Floor(floor), true).map(drop)
    }

    /// A cursor for one thread that draws very many IDs.
    pub fn cursor(&self) -> Result<Cursor> {
        self.0.context.ensure_open()?;
        Ok(Cursor::new(self.clone()))
    }

    /// The hot path. An error holds what [`Sequence::finish_take`] needs.
    #[inline(always)]
    pub(crate) fn take(&self) -> Result<i64, UnfinishedTake> {
        self.0.buffer.get().ok_or(UnfinishedTake::UNTRIED)?.take().map(|id| id as i64)
    }

    #[cold]
    pub(crate) fn finish_take(&self, unfinished: UnfinishedTake, may_wait: bool) -> Result<i64> {
        let deadline = self.0.context.deadline().filter(|_| may_wait);
        self.buffer().finish_take(self, unfinished, deadline).map(|id| id as i64).map_err(|error| self.with_name(error))
    }

    fn take_many(&self, least: i64, most: i64, may_wait: bool) -> Result<RangeInclusive<i64>> {
        if most < 1 {
            return Err(Error::invalid(format_args!("the count to reserve must be at least 1, not {most}")));
        }
        if let Some(taken) = self.buffer().take_many(self, least as u64, most as u64) {
            return Ok(taken.start as i64 + 1..=taken.end as i64);
        }
        let first = self.request(Want::Ids(least as u64), may_wait)? as i64;
        Ok(first..=first + (least - 1))
    }

    fn request(&self, want: Want, may_wait: bool) -> Result<u64> {
        let deadline = self.0.context.deadline().filter(|_| may_wait);
        self.buffer().request(self, want, deadline).map_err(|error| self.with_name(error))
    }

    /// Puts the sequence's name in front of an error's message.
    pub(crate) fn with_name(&self, error: Error) -> Error {
        error.at(format_args!("sequence {:?}", self.name()))
    }

    pub(crate) fn context(&self) -> &Context {
        &self.0.context
    }

    pub(crate) fn buffer(&self) -> &Buffer {
        self.0.buffer.get_or_make(|| Buffer::new(self))
    }

    /// Runs `visit` if this process has used the sequence.
    pub(crate) fn if_used<T>(&self, visit: impl FnOnce(&Buffer) -> T) -> Option<T> {
        self.0.buffer.get().map(visit)
    }
}

impl std::fmt::Debug for Sequence {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_tuple("Sequence").field(&self.name()).finish()
    }
}
