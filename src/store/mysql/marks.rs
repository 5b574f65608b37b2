//! Reads marks without moving them.

use super::connection::Connection;
use super::layout::Table;
use super::schema;
use super::share::RowShare;
use crate::error::Result;
use crate::store::{Marks, corrupt};

pub struct Row {
    pub name: String,
    pub mark: Result<u64>,
    pub share: RowShare,
}

pub fn read_marks(connection: &mut Connection, table: &Table) -> Result<Marks> {
    Ok(read_rows(connection, table, None)?.into_iter().map(|row| (row.name, row.mark)).collect())
}

/// Reads the row that the table's collation finds for `name`, or all rows, with one SELECT.
pub fn read_rows(connection: &mut Connection, table: &Table, name: Option<&str>) -> Result<Vec<Row>> {
    let Some(text_names) = schema::has_text_names(connection, table)? else { return Ok(Vec::new()) };
    let read = |(name, number, delta, remainder): (Option<Vec<u8>>, Option<String>, i128, i128)| {
        let name = String::from_utf8_lossy(&name.unwrap_or_default()).into_owned();
        let number = number.as_deref().unwrap_or("NULL");
        let mark = number.parse().ok().and_then(|number| table.layout.mark_in(number));
        let mark = mark.ok_or_else(|| corrupt(format_args!("the row {name:?} holds {number}, which is not a mark")));
        Row { name, mark, share: RowShare { delta, remainder } }
    };
    Ok(connection.rows(&table.select(name, text_names))?.into_iter().map(read).collect())
}
