//! The work behind each type of event.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Weak};
use std::thread;
use std::time::Instant;

use crate::engine::Engine;
use crate::error::{Error, ErrorKind, Result};
use crate::executor::{EventType, Handler};
use crate::sequence::Sequence;
use crate::sync::{Condvar, Mutex, lock, wait};
use crate::{panics, policy, random};

/// A refill or a prefetch.
pub struct Refill {
    sequence: Sequence,
    may_hang: bool,
    /// Whether the buffer knows the outcome; if not, the failure hook tells it.
    recorded: AtomicBool,
}

impl Refill {
    pub fn new(sequence: Sequence, may_hang: bool) -> Arc<Self> {
        Arc::new(Self { sequence, may_hang, recorded: false.into() })
    }
}

impl Handler for Refill {
    fn name(&self) -> &str {
        self.sequence.name()
    }

    fn may_hang(&self) -> bool {
        self.may_hang
    }

    fn process(&self) -> Result<Option<Error>> {
        let (engine, mut warning) = (self.sequence.engine(), None);
        let outcome = self.sequence.buffer().refill(&self.sequence, |claim| {
            let grant = panics::contain(|| engine.store.grant(claim, Instant::now() + engine.settings.timeout))?;
            warning = grant.warning.or(warning.take());
            Ok(grant.start)
        });
        self.recorded.store(true, Relaxed);
        if engine.is_closed() {
            engine.store.disconnect();
        }
        outcome.map(|()| warning.or_else(|| engine.store.health().store_down))
    }

    fn on_failure(&self, error: &Error) {
        if !self.recorded.load(Relaxed) {
            self.sequence.buffer().abandon_refill(&self.sequence, error);
        }
    }
}

/// The periodic check. Its reference is weak because the engine owns it.
pub struct Check {
    pub engine: Weak<Engine>,
}

impl Handler for Check {
    fn process(&self) -> Result<Option<Error>> {
        let Some(engine) = self.engine.upgrade() else { return Ok(None) };
        let mut watched = engine.take_watched();
        watched.retain(|sequence| sequence.buffer().check(sequence));
        engine.watch(watched);
        engine.executor().add_threads_for_overdue_events();
        engine.store.maintain(Instant::now() + engine.settings.timeout / 4);
        Ok(engine.store.health().store_down)
    }
}

/// The first contact with the stores. It is an event so that the host's thread does no I/O, and
/// stops waiting on time whatever the store does.
pub struct Connect {
    engine: Arc<Engine>,
    deadline: Instant,
    outcome: Mutex<Option<Result<()>>>,
    finished: Condvar,
}

impl Connect {
    pub fn run(engine: &Arc<Engine>) -> Result<()> {
        let deadline = engine
            .deadline()
            .ok_or_else(|| Error::new(ErrorKind::WouldBlock, "a listener may not open a generator"))?;
        let connect =
            Arc::new(Self { engine: engine.clone(), deadline, outcome: Mutex::new(None), finished: Condvar::new() });
        engine.executor().submit(EventType::Connect, connect.clone())?;
        let mut outcome = lock(&connect.outcome);
        while outcome.is_none() && Instant::now() < deadline {
            outcome = wait(&connect.finished, outcome, deadline.saturating_duration_since(Instant::now()));
        }
        let silent = || Error::unavailable(format_args!("no answer within {:?}", engine.settings.timeout));
        outcome.take().unwrap_or_else(|| Err(silent().at(engine.store.describe())))
    }

    fn finish(&self, outcome: Result<()>) {
        *lock(&self.outcome) = Some(outcome);
        self.finished.notify_one();
    }
}

impl Handler for Connect {
    fn process(&self) -> Result<Option<Error>> {
        let engine = &self.engine;
        engine.start_checks();
        for failures in 1.. {
            let pause = policy::back_off(&engine.settings, failures, random::fraction());
            match engine.store.probe(self.deadline) {
                Err(error) if error.is_crowded() && Instant::now() + pause * 2 < self.deadline => thread::sleep(pause),
                outcome => {
                    outcome?;
                    break;
                }
            }
        }
        self.finish(Ok(()));
        Ok(None)
    }

    fn on_failure(&self, error: &Error) {
        self.finish(Err(error.clone()));
    }
}
