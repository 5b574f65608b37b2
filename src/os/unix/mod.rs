//! Linux and macOS. What differs between the two is in `linux_or_posix` and `system`.

pub mod files;
pub mod fork;
pub mod host;
mod linux_or_posix;
pub mod names;
pub mod sharing;
mod signals;
pub mod socket;
mod system;
pub mod thread;
