//! The few ZooKeeper requests that a counter needs, on one blocking socket.
//!
//! The async client crates share one reactor thread and one epoll descriptor per process, neither
//! of which survives a fork. With no watches or ephemeral nodes, a session is worth nothing: one
//! that has expired or broken is simply replaced.

use std::io::{Read, Write};
use std::time::Instant;

use crate::config::Address;
use crate::error::{Error, Result};
use crate::os::SocketWatch;
use crate::store::net::{Link, io_error};
use crate::store::pool;

const SESSION_TIMEOUT_MS: i32 = 30_000;
const LARGEST_REPLY: usize = 64 << 20;
const ALL_PERMISSIONS: i32 = 31;

const CREATE: i32 = 1;
const GET_DATA: i32 = 4;
const SET_DATA: i32 = 5;
const GET_CHILDREN: i32 = 8;
const SYNC: i32 = 9;
const AUTH: i32 = 100;
const AUTH_XID: i32 = -4;

const NO_NODE: i32 = -101;
const NO_AUTH: i32 = -102;
const BAD_VERSION: i32 = -103;
const NODE_EXISTS: i32 = -110;
const AUTH_FAILED: i32 = -115;
const AUTH_REQUIRED: i32 = -124;

#[derive(Default)]
struct Request(Vec<u8>);

impl Request {
    fn raw(mut self, bytes: &[u8]) -> Self {
        self.0.extend(bytes);
        self
    }

    fn int(self, value: i32) -> Self {
        self.raw(&value.to_be_bytes())
    }

    fn bytes(self, bytes: impl AsRef<[u8]>) -> Self {
        self.int(bytes.as_ref().len() as i32).raw(bytes.as_ref())
    }
}

struct Reply(std::vec::IntoIter<u8>);

impl Reply {
    fn raw(&mut self, length: usize) -> Result<Vec<u8>> {
        if self.0.len() < length { Err(not_zookeeper()) } else { Ok(self.0.by_ref().take(length).collect()) }
    }

    fn int(&mut self) -> Result<i32> {
        self.raw(4)?.try_into().map(i32::from_be_bytes).map_err(|_| not_zookeeper())
    }

    /// A length of -1 stands for no data.
    fn bytes(&mut self) -> Result<Vec<u8>> {
        let length = self.int()?;
        self.raw(length.max(0) as usize)
    }
}

fn not_zookeeper() -> Error {
    Error::unavailable("the reply is not in ZooKeeper's protocol; check the port")
}

pub struct Session {
    link: Link,
    last_xid: i32,
    logged_in: bool,
}

impl Session {
    /// `digest` is `user:password`.
    pub fn open(address: &Address, digest: Option<&str>, deadline: Instant) -> Result<Self> {
        let mut session = Self { link: Link::tcp(address, deadline)?, last_xid: 0, logged_in: digest.is_some() };
        // Protocol version, last zxid seen, timeout, session ID, its password, read-only.
        let hello =
            Request::default().int(0).raw(&[0; 8]).int(SESSION_TIMEOUT_MS).raw(&[0; 8]).bytes([0; 16]).raw(&[0]);
        let mut welcome = session.exchange(hello, deadline)?;
        welcome.int()?;
        if welcome.int()? <= 0 {
            return Err(Error::unavailable("the server refused a session"));
        }
        if let Some(digest) = digest {
            session.call(AUTH, Request::default().int(0).bytes("digest").bytes(digest), &[], deadline)?;
        }
        Ok(session)
    }

    /// The node's data and version.
    pub fn get(&mut self, path: &str, deadline: Instant) -> Result<Option<(Vec<u8>, i32)>> {
        let Some(mut reply) = self.call(GET_DATA, Request::default().bytes(path).raw(&[0]), &[NO_NODE], deadline)?
        else {
            return Ok(None);
        };
        let data = reply.bytes()?;
        // Two zxids and two times come before the version.
        reply.raw(32)?;
        Ok(Some((data, reply.int()?)))
    }

    /// False if the node is no longer at `version`.
    pub fn set(&mut self, path: &str, data: &[u8], version: i32, deadline: Instant) -> Result<bool> {
        let request = Request::default().bytes(path).bytes(data).int(version);
        Ok(self.call(SET_DATA, request, &[BAD_VERSION, NO_NODE], deadline)?.is_some())
    }

    /// False if the node exists or its parent does not. A `private` node is only for this login, if
    /// there is one.
    pub fn create(&mut self, path: &str, data: &[u8], private: bool, deadline: Instant) -> Result<bool> {
        let (scheme, id) = if private && self.logged_in { ("auth", "") } else { ("world", "anyone") };
        let request =
            Request::default().bytes(path).bytes(data).int(1).int(ALL_PERMISSIONS).bytes(scheme).bytes(id).int(0);
        Ok(self.call(CREATE, request, &[NODE_EXISTS, NO_NODE], deadline)?.is_some())
    }

    pub fn children(&mut self, path: &str, deadline: Instant) -> Result<Vec<String>> {
        let Some(mut reply) =
            self.call(GET_CHILDREN, Request::default().bytes(path).raw(&[0]), &[NO_NODE], deadline)?
        else {
            return Ok(Vec::new());
        };
        (0..reply.int()?).map(|_| Ok(String::from_utf8_lossy(&reply.bytes()?).into_owned())).collect()
    }

    /// Has this server catch up with the leader.
    pub fn sync(&mut self, path: &str, deadline: Instant) -> Result<()> {
        self.call(SYNC, Request::default().bytes(path), &[], deadline).map(drop)
    }

    /// `None` if the server answers with one of the `expected` error codes.
    fn call(&mut self, operation: i32, body: Request, expected: &[i32], deadline: Instant) -> Result<Option<Reply>> {
        self.last_xid = self.last_xid % i32::MAX + 1;
        let xid = if operation == AUTH { AUTH_XID } else { self.last_xid };
        let mut reply = self.exchange(Request::default().int(xid).int(operation).raw(&body.0), deadline)?;
        let (answered, _zxid, code) = (reply.int()?, reply.raw(8)?, reply.int()?);
        match code {
            NO_AUTH | AUTH_FAILED | AUTH_REQUIRED => {
                Err(Error::config("access was refused; check the user and password against the node's ACL"))
            }
            _ if answered != xid => Err(not_zookeeper()),
            0 => Ok(Some(reply)),
            _ if expected.contains(&code) => Ok(None),
            _ => Err(Error::unavailable(format_args!("ZooKeeper error {code}"))),
        }
    }

    fn exchange(&mut self, request: Request, deadline: Instant) -> Result<Reply> {
        self.link.deadline = deadline;
        let mut length = [0; 4];
        self.link
            .write_all(&Request::default().bytes(request.0).0)
            .and_then(|()| self.link.read_exact(&mut length))
            .map_err(io_error)?;
        let length = Some(u32::from_be_bytes(length) as usize)
            .filter(|&length| length <= LARGEST_REPLY)
            .ok_or_else(not_zookeeper)?;
        let mut reply = vec![0; length];
        self.link.read_exact(&mut reply).map_err(io_error)?;
        Ok(Reply(reply.into_iter()))
    }
}

impl pool::Connection for Session {
    fn watch(&self) -> &SocketWatch {
        &self.link.watch
    }
}
