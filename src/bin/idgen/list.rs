//! `idgen list`.

use std::collections::BTreeSet;
use std::io::Write;
use std::time::Instant;

use idgen::store::Marks;
use idgen::{Config, Error, Store};
use serde::Serialize;
use unicode_width::UnicodeWidthStr;

use crate::{Outcome, deadline, listing_deadline};

/// One sequence. These are the fields of `--json`.
#[derive(Serialize)]
pub struct Row {
    pub name: String,
    pub store: Option<u64>,
    pub ledger: Option<u64>,
    pub left: Option<u64>,
    pub left_percent: Option<f64>,
    /// Why what is stored is not a mark.
    #[serde(serialize_with = "as_message")]
    pub error: Option<Error>,
}

fn as_message<S: serde::Serializer>(error: &Option<Error>, serializer: S) -> Result<S::Ok, S::Error> {
    error.as_ref().map(Error::message).serialize(serializer)
}

/// A listing gets more than `timeout` only if the server is slow rather than silent.
pub fn read_marks(config: &Config, store: &dyn Store) -> idgen::Result<Marks> {
    let first_deadline = deadline(config);
    match store.marks(first_deadline) {
        Err(_) if Instant::now() >= first_deadline - config.settings().timeout / 8 => {
            store.probe(deadline(config))?;
            store.marks(listing_deadline(config))
        }
        outcome => outcome,
    }
}

pub fn rows(store: &Marks, ledger: &Marks, max_id: u64) -> Vec<Row> {
    let row = |name: &String| {
        let marks = [store.get(name), ledger.get(name)];
        let error = marks.iter().flatten().find_map(|mark| mark.as_ref().err()).cloned();
        let [store, ledger] = marks.map(|mark| mark?.clone().ok());
        let left = store.max(ledger).filter(|_| error.is_none()).map(|mark| max_id.saturating_sub(mark));
        Row {
            name: name.clone(),
            store,
            ledger,
            left,
            left_percent: left.map(|left| left as f64 / max_id as f64 * 100.0),
            error,
        }
    };
    store.keys().chain(ledger.keys()).collect::<BTreeSet<_>>().into_iter().map(row).collect()
}

/// If one of two stores is down, shows the other's marks and then fails.
pub fn run(config: &Config, json: bool, out: &mut impl Write) -> Outcome {
    let (store, ledger) = config.open_parts()?;
    let in_store = read_marks(config, store.as_ref());
    let in_ledger = ledger.map(|ledger| read_marks(config, ledger.as_ref()));
    if let (Err(error), None | Some(Err(_))) = (&in_store, &in_ledger) {
        return Err(error.clone().into());
    }
    let none = Marks::new();
    let rows = rows(
        in_store.as_ref().unwrap_or(&none),
        in_ledger.iter().flatten().next().unwrap_or(&none),
        config.settings().max_id,
    );
    if json {
        writeln!(out, "{}", serde_json::to_string_pretty(&rows)?)?;
    } else {
        print_table(&rows, out)?;
    }
    in_store?;
    in_ledger.transpose()?;
    Ok(())
}

fn print_table(rows: &[Row], out: &mut impl Write) -> Outcome {
    let number = |number: Option<u64>| number.map_or("-".to_owned(), |number| number.to_string());
    let cells = |row: &Row| {
        // Rounded down, so that what is nearly gone never looks fuller than it is.
        let percent =
            row.left_percent.map_or("-".to_owned(), |percent| format!("{:.1}%", (percent * 10.0).floor() / 10.0));
        let note = row.error.as_ref().map(Error::to_string).unwrap_or_default();
        [row.name.clone(), number(row.store), number(row.ledger), number(row.left), percent, note]
    };
    let header = ["NAME", "STORE", "LEDGER", "LEFT", "LEFT%", ""].map(String::from);
    let lines: Vec<_> = [header].into_iter().chain(rows.iter().map(cells)).collect();
    let widths = [0, 1, 2, 3, 4].map(|column| lines.iter().map(|line| line[column].width()).max().unwrap_or(0));
    for [name, numbers @ .., note] in &lines {
        let numbers: String =
            numbers.iter().zip(&widths[1..]).map(|(number, width)| format!("  {number:>width$}")).collect();
        let line = format!("{name}{}{numbers}  {note}", " ".repeat(widths[0] - name.width()));
        writeln!(out, "{}", line.trim_end())?;
    }
    Ok(())
}
