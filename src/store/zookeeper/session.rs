//! A ZooKeeper session on one blocking socket: opening it, exchanging requests, and closing it.
//!
//! The async client crates share one reactor thread and one epoll descriptor per process, neither
//! of which survives a fork. idgen sets no watches and makes no ephemeral nodes, so a session holds
//! nothing of value: one that has expired or broken is simply replaced.

use std::io::{self, Read, Write};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::{Duration, Instant};

use super::codes::{self, NO_ACCESS, OK};
use super::wire::{Reply, Request, not_zookeeper};
use crate::config::Address;
use crate::error::{Error, Result};
use crate::os::SocketWatch;
use crate::store::net::{Link, handshake_error, io_error};
use crate::store::pool;

const SESSION_TIMEOUT_MS: i32 = 30_000;
const ANSWER_HEADER_BYTES: usize = 16;
const LARGEST_REPLY: usize = 64 << 20;
const LONGEST_CLOSING: Duration = Duration::from_millis(250);

const CLOSE_SESSION: i32 = -11;
const AUTH: i32 = 100;
const AUTH_XID: i32 = -4;

/// Bounds the total time that a store's sessions wait for their servers to confirm a close. `disconnect`
/// drops several in a row on the host's thread, so a limit for each would add up.
#[derive(Clone, Default)]
pub struct ClosingBudget {
    spent_micros: Arc<AtomicU64>,
}

impl ClosingBudget {
    pub fn renew(&self) {
        self.spent_micros.store(0, Relaxed);
    }

    fn spend(&self, wait_until: impl FnOnce(Instant)) {
        let (began, spent) = (Instant::now(), Duration::from_micros(self.spent_micros.load(Relaxed)));
        wait_until(began + LONGEST_CLOSING.saturating_sub(spent));
        self.spent_micros.fetch_add(began.elapsed().as_micros() as u64, Relaxed);
    }
}

/// The server's answer to one request.
pub struct Answer {
    pub code: i32,
    pub body: Reply,
}

pub struct Session {
    link: Link,
    /// The number of the last request, which its answer repeats.
    last_xid: i32,
    pub has_login: bool,
    /// Whether a node's ACL has refused any of its requests.
    pub was_denied: bool,
    /// Whether the session is open and every request has been answered.
    is_between_requests: bool,
    closing_budget: ClosingBudget,
}

impl Session {
    /// `digest` is `user:password`.
    pub fn open(address: &Address, digest: Option<&str>, closing: &ClosingBudget, deadline: Instant) -> Result<Self> {
        let mut session = Self {
            link: Link::tcp(address, deadline).map_err(with_advice_if_crowded)?,
            last_xid: 0,
            has_login: digest.is_some(),
            was_denied: false,
            is_between_requests: false,
            closing_budget: closing.clone(),
        };
        session.shake_hands().map_err(with_advice_if_crowded)?;
        if let Some(digest) = digest {
            let login = Request::default().int(0).bytes("digest").bytes(digest);
            match session.call(AUTH, login, deadline)?.code {
                OK => {}
                code => return Err(codes::error_for(code, "/")),
            }
        }
        Ok(session)
    }

    fn shake_hands(&mut self) -> Result<()> {
        // Protocol version, last zxid seen, timeout, session ID and its password.
        let hello = Request::default().int(0).raw(&[0; 8]).int(SESSION_TIMEOUT_MS).raw(&[0; 8]).bytes([0; 16]);
        // The flag says that we accept a read-only server. Without it such a server just hangs up, and
        // the error could not name the cause.
        self.link.write_all(&Request::default().bytes(hello.flag(true).0).0).map_err(handshake_error)?;
        let mut welcome = self.read_frame(handshake_error)?;
        if welcome.0.len() == ANSWER_HEADER_BYTES {
            // A read-only server without local sessions sends an ordinary answer, with its error code.
            let (_xid, _zxid, code) = (welcome.int()?, welcome.raw(8)?, welcome.int()?);
            return Err(codes::error_for(code, "/"));
        }
        let (_version, timeout, _id, _password) = (welcome.int()?, welcome.int()?, welcome.raw(8)?, welcome.bytes()?);
        if timeout <= 0 {
            return Err(Error::unavailable("the server refused a session"));
        }
        self.is_between_requests = true;
        if welcome.flag() == Ok(true) { Err(codes::read_only()) } else { Ok(()) }
    }

    pub fn call(&mut self, operation: i32, body: Request, deadline: Instant) -> Result<Answer> {
        self.call_all([(operation, body)], deadline)?.pop().ok_or_else(not_zookeeper)
    }

    /// Sends the requests, each with its operation, in one write. Returns their answers in order.
    pub fn call_all(
        &mut self,
        requests: impl IntoIterator<Item = (i32, Request)>,
        deadline: Instant,
    ) -> Result<Vec<Answer>> {
        let xids = self.write(requests, deadline).map_err(io_error)?;
        let answers = xids.into_iter().map(|xid| self.read_answer(xid)).collect::<Result<_>>()?;
        self.is_between_requests = true;
        Ok(answers)
    }

    /// Returns the numbers that the answers will carry.
    fn write(&mut self, requests: impl IntoIterator<Item = (i32, Request)>, deadline: Instant) -> io::Result<Vec<i32>> {
        let (mut frames, mut xids) = (Request::default(), Vec::new());
        for (operation, body) in requests {
            self.last_xid = self.last_xid % i32::MAX + 1;
            let xid = if operation == AUTH { AUTH_XID } else { self.last_xid };
            frames = frames.bytes(Request::default().int(xid).int(operation).raw(&body.0).0);
            xids.push(xid);
        }
        (self.link.deadline, self.is_between_requests) = (deadline, false);
        self.link.write_all(&frames.0).map(|()| xids)
    }

    fn read_answer(&mut self, xid: i32) -> Result<Answer> {
        let mut body = self.read_frame(io_error)?;
        let (answered, _zxid, code) = (body.int()?, body.raw(8)?, body.int()?);
        self.was_denied |= code == NO_ACCESS;
        if answered == xid { Ok(Answer { code, body }) } else { Err(not_zookeeper()) }
    }

    fn read_frame(&mut self, failure: fn(io::Error) -> Error) -> Result<Reply> {
        let mut length = [0; 4];
        self.link.read_exact(&mut length).map_err(failure)?;
        let length = Some(u32::from_be_bytes(length) as usize).filter(|&length| length <= LARGEST_REPLY);
        let mut frame = vec![0; length.ok_or_else(not_zookeeper)?];
        self.link.read_exact(&mut frame).map_err(failure)?;
        Ok(Reply(frame.into_iter()))
    }
}

/// A server that is full and a server that has no leader both just hang up, so the advice names both causes.
/// Both are usually transient.
fn with_advice_if_crowded(error: Error) -> Error {
    let fix = "raise the server's maxClientCnxns, or check that its ensemble has a leader";
    if error.is_crowded() { error.with_fix(fix) } else { error }
}

/// The server logs a stack trace for every client that hangs up first, and keeps its session until
/// that expires. So it is asked to close the session, and given a moment to hang up.
impl Drop for Session {
    fn drop(&mut self) {
        // If a request broke off, nothing is sent: the server would read it as the rest of that request.
        if self.is_between_requests
            && self.write([(CLOSE_SESSION, Request::default())], Instant::now() + LONGEST_CLOSING).is_ok()
        {
            self.closing_budget.spend(|deadline| {
                self.link.deadline = deadline;
                let _ = io::copy(&mut self.link, &mut io::sink());
            });
        }
    }
}

impl pool::Connection for Session {
    fn watch(&self) -> &SocketWatch {
        &self.link.watch
    }
}
