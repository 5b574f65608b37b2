//! The jobs that Linux has a call of its own for, and the same jobs with POSIX alone.
//!
//! Both files offer the same names. macOS takes the portable way, and the Cargo feature `portable`
//! makes Linux take it too, so that it can be tested there.

#[cfg_attr(all(target_os = "linux", not(feature = "portable")), path = "linux.rs")]
#[cfg_attr(any(not(target_os = "linux"), feature = "portable"), path = "portable.rs")]
mod chosen;

pub use chosen::*;
