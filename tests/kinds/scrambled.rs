//! `kind=scrambled`.

use idgen::ErrorKind;

use crate::world::*;

#[test]
fn ids_keep_to_their_range_up_to_its_end_and_show_neither_order_nor_volume() {
    let (world, keys) = (World::default(), format!("kind=scrambled {KEY} start=100000 max_id=999999"));
    let mut ids = world.node(&keys).filled(3000).unwrap();
    let rises = ids.windows(2).filter(|pair| pair[0] < pair[1]).count();
    assert!((1400..1600).contains(&rises), "{rises}");
    assert!(ids[..100].iter().any(|&id| id > 900_000));

    world.state().marks.insert("a\tcount".into(), 999_999 - 2000);
    let late = world.node(&keys);
    ids.extend(late.ids(2000));
    assert_fails(late.next(), ErrorKind::Exhausted, "999999");
    assert_unique(&ids);
    assert!(ids.iter().all(|id| (100_000..=999_999).contains(id)));
}

#[test]
fn decode_gives_the_counter_back_and_sites_keep_to_their_shares() {
    for offset in 1..=3 {
        let node = World::default().node(&format!("kind=scrambled {KEY} start=1000 increment=3 offset={offset}"));
        let ids = node.ids(200);
        assert!(ids.iter().all(|&id| id >= 1000 && id % 3 == offset % 3));
        let counted: Vec<i64> = ids.iter().map(|&id| node.parts(id).n.unwrap()).collect();
        assert_eq!(counted, Vec::from_iter((1000..).filter(|n| n % 3 == offset % 3).take(200)));
        assert_fails(node.decode(ids[0] + 1), ErrorKind::Invalid, "outside its range");
        assert_fails(node.decode(999), ErrorKind::Invalid, "outside its range");
    }
}

#[test]
fn the_order_depends_on_the_key_and_on_the_name() {
    let first_ids = |keys: &str, name| {
        let node = World::default().configured(NOON, &format!("timeout=60s kind=scrambled {keys}"));
        [(); 5].map(|()| node.generator.next(name).unwrap())
    };
    assert_eq!(first_ids(KEY, "a"), first_ids(KEY, "a"));
    assert_unique(&[first_ids(KEY, "a"), first_ids(KEY, "b"), first_ids("key=0123456789abcdeF", "a")].concat());
}

#[test]
fn advance_takes_only_a_floor_below_the_range() {
    let node = World::default().node(&format!("kind=scrambled {KEY} start=1000"));
    assert_fails(node.advance(1000), ErrorKind::Invalid, "no order");
    node.advance(999).unwrap();
    assert_eq!(node.parts(node.id()).n, Some(1000));
}

#[test]
fn a_fill_that_cannot_end_within_timeout_is_refused_before_it_leases() {
    let world = World::default();
    let node = world.configured(NOON, &format!("timeout=1s kind=scrambled {KEY}"));
    // The pages are never touched, so they take no memory.
    assert_fails(node.fill(&mut vec![0; 100_000_000]), ErrorKind::Invalid, "cannot be scrambled within timeout");
    assert!(world.state().marks.is_empty());
}

#[test]
fn a_fill_that_turns_out_too_slow_ends_at_its_deadline() {
    // In so small a range, these few IDs take a million runs of the cipher.
    let node = World::default().configured(NOON, &format!("timeout=200ms kind=scrambled {KEY} max_id=9000"));
    let error = node.fill(&mut [0; 9000]).unwrap_err();
    assert!(error.kind() == ErrorKind::Unavailable && error.message().contains("timeout"), "{error}");
}
