//! Logins that end by a deadline.
//!
//! The `mysql` crate limits each read but not their number, and looks up a host name with no limit
//! at all. So a login is an [`BackgroundCall`].

use std::io;
use std::time::{Duration, Instant};

use mysql::{Conn, OptsBuilder};

use super::background::{BackgroundCall, are_too_many_left_behind};
use crate::os::SocketWatch;
use crate::store::net::time_left;

/// On Windows the crate hides its socket, so the timeouts of the login cannot be changed later. They are at
/// least this long, to suit later statements too.
const SHORTEST_LASTING_TIMEOUT: Duration = Duration::from_secs(10);

pub fn log_in(options: OptsBuilder, deadline: Instant) -> mysql::Result<Conn> {
    start_login(options, deadline, |conn| conn)?.outcome()
}

/// `then` gets the connection, on the login's thread.
pub fn start_login<T: Send + 'static>(
    options: OptsBuilder,
    deadline: Instant,
    then: fn(Conn) -> T,
) -> io::Result<BackgroundCall<T>> {
    if are_too_many_left_behind() {
        return Err(io::Error::other("earlier logins have not ended"));
    }
    let left = time_left(deadline)?;
    let timeout = Some(if SocketWatch::SEES_INSIDE { left } else { left.max(SHORTEST_LASTING_TIMEOUT) });
    let options = options.tcp_connect_timeout(Some(left)).read_timeout(timeout).write_timeout(timeout);
    BackgroundCall::start("idgen-login", deadline, move || Conn::new(options).map(then))
}
