//! A store with a ledger behind it, which is itself a store.
//!
//! The ledger decides every lease by one atomic claim, so leases never overlap whatever the store
//! does. The store only proposes a floor, and that is what repairs a ledger that was rewound.

use std::collections::BTreeMap;
use std::sync::MutexGuard;
use std::time::{Duration, Instant};

use super::{Grant, Store};
use crate::error::{Error, ErrorKind, Result, Scope};
use crate::lease::Claim;
use crate::observe::Health;
use crate::os::PerProcess;
use crate::os::sync::{Mutex, lock};

/// Keeps each mark in two places. Either may be lost; leases go on while only `store` is down.
pub struct WithLedger {
    store: Box<dyn Store>,
    ledger: Box<dyn Store>,
    state: PerProcess<Mutex<State>>,
}

#[derive(Default)]
struct State {
    health: Health,
    /// Marks that the store has missed, to be handed to it when it is back.
    unseen: BTreeMap<String, u64>,
}

enum Proposal {
    Start(u64),
    Unknown,
    Unreachable(Error),
}

impl WithLedger {
    /// Puts `ledger`, which must be durable, behind `store`.
    pub fn new(store: Box<dyn Store>, ledger: Box<dyn Store>) -> Self {
        Self { store, ledger, state: PerProcess::default() }
    }

    fn state(&self) -> MutexGuard<'_, State> {
        lock(self.state.get_or_make(Mutex::default))
    }

    /// Calls the store within what is left of `budget`, unless it is known to be down.
    fn ask_store(&self, claim: &Claim<'_>, budget: &mut Duration) -> Result<Proposal> {
        if let Some(error) = self.state().health.store_down.clone() {
            return Ok(Proposal::Unreachable(error));
        }
        let began = Instant::now();
        let outcome = self.store.claim(claim, began + *budget);
        *budget = budget.saturating_sub(began.elapsed());
        match outcome {
            Ok(start) => Ok(Proposal::Start(start)),
            Err(error) if error.kind() == ErrorKind::UnknownSequence => Ok(Proposal::Unknown),
            // The store is up, and what it lost may have been above the ledger: refuse.
            Err(error) if error.kind() == ErrorKind::Corrupt => Err(error),
            Err(error) if error.scope() == Scope::Name => Ok(Proposal::Unreachable(error)),
            Err(error) => Ok(Proposal::Unreachable(self.store_failed(error))),
        }
    }

    fn store_failed(&self, error: Error) -> Error {
        let health = &mut self.state().health;
        health.store_failures += 1;
        health.store_down = Some(error.clone());
        error
    }

    /// Raises the store to `mark`, now or when it is back. Says whether it was now.
    fn raise_store(&self, name: &str, mark: u64, budget: &mut Duration) -> bool {
        let outcome = self.ask_store(&Claim::new(name, mark, 0), budget);
        if matches!(&outcome, Ok(Proposal::Unreachable(error)) if error.scope() != Scope::Name) {
            let mut state = self.state();
            let unseen = state.unseen.entry(name.to_owned()).or_default();
            *unseen = mark.max(*unseen);
        }
        matches!(outcome, Ok(Proposal::Start(_)))
    }
}

impl Store for WithLedger {
    fn claim(&self, claim: &Claim<'_>, deadline: Instant) -> Result<u64> {
        self.grant(claim, deadline).map(|grant| grant.start)
    }

    fn grant(&self, claim: &Claim<'_>, deadline: Instant) -> Result<Grant> {
        let mut budget = deadline.saturating_duration_since(Instant::now()) / 4;
        let proposal = self.ask_store(claim, &mut budget)?;
        let (floor, create) = match proposal {
            Proposal::Start(start) => (start.max(claim.floor), true),
            Proposal::Unknown | Proposal::Unreachable(_) => (claim.floor, false),
        };
        let Grant { start, warning } =
            match (self.ledger.grant(&Claim { floor, create, ..*claim }, deadline), &proposal) {
                (Err(error), Proposal::Unreachable(cause)) if error.kind() == ErrorKind::UnknownSequence => {
                    let doubt =
                        cause.clone().at("the ledger lacks this sequence, and the store cannot say if it is new");
                    return Err(if cause.scope() == Scope::Name {
                        doubt
                    } else {
                        Error::unavailable(doubt).with_scope(Scope::Name)
                    });
                }
                (outcome, _) => outcome?,
            };
        if !matches!(proposal, Proposal::Start(proposed) if proposed == start) {
            let raised = self.raise_store(claim.name, claim.lease_from(start).end, &mut budget);
            self.state().health.repairs += u64::from(raised);
        }
        Ok(Grant::new(start, if let Proposal::Unreachable(cause) = proposal { Some(cause) } else { warning }))
    }

    /// A store that is down is no failure, but one that refuses our credentials never mends itself.
    fn probe(&self, deadline: Instant) -> Result<()> {
        let began = Instant::now();
        match self.store.probe(began + deadline.saturating_duration_since(began) / 4) {
            Err(error) if error.kind() == ErrorKind::Config => return Err(error),
            Err(error) => drop(self.store_failed(error)),
            Ok(()) => {}
        }
        self.ledger.probe(deadline)
    }

    fn describe(&self) -> String {
        format!("{} with ledger {}", self.store.describe(), self.ledger.describe())
    }

    fn maintain(&self, deadline: Instant) {
        self.store.maintain(deadline);
        self.ledger.maintain(deadline);
        if self.health().store_down.is_some() {
            match self.store.probe(deadline) {
                Ok(()) => self.state().health.store_down = None,
                Err(error) => return drop(self.store_failed(error)),
            }
        }
        // Each gets the whole budget, so that a long list cannot make a healthy store look down.
        let budget = deadline.saturating_duration_since(Instant::now());
        while Instant::now() < deadline && self.health().store_down.is_none() {
            let Some((name, mark)) = self.state().unseen.pop_first() else { break };
            let raised = self.raise_store(&name, mark, &mut budget.clone());
            self.state().health.repairs += u64::from(raised);
        }
    }

    fn health(&self) -> Health {
        self.state().health.clone()
    }

    fn disconnect(&self) {
        self.store.disconnect();
        self.ledger.disconnect();
    }
}
