use std::sync::atomic::{AtomicI64, Ordering::SeqCst};
use std::thread;

use idgen::ErrorKind;

use crate::memory::*;

#[test]
fn one_thread_sees_no_gap_however_it_draws() {
    for seed in 0..60 {
        let mut random = fastrand::Rng::with_seed(seed);
        let (step, prefetch, runway) = (random.u64(1..40), random.u8(..=100), ["0s", "10m"][random.usize(..2)]);
        let generator =
            Memory::default().generator(&format!("step={step} prefetch={prefetch}% runway={runway} max_id=3000"));
        let sequence = generator.sequence("a").unwrap();
        let mut next = 1;
        while next <= 3000 {
            let count = random.i64(1..100);
            let drawn = match random.u8(..20) {
                0 => sequence.reserve(count),
                1..10 => sequence.try_next().map(|id| id..=id),
                _ => generator.next("a").map(|id| id..=id),
            };
            match drawn.map_err(|error| error.kind()) {
                Ok(ids) => {
                    assert_eq!(*ids.start(), next, "seed {seed}");
                    next = ids.end() + 1;
                }
                Err(ErrorKind::WouldBlock) => {}
                Err(kind) => {
                    assert!(kind == ErrorKind::Exhausted && next + count > 3001, "seed {seed}: {kind:?} at {next}")
                }
            }
        }
        assert_eq!(kind(sequence.next()), ErrorKind::Exhausted);
        assert_eq!(stats(&generator).issued, 3000);
    }
}

#[test]
fn a_call_begun_after_another_returned_gets_a_larger_id() {
    let store = Memory::default();
    let (generator, rival) = (store.generator("step=3 max_step=50"), store.generator("step=2 max_step=2"));
    let (sequence, returned) = (generator.sequence("a").unwrap(), AtomicI64::new(0));
    let work = |seed| {
        let (mut random, mut ids) = (fastrand::Rng::with_seed(seed), Vec::new());
        for _ in 0..4000 {
            let before = returned.load(SeqCst);
            match random.u8(..100) {
                0 => generator.discard().unwrap(),
                1 => sequence.advance(before + 5).unwrap(),
                2 => ids.push(rival.next("a").unwrap()),
                way => {
                    let drawn = if way < 20 { sequence.reserve(way.into()) } else { sequence.next().map(|id| id..=id) }
                        .unwrap();
                    assert!(*drawn.start() > before);
                    returned.fetch_max(*drawn.end(), SeqCst);
                    ids.extend(drawn);
                }
            }
        }
        ids
    };
    let mut ids: Vec<_> = thread::scope(|scope| {
        [1, 2, 3, 4].map(|seed| scope.spawn(move || work(seed))).map(|thread| thread.join().unwrap()).concat()
    });
    ids.sort_unstable();
    assert!(ids.windows(2).all(|pair| pair[0] < pair[1]));
}

#[test]
fn the_standby_is_filled_at_the_prefetch_point_and_only_once() {
    let generator = Memory::default().generator("step=100 runway=0s");
    draw(&generator, 89);
    assert_eq!(settled(&generator).leases, 1);
    draw(&generator, 1);
    assert_eq!(settled(&generator).standby, 100);
    draw(&generator, 99);
    let stats = settled(&generator);
    assert_eq!((stats.leases, stats.stalls, stats.live, stats.issued), (2, 1, 11, 189));
}

#[test]
fn a_reservation_is_contiguous_though_another_node_leased_in_between() {
    let store = Memory::default();
    let (one, other) = (store.generator("step=10 runway=0s"), store.generator("step=10 runway=0s"));
    assert_eq!((one.next("a"), other.next("a")), (Ok(1), Ok(11)));
    assert_eq!(one.sequence("a").unwrap().reserve(15), Ok(21..=35));
    assert_eq!(one.next("a"), Ok(36));
}

#[test]
fn a_reservation_that_cannot_be_met_burns_nothing() {
    let store = Memory::default();
    store.state().marks.insert("a".into(), 5);
    let generator = store.generator("max_step=1000");
    assert_eq!(kind(generator.sequence("a").unwrap().reserve(i64::MAX)), ErrorKind::Exhausted);
    assert_eq!(generator.next("a"), Ok(6));
    assert_eq!(generator.sequence("a").unwrap().reserve(1 << 40), Ok(7..=(1 << 40) + 6));
}

#[test]
fn advance_only_raises_and_a_failed_one_costs_nothing() {
    let store = Memory::default();
    let generator = store.generator("max_id=1000000 timeout=100ms");
    let sequence = generator.sequence("a").unwrap();
    sequence.advance(500).unwrap();
    sequence.advance(3).unwrap();
    assert_eq!(sequence.next(), Ok(501));
    assert_eq!(kind(sequence.advance(1_000_001)), ErrorKind::Invalid);
    store.state().failure = Some(ErrorKind::Unavailable);
    assert_eq!(kind(sequence.advance(9000)), ErrorKind::Unavailable);
    assert_eq!(sequence.next(), Ok(502));
}

#[test]
fn discard_drops_a_lease_in_flight_and_leases_nothing_until_the_next_draw() {
    let store = Memory::default();
    let generator = store.generator("step=10 runway=0s timeout=100ms");
    store.state().hold = Some("a");
    assert_eq!(kind(generator.sequence("a").unwrap().try_next()), ErrorKind::WouldBlock);
    wait_until(|| store.state().held == 1);
    generator.discard().unwrap();
    store.state().hold = None;
    crate::events::await_checks(&generator, 3);
    assert_eq!((store.state().leases.len(), stats(&generator).standby), (1, 0));
    assert_eq!(generator.next("a"), Ok(11));
}

#[test]
fn a_cursor_counts_without_gaps_until_its_block_is_voided() {
    let generator = Memory::default().generator("");
    let sequence = generator.sequence("a").unwrap();
    let mut cursor = sequence.cursor().unwrap();
    (1..=100_000).for_each(|id| assert_eq!(cursor.next(), Ok(id)));
    let mark = settled(&generator).mark.unwrap() as i64;
    generator.discard().unwrap();
    assert_eq!(cursor.next(), Ok(mark + 1));
    (0..20).for_each(|_| drop(cursor.next()));
    sequence.advance(1 << 40).unwrap();
    assert_eq!(cursor.next(), Ok((1 << 40) + 1));
    (0..20).for_each(|_| drop(cursor.next()));
    drop(generator);
    assert_eq!(kind(cursor.next()), ErrorKind::Closed);
}

#[test]
fn names_that_differ_in_any_one_byte_are_different_sequences() {
    let generator = Memory::default().generator("");
    let variant =
        |length: usize, place: usize| (0..length).map(|at| if at == place { 'b' } else { 'a' }).collect::<String>();
    let names: Vec<_> =
        (1..=66).chain([127, 128]).flat_map(|length| (0..=length).map(move |place| variant(length, place))).collect();
    for round in 1..=2 {
        names.iter().for_each(|name| assert_eq!(generator.next(name), Ok(round), "{name}"));
    }
}

#[test]
fn sequences_are_limited_and_unknown_names_take_no_room() {
    let store = Memory::default();
    store.state().marks.extend(["a", "b", "c"].map(|name| (name.to_owned(), 0)));
    let generator = store.generator("max_sequences=2 create=false");
    (0..20).for_each(|typo| assert_eq!(kind(generator.next(&format!("typo{typo}"))), ErrorKind::UnknownSequence));
    assert_eq!([generator.next("a"), generator.next("b"), generator.next("a")], [Ok(1), Ok(1), Ok(2)]);
    assert_eq!([kind(generator.next("c")), kind(generator.sequence("c"))], [ErrorKind::Limit; 2]);
}

#[test]
fn a_store_that_starts_below_the_floor_is_not_believed() {
    let store = Memory::default();
    let generator = store.generator("step=10 runway=0s");
    draw(&generator, 1);
    store.state().lie = Some(0);
    assert_eq!(draw(&generator, 9)[8], 10);
    assert_eq!(kind(generator.next("a")), ErrorKind::Corrupt);
}

#[test]
fn a_description_says_which_keys_a_sequence_suits() {
    let described = |keys| {
        let generator = Memory::default().generator(&format!("[a] {keys}"));
        let description = generator.sequence("a").unwrap().describe();
        (description.max_id, description.longest_text, description.is_uuid)
    };
    assert_eq!(described("max_id=2147483647"), (Some(i32::MAX.into()), 10, false));
    assert_eq!(described("kind=time format={uuid7}"), (Some(i64::MAX), 36, true));
    assert_eq!(described("kind=time bits=32,5,16 tick=1s format=x{uuid7}"), (Some((1 << 53) - 1), 37, false));
    assert_eq!(described("reset=day format={date:%y%m%d}{n:3}"), (Some(999_999_999), 9, false));
    assert_eq!(described("reset=day format={date:%F}/{n:3}"), (None, 14, false));
}
