//! Dividing the time that is left before a deadline.

use std::io;
use std::time::{Duration, Instant};

pub fn time_left(deadline: Instant) -> io::Result<Duration> {
    // A socket timeout that rounds to zero would mean no timeout at all.
    let left = deadline.saturating_duration_since(Instant::now());
    if left < Duration::from_micros(10) { Err(io::ErrorKind::TimedOut.into()) } else { Ok(left) }
}

/// How long to wait for one server before another is tried: a third of the time. That leaves time for a third
/// server after two silent ones. It is also enough for a slow lease that takes a quarter of `timeout`, which
/// must succeed.
pub fn time_per_server(deadline: Instant) -> Duration {
    deadline.saturating_duration_since(Instant::now()) / 3
}
