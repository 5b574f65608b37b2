//! A store's connections in one process: how many may be open, and how long an idle one is kept.

use std::sync::Arc;
use std::time::{Duration, Instant};

use crate::config::Url;
use crate::error::{Error, Result, Scope};
use crate::os::sync::{Condvar, Mutex, lock, wait};
use crate::os::{PerProcess, SocketWatch};

/// The URL parameter that caps a pool. Every store that has one accepts it.
pub const MAX_CONNECTIONS: &str = "max_connections";
const DEFAULT_MAX_CONNECTIONS: usize = 32;
const IDLE_SLOTS: usize = 6;
/// Leases are usually minutes apart, so a connection is kept only for a burst of them. That leaves the server's
/// connections to other clients, and no connection is idle for long enough that a firewall drops it.
const LONGEST_IDLE: Duration = Duration::from_secs(2);
/// A connection is closed after this many uses. The mysql crate gives each 8 MiB of buffers and touches
/// a little more of them with every query, so one that is kept for long takes up all of that memory.
const MOST_USES: u32 = 500;

pub trait Connection: Send {
    fn watch(&self) -> &SocketWatch;
}

/// Connections to the servers of one store. `K` tells the servers apart.
pub struct Pool<K, C: Connection> {
    max_connections: usize,
    state: PerProcess<State<K, C>>,
}

struct State<K, C: Connection> {
    /// Only `try_lock` is used: no thread sleeps in parking_lot, whose table of sleepers a fork breaks.
    idle: [parking_lot::Mutex<Option<Pooled<K, C>>>; IDLE_SLOTS],
    usage: Arc<Usage>,
}

#[derive(Default)]
struct Usage {
    counts: Mutex<Counts>,
    freed: Condvar,
}

#[derive(Default)]
struct Counts {
    /// Connections that are in use, idle or being made.
    open: usize,
    /// How often a connection has been closed or put back. A thread compares it before it waits, in
    /// case one was freed while it was searching.
    times_freed: u64,
}

impl Usage {
    fn note_freed(&self, closed: bool) {
        let mut counts = lock(&self.counts);
        counts.open -= usize::from(closed);
        counts.times_freed += 1;
        self.freed.notify_one();
    }
}

/// A connection, or the right to open one. It counts towards `max_connections` until it is dropped.
struct Pooled<K, C: Connection> {
    server: K,
    /// `None` until the server has been reached.
    connection: Option<C>,
    last_used: Instant,
    uses: u32,
    usage: Arc<Usage>,
}

impl<K, C: Connection> Pooled<K, C> {
    fn is_expired(&self) -> bool {
        self.uses >= MOST_USES || self.last_used.elapsed() >= LONGEST_IDLE
    }

    fn is_reusable(&self) -> bool {
        let is_sound = |connection: &C| connection.watch().is_ours() && connection.watch().is_quiet();
        !self.is_expired() && self.connection.as_ref().is_some_and(is_sound)
    }
}

impl<K, C: Connection> Drop for Pooled<K, C> {
    fn drop(&mut self) {
        match self.connection.take() {
            // The host closed the descriptor, and its number may be one of the host's files by now.
            Some(connection) if !connection.watch().is_ours() => std::mem::forget(connection),
            connection => drop(connection),
        }
        self.usage.note_freed(true);
    }
}

impl<K: PartialEq + Clone, C: Connection> Pool<K, C> {
    pub fn new(url: &Url) -> Result<Self> {
        let max_connections = url.parameter(MAX_CONNECTIONS).map_or(Ok(DEFAULT_MAX_CONNECTIONS), |text| {
            let wrong = || Error::config(format_args!("{MAX_CONNECTIONS} must be a whole number above 0"));
            text.parse().ok().filter(|&most| most > 0).ok_or_else(wrong)
        })?;
        Ok(Self { max_connections, state: PerProcess::default() })
    }

    /// Runs `work` on a connection to `server`. A failure to connect has the scope `Store`.
    ///
    /// The connection is used again unless `work` fails with a scope wider than `Name`. Then it is
    /// dropped, so that a late reply can never be taken for the answer to a later request.
    pub fn with<T>(
        &self,
        server: &K,
        deadline: Instant,
        connect: impl FnOnce() -> Result<C>,
        work: impl FnOnce(&mut C) -> Result<T>,
    ) -> Result<T> {
        let mut pooled = self.take(server, deadline)?;
        let outcome = work(match &mut pooled.connection {
            Some(connection) => connection,
            none => none.insert(connect().map_err(|error| error.with_scope(Scope::Store))?),
        });
        match &outcome {
            // What broke this one has probably broken the idle ones too.
            Err(error) if error.scope() != Scope::Name => self.close_where(|idle| idle.server == *server),
            _ => self.put_back(pooled),
        }
        outcome
    }

    /// Closes the connections that have been idle for too long.
    pub fn trim(&self) {
        self.close_where(Pooled::is_expired);
    }

    /// Closes every idle connection.
    pub fn clear(&self) {
        self.close_where(|_| true);
    }

    fn state(&self) -> &State<K, C> {
        self.state.get_or_make(|| State { idle: Default::default(), usage: Arc::default() })
    }

    fn slots(&self) -> impl Iterator<Item = parking_lot::MutexGuard<'_, Option<Pooled<K, C>>>> {
        self.state().idle.iter().filter_map(parking_lot::Mutex::try_lock)
    }

    /// An idle connection, or else the right to open a new one. Waits while `max_connections` are in use.
    fn take(&self, server: &K, deadline: Instant) -> Result<Pooled<K, C>> {
        let usage = &self.state().usage;
        loop {
            let times_freed = lock(&usage.counts).times_freed;
            // The search always starts at the first slot. Under a small load the later ones thus go
            // unused, and their connections expire.
            let idle = self.slots().find_map(|mut slot| slot.take_if(|idle| idle.server == *server));
            if let Some(idle) = idle.filter(Pooled::is_reusable) {
                return Ok(idle);
            }
            if lock(&usage.counts).open >= self.max_connections {
                self.close_where(|idle| idle.server != *server);
            }
            let mut counts = lock(&usage.counts);
            if counts.open < self.max_connections {
                counts.open += 1;
                let (server, usage) = (server.clone(), usage.clone());
                return Ok(Pooled { server, connection: None, last_used: Instant::now(), uses: 0, usage });
            }
            let left = deadline.saturating_duration_since(Instant::now());
            if left.is_zero() {
                let cause = format!("all {} connections stayed in use", self.max_connections);
                return Err(Error::unavailable(cause).with_fix(format_args!("raise ?{MAX_CONNECTIONS}=")));
            }
            if counts.times_freed == times_freed {
                // The wait is short, since the search above may have missed an idle connection: it skips a slot
                // that another thread is looking at.
                drop(wait(&usage.freed, counts, left.min(Duration::from_millis(10))));
            }
        }
    }

    /// Keeps a connection for reuse. If all slots are full it replaces the oldest, so that connections
    /// to servers that are gone cannot occupy them all.
    fn put_back(&self, mut pooled: Pooled<K, C>) {
        (pooled.last_used, pooled.uses) = (Instant::now(), pooled.uses + 1);
        if let Some(mut slot) = self.slots().min_by_key(|slot| slot.as_ref().map(|idle| idle.last_used)) {
            *slot = Some(pooled);
        }
        self.state().usage.note_freed(false);
    }

    fn close_where(&self, should_close: impl Fn(&Pooled<K, C>) -> bool) {
        self.slots().for_each(|mut slot| drop(slot.take_if(|idle| should_close(idle))));
    }
}
