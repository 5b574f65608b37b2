//! The generator's behaviour through its Rust API, on a store in memory that can be made to misbehave.

mod drawing;
mod events;
mod frugality;
mod isolation;
mod log;
mod memory;
mod panics;
mod queue;
mod snapshots;
mod waiting;
