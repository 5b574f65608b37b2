//! The real code, behind stores that undo one of its safeguards. Catching them shows that each check can fail.

use std::ops::Range;
use std::sync::Mutex;
use std::time::Instant;

use idgen::{Claim, MAX_ID, Result, Store};

use super::stories::{self, Story};
use super::{faults, history};
use crate::servers::Remote;
use crate::world::Faults;
use crate::{Protocol, mirrored, mirrors};

const ONE_STORE: Faults = faults(1, &[], &[0]);
const THREE_MIRRORS: Faults = faults(3, &[], &[0, 1, 2]);

fn is_caught(story: &Story, faults: Faults, protocol: Protocol, problem: &str) -> bool {
    (0..500).any(|seed| history::run(story, faults, protocol, seed).problem.is_some_and(|it| it.starts_with(problem)))
}

/// Copies a seal that it comes across to the other servers, as it would any mark that is ahead.
struct SpreadsSeals(Remote);

impl Store for SpreadsSeals {
    fn claim(&self, claim: &Claim<'_>, deadline: Instant) -> Result<u64> {
        let start = self.0.claim(claim, deadline)?;
        for server in (0..THREE_MIRRORS.servers).filter(|_| start == MAX_ID) {
            let _ = Remote(self.0.0.clone(), server).claim(&Claim::new(claim.name, MAX_ID, 0), deadline);
        }
        Ok(start)
    }

    fn unix_ms(&self, deadline: Instant) -> Result<Option<u64>> {
        self.0.unix_ms(deadline)
    }
}

#[test]
fn spreading_a_seal_is_caught() {
    let spreading: Protocol =
        |world, faults| mirrored((0..faults.servers).map(|server| SpreadsSeals(Remote(world.clone(), server))));
    assert!(is_caught(&stories::plain_close_to_scrambled(), THREE_MIRRORS, spreading, "duplicate"));
    assert!(is_caught(&stories::plain_to_daily(), THREE_MIRRORS, spreading, "duplicate"));
}

/// A store with no clock cannot show that a host is ahead. The manual states this limit.
struct HasNoClock(Remote);

impl Store for HasNoClock {
    fn claim(&self, claim: &Claim<'_>, deadline: Instant) -> Result<u64> {
        self.0.claim(claim, deadline)
    }
}

#[test]
fn trusting_a_host_that_is_ahead_is_caught() {
    let trusting: Protocol = |world, _| Box::new(HasNoClock(Remote(world.clone(), 0)));
    assert!(is_caught(&stories::time_with_a_host_far_ahead(), ONE_STORE, trusting, "not served"));
}

/// Leases twice what it is asked for, and serves the next claim from the rest if it can.
struct KeepsABuffer(Remote, Mutex<Range<u64>>);

impl Store for KeepsABuffer {
    fn claim(&self, claim: &Claim<'_>, deadline: Instant) -> Result<u64> {
        let rest = std::mem::take(&mut *self.1.lock().unwrap());
        if !rest.is_empty() && rest.start >= claim.floor && claim.lease_from(rest.start).end <= rest.end {
            return Ok(rest.start);
        }
        let mut twice = *claim;
        twice.count *= 2;
        let start = self.0.claim(&twice, deadline)?;
        *self.1.lock().unwrap() = claim.lease_from(start).end..twice.lease_from(start).end;
        Ok(start)
    }
}

#[test]
fn a_buffer_behind_strict_order_is_caught() {
    let buffering: Protocol = |world, _| Box::new(KeepsABuffer(Remote(world.clone(), 0), Mutex::default()));
    assert!(is_caught(&stories::strict_counters(), ONE_STORE, buffering, "disorder"));
}

/// A busy machine may change a few histories, so most of them are enough.
#[test]
fn a_seed_replays() {
    let run = |seed| history::run(&stories::plain_to_daily(), THREE_MIRRORS, mirrors, seed).trace;
    assert!((0..8).filter(|&seed| run(seed) == run(seed)).count() >= 4);
}
