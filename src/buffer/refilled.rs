//! The refill that every kind shares: when one is asked for, how callers wait for it, and how a
//! failed one backs off. What a refill fetches is up to the buffer, or to `kind=time`.

use std::time::{Duration, Instant};

use super::refills::{Refills, Stage, Waiter, Want, WithRefills};
use super::sync::{self, Condvar, Mutex, MutexGuard, lock};
use super::wait::{Place, Wait};
use super::{Owner, RefillRequest, policy};
use crate::error::{Error, ErrorKind, Result, Scope};

type Locked<'a, R> = MutexGuard<'a, <R as Refilled>::State>;

/// Something that an [`Owner`]'s refills keep supplied.
pub trait Refilled {
    type State: WithRefills;

    fn state(&self) -> &Mutex<Self::State>;

    /// Wakes the callers that wait for a lease.
    fn answered(&self) -> &Condvar;

    /// Whether a refill is due although nobody waits.
    fn is_low(&self, owner: &impl Owner, state: &mut Self::State, now: Instant) -> bool;

    /// Submits a refill if one is needed, or promotes a queued prefetch that a caller now waits for. If a
    /// back-off delays the refill, returns the time at which the back-off ends.
    fn refill_if_due(&self, owner: &impl Owner, state: &mut Self::State) -> Option<Instant> {
        let now = owner.now();
        let (is_low, refills) = (self.is_low(owner, state, now), state.refills());
        if !std::mem::replace(&mut refills.is_watched, true) {
            owner.watch();
        }
        let is_awaited = !refills.waiters.is_empty();
        let request = RefillRequest { is_awaited, may_hang: refills.may_hang };
        match refills.stage {
            Stage::Prefetch(number) if is_awaited => {
                owner.promote_refill(number, request);
                refills.stage = Stage::Underway;
            }
            Stage::Idle if (is_low || is_awaited) && !owner.is_closed() => {
                if let Some(until) = back_off_until(self, owner, state, now) {
                    owner.check_by(until);
                    return Some(until);
                }
                match owner.submit_refill(request) {
                    Ok(_) if is_awaited => state.refills().stage = Stage::Underway,
                    Ok(number) => state.refills().stage = Stage::Prefetch(number),
                    Err(error) => {
                        record_failure(self, owner, state, error, u64::MAX);
                        return state.refills().retry_at;
                    }
                }
            }
            _ => {}
        }
        None
    }

    /// Puts the caller in line for a refill, and waits for its answer. A caller that may not wait only starts the
    /// refill, and gets an error.
    fn await_answer(
        &self,
        owner: &impl Owner,
        mut state: Locked<'_, Self>,
        want: Want,
        wait: Option<Wait<'_>>,
    ) -> Result<u64> {
        let Some(Wait { deadline, task }) = wait else {
            self.refill_if_due(owner, &mut state);
            let refills = state.refills();
            let is_refused = std::mem::take(&mut refills.refusal_is_unreported);
            let cause = "this call may not wait for the store";
            let refusal = refills.last_error.clone().filter(|_| is_refused);
            return Err(refusal.unwrap_or_else(|| without_lease(owner, refills, ErrorKind::WouldBlock, cause)));
        };
        let is_a_stall = want.ids().is_some();
        let place = task.and_then(|task| task.place.take()).unwrap_or_else(|| {
            let (refills, waker) = (state.refills(), task.map(|task| task.waker.clone()));
            let ticket = refills.next_ticket;
            refills.next_ticket += 1;
            refills.waiters.push_back(Waiter { ticket, want, waker });
            refills.counters.stalls += u64::from(is_a_stall);
            Place { ticket, since: owner.now() }
        });
        let Place { ticket, since: began } = place;
        let answer = loop {
            if let Some(answer) = state.refills().collect_answer(ticket) {
                break answer;
            }
            let now = owner.now();
            if now >= deadline {
                state.refills().leave_line(ticket);
                let waited = format!("no lease within {:?}", owner.timeout());
                break Err(without_lease(owner, state.refills(), ErrorKind::Unavailable, &waited));
            }
            let patience = policy::patience(owner.timeout());
            if now - began >= patience {
                owner.hurry();
            }
            let retry = self.refill_if_due(owner, &mut state);
            let wake = retry.unwrap_or(deadline).min(deadline).min(now + patience / 2);
            if state.refills().answers.contains_key(&ticket) {
                continue;
            }
            if let Some(task) = task {
                task.place.set(Some(place));
                return Err(task.pause_until(if state.refills().is_first_in_line(ticket) { wake } else { deadline }));
            }
            state = sync::wait(self.answered(), state, wake.saturating_duration_since(now));
        };
        if is_a_stall {
            state.refills().counters.stall_time += owner.now() - began;
        }
        answer
    }

    /// Runs `send`, which visits the store, with no lock held, unless the store's back-off forbids it.
    /// Records a failure, and leaves a success to the caller.
    fn visit_store<'a, T>(
        &'a self,
        owner: &impl Owner,
        mut state: Locked<'a, Self>,
        send: impl FnOnce() -> Result<T>,
    ) -> (Locked<'a, Self>, Result<T>) {
        if let Err(cause) = owner.outage().admit(owner.now(), |tries| back_off(owner, tries)) {
            // Waiters sleep until a refill ends, and this one ends without an answer for them.
            self.answered().notify_all();
            state.refills().wake_first_in_line();
            return (state, Err(cause));
        }
        let refills = state.refills();
        (refills.stage, refills.was_discarded) = (Stage::Underway, false);
        let first_late_ticket = refills.next_ticket;
        drop(state);

        let outcome = send();
        owner.leave_store();
        if owner.outage().note(outcome.as_ref().err(), owner.now(), |tries| back_off(owner, tries)) {
            owner.check_by(owner.now());
        }

        let mut state = lock(self.state());
        if let Err(error) = &outcome {
            record_failure(self, owner, &mut state, error.clone(), first_late_ticket);
        }
        (state, outcome)
    }

    fn end_refill(&self, owner: &impl Owner, state: &mut Self::State) {
        state.refills().stage = Stage::Idle;
        self.refill_if_due(owner, state);
    }

    /// Records the failure of a refill that panicked outside the call to the store, and so recorded nothing itself.
    fn abandon_refill(&self, owner: &impl Owner, error: &Error) {
        let mut state = lock(self.state());
        state.refills().stage = Stage::Idle;
        record_failure(self, owner, &mut state, error.clone(), u64::MAX);
    }

    /// The owner must already say that it is closed.
    fn release_waiters(&self, state: &mut Self::State) {
        state.answer_waiters(|_, _| Some(Err(Error::closed())));
        self.answered().notify_all();
    }
}

/// The end of the store's back-off or of this sequence's own, if either is still running.
fn back_off_until<R: Refilled + ?Sized>(
    refilled: &R,
    owner: &impl Owner,
    state: &mut R::State,
    now: Instant,
) -> Option<Instant> {
    if let Some(pause) = owner.outage().pause().filter(|pause| pause.until > now) {
        if is_refusal(&pause.cause) && !pause.is_being_retried {
            pass_on_refusal(refilled, state, pause.cause, u64::MAX);
        }
        return Some(pause.until);
    }
    // A refusal fails the callers that waited for it. So whoever waits now came later, and gets a new try at once.
    let refills = state.refills();
    let is_asked_anew = !refills.waiters.is_empty() && refills.last_error.as_ref().is_some_and(is_refusal);
    refills.retry_at.filter(|&retry| retry > now && !is_asked_anew)
}

/// Callers with `first_late_ticket` or a later one arrived after the claim was built, so its refusal does not
/// fail them.
fn record_failure<R: Refilled + ?Sized>(
    refilled: &R,
    owner: &impl Owner,
    state: &mut R::State,
    error: Error,
    first_late_ticket: u64,
) {
    let refills = state.refills();
    refills.counters.lease_failures += 1;
    refills.failures_in_a_row = refills.failures_in_a_row.saturating_add(1);
    refills.retry_at = Some(owner.now() + back_off(owner, refills.failures_in_a_row));
    // If a row stays locked for longer than `timeout`, each claim on it looks like a broken connection. So
    // repeated connection failures count as hanging too.
    refills.may_hang = !is_refusal(&error)
        && (error.scope() == Scope::Name || (error.scope() == Scope::Connection && refills.failures_in_a_row > 1));
    if is_refusal(&error) {
        return pass_on_refusal(refilled, state, error, first_late_ticket);
    }
    // An outage is retried in the background. A failure of this name alone is retried only when somebody draws.
    refills.in_use &= error.scope() != Scope::Name;
    (refills.last_error, refills.refusal_is_unreported) = (Some(error), false);
    refills.wake_first_in_line();
    refilled.answered().notify_all();
}

/// Fails the waiting callers. A refusal that affects all names, such as a rejected login, is retried in the
/// background, since a new password may end it. Any other is retried only when somebody draws again.
fn pass_on_refusal<R: Refilled + ?Sized>(refilled: &R, state: &mut R::State, refusal: Error, first_late_ticket: u64) {
    let refills = state.refills();
    refills.refusal_is_unreported = refills.waiters.is_empty();
    refills.in_use &= refusal.scope() == Scope::Store;
    state.answer_waiters(|_, waiter| (waiter.ticket < first_late_ticket).then(|| Err(refusal.clone())));
    state.refills().last_error = Some(refusal);
    refilled.answered().notify_all();
}

/// The error of a call that ends with no lease. It carries the failure that is to blame, if any is.
fn without_lease(owner: &impl Owner, refills: &Refills, kind: ErrorKind, what_happened: &str) -> Error {
    let own = refills.last_error.clone().filter(|_| refills.failures_in_a_row > 0);
    let Some(failure) = owner.outage().pause().map(|pause| pause.cause).or(own) else {
        return Error::new(kind, format_args!("{what_happened}: no answer yet from {}", owner.describe_store()));
    };
    let error = Error::new(kind, format_args!("{what_happened}: {}", failure.cause())).with_scope(failure.scope());
    failure.fix().into_iter().fold(error, Error::with_fix)
}

fn back_off(owner: &impl Owner, failures: u32) -> Duration {
    policy::back_off(owner.timeout(), failures, owner.jitter())
}

/// A refusal is a failure that waiting will not end, so callers hear of it at once.
fn is_refusal(error: &Error) -> bool {
    error.kind() != ErrorKind::Unavailable
}
