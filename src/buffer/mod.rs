//! One process's double buffer for one sequence.
//!
//! Callers count through the live segment, and a second lease, the standby, is fetched before that runs out. This
//! file has the calls that take IDs. A buffer knows no store and no thread: it asks its [`Owner`] for a refill,
//! and the owner then runs [`Buffer::refill`]. The waiting and the back-off are in `refilled.rs`, because
//! `kind=time` uses them too.

mod caution;
mod claims;
mod manual_owner;
mod outage;
mod owner;
pub mod policy;
#[cfg(test)]
mod races;
mod refilled;
mod refills;
mod segment;
mod state;
mod stats;
mod stock;
pub mod sync;
mod wait;
mod words;

use std::sync::Arc;
use std::sync::atomic::Ordering::{Acquire, Release};

pub use caution::Limit;
pub use manual_owner::ManualOwner;
pub use outage::Outage;
pub use owner::{Owner, RefillRequest};
pub use refilled::Refilled;
pub use refills::{Refills, Want, WithRefills};
pub use segment::{Segment, UnfinishedTake};
pub use sync::AtomicU64;
pub use wait::{Task, Wait};
pub use words::Words;

use crate::error::{Error, ErrorKind, Result};
use crate::lease::Lease;
use policy::RateMeter;
use state::State;
use sync::{Condvar, Mutex, MutexGuard, lock};

// The segment comes first, so that the hot path's words lie beside the check for a fork.
#[repr(C)]
pub struct Buffer {
    segment: Segment,
    /// Rises each time that a discard, an `advance` or a close drops the buffered IDs. A cursor whose block is
    /// from an earlier generation must drop it too.
    generation: Arc<AtomicU64>,
    state: Mutex<State>,
    /// Wakes the callers that wait for a lease.
    answered: Condvar,
}

impl Buffer {
    pub fn new(owner: &impl Owner) -> Self {
        Self {
            segment: Segment::new(),
            generation: Arc::new(AtomicU64::new(0)),
            state: Mutex::new(State::new(&owner.settings(), owner.now())),
            answered: Condvar::new(),
        }
    }

    /// The hot path. If it cannot finish, the caller goes on to [`Buffer::finish_take`].
    #[inline(always)]
    pub fn take(&self) -> Result<u64, UnfinishedTake> {
        self.segment.take()
    }

    /// For a binding that does what [`Buffer::take`] does in its own language.
    pub fn words(&self) -> Words {
        Words::Counter(&self.segment)
    }

    /// The slow path of a draw. Without a `Wait`, this and the calls below never wait.
    pub fn finish_take(&self, owner: &impl Owner, unfinished: UnfinishedTake, wait: Option<Wait<'_>>) -> Result<u64> {
        let mut state = lock(&self.state);
        if let Some(id) = unfinished.kept() {
            self.note_draw(owner, &mut state);
            return Ok(id);
        }
        if unfinished.was_tried() {
            state.stock.count_miss();
        }
        self.serve(owner, state, Want::Ids(1), wait)
    }

    /// Takes from `least` to `most` contiguous IDs, if the live segment has them.
    pub fn take_many(&self, owner: &impl Owner, least: u64, most: u64) -> Option<Lease> {
        let taken = self.segment.take_many(least, most)?;
        if self.segment.is_past_fast_limit(taken.end) {
            self.note_draw(owner, &mut lock(&self.state));
        }
        Some(taken)
    }

    /// Takes several IDs or raises the mark, and waits for the store if need be. Returns the first ID.
    pub fn request(&self, owner: &impl Owner, want: Want, wait: Option<Wait<'_>>) -> Result<u64> {
        self.serve(owner, lock(&self.state), want, wait)
    }

    /// Takes a block of up to `most` IDs for a cursor, and returns it with its generation. `spent` is the size of
    /// the cursor's previous block.
    pub fn take_block(
        &self,
        owner: &impl Owner,
        spent: u64,
        most: u64,
        wait: Option<Wait<'_>>,
    ) -> Result<(Lease, u64)> {
        let mut state = lock(&self.state);
        let generation = self.generation.load(Acquire);
        // The first ID of a block is used at once, so it never counts as held.
        state.in_cursors = state.in_cursors.saturating_sub(spent.saturating_sub(1));
        if let Some(block) = self.segment.take_many(1, most) {
            state.in_cursors += block.len() - 1;
            if self.segment.is_past_fast_limit(block.end) {
                self.note_draw(owner, &mut state);
            }
            return Ok((block, generation));
        }
        let id = self.serve(owner, state, Want::Ids(1), wait)?;
        Ok((Lease { start: id - 1, end: id }, generation))
    }

    /// The generation counter, which cursors keep a reference to. It is unrelated to the `epoch` of `kind=time`.
    pub fn epoch(&self) -> &Arc<AtomicU64> {
        &self.generation
    }

    /// Fills the buffer before its first draw. `stock` comes from [`policy::stock_for_later`].
    pub fn prefetch(&self, owner: &impl Owner, stock: (u64, u64)) {
        let mut state = lock(&self.state);
        state.wanted_stock = Some(stock);
        self.note_draw(owner, &mut state);
    }

    /// Serves a call from the buffers, or else has it wait for a lease.
    fn serve(
        &self,
        owner: &impl Owner,
        mut state: MutexGuard<'_, State>,
        want: Want,
        wait: Option<Wait<'_>>,
    ) -> Result<u64> {
        if wait.and_then(|wait| wait.task).is_some_and(Task::is_in_line) {
            return self.await_answer(owner, state, want, wait);
        }
        if owner.is_closed() {
            return Err(Error::closed());
        }
        let settings = owner.settings();
        if settings.is_strict && wait.is_none() {
            let when = if owner.is_suspended() { "while the generator is suspended" } else { "with order=strict" };
            let cause = format_args!("{when} every call waits for the store, and this one may not");
            return Err(Error::new(ErrorKind::WouldBlock, cause));
        }
        if let Some((count, shard)) = want.ids() {
            state.refills.in_use = true;
            let served = state.try_serve(&self.segment, &settings, count, shard);
            state.stock.open(&self.segment);
            if let Some(served) = served {
                self.refill_if_due(owner, &mut state);
                return served;
            }
        }
        self.await_answer(owner, state, want, wait)
    }

    /// Called after a draw got IDs from beyond the fast limit, which means that a prefetch may be due.
    fn note_draw(&self, owner: &impl Owner, state: &mut State) {
        state.refills.in_use = true;
        self.refill_if_due(owner, state);
    }

    /// The periodic check: measures the rate, prefetches if the buffers are low, and retries after a failure.
    /// Returns false once the sequence is idle. The checks then stop until its next draw.
    pub fn check(&self, owner: &impl Owner) -> bool {
        let mut state = lock(&self.state);
        let taken = state.stock.taken(&self.segment);
        let was_drawn_from = std::mem::replace(&mut state.taken_at_last_check, taken) != taken;
        let awaits_retry = self.refill_if_due(owner, &mut state).is_some();
        state.refills.is_watched = was_drawn_from || awaits_retry;
        if !state.refills.is_watched {
            state.notice_next_draw(&self.segment);
        }
        state.refills.is_watched
    }

    /// Stops prefetching and retrying until the next draw. What is buffered stays.
    pub fn rest(&self) {
        lock(&self.state).refills.in_use = false;
    }

    /// Drops every buffered ID and any lease in flight. Callers that wait go on waiting.
    pub fn discard(&self, owner: &impl Owner) {
        self.start_generation(owner, &mut lock(&self.state));
    }

    /// The owner must already say that it is closed.
    pub fn close(&self, owner: &impl Owner) {
        let mut state = lock(&self.state);
        self.release_waiters(&mut state);
        self.start_generation(owner, &mut state);
    }

    fn start_generation(&self, owner: &impl Owner, state: &mut State) {
        state.stock.clear(&self.segment);
        self.generation.fetch_add(1, Release);
        state.refills.discard();
        state.wanted_stock = None;
        // Leases start small again, so that a host that discards often loses few IDs each time.
        state.taken_before = state.stock.taken(&self.segment);
        state.in_cursors = 0;
        state.meter = RateMeter::new(owner.now(), state.taken_before);
    }
}
