//! The atomics and locks of a buffer. In unit tests they are loom's, so that `races.rs` checks the
//! very code that ships. A unit test can therefore use a buffer only inside a loom model.

#[cfg(not(test))]
pub use std::sync::atomic::AtomicU64;

#[cfg(test)]
pub use modelled::*;

#[cfg(not(test))]
pub use crate::os::sync::{Condvar, Mutex, MutexGuard, lock, wait};

#[cfg(test)]
mod modelled {
    pub use loom::sync::atomic::AtomicU64;
    pub use loom::sync::{Condvar, Mutex, MutexGuard};

    pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
        mutex.lock().unwrap()
    }

    /// Never times out, so that a lost wake-up shows as a deadlock.
    pub fn wait<'a, T>(signal: &Condvar, guard: MutexGuard<'a, T>, _: std::time::Duration) -> MutexGuard<'a, T> {
        signal.wait(guard).unwrap()
    }
}
