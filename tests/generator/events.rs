use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, Mutex};
use std::thread;

use idgen::{ErrorKind, EventType, Generator, Phase};
use tracing_subscriber::layer::{Context, SubscriberExt};
use tracing_subscriber::registry::LookupSpan;

use crate::memory::*;

pub fn await_checks(generator: &Generator, count: usize) {
    let checks = Arc::new(AtomicUsize::new(0));
    let counted = checks.clone();
    generator
        .set_listener(move |event| _ = counted.fetch_add((event.event_type == EventType::Check).into(), SeqCst))
        .unwrap();
    wait_until(|| checks.load(SeqCst) >= 2 * count);
}

#[test]
fn the_listener_hears_before_and_after_each_event_with_its_outcome() {
    let store = Memory::default();
    let generator = store.generator("step=10 runway=0s timeout=1h");
    let heard = Arc::new(Mutex::new(Vec::new()));
    let log = heard.clone();
    let listen = move |event: &idgen::Event<'_>| {
        let outcome = event.error.map(|error| error.kind());
        log.lock().unwrap().extend((event.name == "a").then_some((
            event.number,
            event.event_type,
            event.phase,
            outcome,
        )));
    };
    generator.set_listener(listen).unwrap();
    draw(&generator, 1);
    wait_until(|| heard.lock().unwrap().len() == 2);
    store.state().failure = Some(ErrorKind::Unavailable);
    draw(&generator, 8);
    wait_until(|| heard.lock().unwrap().len() >= 4);
    let heard = heard.lock().unwrap()[..4].to_vec();
    let (first, second) = (heard[0].0, heard[2].0);
    assert!(first < second);
    let expected = [
        (first, EventType::Refill, Phase::Before, None),
        (first, EventType::Refill, Phase::After, None),
        (second, EventType::Prefetch, Phase::Before, None),
        (second, EventType::Prefetch, Phase::After, Some(ErrorKind::Unavailable)),
    ];
    assert_eq!(heard, expected);
}

#[test]
fn a_waiting_caller_promotes_its_prefetch_past_stuck_background_work() {
    let store = Memory::default();
    let generator = store.generator("timeout=1h");
    store.state().hold = Some("stuck");
    for name in ["stuck 1", "stuck 2", "stuck 3", "wanted"] {
        assert_eq!(kind(generator.sequence(name).unwrap().try_next()), ErrorKind::WouldBlock);
    }
    wait_until(|| store.state().held == 2);
    let executor = generator.stats().unwrap().executor;
    let names = |events: &[idgen::EventStats]| {
        events.iter().filter(|event| event.pool == "idgen-prefetch").map(|event| event.name.clone()).collect::<Vec<_>>()
    };
    assert_eq!([names(&executor.running), names(&executor.queued)], [["stuck 1", "stuck 2"], ["stuck 3", "wanted"]]);

    assert_eq!(generator.next("wanted"), Ok(1));
    generator.close();
    store.state().hold = None;
    wait_until(|| store.state().held == 0);
    assert!(!store.state().marks.contains_key("stuck 3"), "close cancels what is queued");
}

#[test]
fn replacing_a_listener_waits_for_the_old_one() {
    let generator = Memory::default().generator("");
    let [entered, released, returned] = [(); 3].map(|()| Arc::new(AtomicBool::new(false)));
    let flags = [&entered, &released, &returned].map(Arc::clone);
    let slow = move |_: &idgen::Event<'_>| {
        flags[0].store(true, SeqCst);
        wait_until(|| flags[1].load(SeqCst));
        flags[2].store(true, SeqCst);
    };
    generator.set_listener(slow).unwrap();
    assert_eq!(kind(generator.sequence("a").unwrap().try_next()), ErrorKind::WouldBlock);
    wait_until(|| entered.load(SeqCst));
    thread::scope(|scope| {
        let replacing = scope.spawn(|| generator.clear_listener().map(|()| returned.load(SeqCst)));
        // Gives a replacement that does not wait the time to show it.
        thread::sleep(std::time::Duration::from_millis(50));
        released.store(true, SeqCst);
        assert_eq!(replacing.join().unwrap(), Ok(true));
    });
    assert_eq!(Arc::strong_count(&entered), 1, "the old listener is gone");
}

/// The C++, Java and Python bindings close in these two steps.
#[test]
fn a_listener_that_races_with_close_does_not_outlast_the_removal_that_follows() {
    for _ in 0..300 {
        let (generator, held, attempts) = (Memory::default().generator(""), Arc::new(()), AtomicUsize::new(0));
        let set = || {
            attempts.fetch_add(1, SeqCst);
            let held = held.clone();
            generator.set_listener(move |_| drop(held.clone()))
        };
        // With more setters than cores, one is often descheduled in the middle of its call.
        thread::scope(|scope| {
            for _ in 0..8 {
                scope.spawn(|| while set().is_ok() {});
            }
            wait_until(|| attempts.load(SeqCst) > 100);
            generator.close();
            generator.clear_listener().unwrap();
        });
        assert_eq!(Arc::strong_count(&held), 1, "a listener is still set");
    }
}

struct Parents(Arc<Mutex<Vec<&'static str>>>);

impl<S: tracing::Subscriber + for<'a> LookupSpan<'a>> tracing_subscriber::Layer<S> for Parents {
    fn on_enter(&self, id: &tracing::span::Id, context: Context<'_, S>) {
        self.0.lock().unwrap().extend(context.span(id).unwrap().parent().map(|parent| parent.name()));
    }
}

#[test]
fn an_event_runs_in_a_span_under_that_of_its_submitter() {
    let parents = Arc::new(Mutex::new(Vec::new()));
    // With a lone subscriber, tracing would let other tests' threads cache that nobody wants the span.
    let _second = tracing::Dispatch::new(tracing_subscriber::registry());
    tracing::subscriber::with_default(tracing_subscriber::registry().with(Parents(parents.clone())), || {
        let generator = Memory::default().generator("");
        tracing::callsite::rebuild_interest_cache();
        tracing::info_span!("checkout").in_scope(|| draw(&generator, 1));
    });
    assert_eq!(*parents.lock().unwrap(), ["checkout"]);
}
