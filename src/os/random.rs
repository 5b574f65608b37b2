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

/// Spreads numbers that are close together evenly over all 64 bits. It is SplitMix64's last step.
pub fn mix(number: u64) -> u64 {
    let number = (number ^ number >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    let number = (number ^ number >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
    number ^ number >> 31
}
