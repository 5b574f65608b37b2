//! The refill side of a buffer: when to ask for a claim, and what to do with its outcome.

use std::sync::atomic::Ordering::{Acquire, Relaxed};
use std::time::{Duration, Instant};

use super::policy;
use super::state::{Refill, State, Want};
use super::sync::lock;
use super::{Buffer, Owner, RefillRequest};
use crate::error::{Error, ErrorKind, Result, Scope};
use crate::lease::{Claim, Lease};

/// A claim that is about to be sent, with what the buffer must remember until its answer.
struct Attempt<'a> {
    claim: Claim<'a>,
    /// Whether it only reads the mark, ahead of a retry. See `caution.rs`.
    only_looks: bool,
    advances: bool,
    epoch: u64,
    /// Callers from this ticket on arrived after the claim was made up, so it does not speak for them.
    first_late_ticket: u64,
    began: Instant,
}

impl Buffer {
    /// Submits or promotes a refill if one is needed. If a back-off holds it up, says until when.
    pub(super) fn refill_if_due(&self, owner: &impl Owner, state: &mut State) -> Option<Instant> {
        let now = owner.now();
        if !std::mem::replace(&mut state.is_watched, true) {
            state.meter.skip_idle_time(owner.settings(), now, state.taken_at_last_check);
            owner.watch();
        }
        let is_low = state.look_ahead(&self.segment, owner.settings(), now);
        let is_awaited = !state.waiters.is_empty();
        let request = RefillRequest { is_awaited, may_hang: state.may_hang };
        match state.refill {
            Refill::Prefetch(number) if is_awaited => {
                owner.promote_refill(number, request);
                state.refill = Refill::Underway;
            }
            Refill::Idle if (is_low || is_awaited || state.is_refill_wanted) && !owner.is_closed() => {
                if let Some(until) = self.back_off_until(owner, state, now) {
                    owner.check_by(until);
                    return Some(until);
                }
                match owner.submit_refill(request) {
                    Ok(_) if is_awaited => state.refill = Refill::Underway,
                    Ok(number) => state.refill = Refill::Prefetch(number),
                    Err(error) => {
                        self.record_failure(owner, state, error, u64::MAX);
                        return state.retry_at;
                    }
                }
            }
            _ => {}
        }
        None
    }

    /// The end of the store's back-off or of this sequence's own, if either is still running.
    fn back_off_until(&self, owner: &impl Owner, state: &mut State, now: Instant) -> Option<Instant> {
        if let Some(pause) = owner.outage().pause().filter(|pause| pause.until > now) {
            if is_refusal(&pause.cause) && !pause.is_being_retried {
                self.pass_on_refusal(state, pause.cause, u64::MAX);
            }
            return Some(pause.until);
        }
        // A refusal leaves nobody waiting, so a waiter is a new caller, who should get a fresh answer.
        let is_asked_anew = !state.waiters.is_empty() && state.last_error.as_ref().is_some_and(is_refusal);
        state.retry_at.filter(|&retry| retry > now && !is_asked_anew)
    }

    /// Runs one submitted refill, with `send` as the store. No lock is held while that runs.
    pub fn refill(&self, owner: &impl Owner, mut send: impl FnMut(&Claim<'_>) -> Result<u64>) -> Result<()> {
        let mut state = lock(&self.state);
        let mut has_looked = false;
        let outcome = loop {
            let Some(attempt) = self.next_attempt(owner, &mut state) else {
                if has_looked {
                    state.forget_failures();
                }
                break Ok(());
            };
            if let Err(cause) = owner.outage().admit(attempt.began, |tries| back_off(owner, tries)) {
                // Waiters sleep until a refill ends, and this one ends without an answer for them.
                self.answered.notify_all();
                break Err(cause);
            }
            state.refill = Refill::Underway;
            drop(state);

            let outcome = send(&attempt.claim).and_then(|start| attempt.claim.checked_lease(start));
            if owner.outage().note(outcome.as_ref().err(), owner.now(), |tries| back_off(owner, tries)) {
                owner.check_by(owner.now());
            }

            state = lock(&self.state);
            match outcome {
                Ok(lease) => self.record_lease(owner, &mut state, &attempt, lease),
                Err(error) => {
                    state.caution.note_failure(&attempt.claim);
                    self.record_failure(owner, &mut state, error.clone(), attempt.first_late_ticket);
                    break Err(error);
                }
            }
            if !attempt.only_looks {
                break Ok(());
            }
            has_looked = true;
        };
        state.refill = Refill::Idle;
        self.refill_if_due(owner, &mut state);
        outcome
    }

    /// For a submitted refill that panicked outside the store, and so recorded nothing.
    pub fn abandon_refill(&self, owner: &impl Owner, error: &Error) {
        let mut state = lock(&self.state);
        state.refill = Refill::Idle;
        self.record_failure(owner, &mut state, error.clone(), u64::MAX);
    }

    /// `None` if nothing is wanted any more.
    fn next_attempt<'a>(&self, owner: &'a impl Owner, state: &mut State) -> Option<Attempt<'a>> {
        let (settings, began) = (owner.settings(), owner.now());
        let (size, advance) = (state.claim_size(&self.segment, settings, began), state.wanted_floor());
        if !state.take_wish_for_refill() && size.is_none() && advance.is_none() {
            return None;
        }
        let mut claim = Claim::new(owner.name(), owner.floor().load(Relaxed), 0);
        claim.max_id = settings.max_id;
        claim.create = settings.create || advance.is_some();
        claim.retry = state.failures_in_a_row > 0;
        let only_looks = size.is_some() && state.caution.is_in_doubt();
        if !only_looks {
            claim.floor = claim.floor.max(advance.unwrap_or(0));
            (claim.least, claim.count) = size.map_or((1, 0), |size| size.into_inner());
            state.caution.restrain(&mut claim);
        }
        let (epoch, first_late_ticket) = (self.epoch.load(Acquire), state.next_ticket);
        Some(Attempt { claim, only_looks, advances: advance.is_some(), epoch, first_late_ticket, began })
    }

    fn record_lease(&self, owner: &impl Owner, state: &mut State, attempt: &Attempt<'_>, lease: Lease) {
        let last_leased = owner.floor().fetch_max(lease.end, Relaxed);
        assert!(lease.start >= last_leased, "a new lease starts below IDs that this process has leased");
        state.mark = Some(lease.end);
        if attempt.only_looks {
            state.caution.note_mark(lease.end);
            // No `advance` is answered, but the mark may show that a reservation cannot be met.
            return self.serve_waiters(owner, state, 0);
        }
        state.caution.note_success(&attempt.claim);
        state.forget_failures();
        state.counters.leases += 1;
        state.counters.lease_time += owner.now() - attempt.began;
        let was_discarded = self.epoch.load(Acquire) != attempt.epoch;
        if attempt.advances {
            // Buffered IDs are dropped only now, so that an `advance` that fails costs none.
            self.start_epoch(owner, state);
        }
        if !was_discarded && !lease.is_empty() {
            state.step = lease.len();
            state.stock.add(lease);
        }
        self.serve_waiters(owner, state, attempt.first_late_ticket);
        if owner.settings().is_strict {
            // IDs are left over only if their callers gave up.
            state.stock.clear(&self.segment);
        }
    }

    /// With nobody waiting, the live segment is left alone. A lone thread that drew just as the
    /// segment was shut and opened again could lose an ID, and so see a gap.
    fn serve_waiters(&self, owner: &impl Owner, state: &mut State, first_late_ticket: u64) {
        if state.waiters.is_empty() {
            return;
        }
        let settings = owner.settings();
        state.answer_waiters(|state, waiter| {
            let came_before_the_claim = waiter.ticket < first_late_ticket;
            match waiter.want {
                // Another node may have drawn a higher ID between this claim and the caller's arrival.
                Want::Ids(_) if settings.is_strict && !came_before_the_claim => None,
                Want::Ids(count) => state.try_serve(&self.segment, settings, count),
                Want::Floor(floor) => came_before_the_claim.then_some(Ok(floor)),
                Want::Refill => Some(Ok(0)),
            }
        });
        if !settings.is_strict {
            state.stock.open(&self.segment);
        }
        self.answered.notify_all();
    }

    fn record_failure(&self, owner: &impl Owner, state: &mut State, error: Error, first_late_ticket: u64) {
        state.counters.lease_failures += 1;
        state.failures_in_a_row = state.failures_in_a_row.saturating_add(1);
        state.retry_at = Some(owner.now() + back_off(owner, state.failures_in_a_row));
        // A row that stays locked past a short `timeout` looks like a broken connection, every time.
        state.may_hang = !is_refusal(&error)
            && (error.scope() == Scope::Name || (error.scope() == Scope::Connection && state.failures_in_a_row > 1));
        if is_refusal(&error) {
            return self.pass_on_refusal(state, error, first_late_ticket);
        }
        // Only an outage is retried with nobody asking. One name's trouble waits for its next draw.
        state.in_use &= error.scope() != Scope::Name;
        (state.last_error, state.refusal_is_unreported) = (Some(error), false);
        self.answered.notify_all();
    }

    /// Fails the waiting callers, and leaves the store alone until somebody draws again.
    fn pass_on_refusal(&self, state: &mut State, refusal: Error, first_late_ticket: u64) {
        state.refusal_is_unreported = state.waiters.is_empty();
        state.answer_waiters(|_, waiter| (waiter.ticket < first_late_ticket).then(|| Err(refusal.clone())));
        state.in_use = false;
        state.last_error = Some(refusal);
        self.answered.notify_all();
    }
}

fn back_off(owner: &impl Owner, failures: u32) -> Duration {
    policy::back_off(owner.timeout(), failures, owner.jitter())
}

/// A refusal is a failure that waiting will not end, so callers hear of it at once.
fn is_refusal(error: &Error) -> bool {
    error.kind() != ErrorKind::Unavailable
}
