//! Dividing the time that is left before a deadline.

use std::io;
use std::time::{Duration, Instant};

pub fn time_left(deadline: Instant) -> io::Result<Duration> {
    // A socket timeout that rounds to zero would mean none.
    let left = deadline.saturating_duration_since(Instant::now());
    if left < Duration::from_micros(10) { Err(io::ErrorKind::TimedOut.into()) } else { Ok(left) }
}

/// How long to wait for a server whose place another can take. A caller's `timeout` then has room
/// for two silent ones, and a lease that takes a quarter of it still fits.
pub fn turn(deadline: Instant) -> Duration {
    deadline.saturating_duration_since(Instant::now()) / 3
}
