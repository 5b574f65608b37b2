//! How nodes of version 1.0 lease from a front store and a ledger.

use std::sync::Arc;
use std::time::Instant;

use idgen::{Claim, Result, Store};

use crate::servers::Remote;
use crate::world::{Faults, World};
use crate::{FRONT, LEDGER, duplicate, history};

/// The front store proposes a floor, and whatever the ledger then grants is the lease.
pub struct FirstVersion(pub Arc<World>);

impl Store for FirstVersion {
    fn claim(&self, claim: &Claim<'_>, deadline: Instant) -> Result<u64> {
        let [front, ledger] = [FRONT, LEDGER].map(|server| Remote(self.0.clone(), server));
        let proposal = front.claim(claim, deadline).ok();
        let mut claim = *claim;
        (claim.floor, claim.create) = (proposal.unwrap_or(claim.floor), proposal.is_some());
        let start = ledger.claim(&claim, deadline)?;
        if proposal != Some(start) {
            let _ = front.claim(&Claim::new(claim.name, claim.lease_from(start).end, 0), deadline);
        }
        Ok(start)
    }
}

#[test]
fn the_first_version_repeats_ids_when_the_ledger_is_rewound_in_flight() {
    let faults = Faults { servers: 2, forgetful: &[LEDGER], unreliable: &[LEDGER] };
    let run = |seed| history(seed, faults, |world, _| Box::new(FirstVersion(world.clone())));
    assert!((0..300).any(|seed| duplicate(run(seed).0).is_some()));
}
