//! The two ways in which a caller waits for a lease: asleep on its thread, or as a task.

use std::cell::Cell;
use std::task::Waker;
use std::time::Instant;

use crate::error::{Error, ErrorKind};

/// How a call waits, and until when.
#[derive(Clone, Copy)]
pub struct Wait<'a> {
    pub deadline: Instant,
    /// Without one, the thread sleeps.
    pub task: Option<&'a Task>,
}

/// A caller that waits without blocking a thread. Where a thread would sleep, the task's call returns, and is
/// made again later. The task keeps its place in line meanwhile.
pub struct Task {
    /// Says that the call should be made again now.
    pub(super) waker: Waker,
    pub(super) place: Cell<Option<Place>>,
    resume_by: Cell<Option<Instant>>,
}

/// A caller's place in the line for a lease.
#[derive(Clone, Copy)]
pub struct Place {
    pub ticket: u64,
    pub since: Instant,
}

impl Task {
    pub fn new(waker: Waker) -> Self {
        Self { waker, place: Cell::new(None), resume_by: Cell::new(None) }
    }

    /// Whether the task has a place in line. If it has, its call must go straight back there, since that is where
    /// its answer arrives.
    pub fn is_in_line(&self) -> bool {
        self.place.get().is_some()
    }

    /// Asks to be resumed at `time` at the latest. The error only unwinds the call, and no user sees it.
    pub fn pause_until(&self, time: Instant) -> Error {
        self.resume_by.set(Some(time));
        Error::new(ErrorKind::WouldBlock, "the task has paused")
    }

    /// If the last call paused instead of finishing, the time by which to make it again.
    pub fn take_pause(&self) -> Option<Instant> {
        self.resume_by.take()
    }
}
