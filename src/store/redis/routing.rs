//! Gets a command to the right server: a lone one, a Sentinel's primary, or a Cluster's node.

use std::sync::atomic::AtomicUsize;
use std::time::Instant;

use arc_swap::ArcSwap;
use redis::{Cmd, Value, cmd};

use super::connection::{Connection, Login, Node, decode, tls_config};
use crate::config::{Address, Url};
use crate::error::{Error, Result};
use crate::store::net::first_that_answers;
use crate::store::pool::Pool;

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
    Sentinel {
        sentinels: Vec<Address>,
        primary_name: String,
        login: Login,
    },
    /// The URL's nodes, and those that redirects have named since.
    Cluster(ArcSwap<Vec<Address>>),
}

impl Router {
    pub fn new(url: &Url) -> Result<Self> {
        let (protocol, variant) = url.scheme.split_once('+').unwrap_or((&url.scheme, ""));
        let mut known = vec!["prefix"];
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
                let login = Login { user, password, database: 0, tls: tls.clone() };
                (
                    Topology::Sentinel { sentinels: url.addresses(26379)?, primary_name: name.to_owned(), login },
                    database,
                )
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
            pool: Pool::default(),
            favourite: AtomicUsize::new(0),
        })
    }

    /// Sends a command that has at most one key.
    pub fn query<T: redis::FromRedisValue>(&self, command: &Cmd, deadline: Instant) -> Result<T> {
        match &self.topology {
            Topology::Cluster(nodes) => {
                first_that_answers(&nodes.load_full(), &self.favourite, deadline, |node, deadline| {
                    self.follow_redirects(nodes, node.clone(), command, deadline)
                })
            }
            _ => self.on(&self.primaries(deadline)?[0], deadline, |connection| connection.query(command, deadline)),
        }
    }

    /// The servers that take writes: one, but for a Cluster.
    pub fn primaries(&self, deadline: Instant) -> Result<Vec<Node>> {
        match &self.topology {
            Topology::Lone(node) => Ok(vec![node.clone()]),
            // Asked for each claim, since an old primary goes on taking writes for a while.
            Topology::Sentinel { sentinels, primary_name, login } => {
                first_that_answers(sentinels, &self.favourite, deadline, |sentinel, deadline| {
                    let (node, ask) = (
                        Node::Tcp(sentinel.clone()),
                        cmd("SENTINEL").arg("GET-MASTER-ADDR-BY-NAME").arg(primary_name).clone(),
                    );
                    let connect = || Connection::open(&node, login, deadline);
                    let found: Result<Option<(String, u16)>> =
                        self.pool.with(&node, deadline, connect, |connection| connection.query(&ask, deadline));
                    let found = found.and_then(|found| {
                        found.ok_or_else(|| Error::config(format_args!("it watches no primary named {primary_name:?}")))
                    });
                    found
                        .map(|(host, port)| vec![Node::Tcp(Address { host, port })])
                        .map_err(|error| error.at(format_args!("Sentinel {sentinel}")))
                })
            }
            Topology::Cluster(_) => {
                let table: String = self.query(cmd("CLUSTER").arg("NODES"), deadline)?;
                let rows = table.lines().map(|row| row.split(' ').collect::<Vec<_>>());
                let with_slots = rows.filter(|row| row.len() > 8 && row[2].contains("master"));
                Ok(with_slots.filter_map(|row| address(row[1].split('@').next()?, "")).map(Node::Tcp).collect())
            }
        }
    }

    pub fn on<T>(&self, node: &Node, deadline: Instant, work: impl FnOnce(&mut Connection) -> Result<T>) -> Result<T> {
        self.pool.with(node, deadline, || Connection::open(node, &self.login, deadline), work)
    }

    pub fn disconnect(&self) {
        self.pool.clear();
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
            if !nodes.load().contains(&node) {
                nodes.rcu(|known| known.iter().chain([&node]).cloned().collect::<Vec<_>>());
            }
        }
        Err(Error::unavailable("the cluster's nodes keep redirecting to one another"))
    }
}

/// Reads `host:port`, where an empty host means that of the node that said it.
fn address(text: &str, own_host: &str) -> Option<Address> {
    let (host, port) = text.rsplit_once(':')?;
    Some(Address { host: if host.is_empty() { own_host } else { host }.to_owned(), port: port.parse().ok()? })
}
