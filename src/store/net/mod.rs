//! What the stores on a network share: sockets that keep to a deadline, from the name lookup to the
//! last byte, and the search among several servers.

mod deadline;
mod errors;
mod failover;
mod link;
mod lookup;
pub mod tls;
mod tls_errors;

pub use deadline::{time_left, time_per_server};
pub use errors::{describe_io_error, handshake_error, io_error, is_hang_up};
pub use failover::first_that_answers;
pub use link::Link;
pub use lookup::each_ip;
pub use tls::crypto_provider;
