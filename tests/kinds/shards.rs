//! Draws for a shard.

use idgen::{Ask, ErrorKind, MAX_ID, Pick, Queue, Reply};

use crate::world::*;

fn shard(shard: i64, shards: i64) -> Pick {
    Pick::shard(shard, shards).unwrap()
}

#[test]
fn a_counter_gives_its_next_id_with_that_remainder() {
    for seed in seeds(40) {
        let mut random = fastrand::Rng::with_seed(seed);
        let (start, increment, step) = (random.i64(1..50), random.i64(1..13), random.i64(1..300));
        let offset = random.i64(1..=increment);
        let node = World::default().node(&format!("start={start} increment={increment} offset={offset} step={step}"));
        let mut last = start - 1;
        for _ in 0..40 {
            let shards = random.choice([1, 2, 6, 7, 16, 100, 4096]).unwrap();
            let wanted = random.i64(0..shards);
            let mut own = (last + 1..).filter(|id| (id - offset) % increment == 0).take(shards as usize);
            let drawn = if shards == 1 && random.bool() { node.next() } else { node.next_by(shard(wanted, shards)) };
            match own.find(|id| id % shards == wanted) {
                Some(expected) => {
                    last = drawn.unwrap();
                    assert_eq!(last, expected, "IDGEN_SEED={seed}");
                }
                None => assert_fails(drawn, ErrorKind::Invalid, &format!("no ID is in shard {wanted}/{shards}")),
            }
        }
    }
}

#[test]
fn threads_and_nodes_mix_draws_for_shards_with_plain_ones() {
    for keys in ["step=5", "step=5 increment=3", "order=strict", "kind=time bits=41,4,8"] {
        let world = World::default();
        let nodes = [world.node(keys), world.node(keys)];
        let draw = |thread: i64| {
            let (node, shards) = (&nodes[thread as usize % 2], [1, 7, 16][thread as usize % 3]);
            let ids = Vec::from_iter(
                (0..300).map(|_| if shards == 1 { node.id() } else { node.next_by(shard(thread, shards)).unwrap() }),
            );
            assert!(ids.iter().all(|id| id % shards == thread % shards), "{keys}");
            assert_rising(&ids);
            ids
        };
        let ids = std::thread::scope(|scope| {
            [0, 1, 2, 3, 4, 5].map(|thread| scope.spawn(move || draw(thread))).map(|thread| thread.join().unwrap())
        });
        assert_unique(&ids.concat());
        assert_eq!(nodes[0].stats().issued + nodes[1].stats().issued, 1800, "{keys}");
    }
}

#[test]
fn what_is_passed_over_counts_as_skipped_and_makes_leases_grow() {
    let node = World::default().node("");
    assert_eq!(node.texts_by(shard(5, 16), 3).unwrap(), ["5", "21", "37"]);
    assert_eq!((node.id(), node.stats().issued, node.stats().skipped), (38, 4, 34));
    (0..1000).for_each(|_| assert_eq!(node.next_by(shard(0, 4096)).unwrap() % 4096, 0));
    assert!(node.stats().leases < 30, "{} leases", node.stats().leases);
}

#[test]
fn a_whole_lease_that_is_passed_over_counts_as_skipped() {
    let world = World::default();
    let (node, other) = (world.node("runway=0s"), world.node("runway=0s"));
    assert_eq!([node.id(), other.id(), node.next_by(shard(3000, 4096)).unwrap()], [1, 1001, 3000]);
    assert_eq!((node.stats().issued, node.stats().skipped), (2, 1998));
}

#[test]
fn the_last_id_of_a_shard_is_issued_and_other_shards_go_on() {
    for (keys, max_id) in [("", 100), ("order=strict", 100), ("", MAX_ID as i64), ("increment=3 offset=1", 100)] {
        let node = World::default().node(&format!("{keys} max_id={max_id}"));
        node.advance(max_id - 10).unwrap();
        let almost = shard((max_id - 3) % 16, 16);
        assert_eq!(node.next_by(almost).unwrap(), max_id - 3);
        assert_fails(node.next_by(almost), ErrorKind::Exhausted, "shard");
        if keys != "order=strict" {
            assert_eq!(node.next_by(shard(max_id % 16, 16)).unwrap(), max_id);
        }
    }
}

#[test]
fn time_has_every_shard_that_its_counts_have_room_for() {
    for (keys, shards) in [("", 4096), ("", 4095), ("", 1000), ("bits=38,8,7 tick=10ms", 128), ("bits=41,4,2", 3)] {
        let node = World::default().node_at(NEW_YEAR - 20, &format!("kind=time {keys}"));
        let mut ids = Vec::new();
        for wanted in [0, 0, shards - 1, shards - 1, 1, shards / 2, 0].repeat(6) {
            node.set_clock(node.now() + u64::from(ids.len() % 3 == 0) * 5);
            ids.extend([node.next_by(shard(wanted, shards)).unwrap(), node.id()]);
            assert_eq!(ids[ids.len() - 2] % shards, wanted, "{keys}");
        }
        assert_rising(&ids);
        assert!(ids.iter().all(|&id| node.parts(id).slot == node.parts(ids[0]).slot));
        assert_eq!(node.stats().issued, ids.len() as u64);
    }
}

#[test]
fn a_suspended_generator_and_a_queue_draw_for_shards_too() {
    for keys in ["format=A{n}", "format=A{n} increment=3", "format=A{n} kind=time"] {
        let (node, queue) = (World::default().node(keys), Queue::new());
        let asked = queue.ask(&node, Ask::NextTextBy(shard(5, 16)), 0).unwrap();
        let Reply::Text(first) = asked.unwrap_or_else(|| queue.wait(None).unwrap().unwrap().reply.unwrap()) else {
            panic!()
        };
        node.generator.suspend().unwrap();
        assert_fails(node.try_next_by(shard(5, 16)), ErrorKind::WouldBlock, "may not");
        let texts = [first, node.next_text_by(shard(5, 16)).unwrap(), node.next_text_by(shard(5, 16)).unwrap()];
        let ids = texts.map(|text| node.decode_text(&text).unwrap().id.unwrap());
        assert_rising(&ids);
        assert_eq!(ids.map(|id| id % 16), [5; 3]);
    }
}

#[test]
fn a_shard_that_cannot_be_is_refused_and_moves_no_mark() {
    for (wanted, shards, cause) in [(16, 16, "0 to 15, not 16"), (-1, 16, "not -1"), (0, 0, "not 0"), (0, 4097, "4096")]
    {
        assert_fails(Pick::shard(wanted, shards), ErrorKind::Invalid, cause);
    }
    let cases = [
        (&*format!("kind=scrambled {KEY}"), "with kind=scrambled"),
        ("format={date:%y}{n:6} reset=year", "with a reset"),
        ("increment=2 offset=2", "no ID is in shard 5/16"),
        ("kind=time bits=41,10,3", "room for 8 shards"),
    ];
    for (keys, cause) in cases {
        let world = World::default();
        let node = world.node(keys);
        assert_fails(node.next_by(shard(5, 16)), ErrorKind::Invalid, cause);
        assert_fails(node.next_text_by(shard(5, 16)), ErrorKind::Invalid, cause);
        node.await_claims();
        assert_eq!(world.state().marks.len(), 0);
    }
}
