//! Reads marks without moving them.

use super::connection::Connection;
use super::errors::refusal;
use super::layout::Table;
use super::schema;
use crate::error::Result;
use crate::lease::MAX_ID;
use crate::store::{Marks, corrupt};

/// Reads the row that the table's collation finds for `name`, or all rows, with one SELECT.
pub fn read_marks(connection: &mut Connection, table: &Table, name: Option<&str>) -> Result<Marks> {
    let Some(text_names) = schema::has_text_names(connection, table)? else { return Ok(Marks::new()) };
    let layout = table.layout;
    let read = |(name, number, meets_requirement): (Option<Vec<u8>>, Option<String>, bool)| {
        let name = String::from_utf8_lossy(&name.unwrap_or_default()).into_owned();
        let mark = number.as_ref().and_then(|number| Some(number.parse::<u64>().ok()?.saturating_sub(layout.offset)));
        let mark = match (layout.requires.filter(|_| !meets_requirement), mark.filter(|&mark| mark <= MAX_ID)) {
            (Some((_, reason)), _) => Err(refusal(format_args!("the row {name:?} cannot be used: {reason}"))),
            (None, Some(mark)) => Ok(mark),
            (None, None) => Err(corrupt(format_args!(
                "the row {name:?} holds {}, which is not a mark",
                number.as_deref().unwrap_or("NULL")
            ))),
        };
        (name, mark)
    };
    Ok(connection.rows(&table.select(name, text_names))?.into_iter().map(read).collect())
}
