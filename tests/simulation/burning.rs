//! However an outage goes, and however long it lasts, it burns only a few leases of a sequence.

use std::sync::atomic::Ordering::SeqCst;
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::{Duration, Instant};

use idgen::internals::{Buffer, ManualOwner, SequenceSettings};
use idgen::store::WithLedger;
use idgen::{Claim, Error, ErrorKind, Result, Scope, Store};

const STEP: u64 = 100_000;
const TRIES: u64 = 300;

#[derive(Clone, Copy)]
enum Fate {
    Answered,
    Lost,
    ReplyLost,
    Late,
}

struct Server {
    random: fastrand::Rng,
    mark: u64,
    /// What may become of a claim for no IDs, and of one for some.
    fates: [Vec<Fate>; 2],
    late: Vec<Claim<'static>>,
}

#[derive(Clone)]
struct Flaky(Arc<Mutex<Server>>);

impl Flaky {
    fn new(random: fastrand::Rng) -> Self {
        let fates = [vec![Fate::Answered], vec![Fate::Answered]];
        Self(Arc::new(Mutex::new(Server { random, mark: 0, fates, late: Vec::new() })))
    }

    fn server(&self) -> MutexGuard<'_, Server> {
        self.0.lock().unwrap()
    }
}

impl Server {
    fn apply(&mut self, claim: &Claim<'_>) -> u64 {
        let lease = claim.lease_from(self.mark);
        self.mark = lease.end;
        lease.start
    }

    fn deliver_late_claims(&mut self) {
        self.random.shuffle(&mut self.late);
        std::mem::take(&mut self.late).iter().for_each(|claim| _ = self.apply(claim));
    }

    /// Each outage has a mix of faults of its own. No claim for IDs is answered while it lasts.
    fn begin_outage(&mut self, only_ids_fail: bool) {
        let mut some_of = |fates: &[Fate]| Vec::from_iter((0..3).filter_map(|_| self.random.choice(fates).copied()));
        let failures = [Fate::Lost, Fate::ReplyLost, Fate::Late];
        let of_reads =
            if only_ids_fail { vec![Fate::Answered] } else { some_of(&[Fate::Answered, Fate::Lost, Fate::Late]) };
        self.fates = [of_reads, some_of(&failures)];
    }
}

impl Store for Flaky {
    fn claim(&self, claim: &Claim<'_>, _: Instant) -> Result<u64> {
        let server = &mut *self.server();
        if server.random.u8(..20) == 0 {
            server.deliver_late_claims();
        }
        match server.random.choice(&server.fates[usize::from(claim.count > 0)]).unwrap() {
            Fate::Answered => return Ok(server.apply(claim)),
            Fate::Lost => {}
            Fate::ReplyLost => _ = server.apply(claim),
            Fate::Late => {
                let mut late = Claim::new("a", claim.floor, claim.count);
                (late.least, late.max_id) = (claim.least, claim.max_id);
                server.late.push(late);
            }
        }
        // What an error says must not matter, so it says anything.
        let kind = server.random.choice([ErrorKind::Unavailable, ErrorKind::Config]).unwrap();
        let scope = server.random.choice([Scope::Name, Scope::Connection, Scope::Store]).unwrap();
        Err(Error::new(kind, "failed").with_scope(scope))
    }
}

/// The IDs that one outage of the later half of the `servers` burns, while a caller keeps trying.
fn burnt(seed: u64, servers: usize, store_on: fn(&[Flaky]) -> Box<dyn Store>) -> u64 {
    let mut random = fastrand::Rng::with_seed(seed);
    let servers = Vec::from_iter((0..servers).map(|_| Flaky::new(random.fork())));
    let (store, never) = (store_on(&servers), Instant::now() + Duration::from_secs(86_400));
    let settings = SequenceSettings { step: STEP, max_step: STEP, runway: Duration::ZERO, ..Default::default() };
    let owner = ManualOwner::new(settings, || {});
    let buffer = Buffer::new(&owner);
    let try_to_draw = || {
        owner.elapsed_ms.fetch_add(2000, SeqCst);
        let drawn = buffer.take().or_else(|unfinished| buffer.finish_take(&owner, unfinished, None));
        if owner.refill_submitted.swap(false, SeqCst) {
            let _ = buffer.refill(&owner, |claim| store.claim(claim, never));
        }
        store.maintain(never);
        drawn.ok()
    };

    let failing = &servers[servers.len() / 2..];
    failing.iter().for_each(|failing| failing.server().begin_outage(random.bool()));
    assert!((0..TRIES).all(|_| try_to_draw().is_none()));
    for failing in failing {
        failing.server().fates = [vec![Fate::Answered], vec![Fate::Answered]];
        failing.server().deliver_late_claims();
    }
    (0..10).find_map(|_| try_to_draw()).expect("a draw succeeds once the outage is over") - 1
}

fn burns_little(servers: usize, store_on: fn(&[Flaky]) -> Box<dyn Store>) {
    let worst = crate::seeds().map(|seed| (burnt(seed, servers, store_on), seed)).max().unwrap();
    println!("the worst outage burnt {:.2} leases", worst.0 as f64 / STEP as f64);
    assert!(worst.0 < 3 * STEP + TRIES, "{} IDs were burnt; replay with IDGEN_SEED={}", worst.0, worst.1);
}

#[test]
fn an_outage_of_a_lone_store_burns_under_three_leases() {
    burns_little(1, |servers| Box::new(servers[0].clone()));
}

#[test]
fn an_outage_of_a_ledger_burns_under_three_leases() {
    burns_little(2, |servers| Box::new(WithLedger::new(Box::new(servers[0].clone()), Box::new(servers[1].clone()))));
}

#[test]
fn an_outage_of_two_mirrors_in_three_burns_under_three_leases() {
    burns_little(3, |servers| crate::mirrored(servers.iter().cloned()));
}
