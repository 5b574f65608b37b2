//! Where a MySQL server is, and how to log in to it, with or without TLS.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU8};
use std::time::Instant;

use mysql::consts::CapabilityFlags;
use mysql::{Conn, DriverError, OptsBuilder, SslOpts};

use super::ca_file::CaFile;
use super::connection::Connection;
use super::errors::{login_error, pauses_after};
use super::greeting::Relay;
use super::login::log_in;
use crate::config::{self, Address, Url};
use crate::error::{Error, Result};
use crate::os;
use crate::store::net::{crypto_provider, each_ip};
use crate::store::secrets::{Keyring, Secrets, Source};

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

const TLS_UNKNOWN: u8 = 0;
const TLS_OFFERED: u8 = 1;
const TLS_NOT_OFFERED: u8 = 2;

enum Endpoint {
    Tcp(Address),
    Socket(String),
}

/// Where the server is, and how to get in.
pub struct Server {
    endpoint: Endpoint,
    login: OptsBuilder,
    ssl_mode: SslMode,
    keyring: Keyring<()>,
    /// For `PREFERRED`: what the server's greeting said about TLS, if a login has worked since.
    tls_offer: AtomicU8,
}

/// One login to a server, with the secrets that it is tried with.
struct LoginAttempt<'a> {
    server: &'a Server,
    login: OptsBuilder,
    ca: Option<CaFile>,
}

impl Server {
    pub fn new(url: &Url) -> Result<Self> {
        let database = url.path.trim_matches('/');
        if database.is_empty() || url.user.is_none() {
            return Err(Error::config(
                "a MySQL URL needs a user and a database, as in mysql://user:password@host/database",
            ));
        }
        let endpoint = match url.parameter("socket") {
            Some(name) => Endpoint::Socket(os::local_socket_name(name).map_err(Error::config)?),
            None => Endpoint::Tcp(url.only_address(3306)?),
        };
        let ca = url.parameter("ssl-ca").map(|path| ("ssl-ca", path.to_owned()));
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
        // With `prefer_socket`, the crate would swap a connection to a loopback address for the local Unix
        // socket. If that address is a tunnel, the socket belongs to another server.
        let login = OptsBuilder::new().user(url.user.clone()).db_name(Some(database));
        let login = login.prefer_socket(false).max_allowed_packet(Some(1 << 24));
        // An UPDATE then reports the rows that it matched, even if it left them as they were.
        let login = login.additional_capabilities(CapabilityFlags::CLIENT_FOUND_ROWS);
        let (password, password_file) = (url.password.clone(), url.password_file.clone());
        let keyring = Keyring::new(Source { password, password_file, ca, ..Source::default() }, pauses_after)?;
        Ok(Self { endpoint, login, ssl_mode, keyring, tls_offer: AtomicU8::new(TLS_UNKNOWN) })
    }

    pub fn connect(&self, deadline: Instant) -> Result<Connection> {
        self.keyring.log_in(&(), deadline, |attempt| self.attempt_with(attempt.secrets)?.connect(deadline))
    }

    fn attempt_with(&self, secrets: &Secrets) -> Result<LoginAttempt<'_>> {
        let ca = secrets.tls.ca.as_ref().zip(self.keyring.source().ca.as_ref());
        let ca = ca.map(|(ca, (_, path))| CaFile::holding(ca, path)).transpose()?;
        Ok(LoginAttempt { server: self, login: self.login.clone().pass(secrets.password.clone()), ca })
    }
}

impl LoginAttempt<'_> {
    fn connect(&self, deadline: Instant) -> Result<Connection> {
        // The crate sets up lazy statics during its first login, which a child must not inherit half done.
        static LOGGED_IN_ONCE: AtomicBool = AtomicBool::new(false);
        let no_fork = (!LOGGED_IN_ONCE.load(Relaxed)).then(os::hold_forks);
        let conn = match &self.server.endpoint {
            Endpoint::Socket(path) => log_in(self.login.clone().socket(Some(path)), deadline).map_err(login_error)?,
            Endpoint::Tcp(address) => each_ip(address, deadline, |ip, deadline| {
                match self.connect_tcp(address, ip, deadline).map_err(login_error) {
                    // A full server has answered, so the search among the host's addresses is over.
                    Err(error) if error.is_crowded() => Ok(Err(error)),
                    outcome => outcome.map(Ok),
                }
            })??,
        };
        LOGGED_IN_ONCE.store(true, Relaxed);
        drop(no_fork);
        Connection::start_session(conn, deadline)
    }

    fn connect_tcp(&self, address: &Address, ip: SocketAddr, deadline: Instant) -> mysql::Result<Conn> {
        match self.server.ssl_mode {
            SslMode::Preferred => self.connect_with_tls_if_offered(ip, deadline),
            SslMode::VerifyIdentity => {
                // The crate checks the certificate against the host that it is given, so it must get the
                // name. It tries all of a name's addresses only if it also has an address to bind to.
                let any: IpAddr =
                    if ip.is_ipv4() { Ipv4Addr::UNSPECIFIED.into() } else { Ipv6Addr::UNSPECIFIED.into() };
                let login = self.login_at(ip, true).ip_or_hostname(Some(&address.host));
                log_in(login.bind_address(Some((any, 0))), deadline)
            }
            mode => log_in(self.login_at(ip, mode != SslMode::Disabled), deadline),
        }
    }

    fn connect_with_tls_if_offered(&self, ip: SocketAddr, deadline: Instant) -> mysql::Result<Conn> {
        // Where no loopback port can be had, TLS is simply tried first.
        if self.server.tls_offer.load(Relaxed) == TLS_UNKNOWN
            && let Ok(relay) = Relay::listen()
        {
            let offered = relay.trial_login(ip, deadline, |port, tls| self.login_at(port, tls))?;
            self.server.tls_offer.store(if offered { TLS_OFFERED } else { TLS_NOT_OFFERED }, Relaxed);
        }
        if self.server.tls_offer.load(Relaxed) != TLS_NOT_OFFERED {
            match log_in(self.login_at(ip, true), deadline) {
                Err(mysql::Error::DriverError(DriverError::TlsNotSupported)) => {
                    self.server.tls_offer.store(TLS_NOT_OFFERED, Relaxed);
                }
                outcome => return outcome,
            }
        }
        // A failure may mean a restart, after which the server may offer or require TLS.
        log_in(self.login_at(ip, false), deadline).inspect_err(|_| self.server.tls_offer.store(TLS_UNKNOWN, Relaxed))
    }

    fn login_at(&self, ip: SocketAddr, tls: bool) -> OptsBuilder {
        let login = self.login.clone().ip_or_hostname(Some(ip.ip().to_string())).tcp_port(ip.port());
        login.ssl_opts(tls.then(|| self.tls_options()))
    }

    fn tls_options(&self) -> SslOpts {
        if rustls::crypto::CryptoProvider::get_default().is_none() {
            // The crate panics if a Rust host has built rustls with two providers and chosen none.
            let _no_fork = os::hold_forks();
            let _ = crypto_provider().install_default();
        }
        SslOpts::default()
            .with_root_cert_path(self.ca.as_ref().map(|ca| ca.path.clone()))
            .with_danger_accept_invalid_certs(matches!(self.server.ssl_mode, SslMode::Preferred | SslMode::Required))
            .with_danger_skip_domain_validation(self.server.ssl_mode != SslMode::VerifyIdentity)
    }
}
