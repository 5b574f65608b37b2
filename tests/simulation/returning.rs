//! A store that fails in one round of a claim, and is back for the next.

use std::sync::Mutex;
use std::time::{Duration, Instant};

use idgen::{Claim, Error, ErrorKind, Result, Store};

use crate::mirrored;

struct Scripted {
    /// Its mark, and how many leases it has been asked for.
    state: Mutex<(u64, usize)>,
    fails_at: Option<usize>,
}

impl Store for Scripted {
    fn claim(&self, claim: &Claim<'_>, _: Instant) -> Result<u64> {
        let (mark, leases) = &mut *self.state.lock().unwrap();
        *leases += usize::from(claim.count > 0);
        if claim.count > 0 && self.fails_at == Some(*leases) {
            return Err(Error::new(ErrorKind::Unavailable, "cut off"));
        }
        let lease = claim.lease_from(*mark);
        *mark = lease.end;
        Ok(lease.start)
    }
}

#[test]
fn a_claim_outlives_two_stores_that_fail_in_different_rounds() {
    // The last store is ahead, so the first round is lost.
    let scripts = [(0, Some(1)), (0, Some(2)), (500, None)];
    let stores =
        mirrored(scripts.into_iter().map(|(mark, fails_at)| Scripted { state: Mutex::new((mark, 0)), fails_at }));
    assert_eq!(stores.claim(&Claim::new("orders", 0, 10), Instant::now() + Duration::from_secs(60)).unwrap(), 500);
}
