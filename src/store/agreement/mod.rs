//! Several stores that act as one: mirrors, or a front store with a ledger behind it.
//!
//! `round.rs` has the rule that makes a lease safe. This file repeats rounds until one is won.

mod member;
mod poll;
mod quorum;
mod round;
mod twins;

use std::time::{Duration, Instant};

use super::{Grant, Store};
use crate::error::{Error, ErrorKind, Result, Scope};
use crate::lease::Claim;
use crate::observe::Health;
use crate::os::random;
use member::Member;
use poll::Poll;
use quorum::Quorum;
use round::{Overtaken, Round};
use twins::TwinWatch;

/// More than a handful of busy nodes have in flight.
const HEAD_START_LEASES: u64 = 12;

/// Keeps each mark in several stores, so that any one of them may be lost or rewound.
pub struct Agreement {
    members: Vec<Member>,
    quorum: Quorum,
    twins: TwinWatch,
    sleep: fn(Duration),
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
        Self { members, quorum, twins: TwinWatch::default(), sleep: std::thread::sleep }
    }

    /// For the simulation, in which no real time passes.
    #[doc(hidden)]
    pub fn without_pauses(self) -> Self {
        Self { sleep: drop, ..self }
    }

    /// Tells a proposer that has missed or forgotten leases from one whose claims merely crossed
    /// another node's. In the second case it has proposed that node's lease since, and is not below it.
    fn proposer_is_behind(poll: &mut Poll<'_>, name: &str, lost: &Overtaken) -> Result<bool> {
        Ok(poll.read(lost.proposer, name)?.is_some_and(|mark| mark < lost.mark || mark == lost.proposal.end))
    }

    /// IDs to skip before the next proposal. Nodes of version 1.0.0 claim from a ledger with no
    /// ceiling, so busy ones keep it a few leases ahead of its front store, and of every proposal.
    /// A pause would use the head start up, so only every fourth of these rounds pauses. They begin
    /// late, since a crowd of new nodes gains nothing by them.
    fn head_start(&self, claim: &Claim<'_>, lost_rounds: u32) -> u64 {
        let is_due = self.quorum == Quorum::Ledger && lost_rounds >= 6 && lost_rounds % 4 != 1;
        let leases = if is_due { HEAD_START_LEASES } else { 0 };
        claim.count.saturating_mul(leases).min(claim.max_id.saturating_sub(claim.floor) / 100)
    }

    /// Nodes that keep crossing each other's claims spread out. A round's own length sets the scale,
    /// since it grows with the distance to the stores and with the crowd.
    fn pause(&self, lost_rounds: u32, round_time: Duration, time_left: Duration) {
        if lost_rounds >= 2 {
            let longest = time_left / 4;
            (self.sleep)((round_time * (1 << (lost_rounds - 1).min(5))).min(longest).mul_f64(random::fraction()));
        }
    }
}

impl Store for Agreement {
    fn claim(&self, claim: &Claim<'_>, deadline: Instant) -> Result<u64> {
        self.grant(claim, deadline).map(|grant| grant.start)
    }

    fn grant(&self, claim: &Claim<'_>, deadline: Instant) -> Result<Grant> {
        self.twins.fail_if_found()?;
        let mut poll = Poll::of_stores_that_are_up(&self.members, self.quorum, claim.name, deadline)?;
        let (mut claim, mut leader, mut lost_rounds, mut echoes) = (*claim, None, 0, 0);
        loop {
            let began = Instant::now();
            let lost = match round::run(&mut poll, &claim, leader.unwrap_or(0), lost_rounds == 0)? {
                Round::Won(lease) => {
                    assert_eq!(claim.lease_from(lease.start), lease, "the caller would take more than was granted");
                    return Ok(poll.into_grant(claim.name, lease));
                }
                Round::Lost(lost) => lost,
            };
            lost_rounds += 1;
            claim.floor = lost.mark.max(lost.proposal.end);
            // Any round can show it, since the first may have been lost to a crossed claim.
            if Self::proposer_is_behind(&mut poll, claim.name, &lost)? {
                // The next round raises it. The store that is ahead proposes, or else busy nodes
                // that use only that store could overtake every round.
                if leader.is_none() {
                    self.members[lost.proposer].count_repair(claim.name);
                }
                (leader, claim.floor) = (Some(lost.by), lost.mark);
            }
            let round_time = began.elapsed();
            if lost.mark == lost.proposal.end {
                echoes += 1;
                if echoes >= 2 {
                    self.twins.look_for_a_twin_of(lost.by, &mut poll, &claim)?;
                }
            }
            match self.head_start(&claim, lost_rounds) {
                0 => self.pause(lost_rounds, round_time, poll.time_left()),
                ids => (claim.floor, leader) = (claim.floor + ids, leader.and(Some(0))),
            }
            // A round that ran out of time would put the blame on a sound store.
            if poll.time_left() <= round_time * lost_rounds.saturating_sub(1).min(3) {
                let cause = format!("other nodes overtook this lease {lost_rounds} times in a row");
                return Err(Error::unavailable(cause).with_scope(Scope::Name).with_fix("raise step or timeout"));
            }
        }
    }

    /// A store that is down is no failure while enough others answer. One that refuses our
    /// credentials is, because that never mends itself.
    fn probe(&self, deadline: Instant) -> Result<()> {
        let mut poll = Poll::of_all_stores(&self.members, self.quorum, deadline);
        for index in 0..self.members.len() {
            match poll.probe(index) {
                Err(error) if error.kind() == ErrorKind::Config => return Err(error),
                _ => {}
            }
        }
        poll.require_enough()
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
        self.members.iter().for_each(|member| member.catch_up(time_for_each));
    }

    fn health(&self) -> Health {
        let stores: Vec<_> = self.members.iter().map(Member::health).collect();
        // These totals tell of trouble that fails no claim. A ledger's does, and the sequences count it.
        let spare = &stores[..if self.quorum == Quorum::Ledger { 1 } else { stores.len() }];
        Health {
            store_down: spare.iter().find_map(|store| store.error.clone()),
            store_failures: spare.iter().map(|store| store.failures).sum(),
            repairs: spare.iter().map(|store| store.repairs).sum(),
            stores,
        }
    }

    fn disconnect(&self) {
        self.members.iter().for_each(|member| member.store.disconnect());
    }
}
