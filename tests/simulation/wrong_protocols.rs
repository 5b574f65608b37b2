//! Protocols that look right and are not. Catching them shows that the simulation can fail.
//!
//! The wrong versions of the mirrors' rule are the real code, behind stores that undo one part of it.

use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use idgen::{Claim, Error, ErrorKind, MAX_ID, Result, Store};

use crate::servers::Remote;
use crate::world::{Faults, World};
use crate::{FRONT, LEDGER, Protocol, duplicate, history, mirrored, mirrors, seeds};

/// INCRBY, read MySQL, SET Redis if it is behind, then write MySQL.
struct Obvious(Arc<World>);

impl Obvious {
    fn set(&self, server: usize, to: impl FnOnce(u64) -> u64 + Send + 'static) -> Result<u64> {
        self.0.call(server, "set".to_owned(), |server| {
            let mark = server.marks.entry("a".to_owned()).or_default();
            *mark = to(*mark);
            Ok(*mark)
        })
    }
}

impl Store for Obvious {
    fn claim(&self, claim: &Claim<'_>, _: Instant) -> Result<u64> {
        let (count, floor) = (claim.count, claim.floor);
        let mut end = self.set(FRONT, move |mark| mark + count)?;
        let durable = self.set(LEDGER, |mark| mark)?.max(floor);
        if end - count < durable {
            end = self.set(FRONT, move |_| durable + count)?;
        }
        self.set(LEDGER, move |mark| mark.max(end))?;
        Ok(end - count)
    }
}

#[test]
fn the_obvious_protocol_is_caught_and_its_seed_replays() {
    let faults = Faults { servers: 2, forgetful: &[FRONT], unreliable: &[FRONT, LEDGER] };
    let run = |seed| history(seed, faults, |world, _| Box::new(Obvious(world.clone())));
    let seed = (0..50).find(|&seed| duplicate(run(seed).0).is_some()).expect("a duplicate");
    assert_eq!(run(seed), run(seed));
}

/// Says yes without asking its server, if two other stores have just granted the same start.
struct SkippedAfterAMajority {
    remote: Remote,
    starts_granted: Arc<Mutex<Vec<u64>>>,
}

impl Store for SkippedAfterAMajority {
    fn claim(&self, claim: &Claim<'_>, deadline: Instant) -> Result<u64> {
        if claim.count == 0 {
            return self.remote.claim(claim, deadline);
        }
        if self.starts_granted.lock().unwrap().ends_with(&[claim.floor; 2]) {
            return Ok(claim.floor);
        }
        self.remote.claim(claim, deadline).inspect(|&start| self.starts_granted.lock().unwrap().push(start))
    }
}

#[test]
fn stopping_at_the_first_majority_is_caught() {
    let hasty: Protocol = |world, faults| {
        let starts_granted = Arc::<Mutex<_>>::default();
        let store = |server| SkippedAfterAMajority {
            remote: Remote(world.clone(), server),
            starts_granted: starts_granted.clone(),
        };
        mirrored((0..faults.servers).map(store))
    };
    // The one fault that the real rule is tested with here: a store is rewound, and another is unreliable.
    assert!((0..300).any(|seed| duplicate(history(seed, ONE_REWOUND_ONE_UNRELIABLE, hasty).0).is_some()));
}

const ONE_REWOUND_ONE_UNRELIABLE: Faults = Faults { servers: 3, forgetful: &[0], unreliable: &[1] };

#[test]
fn no_id_repeats_when_one_mirror_is_rewound_and_another_is_unreachable() {
    let Faults { servers, forgetful, unreliable } = ONE_REWOUND_ONE_UNRELIABLE;
    crate::never_repeats(mirrors, servers, forgetful, unreliable);
    crate::never_repeats(mirrors, 3, &[2], &[0]);
}

const NODES: usize = 3;
const LEASES_EACH: usize = 10;
/// Three times what the leases would take if no two claims ever crossed.
const MOST_REQUESTS: usize = 3 * NODES * LEASES_EACH * 3;

/// Refuses once the world has had too many requests, so that nodes that never finish end the test.
struct Rationed {
    remote: Remote,
    keeps_the_ceiling: bool,
}

impl Store for Rationed {
    fn claim(&self, claim: &Claim<'_>, deadline: Instant) -> Result<u64> {
        if self.remote.0.state().requests > MOST_REQUESTS {
            return Err(Error::new(ErrorKind::Limit, "too many requests"));
        }
        let mut claim = *claim;
        if !self.keeps_the_ceiling {
            claim.max_id = MAX_ID;
        }
        self.remote.claim(&claim, deadline)
    }
}

/// Whether nodes that all lease at once, with no fault and no pause, all get their leases.
fn all_are_served(seed: u64, keeps_the_ceiling: bool) -> bool {
    let world = World::new(seed, NODES, Faults { servers: 3, forgetful: &[], unreliable: &[] });
    let never = Instant::now() + Duration::from_secs(86_400);
    let lease_all = || {
        let store =
            mirrored((0..3).map(|server| Rationed { remote: Remote(world.clone(), server), keeps_the_ceiling }));
        for _ in 0..LEASES_EACH {
            if let Ok(start) = store.claim(&Claim::new("a", 0, 10), never) {
                world.state().issued.push((start + 1, start + 10));
            }
        }
        assert!(!keeps_the_ceiling || store.health().repairs == 0, "crossed claims were counted as repairs");
    };
    std::thread::scope(|scope| {
        for node in 0..NODES {
            let (world, lease_all) = (&world, &lease_all);
            scope.spawn(move || world.run_node(node, lease_all));
        }
    });
    world.state().issued.len() == NODES * LEASES_EACH
}

#[test]
fn nodes_whose_claims_cross_are_all_served_and_count_no_repair() {
    assert_eq!(seeds().find(|&seed| !all_are_served(seed, true)), None);
}

#[test]
fn leaving_out_the_ceiling_is_caught() {
    assert!((0..20).any(|seed| !all_are_served(seed, false)));
}
