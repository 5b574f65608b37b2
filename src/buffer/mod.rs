//! One process's double buffer for one sequence: the calls that take from it and wait on it.

mod caution;
mod claims;
mod outage;
mod segment;
mod state;
mod stock;

use std::sync::Arc;
use std::sync::atomic::Ordering::{Acquire, Release};
use std::time::Instant;

pub use outage::Outage;
pub use segment::Tripped;
pub use state::Want;

use crate::error::{Error, ErrorKind, Result};
use crate::lease::Lease;
use crate::policy::{self, RateMeter};
use crate::settings::Settings;
use crate::stats::SequenceStats;
use crate::sync::{AtomicU64, Condvar, Mutex, MutexGuard, lock, wait};
use segment::Segment;
use state::{Refill, State, Waiter};

/// What a buffer needs from around it. All of it is called under the buffer's lock.
pub trait Owner {
    fn name(&self) -> &str;
    fn settings(&self) -> &Settings;
    fn now(&self) -> Instant;
    /// A random number from 0 to 1.
    fn jitter(&self) -> f64;
    fn is_closed(&self) -> bool;
    /// Names the store in a message.
    fn describe_store(&self) -> String;
    /// The back-off that this sequence shares with the others of its generator.
    fn outage(&self) -> &Outage;
    /// The end of the last lease. It outlives the buffer, so that a forked child starts above it.
    fn floor(&self) -> &AtomicU64;
    /// Has [`Buffer::refill`] called soon on another thread, and returns the event's number.
    fn submit_refill(&self, request: RefillRequest) -> Result<u64>;
    /// Tells a queued prefetch that a caller now waits for it.
    fn promote_refill(&self, number: u64);
    /// Called again and again by a caller that waits, in case other sequences hold up every thread.
    fn hurry(&self);
    /// Has [`Buffer::check`] called periodically, until it returns false.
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

#[repr(C)]
pub struct Buffer {
    segment: Segment,
    /// Shared with cursors, whose blocks are good for one epoch.
    epoch: Arc<AtomicU64>,
    state: Mutex<State>,
    answered: Condvar,
}

impl Buffer {
    pub fn new(owner: &impl Owner) -> Self {
        Self {
            segment: Segment::new(),
            epoch: Arc::new(AtomicU64::new(0)),
            state: Mutex::new(State::new(owner.settings(), owner.now())),
            answered: Condvar::new(),
        }
    }

    /// The hot path. An error goes on to [`Buffer::finish_take`].
    #[inline(always)]
    pub fn take(&self) -> Result<u64, Tripped> {
        self.segment.take()
    }

    /// Without a deadline, this and the calls below never wait.
    pub fn finish_take(&self, owner: &impl Owner, tripped: Tripped, deadline: Option<Instant>) -> Result<u64> {
        let mut state = lock(&self.state);
        if let Some(id) = tripped.kept() {
            self.note_draw(owner, &mut state);
            return Ok(id);
        }
        if tripped.was_tried() {
            state.stock.count_miss();
        }
        self.serve(owner, state, Want::Ids(1), deadline)
    }

    /// Takes from `least` to `most` contiguous IDs, if the live segment has them.
    pub fn take_many(&self, owner: &impl Owner, least: u64, most: u64) -> Option<Lease> {
        let taken = self.segment.take_many(least, most)?;
        if self.segment.is_tripped_by(taken.end) {
            self.note_draw(owner, &mut lock(&self.state));
        }
        Some(taken)
    }

    pub fn request(&self, owner: &impl Owner, want: Want, deadline: Option<Instant>) -> Result<u64> {
        self.serve(owner, lock(&self.state), want, deadline)
    }

    /// Takes up to `most` IDs for a cursor that has used up `spent`, and says in which epoch.
    pub fn take_block(
        &self,
        owner: &impl Owner,
        spent: u64,
        most: u64,
        deadline: Option<Instant>,
    ) -> Result<(Lease, u64)> {
        let mut state = lock(&self.state);
        let epoch = self.epoch.load(Acquire);
        // The first ID of a block is used at once, so it never counts as held.
        state.in_cursors = state.in_cursors.saturating_sub(spent.saturating_sub(1));
        if let Some(block) = self.segment.take_many(1, most) {
            state.in_cursors += block.len() - 1;
            if self.segment.is_tripped_by(block.end) {
                self.note_draw(owner, &mut state);
            }
            return Ok((block, epoch));
        }
        let id = self.serve(owner, state, Want::Ids(1), deadline)?;
        Ok((Lease { start: id - 1, end: id }, epoch))
    }

    pub fn epoch(&self) -> &Arc<AtomicU64> {
        &self.epoch
    }

    /// For a draw that got its IDs, but from beyond the tripwire.
    fn note_draw(&self, owner: &impl Owner, state: &mut State) {
        state.in_use = true;
        self.refill_if_due(owner, state);
    }

    fn serve(
        &self,
        owner: &impl Owner,
        mut state: MutexGuard<'_, State>,
        want: Want,
        deadline: Option<Instant>,
    ) -> Result<u64> {
        if owner.is_closed() {
            return Err(Error::closed());
        }
        if let Want::Ids(count) = want {
            state.in_use = true;
            let served = state.try_serve(&self.segment, owner.settings(), count);
            state.stock.open(&self.segment);
            if let Some(served) = served {
                self.refill_if_due(owner, &mut state);
                return served;
            }
        }
        match deadline {
            Some(deadline) => self.await_answer(owner, state, want, deadline),
            None => {
                self.refill_if_due(owner, &mut state);
                let is_refused = std::mem::take(&mut state.refusal_is_unreported);
                Err(state.last_error.clone().filter(|_| is_refused).unwrap_or_else(|| {
                    without_lease(owner, &state, ErrorKind::WouldBlock, "this call may not wait for the store")
                }))
            }
        }
    }

    fn await_answer(
        &self,
        owner: &impl Owner,
        mut state: MutexGuard<'_, State>,
        want: Want,
        deadline: Instant,
    ) -> Result<u64> {
        let (ticket, began) = (state.next_ticket, owner.now());
        state.next_ticket += 1;
        state.waiters.push_back(Waiter { ticket, want });
        state.counters.stalls += u64::from(matches!(want, Want::Ids(_)));
        let answer = loop {
            if let Some(answer) = state.collect_answer(ticket) {
                break answer;
            }
            let now = owner.now();
            if now >= deadline {
                state.waiters.retain(|waiter| waiter.ticket != ticket);
                let waited = format!("no lease within {:?}", owner.settings().timeout);
                break Err(without_lease(owner, &state, ErrorKind::Unavailable, &waited));
            }
            let patience = policy::patience(owner.settings());
            if now - began >= patience {
                owner.hurry();
            }
            let retry = self.refill_if_due(owner, &mut state);
            let wake = retry.unwrap_or(deadline).min(deadline).min(now + patience / 2);
            if state.answers.iter().all(|(answered, _)| *answered != ticket) {
                state = wait(&self.answered, state, wake.saturating_duration_since(now));
            }
        };
        if matches!(want, Want::Ids(_)) {
            state.counters.stall_time += owner.now() - began;
        }
        answer
    }

    /// The periodic check: follows the rate, prefetches if the buffers are low, and retries after a
    /// failure. Returns false once the sequence is idle; its next draw has it watched again.
    pub fn check(&self, owner: &impl Owner) -> bool {
        let mut state = lock(&self.state);
        let taken = state.stock.taken(&self.segment);
        let was_drawn_from = std::mem::replace(&mut state.taken_at_last_check, taken) != taken;
        let awaits_retry = self.refill_if_due(owner, &mut state).is_some();
        state.is_watched = was_drawn_from || awaits_retry;
        if !state.is_watched {
            state.trip_on_next_draw(&self.segment);
        }
        state.is_watched
    }

    /// Stops prefetching and retrying until the next draw. What is buffered stays.
    pub fn rest(&self) {
        lock(&self.state).in_use = false;
    }

    /// Drops every buffered ID and any lease in flight. Callers that wait go on waiting.
    pub fn discard(&self, owner: &impl Owner) {
        self.start_epoch(owner, &mut lock(&self.state));
    }

    /// The owner must already say that it is closed.
    pub fn close(&self, owner: &impl Owner) {
        let mut state = lock(&self.state);
        state.answer_waiters(|_, _| Some(Err(Error::closed())));
        self.start_epoch(owner, &mut state);
        self.answered.notify_all();
    }

    fn start_epoch(&self, owner: &impl Owner, state: &mut State) {
        state.stock.clear(&self.segment);
        self.epoch.fetch_add(1, Release);
        state.in_use = state.waiters.iter().any(|waiter| matches!(waiter.want, Want::Ids(_)));
        // Growth starts over, so that a host that discards often burns few IDs each time.
        state.taken_before = state.stock.taken(&self.segment);
        state.in_cursors = 0;
        state.meter = RateMeter::new(owner.now(), state.taken_before);
    }

    pub fn stats(&self, owner: &impl Owner) -> SequenceStats {
        let mut state = lock(&self.state);
        let rate = state.demand(&self.segment, owner.settings(), owner.now()).rate;
        let (live, standby) = (state.stock.live_left(&self.segment), state.stock.standby_left());
        state.counters.issued = state.counters.issued.max(state.stock.taken(&self.segment));
        let counters = state.counters;
        SequenceStats {
            name: owner.name().to_owned(),
            issued: counters.issued,
            live,
            standby,
            mark: state.mark,
            range_left: state.range_left(owner.settings()),
            step: state.step,
            rate,
            runway_seconds: (rate > 0.0).then(|| (live + standby) as f64 / rate),
            waiting: state.waiters.len() as u64,
            refilling: state.refill != Refill::Idle,
            stalls: counters.stalls,
            stall_seconds: counters.stall_time.as_secs_f64(),
            leases: counters.leases,
            lease_seconds: counters.lease_time.as_secs_f64(),
            lease_failures: counters.lease_failures,
            failing: state.failures_in_a_row > 0,
            last_error: state.last_error.clone(),
        }
    }
}

/// The error of a call that ends with no lease. It carries the failure that is to blame, if any is.
fn without_lease(owner: &impl Owner, state: &State, kind: ErrorKind, what_happened: &str) -> Error {
    let own = state.last_error.clone().filter(|_| state.failures_in_a_row > 0);
    let Some(failure) = owner.outage().pause().map(|pause| pause.cause).or(own) else {
        return Error::new(kind, format_args!("{what_happened}: no answer yet from {}", owner.describe_store()));
    };
    let error = Error::new(kind, format_args!("{what_happened}: {}", failure.cause())).with_scope(failure.scope());
    failure.fix().into_iter().fold(error, Error::with_fix)
}
