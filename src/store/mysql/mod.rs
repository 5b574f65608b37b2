//! MySQL and MariaDB: each mark is a row. Every statement commits by itself, so none can deadlock.

mod connection;
mod inspect;
mod layout;

use std::time::Instant;

use super::pool::{MAX_CONNECTIONS, Pool};
use super::{Marks, Risk, Store, corrupt, unknown_sequence};
use crate::config::{self, Url};
use crate::error::{Error, Result};
use crate::lease::{Claim, MAX_ID};
use connection::{Connection, DUPLICATE_KEY, NO_SUCH_TABLE, Server, code, explain};
use layout::{LAYOUTS, Table};

struct MySql {
    server: Server,
    table: Table,
    pool: Pool<(), Connection>,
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
        return Err(Error::config(
            "a table's name has up to 64 letters, digits, '_', '-' or '$'; the URL's path names the database",
        ));
    }
    let table = Table { layout, name: name.to_owned() };
    Ok(Box::new(MySql { server: Server::new(url)?, table, pool: Pool::new(url)?, label: url.to_string() }))
}

impl MySql {
    fn connected<T>(&self, deadline: Instant, work: impl FnOnce(&mut Connection) -> Result<T>) -> Result<T> {
        self.pool.with(&(), deadline, || self.server.connect(deadline), work).map_err(|error| error.at(&self.label))
    }

    /// Whether the table's names are text, or `None` while there is no table.
    fn text_names(&self, connection: &mut Connection, deadline: Instant) -> Result<Option<bool>> {
        if connection.text_names.is_none() {
            connection.text_names = inspect::check_table(connection, &self.table, deadline)?;
        }
        Ok(connection.text_names)
    }

    /// `None` if a race with another node calls for another round.
    fn try_claim(&self, connection: &mut Connection, claim: &Claim<'_>, deadline: Instant) -> Result<Option<u64>> {
        let Some(text_names) = self.text_names(connection, deadline)? else {
            // Only now, since CREATE TABLE IF NOT EXISTS needs its privilege even if the table exists.
            let columns = self.table.layout.create.filter(|_| claim.create).ok_or_else(unknown_sequence)?;
            let create = format!("CREATE TABLE IF NOT EXISTS `{}` ({columns}) ENGINE=InnoDB", self.table.name);
            return connection.execute(&create, deadline).map(|_| None).map_err(explain);
        };
        match connection.execute(&self.table.update(claim, text_names), deadline) {
            Ok(0) => {}
            Ok(start_plus_one) => return Ok(Some(start_plus_one - 1)),
            Err(error) if code(&error) == Some(NO_SUCH_TABLE) => {
                connection.text_names = None;
                return Ok(None);
            }
            Err(error) => return Err(explain(error)),
        }
        if let Some((stored, mark)) = self.read_marks(connection, Some(claim.name), deadline)?.pop_first() {
            if stored != claim.name {
                return Err(Error::invalid(format_args!(
                    "the name column cannot tell this name from that of the row {stored:?}"
                )));
            }
            return mark.map(|_| None);
        }
        if !claim.create {
            return Err(unknown_sequence());
        }
        if text_names && claim.name.ends_with(' ') {
            return Err(Error::invalid("a text column cannot tell a name that ends in a space from one that does not"));
        }
        let lease = claim.lease_from(0);
        match connection.execute(&self.table.insert(claim.name, lease.end, text_names), deadline) {
            Err(error) if code(&error) == Some(DUPLICATE_KEY) => Ok(None),
            // A column that changes the name would keep a row that no later claim finds.
            Ok(_)
                if text_names && !self.read_marks(connection, Some(claim.name), deadline)?.contains_key(claim.name) =>
            {
                Ok(None)
            }
            inserted => inserted.map(|_| Some(lease.start)).map_err(explain),
        }
    }

    fn read_marks(&self, connection: &mut Connection, name: Option<&str>, deadline: Instant) -> Result<Marks> {
        let Some(text_names) = self.text_names(connection, deadline)? else { return Ok(Marks::new()) };
        let layout = self.table.layout;
        let read = |(name, number, honoured): (Option<Vec<u8>>, Option<String>, bool)| {
            let name = String::from_utf8_lossy(&name.unwrap_or_default()).into_owned();
            let mark =
                number.as_ref().and_then(|number| Some(number.parse::<u64>().ok()?.saturating_sub(layout.offset)));
            let mark = match (layout.requires.filter(|_| !honoured), mark.filter(|&mark| mark <= MAX_ID)) {
                (Some((_, reason)), _) => Err(Error::config(format_args!("the row {name:?} cannot be used: {reason}"))),
                (None, Some(mark)) => Ok(mark),
                (None, None) => Err(corrupt(format_args!(
                    "the row {name:?} holds {}, which is not a mark",
                    number.as_deref().unwrap_or("NULL")
                ))),
            };
            (name, mark)
        };
        Ok(connection
            .rows(&self.table.select(name, text_names), deadline)
            .map_err(explain)?
            .into_iter()
            .map(read)
            .collect())
    }
}

impl Store for MySql {
    fn claim(&self, claim: &Claim<'_>, deadline: Instant) -> Result<u64> {
        self.connected(deadline, |connection| {
            // Enough to make the table, lose the race for the row, and then update it.
            for _ in 0..5 {
                if let Some(start) = self.try_claim(connection, claim, deadline)? {
                    return Ok(start);
                }
            }
            Err(Error::config("the row can be neither updated nor inserted; check the table's keys and triggers"))
        })
    }

    fn probe(&self, deadline: Instant) -> Result<()> {
        self.connected(deadline, |connection| {
            connection.text_names = None;
            self.text_names(connection, deadline).map(drop)
        })
    }

    fn describe(&self) -> String {
        self.label.clone()
    }

    fn marks(&self, deadline: Instant) -> Result<Marks> {
        self.connected(deadline, |connection| self.read_marks(connection, None, deadline))
    }

    fn inspect(&self, deadline: Instant) -> Result<Vec<Risk>> {
        self.connected(deadline, |connection| inspect::risks(connection, &self.table, deadline))
    }

    fn maintain(&self, _deadline: Instant) {
        self.pool.trim();
    }

    fn disconnect(&self) {
        self.pool.clear();
    }
}
