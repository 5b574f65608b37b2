//! Reads marks without moving or locking them.

use std::collections::{HashMap, HashSet};

use super::connection::Connection;
use super::errors::{Failure, read_only};
use super::schema;
use super::share::RowShare;
use super::table::Table;
use crate::error::{Error, Result};
use crate::store::{Marks, corrupt};

/// The most names that a connection remembers as missing. It has room for the slots of a `kind=time`.
const MOST_MISSING_NAMES: usize = 2048;

#[derive(Clone)]
pub struct Row {
    pub mark: Result<u64>,
    pub share: RowShare,
}

/// Every mark. A read-only server may give them too.
pub fn read_marks(connection: &mut Connection, table: &Table) -> Result<Marks> {
    let Some(text_names) = schema::has_text_names(connection, table)? else { return Ok(Marks::new()) };
    let (rows, _) = select(connection, table, None, text_names)?;
    Ok(rows.into_iter().map(|(name, row)| (name, row.mark)).collect())
}

/// The rows of `names`, by one SELECT. Fails on a read-only server, since a replica may be behind. Also
/// fails if the table's collation takes one of the names for another row's.
pub fn read_rows(
    connection: &mut Connection,
    table: &Table,
    names: &[&str],
    text_names: bool,
) -> Result<Vec<Option<Row>>, Failure> {
    let (rows, is_writable) = select(connection, table, Some(names), text_names)?;
    if !is_writable {
        return Err(read_only().into());
    }
    let asked = HashSet::<&str>::from_iter(names.iter().copied());
    if let Some(other) = rows.keys().find(|name| !asked.contains(name.as_str())) {
        let cause = format!("the name column cannot tell this name from that of the row {other:?}");
        return Err(Error::invalid(cause).into());
    }
    let missing = &mut connection.facts.missing;
    missing.retain(|name| !rows.contains_key(name));
    if missing.len() + names.len() > MOST_MISSING_NAMES {
        missing.clear();
    }
    missing.extend(names.iter().filter(|&&name| !rows.contains_key(name)).map(|&name| name.to_owned()));
    Ok(names.iter().map(|&name| rows.get(name).cloned()).collect())
}

/// The rows by name, and whether the server is writable.
fn select(
    connection: &mut Connection,
    table: &Table,
    names: Option<&[&str]>,
    text_names: bool,
) -> Result<(HashMap<String, Row>, bool), Failure> {
    type Columns = (Option<Vec<u8>>, Option<String>, i128, i128, Option<bool>);
    let (mut rows, mut is_writable) = (HashMap::new(), false);
    for (name, number, delta, remainder, server) in
        connection.rows::<Columns>(&table.select_and_test_server(names, text_names))?
    {
        if let Some(server_is_writable) = server {
            is_writable = server_is_writable;
            continue;
        }
        let name = String::from_utf8_lossy(&name.unwrap_or_default()).into_owned();
        let number = number.as_deref().unwrap_or("NULL");
        let mark = number.parse().ok().and_then(|number| table.layout.mark_in(number));
        let mark = mark.ok_or_else(|| corrupt(format_args!("the row {name:?} holds {number}, which is not a mark")));
        rows.insert(name, Row { mark, share: RowShare { delta, remainder } });
    }
    Ok((rows, is_writable))
}
