//! `start`, `increment`, `offset` and `order=strict`.

use std::sync::Mutex;
use std::thread;

use idgen::store::Agreement;
use idgen::{Config, ErrorKind, Generator, MAX_ID};

use crate::world::*;

#[test]
fn a_share_gives_what_a_plain_model_gives() {
    for seed in seeds(200) {
        let mut random = fastrand::Rng::with_seed(seed);
        let base = [0, 1 << 53, MAX_ID - 400][random.usize(..3)];
        let (start, increment) = (base + random.u64(1..50), random.u64(1..12));
        let (offset, max_id) = (random.u64(0..=increment), base + random.u64(100..=400));
        let leasing = if random.bool() { "order=strict".to_owned() } else { format!("step={}", random.u64(1..30)) };
        let keys = format!("start={start} increment={increment} offset={offset} max_id={max_id} {leasing}");
        let world = World::default();
        let node = world.node(&keys);
        let mut left: Vec<i64> =
            (start..=max_id).filter(|id| id % increment == offset % increment).map(|id| id as i64).collect();
        while !left.is_empty() {
            let count = random.usize(1..10);
            match random.u8(..20) {
                0 => {
                    node.await_claims();
                    let floor = (world.mark("a").unwrap_or(base) + random.u64(..20)).min(max_id);
                    node.advance(floor as i64).unwrap();
                    assert!(world.mark("a") >= Some(floor), "seed {seed}: {keys}");
                    left.retain(|&id| id > floor as i64);
                }
                1..10 => assert_eq!(node.next(), Ok(left.remove(0)), "seed {seed}: {keys}"),
                _ if count > left.len() => assert_fails(node.filled(count), ErrorKind::Exhausted, ""),
                _ => assert_eq!(node.filled(count), Ok(left.drain(..count).collect()), "seed {seed}: {keys}"),
            }
        }
        assert_fails(node.next(), ErrorKind::Exhausted, &max_id.to_string());
        assert!(world.mark("a") <= Some(max_id));
        assert_eq!(world.state().marks.len(), 1, "a counter stores nothing but its mark");
    }
}

#[test]
fn sites_with_stores_of_their_own_never_meet() {
    let [odd, even] = [1, 2].map(|offset| World::default().node(&format!("increment=2 offset={offset} step=7")));
    assert_eq!(odd.ids(500), Vec::from_iter((1..=999).step_by(2)));
    assert_eq!(even.ids(500), Vec::from_iter((2..=1000).step_by(2)));
}

#[test]
fn an_increment_can_be_turned_on_beside_nodes_that_have_none() {
    let world = World::default();
    let plain = world.node("step=10 runway=0s");
    let mut ids = plain.ids(25);
    let shared = world.node("increment=10 offset=3 step=4 runway=0s");
    for _ in 0..100 {
        let id = shared.id();
        assert!(id > 25 && id % 10 == 3, "{id}");
        ids.extend([id, plain.id()]);
    }
    assert_unique(&ids);
}

#[test]
fn an_advance_reaches_its_floor_after_a_higher_one_has_failed() {
    let world = World::default();
    let node = world.impatient_node("increment=10");
    world.state().is_down = true;
    assert_fails(node.advance(1000), ErrorKind::Unavailable, "down");
    node.await_claims();
    world.state().is_down = false;
    wait_until(|| node.advance(105).is_ok());
    assert_eq!(world.node("increment=10 offset=3").id(), 113);
}

#[test]
fn restarts_cannot_use_up_a_narrow_range() {
    let world = World::default();
    let ids: Vec<i64> = (0..100).map(|_| world.node("max_id=9999").id()).collect();
    assert_rising(&ids);
    // Each takes one ID, and may have prefetched four.
    assert!(world.mark("a") <= Some(500));
}

#[test]
fn a_strict_draw_is_above_all_that_have_returned_on_any_node_and_leaves_no_gap() {
    let world = World::default();
    let nodes = [(); 3].map(|()| world.node("order=strict"));
    let (highest, all) = (Mutex::new(0), Mutex::new(Vec::new()));
    thread::scope(|scope| {
        for node in nodes.iter().cycle().take(9) {
            scope.spawn(|| {
                let mut cursor = node.cursor().unwrap();
                for round in 0..120 {
                    let returned = *highest.lock().unwrap();
                    let ids = match round % 4 {
                        0 => vec![node.id()],
                        1 => vec![cursor.next().unwrap()],
                        2 => node.filled(3).unwrap(),
                        _ => node.reserve(3).unwrap().collect(),
                    };
                    assert!(ids[0] > returned, "{} came after {returned}", ids[0]);
                    let mut highest = highest.lock().unwrap();
                    *highest = ids[ids.len() - 1].max(*highest);
                    all.lock().unwrap().extend(ids);
                }
            });
        }
    });
    let mut all = all.into_inner().unwrap();
    all.sort_unstable();
    assert_eq!(all, Vec::from_iter(1..=9 * 240));
    assert_eq!(world.mark("a"), Some(9 * 240));
}

#[test]
fn strict_callers_share_a_claim_but_not_one_that_began_before_they_came() {
    let world = World::default();
    let node = world.node("order=strict");
    world.state().hold = Some("a");
    thread::scope(|scope| {
        let first = scope.spawn(|| node.id());
        wait_until(|| world.state().held == 1);
        // Stands for another node, which draws up to 100 before the late callers come.
        world.state().marks.insert("a".into(), 100);
        let late = [(); 8].map(|()| scope.spawn(|| node.id()));
        wait_until(|| node.stats().waiting == 9);
        world.state().hold = None;
        assert_eq!(first.join().unwrap(), 1);
        let mut late = late.map(|caller| caller.join().unwrap());
        late.sort_unstable();
        assert_eq!(late.to_vec(), Vec::from_iter(101..=108));
    });
    assert_eq!(world.state().claims, 2);
}

#[test]
fn the_id_of_a_strict_caller_that_gave_up_goes_to_nobody() {
    let world = World::default();
    let node = world.impatient_node("order=strict");
    world.state().hold = Some("a");
    assert_fails(node.next(), ErrorKind::Unavailable, "no lease within");
    wait_until(|| world.state().held == 1);
    world.state().marks.insert("a".into(), 100);
    thread::scope(|scope| {
        let late = scope.spawn(|| node.id());
        wait_until(|| node.stats().waiting == 1);
        world.state().hold = None;
        assert_eq!(late.join().unwrap(), 101);
    });
    assert_eq!(node.stats().skipped, 1);
}

#[test]
fn a_strict_number_that_is_lost_to_a_crossed_claim_is_counted_as_skipped() {
    let (first, mirror) = (World::default(), World::default());
    let proposer = first.clone();
    // Once 1 has been proposed, a node that does not wait for it takes 2 from both stores.
    mirror.state().intruder = Some(Box::new(move |marks| {
        if proposer.mark("a") == Some(1) {
            proposer.state().marks.insert("a".into(), 2);
            marks.insert("a".into(), 2);
        }
    }));
    let config: Config = "file:unused timeout=60s order=strict".parse().unwrap();
    let stores = Agreement::mirrored(Box::new(first), vec![Box::new(mirror)]);
    let generator = Generator::with_store(Box::new(stores), config.settings().clone()).unwrap();
    assert_eq!(generator.sequence("a").unwrap().next().unwrap(), 3);
    assert_eq!(generator.stats().unwrap().sequences[0].skipped, 1);
}

#[test]
fn try_next_never_gives_a_strict_id_and_costs_none() {
    let world = World::default();
    let node = world.node("order=strict");
    for id in 1..=3 {
        assert_fails(node.try_next(), ErrorKind::WouldBlock, "order=strict");
        assert_eq!(node.id(), id);
    }
    node.await_check();
    assert_eq!(world.state().claims, 3);
}
