//! The calls that work the same for every kind.

use std::thread;

use idgen::ErrorKind;

use crate::world::*;

const STRICT: &str = "order=strict";
/// The keys of each, and what its statistics call it.
const KINDS: [(&str, &str); 5] = [
    ("increment=3 offset=2", "counter"),
    (STRICT, "counter"),
    ("kind=time", "time"),
    ("kind=scrambled key=0123456789abcdef", "scrambled"),
    ("format={date:%y%m%d}{n:8} reset=day", "counter"),
];

fn for_every_kind(test: impl Fn(&str, &World, Node) + Sync) {
    thread::scope(|scope| {
        for (keys, _) in KINDS {
            let (world, test) = (World::default(), &test);
            let named = thread::Builder::new().name(keys.to_owned());
            named.spawn_scoped(scope, move || test(keys, &world, world.node(keys))).unwrap();
        }
    });
}

#[test]
fn every_way_to_draw_shares_one_sequence_and_is_counted() {
    for (keys, kind) in KINDS {
        let node = World::default().node(keys);
        let (mut cursor, mut ids) = (node.cursor().unwrap(), Vec::new());
        for _ in 0..100 {
            ids.extend([node.id(), node.generator.next("a").unwrap(), node.text().parse().unwrap()]);
            ids.extend(node.filled(5).unwrap());
            ids.extend(node.texts(2).unwrap().iter().map(|text| text.parse::<i64>().unwrap()));
            ids.extend(node.reserve_up_to(1).unwrap());
            ids.push(cursor.next().unwrap());
        }
        assert_unique(&ids);
        if kind != "scrambled" {
            assert_rising(&ids);
        }
        assert_eq!((node.stats().kind, node.stats().issued), (kind, 1200), "{keys}");
        assert_eq!(node.filled(0), Ok(vec![]));
    }
}

#[test]
fn reserve_is_invalid_where_ids_are_not_contiguous_and_names_fill() {
    for (keys, _) in KINDS.into_iter().filter(|&(keys, _)| keys != STRICT) {
        let node = World::default().node(keys);
        assert_fails(node.reserve(2), ErrorKind::Invalid, "use fill");
        assert_eq!(node.reserve_up_to(10).unwrap().count(), 1);
    }
}

#[test]
fn try_next_does_not_wait_and_starts_the_lease() {
    for (keys, _) in KINDS.into_iter().filter(|&(keys, _)| keys != STRICT) {
        let world = World::default();
        let node = world.node(keys);
        world.state().hold = Some("a");
        assert_fails(node.try_next(), ErrorKind::WouldBlock, "");
        assert_fails(node.try_next_text(), ErrorKind::WouldBlock, "");
        world.state().hold = None;
        node.await_claims();
        assert_ne!(node.try_next().unwrap().to_string(), node.try_next_text().unwrap());
    }
}

#[test]
fn try_next_passes_on_a_refusal() {
    let world = World::default();
    world.node("kind=time tick=5ms").id();
    for (keys, _) in KINDS.into_iter().filter(|&(keys, _)| keys != STRICT) {
        let node = world.node(keys);
        wait_until(|| node.try_next().unwrap_err().kind() == ErrorKind::Config);
    }
}

#[test]
fn after_a_discard_nothing_is_held_or_leased_until_the_next_draw() {
    for_every_kind(|_, world, node| {
        let mut cursor = node.cursor().unwrap();
        let mut ids: Vec<i64> = (0..10).map(|_| cursor.next().unwrap()).collect();
        node.generator.discard().unwrap();
        node.await_claims();
        let claims = world.state().claims;
        node.await_check();
        assert_eq!((world.state().claims, node.stats().live + node.stats().standby), (claims, 0));
        ids.push(cursor.next().unwrap());
        assert!(world.state().claims > claims);
        assert_unique(&ids);
    });
}

#[test]
fn close_wakes_waiters_and_ends_every_call() {
    for_every_kind(|keys, world, node| {
        let mut cursor = node.cursor().unwrap();
        cursor.next().unwrap();
        let waiting = world.node(keys);
        world.state().hold = Some("a");
        thread::scope(|scope| {
            let callers = [scope.spawn(|| waiting.next().map(drop)), scope.spawn(|| waiting.texts(3).map(drop))];
            wait_until(|| waiting.stats().waiting == 2);
            waiting.generator.close();
            callers.into_iter().for_each(|caller| assert_fails(caller.join().unwrap(), ErrorKind::Closed, ""));
        });
        world.state().hold = None;
        node.generator.close();
        for now in [NOON, NOON + DAY] {
            node.set_clock(now);
            for outcome in [node.next(), node.try_next(), cursor.next(), node.advance(0).map(|()| 0)] {
                assert_fails(outcome, ErrorKind::Closed, "");
            }
            assert_fails(node.next_text(), ErrorKind::Closed, "");
        }
    });
}

#[test]
fn no_total_in_the_metrics_ever_falls() {
    for_every_kind(|_, _, node| {
        let totals = || -> Vec<f64> {
            let text = node.generator.stats().unwrap().to_prometheus();
            let samples = text.lines().filter(|line| line.contains("_total{sequence"));
            samples.map(|line| line.rsplit(' ').next().unwrap().parse().unwrap()).collect()
        };
        node.id();
        let mut before = totals();
        assert_eq!(before.len(), 7);
        for round in 1..=200 {
            match round % 8 {
                1 | 5 => node.set_clock(node.now() + DAY),
                3 => node.generator.discard().unwrap(),
                7 => node.set_clock(node.now() - DAY),
                _ => drop(node.filled(20).unwrap()),
            }
            let now = totals();
            assert!(now.iter().zip(&before).all(|(now, before)| now >= before), "{before:?} fell to {now:?}");
            before = now;
        }
        assert_eq!(node.stats().issued, 2001);
    });
}
