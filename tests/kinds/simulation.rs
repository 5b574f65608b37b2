//! Nodes of each kind share a store that loses replies, while their clocks jump and they crash.
//!
//! The seed fixes what the nodes do. Their background leases run on real threads, so it does not fix
//! the timing.

use std::sync::Arc;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::SeqCst;

use idgen::ErrorKind;

use crate::world::*;

const NODES: usize = 4;
const STEPS: usize = 120;

/// `must_rise` is whether the texts of one life of a node must be rising numbers.
fn never_repeats(keys: &str, must_rise: bool) {
    let (mut drawn, lost) = (0, Arc::new(AtomicUsize::new(0)));
    for seed in seeds(12) {
        println!("IDGEN_SEED={seed}");
        let (world, mut random) = (World::default(), fastrand::Rng::with_seed(seed));
        let (mut network, lost) = (random.fork(), lost.clone());
        world.state().loses_reply = Some(Box::new(move |_| {
            let is_lost = network.u8(..12) == 0;
            lost.fetch_add(is_lost.into(), SeqCst);
            is_lost
        }));
        let start = |now| (world.configured(now, &format!("timeout=100ms [a] {keys}")), 0);
        let mut nodes: Vec<(Node, i64)> = (0..NODES).map(|_| start(MIDNIGHT - 2)).collect();
        let mut texts = Vec::new();
        for _ in 0..STEPS {
            let (node, last) = &mut nodes[random.usize(..NODES)];
            match random.u8(..100) {
                0..8 => (*node, *last) = start(node.now()),
                8..12 => node.generator.discard().unwrap(),
                12..35 => node.set_clock(node.now() + random.u64(..3)),
                35..42 => node.set_clock(node.now() - random.u64(..5)),
                // Around the ends of leases, and back to milliseconds that have been used.
                42..52 => node.set_clock(MIDNIGHT - 4 + random.u64(..4) * 3 * SECOND + random.u64(..4)),
                52..54 => node.set_clock([MIDNIGHT - DAY, MIDNIGHT + DAY, MIDNIGHT + YEAR][random.usize(..3)]),
                _ => match node.texts(random.usize(1..30)) {
                    Ok(new) => {
                        for id in new.iter().filter(|_| must_rise).map(|text| text.parse().unwrap()) {
                            assert!(id > std::mem::replace(last, id), "{id} does not rise");
                        }
                        texts.extend(new);
                    }
                    Err(error) => assert_eq!(error.kind(), ErrorKind::Unavailable, "{error}"),
                },
            }
        }
        assert_unique(&texts);
        drawn += texts.len();
    }
    let lost = lost.load(SeqCst);
    println!("{keys}: {drawn} IDs, {lost} lost replies, no duplicate");
    assert!(drawn > 100 * seeds(12).count() && lost > 0, "the simulation did too little to show anything");
}

/// So few slots and counts that two nodes in one tick of one slot would be sure to collide.
#[test]
fn no_time_ordered_id_repeats_or_falls() {
    never_repeats("kind=time bits=41,4,2", true);
}

#[test]
fn no_text_with_a_reset_repeats() {
    never_repeats("format={date:%F}/{n} reset=day step=7", false);
    never_repeats("format={date:%F}/{n} reset=day order=strict increment=2", false);
}

#[test]
fn no_scrambled_id_repeats() {
    never_repeats(&format!("kind=scrambled {KEY} max_id=1000000 step=7"), false);
}

#[test]
fn no_id_of_a_share_or_of_a_strict_counter_repeats_or_falls() {
    never_repeats("start=50 increment=7 offset=3 step=5", true);
    never_repeats("order=strict", true);
}
