//! One connection to a Redis server or Sentinel.
//!
//! The redis crate packs and parses; the socket is ours, because the crate's own has no deadline
//! for name lookups, Sentinel or Cluster, and loads TLS roots under a lock that a fork can inherit.

use std::io::{self, Read, Write};
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Instant;

use redis::{Cmd, FromRedisValue, Parser, Value, cmd};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer, ServerName};
use rustls::{ClientConfig, ClientConnection, RootCertStore, StreamOwned};

use crate::config::{Address, Url};
use crate::error::{Error, Result};
use crate::os::SocketWatch;
use crate::store::net::{Link, crypto_provider, io_error};
use crate::store::{corrupt, pool};

#[derive(Clone, PartialEq)]
pub enum Node {
    Tcp(Address),
    Unix(PathBuf),
}

/// How to get in.
pub struct Login {
    pub user: Option<String>,
    pub password: Option<String>,
    pub database: u32,
    pub tls: Option<Arc<ClientConfig>>,
}

enum Stream {
    Plain(Link),
    Tls(Box<StreamOwned<ClientConnection, Link>>),
}

pub struct Connection {
    stream: Stream,
    parser: Parser,
}

impl Connection {
    pub fn open(node: &Node, login: &Login, deadline: Instant) -> Result<Self> {
        let stream = match (node, &login.tls) {
            (Node::Unix(path), _) => Stream::Plain(Link::unix(path, deadline)?),
            (Node::Tcp(address), None) => Stream::Plain(Link::tcp(address, deadline)?),
            (Node::Tcp(address), Some(tls)) => {
                let name = ServerName::try_from(address.host.clone()).map_err(Error::config)?;
                let mut session = ClientConnection::new(tls.clone(), name).map_err(Error::config)?;
                let mut link = Link::tcp(address, deadline)?;
                session.complete_io(&mut link).map_err(io_error)?;
                Stream::Tls(Box::new(StreamOwned::new(session, link)))
            }
        };
        let mut connection = Self { stream, parser: Parser::new() };
        if let Some(password) = &login.password {
            // The reply is not passed on, since a server that lacks AUTH repeats its arguments.
            let reply = connection.send(cmd("AUTH").arg(&login.user).arg(password), deadline)?;
            if let Value::ServerError(error) = reply {
                let code = error.code();
                return Err(Error::config(format_args!("the login was refused ({code}); check the user and password")));
            }
        }
        if login.database != 0 {
            let reply = connection.send(cmd("SELECT").arg(login.database), deadline)?;
            decode::<()>(reply).map_err(|error| match error.message().starts_with("ERR") {
                true => Error::config(format_args!("cannot select database {}: {error}", login.database)),
                false => error,
            })?;
        }
        Ok(connection)
    }

    /// The reply, which may be an error of the server's.
    pub fn send(&mut self, command: &Cmd, deadline: Instant) -> Result<Value> {
        match &mut self.stream {
            Stream::Plain(link) => {
                link.deadline = deadline;
                exchange(link, &mut self.parser, command).map_err(|error| match error.message() {
                    text if text.contains("reset by peer") => {
                        Error::unavailable(format_args!("{text}; a port that speaks TLS needs rediss://"))
                    }
                    _ => error,
                })
            }
            Stream::Tls(tls) => {
                tls.sock.deadline = deadline;
                exchange(tls, &mut self.parser, command)
            }
        }
    }

    pub fn query<T: FromRedisValue>(&mut self, command: &Cmd, deadline: Instant) -> Result<T> {
        decode(self.send(command, deadline)?)
    }
}

fn exchange(mut stream: impl Read + Write, parser: &mut Parser, command: &Cmd) -> Result<Value> {
    stream.write_all(&command.get_packed_command()).and_then(|()| stream.flush()).map_err(io_error)?;
    let mut reader = Witness { stream, failure: None };
    match parser.parse_value(&mut reader) {
        // Sent on connecting, so it would seem to answer whatever came first.
        Ok(Value::ServerError(error)) if error.details().is_some_and(|text| text.contains("max number of clients")) => {
            Err(Error::unavailable("the server has no room for another client"))
        }
        Ok(reply) => Ok(reply),
        Err(_) => Err(reader.failure.map(io_error).unwrap_or_else(|| {
            Error::unavailable("the reply is not in Redis's protocol; check the port, and whether it needs rediss://")
        })),
    }
}

/// Keeps the cause of a failed read, which the parser does not hand back.
struct Witness<S> {
    stream: S,
    failure: Option<io::Error>,
}

impl<S: Read> Read for Witness<S> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let failure = match self.stream.read(buffer) {
            Ok(0) => io::ErrorKind::UnexpectedEof.into(),
            Ok(length) => return Ok(length),
            Err(error) => error,
        };
        self.failure = Some(failure);
        Err(io::ErrorKind::Other.into())
    }
}

impl pool::Connection for Connection {
    fn watch(&self) -> &SocketWatch {
        match &self.stream {
            Stream::Plain(link) => &link.watch,
            Stream::Tls(tls) => &tls.sock.watch,
        }
    }
}

pub fn not_a_mark() -> Error {
    corrupt("the sequence's key does not hold a number from 0 to 2^63-1")
}

pub fn decode<T: FromRedisValue>(reply: Value) -> Result<T> {
    let Value::ServerError(error) = reply else {
        return redis::from_redis_value(reply)
            .map_err(|error| Error::unavailable(format_args!("unexpected reply: {error}")));
    };
    let text = format!("{} {}", error.code(), error.details().unwrap_or_default());
    // Inside a script, some versions wrap the code in a plain ERR.
    let has = |words: &[&str]| words.iter().any(|word| text.contains(word));
    Err(if has(&["NOTAMARK", "WRONGTYPE"]) {
        not_a_mark()
    } else if has(&["NOAUTH", "WRONGPASS", "NOPERM", "DENIED", "can't run this command", "can't access"]) {
        Error::config(format_args!("{text}; check the user, its password and its ACL"))
    } else if has(&["MOVED"]) {
        Error::config("the server is part of a cluster; use redis+cluster://")
    } else if has(&["unknown command"]) && has(&["SENTINEL"]) {
        Error::config("the server is not a Sentinel; check the port, which is usually 26379")
    } else if has(&["unknown command"]) {
        Error::config("the server lacks a command that is needed, such as EVAL; for a Sentinel, use redis+sentinel://")
    } else {
        Error::unavailable(text)
    })
}

/// Trusts `cacert` alone if it is given, and else the system's roots.
pub fn tls_config(url: &Url) -> Result<Arc<ClientConfig>> {
    let unreadable = |parameter: &str, error: &dyn std::fmt::Display| {
        Error::config(format_args!("cannot read {parameter}: {error}"))
    };
    let certificates = |parameter: &str, path: &str| {
        let read = CertificateDer::pem_file_iter(path).and_then(Iterator::collect::<Result<Vec<_>, _>>);
        read.map_err(|error| unreadable(&format!("{parameter}={path}"), &error))
    };
    let mut roots = RootCertStore::empty();
    roots.add_parsable_certificates(match url.parameter("cacert") {
        Some(path) => certificates("cacert", path)?,
        None => rustls_native_certs::load_native_certs().certs,
    });
    if roots.is_empty() {
        return Err(Error::config("found no CA certificate to trust; give ?cacert= a PEM file that has one"));
    }
    let builder = ClientConfig::builder_with_provider(crypto_provider().into());
    let builder = builder.with_safe_default_protocol_versions().map_err(Error::config)?.with_root_certificates(roots);
    let mut config = match (url.parameter("cert"), url.parameter("key")) {
        (None, None) => builder.with_no_client_auth(),
        (Some(cert), Some(key)) => {
            let key = PrivateKeyDer::from_pem_file(key).map_err(|error| unreadable("key", &error))?;
            builder
                .with_client_auth_cert(certificates("cert", cert)?, key)
                .map_err(|error| unreadable("cert and key", &error))?
        }
        _ => return Err(Error::config("a client certificate needs both cert= and key=")),
    };
    // The cache of sessions has a lock, and a forked child shares this config.
    config.resumption = rustls::client::Resumption::disabled();
    Ok(Arc::new(config))
}
