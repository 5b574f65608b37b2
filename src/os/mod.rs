//! What the library needs from the operating system, in order to be a good guest in any process.
//! With `ffi`, it is the only home of `unsafe`.
//!
//! The files at this level serve every system. What differs is in `way` and `system`.

mod clock;
mod folder;
mod fork;
mod host;
pub mod panics;
mod per_process;
pub mod random;
mod signals;
mod socket;
pub mod sync;
mod system;
mod thread;
mod way;

pub use clock::Clock;
pub use folder::{FileSystem, file_system, own_group};
pub use fork::{Process, hold_forks};
pub use host::host_name;
pub use per_process::PerProcess;
pub use socket::{SocketWatch, first_readable};
pub use system::{root_certificates, sync_to_disk, without_sigpipe};
pub use thread::{side_by_side, spawn, without_cancellation};
pub use way::{LOOKS_UP_LOCALHOST, check_right_to_rename, join_by};
