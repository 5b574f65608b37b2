//! `kind=time` when a host's or a store's clock is wrong: no single clock takes service from sound nodes.

use std::sync::{Arc, Mutex};

use idgen::ErrorKind;

use crate::world::*;

const EPOCH: u64 = 1_577_836_800_000;
const SIXTEEN: &str = "kind=time slots=0-15";
const JAVASCRIPT: &str = "kind=time bits=38,8,7 tick=10ms";

fn world_at(unix_ms: u64) -> World {
    let world = World::default();
    world.state().unix_ms = Some(unix_ms);
    world
}

fn warnings_of(node: &Node) -> Arc<Mutex<Vec<String>>> {
    let warnings = Arc::<Mutex<Vec<String>>>::default();
    let heard = warnings.clone();
    let listener = move |event: &idgen::Event<'_>| {
        heard.lock().unwrap().extend(event.warning.map(ToString::to_string));
    };
    node.generator.set_listener(listener).unwrap();
    warnings
}

#[test]
fn a_crash_loop_on_a_fast_host_holds_an_eighth_of_the_slots_and_leaves_its_name() {
    for (keys, slots, ahead) in [(SIXTEEN, 16, YEAR), (&format!("{JAVASCRIPT} slots=0-31"), 32, 600 * SECOND)] {
        let (world, mut ids) = (World::default(), Vec::new());
        // Each life is so short that the slots which it may use by its own time are soon all held.
        for life in 0..3 * slots {
            world.state().unix_ms = Some(NOON + life * 300);
            ids.push(world.node_at(NOON + ahead + life * 300, keys).id());
        }
        let now = NOON + 60 * SECOND;
        world.state().unix_ms = Some(now);
        let sound: Vec<Node> = (0..slots * 7 / 8).map(|_| world.node_at(now, keys)).collect();
        for node in &sound {
            let id = node.id();
            assert_eq!(node.time_of(id), now);
            ids.push(id);
        }
        assert_unique(&ids);
        assert_eq!(own_marks(&world, "host ").len(), 1);
    }
}

#[test]
fn a_fast_host_warns_and_goes_by_its_stores_time_once_its_slots_are_held() {
    let world = world_at(NOON);
    let nodes = [(); 3].map(|()| world.node_at(NOON + YEAR, SIXTEEN));
    let warnings = warnings_of(&nodes[2]);
    assert_eq!(nodes.each_ref().map(|node| node.time_of(node.id())), [NOON + YEAR, NOON + YEAR, NOON]);
    wait_until(|| warnings.lock().unwrap().iter().any(|text| text.contains("reads 2027-12-25T12:00:00.000Z, but")));

    let mut ids = Vec::new();
    for (host_ms, store_ms) in [(YEAR + 5, 5), (YEAR + DAY, DAY), (DAY + 7, DAY + 7)] {
        world.state().unix_ms = Some(NOON + store_ms);
        nodes[2].set_clock(NOON + host_ms);
        ids.extend(nodes[2].ids(5000));
        assert!((0..3).contains(&(nodes[2].time_of(ids[ids.len() - 1]) - NOON - store_ms)));
    }
    assert_rising(&ids);
}

#[test]
fn a_fast_host_does_not_take_the_only_slot_into_the_future() {
    let world = world_at(NOON);
    let fast = world.node_at(NOON + YEAR, "kind=time slots=7");
    assert_eq!(fast.time_of(fast.id()), NOON);
}

#[test]
fn a_running_node_whose_clock_jumps_ahead_leaves_its_slot_to_the_others() {
    let world = world_at(NOON);
    let node = world.node("kind=time slots=0-13");
    node.id();
    node.set_clock(NOON + YEAR);
    wait_until(|| node.next().is_ok());
    let far_ahead = own_marks(&world, "slot ").into_iter().filter(|&(_, tick)| EPOCH + tick > NOON + DAY);
    assert_eq!(Vec::from_iter(far_ahead.map(|(slot, _)| slot)), ["13"]);
}

#[test]
fn sound_nodes_are_served_whatever_the_stores_clock_reads() {
    for store_ms in [0, NOON - YEAR, NOON - 5 * SECOND, NOON + YEAR] {
        let world = world_at(store_ms);
        // Every slot has been in use until an hour ago.
        let used = (0..16).map(|slot| (format!("a\tslot {slot}"), NOON - EPOCH - 3600 * SECOND));
        world.state().marks.extend(used);
        let nodes: Vec<Node> = (0..16).map(|_| world.node(SIXTEEN)).collect();
        assert_unique(&nodes.iter().flat_map(|node| node.ids(5000)).collect::<Vec<_>>());
    }
}

#[test]
fn slots_that_are_all_held_for_a_year_still_serve_with_a_warning() {
    let world = world_at(NOON);
    world.state().marks.extend((0..16).map(|slot| (format!("a\tslot {slot}"), NOON - EPOCH + YEAR)));
    let node = world.node(SIXTEEN);
    let warnings = warnings_of(&node);
    assert_eq!(node.time_of(node.id()), NOON + YEAR + 1);
    wait_until(|| warnings.lock().unwrap().iter().any(|text| text.contains("every slot is held far into the future")));
}

#[test]
fn a_slow_host_is_served_and_pushes_no_slot_past_the_present() {
    let world = world_at(NOON);
    world.state().marks.extend((0..2).map(|slot| (format!("a\tslot {slot}"), NOON - EPOCH - 1)));
    let slow = || world.configured(NOON - YEAR, "timeout=1s [a] kind=time slots=0-1");
    for node in [slow(), slow()] {
        wait_until(|| node.next().is_ok());
    }
    assert_fails(slow().next(), ErrorKind::Unavailable, "held");
    assert!(own_marks(&world, "slot ").values().all(|&tick| EPOCH + tick <= NOON + 3 * SECOND));
}

#[test]
fn a_busy_node_whose_clock_steps_back_goes_on_while_others_use_every_slot() {
    for has_a_clock in [true, false] {
        let world = World::default();
        world.state().unix_ms = has_a_clock.then_some(NOON + 60 * SECOND);
        let node = world.node("kind=time bits=38,8,0 tick=10ms slots=0-15 runway=4s");
        let mut ids = node.ids(1);
        node.set_clock(NOON - 600 * SECOND);
        // Others have come and gone since. Its own three seconds are drawn as if they were a burst.
        world.state().marks.extend((0..16).map(|slot| (format!("a\tslot {slot}"), (NOON - EPOCH + 9 * SECOND) / 10)));
        while node.time_of(ids[ids.len() - 1]) < NOON + 4 * SECOND {
            ids.push(node.id());
        }
        assert_rising(&ids);
    }
}
