//! The bytes of a Redis connection, with or without TLS.

use std::io::{self, Read};

use rustls::{ClientConnection, StreamOwned};

use crate::store::net::Link;

pub enum Transport {
    Plain(Link),
    Tls(Box<StreamOwned<ClientConnection, Link>>),
}

/// What the parser reads from. It keeps the cause of a failed read, which the parser does not hand back.
pub struct Stream {
    pub transport: Transport,
    pub failure: Option<io::Error>,
}

impl Read for Stream {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let outcome = match &mut self.transport {
            Transport::Plain(link) => link.read(buffer),
            Transport::Tls(tls) => tls.read(buffer),
        };
        self.failure = Some(match outcome {
            Ok(0) => io::ErrorKind::UnexpectedEof.into(),
            Ok(length) => return Ok(length),
            Err(error) => error,
        });
        Err(io::ErrorKind::Other.into())
    }
}
