//! Finds out whether a server offers TLS, without breaking off a handshake.
//!
//! The server says so in its greeting, but the `mysql` crate must be told before it connects, and
//! takes no socket from outside. A wrong guess does harm either way. Asking a server without TLS
//! for it breaks off the handshake, and a hundred of those in a row get the whole host blocked.
//! Trying without TLS first is refused where TLS is required, and shows the password's hash.
//!
//! So the first login reads the greeting on a socket of our own. That handshake must be completed too, so the
//! crate, which now knows whether to use TLS, logs in and out through a loopback port. A [`Relay`] copies the
//! bytes between that port and our socket.

use std::io::{self, Read, Write};
use std::net::{Ipv4Addr, SocketAddr, TcpListener, TcpStream};
use std::time::Instant;

use mysql::OptsBuilder;
use mysql::consts::CapabilityFlags;
use socket2::SockRef;

use super::login::start_login;
use crate::os;
use crate::store::net::time_left;

const HEADER_BYTES: usize = 4;

pub struct Relay(TcpListener);

impl Relay {
    pub fn listen() -> io::Result<Self> {
        TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).map(Self)
    }

    /// Logs in to `server` and out again, and returns whether it offers TLS. `options` is given the
    /// address to connect to, and whether to use TLS.
    pub fn trial_login(
        self,
        server: SocketAddr,
        deadline: Instant,
        options: impl FnOnce(SocketAddr, bool) -> OptsBuilder,
    ) -> mysql::Result<bool> {
        let server = TcpStream::connect_timeout(&server, time_left(deadline)?)?;
        let greeting = read_greeting(&server, deadline)?;
        let offers_tls = offers_tls(&greeting);
        let login = start_login(options(self.0.local_addr()?, offers_tls), deadline, drop)?;
        // If copying fails, the crate finds its connection closed, and reports that or the server's error.
        let _ = self.copy_both_ways(server, &greeting, deadline);
        time_left(deadline)?;
        login.outcome().map(|()| offers_tls)
    }

    /// Returns once the server has hung up, so that it no longer counts this connection.
    fn copy_both_ways(self, mut server: TcpStream, greeting: &[u8], deadline: Instant) -> io::Result<()> {
        os::first_readable([SockRef::from(&self.0)], deadline)?;
        let (mut client, _) = self.0.accept()?;
        drop(self);
        // The greeting is passed on first, since it may say why the server hung up. After a hang-up, macOS
        // would fail the calls below that set socket options.
        client.write_all(greeting)?;
        for socket in [&server, &client] {
            socket.set_nodelay(true)?;
            socket.set_write_timeout(Some(time_left(deadline)?))?;
        }
        let mut buffer = [0; 4096];
        loop {
            let from_server = os::first_readable([&server, &client].map(SockRef::from), deadline)? == 0;
            let (source, sink) = if from_server { (&mut server, &mut client) } else { (&mut client, &mut server) };
            match source.read(&mut buffer) {
                Ok(length @ 1..) => sink.write_all(&buffer[..length])?,
                _ if from_server => return Ok(()),
                _ => break,
            }
        }
        server.shutdown(std::net::Shutdown::Write)?;
        while read_some(&server, &mut buffer, deadline)? > 0 {}
        Ok(())
    }
}

fn read_some(mut socket: &TcpStream, buffer: &mut [u8], deadline: Instant) -> io::Result<usize> {
    os::first_readable([SockRef::from(socket)], deadline)?;
    socket.read(buffer)
}

/// The server's first packet, or its first 255 bytes or more, which include its capabilities.
fn read_greeting(server: &TcpStream, deadline: Instant) -> io::Result<Vec<u8>> {
    let (mut greeting, mut filled) = (vec![0; 512], 0);
    let wanted = |header: &[u8]| HEADER_BYTES + if header[1..3] == [0, 0] { usize::from(header[0]) } else { 255 };
    while filled < wanted(&greeting) {
        match read_some(server, &mut greeting[filled..], deadline)? {
            0 => return Err(io::ErrorKind::UnexpectedEof.into()),
            length => filled += length,
        }
    }
    greeting.truncate(filled);
    Ok(greeting)
}

/// A greeting has the protocol's number, the server's version up to a zero byte, 13 bytes of no
/// interest here, and the capabilities. Anything else is left to the crate to report, with TLS on.
fn offers_tls(greeting: &[u8]) -> bool {
    let after_version = greeting[HEADER_BYTES..].splitn(2, |&byte| byte == 0).nth(1).unwrap_or_default();
    after_version.get(13..15).is_none_or(|bytes| {
        u32::from(u16::from_le_bytes([bytes[0], bytes[1]])) & CapabilityFlags::CLIENT_SSL.bits() != 0
    })
}
