//! What the stores on a network share: sockets that keep to a deadline, from the name lookup to the
//! last byte, and the search among several servers.

mod deadline;
mod failover;
mod link;
mod lookup;
pub mod tls;

pub use deadline::{time_left, turn};
pub use failover::first_that_answers;
pub use link::{Link, explain_io, handshake_error, io_error, is_hang_up};
pub use lookup::each_ip;
pub use tls::crypto_provider;
