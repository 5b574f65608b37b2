//! What a socket's errors mean.

use std::io;

use super::tls_errors;
use crate::error::Error;

/// [`describe_io_error`], in the form that `map_err` takes.
pub fn io_error(error: io::Error) -> Error {
    describe_io_error(&error)
}

pub fn describe_io_error(error: &io::Error) -> Error {
    if let Some(error) = error.get_ref().and_then(|cause| cause.downcast_ref()) {
        return tls_errors::handshake_failure(error);
    }
    match error.kind() {
        io::ErrorKind::TimedOut | io::ErrorKind::WouldBlock => Error::unavailable("timed out waiting for the server"),
        io::ErrorKind::UnexpectedEof => Error::unavailable("the server closed the connection"),
        _ => Error::unavailable(error),
    }
}

/// Whether the server ended the connection, as opposed to falling silent.
pub fn is_hang_up(error: &io::Error) -> bool {
    use io::ErrorKind::{BrokenPipe, ConnectionAborted, ConnectionReset, UnexpectedEof};
    matches!(error.kind(), UnexpectedEof | ConnectionReset | ConnectionAborted | BrokenPipe)
}

/// For a failure before the server's first reply. ZooKeeper, and Redis with TLS, turn away a client
/// that they have no room for by hanging up without a word.
pub fn handshake_error(error: io::Error) -> Error {
    if is_hang_up(&error) {
        Error::crowded("the server closed the new connection at once; it may have no room for another client")
    } else {
        io_error(error)
    }
}
