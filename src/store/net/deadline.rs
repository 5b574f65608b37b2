//! Dividing the time that is left before a deadline.

use std::io;
use std::time::{Duration, Instant};

pub fn time_left(deadline: Instant) -> io::Result<Duration> {
    // A socket timeout that rounds to zero would mean none.
    let left = deadline.saturating_duration_since(Instant::now());
    if left < Duration::from_micros(10) { Err(io::ErrorKind::TimedOut.into()) } else { Ok(left) }
}

/// How long to wait for one server before another is tried: a third of the time. That leaves room for
/// two silent servers, and is enough for a lease that takes a quarter of `timeout`, which must succeed.
pub fn time_per_server(deadline: Instant) -> Duration {
    deadline.saturating_duration_since(Instant::now()) / 3
}
