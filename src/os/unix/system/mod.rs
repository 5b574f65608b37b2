//! What always differs between Linux and macOS, even with the Cargo feature `portable`. Both files offer the
//! same names.
//!
//! No test on Linux runs `macos.rs`, so whatever POSIX alone can do belongs in `linux_or_posix/portable.rs`.

#[cfg_attr(target_os = "linux", path = "linux.rs")]
#[cfg_attr(target_os = "macos", path = "macos.rs")]
mod chosen;

pub use chosen::*;
