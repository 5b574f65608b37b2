//! One call on a sequence, and how it waits.

use std::any::Any;
use std::cell::{Cell, OnceCell};
use std::sync::Arc;
use std::task::Waker;
use std::time::{Duration, Instant};

use super::Sequence;
use crate::buffer::{Task, Wait};
use crate::error::Result;

/// One call on a sequence. However many times it has to wait, it has one `timeout` in all.
pub struct Call<'a> {
    pub sequence: &'a Sequence,
    may_wait: bool,
    deadline: OnceCell<Option<Instant>>,
    progress: Option<&'a Progress>,
}

/// The state of a call that runs in a `Queue`, without a thread of its own. Such a call pauses by returning, and
/// is later made again from its start, so whatever it must not repeat is kept here.
pub struct Progress {
    pub(super) task: Task,
    pub(super) deadline: Instant,
    filled: Cell<Option<usize>>,
    remembered: OnceCell<Arc<dyn Any + Send + Sync>>,
}

impl Progress {
    pub(super) fn new(waker: Waker, deadline: Instant) -> Self {
        Self { task: Task::new(waker), deadline, filled: Cell::new(None), remembered: OnceCell::new() }
    }
}

impl<'a> Call<'a> {
    pub(super) fn new(sequence: &'a Sequence, may_wait: bool) -> Self {
        Self { sequence, may_wait, deadline: OnceCell::new(), progress: None }
    }

    pub(super) fn without_a_thread(sequence: &'a Sequence, progress: &'a Progress) -> Self {
        Self { sequence, may_wait: true, deadline: Some(progress.deadline).into(), progress: Some(progress) }
    }

    /// When the call must end, or None if it may not wait. It is worked out on first use, so a call that never
    /// asks reads no clock.
    pub fn deadline(&self) -> Option<Instant> {
        *self.deadline.get_or_init(|| self.sequence.context().deadline().filter(|_| self.may_wait))
    }

    pub fn wait(&self) -> Option<Wait<'a>> {
        self.deadline().map(|deadline| Wait { deadline, task: self.progress.map(|progress| &progress.task) })
    }

    pub fn has_a_thread(&self) -> bool {
        self.progress.is_none()
    }

    /// Whether the call has paused while in line for a lease. It must then return to the line before it does
    /// anything else.
    #[inline]
    pub fn is_in_line(&self) -> bool {
        self.progress.is_some_and(|progress| progress.task.is_in_line())
    }

    /// Sleeps for `time`. A call without a thread gets an error instead, which it must return in order to pause.
    pub fn pause(&self, time: Duration) -> Result<()> {
        if let Some(progress) = self.progress {
            return Err(progress.task.pause_until(Instant::now() + time));
        }
        std::thread::sleep(time);
        Ok(())
    }

    /// What a `fill` gave to [`Call::note_filled`] before it paused.
    pub fn filled(&self) -> Option<usize> {
        self.progress?.filled.get()
    }

    pub fn note_filled(&self, count: usize) {
        self.progress.inspect(|progress| progress.filled.set(Some(count)));
    }

    /// For a call without a thread, runs `find` once and gives the same value each time that the call resumes.
    /// None for other calls.
    pub fn remember<T: Any + Send + Sync>(&self, find: impl FnOnce() -> Arc<T>) -> Option<&'a T> {
        self.progress?.remembered.get_or_init(|| find()).downcast_ref()
    }
}
