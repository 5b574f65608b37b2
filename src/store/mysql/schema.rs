//! Checks that a table's columns and keys can hold marks.

use super::connection::Connection;
use super::errors::NO_SUCH_TABLE;
use super::layout::Table;
use crate::error::{Error, Result, Scope};
use crate::name::split_mark;

/// An hour's label, as in `2026-12-25T08`. A slot's is longer only with more than 26 bits of slots.
const LONGEST_USUAL_LABEL: usize = 13;

/// Whether the table's names are text, or `None` while there is no table. Each connection checks it once.
pub fn has_text_names(connection: &mut Connection, table: &Table) -> Result<Option<bool>> {
    if connection.facts.text_names.is_none() {
        connection.facts.text_names = check_table(connection, table)?;
    }
    Ok(connection.facts.text_names)
}

/// Refuses a sequence's first own mark unless the later ones will fit too. Otherwise the name would be
/// sealed, and draws would then fail, or fail only in the slots with the longest numbers.
pub fn require_room_for_own_marks(connection: &Connection, mark: &str) -> Result<()> {
    let ((sequence, Some(label)), Some(width)) = (split_mark(mark), connection.facts.name_width) else { return Ok(()) };
    let length = if connection.facts.text_names == Some(true) { sequence.chars().count() } else { sequence.len() };
    let needed = length + 1 + label.len().max(LONGEST_USUAL_LABEL);
    if needed <= width {
        return Ok(());
    }
    let cause =
        format!("the name column is too narrow for the marks of a kind: it holds {width}, and they need {needed}");
    Err(Error::invalid(cause).with_fix("widen the column, or use a shorter name"))
}

/// Refuses a table that could repeat IDs.
fn check_table(connection: &mut Connection, table: &Table) -> Result<Option<bool>> {
    let columns: Vec<mysql::Row> = match connection.rows(&format!("SHOW COLUMNS FROM `{}`", table.name)) {
        Err(failure) if failure.is(NO_SUCH_TABLE) && table.layout.create.is_some() => return Ok(None),
        columns => columns?,
    };
    let field = |row: &mysql::Row, index| {
        row.get_opt::<String, _>(index).and_then(Result::ok).unwrap_or_default().to_ascii_lowercase()
    };
    let refuse = |reason: String, fix: &str| {
        Error::config(format_args!("table {}: {reason}", table.name)).with_scope(Scope::Store).with_fix(fix)
    };
    let column = |name: &str| {
        let found = columns.iter().find(|row| field(row, 0) == name).map(|row| (field(row, 1), field(row, 3)));
        found.ok_or_else(|| refuse(format!("it has no column {name}"), "check ?layout="))
    };
    let (name, number) = (table.layout.name, table.layout.number);
    let ((name_type, name_key), (number_type, _)) = (column(name)?, column(number)?);
    let whole =
        ["tinyint", "smallint", "mediumint", "int", "bigint"].iter().any(|whole| number_type.starts_with(whole));
    if !(whole || number_type.starts_with("decimal") && number_type.contains(",0)")) {
        return Err(refuse(
            format!("{number} is {number_type}, which cannot hold every mark exactly"),
            "make it BIGINT",
        ));
    }
    if !["varchar", "varbinary", "char"].iter().any(|kind| name_type.starts_with(kind)) {
        return Err(refuse(format!("{name} is {name_type}, which changes names"), "make it VARBINARY or VARCHAR"));
    }
    // Part of a longer key is not enough: two nodes could each make a row for one name.
    let primary_key_columns = columns.iter().filter(|row| field(row, 3) == "pri").count();
    if !(name_key == "uni" || (name_key == "pri" && primary_key_columns == 1)) {
        return Err(refuse(format!("{name} is not unique, so one name could get two rows"), "add a unique key on it"));
    }
    connection.facts.name_width = name_type.split(['(', ')']).nth(1).and_then(|width| width.parse().ok());
    Ok(Some(!name_type.contains("binary")))
}
