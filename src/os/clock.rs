//! The wall clock, which may step in either direction.

use std::sync::Arc;

/// Gives Unix time in milliseconds: the system's, or a test's.
#[derive(Clone, Default)]
pub struct Clock(Option<Arc<dyn Fn() -> u64 + Send + Sync>>);

impl Clock {
    pub fn injected(read: impl Fn() -> u64 + Send + Sync + 'static) -> Self {
        Self(Some(Arc::new(read)))
    }

    /// A time before 1970 is 0.
    #[inline(always)]
    pub fn unix_ms(&self) -> u64 {
        match &self.0 {
            Some(read) => read(),
            None => super::family::host::unix_ms(),
        }
    }
}
