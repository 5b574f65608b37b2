//! What differs between Linux and macOS whichever [way](super::way) is taken. Both files offer the same names.
//!
//! No test on Linux runs `macos.rs`, so whatever can be done with POSIX alone belongs in the portable way.

#[cfg_attr(target_os = "linux", path = "linux.rs")]
#[cfg_attr(target_os = "macos", path = "macos.rs")]
mod chosen;

pub use chosen::*;
