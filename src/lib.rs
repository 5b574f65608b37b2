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

#[cfg(not(any(target_os = "linux", target_os = "macos", windows)))]
compile_error!("idgen supports Linux, macOS and Windows only");

// Each module imports only those that come after it here. `docs/maintainers/architecture.md` describes them.
#[allow(unsafe_code)]
#[doc(hidden)]
pub mod ffi;

mod generator;

#[allow(missing_docs, reason = "public only through `internals`")]
mod kind;

mod sequence;

#[allow(missing_docs, reason = "public only through `internals`")]
mod buffer;
mod executor;
pub mod store;
mod text;

#[allow(missing_docs, reason = "public only through `internals`")]
mod config;
mod observe;
#[allow(unsafe_code)]
mod os;

mod name;
mod pick;

mod lease;

mod error;

pub use config::Settings;
pub use error::{Error, ErrorKind, Result, Scope};
pub use generator::{Config, Generator};
pub use lease::{Claim, Lease, MAX_ID, Role};
pub use name::{DEFAULT_SEQUENCE, validate as validate_name};
pub use observe::{Event, EventStats, EventType, ExecutorStats, Health, Phase, SequenceStats, Stats, StoreHealth};
pub use pick::Pick;
pub use sequence::{Answer, Ask, Cursor, Decoded, Description, Level, Queue, Reply, Sequence};
pub use store::Store;

/// The parts that the command and `tests/simulation` need. They are no part of the API, and may change.
#[doc(hidden)]
pub mod internals {
    pub use crate::buffer::{Buffer, ManualOwner, Owner, Want, policy};
    pub use crate::config::{Kind, Layout, Profile, SequenceSettings, Share};
    pub use crate::kind::audit::{
        Advance, Copies, Finding, Listing, Repair, Series, StoredMark, StoredSequence, Survey, most_at_once, subject,
    };
    pub use crate::kind::fingerprint_of;
}
