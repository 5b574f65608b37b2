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
    store.state().failure = Some(idgen::ErrorKind::Unavailable);
    while generator.sequence("a").unwrap().try_next().is_ok() {}
    wait_until(|| stats(&generator).rate == 0.0);
    let failures = stats(&generator).lease_failures;
    wait_until(|| stats(&generator).lease_failures > failures);
    store.state().failure = None;
    wait_until(|| stats(&generator).standby > 0);
    assert_eq!(stats(&generator).step, 10);
}
