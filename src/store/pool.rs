//! Keeps a few idle connections per process, and hands out only those that are still good.

use std::time::{Duration, Instant};

use parking_lot::Mutex;

use super::net::share_of;
use crate::error::{ErrorKind, Result};
use crate::os::{PerProcess, SocketWatch};

const SLOTS: usize = 6;
/// A firewall may have forgotten a connection that was idle this long, and would say nothing.
const PING_AFTER: Duration = Duration::from_secs(3);
/// The mysql crate walks through 8 MiB of buffers per connection, which only then become resident.
const MOST_USES: u32 = 500;

pub trait Connection: Send {
    fn watch(&self) -> &SocketWatch;
    fn ping(&mut self, deadline: Instant) -> Result<()>;
}

/// Only `try_lock` is used: no thread sleeps in parking_lot, whose table of sleepers a fork breaks.
pub struct Pool<K, C: Connection> {
    slots: PerProcess<[Slot<K, C>; SLOTS]>,
}

type Slot<K, C> = Mutex<Option<Idle<K, C>>>;

struct Idle<K, C: Connection> {
    server: K,
    /// Always there until dropped.
    connection: Option<C>,
    since: Instant,
    uses: u32,
}

impl<K, C: Connection> Drop for Idle<K, C> {
    fn drop(&mut self) {
        // If the host closed the descriptor, its number may be one of the host's files by now.
        if self.connection.as_ref().is_some_and(|connection| !connection.watch().is_ours()) {
            std::mem::forget(self.connection.take());
        }
    }
}

impl<K, C: Connection> Default for Pool<K, C> {
    fn default() -> Self {
        Self { slots: PerProcess::default() }
    }
}

impl<K: PartialEq + Clone, C: Connection> Pool<K, C> {
    /// Runs `work` on a connection to `server`. After a failure the connection is dropped, so that
    /// a late reply can never be taken for the answer to a later request.
    pub fn with<T>(
        &self,
        server: &K,
        deadline: Instant,
        connect: impl FnOnce() -> Result<C>,
        work: impl FnOnce(&mut C) -> Result<T>,
    ) -> Result<T> {
        let (mut connection, uses) = self.take(server, deadline).map_or_else(|| connect().map(|new| (new, 0)), Ok)?;
        let outcome = work(&mut connection);
        let idle = Idle { server: server.clone(), connection: Some(connection), since: Instant::now(), uses: uses + 1 };
        match outcome.as_ref().map_err(|error| error.kind()) {
            Ok(_) | Err(ErrorKind::UnknownSequence) => self.put(idle),
            // What broke one has probably broken its siblings.
            Err(_) => self.drop_where(|other| other == server),
        }
        outcome
    }

    pub fn clear(&self) {
        self.drop_where(|_| true);
    }

    fn slots(&self) -> impl Iterator<Item = parking_lot::MutexGuard<'_, Option<Idle<K, C>>>> {
        self.slots.get_or_make(Default::default).iter().filter_map(Mutex::try_lock)
    }

    fn take(&self, server: &K, deadline: Instant) -> Option<(C, u32)> {
        let mut idle = self.slots().find_map(|mut slot| slot.take_if(|idle| idle.server == *server))?;
        let connection = idle.connection.as_mut()?;
        let good = idle.uses < MOST_USES
            && connection.watch().is_ours()
            && connection.watch().is_quiet()
            && (idle.since.elapsed() < PING_AFTER || connection.ping(share_of(deadline, 4)).is_ok());
        if good { idle.connection.take().zip(Some(idle.uses)) } else { None }
    }

    /// When all slots are full the oldest goes, so that servers that are gone do not keep them.
    fn put(&self, idle: Idle<K, C>) {
        let oldest = self.slots().min_by_key(|slot| slot.as_ref().map(|idle| idle.since));
        if let Some(mut slot) = oldest {
            *slot = Some(idle);
        }
    }

    fn drop_where(&self, doomed: impl Fn(&K) -> bool) {
        self.slots().for_each(|mut slot| drop(slot.take_if(|idle| doomed(&idle.server))));
    }
}
