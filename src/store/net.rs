//! Sockets that keep to a deadline, from the name lookup to the last byte.

use std::io::{self, Read, Write};
use std::net::{IpAddr, SocketAddr, ToSocketAddrs};
use std::os::fd::AsRawFd;
use std::path::Path;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, mpsc};
use std::time::{Duration, Instant};

use socket2::{Domain, SockAddr, Socket, Type};

use crate::config::Address;
use crate::error::{Error, ErrorKind, Result};
use crate::os::{self, PerProcess, SocketWatch};

/// Lookups that outlive their deadline each keep a thread; this bounds them.
const MOST_LOOKUPS: usize = 64;

pub fn time_left(deadline: Instant) -> io::Result<Duration> {
    // A socket timeout that rounds to zero would mean none.
    let left = deadline.saturating_duration_since(Instant::now());
    if left < Duration::from_micros(10) { Err(io::ErrorKind::TimedOut.into()) } else { Ok(left) }
}

/// The deadline for one of `parts` equal shares of the time that is left.
pub fn share_of(deadline: Instant, parts: usize) -> Instant {
    let now = Instant::now();
    now + deadline.saturating_duration_since(now) / parts as u32
}

#[allow(deprecated, reason = "ring lacks post-quantum key exchange, but builds with a C compiler alone")]
pub fn crypto_provider() -> rustls::crypto::CryptoProvider {
    rustls::crypto::ring::default_provider()
}

pub fn io_error(error: io::Error) -> Error {
    explain_io(&error)
}

pub fn explain_io(error: &io::Error) -> Error {
    use rustls::AlertDescription::{BadCertificate, CertificateExpired, CertificateRequired, UnknownCA};
    use rustls::Error::AlertReceived;
    let tls = error.get_ref().and_then(|cause| cause.downcast_ref::<rustls::Error>());
    match (error.kind(), tls) {
        (_, Some(tls @ rustls::Error::InvalidCertificate(_))) => {
            Error::config(format_args!("TLS: {tls}; check the CA file and the host name"))
        }
        (_, Some(tls @ AlertReceived(CertificateRequired | BadCertificate | CertificateExpired | UnknownCA))) => {
            Error::config(format_args!("TLS: {tls}; the server wants a client certificate that it trusts"))
        }
        (_, Some(tls)) => Error::unavailable(format_args!("TLS: {tls}; check that the port speaks TLS 1.2 or later")),
        (io::ErrorKind::TimedOut | io::ErrorKind::WouldBlock, _) => {
            Error::unavailable("timed out waiting for the server")
        }
        (io::ErrorKind::UnexpectedEof, _) => Error::unavailable("the server closed the connection"),
        _ => Error::unavailable(error),
    }
}

/// Tries each candidate from `favourite` on, and remembers where to start next time. One of several
/// gets only a [`turn`].
pub fn first_that_answers<C, T>(
    candidates: &[C],
    favourite: &AtomicUsize,
    deadline: Instant,
    mut attempt: impl FnMut(&C, Instant) -> Result<T>,
) -> Result<T> {
    let (first, turn) = (favourite.load(Relaxed), turn(deadline));
    let mut causes = Vec::new();
    for index in (first..first + candidates.len()).map(|index| index % candidates.len()) {
        let end = if candidates.len() > 1 { deadline.min(Instant::now() + turn) } else { deadline };
        let failure = match attempt(&candidates[index], end) {
            Err(error) if matches!(error.kind(), ErrorKind::Unavailable | ErrorKind::Config) => error,
            outcome => return outcome,
        };
        favourite.store((index + 1) % candidates.len(), Relaxed);
        if failure.kind() == ErrorKind::Config {
            return Err(failure);
        }
        if !causes.contains(&failure.to_string()) {
            causes.push(failure.to_string());
        }
        if time_left(deadline).is_err() {
            break;
        }
    }
    Err(Error::unavailable(if causes.is_empty() { "no address to connect to".to_owned() } else { causes.join("; ") }))
}

/// How long to wait for a server whose place another can take. A caller's `timeout` then has room
/// for two silent ones, and a lease that takes a quarter of it still fits.
pub fn turn(deadline: Instant) -> Duration {
    deadline.saturating_duration_since(Instant::now()) / 3
}

/// Tries each IP address of a host in turn: `localhost` may name one that nothing listens on.
pub fn each_ip<T>(
    address: &Address,
    deadline: Instant,
    mut attempt: impl FnMut(SocketAddr, Instant) -> Result<T>,
) -> Result<T> {
    let mut resolved = resolve(address, deadline)?;
    resolved.sort_by_key(SocketAddr::is_ipv6);
    first_that_answers(&resolved, &AtomicUsize::new(0), deadline, |&ip, deadline| attempt(ip, deadline))
}

/// The system's resolver takes no deadline, so it runs on a thread that can be left behind.
fn resolve(address: &Address, deadline: Instant) -> Result<Vec<SocketAddr>> {
    static LOOKUPS: once_cell::race::OnceBox<PerProcess<Arc<()>>> = once_cell::race::OnceBox::new();
    if let Ok(ip) = address.host.parse::<IpAddr>() {
        return Ok(vec![SocketAddr::new(ip, address.port)]);
    }
    let look_up = || {
        let counted = LOOKUPS.get_or_init(Box::default).get_or_make(Arc::default).clone();
        if Arc::strong_count(&counted) > MOST_LOOKUPS {
            return Err(io::Error::other("earlier lookups have not returned"));
        }
        let (target, (sender, receiver)) = ((address.host.clone(), address.port), mpsc::channel());
        os::spawn("idgen-dns", move || {
            let _while_running = (counted, os::hold_forks());
            let _ = sender.send(target.to_socket_addrs().map(Vec::from_iter));
        })?;
        receiver.recv_timeout(time_left(deadline)?).map_err(|_| io::ErrorKind::TimedOut)?
    };
    look_up().map_err(|error| Error::unavailable(format_args!("cannot look up {}: {error}", address.host)))
}

/// A TCP or Unix socket whose reads and writes end by `deadline`, however slowly bytes trickle in.
pub struct Link {
    socket: Socket,
    pub watch: SocketWatch,
    pub deadline: Instant,
}

impl Link {
    pub fn tcp(address: &Address, deadline: Instant) -> Result<Self> {
        let connect = |ip: SocketAddr, attempt_deadline| {
            let link = Self::unconnected(Domain::for_address(ip), deadline)?;
            link.socket.connect_timeout(&ip.into(), time_left(attempt_deadline)?)?;
            link.socket.set_tcp_nodelay(true)?;
            Ok(link)
        };
        each_ip(address, deadline, |ip, deadline| connect(ip, deadline).map_err(io_error))
    }

    pub fn unix(path: &Path, deadline: Instant) -> Result<Self> {
        let connect = || {
            let link = Self::unconnected(Domain::UNIX, deadline)?;
            // Connecting waits while the server's backlog is full, for as long as a write may.
            link.socket.set_write_timeout(Some(time_left(deadline)?))?;
            link.socket.connect(&SockAddr::unix(path)?)?;
            Ok(link)
        };
        connect().map_err(io_error)
    }

    fn unconnected(domain: Domain, deadline: Instant) -> io::Result<Self> {
        let mut socket = Socket::new(domain, Type::STREAM, None)?;
        if socket.as_raw_fd() <= libc::STDERR_FILENO {
            // The host has closed a standard stream, and might still print to it. Clones start at 3.
            socket = socket.try_clone()?;
        }
        Ok(Self { watch: SocketWatch::new(socket.as_raw_fd()), socket, deadline })
    }

    /// A stop and continue of the process interrupts a socket that has a timeout.
    fn bounded(&self, mut call: impl FnMut(&Socket) -> io::Result<usize>) -> io::Result<usize> {
        loop {
            self.watch.set_timeout(time_left(self.deadline)?)?;
            match call(&self.socket) {
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                outcome => return outcome,
            }
        }
    }
}

impl Read for Link {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.bounded(|mut socket| socket.read(buffer))
    }
}

impl Write for Link {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.bounded(|socket| socket.send_with_flags(bytes, libc::MSG_NOSIGNAL))
    }

    /// rustls sends its last records this way, and would otherwise get only the first written.
    fn write_vectored(&mut self, parts: &[io::IoSlice<'_>]) -> io::Result<usize> {
        self.bounded(|socket| socket.send_vectored_with_flags(parts, libc::MSG_NOSIGNAL))
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn far_off() -> Instant {
        Instant::now() + Duration::from_secs(300)
    }

    #[test]
    fn the_search_starts_at_the_server_that_answered_last() {
        let (favourite, mut tried) = (AtomicUsize::new(0), Vec::new());
        for up in ['c', 'c', 'b'] {
            let found = first_that_answers(&['a', 'b', 'c'], &favourite, far_off(), |&server, _| {
                tried.push(server);
                if server == up { Ok(server) } else { Err(Error::unavailable("down")) }
            });
            assert_eq!(found, Ok(up));
        }
        assert_eq!(String::from_iter(tried), "abcccab");
    }

    #[test]
    fn only_a_lone_server_gets_all_the_time() {
        let deadline = far_off();
        assert_eq!(first_that_answers(&[()], &AtomicUsize::new(0), deadline, |(), end| Ok(end)), Ok(deadline));
        let last_of_two = first_that_answers(&[false, true], &AtomicUsize::new(0), deadline, |&up, end| {
            if up { Ok(end) } else { Err(Error::unavailable("down")) }
        });
        assert!(last_of_two.unwrap() < deadline - Duration::from_secs(150));
    }

    #[test]
    fn a_server_that_refuses_the_login_is_reported_and_then_passed_over() {
        let favourite = AtomicUsize::new(0);
        let attempt = |&welcome: &bool, _| if welcome { Ok(()) } else { Err(Error::config("refused")) };
        assert_eq!(first_that_answers(&[false, true], &favourite, far_off(), attempt), Err(Error::config("refused")));
        assert_eq!(first_that_answers(&[false, true], &favourite, far_off(), attempt), Ok(()));
    }
}
