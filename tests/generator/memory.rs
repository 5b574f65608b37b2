//! A store for injecting faults, and a few helpers.

use std::collections::HashMap;
use std::sync::atomic::{AtomicU64, Ordering::SeqCst};
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::{Duration, Instant};

use idgen::{Claim, Config, Error, ErrorKind, Generator, Lease, Result, Scope, SequenceStats, Settings, Store};

/// 2026-12-25T23:59:59Z.
pub const BEFORE_MIDNIGHT: u64 = 1_798_243_199_000;
/// One section's keys for each kind that gives numbers.
pub const EVERY_KIND: [&str; 6] = [
    "step=10",
    "order=strict",
    "increment=2",
    "kind=time",
    "kind=scrambled key=0123456789abcdef",
    "reset=day format={date:%y%m%d}{n:9}",
];

#[derive(Clone, Default)]
pub struct Memory(Arc<Mutex<State>>);

#[derive(Default)]
pub struct State {
    pub marks: HashMap<String, u64>,
    pub leases: Vec<Lease>,
    /// Replies for names that start with this are held back, after the mark has moved.
    pub hold: Option<&'static str>,
    pub held: usize,
    pub failure: Option<ErrorKind>,
    /// The scope of `failure`, if not the usual one.
    pub scope: Option<Scope>,
    /// Names that start with this get no answer for a while, and then an error, as a locked row does.
    pub locked: Option<(&'static str, Duration)>,
    /// Claims for IDs move the mark, and then fail.
    pub loses_replies: bool,
    pub claims: usize,
    pub panics: bool,
    pub delay: Duration,
    pub lie: Option<u64>,
    /// Set by a claim, and cleared when the generator lets its connections go.
    pub is_connected: bool,
}

impl Memory {
    pub fn state(&self) -> MutexGuard<'_, State> {
        self.0.lock().unwrap()
    }

    pub fn fail(&self, kind: ErrorKind, scope: Scope) {
        let mut state = self.state();
        (state.failure, state.scope) = (Some(kind), Some(scope));
    }

    pub fn generator(&self, keys: &str) -> Generator {
        Generator::with_store(Box::new(self.clone()), settings(keys)).unwrap()
    }

    /// A generator whose clock reads `unix_ms`, and moves only when the test sets that.
    pub fn generator_at(&self, unix_ms: &Arc<AtomicU64>, keys: &str) -> Generator {
        let unix_ms = unix_ms.clone();
        Generator::with_clock(Box::new(self.clone()), settings(keys), move || unix_ms.load(SeqCst)).unwrap()
    }
}

impl Store for Memory {
    fn claim(&self, claim: &Claim<'_>, _: Instant) -> Result<u64> {
        let (panics, delay) = Some(self.state()).map(|state| (state.panics, state.delay)).unwrap();
        assert!(!panics, "injected");
        std::thread::sleep(delay);
        let mut state = self.state();
        state.claims += 1;
        state.is_connected = true;
        if let Some(kind) = state.failure {
            return Err(state.scope.into_iter().fold(Error::new(kind, "injected"), Error::with_scope));
        }
        if let Some((_, lock_wait)) = state.locked.filter(|(locked, _)| claim.name.starts_with(locked)) {
            drop(state);
            let began = Instant::now();
            wait_until(|| self.state().locked.is_none() || began.elapsed() > lock_wait);
            return Err(Error::new(ErrorKind::Unavailable, "locked").with_scope(Scope::Name));
        }
        if !claim.create && !state.marks.contains_key(claim.name) {
            return Err(Error::new(ErrorKind::UnknownSequence, "unknown"));
        }
        let mark = state.marks.entry(claim.name.to_owned()).or_default();
        let lease = claim.lease_from(*mark);
        *mark = lease.end;
        state.leases.push(lease);
        if state.loses_replies && claim.count > 0 {
            return Err(Error::new(ErrorKind::Unavailable, "no reply"));
        }
        state.held += 1;
        drop(state);
        wait_until(|| self.state().hold.is_none_or(|held| !claim.name.starts_with(held)));
        let mut state = self.state();
        state.held -= 1;
        Ok(state.lie.unwrap_or(lease.start))
    }

    fn disconnect(&self) {
        self.state().is_connected = false;
    }
}

fn settings(keys: &str) -> Settings {
    format!("file:unused {keys}").parse::<Config>().unwrap().settings().clone()
}

#[track_caller]
pub fn wait_until(mut condition: impl FnMut() -> bool) {
    let deadline = Instant::now() + Duration::from_secs(30);
    while !condition() {
        assert!(Instant::now() < deadline, "the condition never came true");
        std::thread::sleep(Duration::from_micros(200));
    }
}

/// The statistics of the first sequence by name.
pub fn stats(generator: &Generator) -> SequenceStats {
    generator.stats().unwrap().sequences.into_iter().next().unwrap_or_default()
}

pub fn settled(generator: &Generator) -> SequenceStats {
    wait_until(|| !stats(generator).refilling);
    stats(generator)
}

pub fn draw(generator: &Generator, count: usize) -> Vec<i64> {
    (0..count).map(|_| generator.next("a").unwrap()).collect()
}

pub fn kind<T: std::fmt::Debug>(outcome: Result<T>) -> ErrorKind {
    outcome.unwrap_err().kind()
}
