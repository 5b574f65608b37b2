//! MySQL and MariaDB: each mark is a row, and a claim is one UPDATE of it. See `claim.rs`.

mod abandoned;
mod background;
mod batch;
mod ca_file;
mod claim;
mod connection;
mod errors;
mod foreign_tables;
mod greeting;
mod inspect;
mod layout;
mod login;
mod marks;
mod schema;
mod server;
mod share;
mod table;

use std::time::Instant;

use super::pool::{MAX_CONNECTIONS, Pool};
use super::{Grant, Marks, Risk, Store};
use crate::config::{self, Url};
use crate::error::{Error, Result};
use crate::lease::Claim;
use abandoned::Abandoned;
use batch::Batch;
use connection::Connection;
use layout::LAYOUTS;
use server::Server;
use table::Table;

struct MySql {
    server: Server,
    table: Table,
    pool: Pool<(), Connection>,
    abandoned: Abandoned,
    label: String,
}

pub fn open(url: &Url) -> Result<Box<dyn Store>> {
    url.allow_parameters(&["table", "layout", "socket", "ssl-mode", "ssl-ca", MAX_CONNECTIONS])?;
    let id = url.parameter("layout").unwrap_or("idgen");
    let layout = LAYOUTS.iter().find(|layout| layout.id.eq_ignore_ascii_case(id));
    let layout = layout
        .ok_or_else(|| config::unknown("layout", id, &LAYOUTS.iter().map(|layout| layout.id).collect::<Vec<_>>()))?;
    let name = url.parameter("table").unwrap_or(layout.table);
    if name.len() > 64 || !name.chars().all(|c| c.is_alphanumeric() || "_-$".contains(c)) {
        return Err(Error::config("a table's name has up to 64 letters, digits, '_', '-' or '$'")
            .with_fix("name the database in the URL's path"));
    }
    let table = Table { layout, name: name.to_owned() };
    let (server, pool) = (Server::new(url)?, Pool::new(url)?);
    Ok(Box::new(MySql { server, table, pool, abandoned: Abandoned::default(), label: url.to_string() }))
}

impl MySql {
    fn connected<T>(&self, deadline: Instant, work: impl FnOnce(&mut Connection) -> Result<T>) -> Result<T> {
        let connect = || self.server.connect(deadline);
        let outcome = self.pool.with(&(), deadline, connect, |connection| connection.until(deadline, work));
        outcome.map_err(|error| error.at(&self.label))
    }

    fn in_a_batch<T>(
        &self,
        deadline: Instant,
        work: impl FnOnce(&mut Batch<'_>) -> Result<Vec<Result<T>>>,
    ) -> Result<Vec<Result<T>>> {
        let (table, abandoned) = (&self.table, &self.abandoned);
        let outcomes = self.connected(deadline, |connection| work(&mut Batch { connection, table, abandoned }))?;
        Ok(outcomes.into_iter().map(|outcome| outcome.map_err(|error| error.at(&self.label))).collect())
    }
}

impl Store for MySql {
    fn claim(&self, claim: &Claim<'_>, deadline: Instant) -> Result<u64> {
        self.grant(claim, deadline).map(|grant| grant.start)
    }

    fn grant(&self, claim: &Claim<'_>, deadline: Instant) -> Result<Grant> {
        let grant = self.connected(deadline, |connection| {
            if self.abandoned.running(connection)?.contains(claim.name) {
                return Err(abandoned::mark_is_waiting());
            }
            self.abandoned.watch(connection, [claim.name], |connection| claim::grant(connection, &self.table, claim))
        })?;
        Ok(Grant::new(grant.start, grant.warning.map(|warning| warning.at(&self.label))))
    }

    fn read_each(&self, claims: &[Claim<'_>], deadline: Instant) -> Result<Vec<Result<Option<u64>>>> {
        self.in_a_batch(deadline, |batch| batch.read_each(claims))
    }

    fn raise_each(&self, claims: &[Claim<'_>], deadline: Instant) -> Result<Vec<Result<()>>> {
        self.in_a_batch(deadline, |batch| batch.raise_each(claims))
    }

    fn unix_ms(&self, deadline: Instant) -> Result<Option<u64>> {
        // UNIX_TIMESTAMP(NOW(3)) would be wrong in the hour that daylight saving repeats.
        let query = "SELECT TIMESTAMPDIFF(MICROSECOND, '1970-01-01', UTC_TIMESTAMP(3)) DIV 1000 FROM DUAL FOR UPDATE";
        self.connected(deadline, |connection| Ok(connection.rows_if_allowed(query)?.and_then(|mut rows| rows.pop())))
    }

    fn probe(&self, deadline: Instant) -> Result<()> {
        self.connected(deadline, |connection| {
            connection.facts = Default::default();
            schema::has_text_names(connection, &self.table).map(drop)
        })
    }

    fn describe(&self) -> String {
        self.label.clone()
    }

    fn is_shared(&self) -> bool {
        self.table.layout.create.is_none()
    }

    fn marks(&self, deadline: Instant) -> Result<Marks> {
        self.connected(deadline, |connection| marks::read_marks(connection, &self.table))
    }

    fn inspect(&self, deadline: Instant) -> Result<Vec<Risk>> {
        self.connected(deadline, |connection| inspect::risks(connection, &self.table))
    }

    fn maintain(&self, _deadline: Instant) {
        self.pool.trim();
    }

    fn disconnect(&self) {
        self.pool.clear();
    }
}
