//! Where a hot path's words are in memory, for a binding that draws without a call.

use super::Segment;

/// `ffi/view.rs` says what a binding may do with the words. They stay in place while their sequence lives.
pub enum Words {
    Counter(*const Segment),
    /// The segment counts places in the share: place 1 is the ID `first`, and place 2 is `first + increment`.
    Share {
        places: *const Segment,
        first: u64,
        increment: u64,
    },
    Time {
        tick_ends_ms: *const u64,
        last: *mut u64,
        last_count: u64,
    },
}
