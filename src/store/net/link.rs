//! One socket to a server, which keeps to a deadline.

use std::io::{self, Read, Write};
use std::net::SocketAddr;
use std::os::fd::AsRawFd;
use std::path::Path;
use std::time::Instant;

use socket2::{Domain, SockAddr, Socket, Type};

use super::{each_ip, handshake_error, io_error, time_left};
use crate::config::Address;
use crate::error::Result;
use crate::os::SocketWatch;

/// A TCP or Unix socket whose reads and writes end by `deadline`, however slowly bytes trickle in.
pub struct Link {
    socket: Socket,
    pub watch: SocketWatch,
    pub deadline: Instant,
}

impl Link {
    pub fn tcp(address: &Address, deadline: Instant) -> Result<Self> {
        let connect = |ip: SocketAddr, attempt_deadline| {
            let socket = new_socket(Domain::for_address(ip))?;
            // Before connecting, since macOS sets no option once the server has ended the connection.
            socket.set_tcp_nodelay(true)?;
            socket.connect_timeout(&ip.into(), time_left(attempt_deadline)?)?;
            Ok(Self::over(socket, deadline))
        };
        each_ip(address, deadline, |ip, deadline| connect(ip, deadline).map_err(handshake_error))
    }

    pub fn unix(path: &Path, deadline: Instant) -> Result<Self> {
        let connect = || {
            let socket = new_socket(Domain::UNIX)?;
            // Connecting waits while the server's backlog is full, for as long as a write may.
            socket.set_write_timeout(Some(time_left(deadline)?))?;
            socket.connect(&SockAddr::unix(path)?)?;
            Ok(Self::over(socket, deadline))
        };
        connect().map_err(io_error)
    }

    fn over(socket: Socket, deadline: Instant) -> Self {
        Self { watch: SocketWatch::new(socket.as_raw_fd()), socket, deadline }
    }

    /// Makes one read or write, by the deadline. It is repeated after `EINTR`, which a socket with a
    /// timeout gets whenever the process is stopped and continued.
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

fn new_socket(domain: Domain) -> io::Result<Socket> {
    let socket = Socket::new(domain, Type::STREAM, None)?;
    // If the host has closed a standard stream, whatever it still prints would go to the server. A clone
    // gets a descriptor from 3 up.
    if socket.as_raw_fd() <= libc::STDERR_FILENO { socket.try_clone() } else { Ok(socket) }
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

    /// rustls sends its last records in one such call, and the default method writes only the first.
    fn write_vectored(&mut self, parts: &[io::IoSlice<'_>]) -> io::Result<usize> {
        self.bounded(|socket| socket.send_vectored_with_flags(parts, libc::MSG_NOSIGNAL))
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
