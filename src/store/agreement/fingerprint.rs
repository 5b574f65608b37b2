//! Makes the stores agree on a fingerprint: a number that stands for a sequence's settings. Unlike other marks,
//! it is written once and must never be raised to another.
//!
//! Each store takes the first value that it is offered. A value is valid only when every store that answers
//! holds it, and enough stores answer. Any two sets of enough stores have one in common, so two values cannot
//! both be valid.

use super::poll::Poll;
use crate::error::{Error, Result, Scope};
use crate::lease::Claim;
use crate::name::is_whole_fingerprint;
use crate::store::unknown_sequence;

/// `claim` either reads the fingerprint, or offers its `count` as the fingerprint if there is none yet. Returns
/// what a single store would: the value that was there before, or 0 if there was none.
pub fn agree(poll: &mut Poll<'_>, claim: &Claim<'_>) -> Result<u64> {
    let mut held = vec![0; poll.stores().len()];
    for (store, value) in poll.step_of_all(|turn| turn.read(claim))? {
        held[store] = value.unwrap_or(0);
    }
    let found = held.iter().copied().find(|&value| is_whole_fingerprint(value));
    let value = found.unwrap_or(claim.lease_from(0).end);
    if value == 0 {
        return Err(unknown_sequence());
    }
    let conflicts = |other: u64| other > value || (other < value && is_whole_fingerprint(other));
    if held.iter().any(|&other| conflicts(other)) {
        return Err(conflict());
    }
    // A compare-and-set: this claim reaches `value` only if the store's mark has not risen since it was read.
    let offer = |store: usize| {
        let rise = value - held[store];
        Claim { floor: held[store], count: rise, least: rise, max_id: value, create: true, ..*claim }
    };
    let mut lacking = poll.stores().filter(|&store| held[store] != value);
    if found.is_none() {
        // The first offer goes to one store alone. If two nodes race, the loser has then written nothing.
        match lacking.find_map(|store| poll.ask(store, &offer(store)).transpose()).transpose()? {
            Some(other) if conflicts(other) => return Ok(other),
            _ => {}
        }
    }
    let grants = poll.step(lacking, |turn| turn.member.grant(&offer(turn.store), turn.deadline()))?;
    poll.compare_times();
    if grants.iter().any(|(_, grant)| conflicts(grant.start)) { Err(conflict()) } else { Ok(found.unwrap_or(0)) }
}

fn conflict() -> Error {
    let error = Error::config("the stores hold different fingerprints of its settings");
    error.with_scope(Scope::Name).with_fix("see idgen check")
}
