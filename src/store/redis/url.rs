//! Reads a Redis URL: which servers to use, how to log in, and how the keys are named and read.

use super::cluster::Cluster;
use super::connection::{Login, Node};
use super::router::Topology;
use super::sentinel::Sentinels;
use crate::config::Url;
use crate::error::{Error, Result};
use crate::store::pool::MAX_CONNECTIONS;
use crate::store::secrets::{Keyring, Source};

pub struct Options {
    pub topology: Topology,
    pub login: Login,
    pub prefix: String,
    /// Whether other programs take the number in a key as their next ID.
    pub holds_next: bool,
}

pub fn read(url: &Url) -> Result<Options> {
    let (protocol, variant) = url.scheme.split_once('+').unwrap_or((&url.scheme, ""));
    let mut known = vec!["prefix", "holds", MAX_CONNECTIONS];
    known.extend(if protocol == "rediss" { &["cacert", "cert", "key"][..] } else { &[] });
    known.extend(match variant {
        "unix" => &["db"][..],
        "sentinel" => &["sentinel_username", "sentinel_password"],
        _ => &[],
    });
    url.allow_parameters(&known)?;
    let identity = match (url.parameter("cert"), url.parameter("key")) {
        (Some(_), None) | (None, Some(_)) => {
            return Err(Error::config("a client certificate needs both cert= and key="));
        }
        (cert, key) => cert.map(String::from).zip(key.map(String::from)),
    };
    let ca = url.parameter("cacert").map(|path| ("cacert", path.to_owned()));
    let tls = Source { ca, identity, needs_tls_config: protocol == "rediss", ..Source::default() };
    let keyring = |password, file: &Option<String>| {
        // The pauses are short, since Redis locks nobody out.
        Keyring::new(Source { password, password_file: file.clone(), ..tls.clone() }, |_| &[1, 2, 4])
    };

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
            let login = Login { user, database: 0, keyring: keyring(password, &url.sentinel_password_file)? };
            (Topology::Sentinel(Sentinels::new(url.addresses(26379)?, name, login).into()), database)
        }
        "cluster" if !["", "0"].contains(&path) => {
            return Err(Error::config("a Redis Cluster has only database 0"));
        }
        "cluster" => (Topology::Cluster(Cluster::new(url.addresses(6379)?)), ""),
        _ => (Topology::Lone(Node::Tcp(url.only_address(6379)?)), path),
    };
    let database = if database.is_empty() { Ok(0) } else { database.parse() };
    let database =
        database.map_err(|_| Error::config("the Redis database must be a number, as in redis://host:6379/2"))?;
    // As for redis-cli, `redis://secret@host` holds a password.
    let (user, password) =
        if url.password.is_some() { (url.user.clone(), url.password.clone()) } else { (None, url.user.clone()) };
    let holds_next = match url.parameter("holds") {
        None | Some("last") => false,
        Some("next") => true,
        Some(_) => return Err(Error::config("the URL parameter holds must be last or next")),
    };
    let prefix = url.parameter("prefix").unwrap_or("idgen:").to_owned();
    Ok(Options {
        topology,
        login: Login { user, database, keyring: keyring(password, &url.password_file)? },
        prefix,
        holds_next,
    })
}
