//! The table of `idgen list`: a line for each sequence, with the library's own marks indented under it.

use std::collections::BTreeSet;
use std::io::Write;

use idgen::internals::Series;
use unicode_width::UnicodeWidthStr;

use super::{OwnMark, Row, Stored};
use crate::Outcome;

/// With more slots or periods than this, a sequence shows only the latest few, and sums up the others.
const MOST_SHOWN: usize = 8;
const LATEST_SHOWN: usize = 3;

struct Line {
    /// The name, and then numbers. It may end early.
    cells: Vec<String>,
    notes: Vec<String>,
}

pub fn print(roles: &[&str], rows: &[Row<'_>], out: &mut impl Write) -> Outcome {
    let headings = ["name"].iter().chain(roles).chain(&["left", "left%"]).map(|heading| heading.to_uppercase());
    let mut lines = vec![Line { cells: headings.collect(), notes: Vec::new() }];
    for row in rows {
        lines.push(sequence_line(roles, row));
        let (shown, others) = choose(&row.marks);
        lines.extend(shown.iter().map(|mark| mark_line(roles, row, mark)));
        lines.extend(summary(&others));
    }
    let width = |column| lines.iter().filter_map(|line| line.cells.get(column)).map(|cell: &String| cell.width()).max();
    let widths = Vec::from_iter((0..).map_while(width));
    for Line { cells, notes } in &lines {
        let cell = |column: usize| cells.get(column).map_or("", String::as_str);
        let numbers: String =
            (1..widths.len()).map(|column| format!("  {:>1$}", cell(column), widths[column])).collect();
        let line = format!("{}{}{numbers}  {}", cells[0], " ".repeat(widths[0] - cells[0].width()), notes.join("; "));
        writeln!(out, "{}", line.trim_end())?;
    }
    Ok(())
}

fn sequence_line(roles: &[&str], row: &Row<'_>) -> Line {
    let mut line = line_of(printable(row.name), roles, row, &row.plain, true);
    let percent = row.sequence.left().map_or("-".to_owned(), |left| left.to_string());
    line.cells.extend([number(row.left), percent]);
    let until = row.ends.as_ref().map(|end| format!(", until {end}")).unwrap_or_default();
    let differs = row.differs.then(|| "this config differs".to_owned());
    line.notes.splice(..0, row.kind.map(|kind| kind.to_owned() + &until).into_iter().chain(differs));
    line
}

fn mark_line(roles: &[&str], row: &Row<'_>, mark: &OwnMark<'_>) -> Line {
    let mut line = line_of(format!("  {}", printable(mark.label)), roles, row, &mark.copies, false);
    let state = if mark.held { "held until" } else { "free since" };
    line.notes.splice(..0, mark.until.as_ref().map(|time| format!("{state} {time}")).or(mark.note.clone()));
    line
}

fn line_of(name: String, roles: &[&str], row: &Row<'_>, copies: &Stored<'_>, is_plain: bool) -> Line {
    let others = if copies.mirrors.is_empty() { &[copies.ledger][..] } else { &copies.mirrors };
    let marks = roles.iter().zip([&copies.store].into_iter().chain(others)).map(|(role, &mark)| match mark {
        _ if row.down.contains(role) => "down".to_owned(),
        Some(mark) if is_plain && row.sequence.is_seal(mark) => "sealed".to_owned(),
        _ => number(mark),
    });
    let note = copies.error.clone().or_else(|| behind(copies.behind.iter().copied()));
    Line { cells: [name].into_iter().chain(marks).collect(), notes: note.into_iter().collect() }
}

/// The marks that get a line each, and the others. A damaged one is always shown.
fn choose<'a>(marks: &'a [OwnMark<'a>]) -> (Vec<&'a OwnMark<'a>>, Vec<&'a OwnMark<'a>>) {
    let mut many = Vec::from_iter(marks.iter().filter(|mark| mark.series.is_some()));
    many.sort_by_key(|mark| (&mark.until, mark.label));
    let hidden = if many.len() > MOST_SHOWN { &many[..many.len() - LATEST_SHOWN] } else { &[] };
    let hidden: BTreeSet<&str> = hidden.iter().map(|mark| mark.label).collect();
    marks.iter().partition(|mark| mark.copies.error.is_some() || !hidden.contains(mark.label))
}

fn summary(marks: &[&OwnMark<'_>]) -> Option<Line> {
    let (first, last) = (marks.first()?, marks.last()?);
    let held = || format!("{} held", marks.iter().filter(|mark| mark.held).count());
    let (what, note) = match first.series {
        Some(Series::Slot(_)) => ("slots", first.until.as_ref().map(|_| held())),
        _ => ("periods", Some(printable(&format!("{} to {}", first.label, last.label)))),
    };
    let roles: BTreeSet<&str> = marks.iter().flat_map(|mark| mark.copies.behind.iter().copied()).collect();
    let notes = note.into_iter().chain(behind(roles)).collect();
    Some(Line { cells: vec![format!("  {} more {what}", marks.len())], notes })
}

fn behind<'a>(roles: impl IntoIterator<Item = &'a str>) -> Option<String> {
    let roles = Vec::from_iter(roles);
    (!roles.is_empty()).then(|| format!("behind: {}", roles.join(", ")))
}

fn number(number: Option<u64>) -> String {
    number.map_or("-".to_owned(), |number| number.to_string())
}

/// Another system's table may hold a name with a control character.
fn printable(name: &str) -> String {
    name.chars().map(|c| if c.is_control() { c.escape_debug().to_string() } else { c.to_string() }).collect()
}
