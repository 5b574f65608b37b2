//! The one back-off that all sequences share while their store can serve none of them.

use std::time::{Duration, Instant};

use super::sync::{Mutex, lock};
use crate::error::{Error, Scope};

/// During an outage one claim is let through after each pause, however many sequences are due.
#[derive(Default)]
pub struct Outage(Mutex<Record>);

#[derive(Default)]
struct Record {
    pause: Option<Pause>,
    /// Why the last claim got no answer, if it got none.
    silence: Option<Error>,
}

/// Why claims are held back, and for how long.
#[derive(Clone)]
pub struct Pause {
    pub until: Instant,
    pub cause: Error,
    /// Whether a claim has been let through since `cause`, which may therefore be out of date.
    pub is_being_retried: bool,
    tries: u32,
}

impl Outage {
    /// The latest pause, even if its time is over, until the store answers again.
    pub fn pause(&self) -> Option<Pause> {
        lock(&self.0).pause.clone()
    }

    /// Why the store counts as down, if it does. A frozen store starts no pause, since its claims only time out,
    /// so an unanswered claim counts too.
    pub fn cause(&self) -> Option<Error> {
        let record = lock(&self.0);
        record.pause.as_ref().map(|pause| &pause.cause).or(record.silence.as_ref()).cloned()
    }

    /// Lets a claim go to the store, or gives the reason why it may not. `back_off` says how long to
    /// pause after so many tries.
    pub fn admit(&self, now: Instant, back_off: impl Fn(u32) -> Duration) -> Result<(), Error> {
        match &mut lock(&self.0).pause {
            Some(pause) if now < pause.until => return Err(pause.cause.clone()),
            Some(pause) => {
                (pause.tries, pause.is_being_retried) = (pause.tries.saturating_add(1), true);
                pause.until = now + back_off(pause.tries);
            }
            None => {}
        }
        Ok(())
    }

    /// Records how a claim ended. Returns true if the claim has ended an outage.
    pub fn note(&self, failure: Option<&Error>, now: Instant, back_off: impl Fn(u32) -> Duration) -> bool {
        let Record { pause, silence } = &mut *lock(&self.0);
        *silence = failure.filter(|error| error.scope() == Scope::Connection).cloned();
        match failure {
            Some(error) if error.scope() == Scope::Store => {
                let tries = pause.as_ref().map_or(1, |pause| pause.tries);
                *pause =
                    Some(Pause { until: now + back_off(tries), cause: error.clone(), is_being_retried: false, tries });
                false
            }
            // A broken connection shows neither that the store is down nor that it is back.
            Some(error) if error.scope() == Scope::Connection => false,
            _ => pause.take().is_some(),
        }
    }
}
