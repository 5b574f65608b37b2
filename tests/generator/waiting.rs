use std::thread;
use std::time::Duration;

use idgen::ErrorKind;

use crate::memory::*;

#[test]
fn no_call_fails_while_a_lease_takes_under_a_quarter_of_the_timeout() {
    let store = Memory::default();
    store.state().delay = Duration::from_millis(400);
    let generator = store.generator("step=1 timeout=2s");
    let sequence = generator.sequence("a").unwrap();
    thread::scope(|scope| {
        for count in (0..300).map(|thread| if thread % 10 == 0 { 500 } else { 1 }) {
            let sequence = &sequence;
            scope.spawn(move || (0..3).for_each(|_| assert!(sequence.reserve(count).is_ok())));
        }
    });
}

#[test]
fn many_cold_sequences_on_a_slow_store_get_more_threads_for_a_while() {
    let store = Memory::default();
    store.state().delay = Duration::from_millis(100);
    let generator = store.generator("timeout=4s");
    thread::scope(|scope| {
        for name in 0..300 {
            let generator = &generator;
            scope.spawn(move || assert_eq!(generator.next(&name.to_string()), Ok(1)));
        }
    });
    wait_until(|| generator.stats().unwrap().executor.threads <= 7);
}

#[test]
fn a_refusal_reaches_callers_at_once_and_is_not_remembered() {
    let store = Memory::default();
    let generator = store.generator("timeout=1h");
    let sequence = generator.sequence("a").unwrap();
    store.state().failure = Some(ErrorKind::Config);
    assert_eq!(kind(sequence.next()), ErrorKind::Config);
    wait_until(|| kind(sequence.try_next()) == ErrorKind::Config);
    store.state().failure = None;
    wait_until(|| sequence.next() == Ok(1));
}

#[test]
fn a_waiting_caller_outlasts_failed_claims() {
    let store = Memory::default();
    let generator = store.generator("timeout=1h");
    store.state().failure = Some(ErrorKind::Unavailable);
    thread::scope(|scope| {
        let caller = scope.spawn(|| generator.next("a"));
        wait_until(|| stats(&generator).lease_failures >= 3);
        store.state().failure = None;
        assert_eq!(caller.join().unwrap(), Ok(1));
    });
}

#[test]
fn close_wakes_waiters_and_returns_though_the_store_hangs() {
    let store = Memory::default();
    store.state().hold = Some("a");
    let generator = store.generator("timeout=1h");
    thread::scope(|scope| {
        let draws = scope.spawn(|| kind(generator.next("a")));
        let advances = scope.spawn(|| kind(generator.sequence("a").unwrap().advance(9)));
        wait_until(|| stats(&generator).waiting == 2 && store.state().held == 1);
        generator.close();
        assert_eq!([draws, advances].map(|caller| caller.join().unwrap()), [ErrorKind::Closed; 2]);
    });
    store.state().hold = None;
    wait_until(|| store.state().held == 0);
    assert_eq!(kind(generator.next("a")), ErrorKind::Closed);
}
