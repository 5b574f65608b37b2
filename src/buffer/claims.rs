//! The refill side of a buffer: when to ask for a claim, and what to do with its outcome.

use std::sync::atomic::Ordering::{Acquire, Relaxed};

use super::state::{Refill, State, Want};
use super::{Buffer, Owner};
use crate::error::{Error, ErrorKind, Result};
use crate::lease::{Claim, Lease, MAX_ID};
use crate::policy;
use crate::sync::lock;

impl Buffer {
    /// Submits or promotes a refill if one is needed and the back-off allows it.
    pub(super) fn refill_if_due(&self, owner: &impl Owner, state: &mut State) {
        let now = owner.now();
        let low = state.look_ahead(&self.segment, owner.settings(), now);
        let urgent = !state.waiters.is_empty();
        match state.refill {
            Refill::Prefetch(number) if urgent => {
                owner.promote_refill(number);
                state.refill = Refill::Underway;
            }
            Refill::Idle if (low || urgent) && !owner.is_closed() => {
                // After a refusal nobody is left waiting, so a waiter is a new caller: ask again.
                let refused = state.last_error.as_ref().is_some_and(is_refusal);
                match state.retry_at {
                    Some(retry) if retry > now && !(urgent && refused) => owner.check_by(retry),
                    _ => match owner.submit_refill(urgent) {
                        Ok(_) if urgent => state.refill = Refill::Underway,
                        Ok(number) => state.refill = Refill::Prefetch(number),
                        Err(error) => self.record_failure(owner, state, error, u64::MAX),
                    },
                }
            }
            _ => {}
        }
    }

    /// Runs one submitted refill, with `claim` as the store. No lock is held while it runs.
    pub fn refill(&self, owner: &impl Owner, claim: impl FnOnce(&Claim<'_>) -> Result<u64>) -> Result<()> {
        let (settings, began) = (owner.settings(), owner.now());
        let mut state = lock(&self.state);
        let count = state.claim_size(&self.segment, settings, began);
        let advance = state.wanted_floor();
        if count.is_none() && advance.is_none() {
            state.refill = Refill::Idle;
            return Ok(());
        }
        state.refill = Refill::Underway;
        let floor = owner.floor().load(Relaxed).max(advance.unwrap_or(0));
        let mut request = Claim::new(owner.name(), floor, count.unwrap_or(0));
        request.max_id = settings.max_id;
        request.create = settings.create || advance.is_some();
        request.retry = state.failures_in_a_row > 0;
        let (epoch, first_late_ticket) = (self.epoch.load(Acquire), state.next_ticket);
        drop(state);

        let outcome = claim(&request).and_then(|start| checked_lease(&request, start));

        let mut state = lock(&self.state);
        state.refill = Refill::Idle;
        match &outcome {
            Ok(lease) => {
                owner.floor().fetch_max(lease.end, Relaxed);
                (state.mark, state.mark_is_fresh) = (Some(lease.end), request.count == 0);
                (state.failures_in_a_row, state.retry_at, state.unheard_refusal) = (0, None, false);
                state.counters.leases += 1;
                state.counters.lease_time += owner.now() - began;
                let outdated = self.epoch.load(Acquire) != epoch;
                if advance.is_some() {
                    // Only now, so that an `advance` that fails costs no buffered ID.
                    self.start_epoch(owner, &mut state);
                }
                if !outdated && !lease.is_empty() {
                    state.step = lease.len();
                    state.stock.add(*lease);
                }
                self.serve_waiters(owner, &mut state, first_late_ticket);
            }
            Err(error) => self.record_failure(owner, &mut state, error.clone(), first_late_ticket),
        }
        self.refill_if_due(owner, &mut state);
        outcome.map(drop)
    }

    /// For a submitted refill that panicked outside the store, and so recorded nothing.
    pub fn abandon_refill(&self, owner: &impl Owner, error: &Error) {
        let mut state = lock(&self.state);
        state.refill = Refill::Idle;
        self.record_failure(owner, &mut state, error.clone(), u64::MAX);
    }

    /// With nobody waiting the segment is left alone: swapping under a lone thread could cost it an ID.
    fn serve_waiters(&self, owner: &impl Owner, state: &mut State, first_late_ticket: u64) {
        if state.waiters.is_empty() {
            return;
        }
        state.answer_waiters(|state, waiter| match waiter.want {
            Want::Ids(count) => state.try_serve(&self.segment, owner.settings(), count),
            Want::Floor(floor) => (waiter.ticket < first_late_ticket).then_some(Ok(floor)),
        });
        state.stock.open(&self.segment);
        self.answered.notify_all();
    }

    fn record_failure(&self, owner: &impl Owner, state: &mut State, error: Error, first_late_ticket: u64) {
        state.counters.lease_failures += 1;
        state.failures_in_a_row = state.failures_in_a_row.saturating_add(1);
        state.retry_at =
            Some(owner.now() + policy::back_off(owner.settings(), state.failures_in_a_row, owner.jitter()));
        state.unheard_refusal = is_refusal(&error) && state.waiters.is_empty();
        if is_refusal(&error) {
            state.answer_waiters(|_, waiter| (waiter.ticket < first_late_ticket).then(|| Err(error.clone())));
        }
        if error.kind() == ErrorKind::UnknownSequence {
            state.in_use = false;
        }
        state.last_error = Some(error);
        self.answered.notify_all();
    }
}

/// Waiting cannot mend these, so callers hear of them at once.
fn is_refusal(error: &Error) -> bool {
    error.kind() != ErrorKind::Unavailable
}

/// A store that starts below the floor would make this process repeat its own IDs.
fn checked_lease(claim: &Claim<'_>, start: u64) -> Result<Lease> {
    if (claim.floor..=MAX_ID).contains(&start) {
        return Ok(claim.lease_from(start));
    }
    let message = format!("the store started a lease at {start}, outside {} to {MAX_ID}", claim.floor);
    Err(Error::new(ErrorKind::Corrupt, message))
}
