use idgen::ErrorKind;

use crate::memory::*;

#[test]
fn leases_stay_within_four_times_what_callers_took_and_a_hundredth_of_what_is_left() {
    for (max_id, by_cursor) in [(1 << 62, false), (1 << 62, true), (400_000, false)] {
        let store = Memory::default();
        let generator = store.generator(&format!("step=10 max_id={max_id}"));
        let mut cursor = generator.sequence("a").unwrap().cursor().unwrap();
        let mut seen = 0;
        for taken in 1..=200_000u64 {
            if by_cursor { cursor.next() } else { generator.next("a") }.unwrap();
            for lease in &store.state().leases[seen..] {
                assert!(
                    lease.len() <= (4 * taken).min((max_id - lease.start) / 100).max(10),
                    "{lease:?} after {taken}"
                );
                seen += 1;
            }
        }
        assert!(seen < if max_id > 400_000 { 25 } else { 100 }, "{seen} leases: the step did not grow");
    }
}

#[test]
fn a_short_script_burns_one_step() {
    let store = Memory::default();
    let generator = store.generator("");
    draw(&generator, 100);
    assert_eq!(settled(&generator).mark, Some(1000));
}

#[test]
fn the_step_follows_the_rate_up_and_down() {
    let store = Memory::default();
    let generator = store.generator("step=10 runway=200ms");
    draw(&generator, 100_000);
    assert!(settled(&generator).step > 1000);

    // The store is out while the buffers are emptied, so that the next lease is sized at rest.
    store.state().failure = Some(ErrorKind::Unavailable);
    while generator.sequence("a").unwrap().try_next().is_ok() {}
    wait_until(|| stats(&generator).rate == 0.0);
    let failures = stats(&generator).lease_failures;
    wait_until(|| stats(&generator).lease_failures > failures);
    store.state().failure = None;
    wait_until(|| stats(&generator).standby > 0);
    assert_eq!(stats(&generator).step, 10);
}

#[test]
fn a_store_that_commits_but_never_answers_costs_about_one_lease() {
    for (create, count) in [(true, 1), (false, 1), (true, 1_000_000)] {
        let store = Memory::default();
        store.state().marks.insert("a".into(), 0);
        store.state().loses_replies = true;
        let generator = store.generator(&format!("step=1000000 timeout=40ms create={create}"));
        let draw = || {
            if count == 1 {
                generator.next("a")
            } else {
                generator.sequence("a")?.reserve(count).map(|ids| *ids.start())
            }
        };
        while store.state().claims < 60 {
            assert_eq!(kind(draw()), ErrorKind::Unavailable);
        }
        let burnt = store.state().marks["a"];
        assert!(burnt < 1_200_000, "{burnt} with create={create}");
        store.state().loses_replies = false;
        wait_until(|| draw().is_ok_and(|id| id as u64 > burnt));
    }
}

#[test]
fn a_reservation_that_other_nodes_left_no_room_for_leaves_the_mark_alone() {
    let store = Memory::default();
    let generator = store.generator("max_id=2147483647");
    let sequence = generator.sequence("a").unwrap();
    sequence.advance(1000).unwrap();
    store.state().marks.insert("a".into(), 1_200_000_000);
    assert_eq!(kind(sequence.reserve(1_000_000_000)), ErrorKind::Exhausted);
    assert_eq!(store.state().marks["a"], 1_200_000_000);
}

#[test]
fn of_two_reservations_that_do_not_both_fit_the_refused_one_takes_nothing() {
    for generators in [1, 2] {
        let store = Memory::default();
        store.state().hold = Some("a");
        let generators =
            Vec::from_iter((0..generators).map(|_| store.generator("max_id=2147483647 runway=0s prefetch=0%")));
        let waiting = || generators.iter().map(|generator| stats(generator).waiting).sum::<u64>();
        let served = std::thread::scope(|scope| {
            let sequences = [generators.first(), generators.last()].map(|each| each.unwrap().sequence("a").unwrap());
            let callers = sequences.map(|sequence| scope.spawn(move || sequence.reserve(1_200_000_000).is_ok()));
            wait_until(|| waiting() == 2);
            store.state().hold = None;
            callers.map(|caller| usize::from(caller.join().unwrap()))
        });
        assert_eq!(served[0] + served[1], 1);
        assert!(store.state().marks["a"] <= 1_200_001_000);
    }
}
