//! Jobs that have two implementations: one with Linux's own calls, and a portable one with POSIX alone.
//!
//! Both files offer the same names. macOS uses `portable.rs`. The Cargo feature `portable` makes Linux use it
//! too, so that it can be tested there.

#[cfg_attr(all(target_os = "linux", not(feature = "portable")), path = "linux.rs")]
#[cfg_attr(any(not(target_os = "linux"), feature = "portable"), path = "portable.rs")]
mod chosen;

pub use chosen::*;
