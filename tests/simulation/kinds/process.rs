//! One simulated process: a real generator, on the world's servers and on its host's clock.

use std::cell::Cell;
use std::sync::atomic::AtomicI64;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use idgen::store::Grant;
use idgen::{Claim, Config, Error, ErrorKind, Event, EventType, Generator, Result, Scope, Sequence, Stats, Store};

use crate::world::{World, act_for};

/// Leases of one size, whatever the real time, and a timeout that no history reaches.
const LEASING: &str = "step=3 max_step=3 runway=0s timeout=120s";

pub struct Process {
    pub keys: String,
    pub sequence: Sequence,
    pub last_id: Cell<i64>,
    world: Arc<World>,
    node: usize,
    store: Arc<dyn Store>,
    generator: Arc<Generator>,
    is_buffered: bool,
    /// Why a lease has failed since the last call ended, if one has.
    failure: Arc<Mutex<Option<Error>>>,
}

/// The generator's store. It keeps real time out of a history: the periodic check does nothing, and a
/// failure is a refusal, which reaches the caller at once where an outage would be waited out.
struct Timeless {
    node: usize,
    store: Arc<dyn Store>,
}

impl Timeless {
    fn ask<T>(&self, request: impl FnOnce(&dyn Store) -> Result<T>) -> Result<T> {
        act_for(self.node);
        request(&*self.store).map_err(as_refusal)
    }

    fn ask_each<T>(&self, request: impl FnOnce(&dyn Store) -> Result<Vec<Result<T>>>) -> Result<Vec<Result<T>>> {
        Ok(self.ask(request)?.into_iter().map(|answer| answer.map_err(as_refusal)).collect())
    }
}

/// A failure of the whole store would start the back-off that all sequences share.
fn as_refusal(error: Error) -> Error {
    let kind = if error.kind() == ErrorKind::Unavailable { ErrorKind::Limit } else { error.kind() };
    let scope = if error.scope() == Scope::Store { Scope::Connection } else { error.scope() };
    Error::new(kind, error).with_scope(scope)
}

impl Store for Timeless {
    fn claim(&self, claim: &Claim<'_>, deadline: Instant) -> Result<u64> {
        self.ask(|store| store.claim(claim, deadline))
    }

    fn grant(&self, claim: &Claim<'_>, deadline: Instant) -> Result<Grant> {
        self.ask(|store| store.grant(claim, deadline))
    }

    fn read_each(&self, claims: &[Claim<'_>], deadline: Instant) -> Result<Vec<Result<Option<u64>>>> {
        self.ask_each(|store| store.read_each(claims, deadline))
    }

    fn raise_each(&self, claims: &[Claim<'_>], deadline: Instant) -> Result<Vec<Result<()>>> {
        self.ask_each(|store| store.raise_each(claims, deadline))
    }

    fn unix_ms(&self, deadline: Instant) -> Result<Option<u64>> {
        self.ask(|store| store.unix_ms(deadline))
    }
}

impl Process {
    /// `keys` are the section of its sequence. `clock_error_ms` belongs to the host, and may change.
    pub fn start(
        world: &Arc<World>,
        node: usize,
        store: Box<dyn Store>,
        clock_error_ms: &Arc<AtomicI64>,
        keys: &str,
        is_buffered: bool,
    ) -> Self {
        let config: Config = format!("file:unused {LEASING} [*] {keys}").parse().unwrap();
        let mut settings = config.settings().clone();
        settings.lease_ahead = is_buffered;
        let (store, shared, error_ms) = (Arc::<dyn Store>::from(store), world.clone(), clock_error_ms.clone());
        let clock = move || shared.state().unix_ms.saturating_add_signed(error_ms.load(SeqCst));
        let timeless = Box::new(Timeless { node, store: store.clone() });
        let generator = Arc::new(Generator::with_clock(timeless, settings, clock).unwrap());
        let failure = Arc::default();
        generator.set_listener(note_failures(&generator, &failure)).unwrap();

        let mut state = world.await_turn();
        state.nodes[node].has_crashed = false;
        state.trace.push(format!("node {node} starts a process with [*] {keys}"));
        drop(state);
        let (keys, sequence, world) = (keys.to_owned(), generator.sequence("a").unwrap(), world.clone());
        Self { keys, sequence, last_id: Cell::new(0), world, node, store, generator, is_buffered, failure }
    }

    pub fn is_alive(&self) -> bool {
        !self.has_crashed() && self.generator.stats().is_ok()
    }

    fn has_crashed(&self) -> bool {
        self.world.state().nodes[self.node].has_crashed
    }

    /// Makes a call, and lets any lease that it began in the background end.
    pub fn call<T>(&self, call: impl FnOnce(&Sequence) -> Result<T>) -> Result<T> {
        let outcome = call(&self.sequence);
        while self.is_leasing() {
            std::thread::yield_now();
            drop(self.world.await_turn());
        }
        if self.has_crashed() {
            return Err(Error::new(ErrorKind::Closed, "it has crashed"));
        }
        let Some(failure) = self.failure.lock().unwrap().take() else { return outcome };
        // With IDs in its buffer, it would try again after a pause in real time.
        if self.is_buffered {
            self.discard();
        }
        outcome.map_err(|error| if error.kind() == ErrorKind::Closed { failure } else { error })
    }

    fn is_leasing(&self) -> bool {
        let Ok(Stats { executor, .. }) = self.generator.stats() else { return false };
        executor.queued.iter().chain(&executor.running).any(|event| event.event_type != EventType::Check)
    }

    pub fn discard(&self) {
        drop(self.generator.discard());
    }

    /// What the periodic check does for the stores: it finds them back, and hands them the marks that they missed.
    pub fn maintain(&self) {
        self.store.maintain(Instant::now() + Duration::from_secs(120));
    }
}

/// A kind may find by itself that it must wait, as for a free slot. That would take real time, so the process ends.
fn note_failures(generator: &Arc<Generator>, failure: &Arc<Mutex<Option<Error>>>) -> impl Fn(&Event<'_>) + use<> {
    let (generator, failure) = (Arc::downgrade(generator), failure.clone());
    move |event| {
        let Some(error) = event.error else { return };
        *failure.lock().unwrap() = Some(error.clone());
        if error.kind() == ErrorKind::Unavailable {
            generator.upgrade().inspect(|generator| generator.close());
        }
    }
}
