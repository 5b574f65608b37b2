//! A suspended generator holds nothing that two copies of its process could both issue.

use std::collections::HashSet;
use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::thread;

use idgen::ErrorKind;

use crate::events::await_checks;
use crate::memory::*;

fn leases_of_ids(store: &Memory) -> usize {
    store.state().leases.iter().filter(|lease| !lease.is_empty()).count()
}

#[test]
fn each_draw_of_every_kind_takes_a_lease_of_its_own_until_resume() {
    for keys in EVERY_KIND {
        let (store, clock) = (Memory::default(), Arc::new(AtomicU64::new(BEFORE_MIDNIGHT)));
        let generator = store.generator_at(&clock, &format!("timeout=2s [a] {keys}"));
        let sequence = generator.sequence("a").unwrap();
        let mut cursor = sequence.cursor().unwrap();
        let mut all: Vec<i64> = (0..5).map(|_| cursor.next().unwrap()).collect();
        generator.suspend().unwrap();
        assert!(!store.state().is_connected, "{keys}");
        for round in 0..9 {
            let before = leases_of_ids(&store);
            match round % 3 {
                0 => all.push(sequence.next().unwrap()),
                1 => all.push(cursor.next().unwrap()),
                _ => all.extend(sequence.reserve_up_to(10).unwrap()),
            }
            assert_eq!((leases_of_ids(&store) - before, store.state().is_connected), (1, false), "{keys}");
            assert_eq!(kind(sequence.try_next()), ErrorKind::WouldBlock, "{keys}");
        }
        let claims = store.state().claims;
        await_checks(&generator, 2);
        assert_eq!(store.state().claims, claims, "{keys} leased ahead");

        generator.resume().unwrap();
        all.push(sequence.next().unwrap());
        assert_eq!(sequence.try_next().is_ok(), keys != "order=strict", "{keys}");
        assert_eq!((all.len(), HashSet::<_>::from_iter(&all).len()), (15, 15), "{keys}");
    }
}

#[test]
fn many_threads_draw_from_a_suspended_generator() {
    for keys in EVERY_KIND {
        let generator = Memory::default().generator(&format!("timeout=60s [a] {keys}"));
        generator.suspend().unwrap();
        let mut all = vec![0; 1000];
        generator.sequence("a").unwrap().fill(&mut all).unwrap();
        thread::scope(|scope| {
            let threads = [(); 4].map(|()| scope.spawn(|| draw(&generator, 50)));
            threads.into_iter().for_each(|thread| all.extend(thread.join().unwrap()));
        });
        assert_eq!(HashSet::<_>::from_iter(&all).len(), 1200, "{keys}");
    }
}

#[test]
fn a_copy_leaves_its_interval_of_time_once_another_copy_has_drawn_from_it() {
    let (store, clock) = (Memory::default(), Arc::new(AtomicU64::new(BEFORE_MIDNIGHT)));
    let generator = store.generator_at(&clock, "[a] kind=time");
    let sequence = generator.sequence("a").unwrap();
    let next_slot = || sequence.decode(sequence.next().unwrap()).unwrap().slot.unwrap();
    generator.suspend().unwrap();
    let slot = next_slot();
    assert_eq!(next_slot(), slot);
    // This is the claim that a draw in the other copy makes.
    *store.state().marks.get_mut(&format!("a\tslot {slot}")).unwrap() += 1;
    assert_ne!(next_slot(), slot);
}

#[test]
fn a_lease_that_is_on_its_way_at_the_suspension_is_dropped() {
    let store = Memory::default();
    let generator = store.generator("timeout=1h step=100");
    store.state().hold = Some("a");
    assert_eq!(kind(generator.sequence("a").unwrap().try_next()), ErrorKind::WouldBlock);
    wait_until(|| store.state().held == 1);
    thread::scope(|scope| {
        let suspends = scope.spawn(|| generator.suspend());
        wait_until(|| !store.state().is_connected);
        assert!(!suspends.is_finished());
        store.state().hold = None;
    });
    assert_eq!(generator.next("a"), Ok(101));
}

#[test]
fn resume_leaves_the_buffers_of_a_generator_that_is_not_suspended() {
    let generator = Memory::default().generator("");
    assert_eq!(generator.next("a"), Ok(1));
    generator.resume().unwrap();
    assert_eq!(generator.next("a"), Ok(2));
}
