//! Every kind of sequence, on generators that share a store in memory and have clocks that the test sets.
//!
//! `IDGEN_SEED=n cargo test --test kinds` repeats one seed's choices; `IDGEN_SEEDS=n` runs n seeds.

mod agreeing;
mod backdating;
mod counters;
mod every_kind;
mod periods;
mod reading;
mod resets;
mod scrambled;
mod shards;
mod simulation;
mod time;
mod world;
mod wrong_clocks;
