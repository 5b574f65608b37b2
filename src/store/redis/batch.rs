//! Reads and raises many marks, with commands that are sent together.
//!
//! Each command has one key. A Cluster refuses a script whose keys are in different slots, and
//! twemproxy would run it on the first key's server, which lacks the others' marks.

use std::time::Instant;

use redis::Cmd;

use super::Redis;
use super::replies::mark_in_reply;
use crate::error::Result;
use crate::lease::Claim;

/// With the script in each claim, this makes a write of about 2 MB.
const COMMANDS_PER_WRITE: usize = 1024;

/// For each claim, the mark or the lease's start. `None` if there is no key.
type Outcomes = Result<Vec<Result<Option<u64>>>>;

impl Redis {
    pub(super) fn in_batches(&self, claims: &[Claim<'_>], work: impl Fn(&[Claim<'_>]) -> Outcomes) -> Outcomes {
        let mut all = Vec::new();
        for batch in claims.chunks(COMMANDS_PER_WRITE) {
            let outcomes = work(batch).map_err(|error| error.at(&self.label))?;
            all.extend(outcomes.into_iter().map(|outcome| outcome.map_err(|error| error.at(&self.label))));
        }
        Ok(all)
    }

    pub(super) fn claim_each(&self, claims: &[Claim<'_>], deadline: Instant) -> Outcomes {
        self.send_each(claims.iter().map(|claim| self.claim_command(claim)), deadline)
    }

    /// A replica would answer a `GET`, so the first mark is read by the claim's script, which fails on one.
    pub(super) fn read_batch(&self, claims: &[Claim<'_>], deadline: Instant) -> Outcomes {
        let gets = claims[1..].iter().map(|claim| self.get(claim.name));
        let marks = self.send_each([self.claim_command(&claims[0])].into_iter().chain(gets), deadline)?;
        // If the script failed because of its key, the server may still be a replica. So every mark is then
        // read by the script.
        if marks[0].is_ok() || claims.len() == 1 { Ok(marks) } else { self.claim_each(claims, deadline) }
    }

    fn send_each(&self, commands: impl Iterator<Item = Cmd>, deadline: Instant) -> Outcomes {
        Ok(self.router.query_each(&Vec::from_iter(commands), deadline)?.into_iter().map(mark_in_reply).collect())
    }
}
