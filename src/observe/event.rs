//! What a listener is told.

use std::time::Duration;

use crate::error::Error;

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
    /// A fault that the work got past, such as a front store that is down while its ledger is up.
    pub warning: Option<&'a Error>,
}
