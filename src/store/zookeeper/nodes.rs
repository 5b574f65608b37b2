//! The few requests about nodes that a counter needs.

use std::time::Instant;

use super::codes::{BAD_VERSION, NO_NODE, NODE_EXISTS, OK, error_for};
use super::session::{Answer, Session};
use super::wire::{Reply, Request, not_zookeeper};
use crate::error::{Result, Scope};

const CREATE: i32 = 1;
const DELETE: i32 = 2;
const GET_DATA: i32 = 4;
const SET_DATA: i32 = 5;
const GET_CHILDREN: i32 = 8;
const SYNC: i32 = 9;
const CHECK: i32 = 13;
const MULTI: i32 = 14;
/// In a transaction, the type of the closing entry, and of every result once a step has failed.
const NO_OPERATION: i32 = -1;

const ALL_PERMISSIONS: i32 = 31;
const PERSISTENT: i32 = 0;
/// A version that makes a trial write fail. It cannot be 0, which a new node has, or -1, which means "any".
const WRONG_VERSION: i32 = -2;
const ANY_VERSION: i32 = -1;

/// Requests to send at once. A server stops reading from its clients when 1000 are waiting.
pub const BATCH_SIZE: usize = 250;

pub struct Node {
    pub data: Vec<u8>,
    pub version: i32,
}

/// A conditional write of `number`. It succeeds only if the node is at `version`, or is missing if that is
/// `None`.
pub struct Put<'a> {
    pub path: &'a str,
    pub number: u64,
    pub version: Option<i32>,
}

/// Who may use a new node.
#[derive(Clone, Copy, PartialEq)]
pub enum Access {
    Anyone,
    /// The session's login alone, or anyone if it has none.
    Owner,
}

impl Session {
    pub fn get(&mut self, path: &str, deadline: Instant) -> Result<Option<Node>> {
        node_in(self.call(GET_DATA, read_request(path), deadline)?, path)
    }

    /// Gives nodes that are no older than the call, even if this server is behind its leader.
    ///
    /// The reads follow a transaction on `root` that is made to fail. Unlike a sync, it needs a majority
    /// of the servers, so a leader that has been replaced without knowing it cannot answer.
    pub fn get_all_fresh(
        &mut self,
        root: &str,
        paths: &[&str],
        deadline: Instant,
    ) -> Result<Vec<Result<Option<Node>>>> {
        let check = |version| (CHECK, Request::default().bytes(root).int(version));
        let trial = transaction([WRONG_VERSION, WRONG_VERSION - 1].into_iter().map(check));
        let reads = paths.iter().map(|path| (GET_DATA, read_request(path)));
        let mut answers = self.call_all([(MULTI, trial)].into_iter().chain(reads), deadline)?;
        match trial_outcome(answers.remove(0), root) {
            // A refusal by the root's ACL has been through the leader too.
            Err(error) if error.scope() != Scope::Name => Err(error),
            _ => Ok(nodes_in(answers, paths)),
        }
    }

    pub fn get_all(&mut self, paths: &[&str], deadline: Instant) -> Result<Vec<Result<Option<Node>>>> {
        Ok(nodes_in(self.call_all(paths.iter().map(|path| (GET_DATA, read_request(path))), deadline)?, paths))
    }

    /// Gives false for a node that is not as it was read, or whose parent is missing.
    pub fn put_all(&mut self, puts: &[Put<'_>], deadline: Instant) -> Result<Vec<Result<bool>>> {
        let request = |put: &Put<'_>| match put.version {
            Some(version) => (SET_DATA, set_request(put.path, &put.number.to_be_bytes(), version)),
            None => (CREATE, self.create_request(put.path, &put.number.to_be_bytes(), Access::Owner)),
        };
        let answers = self.call_all(Vec::from_iter(puts.iter().map(request)), deadline)?;
        let was_put = |(answer, put): (_, &Put<'_>)| {
            Ok(body_of(answer, put.path, &[BAD_VERSION, NO_NODE, NODE_EXISTS])?.is_some())
        };
        Ok(answers.into_iter().zip(puts).map(was_put).collect())
    }

    pub fn put(&mut self, put: Put<'_>, deadline: Instant) -> Result<bool> {
        self.put_all(&[put], deadline)?.pop().ok_or_else(not_zookeeper)?
    }

    /// False if the node exists or its parent does not.
    pub fn create(&mut self, path: &str, data: &[u8], access: Access, deadline: Instant) -> Result<bool> {
        let answer = self.call(CREATE, self.create_request(path, data, access), deadline)?;
        Ok(body_of(answer, path, &[NODE_EXISTS, NO_NODE])?.is_some())
    }

    pub fn children(&mut self, path: &str, deadline: Instant) -> Result<Vec<String>> {
        let answer = self.call(GET_CHILDREN, read_request(path), deadline)?;
        let Some(mut reply) = body_of(answer, path, &[NO_NODE])? else { return Ok(Vec::new()) };
        (0..reply.int()?).map(|_| Ok(String::from_utf8_lossy(&reply.bytes()?).into_owned())).collect()
    }

    /// Has this server catch up with the leader.
    pub fn sync(&mut self, path: &str, deadline: Instant) -> Result<()> {
        body_of(self.call(SYNC, Request::default().bytes(path), deadline)?, path, &[]).map(drop)
    }

    /// Finds out if `parents`, and then the mark at `path`, could be created. They are created in a
    /// transaction whose last step must fail, so the server checks everything and keeps nothing.
    pub fn try_create(&mut self, parents: &[(&str, Access)], path: &str, deadline: Instant) -> Result<()> {
        let mark = 0u64.to_be_bytes();
        let parents = parents.iter().map(|&(parent, access)| (CREATE, self.create_request(parent, &[], access)));
        let last_steps = [
            (CREATE, self.create_request(path, &mark, Access::Owner)),
            (SET_DATA, set_request(path, &mark, WRONG_VERSION)),
        ];
        let request = transaction(parents.chain(last_steps));
        trial_outcome(self.call(MULTI, request, deadline)?, path)
    }

    /// Finds out if the node could be written; the server checks the ACL before the version. The
    /// write is in a transaction twice, so that it fails even on a node that has that very version.
    pub fn try_set(&mut self, path: &str, deadline: Instant) -> Result<()> {
        let request = transaction(std::iter::repeat_n((SET_DATA, set_request(path, &[], WRONG_VERSION)), 2));
        trial_outcome(self.call(MULTI, request, deadline)?, path)
    }

    /// The leader's time in milliseconds, or `None` if the steps that show it are refused. One transaction
    /// creates `parents` and the node at `path`, writes to that node, and deletes them all.
    pub fn time_of_a_write(
        &mut self,
        parents: &[(&str, Access)],
        path: &str,
        deadline: Instant,
    ) -> Result<Option<u64>> {
        let nodes = || parents.iter().copied().chain([(path, Access::Owner)]);
        let creations = nodes().map(|(path, access)| (CREATE, self.create_request(path, &[], access)));
        let deletions = nodes().rev().map(|(path, _)| (DELETE, Request::default().bytes(path).int(ANY_VERSION)));
        let request = transaction(creations.chain([(SET_DATA, set_request(path, &[], ANY_VERSION))]).chain(deletions));
        let mut results = match body_of(self.call(MULTI, request, deadline)?, path, &[]) {
            Err(error) if error.scope() == Scope::Name => return Ok(None),
            results => results?.ok_or_else(not_zookeeper)?,
        };
        loop {
            match (results.int()?, results.flag()?, results.int()?).0 {
                CREATE => drop(results.bytes()?),
                SET_DATA => {
                    // Two zxids and the time of creation come before the time of the write.
                    results.raw(24)?;
                    return Ok(results.long()?.try_into().ok());
                }
                _ => return Ok(None),
            }
        }
    }

    fn create_request(&self, path: &str, data: &[u8], access: Access) -> Request {
        let (scheme, id) = if access == Access::Owner && self.has_login { ("auth", "") } else { ("world", "anyone") };
        let acl = Request::default().int(1).int(ALL_PERMISSIONS).bytes(scheme).bytes(id);
        Request::default().bytes(path).bytes(data).raw(&acl.0).int(PERSISTENT)
    }
}

/// The flag says that no watch is wanted.
fn read_request(path: &str) -> Request {
    Request::default().bytes(path).flag(false)
}

fn set_request(path: &str, data: &[u8], version: i32) -> Request {
    Request::default().bytes(path).bytes(data).int(version)
}

/// Each step follows a header of its type, whether the list has ended, and an unused error code.
fn transaction(steps: impl Iterator<Item = (i32, Request)>) -> Request {
    let add = |list: Request, (operation, body): (i32, Request)| list.int(operation).flag(false).int(-1).raw(&body.0);
    steps.fold(Request::default(), add).int(NO_OPERATION).flag(true).int(-1)
}

/// Reads the outcome of a trial transaction, which is built to fail. The trial has passed if its first failure
/// is the planned one, or comes from a race with another client.
fn trial_outcome(answer: Answer, path: &str) -> Result<()> {
    let mut results = body_of(answer, path, &[])?.ok_or_else(not_zookeeper)?;
    loop {
        let (operation, has_ended, _code) = (results.int()?, results.flag()?, results.int()?);
        if operation != NO_OPERATION || has_ended {
            return Err(not_zookeeper());
        }
        match results.int()? {
            OK => {}
            BAD_VERSION | NO_NODE | NODE_EXISTS => return Ok(()),
            code => return Err(error_for(code, path)),
        }
    }
}

/// `None` if the server answered with one of the `expected` error codes.
fn body_of(answer: Answer, path: &str, expected: &[i32]) -> Result<Option<Reply>> {
    match answer.code {
        OK => Ok(Some(answer.body)),
        code if expected.contains(&code) => Ok(None),
        code => Err(error_for(code, path)),
    }
}

fn nodes_in(answers: Vec<Answer>, paths: &[&str]) -> Vec<Result<Option<Node>>> {
    answers.into_iter().zip(paths).map(|(answer, path)| node_in(answer, path)).collect()
}

fn node_in(answer: Answer, path: &str) -> Result<Option<Node>> {
    let Some(mut reply) = body_of(answer, path, &[NO_NODE])? else { return Ok(None) };
    let data = reply.bytes()?;
    // Two zxids and two times come before the version.
    reply.raw(32)?;
    Ok(Some(Node { data, version: reply.int()? }))
}
