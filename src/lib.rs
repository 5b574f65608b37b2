//! Unique, trend-increasing 64-bit IDs per named sequence, from memory.
//!
//! A [`Generator`] leases ranges of IDs from a store (a folder, Redis, MySQL or ZooKeeper) ahead of
//! need, and hands them out with one atomic add. The API is synchronous, and the same library has
//! a C ABI, described in `include/idgen.h`.
//!
//! ```
//! # let folder = tempfile::tempdir().unwrap();
//! # let config = format!("file:{}", folder.path().display());
//! let generator = idgen::Generator::open(&config)?; // such as "file:./ids"
//! assert_eq!(generator.next("orders")?, 1);
//!
//! let orders = generator.sequence("orders")?;
//! assert_eq!(orders.reserve(100)?, 2..=101);
//! orders.advance(5_000)?;
//! assert_eq!(orders.next()?, 5_001);
//! # Ok::<(), idgen::Error>(())
//! ```

#![deny(unsafe_code)]

#[cfg(not(target_os = "linux"))]
compile_error!("idgen supports Linux only: its fork safety rests on MADV_WIPEONFORK");

mod buffer;
mod config;
mod cursor;
mod directory;
mod engine;
mod error;
mod executor;
#[allow(unsafe_code)]
#[doc(hidden)]
pub mod ffi;
mod generator;
mod handlers;
mod lease;
mod name;
#[allow(unsafe_code)]
mod os;
mod panics;
mod policy;
mod prometheus;
mod random;
mod registry;
mod sequence;
mod settings;
mod stats;
pub mod store;
mod sync;

pub use config::Config;
pub use cursor::Cursor;
pub use error::{Error, ErrorKind, Result, Scope};
pub use executor::{Event, EventType, Phase};
pub use generator::Generator;
pub use lease::{Claim, Lease, MAX_ID};
pub use name::{DEFAULT_SEQUENCE, validate as validate_name};
pub use sequence::Sequence;
pub use settings::Settings;
pub use stats::{EventStats, ExecutorStats, Health, SequenceStats, Stats};
pub use store::Store;
