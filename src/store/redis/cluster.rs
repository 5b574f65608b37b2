//! Finds the node of a Redis Cluster that holds a key, and keeps one node's outage from the others.

use std::collections::HashMap;
use std::sync::atomic::AtomicUsize;
use std::time::{Duration, Instant};

use arc_swap::ArcSwap;
use redis::{Cmd, FromRedisValue, ServerError, Value, cmd};

use super::connection::{Connection, Connections, Node};
use super::replies::{decode, decode_one_of_many, is_redirect};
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
    Answer(Result<T>),
    Redirect(ServerError),
}

/// A command, by its index, on its way to a node.
struct RoutedCommand {
    index: usize,
    /// Whether it follows an `ASK` redirect, to a node that is taking the key's slot over.
    asking: bool,
}

impl Cluster {
    pub fn new(nodes: Vec<Address>) -> Self {
        Self { nodes: ArcSwap::from_pointee(nodes), first_to_try: AtomicUsize::new(0), outages: PerProcess::default() }
    }

    /// Asks any node and follows its redirects, with one write to each node that they name. No map of
    /// slots is kept: leases are rare, so one more round trip costs nothing.
    pub fn query_each<T: FromRedisValue>(
        &self,
        connections: &Connections,
        commands: &[Cmd],
        deadline: Instant,
    ) -> Result<Vec<Result<T>>> {
        first_that_answers(&self.nodes.load_full(), &self.first_to_try, deadline, |first, deadline| {
            let redirect_loop = slot_trouble("the cluster's nodes keep redirecting to one another");
            let mut outcomes = Vec::from_iter(commands.iter().map(|_| Err(redirect_loop.clone())));
            let everything = Vec::from_iter((0..commands.len()).map(|index| RoutedCommand { index, asking: false }));
            let mut by_node = HashMap::from([(first.clone(), everything)]);
            for redirects in 0..MOST_REDIRECTS {
                for (node, routed) in std::mem::take(&mut by_node) {
                    let at_node = |error: Error| error.at(format_args!("node {node}"));
                    let replies = self.unless_down(&node, deadline, || {
                        let server = Node::Tcp(node.clone());
                        connections.on(&server, deadline, |server| send(server, commands, &routed, deadline))
                    });
                    let replies = match replies {
                        // Another node redirected us here, so the cluster is up. Only the sequences on this
                        // node fail.
                        Err(error) if redirects > 0 && error.kind() == ErrorKind::Unavailable => {
                            routed.iter().map(|_| Reply::Answer(Err(error.clone().with_scope(Scope::Name)))).collect()
                        }
                        replies => replies.map_err(at_node)?,
                    };
                    for (&RoutedCommand { index, .. }, reply) in routed.iter().zip(replies) {
                        match reply {
                            Reply::Answer(answer) => outcomes[index] = answer.map_err(at_node),
                            Reply::Redirect(redirect) => match self.target_of(&redirect, &node) {
                                Ok(target) => {
                                    let asking = redirect.code() == "ASK";
                                    by_node.entry(target).or_default().push(RoutedCommand { index, asking });
                                }
                                Err(error) => outcomes[index] = Err(error),
                            },
                        }
                    }
                }
            }
            Ok(outcomes)
        })
    }

    fn target_of(&self, redirect: &ServerError, sender: &Address) -> Result<Address> {
        let target = redirect.details().and_then(|details| address(details.split(' ').nth(1)?, &sender.host));
        target
            .inspect(|node| self.remember(node))
            .ok_or_else(|| slot_trouble("the cluster sent a redirect that names no node"))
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

fn send<T: FromRedisValue>(
    node: &mut Connection,
    commands: &[Cmd],
    routed: &[RoutedCommand],
    deadline: Instant,
) -> Result<Vec<Reply<T>>> {
    let asking = cmd("ASKING");
    let all = routed
        .iter()
        .flat_map(|command| command.asking.then_some(&asking).into_iter().chain([&commands[command.index]]));
    let mut replies = node.send_all(all, deadline)?.into_iter();
    let mut next_reply = || replies.next().expect("each command has a reply");
    let reply_to = |command: &RoutedCommand| {
        if command.asking {
            decode::<()>(next_reply())?;
        }
        match next_reply() {
            Value::ServerError(error) if is_redirect(&error) => Ok(Reply::Redirect(error)),
            reply => decode_one_of_many(reply).map(Reply::Answer),
        }
    };
    routed.iter().map(reply_to).collect()
}

fn slot_trouble(cause: &str) -> Error {
    Error::unavailable(cause).with_scope(Scope::Name)
}

/// Reads `host:port`, where an empty host means that of the node that said it.
fn address(text: &str, own_host: &str) -> Option<Address> {
    let (host, port) = text.rsplit_once(':')?;
    Some(Address { host: if host.is_empty() { own_host } else { host }.to_owned(), port: port.parse().ok()? })
}
