//! Nodes must agree: the fingerprint, the seal, and what they look like in a store.

use idgen::{ErrorKind, MAX_ID};

use crate::world::*;

const SCRAMBLED: &str = "kind=scrambled key=0123456789abcdef start=10000000 max_id=99999999";
const DAILY: &str = "format={date:%y%m%d}{n:8} reset=day";
const KINDS: [&str; 3] = ["kind=time", SCRAMBLED, DAILY];

/// These are a stored format. If this test has to change, a new version refuses the old one's sequences.
#[test]
fn the_marks_of_each_kind_are_as_released() {
    let zoned = "format='ORD-{date:%Y%m%d}-{n:base32}' reset=day zone=Asia/Shanghai order=strict";
    for (keys, fingerprint, label, mark) in [
        ("kind=time slots=7 runway=0s", 1_543_132_133_082_618, "slot 7", 220_363_202_999),
        (&format!("{SCRAMBLED} step=10 runway=0s"), 2_294_351_269_029_605, "count", 10_000_009),
        (&format!("{DAILY} order=strict"), 3_844_302_096_131_260, "2026-12-25", 1),
        (zoned, 3_046_224_648_484_160, "2026-12-25", 1),
    ] {
        let world = World::default();
        world.node(keys).text();
        let own = [("settings", fingerprint), ("floor", 0), (label, mark)];
        let own = own.map(|(label, mark)| (format!("a\t{label}"), mark));
        assert_eq!(world.state().marks, own.into_iter().chain([("a".to_owned(), MAX_ID)]).collect());
    }
}

#[test]
fn a_node_that_differs_in_what_decides_uniqueness_is_refused_and_changes_nothing() {
    let others = |keys: &str, changes: &[(&str, &str)]| -> Vec<String> {
        let changed = changes.iter().map(|(old, new)| keys.replacen(old, new, 1));
        let other_kinds =
            KINDS.into_iter().filter(|&other| other != keys).chain(["step=5", "increment=2", "order=strict"]);
        changed.chain(other_kinds.map(str::to_owned)).collect()
    };
    let time = [("time", "time bits=41,9,13"), ("time", "time epoch=2021-01-01"), ("time", "time tick=2ms")];
    let scrambled =
        [("abcdef", "abcdeg"), ("10000000", "10000001"), ("99999999", "99999998"), ("d ", "d increment=2 ")];
    let daily = [("=day", "=month"), ("=day", "=day zone=Asia/Tokyo"), ("%m%d", "%d%m"), ("{n:8}", "{n:base32}")];
    for (keys, changes) in KINDS.into_iter().zip([&time[..], &scrambled, &daily]) {
        let world = World::default();
        world.node(keys).text();
        let marks = world.state().marks.clone();
        for other in others(keys, changes) {
            let node = world.node(&other);
            assert_fails(node.next_text(), ErrorKind::Config, "first lease");
            assert_fails(node.advance(0), ErrorKind::Config, "first lease");
            assert!(!format!("{:?}", node.generator.stats()).contains("0123456789abcde"), "the key shows");
        }
        assert_fails(world.configured(NOON, "timeout=60s").next(), ErrorKind::Config, "has a plain counter");
        assert_eq!(world.state().marks, marks);
    }
}

#[test]
fn nodes_may_differ_in_the_rest() {
    let scrambled = format!("{SCRAMBLED} step=3 format=U{{n}}");
    let daily = "format={date:%y%m%d}{n:9} reset=day start=7 order=strict";
    for (first, second) in KINDS.into_iter().zip(["kind=time slots=1-9 runway=1s format={uuid7}", &scrambled, daily]) {
        let world = World::default();
        assert_ne!(world.node(first).id(), world.node(second).id());
    }
}

#[test]
fn of_nodes_that_differ_and_start_at_once_just_one_is_served() {
    for _ in 0..50 {
        let world = World::default();
        let nodes = ["kind=time", "kind=time tick=2ms", SCRAMBLED].map(|keys| world.node(keys));
        let outcomes = std::thread::scope(|scope| {
            nodes.each_ref().map(|node| scope.spawn(|| node.next())).map(|drawer| drawer.join().unwrap())
        });
        let refusals = outcomes.iter().filter_map(|outcome| outcome.as_ref().err());
        assert_eq!(refusals.map(idgen::Error::kind).collect::<Vec<_>>(), [ErrorKind::Config; 2]);
    }
}

#[test]
fn a_kind_that_could_repeat_plain_ids_is_refused_and_the_plain_counter_goes_on() {
    for (keys, plain_mark) in [
        ("kind=time", 1 << 62),
        (SCRAMBLED, 10_000_000),
        (DAILY, 26122500000001),
        ("format=A{date:%F}{n} reset=day", 1),
    ] {
        let world = World::default();
        world.state().marks.insert("a".into(), plain_mark);
        assert_fails(
            world.node(keys).next_text(),
            ErrorKind::Config,
            &format!("up to {plain_mark} as a plain counter"),
        );
        assert_eq!(world.state().marks.len(), 1);
        assert_eq!(world.node("step=1").id(), plain_mark as i64 + 1);
    }
}

#[test]
fn a_kind_whose_ids_all_lie_above_the_plain_ones_takes_the_name_over() {
    for keys in KINDS.into_iter().chain(["format=A{date:%F}{n} reset=day start=11"]) {
        let world = World::default();
        let plain = world.node("step=10 runway=0s");
        plain.id();
        world.node(keys).text();
        assert_eq!(world.mark("a\tfloor"), Some(10));
        assert_eq!(plain.ids(9), Vec::from_iter(2..=10));
        assert_fails(plain.next(), ErrorKind::Config, "has a plain counter");
    }
}

#[test]
fn a_node_with_a_slow_clock_or_a_lower_start_repeats_no_plain_id() {
    let taken_over = |plain_mark, keys| {
        let world = World::default();
        world.state().marks.insert("a".into(), plain_mark);
        world.node_at(MIDNIGHT, keys).text();
        world
    };
    let world = taken_over(26122500000500, DAILY);
    assert_fails(world.node_at(MIDNIGHT - 1, DAILY).next(), ErrorKind::Config, "as a plain counter");

    let world = taken_over(10, "format=A{date:%F}{n} reset=day start=11");
    assert_fails(world.node("format=A{date:%F}{n} reset=day").next_text(), ErrorKind::Config, "as a plain counter");

    let old_snowflake = World::default().node_at(MIDNIGHT - 1, "kind=time").id();
    assert!(taken_over(old_snowflake as u64, "kind=time").node("kind=time").id() > old_snowflake);
}

#[test]
fn a_reset_goes_on_from_a_plain_counter_that_leases_until_the_seal_whose_reply_is_lost() {
    let world = World::default();
    let mut plain_mark = 0;
    world.state().intruder = Some(Box::new(move |marks| {
        if marks.get("a") != Some(&MAX_ID) {
            plain_mark += 10;
            marks.extend(["a", "the last plain ID"].map(|name| (name.to_owned(), plain_mark)));
        }
    }));
    world.state().loses_reply = Some(Box::new(|lease| lease.end == MAX_ID && !lease.is_empty()));
    let node = world.node(DAILY);
    let n = node.parts(node.id()).n.unwrap() as u64;
    assert!(Some(n) > world.mark("the last plain ID") && world.mark("a\tfloor") >= world.mark("the last plain ID"));
}

#[test]
fn the_room_that_a_seal_leaves_a_busy_plain_counter_stays_within_the_width() {
    let world = World::default();
    world.state().marks.insert("a".into(), 100);
    // The plain counter leases once more, after the first try has raised `floor`.
    world.state().intruder = Some(Box::new(|marks| {
        if marks.contains_key("a\tfloor") && marks["a"] == 100 {
            marks.insert("a".into(), 600);
        }
    }));
    let node = world.node("format={date:%y%m%d}{n:3} reset=day");
    assert!(node.parts(node.id()).n > Some(600));
}

#[test]
fn the_next_days_periods_start_above_what_a_plain_counter_may_still_hold() {
    let world = World::default();
    world.state().marks.insert("a".into(), 700);
    world.node(DAILY).id();
    let is_a_period = |name: &str| name.starts_with("a\t2");
    let periods =
        Vec::from_iter(world.state().marks.iter().filter(|(name, _)| is_a_period(name)).map(|(_, &mark)| mark));
    assert!(periods.len() >= 2 && periods.iter().all(|&mark| mark >= 700), "{periods:?}");
}

#[test]
fn every_period_up_to_the_seal_starts_above_the_plain_counter_and_later_ones_start_at_one() {
    // The second node to seal is two days behind, which its store's clock makes up for.
    for (sealer_ms, store_ms) in [(MIDNIGHT + 2 * SECOND, None), (MIDNIGHT - 2 * DAY, Some(MIDNIGHT + 2 * SECOND))] {
        let world = World::default();
        world.state().marks.insert("a".into(), 700);
        world.state().unix_ms = store_ms;
        world.node_at(sealer_ms, DAILY).id();
        let first_at = |unix_ms| world.node_at(unix_ms, DAILY).id() % 100_000_000;
        assert_eq!(
            [NOON - YEAR, MIDNIGHT - 3 * SECOND, MIDNIGHT + DAY, MIDNIGHT + 2 * DAY].map(first_at),
            [701, 701, 701, 1]
        );
    }
}

#[test]
fn a_seal_that_breaks_off_never_leaves_its_floor_ahead_of_its_time() {
    let world = World::default();
    // An earlier try, after which a plain counter has leased for four more days.
    let marks = [("a", 6), ("a\tfloor", 3), ("a\tsealed", NOON - 4 * DAY)];
    world.state().marks.extend(marks.map(|(name, mark)| (name.to_owned(), mark)));
    world.state().intruder = Some(Box::new(|marks| {
        let is_ahead = marks["a\tfloor"] > 3 && marks["a\tsealed"] < NOON;
        *marks.entry("claims that found it ahead".into()).or_default() += u64::from(is_ahead);
    }));
    assert_eq!(world.node(DAILY).id(), 26122500000007);
    assert_eq!(world.mark("claims that found it ahead"), Some(0));
}

#[test]
fn a_fast_host_does_not_date_a_seal_that_takes_most_of_each_period() {
    let (world, keys) = (World::default(), "format={date:%y%m%d}{n:2} reset=day");
    world.state().marks.insert("a".into(), 90);
    world.state().unix_ms = Some(NOON);
    assert_fails(world.node_at(NOON + YEAR, keys).next(), ErrorKind::Config, "this host's clock reads 2027-12-25");
    assert_eq!(world.node(keys).id(), 26122591);
    assert_eq!(world.node_at(NOON + 3 * DAY, keys).id(), 26122801);
}

#[test]
fn a_period_with_no_number_left_above_the_plain_counter_is_refused_by_name() {
    let world = World::default();
    world.state().marks.insert("a".into(), 20_000);
    let keys = format!("{DAILY} max_id=9999");
    assert_fails(world.node(&keys).next(), ErrorKind::Config, "numbers up to 20000 for 2026-12-25");
    assert_eq!(world.node_at(NOON + 2 * DAY, &keys).id(), 26122700000001);
}

#[test]
fn a_scrambled_sequence_that_has_lost_its_count_is_refused_with_the_way_to_mend_it() {
    for also_lost in [&[][..], &["a"], &["a\tsettings"]] {
        let world = World::default();
        let running = world.node(SCRAMBLED);
        running.id();
        running.generator.discard().unwrap();
        running.await_claims();
        world.state().marks.retain(|name, _| name != "a\tcount" && !also_lost.contains(&name.as_str()));
        for node in [running, world.node(SCRAMBLED), world.node(&format!("{SCRAMBLED} create=false"))] {
            assert_fails(node.next(), ErrorKind::Config, "--mark count");
            assert_fails(node.advance(0), ErrorKind::Config, "--mark count");
        }
        assert_eq!(world.mark("a\tcount"), None);
    }
}

#[test]
fn another_width_is_refused_for_numbers_that_lose_leading_zeros_and_not_for_texts() {
    for (date, digits) in [("%d%m%y", 6), ("%V%d%m%y", 8)] {
        let world = World::default();
        let node = |width| world.node(&format!("format={{date:{date}}}{{n:{width}}} reset=day"));
        node(4).id();
        let wider = node(5);
        assert_fails(wider.next(), ErrorKind::Config, "another width");
        assert_fails(wider.filled(2), ErrorKind::Config, "another width");
        assert_eq!(wider.text().len(), digits + 5);
        node(4).id();
    }
}

#[test]
fn a_first_lease_that_breaks_off_at_any_claim_is_finished_by_the_next_node() {
    for keys in KINDS {
        for claims_answered in 0..24 {
            let (world, mut claims) = (World::default(), 0);
            world.state().marks.insert("a".into(), 10);
            world.state().loses_reply = Some(Box::new(move |_| {
                claims += 1;
                claims == claims_answered + 1
            }));
            let first = world.node(keys);
            let _ = first.try_next();
            first.await_claims();
            drop(first);
            world.state().loses_reply = None;
            assert!(world.node(keys).id() > 10);
            assert_eq!((world.mark("a"), world.mark("a\tfloor")), (Some(MAX_ID), Some(10)));
        }
    }
}

#[test]
fn create_false_is_about_the_sequence_and_not_its_slots_or_periods() {
    for keys in KINDS {
        let world = World::default();
        let node = world.node(&format!("{keys} create=false"));
        assert_fails(node.next(), ErrorKind::UnknownSequence, "");
        assert!(world.state().marks.is_empty());
        node.advance(0).unwrap();
        let first = node.id();
        assert_ne!(world.node_at(NOON + DAY, &format!("{keys} create=false")).id(), first);
    }
}

#[test]
fn no_name_can_spell_an_own_mark_or_leave_it_no_room() {
    let node = World::default().configured(NOON, "timeout=60s kind=time");
    assert_fails(node.generator.next("a\tsettings"), ErrorKind::Invalid, "control character");
    assert_fails(node.generator.next(&"x".repeat(101)), ErrorKind::Invalid, "at most 100 bytes");
    node.generator.next(&"x".repeat(100)).unwrap();
}
