//! Checks that a table's columns and keys can hold marks.

use super::connection::Connection;
use super::errors::NO_SUCH_TABLE;
use super::table::Table;
use crate::error::{Error, Result, Scope};
use crate::lease::Claim;

/// Whether the table's names are text, or `None` while there is no table. Each connection checks it once.
pub fn has_text_names(connection: &mut Connection, table: &Table) -> Result<Option<bool>> {
    if connection.facts.text_names.is_none() {
        connection.facts.text_names = check_table(connection, table)?;
    }
    Ok(connection.facts.text_names)
}

/// Refuses a new row whose name the column would change, or has no room for.
pub fn require_room_for_name(connection: &Connection, claim: &Claim<'_>) -> Result<()> {
    let text_names = connection.facts.text_names == Some(true);
    if text_names && claim.name.ends_with(' ') {
        return Err(Error::invalid("a text column cannot tell a name that ends in a space from one that does not"));
    }
    let needed = claim.spare_name_bytes + if text_names { claim.name.chars().count() } else { claim.name.len() };
    let Some(width) = connection.facts.name_width.filter(|&width| width < needed) else { return Ok(()) };
    let (what, need) =
        if claim.role.is_own() { ("the marks of a kind", "they need") } else { ("this name", "this needs") };
    let cause = format!("the name column is too narrow for {what}: it holds {width}, and {need} {needed}");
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
    // The name must be unique by itself. If it were only part of a longer key, two nodes could each make a row
    // for it.
    let primary_key_columns = columns.iter().filter(|row| field(row, 3) == "pri").count();
    if !(name_key == "uni" || (name_key == "pri" && primary_key_columns == 1)) {
        return Err(refuse(format!("{name} is not unique, so one name could get two rows"), "add a unique key on it"));
    }
    connection.facts.name_width = name_type.split(['(', ')']).nth(1).and_then(|width| width.parse().ok());
    Ok(Some(!name_type.contains("binary")))
}
