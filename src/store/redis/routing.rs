//! Gets a command to the right server: a lone one, a Sentinel's primary, or a Cluster's node.

use std::sync::atomic::AtomicUsize;
use std::time::Instant;

use arc_swap::ArcSwap;
use redis::{Cmd, Value, cmd};

use super::connection::{Connection, Login, Node, decode, tls_config};
use crate::config::{Address, Url};
use crate::error::{Error, ErrorKind, Result};
use crate::store::net::{first_that_answers, turn};
use crate::store::pool::{MAX_CONNECTIONS, Pool};

const MOST_REDIRECTS: usize = 8;

pub struct Router {
    topology: Topology,
    login: Login,
    pool: Pool<Node, Connection>,
    /// Which of several Sentinels or nodes answered last.
    favourite: AtomicUsize,
}

enum Topology {
    Lone(Node),
    Sentinel(Sentinels),
    /// The URL's nodes, and those that the cluster has named since.
    Cluster(ArcSwap<Vec<Address>>),
}

struct Sentinels {
    addresses: Vec<Address>,
    primary_name: String,
    login: Login,
}

impl Router {
    pub fn new(url: &Url) -> Result<Self> {
        let (protocol, variant) = url.scheme.split_once('+').unwrap_or((&url.scheme, ""));
        let mut known = vec!["prefix", MAX_CONNECTIONS];
        known.extend(if protocol == "rediss" { &["cacert", "cert", "key"][..] } else { &[] });
        known.extend(match variant {
            "unix" => &["db"][..],
            "sentinel" => &["sentinel_username", "sentinel_password"],
            _ => &[],
        });
        url.allow_parameters(&known)?;
        let tls = (protocol == "rediss").then(|| tls_config(url)).transpose()?;

        let path = url.path.trim_matches('/');
        let (topology, database) = match variant {
            "unix" if url.has_host() || path.is_empty() => {
                return Err(Error::config("a socket is written redis+unix:///path/to/redis.sock"));
            }
            "unix" => (Topology::Lone(Node::Unix(url.path.clone().into())), url.parameter("db").unwrap_or("")),
            "sentinel" if path.is_empty() => {
                return Err(Error::config("name the primary, as in redis+sentinel://host:26379/mymaster"));
            }
            "sentinel" => {
                let (name, database) = path.split_once('/').unwrap_or((path, ""));
                let [user, password] =
                    ["sentinel_username", "sentinel_password"].map(|name| url.parameter(name).map(String::from));
                if user.is_some() && password.is_none() {
                    return Err(Error::config("sentinel_username needs a sentinel_password"));
                }
                let login = Login { user, password, database: 0, tls: tls.clone() };
                let sentinels = Sentinels { addresses: url.addresses(26379)?, primary_name: name.to_owned(), login };
                (Topology::Sentinel(sentinels), database)
            }
            "cluster" if !["", "0"].contains(&path) => {
                return Err(Error::config("a Redis Cluster has only database 0"));
            }
            "cluster" => (Topology::Cluster(ArcSwap::from_pointee(url.addresses(6379)?)), ""),
            _ => (Topology::Lone(Node::Tcp(url.only_address(6379)?)), path),
        };
        let database = if database.is_empty() { Ok(0) } else { database.parse() };
        let database =
            database.map_err(|_| Error::config("the Redis database must be a number, as in redis://host:6379/2"))?;
        // As for redis-cli, `redis://secret@host` holds a password.
        let (user, password) =
            if url.password.is_some() { (url.user.clone(), url.password.clone()) } else { (None, url.user.clone()) };
        Ok(Self {
            topology,
            login: Login { user, password, database, tls },
            pool: Pool::new(url)?,
            favourite: AtomicUsize::new(0),
        })
    }

    /// Sends a command that has at most one key.
    pub fn query<T: redis::FromRedisValue>(&self, command: &Cmd, deadline: Instant) -> Result<T> {
        let ask = |node: Node, deadline| self.on(&node, deadline, |connection| connection.query(command, deadline));
        match &self.topology {
            Topology::Lone(node) => ask(node.clone(), deadline),
            Topology::Sentinel(sentinels) => self.with_primary(sentinels, deadline, ask),
            Topology::Cluster(nodes) => {
                first_that_answers(&nodes.load_full(), &self.favourite, deadline, |node, deadline| {
                    self.follow_redirects(nodes, node.clone(), command, deadline)
                })
            }
        }
    }

    /// The servers that take writes: one, but for a Cluster.
    pub fn primaries(&self, deadline: Instant) -> Result<Vec<Node>> {
        match &self.topology {
            Topology::Lone(node) => Ok(vec![node.clone()]),
            Topology::Sentinel(sentinels) => self.with_primary(sentinels, deadline, |node, _| Ok(vec![node])),
            Topology::Cluster(nodes) => {
                Ok(self.cluster_primaries(nodes, deadline)?.into_iter().map(Node::Tcp).collect())
            }
        }
    }

    /// Learns a Cluster's other nodes, so that losing those in the URL is not losing the cluster.
    /// An ACL may forbid asking, which leaves the nodes that redirects name.
    pub fn discover(&self, deadline: Instant) {
        if let Topology::Cluster(nodes) = &self.topology {
            let _ = self.cluster_primaries(nodes, Instant::now() + turn(deadline));
        }
    }

    pub fn on<T>(&self, node: &Node, deadline: Instant, work: impl FnOnce(&mut Connection) -> Result<T>) -> Result<T> {
        self.pool.with(node, deadline, || Connection::open(node, &self.login, deadline), work)
    }

    pub fn trim(&self) {
        self.pool.trim();
    }

    pub fn disconnect(&self) {
        self.pool.clear();
    }

    /// Asks each time, since an old primary goes on taking writes for a while. If the primary fails
    /// the next Sentinel is asked, since this one may have missed a failover.
    fn with_primary<T>(
        &self,
        Sentinels { addresses, primary_name, login }: &Sentinels,
        deadline: Instant,
        work: impl Fn(Node, Instant) -> Result<T>,
    ) -> Result<T> {
        let question = cmd("SENTINEL").arg("GET-MASTER-ADDR-BY-NAME").arg(primary_name).clone();
        let (turn, mut ignorant) = (turn(deadline), 0);
        first_that_answers(addresses, &self.favourite, deadline, |address, deadline| {
            let sentinel = Node::Tcp(address.clone());
            let connect = || Connection::open(&sentinel, login, deadline);
            let answer = self.pool.with(&sentinel, deadline, connect, |sentinel| sentinel.query(&question, deadline));
            let answer = answer.and_then(|answer: Option<(String, u16)>| {
                answer.ok_or_else(|| {
                    ignorant += 1;
                    let kind = if ignorant == addresses.len() { ErrorKind::Config } else { ErrorKind::Unavailable };
                    Error::new(kind, format_args!("it watches no primary named {primary_name:?}"))
                })
            });
            let (host, port) = answer.map_err(|error| error.at(format_args!("Sentinel {address}")))?;
            let primary = Address { host, port };
            work(Node::Tcp(primary.clone()), deadline.min(Instant::now() + turn))
                .map_err(|error| error.at(format_args!("primary {primary}")))
        })
    }

    /// `CLUSTER SLOTS`, unlike `CLUSTER NODES`, names nodes as redirects do, which TLS depends on.
    fn cluster_primaries(&self, nodes: &ArcSwap<Vec<Address>>, deadline: Instant) -> Result<Vec<Address>> {
        first_that_answers(&nodes.load_full(), &self.favourite, deadline, |asked, deadline| {
            let slots: Value = self.on(&Node::Tcp(asked.clone()), deadline, |connection| {
                connection.query(cmd("CLUSTER").arg("SLOTS"), deadline)
            })?;
            let primary_of = |range: &Value| {
                let [host, Value::Int(port), ..] = range.as_sequence()?.get(2)?.as_sequence()? else { return None };
                let host: Option<String> = redis::from_redis_value_ref(host).ok()?;
                address(&format!("{}:{port}", host.unwrap_or_default()), &asked.host)
            };
            let mut primaries = Vec::new();
            for primary in slots.as_sequence().unwrap_or_default().iter().filter_map(primary_of) {
                if !primaries.contains(&primary) {
                    remember(nodes, &primary);
                    primaries.push(primary);
                }
            }
            Ok(primaries)
        })
    }

    /// Keeps no map of slots: leases are rare, so one more round trip costs nothing.
    fn follow_redirects<T: redis::FromRedisValue>(
        &self,
        nodes: &ArcSwap<Vec<Address>>,
        mut node: Address,
        command: &Cmd,
        deadline: Instant,
    ) -> Result<T> {
        let mut asking = false;
        for _ in 0..MOST_REDIRECTS {
            let reply = self.on(&Node::Tcp(node.clone()), deadline, |connection| {
                if asking {
                    connection.query::<()>(&cmd("ASKING"), deadline)?;
                }
                match connection.send(command, deadline)? {
                    Value::ServerError(error) if ["MOVED", "ASK"].contains(&error.code()) => Ok(Err(error)),
                    reply => decode(reply).map(Ok),
                }
            });
            let redirect = match reply? {
                Ok(answer) => return Ok(answer),
                Err(redirect) => redirect,
            };
            asking = redirect.code() == "ASK";
            let target = redirect.details().and_then(|details| address(details.split(' ').nth(1)?, &node.host));
            node = target.ok_or_else(|| Error::unavailable("the cluster sent a redirect that names no node"))?;
            remember(nodes, &node);
        }
        Err(Error::unavailable("the cluster's nodes keep redirecting to one another"))
    }
}

fn remember(nodes: &ArcSwap<Vec<Address>>, node: &Address) {
    if !nodes.load().contains(node) {
        nodes.rcu(|known| known.iter().filter(|&other| other != node).chain([node]).cloned().collect::<Vec<_>>());
    }
}

/// Reads `host:port`, where an empty host means that of the node that said it.
fn address(text: &str, own_host: &str) -> Option<Address> {
    let (host, port) = text.rsplit_once(':')?;
    Some(Address { host: if host.is_empty() { own_host } else { host }.to_owned(), port: port.parse().ok()? })
}
