//! ZooKeeper: each mark is a node of 8 bytes, big-endian, as Curator's `DistributedAtomicLong` keeps it.

mod session;

use std::sync::atomic::AtomicUsize;
use std::time::Instant;

use super::escape::{escape, unescape};
use super::net::{first_that_answers, turn};
use super::pool::{MAX_CONNECTIONS, Pool};
use super::{Marks, Store, corrupt, unknown_sequence};
use crate::config::{Address, Url};
use crate::error::{Error, Result};
use crate::lease::{Claim, MAX_ID};
use session::Session;

struct ZooKeeper {
    servers: Vec<Address>,
    favourite: AtomicUsize,
    digest: Option<String>,
    root: String,
    pool: Pool<Address, Session>,
    label: String,
}

pub fn open(url: &Url) -> Result<Box<dyn Store>> {
    url.allow_parameters(&[MAX_CONNECTIONS])?;
    let root = url.path.trim_end_matches('/');
    if root.is_empty()
        || root
            .split('/')
            .skip(1)
            .any(|part| part.is_empty() || part.contains(char::is_control) || escape(part) != part.replace('%', "%25"))
    {
        return Err(Error::config("a ZooKeeper URL needs a legal path for its sequences, as in zk://host:2181/idgen"));
    }
    let digest = match (&url.user, &url.password) {
        (Some(user), Some(password)) => Some(format!("{user}:{password}")),
        (None, None) => None,
        _ => {
            return Err(Error::config(
                "a digest login needs a user and a password, as in zk://user:password@host/idgen",
            ));
        }
    };
    let servers = url.addresses(2181)?;
    Ok(Box::new(ZooKeeper {
        servers,
        favourite: AtomicUsize::new(0),
        digest,
        root: root.to_owned(),
        pool: Pool::new(url)?,
        label: url.to_string(),
    }))
}

impl ZooKeeper {
    /// A claim that broke off on one server is abandoned, and made anew on the next.
    fn connected<T>(&self, deadline: Instant, work: impl Fn(&mut Session, Instant) -> Result<T>) -> Result<T> {
        // A server that is starting up may leave a new connection unanswered for ever.
        let to_open = turn(deadline);
        let outcome = first_that_answers(&self.servers, &self.favourite, deadline, |server, deadline| {
            self.pool.with(
                server,
                deadline,
                || Session::open(server, self.digest.as_deref(), deadline.min(Instant::now() + to_open)),
                |session| work(session, deadline),
            )
        });
        outcome.map_err(|error| error.at(&self.label))
    }

    /// Nodes above the root stay open, since other programs may live under them too.
    fn make_root(&self, session: &mut Session, deadline: Instant) -> Result<()> {
        let ends = self.root.match_indices('/').skip(1).map(|(end, _)| end).chain([self.root.len()]);
        let mut missing = Vec::new();
        for path in ends.map(|end| &self.root[..end]).collect::<Vec<_>>().into_iter().rev() {
            if session.get(path, deadline)?.is_some() {
                break;
            }
            missing.push(path);
        }
        missing.into_iter().rev().try_for_each(|path| session.create(path, &[], path == self.root, deadline).map(drop))
    }
}

impl Store for ZooKeeper {
    /// A stale read is harmless: the write that follows it fails on the node's version.
    fn claim(&self, claim: &Claim<'_>, deadline: Instant) -> Result<u64> {
        let path = format!("{}/{}", self.root, escape(claim.name));
        self.connected(deadline, |session, deadline| {
            let mut caught_up = false;
            loop {
                let node = session.get(&path, deadline)?;
                let lease = claim.lease_from(node.as_ref().map_or(Ok(0), |(data, _)| mark_in(data, &path))?);
                let data = lease.end.to_be_bytes();
                match node {
                    // To the server this version means "any", which would make the write blind.
                    Some((_, -1)) => return Err(corrupt(format_args!("the version of {path} has wrapped around"))),
                    Some((_, version)) if session.set(&path, &data, version, deadline)? => return Ok(lease.start),
                    Some(_) => {}
                    None if claim.create && session.create(&path, &data, true, deadline)? => return Ok(lease.start),
                    None if claim.create => self.make_root(session, deadline)?,
                    None if caught_up => return Err(unknown_sequence()),
                    None => caught_up = session.sync(&path, deadline).map(|()| true)?,
                }
            }
        })
    }

    fn probe(&self, deadline: Instant) -> Result<()> {
        self.connected(deadline, |session, deadline| session.get(&self.root, deadline).map(drop))
    }

    fn describe(&self) -> String {
        self.label.clone()
    }

    fn marks(&self, deadline: Instant) -> Result<Marks> {
        self.connected(deadline, |session, deadline| {
            let mut marks = Marks::new();
            session.sync(&self.root, deadline)?;
            for child in session.children(&self.root, deadline)? {
                let path = format!("{}/{child}", self.root);
                if let (Some(name), Some((data, _))) = (unescape(&child), session.get(&path, deadline)?) {
                    marks.insert(name, mark_in(&data, &path));
                }
            }
            Ok(marks)
        })
    }

    fn maintain(&self, _deadline: Instant) {
        self.pool.trim();
    }

    fn disconnect(&self) {
        self.pool.clear();
    }
}

/// Curator reads a node without data as 0.
fn mark_in(data: &[u8], path: &str) -> Result<u64> {
    let mark = if data.is_empty() { Some(0) } else { data.try_into().ok().map(u64::from_be_bytes) };
    mark.filter(|&mark| mark <= MAX_ID)
        .ok_or_else(|| corrupt(format_args!("{path} does not hold 8 bytes from 0 to 2^63-1")))
}
