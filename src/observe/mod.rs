//! What a host can see of a generator: events as they happen, and statistics. Plain data only.

mod event;
mod prometheus;
mod stats;

pub use event::{Event, EventType, Phase};
pub use stats::{EventStats, ExecutorStats, Health, SequenceStats, Stats, StoreHealth};
