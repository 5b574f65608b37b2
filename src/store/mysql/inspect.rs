//! Checks that a table can hold marks, and that its server will keep them.

use std::collections::BTreeMap;
use std::time::Instant;

use super::connection::{Connection, NO_SUCH_TABLE, code, explain};
use super::layout::Table;
use crate::error::{Error, ErrorKind, Result};
use crate::store::{Harm, Risk};

/// Refuses a table that could repeat IDs. Returns whether its names are text, or `None` if it is missing.
pub fn check_table(connection: &mut Connection, table: &Table, deadline: Instant) -> Result<Option<bool>> {
    let columns: Vec<mysql::Row> = match connection.rows(&format!("SHOW COLUMNS FROM `{}`", table.name), deadline) {
        Err(error) if code(&error) == Some(NO_SUCH_TABLE) && table.layout.create.is_some() => return Ok(None),
        columns => columns.map_err(explain)?,
    };
    let field = |row: &mysql::Row, index| {
        row.get_opt::<String, _>(index).and_then(Result::ok).unwrap_or_default().to_ascii_lowercase()
    };
    let refuse = |reason: String| Error::config(format_args!("table {}: {reason}", table.name));
    let column = |name: &str| {
        let found = columns.iter().find(|row| field(row, 0) == name).map(|row| (field(row, 1), field(row, 3)));
        found.ok_or_else(|| refuse(format!("it has no column {name}; check ?layout=")))
    };
    let (name, number) = (table.layout.name, table.layout.number);
    let ((name_type, name_key), (number_type, _)) = (column(name)?, column(number)?);
    let whole =
        ["tinyint", "smallint", "mediumint", "int", "bigint"].iter().any(|whole| number_type.starts_with(whole));
    if !(whole || number_type.starts_with("decimal") && number_type.contains(",0)")) {
        return Err(refuse(format!("{number} is {number_type}, which cannot hold every mark exactly; make it BIGINT")));
    }
    if !["varchar", "varbinary", "char"].iter().any(|kind| name_type.starts_with(kind)) {
        return Err(refuse(format!("{name} is {name_type}, which changes names; make it VARBINARY or VARCHAR")));
    }
    // Part of a longer key is not enough: two nodes could each make a row for one name.
    let keys_like_it = columns.iter().filter(|row| field(row, 3) == "pri").count();
    if !(name_key == "uni" || (name_key == "pri" && keys_like_it == 1)) {
        return Err(refuse(format!("{name} is not unique, so one name could get two rows; add a unique key on it")));
    }
    Ok(Some(!name_type.contains("binary")))
}

pub fn risks(connection: &mut Connection, table: &Table, deadline: Instant) -> Result<Vec<Risk>> {
    let names = "'innodb_flush_log_at_trx_commit', 'sync_binlog', 'log_bin', 'read_only'";
    let variables = connection
        .rows::<(String, String)>(&format!("SHOW GLOBAL VARIABLES WHERE Variable_name IN ({names})"), deadline);
    let variables: BTreeMap<_, _> = variables.map_err(explain)?.into_iter().collect();
    let is = |name: &str, values: &[&str]| variables.get(name).is_some_and(|value| values.contains(&value.as_str()));
    let mut risks = Vec::new();
    if is("innodb_flush_log_at_trx_commit", &["0", "2"]) {
        risks.push(Risk::new(
            Harm::LostMarks,
            "commits are not flushed to disk, so a crash can rewind marks",
            "set innodb_flush_log_at_trx_commit=1",
        ));
    }
    if is("log_bin", &["ON"]) && !is("sync_binlog", &["1"]) {
        risks.push(Risk::new(
            Harm::LostMarks,
            "the binary log is not flushed at each commit, so a crash or failover can rewind marks",
            "set sync_binlog=1",
        ));
    }
    if !is("read_only", &["OFF"]) {
        risks.push(Risk::new(Harm::FailedClaims, "the server is read-only", "point the URL at the primary"));
    }

    let Table { name, layout } = table;
    let engine = format!(
        "SELECT engine FROM information_schema.tables WHERE table_schema = DATABASE() AND table_name = '{name}'"
    );
    let engine: Vec<Option<String>> = connection.rows(&engine, deadline).map_err(explain)?;
    if let Some(engine) =
        engine.iter().flatten().find(|engine| ["MEMORY", "MyISAM", "BLACKHOLE", "CSV"].contains(&engine.as_str()))
    {
        risks.push(Risk::new(
            Harm::LostMarks,
            format!("table {name} uses {engine}, which a crash can rewind"),
            format!("ALTER TABLE {name} ENGINE=InnoDB"),
        ));
    }

    // Each needs its privilege and touches no row. Preparing checks CREATE without making anything.
    let (key, number) = (layout.name, layout.number);
    let trials = match check_table(connection, table, deadline)? {
        Some(_) => vec![
            format!("UPDATE `{name}` SET `{number}` = `{number}` WHERE FALSE"),
            format!("INSERT INTO `{name}` (`{key}`, `{number}`) SELECT '', 0 FROM DUAL WHERE FALSE"),
        ],
        None => vec![format!("PREPARE trial FROM 'CREATE TABLE `{name}` (name INT)'")],
    };
    for trial in trials {
        match connection.execute(&trial, deadline) {
            Err(error) if matches!(code(&error), Some(1142 | 1143)) => {
                let error = explain(error);
                let (problem, mend) = error.message().rsplit_once("; ").unwrap_or_default();
                risks.push(Risk::new(Harm::FailedClaims, format!("a privilege is missing: {problem}"), mend));
            }
            Err(error) if code(&error).is_none() => return Err(Error::new(ErrorKind::Unavailable, explain(error))),
            _ => {}
        }
    }
    Ok(risks)
}
