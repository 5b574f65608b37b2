//! Gives a deadline to a call of the `mysql` crate, by running it on a thread that the caller can leave behind.

use std::io;
use std::sync::Arc;
use std::time::Instant;

use once_cell::race::OnceBox;

use crate::os::sync::Handover;
use crate::os::{self, PerProcess, panics};

/// Calls that outlive their deadline each keep a thread and a socket; this bounds them.
const MOST_LEFT_BEHIND: usize = 64;

/// Each call that was given up on holds a clone of this `Arc` until its thread ends, so the reference count
/// tells how many there are.
fn left_behind() -> &'static Arc<()> {
    static LEFT_BEHIND: OnceBox<PerProcess<Arc<()>>> = OnceBox::new();
    LEFT_BEHIND.get_or_init(Box::default).get_or_make(Arc::default)
}

/// Whether no further connection should be opened for now.
pub fn are_too_many_left_behind() -> bool {
    Arc::strong_count(left_behind()) > MOST_LEFT_BEHIND
}

/// A call that is under way.
pub struct BackgroundCall<T> {
    outcome: Arc<Handover<mysql::Result<T>>>,
    /// Gets a clone of [`left_behind`] if the call is given up on. Its thread shares this cell, so the clone is
    /// dropped when that thread ends.
    counted: Arc<std::sync::OnceLock<Arc<()>>>,
    deadline: Instant,
}

impl<T: Send + 'static> BackgroundCall<T> {
    pub fn start(
        thread_name: &str,
        deadline: Instant,
        work: impl FnOnce() -> mysql::Result<T> + Send + 'static,
    ) -> io::Result<Self> {
        let call = Self { outcome: Arc::default(), counted: Arc::default(), deadline };
        let (counted, handover) = (call.counted.clone(), call.outcome.clone());
        os::spawn(thread_name, move || {
            let _while_running = counted;
            // The crate panics at some malformed packets.
            let outcome = panics::contain(|| Ok(work()));
            handover.give(outcome.unwrap_or_else(|panic| Err(io::Error::other(panic).into())));
        })?;
        Ok(call)
    }

    pub fn outcome(self) -> mysql::Result<T> {
        self.outcome.take_by(self.deadline).unwrap_or_else(|| {
            let _ = self.counted.set(left_behind().clone());
            Err(io::Error::from(io::ErrorKind::TimedOut).into())
        })
    }
}
