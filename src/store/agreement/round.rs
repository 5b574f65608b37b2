//! The rule for leasing from several stores: why no ID repeats when one of them forgets.
//!
//! **A process owns a range only if every store that answered granted it that very range, and
//! enough stores answered.** One store proposes the range, and the others are asked for exactly it.
//!
//! A store that remembers never grants two ranges that overlap (see `lease.rs`), and any two sets of
//! enough stores have a store in common. So two leases overlap only if every store that granted
//! both forgot in between. A store that is behind is raised by the same claim that asks it.
//!
//! A [seal](crate::lease::Role::Seal) is the exception: a round that meets one ends with no IDs, and does not
//! copy the seal to the other stores.

use super::order::ClaimOrder;
use super::poll::Poll;
use crate::error::Result;
use crate::lease::{Claim, Lease};

pub enum Round {
    Won(Lease),
    Lost(Overtaken),
}

/// Why a round was lost: the store `by` already held `mark`, which is above the start of the proposal.
pub struct Overtaken {
    pub proposal: Lease,
    pub proposer: usize,
    pub by: usize,
    pub mark: u64,
}

/// Fails as soon as too few stores are left. `leader` is asked first, and then the others side by side.
pub fn run(
    poll: &mut Poll<'_>,
    claim: &Claim<'_>,
    leader: usize,
    order: &ClaimOrder,
    is_first_round: bool,
) -> Result<Round> {
    let (proposer, proposal, lacking) = propose(poll, claim, leader)?;
    if claim.role.is_sealed_at(proposal.start) && claim.floor < proposal.start {
        return Ok(Round::Won(proposal));
    }
    poll.note_granted(proposer, proposal);
    // Every store is asked, even when fewer would be enough. One of those few may have lost its mark, and then
    // only the remaining store knows that the range is taken.
    let others = poll.stores().filter(|&store| store != proposer);
    let rest: Vec<Lease> = poll.stores().map(|store| poll.yet_to_grant(store, proposal)).collect();
    let grants = poll.step(others, |turn| {
        order.wait(turn, claim, proposal)?;
        turn.member.grant(&exactly(rest[turn.store], claim), turn.deadline())
    })?;
    poll.compare_times();

    let mut highest = None;
    for (store, grant) in grants {
        if lacking.contains(&store) {
            poll.member(store).count_repair(claim.name);
        }
        match poll.start_of(grant) {
            mark if mark == rest[store].start => poll.note_granted(store, proposal),
            mark => highest = highest.max(Some((mark, store))),
        }
    }
    Ok(match highest {
        None => Round::Won(proposal),
        // A lease of no IDs needs no agreement. One more round only raises the stores that are behind.
        Some((mark, _)) if claim.role.is_sealed_at(mark) || (proposal.is_empty() && !is_first_round) => {
            Round::Won(Lease { start: mark, end: mark })
        }
        Some((mark, by)) => Round::Lost(Overtaken { proposal, proposer, by, mark }),
    })
}

/// Gets a proposal from the first store that has the name or may create it. Returns that store, its proposal,
/// and the stores that were asked before it and lack the name.
fn propose(poll: &mut Poll<'_>, claim: &Claim<'_>, leader: usize) -> Result<(usize, Lease, Vec<usize>)> {
    let mut lacking = Vec::new();
    for store in [leader].into_iter().chain(poll.stores().filter(|&store| store != leader)) {
        let create = claim.create && poll.can_tell_a_new_name(claim.role);
        match poll.ask(store, &Claim { create, ..*claim })? {
            Some(start) => return Ok((store, claim.lease_from(start), lacking)),
            None => lacking.extend(poll.takes_part(store).then_some(store)),
        }
    }
    Err(poll.nobody_has_the_name(claim.role))
}

/// The claim that gets `lease` or nothing. Without the ceiling, a claim that was overtaken would
/// push the mark past the next proposal too, and nodes would keep overtaking each other.
fn exactly<'a>(lease: Lease, claim: &Claim<'a>) -> Claim<'a> {
    Claim {
        floor: lease.start,
        count: lease.len(),
        least: lease.len().max(1),
        max_id: lease.end,
        create: true,
        ..*claim
    }
}
