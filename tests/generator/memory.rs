//! A store for injecting faults, and a few helpers.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::{Duration, Instant};

use idgen::{Claim, Config, Error, ErrorKind, Generator, Lease, Result, SequenceStats, Store};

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
    pub panics: bool,
    pub delay: Duration,
    pub lie: Option<u64>,
}

impl Memory {
    pub fn state(&self) -> MutexGuard<'_, State> {
        self.0.lock().unwrap()
    }

    pub fn generator(&self, keys: &str) -> Generator {
        let config: Config = format!("file:unused {keys}").parse().unwrap();
        Generator::with_store(Box::new(self.clone()), config.settings().clone()).unwrap()
    }
}

impl Store for Memory {
    fn claim(&self, claim: &Claim<'_>, _: Instant) -> Result<u64> {
        let (panics, delay) = Some(self.state()).map(|state| (state.panics, state.delay)).unwrap();
        assert!(!panics, "injected");
        std::thread::sleep(delay);
        let mut state = self.state();
        if let Some(kind) = state.failure {
            return Err(Error::new(kind, "injected"));
        }
        if !claim.create && !state.marks.contains_key(claim.name) {
            return Err(Error::new(ErrorKind::UnknownSequence, "unknown"));
        }
        let mark = state.marks.entry(claim.name.to_owned()).or_default();
        let lease = claim.lease_from(*mark);
        *mark = lease.end;
        state.leases.push(lease);
        state.held += 1;
        drop(state);
        wait_until(|| self.state().hold.is_none_or(|held| !claim.name.starts_with(held)));
        let mut state = self.state();
        state.held -= 1;
        Ok(state.lie.unwrap_or(lease.start))
    }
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
