//! Asks Sentinels which server is the primary.

use std::sync::atomic::AtomicUsize;
use std::time::Instant;

use redis::cmd;

use super::connection::{Connections, Login, Node};
use crate::config::Address;
use crate::error::{Error, ErrorKind, Result, Scope};
use crate::store::net::{first_that_answers, time_per_server};

pub struct Sentinels {
    addresses: Vec<Address>,
    /// The index of the one that answered last.
    first_to_try: AtomicUsize,
    primary_name: String,
    login: Login,
}

impl Sentinels {
    pub fn new(addresses: Vec<Address>, primary_name: &str, login: Login) -> Self {
        Self { addresses, first_to_try: AtomicUsize::new(0), primary_name: primary_name.to_owned(), login }
    }

    /// Runs `work` on the primary. A Sentinel is asked each time, since an old primary goes on taking
    /// writes for a while. If the primary fails, the next Sentinel is asked, since the first may have
    /// missed a failover.
    pub fn with_primary<T>(
        &self,
        connections: &Connections,
        deadline: Instant,
        work: impl Fn(&Node, Instant) -> Result<T>,
    ) -> Result<T> {
        let time_for_each = time_per_server(deadline);
        let mut not_watching = 0;
        let mut failed_primaries: Vec<(Address, Error)> = Vec::new();
        first_that_answers(&self.addresses, &self.first_to_try, deadline, |sentinel, deadline| {
            let primary = self.ask(connections, sentinel, deadline).and_then(|primary| {
                not_watching += usize::from(primary.is_none());
                primary.ok_or_else(|| self.unknown_name(not_watching))
            });
            let primary = primary.map_err(|error| error.at(format_args!("Sentinel {sentinel}")))?;
            // When a stalled primary wakes up, it runs every claim that it was sent, and their IDs are wasted.
            // So a primary that has failed is not asked again when the next Sentinel names it too.
            if let Some((_, error)) = failed_primaries.iter().find(|(failed, _)| *failed == primary) {
                return Err(error.clone());
            }
            work(&Node::Tcp(primary.clone()), deadline.min(Instant::now() + time_for_each))
                .map_err(|error| error.at(format_args!("primary {primary}")))
                .inspect_err(|error| failed_primaries.push((primary, error.clone())))
        })
    }

    /// `None` if this Sentinel watches no primary of that name.
    fn ask(&self, connections: &Connections, sentinel: &Address, deadline: Instant) -> Result<Option<Address>> {
        let answer: Option<(String, u16)> =
            connections.on_as(&self.login, &Node::Tcp(sentinel.clone()), deadline, |sentinel| {
                sentinel.query(cmd("SENTINEL").arg("GET-MASTER-ADDR-BY-NAME").arg(&self.primary_name), deadline)
            })?;
        Ok(answer.map(|(host, port)| Address { host, port }))
    }

    /// One Sentinel may be new or reset. The URL is wrong only if none of them knows the name.
    fn unknown_name(&self, not_watching: usize) -> Error {
        let kind = if not_watching == self.addresses.len() { ErrorKind::Config } else { ErrorKind::Unavailable };
        Error::new(kind, format_args!("it watches no primary named {:?}", self.primary_name)).with_scope(Scope::Store)
    }
}
