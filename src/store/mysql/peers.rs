//! Notices another system's table beside idgen's own, which may mean that `?layout=` was left off.

use super::connection::Connection;
use super::layout::{LAYOUTS, Layout, Table};
use crate::error::{Error, Result, Scope};
use crate::store::{Harm, Risk};

pub fn risks(connection: &mut Connection, table: &Table) -> Result<Vec<Risk>> {
    let risk = |peer: &Layout| {
        let problem = format!(
            "the database has the table {}, but marks are kept in {}, so a sequence of that table would start again",
            peer.table, table.name
        );
        Risk::new(Harm::Possible, problem, fix(peer))
    };
    Ok(peer_tables(connection, table)?.into_iter().map(risk).collect())
}

/// The warning for a name that is about to be created, if another system's table has it.
pub fn warning_for_new_name(connection: &mut Connection, table: &Table, name: &str) -> Result<Option<Error>> {
    for peer in peer_tables(connection, table)? {
        let select = Table { layout: peer, name: peer.table.to_owned() }.select(Some(name), true);
        if connection.rows_if_allowed::<mysql::Row>(&select)?.is_some_and(|rows| !rows.is_empty()) {
            let cause = format!(
                "the sequence was created in {}, but the table {} has one of that name, whose IDs it may repeat",
                table.name, peer.table
            );
            return Ok(Some(Error::config(cause).with_scope(Scope::Name).with_fix(fix(peer))));
        }
    }
    Ok(None)
}

fn fix(peer: &Layout) -> String {
    format!("add ?layout={} to the URL to go on from the marks in {}", peer.id, peer.table)
}

/// The other systems' tables that this account can see. None if the URL chose such a layout itself.
fn peer_tables(connection: &mut Connection, table: &Table) -> Result<Vec<&'static Layout>> {
    if table.layout.create.is_some() && connection.known.peer_tables.is_none() {
        let peers = || LAYOUTS.iter().filter(|peer| peer.create.is_none() && peer.table != table.name);
        let names: Vec<String> = peers().map(|peer| format!("'{}'", peer.table)).collect();
        let query = format!(
            "SELECT table_name FROM information_schema.tables WHERE table_schema = DATABASE() AND table_name IN ({})",
            names.join(", ")
        );
        let found: Vec<String> = connection.rows_if_allowed(&query)?.unwrap_or_default();
        let is_found = |peer: &&Layout| found.iter().any(|name| name.eq_ignore_ascii_case(peer.table));
        connection.known.peer_tables = Some(peers().filter(is_found).collect());
    }
    Ok(connection.known.peer_tables.clone().unwrap_or_default())
}
