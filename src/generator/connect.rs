//! The first contact with the stores, as a generator opens.
//!
//! It runs as an event, so that the host's thread does no I/O and stops waiting on time, whatever
//! the store does.

use std::sync::Arc;
use std::thread;
use std::time::Instant;

use crate::buffer::policy;
use crate::error::{Error, ErrorKind, Result};
use crate::executor::Handler;
use crate::os::random;
use crate::os::sync::{Condvar, Mutex, lock, wait};
use crate::sequence::{Context, lanes};

struct Connect {
    context: Arc<Context>,
    deadline: Instant,
    outcome: Mutex<Option<Result<()>>>,
    finished: Condvar,
}

pub fn connect(context: &Arc<Context>) -> Result<()> {
    let deadline =
        context.deadline().ok_or_else(|| Error::new(ErrorKind::WouldBlock, "a listener may not open a generator"))?;
    let event =
        Arc::new(Connect { context: context.clone(), deadline, outcome: Mutex::new(None), finished: Condvar::new() });
    context.executor().submit(lanes::CONNECT, event.clone())?;
    let mut outcome = lock(&event.outcome);
    while outcome.is_none() && Instant::now() < deadline {
        outcome = wait(&event.finished, outcome, deadline.saturating_duration_since(Instant::now()));
    }
    let silent = || Error::unavailable(format_args!("no answer within {:?}", context.generator_settings.timeout));
    outcome.take().unwrap_or_else(|| Err(silent().at(context.store.describe())))
}

impl Connect {
    /// A server that is down fails `init` at once. One that is only full is waited for, since many
    /// processes that start together fill it for a moment.
    fn probe_until_there_is_room(&self) -> Result<()> {
        let mut failures = 0;
        loop {
            failures += 1;
            let pause = policy::back_off(self.context.generator_settings.timeout, failures, random::fraction());
            match self.context.store.probe(self.deadline) {
                Err(error) if error.is_crowded() && Instant::now() + pause * 2 < self.deadline => thread::sleep(pause),
                outcome => return outcome,
            }
        }
    }

    fn finish(&self, outcome: Result<()>) {
        *lock(&self.outcome) = Some(outcome);
        self.finished.notify_one();
    }
}

impl Handler for Connect {
    /// The event begins before a listener can be set, so a listener would hear only its end.
    fn is_announced(&self) -> bool {
        false
    }

    fn process(&self) -> Result<Option<Error>> {
        self.probe_until_there_is_room()?;
        // The check closes the probe's connection if no draw follows.
        self.context.start_periodic_check();
        self.finish(Ok(()));
        Ok(None)
    }

    fn on_failure(&self, error: &Error) {
        self.finish(Err(error.clone()));
    }
}
