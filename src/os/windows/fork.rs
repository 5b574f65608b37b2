//! Windows has no fork, so all state belongs to the process that finds it.

use std::sync::atomic::AtomicU64;

static NUMBER: AtomicU64 = AtomicU64::new(1);

#[derive(Clone, Copy)]
pub struct Process;

impl Process {
    pub fn current() -> Self {
        Self
    }

    /// The word that holds this process's number.
    pub fn word(&self) -> &'static AtomicU64 {
        &NUMBER
    }

    #[inline(always)]
    pub fn is_current(&self) -> bool {
        true
    }
}

pub struct ForkHold(());

pub fn hold_forks() -> ForkHold {
    ForkHold(())
}

/// Callers end a hold by dropping it, which Clippy allows only for a type that has a `drop`.
impl Drop for ForkHold {
    fn drop(&mut self) {}
}
