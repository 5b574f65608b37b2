//! Reads every mark, with `SCAN` and pipelined `GET`s. `MGET` would need another entry in the ACL,
//! and a Cluster refuses it for keys in different slots.

use std::time::Instant;

use redis::{Cmd, Value, cmd};

use super::Redis;
use super::connection::{Connection, Node};
use super::replies::{decode, is_redirect, is_unknown_command, mark_in_reply};
use crate::error::{Error, ErrorKind, Result, Scope};
use crate::store::Marks;

const KEYS_PER_SCAN: usize = 1000;
/// Without a prefix, other programs' values are read too. They may be large, and the server holds a
/// whole batch of replies in its memory.
const KEYS_PER_BATCH_WITHOUT_PREFIX: usize = 50;

impl Redis {
    pub(super) fn read_marks(&self, deadline: Instant) -> Result<Marks> {
        let mut marks = Marks::new();
        for node in self.router.primaries(deadline)? {
            for name in self.read_marks_on(&node, &mut marks, deadline)? {
                self.record(&mut marks, &name, self.router.query(&self.get(&name), deadline))?;
            }
        }
        Ok(marks)
    }

    /// Adds one node's marks to `marks`. Returns the names that it could not read, because their keys
    /// are moving to another node of a Cluster.
    fn read_marks_on(&self, node: &Node, marks: &mut Marks, deadline: Instant) -> Result<Vec<String>> {
        let batch_size = if self.prefix.is_empty() { KEYS_PER_BATCH_WITHOUT_PREFIX } else { KEYS_PER_SCAN };
        self.router.connections.on(node, deadline, |connection| {
            let (mut position, mut moving) = (0, Vec::new());
            loop {
                let names;
                (position, names) = self.scan(connection, position, deadline)?;
                for batch in names.chunks(batch_size) {
                    let gets: Vec<Cmd> = batch.iter().map(|name| self.get(name)).collect();
                    for (name, reply) in batch.iter().zip(connection.send_all(&gets, deadline)?) {
                        match reply {
                            Value::ServerError(error) if is_redirect(&error) => moving.push(name.clone()),
                            reply => self.record(marks, name, decode(reply))?,
                        }
                    }
                }
                if position == 0 {
                    return Ok(moving);
                }
            }
        })
    }

    /// One step of a scan: the position of the next, which is 0 at the end, and some names.
    fn scan(&self, connection: &mut Connection, position: u64, deadline: Instant) -> Result<(u64, Vec<String>)> {
        let pattern: String = self.prefix.chars().flat_map(|c| ['\\', c]).chain(['*']).collect();
        let mut scan = cmd("SCAN");
        scan.arg(position).arg("MATCH").arg(pattern).arg("COUNT").arg(KEYS_PER_SCAN);
        if position == 0 {
            // twemproxy answers SCAN by hanging up. A GET is sent first to show that the connection
            // works, so that a hang-up can be put down to SCAN.
            connection.send(&self.get(super::TRIAL_NAME), deadline)?;
        }
        let (next, keys): (u64, Vec<Vec<u8>>) = match connection.send(&scan, deadline) {
            Err(_) if position == 0 && connection.was_hung_up_on() => return Err(cannot_list()),
            Ok(Value::ServerError(error)) if is_unknown_command(&error) => return Err(cannot_list()),
            reply => decode(reply?)?,
        };
        let name_in = |key: &Vec<u8>| Some(crate::name::of_mark(key.get(self.prefix.len()..)?)?.to_owned());
        Ok((next, keys.iter().filter_map(name_in).collect()))
    }

    pub(super) fn get(&self, name: &str) -> Cmd {
        cmd("GET").arg(self.key(name)).clone()
    }

    /// Trouble with one key is listed under its name. Wider trouble ends the listing.
    fn record(&self, marks: &mut Marks, name: &str, value: Result<Option<Vec<u8>>>) -> Result<()> {
        match mark_in_reply(value).transpose() {
            Some(Err(error)) if error.scope() != Scope::Name => return Err(error),
            // Without a prefix, a key that holds no mark, or that the ACL hides, is another program's.
            Some(Err(error)) if self.prefix.is_empty() && error.kind() != ErrorKind::Unavailable => {}
            Some(mark) => drop(marks.insert(name.to_owned(), mark)),
            None => {}
        }
        Ok(())
    }
}

/// The kind is `Invalid`, as for any store that cannot list its marks. The scope makes the pool drop
/// the connection, which the proxy may have closed.
fn cannot_list() -> Error {
    Error::invalid("the server does not take SCAN: a proxy such as twemproxy can lease, but cannot list marks")
        .with_scope(Scope::Connection)
        .with_fix("list them on each Redis behind the proxy")
}
