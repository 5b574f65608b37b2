//! Several nodes run the library's own buffer, step and ledger code against servers that lose and
//! delay messages and forget marks, and crash now and then.
//!
//! `IDGEN_SEED=n cargo test --test simulation` replays one history; `IDGEN_SEEDS=n` runs n of them.

mod assertions;
mod burning;
mod policy_rules;
mod world;

use std::sync::Arc;
use std::sync::atomic::Ordering::SeqCst;
use std::time::{Duration, Instant};

use idgen::internals::{Buffer, ManualOwner, Owner, SequenceSettings, Want};
use idgen::store::WithLedger;
use idgen::{Claim, Result, Store};
use world::{Remote, Server, World};

const NODES: usize = 3;
const LIVES: usize = 4;

type Protocol = fn(&Arc<World>) -> Box<dyn Store>;

fn with_ledger(world: &Arc<World>) -> Box<dyn Store> {
    let [store, ledger] = [Server::Redis, Server::Ledger].map(|server| Box::new(Remote(world.clone(), server)));
    Box::new(WithLedger::new(store, ledger))
}

/// The obvious protocol: INCRBY, read MySQL, SET Redis if it is behind, then write MySQL.
struct Obvious(Arc<World>);

impl Store for Obvious {
    fn claim(&self, claim: &Claim<'_>, _: Instant) -> Result<u64> {
        let (count, floor) = (claim.count, claim.floor);
        let mut end = self.0.call(Server::Redis, move |mark| Ok(*mark.insert(mark.unwrap_or(0) + count)))?;
        let durable = self.0.call(Server::Ledger, |mark| Ok(mark.unwrap_or(0)))?.max(floor);
        if end - count < durable {
            end = self.0.call(Server::Redis, move |mark| Ok(*mark.insert(durable + count)))?;
        }
        self.0.call(Server::Ledger, move |mark| Ok(*mark.insert(mark.unwrap_or(0).max(end))))?;
        Ok(end - count)
    }
}

/// One process, from its start to its crash.
fn live(world: &Arc<World>, protocol: Protocol) {
    let mut random = world.state().random.fork();
    let runway = Duration::from_secs([0, 1, 600][random.usize(..3)]);
    let settings = SequenceSettings { step: random.u8(1..20).into(), runway, max_id: 20_000, ..Default::default() };
    let owner = ManualOwner::new(settings, || {});
    let (buffer, store, mut last) = (Buffer::new(&owner), protocol(world), 0);
    let never = Instant::now() + Duration::from_secs(86_400);
    for _ in 0..random.u8(..60) {
        owner.elapsed_ms.fetch_add(random.u64(..100), SeqCst);
        let count = if random.bool() { 1 } else { random.u64(1..=owner.settings().step) };
        let drawn = match random.u8(..40) {
            0 => {
                buffer.discard(&owner);
                continue;
            }
            1..5 => {
                buffer.check(&owner);
                world.state().claims_in_flight += 1;
                store.maintain(never);
                world.state().claims_in_flight -= 1;
                continue;
            }
            _ if count == 1 => buffer.take().or_else(|unfinished| buffer.finish_take(&owner, unfinished, None)),
            _ => match buffer.take_many(&owner, count, count) {
                Some(taken) => Ok(taken.start + 1),
                None => buffer.request(&owner, Want::Ids(count), None),
            },
        };
        if let Ok(first) = drawn {
            assert!(first > last, "{first} came after {last}");
            last = first + count - 1;
            world.state().issued.push((first, last));
        }
        if random.bool() && owner.refill_submitted.swap(false, SeqCst) {
            let _ = buffer.refill(&owner, |claim| {
                world.state().claims_in_flight += 1;
                let outcome = store.claim(claim, never);
                world.state().claims_in_flight -= 1;
                if random.u8(..20) == 0 {
                    buffer.discard(&owner);
                }
                outcome
            });
        }
        world.pass_time();
    }
}

/// What was issued, in order, and how many faults there were.
fn history(seed: u64, forgetful: Server, protocol: Protocol) -> (Vec<(u64, u64)>, usize) {
    let world = World::new(seed, NODES, forgetful);
    std::thread::scope(|scope| {
        for node in 0..NODES {
            let world = &world;
            let thread = std::thread::Builder::new().name(format!("node {node} of IDGEN_SEED={seed}"));
            thread
                .spawn_scoped(scope, move || world.run_node(node, || (0..LIVES).for_each(|_| live(world, protocol))))
                .unwrap();
        }
    });
    let state = world.state();
    (state.issued.clone(), state.faults)
}

fn duplicate(mut issued: Vec<(u64, u64)>) -> Option<u64> {
    issued.sort_unstable();
    issued.windows(2).find(|pair| pair[1].0 <= pair[0].1).map(|pair| pair[1].0)
}

fn seeds() -> std::ops::Range<u64> {
    let variable = |name| std::env::var(name).ok().map(|text| text.parse::<u64>().expect(name));
    variable("IDGEN_SEED").map_or(0..variable("IDGEN_SEEDS").unwrap_or(300), |seed| seed..seed + 1)
}

fn never_repeats(forgetful: Server) {
    let seeds = seeds();
    let (mut draws, mut faults) = (0, 0);
    for seed in seeds.clone() {
        let (issued, injected) = history(seed, forgetful, with_ledger);
        (draws, faults) = (draws + issued.len(), faults + injected);
        assert_eq!(duplicate(issued), None, "replay with IDGEN_SEED={seed}");
    }
    println!("seeds {seeds:?}, {forgetful:?} forgets: {draws} draws, {faults} faults, no duplicate");
    assert!(draws > 20 * seeds.count() && faults > 0, "the simulation did too little to show anything");
}

#[test]
fn no_id_repeats_whatever_redis_forgets() {
    never_repeats(Server::Redis);
}

#[test]
fn no_id_repeats_when_the_ledger_is_rewound_beside_an_intact_redis() {
    never_repeats(Server::Ledger);
}

#[test]
fn the_obvious_protocol_is_caught_and_its_seed_replays() {
    let run = |seed| history(seed, Server::Redis, |world| Box::new(Obvious(world.clone())));
    let seed = (0..50).find(|&seed| duplicate(run(seed).0).is_some()).expect("a duplicate");
    assert_eq!(run(seed), run(seed));
}
