//! The primitives that threads wait in.
//!
//! These are std's futex locks: parking_lot keeps sleepers in one global table, which a fork can
//! leave locked. Poisoning is ignored, since a caught panic must leave the generator usable.

use std::sync::PoisonError;
pub use std::sync::{Condvar, Mutex, MutexGuard};
use std::time::Duration;

pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

pub fn wait<'a, T>(signal: &Condvar, guard: MutexGuard<'a, T>, longest: Duration) -> MutexGuard<'a, T> {
    signal.wait_timeout(guard, longest).unwrap_or_else(PoisonError::into_inner).0
}
