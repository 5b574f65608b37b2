//! The handle of a named sequence.

use std::ops::RangeInclusive;
use std::sync::Arc;
use std::time::Instant;

use crate::buffer::{Buffer, Outage, Owner, RefillRequest, Tripped, Want};
use crate::cursor::Cursor;
use crate::engine::Engine;
use crate::error::{Error, Result};
use crate::executor::EventType;
use crate::handlers::Refill;
use crate::os::PerProcess;
use crate::random;
use crate::settings::Settings;
use crate::sync::AtomicU64;

/// A named sequence of one [`Generator`](crate::Generator). Clones are the same sequence, and any
/// number of threads may share one. Once the generator is closed or dropped, calls get `Closed`.
#[derive(Clone)]
pub struct Sequence(Arc<Shared>);

/// The part of a sequence that a forked child keeps.
struct Shared {
    buffer: PerProcess<Buffer>,
    name: Box<str>,
    floor: AtomicU64,
    engine: Arc<Engine>,
}

impl Sequence {
    pub(crate) fn new(engine: Arc<Engine>, name: &str) -> Self {
        Self(Arc::new(Shared { buffer: PerProcess::default(), name: name.into(), floor: AtomicU64::new(0), engine }))
    }

    /// The sequence's name.
    #[inline]
    pub fn name(&self) -> &str {
        &self.0.name
    }

    /// The next ID. Waits, for at most `timeout`, only when the buffers are empty.
    #[inline]
    pub fn next(&self) -> Result<i64> {
        self.take().or_else(|tripped| self.finish_take(tripped, true))
    }

    /// The next ID, or `WouldBlock` with a refill on its way. Never waits.
    #[inline]
    pub fn try_next(&self) -> Result<i64> {
        self.take().or_else(|tripped| self.finish_take(tripped, false))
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
        let floor = self.0.engine.settings.checked_floor(floor)?;
        self.request(Want::Floor(floor), true).map(drop)
    }

    /// A cursor for one thread that draws very many IDs.
    pub fn cursor(&self) -> Result<Cursor> {
        self.0.engine.ensure_open()?;
        Ok(Cursor::new(self.clone()))
    }

    /// The hot path. An error holds what [`Sequence::finish_take`] needs.
    #[inline(always)]
    pub(crate) fn take(&self) -> Result<i64, Tripped> {
        self.0.buffer.get().ok_or(Tripped::UNTRIED)?.take().map(|id| id as i64)
    }

    #[cold]
    pub(crate) fn finish_take(&self, tripped: Tripped, may_wait: bool) -> Result<i64> {
        let deadline = self.0.engine.deadline().filter(|_| may_wait);
        self.buffer().finish_take(self, tripped, deadline).map(|id| id as i64).map_err(|error| self.explain(error))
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
        let deadline = self.0.engine.deadline().filter(|_| may_wait);
        self.buffer().request(self, want, deadline).map_err(|error| self.explain(error))
    }

    /// Puts the sequence's name in front of an error's message.
    pub(crate) fn explain(&self, error: Error) -> Error {
        error.at(format_args!("sequence {:?}", self.name()))
    }

    pub(crate) fn engine(&self) -> &Engine {
        &self.0.engine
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

impl Owner for Sequence {
    fn name(&self) -> &str {
        &self.0.name
    }

    fn settings(&self) -> &Settings {
        &self.0.engine.settings
    }

    fn now(&self) -> Instant {
        Instant::now()
    }

    fn jitter(&self) -> f64 {
        random::fraction()
    }

    fn is_closed(&self) -> bool {
        self.0.engine.is_closed()
    }

    fn floor(&self) -> &AtomicU64 {
        &self.0.floor
    }

    fn describe_store(&self) -> String {
        self.0.engine.store.describe()
    }

    fn outage(&self) -> &Outage {
        self.0.engine.outage()
    }

    fn submit_refill(&self, request: RefillRequest) -> Result<u64> {
        let event_type = if request.is_awaited { EventType::Refill } else { EventType::Prefetch };
        let number = self.0.engine.executor().submit(event_type, Refill::new(self.clone(), request.may_hang))?;
        self.0.engine.start_checks();
        Ok(number)
    }

    fn hurry(&self) {
        self.0.engine.executor().add_threads_for_overdue_events();
    }

    fn watch(&self) {
        self.0.engine.watch([self.clone()]);
    }

    fn promote_refill(&self, number: u64) {
        self.0.engine.executor().promote(number, EventType::Prefetch, EventType::Refill);
    }

    fn check_by(&self, time: Instant) {
        self.0.engine.executor().check_by(time);
    }
}
