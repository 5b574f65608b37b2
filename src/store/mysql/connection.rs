//! One connection to MySQL or MariaDB, in a known session state, and what its errors mean.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};
use std::os::fd::AsRawFd;
use std::path::PathBuf;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Instant;

use mysql::prelude::{FromRow, Queryable};
use mysql::{Conn, DriverError, OptsBuilder, SslOpts};
use rustls::pki_types::CertificateDer;
use rustls::pki_types::pem::{self, PemObject};

use crate::config::{self, Address, Url};
use crate::error::{Error, Result};
use crate::os::{self, SocketWatch};
use crate::store::net::{crypto_provider, each_ip, explain_io, io_error, time_left};
use crate::store::pool;

pub const DUPLICATE_KEY: u16 = 1062;
pub const NO_SUCH_TABLE: u16 = 1146;

#[derive(Clone, Copy, PartialEq)]
enum SslMode {
    Disabled,
    Preferred,
    Required,
    VerifyCa,
    VerifyIdentity,
}

const SSL_MODES: [(&str, SslMode); 5] = [
    ("DISABLED", SslMode::Disabled),
    ("PREFERRED", SslMode::Preferred),
    ("REQUIRED", SslMode::Required),
    ("VERIFY_CA", SslMode::VerifyCa),
    ("VERIFY_IDENTITY", SslMode::VerifyIdentity),
];

enum Place {
    Tcp(Address),
    Socket(String),
}

/// Where the server is, and how to get in.
pub struct Server {
    place: Place,
    login: OptsBuilder,
    ssl_mode: SslMode,
    ca: Option<PathBuf>,
    /// Remembered for `PREFERRED`, since a server counts broken-off handshakes against a host.
    lacks_tls: AtomicBool,
}

impl Server {
    pub fn new(url: &Url) -> Result<Self> {
        let database = url.path.trim_matches('/');
        if database.is_empty() || url.user.is_none() {
            return Err(Error::config(
                "a MySQL URL needs a user and a database, as in mysql://user:password@host/database",
            ));
        }
        let place = match url.parameter("socket") {
            Some(path) => {
                Place::Socket(std::path::absolute(path).map_err(Error::config)?.to_string_lossy().into_owned())
            }
            None => Place::Tcp(url.only_address(3306)?),
        };
        let ca = url.parameter("ssl-ca").map(ca_file).transpose()?;
        let ssl_mode = match url.parameter("ssl-mode") {
            None if ca.is_some() => SslMode::VerifyCa,
            None => SslMode::Preferred,
            Some(mode) => {
                let known = SSL_MODES.iter().find(|(name, _)| name.eq_ignore_ascii_case(&mode.replace('-', "_")));
                known.ok_or_else(|| config::unknown("ssl-mode", mode, &SSL_MODES.map(|(name, _)| name)))?.1
            }
        };
        if ssl_mode == SslMode::VerifyCa && ca.is_none() {
            return Err(Error::config("ssl-mode=VERIFY_CA needs ssl-ca=; for a public CA, use VERIFY_IDENTITY"));
        }
        // With `prefer_socket` the crate would move to a local server's socket, which behind a
        // tunnel is another server.
        let login = OptsBuilder::new().user(url.user.clone()).pass(url.password.clone()).db_name(Some(database));
        let login = login.prefer_socket(false).max_allowed_packet(Some(1 << 24));
        Ok(Self { place, login, ssl_mode, ca, lacks_tls: AtomicBool::new(false) })
    }

    pub fn connect(&self, deadline: Instant) -> Result<Connection> {
        // The crate sets up lazy statics during its first login, which a child must not inherit half done.
        static LOGGED_IN_ONCE: AtomicBool = AtomicBool::new(false);
        let no_fork = (!LOGGED_IN_ONCE.load(Relaxed)).then(os::hold_forks);
        let conn = match &self.place {
            Place::Socket(path) => log_in(self.login.clone().socket(Some(path)), deadline).map_err(explain),
            Place::Tcp(address) => {
                each_ip(address, deadline, |ip, deadline| self.connect_tcp(address, ip, deadline).map_err(explain))
            }
        }?;
        LOGGED_IN_ONCE.store(true, Relaxed);
        drop(no_fork);

        let mut connection = Connection { watch: SocketWatch::new(conn.as_raw_fd()), conn, text_names: None };
        // Without autocommit two connections get one lease; outside strict mode numbers and names are cut.
        let lock_wait = time_left(deadline).map_err(io_error)?.as_secs() + 1;
        let session = format!(
            "SET NAMES utf8mb4, autocommit = 1, sql_mode = 'STRICT_ALL_TABLES,NO_ENGINE_SUBSTITUTION', \
             sql_select_limit = {}, innodb_lock_wait_timeout = {lock_wait}, lock_wait_timeout = {lock_wait}",
            u64::MAX
        );
        // The server's `init_connect` may have left a transaction open.
        for statement in ["ROLLBACK AND NO CHAIN NO RELEASE", &session] {
            connection.execute(statement, deadline).map_err(explain)?;
        }
        Ok(connection)
    }

    fn connect_tcp(&self, address: &Address, ip: SocketAddr, deadline: Instant) -> mysql::Result<Conn> {
        let mut login = self.login.clone().ip_or_hostname(Some(ip.ip().to_string())).tcp_port(ip.port());
        if self.ssl_mode == SslMode::VerifyIdentity {
            // The certificate is checked against this name. Binding makes the crate try all its addresses.
            let any: IpAddr = if ip.is_ipv4() { Ipv4Addr::UNSPECIFIED.into() } else { Ipv6Addr::UNSPECIFIED.into() };
            login = login.ip_or_hostname(Some(&address.host)).bind_address(Some((any, 0)));
        }
        if self.ssl_mode == SslMode::Disabled || self.lacks_tls.load(Relaxed) {
            return log_in(login, deadline).inspect_err(|_| self.lacks_tls.store(false, Relaxed));
        }
        if rustls::crypto::CryptoProvider::get_default().is_none() {
            // The crate panics if a Rust host has built rustls with two providers and chosen none.
            let _no_fork = os::hold_forks();
            let _ = crypto_provider().install_default();
        }
        let tls = SslOpts::default()
            .with_root_cert_path(self.ca.clone())
            .with_danger_accept_invalid_certs(matches!(self.ssl_mode, SslMode::Preferred | SslMode::Required))
            .with_danger_skip_domain_validation(self.ssl_mode != SslMode::VerifyIdentity);
        match log_in(login.clone().ssl_opts(tls), deadline) {
            Err(mysql::Error::DriverError(DriverError::TlsNotSupported)) if self.ssl_mode == SslMode::Preferred => {
                log_in(login, deadline).inspect(|_| self.lacks_tls.store(true, Relaxed))
            }
            outcome => outcome,
        }
    }
}

/// The crate reads the file at each connection, and would pass over an empty one in silence.
fn ca_file(path: &str) -> Result<PathBuf> {
    let unreadable = |error: &dyn std::fmt::Display| Error::config(format_args!("cannot read ssl-ca={path}: {error}"));
    match CertificateDer::from_pem_file(path) {
        // Links are not followed here: a mounted secret's target changes when it is renewed.
        Ok(_) => std::path::absolute(path).map_err(|error| unreadable(&error)),
        Err(pem::Error::NoItemsFound) => Err(unreadable(&"it has no PEM certificate")),
        Err(error) => Err(unreadable(&error)),
    }
}

fn log_in(login: OptsBuilder, deadline: Instant) -> mysql::Result<Conn> {
    let left = Some(time_left(deadline)?);
    Conn::new(login.tcp_connect_timeout(left).read_timeout(left).write_timeout(left))
}

pub struct Connection {
    conn: Conn,
    watch: SocketWatch,
    /// Whether the name column is text; `None` until the table has been checked on this connection.
    pub text_names: Option<bool>,
}

impl Connection {
    /// Returns the statement's insert ID.
    pub fn execute(&mut self, statement: &str, deadline: Instant) -> mysql::Result<u64> {
        self.watch.set_timeout(time_left(deadline)?)?;
        self.conn.query_drop(statement).map(|()| self.conn.last_insert_id())
    }

    pub fn rows<T: FromRow>(&mut self, statement: &str, deadline: Instant) -> mysql::Result<Vec<T>> {
        self.watch.set_timeout(time_left(deadline)?)?;
        self.conn.query_opt(statement)?.into_iter().map(|row| Ok(row?)).collect()
    }
}

impl pool::Connection for Connection {
    fn watch(&self) -> &SocketWatch {
        &self.watch
    }
}

pub fn code(error: &mysql::Error) -> Option<u16> {
    if let mysql::Error::MySqlError(error) = error { Some(error.code) } else { None }
}

pub fn explain(error: mysql::Error) -> Error {
    use mysql::Error::{CodecError, DriverError as Driver, IoError, MySqlError, TlsError};
    match error {
        MySqlError(error) => {
            let text = format!("{} (error {})", error.message, error.code);
            match error.code {
                1044 | 1045 | 1049 | 1130 | 1251 | 1698 | 1820 | 1862 | 3118 | 3159 | 4151 => Error::config(text),
                1142 | 1143 => Error::config(format_args!(
                    "{text}; grant SELECT, INSERT and UPDATE on the table, and CREATE until it exists"
                )),
                1054 | 1146 | 1364 => Error::config(format_args!("{text}; check ?layout= and ?table=")),
                1264 | 1690 => Error::config(format_args!(
                    "the column is too narrow for the mark: {text}; make it BIGINT, or lower max_id"
                )),
                1267 | 1366 | 1406 | 3854 | 3988 => {
                    Error::invalid(format_args!("the name column is too narrow for this name: {text}"))
                }
                _ => Error::unavailable(text),
            }
        }
        IoError(error) => io_error(error),
        // The crate does not export the codec's error type; its source is the socket's error.
        CodecError(error) => {
            match std::error::Error::source(&error).and_then(|cause| cause.downcast_ref::<std::io::Error>()) {
                Some(cause) => explain_io(cause),
                None => Error::unavailable(error),
            }
        }
        Driver(DriverError::TlsNotSupported) => Error::config("the server offers no TLS, which ssl-mode requires"),
        Driver(
            error @ (DriverError::UnknownAuthPlugin(_)
            | DriverError::CleartextPluginDisabled
            | DriverError::OldMysqlPasswordDisabled),
        ) => Error::config(error),
        Driver(error) => Error::unavailable(error),
        TlsError(error) => Error::config(format_args!("TLS: {error}")),
        error => Error::unavailable(error),
    }
}
