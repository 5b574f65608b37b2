//! What the library needs from the operating system. With `ffi`, the only home of `unsafe`.

mod folder;
mod fork;
mod per_process;
mod socket;
mod thread;

pub use folder::{is_in_memory, may_write};
pub use fork::{Process, hold_forks};
pub use per_process::PerProcess;
pub use socket::{SocketWatch, first_readable};
pub use thread::{join_by, spawn, without_cancellation, without_sigpipe};
