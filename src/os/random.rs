//! Random numbers for jitter and scratch names. Nothing secret comes from here.

use std::hash::{BuildHasher, RandomState};
use std::time::Instant;

/// A random number. The time is mixed in because forked children inherit the keys of `RandomState`,
/// and would otherwise all get the same numbers.
pub fn number() -> u64 {
    RandomState::new().hash_one(Instant::now())
}

/// From 0 to 1.
pub fn fraction() -> f64 {
    number() as f64 / u64::MAX as f64
}
