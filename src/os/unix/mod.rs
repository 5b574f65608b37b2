//! Linux and macOS. What differs between the two is in `way` and `system`.

pub mod files;
pub mod fork;
pub mod host;
pub mod names;
pub mod sharing;
mod signals;
pub mod socket;
mod system;
pub mod thread;
mod way;
