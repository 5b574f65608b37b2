//! What the library needs from the operating system, in order to be a good guest in any process.
//! With `ffi`, it is the only home of `unsafe`.

mod clock;
mod folder;
mod fork;
pub mod panics;
mod per_process;
pub mod random;
mod signals;
mod socket;
pub mod sync;
mod thread;

pub use clock::Clock;
pub use folder::{FileSystem, file_system, own_group};
pub use fork::{Process, hold_forks};
pub use per_process::PerProcess;
pub use signals::without_sigpipe;
pub use socket::{SocketWatch, first_readable};
pub use thread::{join_by, spawn, without_cancellation};
