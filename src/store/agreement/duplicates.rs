//! Finds one store that is listed twice, under two addresses.
//!
//! Such a pair never grants a lease: the second address always shows the mark at the end of what the first has
//! just proposed. Without this test the rounds would go on wasting IDs, and end in a timeout.

use std::cmp::Ordering;

use super::poll::Poll;
use crate::error::{Error, Result, Scope};
use crate::lease::Claim;
use crate::os::PerProcess;
use crate::os::sync::{Mutex, lock};

/// The amounts by which the test raises a mark. Another node's claims could match one or two of them by chance,
/// but not all.
const IRREGULAR_STEPS: [u64; 8] = [3, 1, 7, 2, 8, 4, 1, 6];
/// A try shows nothing if another node's claim lands in the middle of it.
const MOST_TRIES: usize = 64;

/// Remembers a duplicate once it is found, so that later claims fail without asking a store.
#[derive(Default)]
pub struct DuplicateDetector(PerProcess<Mutex<Option<Error>>>);

impl DuplicateDetector {
    pub fn fail_if_found(&self) -> Result<()> {
        self.0.get().and_then(|found| lock(found).clone()).map_or(Ok(()), Err)
    }

    /// Fails if `store` is the same as any other.
    pub fn look_for_a_duplicate_of(&self, store: usize, poll: &mut Poll<'_>, claim: &Claim<'_>) -> Result<()> {
        for other in poll.stores().filter(|&other| other != store) {
            let pair = [store.min(other), store.max(other)];
            if move_as_one(poll, pair, claim)? {
                let [first, second] =
                    pair.map(|store| poll.member(store)).map(|each| format!("{} {}", each.role, each.store.describe()));
                let cause = format!("{first} and {second} are the same store: their marks move as one");
                let error = Error::config(cause).with_fix("list each store once, and a cluster as one store");
                *lock(self.0.get_or_make(Mutex::default)) = Some(error.with_scope(Scope::Store));
                break;
            }
        }
        self.fail_if_found()
    }
}

/// Raises the mark in one store of the pair and reads it in the other, swapping the two each time. If they are
/// different stores, a read soon finds a mark that has not followed, even if a busy node keeps one of them
/// ahead. If they are the same store, no read does.
fn move_as_one(poll: &mut Poll<'_>, pair: [usize; 2], claim: &Claim<'_>) -> Result<bool> {
    let mut followed = 0;
    for turn in 0..MOST_TRIES {
        let Some(&count) = IRREGULAR_STEPS.get(followed) else { break };
        let claim = Claim { count, least: count, ..*claim };
        let Some(start) = poll.ask(pair[turn % 2], &claim)? else { break };
        let lease = claim.lease_from(start);
        match poll.read(pair[1 - turn % 2], &claim)?.filter(|_| !lease.is_empty()).cmp(&Some(lease.end)) {
            Ordering::Less => break,
            Ordering::Equal => followed += 1,
            Ordering::Greater => {}
        }
    }
    Ok(followed == IRREGULAR_STEPS.len())
}
