//! Connections to Redis servers and Sentinels.
//!
//! The redis crate packs and parses; the socket is ours, because the crate's own has no deadline
//! for name lookups, Sentinel or Cluster, and loads TLS roots under a lock that a fork can inherit.

use std::io::{self, Write};
use std::path::PathBuf;
use std::time::Instant;

use redis::{Cmd, FromRedisValue, Parser, Value, cmd};
use rustls::pki_types::ServerName;
use rustls::{ClientConnection, StreamOwned};

use super::replies::{classify, decode, has_no_password, is_full};
use super::stream::{Stream, Transport};
use crate::config::Address;
use crate::error::{Error, Result};
use crate::os::SocketWatch;
use crate::store::net::{Link, describe_io_error, handshake_error, is_hang_up};
use crate::store::pool::{self, Pool};
use crate::store::secrets::{Keyring, Secrets};

const MAKE_ROOM: &str = "raise the server's maxclients, or lower ?max_connections=";

#[derive(Clone, PartialEq)]
pub enum Node {
    Tcp(Address),
    Unix(PathBuf),
}

/// What a new connection needs before its first command.
pub struct Login {
    pub user: Option<String>,
    pub database: u32,
    pub keyring: Keyring<Node>,
}

/// The connections to all the servers of one store.
pub struct Connections {
    pub pool: Pool<Node, Connection>,
    /// For the servers that hold data. Sentinels have a login of their own.
    pub login: Login,
}

impl Connections {
    pub fn on<T>(&self, node: &Node, deadline: Instant, work: impl FnOnce(&mut Connection) -> Result<T>) -> Result<T> {
        self.on_as(&self.login, node, deadline, work)
    }

    pub fn on_as<T>(
        &self,
        login: &Login,
        node: &Node,
        deadline: Instant,
        work: impl FnOnce(&mut Connection) -> Result<T>,
    ) -> Result<T> {
        let connect =
            || login.keyring.log_in(node, deadline, |attempt| Connection::open(node, login, attempt.secrets, deadline));
        self.pool.with(node, deadline, connect, work)
    }
}

pub struct Connection {
    stream: Stream,
    parser: Parser,
    has_answered: bool,
}

impl Connection {
    fn open(node: &Node, login: &Login, secrets: &Secrets, deadline: Instant) -> Result<Self> {
        let transport = match (node, &secrets.tls.config) {
            (Node::Unix(path), _) => Transport::Plain(Link::unix(path, deadline)?),
            (Node::Tcp(address), None) => Transport::Plain(Link::tcp(address, deadline)?),
            (Node::Tcp(address), Some(tls)) => {
                let name = ServerName::try_from(address.host.clone()).map_err(Error::config)?;
                let mut session = ClientConnection::new(tls.clone(), name).map_err(Error::config)?;
                let mut link = Link::tcp(address, deadline)?;
                session.complete_io(&mut link).map_err(handshake_error)?;
                Transport::Tls(Box::new(StreamOwned::new(session, link)))
            }
        };
        let stream = Stream { transport, failure: None };
        let mut connection = Self { stream, parser: Parser::new(), has_answered: false };
        // An empty password counts as no password. But a URL that names a user still needs AUTH, and that user
        // may have no password.
        if let Some(password) =
            secrets.password.as_ref().filter(|password| !password.is_empty() || login.user.is_some())
        {
            // The reply's text is not passed on, since a server that lacks AUTH repeats the password in it.
            if let Value::ServerError(error) = connection.send(cmd("AUTH").arg(&login.user).arg(password), deadline)? {
                if has_no_password(&error) {
                    let cause = "the URL gives a password, but the server has none";
                    return Err(Error::config(cause).with_fix("leave the password out, or name its user"));
                }
                let cause = format!("the login was refused ({})", error.code());
                return Err(Error::config(cause).with_fix("check the user and password"));
            }
        }
        if login.database != 0
            && let Value::ServerError(error) = connection.send(cmd("SELECT").arg(login.database), deadline)?
        {
            let failure = classify(&error);
            return Err(match error.code() {
                "ERR" => Error::config(format_args!("cannot select database {}: {}", login.database, failure.cause())),
                _ => failure,
            });
        }
        // In TLS 1.3 a refusal of the client's certificate shows only at the first reply, whatever that is.
        if secrets.tls.identity.is_some() && !connection.has_answered {
            connection.send(&cmd("PING"), deadline)?;
        }
        Ok(connection)
    }

    /// The reply, which may be an error of the server's.
    pub fn send(&mut self, command: &Cmd, deadline: Instant) -> Result<Value> {
        self.write(&command.get_packed_command(), deadline)?;
        self.read_reply()
    }

    /// Sends the commands in one write, and returns their replies in order.
    pub fn send_all<'a>(
        &mut self,
        commands: impl IntoIterator<Item = &'a Cmd>,
        deadline: Instant,
    ) -> Result<Vec<Value>> {
        let packed = Vec::from_iter(commands.into_iter().map(Cmd::get_packed_command));
        self.write(&packed.concat(), deadline)?;
        packed.iter().map(|_| self.read_reply()).collect()
    }

    pub fn query<T: FromRedisValue>(&mut self, command: &Cmd, deadline: Instant) -> Result<T> {
        decode(self.send(command, deadline)?)
    }

    /// Whether the last request failed because the server ended the connection.
    pub fn was_hung_up_on(&self) -> bool {
        self.stream.failure.as_ref().is_some_and(is_hang_up)
    }

    fn write(&mut self, bytes: &[u8], deadline: Instant) -> Result<()> {
        let written = match &mut self.stream.transport {
            Transport::Plain(link) => {
                link.deadline = deadline;
                link.write_all(bytes)
            }
            Transport::Tls(tls) => {
                tls.sock.deadline = deadline;
                tls.write_all(bytes).and_then(|()| tls.flush())
            }
        };
        self.stream.failure = written.err();
        if self.stream.failure.is_some() { Err(self.failure()) } else { Ok(()) }
    }

    fn read_reply(&mut self) -> Result<Value> {
        let reply = self.parser.parse_value(&mut self.stream).map_err(|_| self.failure())?;
        self.has_answered = true;
        match reply {
            Value::ServerError(error) if is_full(&error) => {
                Err(Error::crowded("the server has no room for another client").with_fix(MAKE_ROOM))
            }
            reply => Ok(reply),
        }
    }

    fn failure(&self) -> Error {
        let may_want_tls = !self.has_answered && matches!(self.stream.transport, Transport::Plain(_));
        match &self.stream.failure {
            Some(error) if may_want_tls && error.kind() == io::ErrorKind::ConnectionReset => {
                describe_io_error(error).with_fix("a port that speaks TLS needs rediss://")
            }
            Some(error) => describe_io_error(error),
            None => Error::unavailable("the reply is not in Redis's protocol")
                .with_fix("check the port, and whether it needs rediss://"),
        }
    }
}

impl pool::Connection for Connection {
    fn watch(&self) -> &SocketWatch {
        match &self.stream.transport {
            Transport::Plain(link) => &link.watch,
            Transport::Tls(tls) => &tls.sock.watch,
        }
    }
}
