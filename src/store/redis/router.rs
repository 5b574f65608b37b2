//! Gets a command to the right server: a lone one, a Sentinel's primary, or a Cluster's node.

use std::time::Instant;

use redis::{Cmd, FromRedisValue};

use super::cluster::Cluster;
use super::connection::{Connection, Connections, Node};
use super::replies::decode_one_of_many;
use super::sentinel::Sentinels;
use crate::error::Result;
use crate::store::net::time_per_server;

pub struct Router {
    pub topology: Topology,
    pub connections: Connections,
}

pub enum Topology {
    Lone(Node),
    Sentinel(Box<Sentinels>),
    Cluster(Cluster),
}

impl Router {
    /// Sends a command that has at most one key.
    pub fn query<T: FromRedisValue>(&self, command: &Cmd, deadline: Instant) -> Result<T> {
        self.query_each(std::slice::from_ref(command), deadline)?.remove(0)
    }

    /// Sends such commands together, and gives their replies in order. A failure with the scope `Name`
    /// goes into its command's place, and any other fails them all.
    pub fn query_each<T: FromRedisValue>(&self, commands: &[Cmd], deadline: Instant) -> Result<Vec<Result<T>>> {
        let connections = &self.connections;
        let send = |server: &mut Connection, deadline| {
            server.send_all(commands, deadline)?.into_iter().map(decode_one_of_many).collect()
        };
        let ask = |node: &Node, deadline| connections.on(node, deadline, |server| send(server, deadline));
        match &self.topology {
            Topology::Lone(node) => ask(node, deadline),
            Topology::Sentinel(sentinels) => sentinels.with_primary(connections, deadline, ask),
            Topology::Cluster(cluster) => cluster.query_each(connections, commands, deadline),
        }
    }

    /// The servers that take writes. Only a Cluster has more than one.
    pub fn primaries(&self, deadline: Instant) -> Result<Vec<Node>> {
        match &self.topology {
            Topology::Lone(node) => Ok(vec![node.clone()]),
            Topology::Sentinel(sentinels) => {
                sentinels.with_primary(&self.connections, deadline, |node, _| Ok(vec![node.clone()]))
            }
            Topology::Cluster(cluster) => {
                Ok(cluster.primaries(&self.connections, deadline)?.into_iter().map(Node::Tcp).collect())
            }
        }
    }

    /// Learns a Cluster's other nodes, so that it can still be reached when the nodes in the URL are gone. If
    /// an ACL forbids asking, nodes are still learned from redirects.
    pub fn discover(&self, deadline: Instant) {
        if let Topology::Cluster(cluster) = &self.topology {
            let _ = cluster.primaries(&self.connections, Instant::now() + time_per_server(deadline));
        }
    }
}
