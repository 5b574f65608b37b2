//! ZooKeeper: each mark is a node of 8 bytes, big-endian, as Curator's `DistributedAtomicLong` keeps it.

mod batch;
mod codes;
mod login;
mod nodes;
mod session;
mod url;
mod wire;

use std::cell::Cell;
use std::sync::atomic::AtomicUsize;
use std::time::Instant;

use super::escape::{escape, unescape};
use super::net::{first_that_answers, time_per_server};
use super::pool::Pool;
use super::{Marks, Risk, Store, corrupt, unknown_sequence};
use crate::config::{Address, Url};
use crate::error::{Error, Result, Scope};
use crate::lease::{Claim, Lease, MAX_ID};
use login::Login;
use nodes::{Access, BATCH_SIZE, Node, Put};
use session::{ClosingBudget, Session};

/// No sequence's node has this name, because `escape` leaves no bare `%`.
const TRIAL_NODE: &str = "%trial";

struct ZooKeeper {
    servers: Vec<Address>,
    /// The index of the one that answered last.
    first_to_try: AtomicUsize,
    login: Login,
    /// The URL's path, under which each sequence has a node.
    root: String,
    /// Whether other programs take the number in a node as their next ID.
    holds_next: bool,
    closing_budget: ClosingBudget,
    pool: Pool<Address, Session>,
    label: String,
}

pub fn open(url: &Url) -> Result<Box<dyn Store>> {
    let url::Options { servers, login, root, holds_next } = url::read(url)?;
    Ok(Box::new(ZooKeeper {
        servers,
        first_to_try: AtomicUsize::new(0),
        login,
        root,
        holds_next,
        closing_budget: ClosingBudget::default(),
        pool: Pool::new(url)?,
        label: url.to_string(),
    }))
}

impl ZooKeeper {
    /// Runs `work` on a session. If it breaks off on one server, it is started anew on the next.
    fn connected<T>(&self, deadline: Instant, work: impl Fn(&mut Session, Instant) -> Result<T>) -> Result<T> {
        // A server that is starting up may leave a new connection unanswered for ever. So opening a
        // session gets only part of the time, even with one server, which leaves room for a retry.
        let to_open = time_per_server(deadline);
        self.closing_budget.renew();
        let outcome = first_that_answers(&self.servers, &self.first_to_try, deadline, |server, deadline| {
            let open = || {
                let deadline = deadline.min(Instant::now() + to_open);
                self.login.open(server, &self.root, &self.closing_budget, deadline)
            };
            // A session keeps the password that it began with. If it is denied access and the password may have
            // changed, it is dropped, and the work is tried once more on a new session.
            let is_outdated = Cell::new(false);
            let outcome = self.pool.with(server, deadline, open, |session| {
                let outcome = work(session, deadline);
                is_outdated.set(self.login.may_have_changed(session));
                if is_outdated.get() {
                    Err(Error::unavailable("the session's password is out of date"))
                } else {
                    outcome
                }
            });
            if is_outdated.get() {
                self.pool.with(server, deadline, open, |session| work(session, deadline))
            } else {
                outcome
            }
        });
        outcome.map_err(|error| error.at(&self.label))
    }

    fn path_of(&self, name: &str) -> String {
        format!("{}/{}", self.root, escape(name))
    }

    fn names(&self, session: &mut Session, deadline: Instant) -> Result<Vec<String>> {
        Ok(session.children(&self.root, deadline)?.iter().filter_map(|child| unescape(child)).collect())
    }

    /// The root and the nodes above it that do not exist, from the top down. Those above are to be
    /// open to anyone, since other programs may live under them too.
    fn missing_parents(&self, session: &mut Session, deadline: Instant) -> Result<Vec<(&str, Access)>> {
        let (mut path, mut missing) = (self.root.as_str(), Vec::new());
        while !path.is_empty() && session.get(path, deadline)?.is_none() {
            missing.insert(0, (path, if path == self.root { Access::Owner } else { Access::Anyone }));
            path = path.rsplit_once('/').map_or("", |(parent, _)| parent);
        }
        Ok(missing)
    }

    fn create_parents(&self, session: &mut Session, deadline: Instant) -> Result<()> {
        let parents = self.missing_parents(session, deadline)?;
        parents.into_iter().try_for_each(|(parent, access)| session.create(parent, &[], access, deadline).map(drop))
    }

    /// Works out the claim from its node as it was read. Returns the start of the lease, and the write that is
    /// needed, if any.
    fn plan<'a>(&self, claim: &Claim<'_>, path: &'a str, node: Option<&Node>) -> Result<(u64, Option<Put<'a>>)> {
        let mark = node.map(|node| mark_in(node, path)).transpose()?;
        let version = node.map(|node| node.version);
        if version == Some(-1) {
            // In a write, -1 means "any version". The write could then undo another client's.
            return Err(corrupt(format_args!("the version of {path} has wrapped around")));
        }
        let lease = claim.lease_from(mark.unwrap_or(0));
        let number = self.number_after(claim, lease);
        Ok((lease.start, (Some(number) != mark).then_some(Put { path, number, version })))
    }

    /// The number that a node must hold after `claim` has got `lease`.
    fn number_after(&self, claim: &Claim<'_>, lease: Lease) -> u64 {
        let is_in_use = !lease.is_empty() || (lease.end == claim.floor && claim.floor > 0);
        // Other programs hand out the stored number itself, so it must be above the lease and the floor.
        // They read none of the library's own marks, where a fingerprint or a slot's end must be exact.
        let holds_next = self.holds_next && !claim.role.is_own();
        if holds_next && is_in_use { MAX_ID.min(lease.end + 1) } else { lease.end }
    }
}

impl Store for ZooKeeper {
    /// Reads the node, and writes it back on condition that its version is the same.
    ///
    /// A server may be behind its leader, so the read may be stale. The write then fails on the version.
    /// A claim that needs no write has no such check, so it has the server catch up and reads again.
    fn claim(&self, claim: &Claim<'_>, deadline: Instant) -> Result<u64> {
        let path = self.path_of(claim.name);
        self.connected(deadline, |session, deadline| {
            let mut caught_up = false;
            loop {
                let node = session.get(&path, deadline)?;
                match self.plan(claim, &path, node.as_ref())? {
                    _ if node.is_none() && !claim.create && caught_up => return Err(unknown_sequence()),
                    _ if node.is_none() && !claim.create => caught_up = session.sync(&path, deadline).map(|()| true)?,
                    (start, None) if caught_up => return Ok(start),
                    // A trial write goes through the leader, so the server catches up. It also fails on a
                    // node that we may not write, which `idgen check` needs to see.
                    (_, None) => caught_up = session.try_set(&path, deadline).map(|()| true)?,
                    (start, Some(put)) => {
                        if session.put(put, deadline)? {
                            self.login.note_access(&path);
                            return Ok(start);
                        } else if node.is_none() {
                            self.create_parents(session, deadline)?;
                        }
                    }
                }
            }
        })
    }

    fn read_each(&self, claims: &[Claim<'_>], deadline: Instant) -> Result<Vec<Result<Option<u64>>>> {
        self.in_batches(claims, deadline, Self::read_batch)
    }

    fn raise_each(&self, claims: &[Claim<'_>], deadline: Instant) -> Result<Vec<Result<()>>> {
        self.in_batches(claims, deadline, Self::raise_batch)
    }

    /// ZooKeeper has no request for its time, so this reads the timestamp of a trial write.
    fn unix_ms(&self, deadline: Instant) -> Result<Option<u64>> {
        self.connected(deadline, |session, deadline| {
            let parents = match self.missing_parents(session, deadline) {
                Err(error) if error.scope() == Scope::Name => return Ok(None),
                parents => parents?,
            };
            session.time_of_a_write(&parents, &format!("{}/{TRIAL_NODE}", self.root), deadline)
        })
    }

    fn probe(&self, deadline: Instant) -> Result<()> {
        let root = self.connected(deadline, |session, deadline| session.get(&self.root, deadline).map(drop));
        // A refused node usually affects one name. This one is the root, so the login is wrong for all.
        root.map_err(|error| if error.scope() == Scope::Name { error.with_scope(Scope::Store) } else { error })
    }

    fn describe(&self) -> String {
        self.label.clone()
    }

    fn is_shared(&self) -> bool {
        self.holds_next || self.root == "/cosid"
    }

    fn marks(&self, deadline: Instant) -> Result<Marks> {
        self.connected(deadline, |session, deadline| {
            let mut marks = Marks::new();
            session.sync(&self.root, deadline)?;
            for names in self.names(session, deadline)?.chunks(BATCH_SIZE) {
                let paths: Vec<String> = names.iter().map(|name| self.path_of(name)).collect();
                let paths = Vec::from_iter(paths.iter().map(String::as_str));
                for ((name, path), node) in names.iter().zip(&paths).zip(session.get_all(&paths, deadline)?) {
                    match node.transpose().map(|node| mark_in(&node?, path)) {
                        Some(Err(error)) if error.scope() != Scope::Name => return Err(error),
                        Some(mark) => drop(marks.insert(name.clone(), mark)),
                        None => {}
                    }
                }
            }
            Ok(marks)
        })
    }

    fn inspect(&self, deadline: Instant) -> Result<Vec<Risk>> {
        self.probe(deadline)?;
        self.connected(deadline, |session, deadline| {
            let parents = self.missing_parents(session, deadline)?;
            match session.try_create(&parents, &format!("{}/{TRIAL_NODE}", self.root), deadline) {
                Ok(()) => Ok(Vec::new()),
                Err(error) if error.scope() == Scope::Connection => Err(error),
                Err(error) => {
                    Ok(vec![Risk::of_failed_trial("it cannot create a sequence", &error, "see the server's log")])
                }
            }
        })
    }

    fn maintain(&self, _deadline: Instant) {
        self.closing_budget.renew();
        self.pool.trim();
    }

    fn disconnect(&self) {
        self.closing_budget.renew();
        self.pool.clear();
    }
}

/// The mark that a node holds. A node without data counts as 0, as it does for Curator.
fn mark_in(node: &Node, path: &str) -> Result<u64> {
    let mark = if node.data.is_empty() { Some(0) } else { node.data[..].try_into().ok().map(u64::from_be_bytes) };
    mark.filter(|&mark| mark <= MAX_ID)
        .ok_or_else(|| corrupt(format_args!("{path} does not hold 8 bytes from 0 to 2^63-1")))
}
