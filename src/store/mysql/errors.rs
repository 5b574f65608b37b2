//! What the errors of the server and of the `mysql` crate mean: their kind, their scope and their fix.

use std::{fmt, io};

use mysql::{DriverError, MySqlError};

use crate::error::{Error, Scope};
use crate::store::net::describe_io_error;

pub const NO_SUCH_TABLE: u16 = 1146;
const MISSING_PRIVILEGE: [u16; 2] = [1142, 1143];

pub const USE_THE_PRIMARY: &str = "point the URL at the primary";

/// An error, with the server's number for it if the server reported it.
pub struct Failure {
    pub code: Option<u16>,
    pub error: Error,
}

impl Failure {
    pub fn is(&self, code: u16) -> bool {
        self.code == Some(code)
    }

    pub fn is_missing_privilege(&self) -> bool {
        MISSING_PRIVILEGE.iter().any(|&code| self.is(code))
    }
}

impl From<mysql::Error> for Failure {
    fn from(error: mysql::Error) -> Self {
        match error {
            mysql::Error::MySqlError(error) => Self { code: Some(error.code), error: server_error(&error) },
            error => client_error(error).into(),
        }
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self { code: None, error }
    }
}

impl From<Failure> for Error {
    fn from(failure: Failure) -> Self {
        failure.error
    }
}

pub fn read_only() -> Error {
    Error::unavailable("the server is read-only").with_scope(Scope::Store).with_fix(USE_THE_PRIMARY)
}

/// The database will not do this for one name, and asking again does not help.
pub fn refusal(cause: impl fmt::Display) -> Error {
    Error::config(cause).with_scope(Scope::Name)
}

/// The error of a login, which is where a TLS handshake can fail.
pub fn login_error(error: mysql::Error) -> Error {
    use rustls::AlertDescription::{HandshakeFailure, InsufficientSecurity, ProtocolVersion};
    use rustls::Error::{AlertReceived, InvalidMessage, PeerIncompatible};
    match socket_error(&error).and_then(io::Error::get_ref).and_then(|cause| cause.downcast_ref()) {
        Some(
            tls @ (InvalidMessage(_)
            | PeerIncompatible(_)
            | AlertReceived(HandshakeFailure | InsufficientSecurity | ProtocolVersion)),
        ) => Error::config(format_args!(
            "the server's TLS is too old to use, as MySQL 5.7's often is: it lacks TLS 1.2 with an ECDHE cipher ({tls})"
        ))
        .with_fix("upgrade the server, or add ?ssl-mode=DISABLED if the network can be trusted"),
        _ => Failure::from(error).error,
    }
}

/// The seconds between logins that are refused. A few wrong passwords in a row can lock the account,
/// and a hundred broken handshakes get the host blocked.
pub fn pauses_after(refusal: &Error) -> &'static [u64] {
    let is_a_wrong_password = [1045, 1698].iter().any(|code| refusal.cause().ends_with(&format!("(error {code})")));
    if is_a_wrong_password { &[2, 15, 120, 300] } else { &[1, 2, 4, 8, 16] }
}

fn server_error(error: &MySqlError) -> Error {
    let text = format!("{} (error {})", error.message, error.code);
    let store_refuses = || Error::config(&text).with_scope(Scope::Store);
    let store_is_out = || Error::unavailable(&text).with_scope(Scope::Store);
    let row_refused = |by: &str| refusal(format_args!("{by} refuses the row: {text}"));
    match error.code {
        // The server, or this account, has too many connections, threads or queries.
        1040 | 1135 | 1203 | 1226 => Error::crowded(&text),
        // The database is unknown.
        1049 => store_refuses().of_a_lost_store(),
        // The login is refused.
        1044 | 1045 | 1130 | 1251 | 1698 | 1820 | 1862 | 3118 | 3159 | 3955 | 4150 | 4151 => store_refuses(),
        1524 => store_refuses().with_fix("check the user's name, and the account's authentication plugin"),
        1129 => store_is_out(),
        code if MISSING_PRIVILEGE.contains(&code) => {
            store_refuses().with_fix("grant SELECT, INSERT and UPDATE on the table, and CREATE until it exists")
        }
        1054 | NO_SUCH_TABLE => store_refuses().with_fix("check ?layout= and ?table="),
        // The server, the session, the engine or the table is read-only.
        1036 | 1290 | 1792 | 1836 | 1874 => store_is_out().with_fix(USE_THE_PRIMARY),
        // The server is out of disk or memory, shutting down, in `offline_mode`, or cut off from its cluster.
        1021 | 1030 | 1037 | 1041 | 1047 | 1053 | 3032 | 3100 => store_is_out(),
        // Another transaction has locked or changed the row, or the table has no room for a new one.
        1020 | 1114 | 1205 | 1213 | 3101 => Error::unavailable(&text).with_scope(Scope::Name),
        1264 | 1690 => refusal(format_args!("the column is too narrow for the mark: {text}"))
            .with_fix("make it BIGINT, or lower max_id"),
        1267 | 1270 | 1271 | 1366 | 1406 | 3854 | 3988 => {
            Error::invalid(format_args!("the name column is too narrow for this name: {text}"))
        }
        1048 | 1364 => row_refused("a column that needs a value")
            .with_fix("give the column a default, or insert the row yourself; check ?layout= and ?table="),
        1216 | 1217 | 1451 | 1452 => row_refused("a foreign key").with_fix("add the row that it refers to"),
        1369 | 3819 | 4025 => row_refused("a CHECK constraint").with_fix("change the constraint, or keep within it"),
        1526 => row_refused("the table's partitioning").with_fix("add a partition for it"),
        1172 | 1329 | 1442 | 1449 | 1643 | 1644 => row_refused("a trigger").with_fix("check the table's triggers"),
        // A trigger may signal any number. These classes of SQLSTATE are about the data or the statement.
        _ if ["21", "22", "23", "42", "44", "45"].iter().any(|class| error.state.starts_with(class)) => {
            row_refused("the database").with_fix("check the table's keys, constraints and triggers")
        }
        // Any other error may be transient, and may have left the session in any state. Examples are a killed
        // query and a proxy's own error.
        _ => Error::unavailable(&text),
    }
}

fn client_error(error: mysql::Error) -> Error {
    if let Some(cause) = socket_error(&error) {
        return describe_io_error(cause);
    }
    match error {
        mysql::Error::DriverError(DriverError::TlsNotSupported) => {
            Error::config("the server offers no TLS, which ssl-mode requires")
        }
        // So as not to reveal who has an account, MySQL asks an unknown user for a plugin picked at random.
        mysql::Error::DriverError(DriverError::UnknownAuthPlugin(plugin)) => Error::config(format_args!(
            "the user may be wrong, or its account uses the unsupported authentication plugin {plugin}"
        ))
        .with_fix("check the user's name, or give the account caching_sha2_password or mysql_native_password"),
        mysql::Error::DriverError(
            error @ (DriverError::CleartextPluginDisabled | DriverError::OldMysqlPasswordDisabled),
        ) => Error::config(error),
        mysql::Error::DriverError(error) => Error::unavailable(error),
        mysql::Error::TlsError(error) => Error::config(format_args!("TLS: {error}")),
        mysql::Error::CodecError(error) => Error::unavailable(error),
        error => Error::unavailable(error),
    }
}

fn socket_error(error: &mysql::Error) -> Option<&io::Error> {
    match error {
        mysql::Error::IoError(error) => Some(error),
        // The crate does not export the codec's error type; its source is the socket's error.
        mysql::Error::CodecError(error) => std::error::Error::source(error)?.downcast_ref(),
        _ => None,
    }
}
