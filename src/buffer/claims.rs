//! The refill side of a buffer: which claim to send, and what to do with its lease.

use std::sync::atomic::Ordering::Relaxed;
use std::time::Instant;

use super::refills::{Want, WithRefills};
use super::state::State;
use super::sync::{Condvar, Mutex, lock};
use super::{Buffer, Owner, Refilled};
use crate::error::Result;
use crate::lease::{Claim, Lease};

/// A claim that is about to be sent, with what the buffer must remember until its answer.
struct Attempt<'a> {
    claim: Claim<'a>,
    /// Whether it only reads the mark, ahead of a retry. See `caution.rs`.
    only_reads: bool,
    advances: bool,
    /// Callers with this ticket or a later one arrived after the claim was built. Its outcome may be out of date
    /// for them.
    first_late_ticket: u64,
    began: Instant,
}

impl Refilled for Buffer {
    type State = State;

    fn state(&self) -> &Mutex<State> {
        &self.state
    }

    fn answered(&self) -> &Condvar {
        &self.answered
    }

    fn is_low(&self, owner: &impl Owner, state: &mut State, now: Instant) -> bool {
        if !state.refills.is_watched {
            state.meter.skip_idle_time(&owner.settings(), now, state.taken_at_last_check);
        }
        state.look_ahead(&self.segment, &owner.settings(), now)
    }
}

impl Buffer {
    /// Runs one submitted refill, with `send` as the store. No lock is held while that runs.
    pub fn refill(&self, owner: &impl Owner, mut send: impl FnMut(&Claim<'_>) -> Result<u64>) -> Result<()> {
        let mut state = lock(&self.state);
        let mut has_read_mark = false;
        let outcome = loop {
            let Some(attempt) = self.next_attempt(owner, &mut state) else {
                if has_read_mark {
                    state.refills.forget_failures();
                }
                break Ok(());
            };
            let mut was_sent = false;
            let outcome;
            (state, outcome) = self.visit_store(owner, state, || {
                was_sent = true;
                attempt.claim.checked_lease(send(&attempt.claim)?)
            });
            match outcome {
                Ok(lease) => self.record_lease(owner, &mut state, &attempt, lease),
                Err(error) => {
                    if was_sent {
                        state.caution.note_failure(&attempt.claim);
                    }
                    break Err(error);
                }
            }
            if !attempt.only_reads {
                break Ok(());
            }
            has_read_mark = true;
        };
        self.end_refill(owner, &mut state);
        outcome
    }

    /// Counts IDs that a claim leased and then gave up, as when it lost a round to another node.
    pub fn count_skipped(&self, ids: u64) {
        lock(&self.state).skipped += ids;
    }

    /// Builds the next claim. `None` if neither IDs nor an `advance` are wanted any more.
    fn next_attempt<'a>(&self, owner: &'a impl Owner, state: &mut State) -> Option<Attempt<'a>> {
        let (settings, began) = (&owner.settings(), owner.now());
        let (size, advance) = (state.claim_size(&self.segment, settings, began), state.refills.wanted_floor());
        if size.is_none() && advance.is_none() {
            return None;
        }
        let mut claim = Claim::new(owner.name(), owner.floor().load(Relaxed), 0);
        claim.max_id = settings.max_id;
        claim.create = settings.create || advance.is_some();
        claim.retry = state.refills.failures_in_a_row > 0;
        claim.avoids_gaps = settings.is_strict;
        claim.gives_way = state.streak.is_long(began, owner.timeout());
        let only_reads = size.is_some() && state.caution.is_in_doubt();
        if !only_reads {
            claim.floor = claim.floor.max(advance.unwrap_or(0));
            (claim.least, claim.count) = size.map_or((1, 0), |size| size.into_inner());
            state.caution.restrain(&mut claim);
        }
        let first_late_ticket = state.refills.next_ticket;
        Some(Attempt { claim, only_reads, advances: advance.is_some(), first_late_ticket, began })
    }

    fn record_lease(&self, owner: &impl Owner, state: &mut State, attempt: &Attempt<'_>, lease: Lease) {
        let last_leased = owner.floor().fetch_max(lease.end, Relaxed);
        assert!(lease.start >= last_leased, "a new lease starts below IDs that this process has leased");
        state.mark = Some(lease.end);
        if attempt.only_reads {
            state.caution.note_mark(lease.end);
            // A read raises nothing, so no `advance` is answered. But the mark may show that a reservation cannot fit.
            return self.serve_waiters(owner, state, 0);
        }
        state.caution.note_success(&attempt.claim);
        state.refills.count_lease(owner.now() - attempt.began);
        state.streak.note_lease(attempt.began, owner.now(), owner.timeout());
        state.wanted_stock = None;
        let was_discarded = state.refills.was_discarded;
        if attempt.advances {
            // Buffered IDs are dropped only now, so that an `advance` that fails costs none.
            self.start_generation(owner, state);
        }
        if !was_discarded && !lease.is_empty() {
            state.step = lease.len();
            state.stock.add(lease);
        }
        self.serve_waiters(owner, state, attempt.first_late_ticket);
        if owner.settings().is_strict {
            // IDs are left over only if their callers gave up.
            state.skipped += state.stock.clear(&self.segment);
        }
    }

    /// Answers the waiting callers, in order. If there are none, the live segment is left alone: serving shuts
    /// and reopens it, and a lone thread that drew just then could lose an ID and see a gap.
    fn serve_waiters(&self, owner: &impl Owner, state: &mut State, first_late_ticket: u64) {
        if state.refills.waiters.is_empty() {
            return;
        }
        let settings = &owner.settings();
        state.answer_waiters(|state, waiter| {
            let came_before_the_claim = waiter.ticket < first_late_ticket;
            match waiter.want {
                Want::Floor(floor) => came_before_the_claim.then_some(Ok(floor)),
                // Another node may have drawn a higher ID between this claim and the caller's arrival.
                _ if settings.is_strict && !came_before_the_claim => None,
                want => want.ids().and_then(|(count, shard)| state.try_serve(&self.segment, settings, count, shard)),
            }
        });
        if !settings.is_strict {
            state.stock.open(&self.segment);
        }
        self.answered.notify_all();
    }
}
