//! The rule for leasing from several stores: why no ID repeats when one of them forgets.
//!
//! **A process owns a range only if every store that answered granted it that very range, and
//! enough stores answered.** One store proposes the range, and the others are asked for exactly it.
//!
//! A store that remembers never grants two ranges that overlap (see `lease.rs`), and any two sets of
//! enough stores have a store in common. So two leases overlap only if every store that granted
//! both forgot in between. A store that is behind is raised by the same claim that asks it.

use super::poll::{Answer, Poll};
use crate::error::Result;
use crate::lease::{Claim, Lease};

pub enum Round {
    Won(Lease),
    Lost(Overtaken),
}

/// The store `by` held `mark`, which is above the start of what the store `proposer` proposed.
pub struct Overtaken {
    pub proposal: Lease,
    pub proposer: usize,
    pub by: usize,
    pub mark: u64,
}

/// Fails as soon as too few stores are left. `leader` is asked first.
pub fn run(poll: &mut Poll<'_>, claim: &Claim<'_>, leader: usize, is_first_round: bool) -> Result<Round> {
    let (proposer, proposal, lacking) = propose(poll, claim, leader)?;
    poll.note_granted(proposer, proposal);
    let mut lease = proposal;
    // Every store is asked, even once enough have granted: those may include one that has forgotten,
    // and then only the last one knows better.
    for store in poll.stores().filter(|&store| store != proposer) {
        let rest = poll.yet_to_grant(store, lease);
        let Answer::Start(mark) = poll.ask(store, &exactly(rest, claim))? else { continue };
        if lacking.contains(&store) {
            poll.member(store).count_repair(claim.name);
        }
        if mark == rest.start {
            poll.note_granted(store, lease);
        } else {
            // A lease of no IDs needs no agreement. One more round only raises the stores asked so far.
            if is_first_round || !proposal.is_empty() {
                return Ok(Round::Lost(Overtaken { proposal, proposer, by: store, mark }));
            }
            lease = Lease { start: mark, end: mark };
        }
    }
    Ok(Round::Won(lease))
}

/// The first store that has the name, or may create it, proposes. Also gives those that lack it.
fn propose(poll: &mut Poll<'_>, claim: &Claim<'_>, leader: usize) -> Result<(usize, Lease, Vec<usize>)> {
    let mut lacking = Vec::new();
    for store in [leader].into_iter().chain(poll.stores().filter(|&store| store != leader)) {
        let create = claim.create && poll.can_tell_a_new_name();
        match poll.ask(store, &Claim { create, ..*claim })? {
            Answer::Start(start) => return Ok((store, claim.lease_from(start), lacking)),
            Answer::Lacks => lacking.push(store),
            Answer::Absent => {}
        }
    }
    Err(poll.nobody_has_the_name())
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
