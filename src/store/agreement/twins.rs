//! Finds one store that is listed twice, under two addresses.
//!
//! Such a pair never grants a lease: the second always finds the mark at the end of what the first
//! has just proposed. Without this test the rounds would go on burning IDs, and end in a timeout.

use std::time::Instant;

use super::member::Member;
use crate::error::{Error, Result, Scope};
use crate::lease::Claim;
use crate::os::PerProcess;
use crate::os::sync::{Mutex, lock};

/// Another node could move the second store in step with the first once or twice, but not by these.
const ODD_STEPS: [u64; 8] = [3, 1, 7, 2, 8, 4, 1, 6];

/// Keeps the finding, so that later claims fail at no cost.
#[derive(Default)]
pub struct TwinWatch(PerProcess<Mutex<Option<Error>>>);

impl TwinWatch {
    pub fn fail_if_found(&self) -> Result<()> {
        self.0.get().and_then(|found| lock(found).clone()).map_or(Ok(()), Err)
    }

    /// Moves the mark in `first` a few times, and fails if the mark in `second` follows each time.
    pub fn test(&self, first: &Member, second: &Member, claim: &Claim<'_>, deadline: Instant) -> Result<()> {
        let follows = |count| {
            let claim = Claim { count, least: count, ..*claim };
            let lease = claim.lease_from(first.grant(&claim, deadline)?.start);
            Result::<bool>::Ok(
                !lease.is_empty() && second.grant(&Claim::read(claim.name), deadline)?.start == lease.end,
            )
        };
        if ODD_STEPS.into_iter().all(|count| follows(count) == Ok(true)) {
            let [first, second] = [first, second].map(|member| format!("{} {}", member.role, member.store.describe()));
            let error = Error::config(format_args!("{first} and {second} are the same store: their marks move as one"));
            let error = error.with_scope(Scope::Store).with_fix("list each store once, and a cluster as one store");
            *lock(self.0.get_or_make(Mutex::default)) = Some(error);
        }
        self.fail_if_found()
    }
}
