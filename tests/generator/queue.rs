//! Requests that wait in a queue are served as threads are.

use std::collections::{BTreeMap, HashSet};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::SeqCst};
use std::thread;
use std::time::Duration;

use idgen::{Ask, ErrorKind, Queue, Reply, Result, Sequence};

use crate::memory::*;

fn next_answer(queue: &Queue) -> (u64, Result<Reply>) {
    let answer = queue.wait(Some(Duration::from_secs(60))).unwrap().expect("no answer came");
    (answer.tag, answer.reply)
}

/// Makes all requests before it waits for any, and gives their replies in the same order.
fn replies(queue: &Queue, sequence: &Sequence, asks: &[Ask]) -> Vec<Result<Reply>> {
    let ask = |(tag, &ask)| Some((tag, queue.ask(sequence, ask, tag).transpose()?));
    let mut replies: BTreeMap<u64, _> = (0..).zip(asks).filter_map(ask).collect();
    while replies.len() < asks.len() {
        let (tag, reply) = next_answer(queue);
        assert!(replies.insert(tag, reply).is_none(), "request {tag} was answered twice");
    }
    replies.into_values().collect()
}

fn ids_in(reply: Result<Reply>) -> Vec<i64> {
    match reply.unwrap() {
        Reply::Id(id) => vec![id],
        Reply::Text(text) => vec![text.parse().unwrap()],
        Reply::Range(range) => range.collect(),
        Reply::Ids(ids) => ids,
        other => panic!("{other:?}"),
    }
}

#[test]
fn every_kind_serves_requests_and_threads_together_without_a_duplicate() {
    for keys in EVERY_KIND {
        let store = Memory::default();
        store.state().delay = Duration::from_millis(1);
        let generator = store.generator(&format!("timeout=60s [a] {keys}"));
        let (sequence, queue) = (generator.sequence("a").unwrap(), Queue::new());
        let mut asks = [Ask::Next, Ask::NextText, Ask::ReserveUpTo(1), Ask::Fill(3)].repeat(100);
        asks.push(Ask::Fill(2500));
        let all: Vec<i64> = thread::scope(|scope| {
            let thread = scope.spawn(|| draw(&generator, 100));
            let asked: Vec<i64> = replies(&queue, &sequence, &asks).into_iter().flat_map(ids_in).collect();
            [asked, thread.join().unwrap()].concat()
        });
        assert_eq!((all.len(), HashSet::<_>::from_iter(&all).len()), (3200, 3200), "{keys}");
        assert_eq!(stats(&generator).waiting, 0, "{keys}");
    }
}

#[test]
fn ten_thousand_strict_requests_share_a_few_claims_and_leave_no_gap() {
    let store = Memory::default();
    store.state().hold = Some("a");
    let generator = store.generator("timeout=60s order=strict");
    let queue = Queue::new();
    (1..=10_000).for_each(|tag| assert_eq!(generator.ask(&queue, "a", Ask::Next, tag), Ok(None)));
    store.state().hold = None;
    for (tag, reply) in (0..10_000).map(|_| next_answer(&queue)) {
        assert_eq!(reply, Ok(Reply::Id(tag as i64)));
    }
    assert!(store.state().claims <= 2);
}

#[test]
fn a_frozen_name_fails_its_own_requests_and_holds_up_no_others() {
    let store = Memory::default();
    store.state().locked = Some(("locked", Duration::from_secs(3600)));
    let generator = store.generator("timeout=4s");
    let queue = Queue::new();
    (1..=10_000).for_each(|tag| assert_eq!(generator.ask(&queue, "locked", Ask::Next, tag), Ok(None)));
    assert_eq!(generator.ask(&queue, "a", Ask::Next, 0), Ok(None));
    assert_eq!(next_answer(&queue), (0, Ok(Reply::Id(1))));
    for (_, reply) in (0..10_000).map(|_| next_answer(&queue)) {
        assert!(reply.unwrap_err().message().contains("no lease within 4s"));
    }
    assert!(generator.stats().unwrap().sequences.iter().all(|each| each.waiting == 0));
    store.state().locked = None;
}

#[test]
fn a_request_outlasts_failed_claims() {
    let store = Memory::default();
    let (generator, queue) = (store.generator("timeout=1h"), Queue::new());
    store.state().failure = Some(ErrorKind::Unavailable);
    assert_eq!(generator.ask(&queue, "a", Ask::Reserve(5), 1), Ok(None));
    wait_until(|| queue.wait(Some(Duration::ZERO)).unwrap().is_none() && stats(&generator).lease_failures >= 3);
    store.state().failure = None;
    assert_eq!(next_answer(&queue), (1, Ok(Reply::Range(1..=5))));
}

#[test]
fn a_request_that_waits_over_midnight_keeps_its_day_and_its_number() {
    let (store, clock) = (Memory::default(), Arc::new(AtomicU64::new(BEFORE_MIDNIGHT)));
    let generator = store.generator_at(&clock, "timeout=60s [a] reset=day order=strict format={date:%F}/{n}");
    let queue = Queue::new();
    assert_eq!(generator.ask(&queue, "a", Ask::NextText, 1), Ok(None));
    clock.fetch_add(2000, SeqCst);
    assert_eq!(generator.next_text("a").unwrap(), "2026-12-26/1");
    assert_eq!(next_answer(&queue), (1, Ok(Reply::Text("2026-12-25/1".to_owned()))));
}

#[test]
fn a_fill_that_outruns_the_clock_pauses_and_goes_on_where_it_was() {
    let generator = Memory::default().generator("timeout=60s [a] kind=time bits=41,10,1");
    let (sequence, queue) = (generator.sequence("a").unwrap(), Queue::new());
    let ids = ids_in(replies(&queue, &sequence, &[Ask::Fill(2600)]).remove(0));
    assert!(ids.len() == 2600 && ids[0] > 0 && ids.is_sorted_by(|a, b| a < b));
    assert_eq!(stats(&generator).issued, 2600);
}

#[test]
fn a_long_scrambled_fill_lets_others_go_first_and_scrambles_each_id_once() {
    let generator = Memory::default().generator("timeout=1h [a] kind=scrambled key=0123456789abcdef step=5000");
    let (sequence, queue) = (generator.sequence("a").unwrap(), Queue::new());
    sequence.next().unwrap();
    assert_eq!(queue.ask(&sequence, Ask::Fill(3000), 1), Ok(None));
    assert_eq!(generator.ask(&queue, "b", Ask::Next, 2), Ok(None));
    wait_until(|| generator.stats().unwrap().sequences[1].leases == 1);
    assert_eq!(next_answer(&queue), (2, Ok(Reply::Id(1))));
    let counts: Vec<i64> =
        ids_in(next_answer(&queue).1).iter().map(|&id| sequence.decode(id).unwrap().n.unwrap()).collect();
    assert_eq!(counts, Vec::from_iter(2..=3001));
}

#[test]
fn an_advance_is_asked_like_a_draw() {
    let (generator, queue) = (Memory::default().generator(""), Queue::new());
    let sequence = generator.sequence("a").unwrap();
    assert_eq!(replies(&queue, &sequence, &[Ask::Advance(50)]), [Ok(Reply::Advanced)]);
    assert_eq!(sequence.next(), Ok(51));
    assert_eq!(queue.ask(&sequence, Ask::Next, 0), Ok(Some(Reply::Id(52))));
}

#[test]
fn a_bad_request_fails_at_once_and_claims_nothing() {
    let store = Memory::default();
    let (generator, queue) = (store.generator(""), Queue::new());
    let claims = store.state().claims;
    for ask in [Ask::Reserve(0), Ask::ReserveUpTo(-1), Ask::Fill(-1), Ask::Fill(i64::MAX), Ask::Advance(-1)] {
        assert_eq!(kind(generator.ask(&queue, "a", ask, 0)), ErrorKind::Invalid, "{ask:?}");
    }
    assert_eq!(store.state().claims, claims);
}

#[test]
fn an_unknown_name_keeps_no_place() {
    let store = Memory::default();
    store.state().marks.insert("a".to_owned(), 0);
    let (generator, queue) = (store.generator("create=false max_sequences=1"), Queue::new());
    assert_eq!(generator.ask(&queue, "typo", Ask::Next, 1), Ok(None));
    assert_eq!(kind(next_answer(&queue).1), ErrorKind::UnknownSequence);
    assert_eq!(generator.ask(&queue, "a", Ask::Next, 2), Ok(None));
    assert_eq!(next_answer(&queue), (2, Ok(Reply::Id(1))));
    assert_eq!(kind(generator.ask(&queue, "b", Ask::Next, 3)), ErrorKind::Limit);
}

#[test]
fn dropping_the_generator_answers_its_requests() {
    for keys in EVERY_KIND {
        let store = Memory::default();
        let (generator, queue) = (store.generator(&format!("timeout=1h [a] {keys}")), Queue::new());
        store.state().failure = Some(ErrorKind::Unavailable);
        assert_eq!(generator.ask(&queue, "a", Ask::Next, 1), Ok(None));
        drop(generator);
        assert_eq!(kind(next_answer(&queue).1), ErrorKind::Closed, "{keys}");
    }
}

#[test]
fn closing_the_queue_wakes_its_thread_and_takes_its_requests_out_of_line() {
    for keys in EVERY_KIND {
        let store = Memory::default();
        let (generator, queue) = (store.generator(&format!("timeout=1h [a] {keys}")), Queue::new());
        store.state().failure = Some(ErrorKind::Unavailable);
        assert_eq!(generator.ask(&queue, "a", Ask::Next, 1), Ok(None));
        assert_eq!(stats(&generator).waiting, 1);
        thread::scope(|scope| {
            let waits = scope.spawn(|| kind(queue.wait(None)));
            queue.close();
            assert_eq!(waits.join().unwrap(), ErrorKind::Closed);
        });
        assert_eq!(stats(&generator).waiting, 0, "{keys}");
        assert_eq!(kind(generator.ask(&queue, "a", Ask::Next, 2)), ErrorKind::Closed);
    }
}
