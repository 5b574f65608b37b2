//! What a buffer needs from the sequence that owns it.

use std::time::{Duration, Instant};

use super::Outage;
use super::sync::AtomicU64;
use crate::config::SequenceSettings;
use crate::error::Result;

/// A sequence, or a test that stands in for one. Its methods are called under the buffer's lock, so
/// they must neither wait nor call back.
pub trait Owner {
    fn name(&self) -> &str;
    /// While the generator is suspended, these say `order=strict`, so that nothing is buffered.
    fn settings(&self) -> SequenceSettings;
    /// The longest that a call may wait.
    fn timeout(&self) -> Duration;
    fn now(&self) -> Instant;
    /// A random number from 0 to 1.
    fn jitter(&self) -> f64;
    fn is_closed(&self) -> bool;
    fn is_suspended(&self) -> bool;
    /// Called after each visit to the store, before any caller is answered. No lock is held, so this one may wait.
    fn leave_store(&self);
    /// Names the store in a message.
    fn describe_store(&self) -> String;
    /// The back-off that this sequence shares with the others of its generator.
    fn outage(&self) -> &Outage;
    /// The end of the last lease. It outlives the buffer, so that a forked child starts above it.
    fn floor(&self) -> &AtomicU64;
    /// Has the refill run soon on another thread, and returns the event's number.
    fn submit_refill(&self, request: RefillRequest) -> Result<u64>;
    /// Tells a queued prefetch that a caller now waits for it.
    fn promote_refill(&self, number: u64, request: RefillRequest);
    /// Starts more threads if refills have been queued for too long. A waiting caller calls this repeatedly,
    /// since other sequences may be holding up every thread.
    fn hurry(&self);
    /// Has [`super::Buffer::check`] called periodically, until it returns false.
    fn watch(&self);
    /// Brings the next periodic check forward to `time`.
    fn check_by(&self, time: Instant);
}

/// What the owner needs to know in order to schedule a refill.
#[derive(Clone, Copy)]
pub struct RefillRequest {
    /// Whether a caller is waiting for it.
    pub is_awaited: bool,
    /// Whether this sequence's claims have been failing slowly, as on a locked row.
    pub may_hang: bool,
}
