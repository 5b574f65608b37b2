//! What the executor runs, and what it tells a listener.

use std::time::Duration;

use crate::error::{Error, Result};

/// The kinds of work. The numbers are the C ABI's, so the list is append-only.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum EventType {
    /// A claim that a caller waits for.
    Refill = 1,
    /// A claim for the standby buffer.
    Prefetch = 2,
    /// The periodic look over every sequence in use.
    Check = 3,
    /// The first contact with the stores, as a generator opens. No listener hears it.
    Connect = 4,
}

/// Separate pools keep waiting callers from queueing behind background work, or work that hangs.
#[derive(Clone, Copy, PartialEq)]
pub enum Pool {
    Waiting,
    Background,
    Hanging,
    Periodic,
}

impl EventType {
    pub(super) fn pool(self) -> Pool {
        match self {
            Self::Refill | Self::Connect => Pool::Waiting,
            Self::Prefetch => Pool::Background,
            Self::Check => Pool::Periodic,
        }
    }

    /// Lower runs first.
    pub(super) fn priority(self) -> u8 {
        match self {
            Self::Connect => 0,
            Self::Refill => 1,
            Self::Prefetch => 2,
            Self::Check => 3,
        }
    }
}

impl Pool {
    pub const ALL: [Self; 4] = [Self::Waiting, Self::Background, Self::Hanging, Self::Periodic];

    pub fn name(self) -> &'static str {
        match self {
            Self::Waiting => "idgen-refill",
            Self::Background => "idgen-prefetch",
            Self::Hanging => "idgen-retry",
            Self::Periodic => "idgen-check",
        }
    }

    /// How many threads it keeps, and how many it may have while events queue for too long.
    pub fn threads(self) -> (usize, usize) {
        match self {
            Self::Waiting => (4, 32),
            Self::Background | Self::Hanging => (2, 8),
            Self::Periodic => (1, 1),
        }
    }
}

/// Whether a listener is called before or after the work.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Phase {
    /// The event has left the queue.
    Before = 0,
    /// The work is over, however it ended.
    After = 1,
}

/// One event, as a listener sees it.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Event<'a> {
    /// The kind of work.
    pub event_type: EventType,
    /// Before or after the work.
    pub phase: Phase,
    /// The sequence, or empty if the event is not about one.
    pub name: &'a str,
    /// Rises in order of submission; the same before and after.
    pub number: u64,
    /// How long the event was queued.
    pub queued: Duration,
    /// How long the work took; zero before it.
    pub duration: Duration,
    /// Why the work failed, if it did.
    pub error: Option<&'a Error>,
    /// A fault that the work got past, such as a store that is down while its ledger is up.
    pub warning: Option<&'a Error>,
}

/// Supplies the work of an event; the executor does the rest.
pub trait Handler: Send + Sync {
    fn name(&self) -> &str {
        ""
    }

    /// Whether the work is likely to keep its thread for long. Such work has a pool of its own.
    fn may_hang(&self) -> bool {
        false
    }

    /// Does the work, and may return a warning.
    fn process(&self) -> Result<Option<Error>>;

    /// Called when `process` failed or panicked.
    fn on_failure(&self, _error: &Error) {}
}
