//! Several stores that act as one: mirrors, or a front store with a ledger behind it.
//!
//! `round.rs` has the rule that makes a lease safe. `retry.rs` repeats rounds until one is won. The files here
//! share these words:
//!
//! - A *node* is a process that leases from the stores.
//! - In a *round*, one store proposes a range, and the others are asked to grant exactly that range.
//! - Two nodes' claims *cross* if they reach the stores in different orders, so that one of them loses its
//!   round.
//! - IDs are *wasted* if a store's mark has passed them but no node may issue them. They leave a gap.

mod duplicates;
mod fingerprint;
mod member;
mod order;
mod participants;
mod per_store;
mod poll;
mod quorum;
mod retry;
mod round;
mod time_budget;

use std::sync::atomic::AtomicU64;
use std::time::Instant;

use super::{Grant, Store};
use crate::error::Result;
use crate::lease::{Claim, Role};
use crate::observe::Health;
use duplicates::DuplicateDetector;
use member::Member;
use poll::Poll;
pub(crate) use quorum::Quorum;

/// Keeps each mark in several stores, so that any one of them may be lost or rewound.
pub struct Agreement {
    members: Vec<Member>,
    quorum: Quorum,
    duplicates: DuplicateDetector,
    /// `Some` only in the simulation, whose runs must not depend on real time or on threads. It counts the
    /// calls that ask the stores, and the count decides in which order each call asks them.
    simulated_steps: Option<AtomicU64>,
}

/// A front store with a ledger behind it, as [`Agreement::new`] makes.
pub type WithLedger = Agreement;

/// What the config and the reports call each of `count` mirrored stores.
pub(crate) fn mirror_roles(count: usize) -> impl Iterator<Item = String> {
    (0..count).map(|index| if index == 0 { "store".to_owned() } else { format!("mirror{index}") })
}

impl Agreement {
    /// Puts `ledger`, which must be durable, behind `store`. Leases go on while only `store` is down.
    pub fn new(store: Box<dyn Store>, ledger: Box<dyn Store>) -> Self {
        Self::of(vec![Member::new("store".into(), store), Member::new("ledger".into(), ledger)], Quorum::Ledger)
    }

    /// Leases from `store` and its `mirrors` together, for as long as more than half of them answer.
    pub fn mirrored(store: Box<dyn Store>, mirrors: Vec<Box<dyn Store>>) -> Self {
        let roles = mirror_roles(1 + mirrors.len());
        let members = roles.zip([store].into_iter().chain(mirrors)).map(|(role, store)| Member::new(role, store));
        Self::of(members.collect(), Quorum::Majority)
    }

    fn of(members: Vec<Member>, quorum: Quorum) -> Self {
        Self { members, quorum, duplicates: DuplicateDetector::default(), simulated_steps: None }
    }

    /// For the simulation, in which no real time passes.
    #[doc(hidden)]
    pub fn without_pauses(self) -> Self {
        Self { simulated_steps: Some(AtomicU64::new(0)), ..self }
    }

    fn uses_real_time(&self) -> bool {
        self.simulated_steps.is_none()
    }

    fn poll_for(&self, claim: &Claim<'_>, deadline: Instant) -> Result<Poll<'_>> {
        self.duplicates.fail_if_found()?;
        Poll::of_stores_that_are_up(self, deadline, |turn| turn.grant(&claim.as_read()))
    }
}

impl Store for Agreement {
    fn claim(&self, claim: &Claim<'_>, deadline: Instant) -> Result<u64> {
        self.grant(claim, deadline).map(|grant| grant.start)
    }

    fn grant(&self, claim: &Claim<'_>, deadline: Instant) -> Result<Grant> {
        let mut poll = self.poll_for(claim, deadline)?;
        match claim.role {
            // A store that misses a fingerprint gets it at a later lease. The periodic catch-up only raises
            // marks, and so could turn one fingerprint into another.
            Role::Fingerprint => fingerprint::agree(&mut poll, claim).map(|value| Grant::new(value, None)),
            Role::Seal => Self::seal_each(&mut poll, claim),
            Role::Sequence | Role::Own => {
                let (lease, skipped) = self.win_a_round(&mut poll, claim)?;
                assert_eq!(claim.lease_from(lease.start), lease, "the caller would take more than was granted");
                Ok(Grant { skipped, ..poll.into_grant(claim, lease) })
            }
        }
    }

    fn read_each(&self, claims: &[Claim<'_>], deadline: Instant) -> Result<Vec<Result<Option<u64>>>> {
        self.read_in_each(claims, deadline)
    }

    fn raise_each(&self, claims: &[Claim<'_>], deadline: Instant) -> Result<Vec<Result<()>>> {
        self.raise_in_each(claims, deadline)
    }

    fn unix_ms(&self, deadline: Instant) -> Result<Option<u64>> {
        self.median_clock(deadline)
    }

    /// Succeeds while enough stores answer, even if others are down or lost. Fails if any store refuses our
    /// credentials or settings, because waiting never fixes that.
    fn probe(&self, deadline: Instant) -> Result<()> {
        let mut poll = Poll::of_all_stores(self, deadline);
        let outcome = poll.step_of_all(|turn| turn.member.probe(turn.deadline()));
        let refusal = poll.participants.absent.iter().flatten().find(|error| error.is_a_refused_login());
        refusal.map_or(outcome.map(drop), |error| Err(error.clone()))
    }

    fn describe(&self) -> String {
        let names: Vec<String> = self.members.iter().map(|member| member.store.describe()).collect();
        names.join(if self.quorum == Quorum::Ledger { " with ledger " } else { " with mirror " })
    }

    fn is_durable(&self) -> bool {
        self.members.iter().any(|member| member.store.is_durable())
    }

    /// Each store gets the whole time, so that a silent one cannot keep another from coming back.
    fn maintain(&self, deadline: Instant) {
        let time_for_each = deadline.saturating_duration_since(Instant::now());
        self.members.iter().for_each(|member| member.store.maintain(deadline));
        self.members.iter().for_each(|member| member.catch_up(time_for_each, self.uses_real_time()));
    }

    fn health(&self) -> Health {
        let stores: Vec<_> = self.members.iter().map(Member::health).collect();
        // The totals cover only failures that a claim can survive, so they leave out the ledger. When the
        // ledger fails, the claim fails too, and its sequence counts that.
        let optional = &stores[..if self.quorum == Quorum::Ledger { 1 } else { stores.len() }];
        Health {
            store_down: optional.iter().find_map(|store| store.error.clone()),
            store_failures: optional.iter().map(|store| store.failures).sum(),
            repairs: optional.iter().map(|store| store.repairs).sum(),
            stores,
        }
    }

    fn disconnect(&self) {
        self.members.iter().for_each(|member| member.store.disconnect());
    }
}
