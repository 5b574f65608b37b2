//! The log has one line for each change.

use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::time::Duration;

use idgen::store::Agreement;
use idgen::{ErrorKind, Generator, Level, Queue, Reply, Scope, Settings};

use crate::events::await_checks;
use crate::memory::*;

struct Log(Queue);

impl Log {
    fn of(generator: &Generator) -> Self {
        let queue = Queue::new();
        generator.log_to(Some((&queue, 9)));
        Self(queue)
    }

    fn line_within(&self, time: Duration) -> Option<(Level, String)> {
        let answer = self.0.wait(Some(time)).unwrap()?;
        let (9, Ok(Reply::LogLine(level, line))) = (answer.tag, answer.reply) else { panic!("it is not a line") };
        Some((level, line))
    }

    #[track_caller]
    fn expect(&self, level: Level, parts: &[&str]) {
        let line = self.line_within(Duration::from_secs(30)).expect("no line came");
        assert!(line.0 == level && parts.iter().all(|part| line.1.contains(part)), "{line:?}");
    }

    #[track_caller]
    fn expect_nothing(&self) {
        assert_eq!(self.line_within(Duration::ZERO), None);
    }
}

#[test]
fn an_outage_that_buffers_hide_has_one_line_at_each_end_however_many_names_meet_it() {
    for scope in [Scope::Store, Scope::Connection] {
        let store = Memory::default();
        let generator = store.generator("timeout=2s step=100 runway=0s prefetch=50%");
        let (log, names) = (Log::of(&generator), ["a", "b", "c"]);
        names.iter().for_each(|name| assert_eq!(generator.next(name), Ok(1)));
        store.fail(ErrorKind::Unavailable, scope);
        names.iter().for_each(|name| assert!(generator.sequence(name).unwrap().reserve(60).is_ok()));
        log.expect(Level::Warning, &["leases are failing: injected", "at the present rate"]);
        let claims = store.state().claims;
        wait_until(|| store.state().claims > claims + 4);
        log.expect_nothing();

        store.state().failure = None;
        log.expect(Level::Info, &["leases work again"]);
        wait_until(|| generator.stats().unwrap().sequences.iter().all(|each| each.standby > 0));
        log.expect_nothing();
    }
}

#[test]
fn a_refused_login_is_an_error_and_is_retried_with_no_further_draw() {
    let store = Memory::default();
    let generator = store.generator("timeout=2s step=100 runway=0s prefetch=50%");
    let log = Log::of(&generator);
    draw(&generator, 1);
    store.fail(ErrorKind::Config, Scope::Store);
    draw(&generator, 60);
    log.expect(Level::Error, &["leases are failing: injected"]);
    store.state().failure = None;
    log.expect(Level::Info, &["leases work again"]);
}

#[test]
fn an_outage_that_turns_into_a_refused_login_has_one_more_line() {
    let store = Memory::default();
    let generator = store.generator("timeout=2s step=100 runway=0s prefetch=50% [strict] order=strict");
    let log = Log::of(&generator);
    draw(&generator, 1);
    generator.next("strict").unwrap();
    store.fail(ErrorKind::Unavailable, Scope::Store);
    draw(&generator, 60);
    log.expect(Level::Warning, &["leases are failing", "and 1 other sequence(s) buffer none"]);
    store.fail(ErrorKind::Config, Scope::Store);
    log.expect(Level::Error, &["leases are failing"]);
    store.state().failure = None;
    log.expect(Level::Info, &["leases work again"]);
}

#[test]
fn one_names_trouble_bears_its_name_and_an_unknown_name_has_no_line() {
    let store = Memory::default();
    store.state().marks.extend([("a".to_owned(), 0), ("b".to_owned(), 0)]);
    let generator = store.generator("create=false");
    let log = Log::of(&generator);
    assert_eq!(kind(generator.next("typo")), ErrorKind::UnknownSequence);
    store.state().failure = Some(ErrorKind::Corrupt);
    (0..3).for_each(|_| assert_eq!(kind(generator.next("a")), ErrorKind::Corrupt));
    log.expect(Level::Error, &["leases of \"a\" are failing: injected. No IDs are buffered."]);
    store.state().failure = None;
    assert_eq!([generator.next("b"), generator.next("a")], [Ok(1), Ok(1)]);
    log.expect(Level::Info, &["leases of \"a\" work again"]);
    log.expect_nothing();
}

#[test]
fn a_mirror_that_goes_and_returns_has_two_lines() {
    let [first, second, third] = [(); 3].map(|()| Memory::default());
    let mirrors = Agreement::mirrored(Box::new(first), vec![Box::new(second), Box::new(third.clone())]);
    let generator = Generator::with_store(Box::new(mirrors), Settings::default()).unwrap();
    let log = Log::of(&generator);
    third.fail(ErrorKind::Unavailable, Scope::Store);
    draw(&generator, 5000);
    log.expect(Level::Warning, &["mirror2 is down, and 2 of 3 stores are up", "injected"]);
    await_checks(&generator, 2);
    log.expect_nothing();
    third.state().failure = None;
    log.expect(Level::Info, &["mirror2 is back", "3 of 3"]);
}

#[test]
fn a_range_has_a_line_at_a_quarter_a_tenth_a_hundredth_and_its_end() {
    for keys in
        ["start=9001 max_id=10000", "increment=2 max_id=2000", "reset=day format={date:%y%m%d}{n:4} max_id=1000"]
    {
        let clock = Arc::new(AtomicU64::new(BEFORE_MIDNIGHT));
        let generator = Memory::default().generator_at(&clock, &format!("[a] order=strict {keys}"));
        let log = Log::of(&generator);
        let take = |count| generator.sequence("a").unwrap().fill(&mut vec![0; count]).unwrap();
        [700, 100].into_iter().for_each(take);
        log.expect(Level::Warning, &["the range of \"a\" runs low: 200 IDs (20.0%) are left, enough for"]);
        [50, 100].into_iter().for_each(take);
        log.expect(Level::Error, &["50 IDs (5.0%)"]);
        take(45);
        log.expect(Level::Error, &["5 IDs (0.5%)"]);
        take(5);
        log.expect(Level::Error, &["the whole range of \"a\" has been leased"]);
        log.expect_nothing();
    }
}

#[test]
fn bits_of_time_that_end_soon_have_a_line() {
    let clock = Arc::new(AtomicU64::new(BEFORE_MIDNIGHT));
    let generator =
        Memory::default().generator_at(&clock, "[*] kind=time [a] kind=time bits=37,10,12 epoch=2026-01-01");
    let log = Log::of(&generator);
    generator.next("lasts").unwrap();
    generator.next("a").unwrap();
    log.expect(Level::Warning, &["the IDs of \"a\" end in 3 years"]);
    log.expect_nothing();
}
