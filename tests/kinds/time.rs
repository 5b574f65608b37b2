//! `kind=time`. The clock stands still unless a test sets it, but borrowing and a process's age go by real time.

use std::collections::HashSet;
use std::thread;
use std::time::Instant;

use idgen::ErrorKind;

use crate::world::*;

const EPOCH: u64 = 1_577_836_800_000;

/// The end of each slot's last lease, in Unix milliseconds, for the default epoch and tick.
fn held_until(world: &World) -> Vec<u64> {
    own_marks(world, "slot ").into_values().map(|tick| EPOCH + tick).collect()
}

#[test]
fn an_id_is_snowflakes_and_holds_its_nodes_time() {
    let node = World::default().node("kind=time slots=613");
    for now in [NOON, NOON + 1, NOON + 999, NOON + DAY] {
        node.set_clock(now);
        let id = node.id();
        assert_eq!((id as u64 >> 22, id >> 12 & 1023), (now - EPOCH, 613));
        let parts = node.parts(id);
        assert_eq!((parts.unix_ms, parts.slot, parts.count), (Some(now), Some(613), Some(id as u64 & 4095)));
    }
    assert_eq!(node.parts(node.id()).time.unwrap(), "2026-12-26T12:00:00.000Z");
}

#[test]
fn a_clock_that_steps_back_and_returns_to_a_used_millisecond_repeats_nothing_and_needs_no_store() {
    let world = World::default();
    let node = world.node("kind=time");
    let mut ids = node.ids(10);
    world.state().is_down = true;
    for now in [NOON + 1, NOON - 5, NOON, NOON + 1, NOON - YEAR, 0, NOON + 1, NOON + 2] {
        node.set_clock(now);
        ids.extend((0..5000).map(|_| node.try_next().unwrap()));
    }
    assert_rising(&ids);
    assert!(node.time_of(ids[ids.len() - 1]) < NOON + 20);
    node.set_clock(NOON + 100);
    assert_eq!(node.time_of(node.id()), NOON + 100, "the clock has caught up");
}

#[test]
fn a_clock_that_is_set_back_while_the_process_is_down_repeats_nothing() {
    let (world, mut ids) = (World::default(), Vec::new());
    for now in [NOON, NOON, NOON - 1, NOON - DAY, NOON - YEAR] {
        let node = world.node_at(now, "kind=time slots=0-3");
        ids.extend(node.ids(10_000));
    }
    assert_unique(&ids);
}

#[test]
fn a_clock_that_jumps_a_year_ahead_costs_one_slot_and_harms_no_other_node() {
    let world = World::default();
    let wrong = world.node("kind=time slots=0-1");
    let mut own = wrong.ids(10);
    for now in [NOON + YEAR, NOON + 1] {
        wrong.set_clock(now);
        own.extend(wrong.ids(10_000));
    }
    assert_rising(&own);
    let right = world.node("kind=time slots=0-1");
    let mut others = right.ids(10);
    assert_eq!(right.time_of(others[0]), NOON);
    right.set_clock(NOON + YEAR);
    others.extend(right.ids(10_000));
    assert_unique(&[own, others].concat());
}

#[test]
fn nodes_that_start_at_once_get_a_slot_each() {
    let world = World::default();
    let nodes: Vec<Node> = (0..16).map(|_| world.node("kind=time slots=512-527")).collect();
    let ids: Vec<i64> = thread::scope(|scope| {
        let drawers: Vec<_> = nodes.iter().map(|node| scope.spawn(|| node.ids(5000))).collect();
        drawers.into_iter().flat_map(|drawer| drawer.join().unwrap()).collect()
    });
    assert_unique(&ids);
    assert_eq!(HashSet::<i64>::from_iter(ids.iter().map(|id| id >> 12 & 1023)), HashSet::from_iter(512..=527));
}

#[test]
fn a_crash_loop_of_more_restarts_than_slots_does_not_use_them_up() {
    let world = World::default();
    let ids: Vec<i64> = (0..100).map(|life| world.node_at(NOON + life * SECOND, "kind=time slots=0-7").id()).collect();
    assert_rising(&ids);
}

#[test]
fn with_no_free_slot_a_draw_says_when_one_frees_and_then_gets_it() {
    let world = World::default();
    world.state().marks.extend(
        [(0, 90 * SECOND), (1, 45 * SECOND)]
            .map(|(slot, held_for)| (format!("a\tslot {slot}"), NOON - EPOCH + held_for - 1)),
    );
    let node = world.impatient_node("kind=time slots=0-1");
    assert_fails(node.next(), ErrorKind::Unavailable, "the first frees in 45.0 s, at 2026-12-25T12:00:45.000Z");
    node.set_clock(NOON + 45 * SECOND);
    wait_until(|| node.next().is_ok());
    assert_eq!(node.parts(node.id()).slot, Some(1));
}

#[test]
fn a_holder_that_was_frozen_past_its_lease_moves_to_another_slot() {
    let world = World::default();
    let frozen = world.node("kind=time slots=0-1");
    let slot = frozen.parts(frozen.id()).slot.unwrap();
    let heir = world.node_at(NOON + DAY, &format!("kind=time slots={slot}"));
    let mut ids = heir.ids(10_000);
    frozen.set_clock(NOON + DAY);
    ids.extend(frozen.ids(10_000));
    assert_unique(&ids);
    assert_eq!(frozen.parts(frozen.id()).slot, Some(1 - slot));
}

#[test]
fn time_is_renewed_in_the_background_in_the_same_slot_or_else_in_another() {
    let world = World::default();
    let node = world.node("kind=time slots=0-1");
    let slot = node.parts(node.id()).slot.unwrap();
    for (somebody_got_in, expected_slot) in [(false, slot), (true, 1 - slot)] {
        node.await_claims();
        let end = held_until(&world)[0];
        *world.state().marks.get_mut(&format!("a\tslot {slot}")).unwrap() += u64::from(somebody_got_in);
        node.set_clock(end - 1);
        node.try_next().unwrap();
        wait_until(|| node.stats().runway_seconds > Some(1.0));
        node.set_clock(end + SECOND);
        assert_eq!(node.parts(node.try_next().unwrap()).slot, Some(expected_slot));
    }
    assert_eq!(node.stats().stalls, 1);
}

#[test]
fn the_horizon_starts_at_seconds_and_grows_with_age_up_to_the_runway() {
    let began = Instant::now();
    let [(young, node), (capped, other)] = ["10m", "2s"].map(|runway| {
        let world = World::default();
        let node = world.node(&format!("kind=time runway={runway}"));
        node.id();
        let most = (began.elapsed().as_millis() as u64).max(2 * SECOND) * 3 / 2;
        assert!(held_until(&world)[0] - NOON <= most);
        (world, node)
    });
    wait_until(|| {
        for node in [&node, &other] {
            node.set_clock(NOON + 1 + began.elapsed().as_millis() as u64 / 100);
            node.id();
        }
        held_until(&young)[0] > node.now() + 4 * SECOND
    });
    assert!(held_until(&young)[0] - node.now() <= began.elapsed().as_millis() as u64 * 3 / 2);
    assert!(held_until(&capped)[0] <= other.now() + 3 * SECOND);
}

#[test]
fn leased_time_outlasts_an_outage_and_no_id_lies_beyond_it() {
    let world = World::default();
    let node = world.impatient_node("kind=time");
    wait_until(|| node.next().is_ok());
    world.state().is_down = true;
    node.await_claims();
    let end = held_until(&world)[0];
    node.set_clock(end);
    assert_eq!(node.time_of(node.id()), end);
    node.set_clock(end + 1);
    assert_fails(node.next(), ErrorKind::Unavailable, "down");
    world.state().is_down = false;
    wait_until(|| node.next().is_ok());
}

#[test]
fn a_burst_borrows_one_second_and_then_waits() {
    let node = World::default().node("kind=time bits=41,10,2 tick=100ms");
    let (began, mut last) = (Instant::now(), node.id());
    let refusal = loop {
        match node.try_next() {
            Ok(id) => last = id,
            Err(error) => break error,
        }
    };
    assert_fails::<()>(Err(refusal), ErrorKind::WouldBlock, "a second ahead of the clock");
    assert!(node.time_of(last) >= NOON + SECOND);
    for _ in 0..20 {
        let ahead = node.time_of(node.id()) - NOON;
        assert!(ahead <= SECOND + began.elapsed().as_millis() as u64, "{ahead} ms ahead");
    }
}

#[test]
fn a_burst_uses_every_count_of_each_tick() {
    let node = World::default().node("kind=time");
    let ids = node.filled(4 * 4096).unwrap();
    assert_rising(&ids);
    assert_eq!(ids.iter().filter(|&&id| node.time_of(id) == NOON + 2).count(), 4096);
}

#[test]
fn the_low_bits_are_even_at_any_rate() {
    const DRAWS: usize = 102_400;
    for per_tick in [1, 2, 3, 16, 1000, 5000] {
        let node = World::default().node("kind=time");
        let draw = |index| {
            node.set_clock(NOON + (index / per_tick) as u64);
            node.id() as usize
        };
        let ids: Vec<usize> = (0..DRAWS).map(draw).collect();
        for shards in [2, 16, 1024] {
            let mut counts = vec![0.0_f64; shards];
            ids.iter().for_each(|id| counts[id % shards] += 1.0);
            // Seven standard deviations of a fair share, which chance exceeds once in a hundred million runs.
            let fair = (DRAWS / shards) as f64;
            let worst = counts.iter().map(|count| (count - fair).abs()).fold(0.0, f64::max);
            assert!(worst < 7.0 * fair.sqrt(), "{per_tick} a tick: one of {shards} shards is off by {worst}");
        }
    }
}

#[test]
fn the_last_tick_is_used_up_and_then_comes_exhausted() {
    for (keys, ends_ms, last_id) in [
        ("slots=1023", EPOCH + (1 << 41), i64::MAX),
        ("slots=255 bits=38,8,7 tick=10ms", EPOCH + (10 << 38), (1 << 53) - 1),
    ] {
        let node = World::default().node_at(ends_ms - 1, &format!("kind=time {keys}"));
        let ids: Vec<i64> = std::iter::from_fn(|| node.next().ok()).collect();
        assert_rising(&ids);
        assert!(ids[0] > 0 && ids[ids.len() - 1] == last_id);
        if last_id < 1 << 53 {
            assert!(ids.iter().all(|&id| id as f64 as i64 == id), "a double changes an ID");
        }
        for now in [ends_ms - 1, ends_ms, ends_ms + YEAR] {
            node.set_clock(now);
            assert_fails(node.next(), ErrorKind::Exhausted, "its bits of time end at 2");
        }
        let late = World::default().node_at(ends_ms, &format!("kind=time {keys}"));
        assert_fails(late.next(), ErrorKind::Exhausted, "its bits of time end");
    }
}

#[test]
fn slots_keep_sites_with_stores_of_their_own_apart() {
    let [low, high] = ["0-511", "512-1023"].map(|slots| World::default().node(&format!("kind=time slots={slots}")));
    assert!(low.parts(low.id()).slot < Some(512) && high.parts(high.id()).slot >= Some(512));
}

#[test]
fn advance_lifts_this_node_and_later_ones_but_not_into_the_far_future() {
    let world = World::default();
    let node = world.node("kind=time");
    let floor = node.id() + (10_000 << 22);
    node.advance(floor).unwrap();
    assert!(node.id() > floor && world.node("kind=time").id() > floor);
    assert_fails(node.advance(floor + ((DAY as i64) << 22)), ErrorKind::Invalid, "lies in the future");
}

#[test]
fn time_that_is_being_leased_during_a_discard_is_dropped() {
    let world = World::default();
    let node = world.node("kind=time slots=0-1");
    world.state().hold = Some("slot");
    assert_fails(node.try_next(), ErrorKind::WouldBlock, "");
    wait_until(|| world.state().held == 1);
    node.generator.discard().unwrap();
    world.state().hold = None;
    node.await_claims();
    assert_eq!((held_until(&world).len(), node.stats().live), (1, 0));
}

#[test]
fn a_name_that_is_not_drawn_from_costs_the_store_nothing() {
    let world = World::default();
    let node = world.configured(NOON, "timeout=2s [a] kind=time");
    wait_until(|| node.next().is_ok());
    node.await_claims();
    let claims = world.state().claims;
    for seconds in [2, 60] {
        node.set_clock(NOON + seconds * SECOND);
        node.await_check();
    }
    assert_eq!(world.state().claims, claims);
}

#[test]
fn on_a_clock_that_is_fixed_nobody_waits_for_a_slot() {
    let generator = idgen::Generator::open("memory:?now=2026-12-25 kind=time slots=0").unwrap();
    let draw_and_discard = |_| {
        let id = generator.sequence("a").unwrap().next().unwrap();
        generator.discard().unwrap();
        id
    };
    assert_rising(&Vec::from_iter((0..3).map(draw_and_discard)));
}
