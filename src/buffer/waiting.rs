//! A call that the live segment cannot serve: it gets the standby, or waits in line for a lease.

use std::time::Instant;

use super::state::{Refill, State, Waiter, Want};
use super::sync::{MutexGuard, wait};
use super::{Buffer, Owner, policy};
use crate::error::{Error, ErrorKind, Result};

impl Buffer {
    /// Serves a call from the buffers, or else has it wait for a lease until `deadline`.
    pub(super) fn serve(
        &self,
        owner: &impl Owner,
        mut state: MutexGuard<'_, State>,
        want: Want,
        deadline: Option<Instant>,
    ) -> Result<u64> {
        if owner.is_closed() {
            return Err(Error::closed());
        }
        if owner.settings().is_strict && deadline.is_none() {
            let cause = "with order=strict every call waits for the store, and this one may not";
            return Err(Error::new(ErrorKind::WouldBlock, cause));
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
                state.is_refill_wanted |= matches!(want, Want::Refill) && state.refill == Refill::Idle;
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
        state.counters.stalls += u64::from(!matches!(want, Want::Floor(_)));
        let answer = loop {
            if let Some(answer) = state.collect_answer(ticket) {
                break answer;
            }
            let now = owner.now();
            if now >= deadline {
                state.waiters.retain(|waiter| waiter.ticket != ticket);
                let waited = format!("no lease within {:?}", owner.timeout());
                break Err(without_lease(owner, &state, ErrorKind::Unavailable, &waited));
            }
            let patience = policy::patience(owner.timeout());
            if now - began >= patience {
                owner.hurry();
            }
            let retry = self.refill_if_due(owner, &mut state);
            let wake = retry.unwrap_or(deadline).min(deadline).min(now + patience / 2);
            if state.answers.iter().all(|(answered, _)| *answered != ticket) {
                state = wait(&self.answered, state, wake.saturating_duration_since(now));
            }
        };
        if !matches!(want, Want::Floor(_)) {
            state.counters.stall_time += owner.now() - began;
        }
        answer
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
