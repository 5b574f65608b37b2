//! Finds a host's IP addresses, and tries them in turn.

use std::io;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr, ToSocketAddrs};
use std::sync::Arc;
use std::sync::atomic::AtomicUsize;
use std::time::Instant;

use super::first_that_answers;
use crate::config::Address;
use crate::error::{Error, ErrorKind, Result};
use crate::os::sync::Handover;
use crate::os::{self, PerProcess};

/// Lookups that outlive their deadline each keep a thread; this bounds them.
const MOST_LOOKUPS: usize = 64;

/// Tries each IP address of a host in turn: `localhost` may name one that nothing listens on.
pub fn each_ip<T>(
    address: &Address,
    deadline: Instant,
    mut attempt: impl FnMut(SocketAddr, Instant) -> Result<T>,
) -> Result<T> {
    let mut resolved = resolve(address, deadline)?;
    resolved.sort_by_key(SocketAddr::is_ipv6);
    first_that_answers(&resolved, &AtomicUsize::new(0), deadline, |&ip, deadline| match attempt(ip, deadline) {
        Err(error) if error.kind() == ErrorKind::Unavailable => Err(error),
        // A refusal ends the search. The other addresses usually lead to the same server, which may
        // lock an account after a few failed logins.
        answer => Ok(answer),
    })?
}

/// Looks up a host's addresses. The system's resolver takes no deadline, so it runs on a thread that
/// can be left behind.
fn resolve(address: &Address, deadline: Instant) -> Result<Vec<SocketAddr>> {
    static LOOKUPS: once_cell::race::OnceBox<PerProcess<Arc<()>>> = once_cell::race::OnceBox::new();
    if let Ok(ip) = address.host.parse::<IpAddr>() {
        return Ok(vec![SocketAddr::new(ip, address.port)]);
    }
    if !os::LOOKS_UP_LOCALHOST && address.host.eq_ignore_ascii_case("localhost") {
        return Ok(vec![(Ipv4Addr::LOCALHOST, address.port).into(), (Ipv6Addr::LOCALHOST, address.port).into()]);
    }
    let look_up = || {
        let counted = LOOKUPS.get_or_init(Box::default).get_or_make(Arc::default).clone();
        if Arc::strong_count(&counted) > MOST_LOOKUPS {
            return Err(io::Error::other("earlier lookups have not returned"));
        }
        let (target, answer) = ((address.host.clone(), address.port), Arc::new(Handover::default()));
        let awaited = answer.clone();
        os::spawn("idgen-dns", move || {
            let _while_running = (counted, os::hold_forks());
            answer.give(target.to_socket_addrs().map(Vec::from_iter));
        })?;
        awaited.take_by(deadline).ok_or(io::ErrorKind::TimedOut)?
    };
    look_up().map_err(|error| Error::unavailable(format_args!("cannot look up {}: {error}", address.host)))
}
