//! One connection to MySQL or MariaDB, in a known session state.

use std::collections::HashSet;
use std::io;
use std::time::Instant;

use mysql::Conn;
use mysql::prelude::{FromRow, Queryable};

use super::background::BackgroundCall;
use super::errors::{Failure, read_only};
use super::layout::Layout;
use crate::error::Result;
use crate::os::SocketWatch;
use crate::store::net::time_left;
use crate::store::pool;

/// An SQL condition that holds unless the server is read-only. It compares text, because the
/// variable is a number on most servers, and a word from MariaDB 12 on.
pub const IS_WRITABLE: &str = "CONCAT(@@global.read_only) IN ('0', 'OFF')";
/// The `sql_select_limit` that our sessions set, so that a statement can tell them from a replica's
/// session; see `may_write` in `table.rs`. It limits nothing, and is no server's default.
pub const SESSION_MARKER: i64 = i64::MAX;

/// Keeps the server's `completion_type` from opening another transaction, or closing the connection.
const AND_NOTHING_MORE: &str = " AND NO CHAIN NO RELEASE";
/// How long the server lets a silent client keep a transaction, and with it a row's lock.
const IDLE_TRANSACTION_SECONDS: u32 = 5;

/// Sends a statement, and reads its answer.
type Query<T> = fn(&mut Conn, &str) -> mysql::Result<T>;

pub struct Connection {
    /// `None` once a statement has timed out on a background thread, which then keeps the connection.
    conn: Option<Conn>,
    id: u32,
    watch: SocketWatch,
    deadline: Instant,
    /// Whether the last statement was sent, and the server has not been heard from since.
    unanswered: bool,
    /// What follows `COMMIT` and `ROLLBACK`.
    ending: &'static str,
    has_idle_limit: bool,
    /// How long the server lets one of this session's statements wait for a lock.
    pub lock_wait_seconds: u64,
    pub facts: TableFacts,
}

/// What a connection has found out about the database. `None` is not known yet.
#[derive(Default)]
pub struct TableFacts {
    /// Whether the name column is text, and so has a collation, instead of bytes.
    pub text_names: Option<bool>,
    /// The most characters of a name, or bytes if names are not text.
    pub name_width: Option<usize>,
    pub has_trigger: Option<bool>,
    pub foreign_tables: Option<Vec<&'static Layout>>,
    /// Names that the last reads found missing. It is only a hint that an INSERT should come first.
    pub missing: HashSet<String>,
}

/// The answer to a statement that gives no rows.
pub struct Reply {
    /// How many rows it matched or inserted.
    pub rows: u64,
    pub insert_id: u64,
}

impl Connection {
    pub fn start_session(conn: Conn, deadline: Instant) -> Result<Self> {
        // A statement that waits for a locked row ties up a thread and a connection, so it must give up long
        // before the callers do.
        let lock_wait_seconds = (deadline.saturating_duration_since(Instant::now()).as_secs() / 8).max(1);
        let watch = SocketWatch::inside(&conn);
        let mut connection = Self {
            id: conn.connection_id(),
            conn: Some(conn),
            watch,
            deadline,
            unanswered: false,
            ending: AND_NOTHING_MORE,
            has_idle_limit: false,
            lock_wait_seconds,
            facts: TableFacts::default(),
        };
        // The server's defaults cannot be trusted. Without autocommit a lease would be rolled back after its
        // IDs were issued, and outside strict mode a number or name that does not fit is silently cut. ProxySQL
        // tracks all of these variables. Setting one that it does not track would tie the session to one
        // server.
        let settings = format!(
            "SET NAMES utf8mb4, autocommit = 1, \
             sql_mode = 'STRICT_ALL_TABLES,NO_ENGINE_SUBSTITUTION', sql_select_limit = {SESSION_MARKER}, \
             innodb_lock_wait_timeout = {lock_wait_seconds}, lock_wait_timeout = {lock_wait_seconds}"
        );
        connection.until(deadline, |connection| {
            connection.execute(&settings)?;
            // The server's `init_connect` may have left a transaction open.
            match connection.end_transaction("ROLLBACK") {
                // Vitess lacks `AND NO CHAIN NO RELEASE`, so `completion_type` is set to the same effect.
                Err(failure) if failure.code.is_some() => {
                    connection.execute("SET completion_type = 'NO_CHAIN'")?;
                    connection.ending = "";
                    Ok(connection.end_transaction("ROLLBACK")?)
                }
                outcome => Ok(outcome?),
            }
        })?;
        Ok(connection)
    }

    pub fn begin_transaction(&mut self) -> Result<(), Failure> {
        if !self.has_idle_limit {
            self.execute(&format!("SET wait_timeout = {IDLE_TRANSACTION_SECONDS}"))?;
            self.has_idle_limit = true;
        }
        self.execute("BEGIN").map(drop)
    }

    /// `verb` is `COMMIT` or `ROLLBACK`.
    pub fn end_transaction(&mut self, verb: &str) -> Result<(), Failure> {
        self.execute(&format!("{verb}{}", self.ending)).map(drop)
    }

    /// Runs `work`, whose statements all end by `deadline`, however slowly their replies trickle in.
    pub fn until<T>(&mut self, deadline: Instant, work: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.deadline = deadline;
        let _alarm = self.watch.stop_reads_at(deadline);
        work(self)
    }

    pub fn execute(&mut self, statement: &str) -> Result<Reply, Failure> {
        self.send(statement, |conn, statement| {
            conn.query_drop(statement)?;
            Ok(Reply { rows: conn.affected_rows(), insert_id: conn.last_insert_id() })
        })
    }

    /// Runs a query. A proxy such as ProxySQL sends one that begins with `SELECT` to a replica, unless it ends
    /// in `FOR UPDATE`. So callers put a `SELECT` without that ending in parentheses, which sends it to the
    /// primary.
    pub fn rows<T: FromRow + Send + 'static>(&mut self, statement: &str) -> Result<Vec<T>, Failure> {
        self.send(statement, |conn, statement| conn.query_opt(statement)?.into_iter().map(|row| Ok(row?)).collect())
    }

    /// The rows of a query that the server or the account may not support: `None` if it is refused.
    pub fn rows_if_allowed<T: FromRow + Send + 'static>(&mut self, statement: &str) -> Result<Option<Vec<T>>> {
        match self.rows(statement) {
            Err(failure) if failure.code.is_some() => Ok(None),
            rows => Ok(Some(rows?)),
        }
    }

    pub fn require_writable(&mut self) -> Result<()> {
        // FOR UPDATE locks nothing here. It keeps a proxy from sending the query to a replica.
        let writable: Vec<bool> = self.rows(&format!("SELECT {IS_WRITABLE} FROM DUAL FOR UPDATE"))?;
        if writable == [true] { Ok(()) } else { Err(read_only()) }
    }

    /// The connection's ID in the server's process list, if a statement may still be running there.
    pub fn id_if_unanswered(&self) -> Option<u32> {
        self.unanswered.then_some(self.id)
    }

    fn send<T: Send + 'static>(&mut self, statement: &str, query: Query<T>) -> Result<T, Failure> {
        time_left(self.deadline).and_then(|left| self.watch.set_timeout(left)).map_err(mysql::Error::from)?;
        let outcome = match &mut self.conn {
            Some(conn) if SocketWatch::SEES_INSIDE => query(conn, statement),
            _ => self.send_in_background(statement.to_owned(), query),
        };
        self.unanswered = !matches!(outcome, Ok(_) | Err(mysql::Error::MySqlError(_)));
        match time_left(self.deadline) {
            // To the crate, a read that the alarm stopped looks like a server that hung up.
            Err(timed_out) if self.unanswered => Err(mysql::Error::from(timed_out).into()),
            _ => Ok(outcome?),
        }
    }

    /// Runs the statement on a thread that can be left behind. This is for Windows, where the crate hides its
    /// socket, so that nothing can stop its reads at the deadline.
    fn send_in_background<T: Send + 'static>(&mut self, statement: String, query: Query<T>) -> mysql::Result<T> {
        let mut conn = self.conn.take().ok_or(io::Error::from(io::ErrorKind::TimedOut))?;
        let call =
            BackgroundCall::start("idgen-query", self.deadline, move || Ok((query(&mut conn, &statement), conn)))?;
        let (outcome, conn) = call.outcome()?;
        self.conn = Some(conn);
        outcome
    }
}

impl pool::Connection for Connection {
    fn watch(&self) -> &SocketWatch {
        &self.watch
    }
}
