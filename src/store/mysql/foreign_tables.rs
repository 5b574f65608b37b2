//! Notices another system's table beside idgen's own, which may mean that `?layout=` was left off.

use super::connection::Connection;
use super::layout::{LAYOUTS, Layout};
use super::table::Table;
use crate::error::{Error, Result, Scope};
use crate::store::{Harm, Risk};

pub fn risks(connection: &mut Connection, table: &Table) -> Result<Vec<Risk>> {
    let risk = |foreign: &Layout| {
        let problem = format!(
            "the database has the table {}, but marks are kept in {}, so a sequence of that table would start again",
            foreign.table, table.name
        );
        Risk::new(Harm::Possible, problem, fix(foreign))
    };
    Ok(foreign_tables(connection, table)?.into_iter().map(risk).collect())
}

/// The warning for a name that is about to be created, if another system's table has it.
pub fn warning_for_new_name(connection: &mut Connection, table: &Table, name: &str) -> Result<Option<Error>> {
    for foreign in foreign_tables(connection, table)? {
        let select = Table { layout: foreign, name: foreign.table.to_owned() }.select(Some(&[name]), true);
        if connection.rows_if_allowed::<mysql::Row>(&select)?.is_some_and(|rows| !rows.is_empty()) {
            let cause = format!(
                "the sequence was created in {}, but the table {} has one of that name, whose IDs it may repeat",
                table.name, foreign.table
            );
            return Ok(Some(Error::config(cause).with_scope(Scope::Name).with_fix(fix(foreign))));
        }
    }
    Ok(None)
}

fn fix(foreign: &Layout) -> String {
    format!("add ?layout={} to the URL to go on from the marks in {}", foreign.id, foreign.table)
}

/// The other systems' tables that this account can see. None if the URL chose such a layout itself.
fn foreign_tables(connection: &mut Connection, table: &Table) -> Result<Vec<&'static Layout>> {
    if table.layout.create.is_some() && connection.facts.foreign_tables.is_none() {
        let layouts = || LAYOUTS.iter().filter(|foreign| foreign.create.is_none() && foreign.table != table.name);
        let names: Vec<String> = layouts().map(|foreign| format!("'{}'", foreign.table)).collect();
        let query = format!(
            "(SELECT table_name FROM information_schema.tables WHERE table_schema = DATABASE() AND table_name IN ({}))",
            names.join(", ")
        );
        let found: Vec<String> = connection.rows_if_allowed(&query)?.unwrap_or_default();
        let is_found = |foreign: &&Layout| found.iter().any(|name| name.eq_ignore_ascii_case(foreign.table));
        connection.facts.foreign_tables = Some(layouts().filter(is_found).collect());
    }
    Ok(connection.facts.foreign_tables.clone().unwrap_or_default())
}
