//! The work behind each type of event.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Weak};
use std::thread;
use std::time::Instant;

use crate::buffer::Buffer;
use crate::directory::Directory;
use crate::engine::Engine;
use crate::error::{Error, ErrorKind, Result};
use crate::executor::{EventType, Handler};
use crate::sequence::Sequence;
use crate::sync::{Condvar, Mutex, lock, wait};
use crate::{panics, policy, random};

/// A refill or a prefetch.
pub struct Refill {
    sequence: Sequence,
    /// Whether the buffer knows the outcome; if not, the failure hook tells it.
    recorded: AtomicBool,
}

impl Refill {
    pub fn new(sequence: Sequence) -> Arc<Self> {
        Arc::new(Self { sequence, recorded: false.into() })
    }
}

impl Handler for Refill {
    fn name(&self) -> &str {
        self.sequence.name()
    }

    fn process(&self) -> Result<Option<Error>> {
        let engine = self.sequence.engine();
        let outcome = self.sequence.buffer().refill(&self.sequence, |claim| {
            panics::contain(|| engine.store.claim(claim, Instant::now() + engine.settings.timeout))
        });
        self.recorded.store(true, Relaxed);
        if engine.is_closed() {
            engine.store.disconnect();
        }
        outcome.map(|()| engine.store.health().store_down)
    }

    fn on_failure(&self, error: &Error) {
        if !self.recorded.load(Relaxed) {
            self.sequence.buffer().abandon_refill(&self.sequence, error);
        }
    }
}

/// The periodic check. Its references are weak because the engine owns it.
pub struct Check {
    pub engine: Weak<Engine>,
    pub directory: Weak<Directory>,
}

impl Handler for Check {
    fn process(&self) -> Result<Option<Error>> {
        let (Some(engine), Some(directory)) = (self.engine.upgrade(), self.directory.upgrade()) else {
            return Ok(None);
        };
        directory.for_each_buffer(Buffer::check);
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
        engine.executor().start_checks(&engine.check, policy::check_period(&engine.settings));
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
