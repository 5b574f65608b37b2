//! `idgen list`.

use std::io::Write;

use idgen::Config;
use serde::Serialize;
use unicode_width::UnicodeWidthStr;

use crate::Outcome;
use crate::survey::{self, Comparison, Reading};

/// One sequence. These are the fields of `--json`; an empty list is left out.
#[derive(Serialize)]
struct Row<'a> {
    name: &'a str,
    store: Option<u64>,
    ledger: Option<u64>,
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    mirrors: &'a [Option<u64>],
    left: Option<u64>,
    left_percent: Option<f64>,
    /// Why what is stored is not a mark.
    error: Option<String>,
    /// The roles of the stores whose mark is below the highest.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    behind: Vec<&'a str>,
    /// The roles of the stores that could not be read.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    down: Vec<&'a str>,
}

/// If some stores are down, shows the others' marks and then fails.
pub fn run(config: &Config, json: bool, out: &mut impl Write) -> Outcome {
    let readings = survey::read_all(config)?;
    let comparisons = survey::compare(&readings);
    let rows = Vec::from_iter(comparisons.iter().map(|comparison| row(config, &readings, comparison)));
    if readings.iter().any(|reading| reading.marks.is_ok()) {
        if json {
            writeln!(out, "{}", serde_json::to_string_pretty(&rows)?)?;
        } else if config.has_ledger() || readings.len() == 1 {
            print_table(&["store", "ledger"], &rows, out)?;
        } else {
            print_table(&Vec::from_iter(readings.iter().map(|reading| &*reading.role)), &rows, out)?;
            print_stores(&readings, &rows, out)?;
        }
    }
    Ok(survey::require_all(&readings)?)
}

fn row<'a>(config: &Config, readings: &'a [Reading], comparison: &'a Comparison<'_>) -> Row<'a> {
    let (left, left_percent) = comparison.left(config.settings().max_id).unzip();
    let (ledger, mirrors) = match config.has_ledger() {
        true => (comparison.marks[1], &[][..]),
        false => (None, &comparison.marks[1..]),
    };
    Row {
        name: comparison.name,
        store: comparison.marks[0],
        ledger,
        mirrors,
        left,
        left_percent,
        error: comparison.damage.map(|(role, error)| match mirrors {
            [] => error.to_string(),
            _ => format!("{role}: {error}"),
        }),
        behind: comparison.behind.iter().map(|&store| &*readings[store].role).collect(),
        down: readings.iter().filter(|reading| reading.marks.is_err()).map(|reading| &*reading.role).collect(),
    }
}

fn print_table(roles: &[&str], rows: &[Row<'_>], out: &mut impl Write) -> Outcome {
    let headings = ["name"].iter().chain(roles).chain(&["left", "left%"]).map(|heading| heading.to_uppercase());
    let mut lines = vec![(headings.collect::<Vec<_>>(), String::new())];
    lines.extend(rows.iter().map(|row| (cells(roles, row), note(row))));
    let width = |column: usize| lines.iter().map(|(cells, _)| cells[column].width()).max().unwrap_or(0);
    let widths = Vec::from_iter((0..lines[0].0.len()).map(width));
    for (cells, note) in &lines {
        let numbers: String =
            cells.iter().zip(&widths).skip(1).map(|(cell, width)| format!("  {cell:>width$}")).collect();
        let line = format!("{}{}{numbers}  {note}", cells[0], " ".repeat(widths[0] - cells[0].width()));
        writeln!(out, "{}", line.trim_end())?;
    }
    Ok(())
}

fn cells(roles: &[&str], row: &Row<'_>) -> Vec<String> {
    let number = |number: Option<u64>| number.map_or("-".to_owned(), |number| number.to_string());
    let others = if row.mirrors.is_empty() { &[row.ledger][..] } else { row.mirrors };
    let marks = roles.iter().zip([&row.store].into_iter().chain(others));
    let marks = marks.map(|(role, &mark)| if row.down.contains(role) { "down".to_owned() } else { number(mark) });
    // Rounded down, so that what is nearly gone never looks fuller than it is.
    let percent = row.left_percent.map_or("-".to_owned(), |percent| format!("{:.1}%", (percent * 10.0).floor() / 10.0));
    [row.name.to_owned()].into_iter().chain(marks).chain([number(row.left), percent]).collect()
}

fn note(row: &Row<'_>) -> String {
    match &row.error {
        Some(error) => error.to_owned(),
        None if row.behind.is_empty() => String::new(),
        None => format!("behind: {}", row.behind.join(", ")),
    }
}

/// Says which server each column stands for.
fn print_stores(readings: &[Reading], rows: &[Row<'_>], out: &mut impl Write) -> Outcome {
    writeln!(out)?;
    for Reading { role, store, marks } in readings {
        let state = match rows.iter().filter(|row| row.behind.contains(&&**role)).count() {
            _ if marks.is_err() => "down".to_owned(),
            0 => "up".to_owned(),
            behind => format!("up, behind on {behind}"),
        };
        writeln!(out, "{role:7}  {}  {state}", store.describe())?;
    }
    Ok(())
}
