//! Logins that end by a deadline.
//!
//! The `mysql` crate limits each read but not their number, and looks up a host name with no limit
//! at all. So a login runs on a thread that can be left behind.

use std::io;
use std::sync::Arc;
use std::time::Instant;

use mysql::{Conn, OptsBuilder};
use once_cell::race::OnceBox;

use crate::os::panics;
use crate::os::sync::Handover;
use crate::os::{self, PerProcess};
use crate::store::net::time_left;

/// Logins that outlive their deadline each keep a thread and a socket; this bounds them.
const MOST_LEFT_BEHIND: usize = 64;

/// Counts, by its references, the logins that were given up on and whose threads have not ended.
fn left_behind() -> &'static Arc<()> {
    static LEFT_BEHIND: OnceBox<PerProcess<Arc<()>>> = OnceBox::new();
    LEFT_BEHIND.get_or_init(Box::default).get_or_make(Arc::default)
}

pub fn log_in(options: OptsBuilder, deadline: Instant) -> mysql::Result<Conn> {
    Login::start(options, deadline, |conn| conn)?.outcome()
}

/// A login that is under way.
pub struct Login<T> {
    outcome: Arc<Handover<mysql::Result<T>>>,
    /// Gets a clone of [`left_behind`] if the login is given up on. The login's thread shares this cell,
    /// so the clone is dropped when that thread ends.
    counted: Arc<std::sync::OnceLock<Arc<()>>>,
    deadline: Instant,
}

impl<T: Send + 'static> Login<T> {
    /// `then` gets the connection, on the login's thread.
    pub fn start(options: OptsBuilder, deadline: Instant, then: fn(Conn) -> T) -> io::Result<Self> {
        if Arc::strong_count(left_behind()) > MOST_LEFT_BEHIND {
            return Err(io::Error::other("earlier logins have not ended"));
        }
        let left = Some(time_left(deadline)?);
        let options = options.tcp_connect_timeout(left).read_timeout(left).write_timeout(left);
        let login = Self { outcome: Arc::default(), counted: Arc::default(), deadline };
        let (counted, handover) = (login.counted.clone(), login.outcome.clone());
        os::spawn("idgen-login", move || {
            let _while_running = counted;
            // The crate panics at some malformed packets.
            let outcome = panics::contain(|| Ok(Conn::new(options).map(then)));
            handover.give(outcome.unwrap_or_else(|panic| Err(io::Error::other(panic).into())));
        })?;
        Ok(login)
    }

    pub fn outcome(self) -> mysql::Result<T> {
        self.outcome.take_by(self.deadline).unwrap_or_else(|| {
            let _ = self.counted.set(left_behind().clone());
            Err(io::Error::from(io::ErrorKind::TimedOut).into())
        })
    }
}
