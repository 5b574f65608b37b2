//! Statements that were given up on, and that the server may still be running.
//!
//! A commit can wait for ever, as a semi-synchronous one does for a lost replica, and hanging up does not end
//! it. Each retry would then waste a lease and leave one more connection stuck. So a claim first asks the
//! server's process list whether earlier statements have ended.
//!
//! They are never killed: behind a proxy or after a failover, the connection ID that we know may
//! be another client's.

use std::collections::HashSet;
use std::sync::Arc;
use std::time::Instant;

use super::connection::Connection;
use crate::error::{Error, Result, Scope};
use crate::os::PerProcess;
use crate::os::sync::{Mutex, lock};

/// Once this many statements have run for longer than a row lock could hold them, the whole server
/// is taken to be stalled, and no sequence sends it another.
const STUCK_ON_A_STALLED_SERVER: usize = 3;

#[derive(Default)]
pub struct Abandoned(PerProcess<Mutex<Vec<Statement>>>);

#[derive(Clone, PartialEq)]
struct Statement {
    connection_id: u32,
    /// The marks that it moves.
    names: Arc<[String]>,
    given_up: Instant,
}

impl Abandoned {
    /// Runs `work`, which moves the marks `names`, and remembers its last statement if that got no answer.
    pub fn watch<'a, T>(
        &self,
        connection: &mut Connection,
        names: impl IntoIterator<Item = &'a str>,
        work: impl FnOnce(&mut Connection) -> T,
    ) -> T {
        let outcome = work(connection);
        if let Some(connection_id) = connection.id_if_unanswered() {
            let names = names.into_iter().map(String::from).collect();
            lock(self.list()).push(Statement { connection_id, names, given_up: Instant::now() });
        }
        outcome
    }

    /// The marks whose abandoned statements are still running. Fails if the server is stalled. If it
    /// refuses to show its process list, the statements are taken to have ended.
    pub fn running(&self, connection: &mut Connection) -> Result<HashSet<String>> {
        let asked = lock(self.list()).clone();
        if asked.is_empty() {
            return Ok(HashSet::new());
        }
        let ages: Vec<u64> = asked.iter().map(|statement| statement.given_up.elapsed().as_secs()).collect();
        let ids: Vec<String> = asked.iter().map(|statement| statement.connection_id.to_string()).collect();
        let query = format!(
            "(SELECT id, time FROM information_schema.processlist \
             WHERE id IN ({}) AND command IN ('Query', 'Killed') AND id <> CONNECTION_ID())",
            ids.join(", ")
        );
        let processes = connection.rows_if_allowed::<(u64, i64)>(&query)?.unwrap_or_default();

        let (mut stuck, mut names) = (0, HashSet::new());
        for (statement, age) in asked.iter().zip(ages) {
            // A statement that began after ours was given up on is another client's, with the same ID.
            let seconds = processes.iter().find(|(id, _)| *id == u64::from(statement.connection_id));
            match seconds.map(|&(_, seconds)| seconds.max(0) as u64).filter(|seconds| seconds + 1 >= age) {
                Some(seconds) => {
                    stuck += usize::from(seconds > connection.lock_wait_seconds + 1);
                    names.extend(statement.names.iter().cloned());
                }
                None => lock(self.list()).retain(|other| other != statement),
            }
        }
        match stuck {
            STUCK_ON_A_STALLED_SERVER.. => Err(still_waiting(&format!("{stuck} earlier leases are"), Scope::Store)),
            _ => Ok(names),
        }
    }

    fn list(&self) -> &Mutex<Vec<Statement>> {
        self.0.get_or_make(Mutex::default)
    }
}

/// The error for a mark that is among [`Abandoned::running`].
pub fn mark_is_waiting() -> Error {
    still_waiting("an earlier lease of this sequence is", Scope::Name)
}

fn still_waiting(subject: &str, scope: Scope) -> Error {
    Error::unavailable(format_args!("{subject} still waiting on the server"))
        .with_scope(scope)
        .with_fix("see SHOW PROCESSLIST for what it waits for, such as a lock or a semi-synchronous replica")
}
