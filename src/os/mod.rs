//! What the library needs from the operating system, done so that it does not disturb the *host*: the program
//! that has loaded the library. Only this module and `ffi` use `unsafe`.
//!
//! The files at this level serve every system. What differs is in `unix` and `windows`, which offer
//! the same names.

mod clock;
#[cfg_attr(unix, path = "unix/mod.rs")]
#[cfg_attr(windows, path = "windows/mod.rs")]
mod family;
mod file_system;
pub mod panics;
mod per_process;
pub mod random;
pub mod sync;
mod thread;

pub use clock::Clock;
pub use family::fork::{Process, hold_forks};
pub use family::host::{host_name, root_certificates};
pub use family::socket::{
    LOOKS_UP_LOCALHOST, SEND_FLAGS, SocketWatch, first_readable, local_socket_name, new_socket, without_sigpipe,
};
pub use family::thread::{join_by, without_cancellation};
pub use family::{files, names, sharing};
pub use file_system::{FileSystem, Trouble};
pub use per_process::PerProcess;
pub use thread::{side_by_side, spawn};
