//! The wall clock, which may step in either direction.

use std::sync::Arc;

/// Gives Unix time in milliseconds: the system's, or a test's.
#[derive(Clone, Default)]
pub struct Clock(Option<Arc<dyn Fn() -> u64 + Send + Sync>>);

impl Clock {
    pub fn injected(read: impl Fn() -> u64 + Send + Sync + 'static) -> Self {
        Self(Some(Arc::new(read)))
    }

    /// A time before 1970 is 0. `SystemTime` would add a third to the cost of a time-ordered ID.
    #[inline(always)]
    pub fn unix_ms(&self) -> u64 {
        if let Some(read) = &self.0 {
            return read();
        }
        // SAFETY: a timespec of zeros is valid, and the call only writes to it.
        let time = unsafe {
            let mut time: libc::timespec = std::mem::zeroed();
            libc::clock_gettime(libc::CLOCK_REALTIME, &mut time);
            time
        };
        (time.tv_sec.max(0) as u64).wrapping_mul(1000).wrapping_add(u64::from(time.tv_nsec as u32 / 1_000_000))
    }
}
