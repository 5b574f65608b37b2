//! Finds the node of a Redis Cluster that holds a key, and keeps one node's outage from the others.

use std::collections::HashMap;
use std::sync::atomic::AtomicUsize;
use std::time::{Duration, Instant};

use arc_swap::ArcSwap;
use redis::{Cmd, FromRedisValue, ServerError, Value, cmd};

use super::connection::{Connection, Connections, Node};
use super::replies::{decode, is_redirect};
use crate::config::Address;
use crate::error::{Error, ErrorKind, Result, Scope};
use crate::os::PerProcess;
use crate::os::sync::{Mutex, MutexGuard, lock};
use crate::store::net::first_that_answers;

const MOST_REDIRECTS: usize = 8;
/// How long a node that has failed is left alone.
const PAUSE: Duration = Duration::from_millis(250);

pub struct Cluster {
    /// The URL's nodes, and those that the cluster has named since.
    nodes: ArcSwap<Vec<Address>>,
    /// The index of the one that answered last.
    first_to_try: AtomicUsize,
    outages: PerProcess<Mutex<HashMap<Address, Outage>>>,
}

/// A node's last failure. Until `next_try`, requests for the node get this error without being sent.
/// The generator backs off only when the whole store is down, so without this each sequence on one
/// dead node would keep connecting to it.
struct Outage {
    error: Error,
    next_try: Instant,
}

enum Reply<T> {
    Answer(T),
    Redirect(ServerError),
}

impl Cluster {
    pub fn new(nodes: Vec<Address>) -> Self {
        Self { nodes: ArcSwap::from_pointee(nodes), first_to_try: AtomicUsize::new(0), outages: PerProcess::default() }
    }

    /// Asks any node and follows its redirects. No map of slots is kept: leases are rare, so one more
    /// round trip costs nothing.
    pub fn query<T: FromRedisValue>(&self, connections: &Connections, command: &Cmd, deadline: Instant) -> Result<T> {
        first_that_answers(&self.nodes.load_full(), &self.first_to_try, deadline, |first, deadline| {
            let (mut node, mut asking) = (first.clone(), false);
            for redirects in 0..MOST_REDIRECTS {
                let reply = self.unless_down(&node, deadline, || {
                    connections.on(&Node::Tcp(node.clone()), deadline, |node| send(node, command, asking, deadline))
                });
                let redirect = match reply.map_err(|error| error.at(format_args!("node {node}"))) {
                    Ok(Reply::Answer(answer)) => return Ok(answer),
                    Ok(Reply::Redirect(redirect)) => redirect,
                    // The cluster has answered, so only the sequences on this node are out.
                    Err(error) if redirects > 0 && error.kind() == ErrorKind::Unavailable => {
                        return Err(error.with_scope(Scope::Name));
                    }
                    Err(error) => return Err(error),
                };
                asking = redirect.code() == "ASK";
                let target = redirect.details().and_then(|details| address(details.split(' ').nth(1)?, &node.host));
                node = target.ok_or_else(|| slot_trouble("the cluster sent a redirect that names no node"))?;
                self.remember(&node);
            }
            Err(slot_trouble("the cluster's nodes keep redirecting to one another"))
        })
    }

    /// Lists the primaries with `CLUSTER SLOTS`. Unlike `CLUSTER NODES`, it names nodes as redirects do,
    /// and those are the names that their TLS certificates hold.
    pub fn primaries(&self, connections: &Connections, deadline: Instant) -> Result<Vec<Address>> {
        first_that_answers(&self.nodes.load_full(), &self.first_to_try, deadline, |asked, deadline| {
            let slots: Value = connections
                .on(&Node::Tcp(asked.clone()), deadline, |node| node.query(cmd("CLUSTER").arg("SLOTS"), deadline))?;
            let primary_of = |range: &Value| {
                let [host, Value::Int(port), ..] = range.as_sequence()?.get(2)?.as_sequence()? else { return None };
                let host: Option<String> = redis::from_redis_value_ref(host).ok()?;
                address(&format!("{}:{port}", host.unwrap_or_default()), &asked.host)
            };
            let mut primaries = Vec::new();
            for primary in slots.as_sequence().unwrap_or_default().iter().filter_map(primary_of) {
                if !primaries.contains(&primary) {
                    self.remember(&primary);
                    primaries.push(primary);
                }
            }
            Ok(primaries)
        })
    }

    /// Makes a request of `node`, unless the node has just failed.
    fn unless_down<T>(&self, node: &Address, deadline: Instant, request: impl FnOnce() -> Result<T>) -> Result<T> {
        if let Some(outage) = self.outages().get_mut(node) {
            if Instant::now() < outage.next_try {
                return Err(outage.error.clone());
            }
            // This thread alone finds out if the node is back, so that a silent node holds up no others.
            outage.next_try = deadline;
        }
        let outcome = request();
        match &outcome {
            Err(error) if error.scope() != Scope::Name => {
                self.outages().insert(node.clone(), Outage { error: error.clone(), next_try: Instant::now() + PAUSE })
            }
            _ => self.outages().remove(node),
        };
        outcome
    }

    fn outages(&self) -> MutexGuard<'_, HashMap<Address, Outage>> {
        lock(self.outages.get_or_make(Mutex::default))
    }

    fn remember(&self, node: &Address) {
        if !self.nodes.load().contains(node) {
            self.nodes
                .rcu(|known| known.iter().filter(|&other| other != node).chain([node]).cloned().collect::<Vec<_>>());
        }
    }
}

/// `asking` follows an `ASK` redirect, to a node that is taking the key's slot over.
fn send<T: FromRedisValue>(node: &mut Connection, command: &Cmd, asking: bool, deadline: Instant) -> Result<Reply<T>> {
    if asking {
        node.query::<()>(&cmd("ASKING"), deadline)?;
    }
    match node.send(command, deadline)? {
        Value::ServerError(error) if is_redirect(&error) => Ok(Reply::Redirect(error)),
        reply => decode(reply).map(Reply::Answer),
    }
}

fn slot_trouble(cause: &str) -> Error {
    Error::unavailable(cause).with_scope(Scope::Name)
}

/// Reads `host:port`, where an empty host means that of the node that said it.
fn address(text: &str, own_host: &str) -> Option<Address> {
    let (host, port) = text.rsplit_once(':')?;
    Some(Address { host: if host.is_empty() { own_host } else { host }.to_owned(), port: port.parse().ok()? })
}
