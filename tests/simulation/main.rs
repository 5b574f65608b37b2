//! Several nodes run the library's own buffer, step and agreement code against servers that lose and
//! delay messages and forget marks, and crash now and then. `kinds/` does the same with whole generators.
//!
//! `IDGEN_SEED=n cargo test --test simulation` replays one history; `IDGEN_SEEDS=n` runs n of them.

mod assertions;
mod burning;
mod first_version;
mod in_step;
mod kinds;
mod policy_rules;
mod returning;
mod servers;
mod world;
mod wrong_protocols;

use std::sync::Arc;
use std::sync::atomic::Ordering::SeqCst;
use std::time::{Duration, Instant};

use idgen::internals::{Buffer, ManualOwner, Owner, SequenceSettings, Want};
use idgen::store::Agreement;
use idgen::{Claim, Store};
use servers::Remote;
use world::{Faults, World};

const NODES: usize = 3;
const LIVES: usize = 4;

const FRONT: usize = 0;
const LEDGER: usize = 1;

/// Makes one process's view of the world's servers.
type Protocol = fn(&Arc<World>, Faults) -> Box<dyn Store>;

fn with_ledger(world: &Arc<World>, _: Faults) -> Box<dyn Store> {
    let [store, ledger] = [FRONT, LEDGER].map(|server| Box::new(Remote(world.clone(), server)));
    Box::new(Agreement::new(store, ledger).without_pauses())
}

fn mirrors(world: &Arc<World>, faults: Faults) -> Box<dyn Store> {
    mirrored((0..faults.servers).map(|server| Remote(world.clone(), server)))
}

fn mirrored(stores: impl Iterator<Item = impl Store + 'static>) -> Box<dyn Store> {
    let mut stores = stores.map(|store| Box::new(store) as Box<dyn Store>);
    Box::new(Agreement::mirrored(stores.next().unwrap(), stores.collect()).without_pauses())
}

/// About half of the processes run version 1.0's protocol.
fn released_beside_new(world: &Arc<World>, faults: Faults) -> Box<dyn Store> {
    let is_released = world.state().random.bool();
    if is_released { Box::new(first_version::FirstVersion(world.clone())) } else { with_ledger(world, faults) }
}

/// One process, from its start to its crash.
fn live(world: &Arc<World>, faults: Faults, protocol: Protocol) {
    let mut random = world.state().random.fork();
    let runway = Duration::from_secs([0, 1, 600][random.usize(..3)]);
    let settings = SequenceSettings { step: random.u8(1..20).into(), runway, max_id: 20_000, ..Default::default() };
    let owner = ManualOwner::new(settings, || {});
    let (buffer, store, mut last) = (Buffer::new(&owner), protocol(world, faults), 0);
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
                store.maintain(never);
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
                let outcome = store.claim(claim, never);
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
fn history(seed: u64, faults: Faults, protocol: Protocol) -> (Vec<(u64, u64)>, usize) {
    let world = World::new(seed, NODES, faults);
    std::thread::scope(|scope| {
        for node in 0..NODES {
            let world = &world;
            let thread = std::thread::Builder::new().name(format!("node {node} of IDGEN_SEED={seed}"));
            thread
                .spawn_scoped(scope, move || {
                    world.run_node(node, || (0..LIVES).for_each(|_| live(world, faults, protocol)))
                })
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
    seeds_or(80)
}

fn seeds_or(usual: u64) -> std::ops::Range<u64> {
    let variable = |name| std::env::var(name).ok().map(|text| text.parse::<u64>().expect(name));
    variable("IDGEN_SEED").map_or(0..variable("IDGEN_SEEDS").unwrap_or(usual), |seed| seed..seed + 1)
}

fn never_repeats(protocol: Protocol, servers: usize, forgetful: &'static [usize], unreliable: &'static [usize]) {
    let (seeds, allowed) = (seeds(), Faults { servers, forgetful, unreliable });
    let (mut draws, mut faults) = (0, 0);
    for seed in seeds.clone() {
        let (issued, injected) = history(seed, allowed, protocol);
        (draws, faults) = (draws + issued.len(), faults + injected);
        assert_eq!(duplicate(issued), None, "replay with IDGEN_SEED={seed}");
    }
    println!("seeds {seeds:?}, {allowed:?}: {draws} draws, {faults} faults, no duplicate");
    assert!(draws > 20 * seeds.count() && faults > 0, "the simulation did too little to show anything");
}

#[test]
fn no_id_repeats_whatever_redis_forgets() {
    never_repeats(with_ledger, 2, &[FRONT], &[FRONT, LEDGER]);
}

#[test]
fn no_id_repeats_when_the_ledger_is_rewound_beside_an_intact_redis() {
    never_repeats(with_ledger, 2, &[LEDGER], &[LEDGER]);
}

#[test]
fn no_id_repeats_with_nodes_of_the_first_version_beside_new_ones() {
    never_repeats(released_beside_new, 2, &[FRONT], &[FRONT, LEDGER]);
}

#[test]
fn no_id_repeats_whichever_mirrors_are_unreachable() {
    never_repeats(mirrors, 3, &[], &[0, 1, 2]);
    never_repeats(mirrors, 5, &[], &[0, 1, 2, 3, 4]);
}

#[test]
fn no_id_repeats_when_two_of_three_mirrors_are_rewound() {
    never_repeats(mirrors, 3, &[0, 1], &[0, 1]);
    never_repeats(mirrors, 3, &[1, 2], &[1, 2]);
}

#[test]
fn no_id_repeats_when_one_of_two_mirrors_is_rewound_and_either_is_unreachable() {
    never_repeats(mirrors, 2, &[0], &[0, 1]);
    never_repeats(mirrors, 2, &[1], &[0, 1]);
}

/// The manual states this limit, and so it must be a real one.
#[test]
fn ids_can_repeat_when_one_mirror_is_rewound_and_both_others_miss_leases() {
    let faults = Faults { servers: 3, forgetful: &[0], unreliable: &[1, 2] };
    assert!((0..300).any(|seed| duplicate(history(seed, faults, mirrors).0).is_some()));
}

#[test]
fn two_fingerprints_are_never_both_agreed_on() {
    let never = Instant::now() + Duration::from_secs(86_400);
    let mut agreements = 0;
    for seed in seeds() {
        let faults = Faults { servers: 3, forgetful: &[], unreliable: &[0, 1, 2] };
        let world = World::new(seed, NODES, faults);
        let offer = |value: u64| {
            let (store, mut claim) =
                (mirrors(&world, faults), Claim::new("a\tsettings", 0, value).with_role(idgen::Role::Fingerprint));
            (claim.least, claim.max_id) = (value, value);
            if (0..3).any(|_| store.claim(&claim, never).is_ok_and(|stored| stored == 0 || stored == value)) {
                world.state().issued.push((value, value));
            }
        };
        std::thread::scope(|scope| {
            for node in 0..NODES {
                let (world, offer) = (&world, &offer);
                scope.spawn(move || world.run_node(node, || offer(997 * (2 * 10u64.pow(12) + node as u64) + 1)));
            }
        });
        let winners = world.state().issued.len();
        assert!(winners <= 1, "replay with IDGEN_SEED={seed}");
        agreements += winners;
    }
    assert!(agreements * 2 >= seeds().count(), "too few histories agreed on anything");
}
