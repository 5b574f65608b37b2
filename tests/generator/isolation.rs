//! One sequence's trouble stays its own, and a store's trouble is met with one back-off.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::thread;
use std::time::Duration;

use idgen::{ErrorKind, EventType, Phase, Scope};

use crate::events::await_checks;
use crate::memory::*;

#[test]
fn locked_names_hold_up_no_other_call_for_a_quarter_of_the_timeout() {
    let store = Memory::default();
    store.state().locked = Some(("locked", Duration::from_secs(3600)));
    let generator = store.generator("timeout=8s step=10 runway=0s");
    thread::scope(|scope| {
        for name in 0..24 {
            let generator = &generator;
            scope.spawn(move || generator.next(&format!("locked {name}")));
        }
        wait_until(|| generator.stats().unwrap().sequences.iter().map(|each| each.waiting).sum::<u64>() == 24);
        assert_eq!(draw(&generator, 100), Vec::from_iter(1..=100));
        assert!(stats(&generator).stall_seconds < 2.0, "{:?}", stats(&generator));
        store.state().locked = None;
    });
}

#[test]
fn prefetching_goes_on_beside_any_number_of_names_that_stay_locked() {
    let store = Memory::default();
    store.state().locked = Some(("locked", Duration::from_millis(100)));
    let generator = store.generator("timeout=1h step=10 runway=0s prefetch=50%");
    thread::scope(|scope| {
        for name in 0..60 {
            let generator = &generator;
            scope.spawn(move || generator.next(&format!("locked {name}")));
        }
        wait_until(|| generator.stats().unwrap().sequences.iter().filter(|each| each.failing).count() == 60);
        draw(&generator, 5);
        wait_until(|| stats(&generator).standby == 10);
        let executor = generator.stats().unwrap().executor;
        let mut locked = executor.queued.iter().chain(&executor.running).filter(|each| each.name.starts_with("locked"));
        assert!(locked.all(|event| event.pool == "idgen-retry"), "{executor:?}");
        store.state().locked = None;
    });
}

#[test]
fn a_refused_name_is_not_retried_unasked_and_holds_no_place() {
    let store = Memory::default();
    let generator = store.generator("max_sequences=1 timeout=200ms");
    store.state().failure = Some(ErrorKind::Invalid);
    wait_until(|| kind(generator.next("ORDERS")) == ErrorKind::Invalid);
    await_checks(&generator, 2);
    let claims = store.state().claims;
    await_checks(&generator, 5);
    assert_eq!(store.state().claims, claims);
    store.state().failure = None;
    wait_until(|| generator.next("orders") == Ok(1));
}

#[test]
fn a_refused_prefetch_is_tried_again_once_somebody_draws() {
    let store = Memory::default();
    let generator = store.generator("step=100 runway=0s prefetch=50% timeout=1s");
    draw(&generator, 49);
    store.state().failure = Some(ErrorKind::Config);
    draw(&generator, 1);
    wait_until(|| stats(&generator).failing);
    store.state().failure = None;
    await_checks(&generator, 2);
    assert_eq!(stats(&generator).standby, 0);
    draw(&generator, 1);
    wait_until(|| stats(&generator).standby == 100);
}

#[test]
fn mistyped_names_leave_no_trace_while_the_store_is_down() {
    let store = Memory::default();
    store.state().marks.insert("orders".into(), 0);
    store.state().failure = Some(ErrorKind::Unavailable);
    let generator = store.generator("create=false max_sequences=5 timeout=50ms");
    (0..12).for_each(|typo| assert_eq!(kind(generator.next(&format!("typo{typo}"))), ErrorKind::Unavailable));
    assert_eq!(generator.stats().unwrap().sequences.len(), 0);
    await_checks(&generator, 3);
    let claims = store.state().claims;
    await_checks(&generator, 5);
    assert_eq!(store.state().claims, claims);
    store.state().failure = None;
    wait_until(|| generator.next("orders") == Ok(1));
}

#[test]
fn thousands_of_sequences_share_one_back_off_and_all_recover_unaided() {
    let store = Memory::default();
    (store.state().failure, store.state().scope) = (Some(ErrorKind::Unavailable), Some(Scope::Store));
    let generator = store.generator("timeout=400ms");
    let began = std::time::Instant::now();
    for name in 0..3000 {
        assert_eq!(kind(generator.sequence(&name.to_string()).unwrap().try_next()), ErrorKind::WouldBlock);
    }
    assert!(generator.next("late").unwrap_err().message().contains("injected"));
    await_checks(&generator, 10);
    // The pause is 50 ms or more after the first few tries, and up to 8 claims may precede it.
    let allowed = 16 + began.elapsed().as_millis() as usize / 50;
    assert!(store.state().claims <= allowed, "{} claims", store.state().claims);
    store.state().failure = None;
    wait_until(|| store.state().leases.iter().filter(|lease| !lease.is_empty()).count() == 3001);
}

#[test]
fn a_login_that_is_refused_fails_every_name_at_once_without_a_try_for_each() {
    let store = Memory::default();
    (store.state().failure, store.state().scope) = (Some(ErrorKind::Config), Some(Scope::Store));
    let generator = store.generator("timeout=1h");
    (0..500).for_each(|name| assert_eq!(kind(generator.next(&name.to_string())), ErrorKind::Config));
    assert!(store.state().claims < 100, "{} claims", store.state().claims);
    store.state().failure = None;
    wait_until(|| generator.next("a") == Ok(1));
}

#[test]
fn a_sequence_that_was_idle_prefetches_early_enough_for_its_new_rate() {
    let generator = Memory::default().generator("step=10000 runway=2s prefetch=0%");
    draw(&generator, 1);
    await_checks(&generator, 3);
    let prefetches = Arc::new(AtomicUsize::new(0));
    let counted = prefetches.clone();
    let count = move |event: &idgen::Event<'_>| {
        counted.fetch_add(((event.event_type, event.phase) == (EventType::Prefetch, Phase::After)).into(), SeqCst);
    };
    generator.set_listener(count).unwrap();
    draw(&generator, 9000);
    wait_until(|| prefetches.load(SeqCst) == 1);
    assert_eq!(stats(&generator).live, 999);
}
