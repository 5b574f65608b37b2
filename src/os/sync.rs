//! The primitives that threads wait in.
//!
//! These are std's locks: parking_lot keeps sleepers in one global table, which a fork can leave
//! locked. Poisoning is ignored, since a caught panic must leave the generator usable.
//!
//! On macOS they are pthread locks, so a condition variable must always go with the same mutex.

use std::sync::PoisonError;
pub use std::sync::{Condvar, Mutex, MutexGuard};
use std::time::{Duration, Instant};

pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

pub fn wait<'a, T>(signal: &Condvar, guard: MutexGuard<'a, T>, longest: Duration) -> MutexGuard<'a, T> {
    signal.wait_timeout(guard, longest).unwrap_or_else(PoisonError::into_inner).0
}

/// A one-shot channel: it passes one value from one thread to another.
///
/// std's channels are not used, because they park the thread that waits. macOS parks a thread in libdispatch,
/// and a process that has done so leaves that library unusable in its forked children.
pub struct Handover<T> {
    value: Mutex<Option<T>>,
    given: Condvar,
}

impl<T> Default for Handover<T> {
    fn default() -> Self {
        Self { value: Mutex::new(None), given: Condvar::new() }
    }
}

impl<T> Handover<T> {
    pub fn give(&self, value: T) {
        *lock(&self.value) = Some(value);
        self.given.notify_one();
    }

    /// `None` if nothing is given by `deadline`.
    pub fn take_by(&self, deadline: Instant) -> Option<T> {
        let mut value = lock(&self.value);
        while value.is_none() && Instant::now() < deadline {
            value = wait(&self.given, value, deadline.saturating_duration_since(Instant::now()));
        }
        value.take()
    }
}
