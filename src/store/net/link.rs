//! One socket to a server, which keeps to a deadline.

use std::io::{self, Read, Write};
use std::net::SocketAddr;
use std::path::Path;
use std::time::Instant;

use socket2::{Domain, SockAddr, Socket};

use super::{each_ip, handshake_error, io_error, time_left};
use crate::config::Address;
use crate::error::Result;
use crate::os::{SEND_FLAGS, SocketWatch, new_socket};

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
        Self { watch: SocketWatch::new(&socket), socket, deadline }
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

impl Read for Link {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.bounded(|mut socket| socket.read(buffer))
    }
}

impl Write for Link {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.bounded(|socket| socket.send_with_flags(bytes, SEND_FLAGS))
    }

    /// rustls sends its last records in one such call, and the default method writes only the first.
    fn write_vectored(&mut self, parts: &[io::IoSlice<'_>]) -> io::Result<usize> {
        self.bounded(|socket| socket.send_vectored_with_flags(parts, SEND_FLAGS))
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
