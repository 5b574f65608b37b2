//! Agrees on a fingerprint, which is written once and must never be raised to another.
//!
//! Each store takes the first value that it is offered. A value counts only when every store that
//! answers holds it, and they are enough. Any two sets of enough stores have one in common, so two
//! values cannot both count.

use super::poll::{Answer, Poll};
use crate::error::{Error, Result, Scope};
use crate::lease::Claim;
use crate::name::is_whole_fingerprint;
use crate::store::unknown_sequence;

/// `claim` reads the mark, or offers its `count` to a mark of 0. Gives what a lone store would: the
/// value that was there, or 0 if there was none.
pub fn agree(poll: &mut Poll<'_>, claim: &Claim<'_>) -> Result<u64> {
    let held = poll.stores().map(|store| Ok(poll.read(store, claim.name)?.unwrap_or(0)));
    let held: Vec<u64> = held.collect::<Result<_>>()?;
    let found = held.iter().copied().find(|&value| is_whole_fingerprint(value));
    let value = found.unwrap_or(claim.lease_from(0).end);
    if value == 0 {
        return Err(unknown_sequence());
    }
    let is_a_rival = |other: u64| other > value || (other < value && is_whole_fingerprint(other));
    if held.iter().any(|&other| is_a_rival(other)) {
        return Err(dispute());
    }
    let mut is_held_somewhere = found.is_some();
    for store in poll.stores().filter(|&store| held[store] != value) {
        // It fits only while the store holds no more than it did.
        let rise = value - held[store];
        match poll.ask(store, &Claim { least: rise, max_id: value, ..Claim::new(claim.name, held[store], rise) })? {
            Answer::Start(other) if is_a_rival(other) && is_held_somewhere => return Err(dispute()),
            // Another node came first, and ours has been written nowhere.
            Answer::Start(other) if is_a_rival(other) => return Ok(other),
            Answer::Start(_) => is_held_somewhere = true,
            Answer::Lacks | Answer::Absent => {}
        }
    }
    Ok(found.unwrap_or(0))
}

fn dispute() -> Error {
    let error = Error::config("the stores hold different fingerprints of its settings");
    error.with_scope(Scope::Name).with_fix("see idgen check")
}
