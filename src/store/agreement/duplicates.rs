//! Finds one store that is listed twice, under two addresses.
//!
//! Such a pair never grants a lease: the second address always shows the mark at the end of what the first has
//! just proposed. Without this test the rounds would go on wasting IDs, and end in a timeout.

use std::cmp::Ordering;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use super::poll::Poll;
use crate::error::{Error, Result, Scope};
use crate::lease::{Claim, Lease};
use crate::os::sync::{Mutex, lock};
use crate::os::{PerProcess, random};

/// How many of a claim's lost rounds must look like this before the stores are tested.
const SIGNS_AT_FIRST: u32 = 2;
/// The same, for stores that have been seen to differ. They become one only if an address is moved. Busy nodes
/// are a likelier cause of the signs, and a wrong finding stops the process for good.
const SIGNS_LATER: u32 = 6;
/// How often one mark must follow the other. Another node's claims could match a step or two by chance.
const STEPS_TO_FOLLOW: usize = 8;
const LONGEST_STEP: u64 = 16;
/// A try shows nothing if another node's claim lands in the middle of it.
const MOST_TRIES: usize = 64;

#[derive(Default)]
pub struct DuplicateDetector {
    /// Kept so that later claims fail without asking a store.
    found: PerProcess<Mutex<Option<Error>>>,
    /// Set once all stores have granted the same lease, which a store that is listed twice cannot do.
    have_differed: AtomicBool,
}

impl DuplicateDetector {
    pub fn fail_if_found(&self) -> Result<()> {
        self.found.get().and_then(|found| lock(found).clone()).map_or(Ok(()), Err)
    }

    pub fn note_won(&self, lease: Lease, poll: &Poll<'_>, claim: &Claim<'_>) {
        let has_ids = !lease.is_empty() && !claim.role.is_sealed_at(lease.start);
        if has_ids && poll.stores().all(|store| poll.takes_part(store)) {
            self.have_differed.store(true, Relaxed);
        }
    }

    pub fn signs_needed(&self) -> u32 {
        if self.have_differed.load(Relaxed) { SIGNS_LATER } else { SIGNS_AT_FIRST }
    }

    /// Fails if `store` is the same as any other. `seed` chooses the test's steps. Two nodes that took the same
    /// steps at the same time would move both stores alike.
    pub fn look_for_a_duplicate_of(
        &self,
        store: usize,
        poll: &mut Poll<'_>,
        claim: &Claim<'_>,
        seed: u64,
    ) -> Result<()> {
        for other in poll.stores().filter(|&other| other != store) {
            let pair = [store.min(other), store.max(other)];
            if move_as_one(poll, pair, claim, seed)? {
                let [first, second] =
                    pair.map(|store| poll.member(store)).map(|each| format!("{} {}", each.role, each.store.describe()));
                let cause = format!("{first} and {second} are the same store: their marks move as one");
                let error = Error::config(cause).with_fix("list each store once, and a cluster as one store");
                *lock(self.found.get_or_make(Mutex::default)) = Some(error.with_scope(Scope::Store));
                break;
            }
        }
        self.fail_if_found()
    }
}

/// Raises the mark in one store of the pair and reads it in the other, swapping the two each time. If they are
/// different stores, a read soon finds a mark that has not followed, even if a busy node keeps one of them
/// ahead. If they are the same store, no read does.
fn move_as_one(poll: &mut Poll<'_>, pair: [usize; 2], claim: &Claim<'_>, seed: u64) -> Result<bool> {
    let (mut followed, time_to_keep) = (0, poll.time_left() / 8);
    for turn in 0..MOST_TRIES {
        // A request that hit the deadline would report a healthy store as down.
        if poll.time_left() <= time_to_keep {
            break;
        }
        let count = 1 + random::mix(seed.wrapping_add(turn as u64)) % LONGEST_STEP;
        let claim = Claim { count, least: count, ..*claim };
        let Some(start) = poll.ask(pair[turn % 2], &claim)? else { break };
        let lease = claim.lease_from(start);
        match poll.read(pair[1 - turn % 2], &claim)?.filter(|_| !lease.is_empty()).cmp(&Some(lease.end)) {
            Ordering::Less => break,
            Ordering::Equal => followed += 1,
            Ordering::Greater => {}
        }
        if followed == STEPS_TO_FOLLOW {
            return Ok(true);
        }
    }
    Ok(false)
}
