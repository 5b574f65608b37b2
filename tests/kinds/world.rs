//! A store in memory that injects faults, and nodes on it whose clocks stand still until they are set.

use std::collections::{BTreeMap, HashSet};
use std::fmt::Debug;
use std::hash::Hash;
use std::ops::{Deref, Range};
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::{Duration, Instant};

use idgen::{Claim, Config, Decoded, Error, ErrorKind, EventType, Generator, Lease, Phase, Result};
use idgen::{Sequence, SequenceStats, Store};

pub const SECOND: u64 = 1000;
pub const HOUR: u64 = 3600 * SECOND;
pub const DAY: u64 = 24 * HOUR;
pub const YEAR: u64 = 365 * DAY;
/// 2026-12-25T12:00:00Z.
pub const NOON: u64 = 1_798_200_000_000;
pub const MIDNIGHT: u64 = NOON + DAY / 2;
/// 2027-01-01T00:00:00Z, a Friday.
pub const NEW_YEAR: u64 = MIDNIGHT + 6 * DAY;
pub const KEY: &str = "key=0123456789abcdef";

#[derive(Clone, Default)]
pub struct World(Arc<Mutex<State>>);

type Intruder = Box<dyn FnMut(&mut BTreeMap<String, u64>) + Send>;

#[derive(Default)]
pub struct State {
    pub marks: BTreeMap<String, u64>,
    pub claims: usize,
    pub is_down: bool,
    /// The store's own clock, if it has one.
    pub unix_ms: Option<u64>,
    /// Replies for marks whose names hold this are kept back, after the mark has moved.
    pub hold: Option<&'static str>,
    pub held: usize,
    /// Decides, for each lease that has been made, whether its reply is lost.
    pub loses_reply: Option<Box<dyn FnMut(Lease) -> bool + Send>>,
    /// Changes marks just before each claim, as another node could.
    pub intruder: Option<Intruder>,
}

impl World {
    pub fn state(&self) -> MutexGuard<'_, State> {
        self.0.lock().unwrap()
    }

    pub fn mark(&self, name: &str) -> Option<u64> {
        self.state().marks.get(name).copied()
    }

    /// A node at noon, whose sequence `a` has `keys`.
    pub fn node(&self, keys: &str) -> Node {
        self.node_at(NOON, keys)
    }

    pub fn node_at(&self, unix_ms: u64, keys: &str) -> Node {
        self.configured(unix_ms, &format!("timeout=60s [a] {keys}"))
    }

    /// For a test that expects a call to time out.
    pub fn impatient_node(&self, keys: &str) -> Node {
        self.configured(NOON, &format!("timeout=1s [a] {keys}"))
    }

    pub fn configured(&self, unix_ms: u64, config: &str) -> Node {
        let config: Config = format!("file:unused {config}").parse().unwrap();
        let clock = Arc::new(AtomicU64::new(unix_ms));
        let open = |_| {
            let read = clock.clone();
            Generator::with_clock(Box::new(self.clone()), config.settings().clone(), move || read.load(SeqCst))
        };
        // On a busy machine, starting a thread can take longer than a short `timeout`.
        let is_late = |opened: &Result<_>| opened.as_ref().is_err_and(|error| error.kind() == ErrorKind::Unavailable);
        let generator = (0..50).map(open).find(|opened| !is_late(opened)).expect("the store never answered").unwrap();
        Node { sequence: generator.sequence("a").unwrap(), generator, clock }
    }
}

impl Store for World {
    fn claim(&self, claim: &Claim<'_>, _: Instant) -> Result<u64> {
        let mut guard = self.state();
        let state = &mut *guard;
        state.claims += 1;
        if state.is_down {
            return Err(Error::new(ErrorKind::Unavailable, "down"));
        }
        if let Some(intrude) = &mut state.intruder {
            intrude(&mut state.marks);
        }
        if !claim.create && !state.marks.contains_key(claim.name) {
            return Err(Error::new(ErrorKind::UnknownSequence, "unknown"));
        }
        let mark = state.marks.entry(claim.name.to_owned()).or_default();
        let lease = claim.lease_from(*mark);
        *mark = lease.end;
        if state.loses_reply.as_mut().is_some_and(|loses| loses(lease)) {
            return Err(Error::new(ErrorKind::Unavailable, "no reply"));
        }
        let is_held = |state: &State| state.hold.is_some_and(|part| claim.name.contains(part));
        if is_held(state) {
            state.held += 1;
            drop(guard);
            wait_until(|| !is_held(&self.state()));
            self.state().held -= 1;
        }
        Ok(lease.start)
    }

    fn unix_ms(&self, _: Instant) -> Result<Option<u64>> {
        Ok(self.state().unix_ms)
    }
}

/// A generator, which stands for a process. Its methods are those of its sequence `a`.
pub struct Node {
    pub generator: Generator,
    sequence: Sequence,
    clock: Arc<AtomicU64>,
}

impl Node {
    pub fn now(&self) -> u64 {
        self.clock.load(SeqCst)
    }

    pub fn set_clock(&self, unix_ms: u64) {
        self.clock.store(unix_ms, SeqCst);
    }

    #[track_caller]
    pub fn id(&self) -> i64 {
        self.next().unwrap()
    }

    #[track_caller]
    pub fn text(&self) -> String {
        self.next_text().unwrap()
    }

    pub fn ids(&self, count: usize) -> Vec<i64> {
        (0..count).map(|_| self.id()).collect()
    }

    pub fn filled(&self, count: usize) -> Result<Vec<i64>> {
        let mut ids = vec![0; count];
        self.fill(&mut ids).map(|()| ids)
    }

    pub fn parts(&self, id: i64) -> Decoded {
        self.decode(id).unwrap()
    }

    pub fn time_of(&self, id: i64) -> u64 {
        self.parts(id).unix_ms.unwrap()
    }

    pub fn stats(&self) -> SequenceStats {
        self.generator.stats().unwrap().sequences.into_iter().next().unwrap_or_default()
    }

    /// Waits until a whole periodic check has run, and the claims that it began have ended.
    pub fn await_check(&self) {
        let ended = Arc::new(AtomicU64::new(0));
        let count = ended.clone();
        let listener = move |event: &idgen::Event<'_>| {
            count.fetch_add(u64::from(event.event_type == EventType::Check && event.phase == Phase::After), SeqCst);
        };
        self.generator.set_listener(listener).unwrap();
        wait_until(|| ended.load(SeqCst) >= 2);
        self.await_claims();
    }

    pub fn await_claims(&self) {
        wait_until(|| {
            let executor = self.generator.stats().unwrap().executor;
            executor.queued.iter().chain(&executor.running).all(|event| event.event_type == EventType::Check)
        });
    }
}

impl Deref for Node {
    type Target = Sequence;

    fn deref(&self) -> &Sequence {
        &self.sequence
    }
}

#[track_caller]
pub fn wait_until(mut condition: impl FnMut() -> bool) {
    let deadline = Instant::now() + Duration::from_secs(60);
    while !condition() {
        assert!(Instant::now() < deadline, "the condition never came true");
        std::thread::sleep(Duration::from_millis(1));
    }
}

#[track_caller]
pub fn assert_fails<T: Debug>(outcome: Result<T>, kind: ErrorKind, saying: &str) {
    let error = outcome.unwrap_err();
    assert!(error.kind() == kind && error.message().contains(saying), "{:?}: {error}", error.kind());
}

#[track_caller]
pub fn assert_unique<T: Debug + Eq + Hash>(all: &[T]) {
    let mut seen = HashSet::new();
    assert_eq!(all.iter().find(|&each| !seen.insert(each)), None, "it came twice");
}

#[track_caller]
pub fn assert_rising<T: Debug + Ord>(all: &[T]) {
    assert_eq!(all.windows(2).find(|pair| pair[0] >= pair[1]), None, "it does not rise");
}

/// The marks of `a` that have a label which begins with `label`, by the rest of it.
pub fn own_marks(world: &World, label: &str) -> BTreeMap<String, u64> {
    let prefix = format!("a\t{label}");
    let state = world.state();
    state.marks.iter().filter_map(|(name, &mark)| Some((name.strip_prefix(&prefix)?.to_owned(), mark))).collect()
}

/// `time` is in UTC, as in `2027-03-31T23:59:59.999` or `2027-04-01`.
pub fn at(time: &str) -> u64 {
    let time: jiff::civil::DateTime = time.parse().unwrap();
    jiff::tz::TimeZone::UTC.to_timestamp(time).unwrap().as_millisecond() as u64
}

pub fn seeds(usual: u64) -> Range<u64> {
    let variable = |name| std::env::var(name).ok().map(|text| text.parse::<u64>().expect(name));
    variable("IDGEN_SEED").map_or(0..variable("IDGEN_SEEDS").unwrap_or(usual), |seed| seed..seed + 1)
}
