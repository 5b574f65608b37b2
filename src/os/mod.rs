//! What the library needs from the operating system. With `ffi`, the only home of `unsafe`.

mod folder;
mod fork;
mod per_process;
mod socket;
mod thread;

pub use folder::{FileSystem, file_system, own_group};
pub use fork::{Process, hold_forks};
pub use per_process::PerProcess;
pub use socket::SocketWatch;
pub use thread::{join_by, spawn, without_cancellation, without_sigpipe};
