//! `idgen check`.

use std::io::Write;

use idgen::store::{Harm, Marks};
use idgen::{Config, ErrorKind, Store};

use crate::list::{self, Row};
use crate::{Outcome, deadline, listing_deadline};

/// With less than these percentages of its range left, a sequence is a warning or a danger.
const LOW_RANGE: f64 = 25.0;
const NEARLY_USED_UP: f64 = 10.0;

#[derive(Default)]
struct Report {
    text: String,
    dangers: usize,
    warnings: usize,
}

impl Report {
    fn add(&mut self, is_danger: bool, problem: impl AsRef<str>, mend: impl AsRef<str>) {
        let (label, count) = if is_danger { ("DANGER ", &mut self.dangers) } else { ("warning", &mut self.warnings) };
        *count += 1;
        self.text += &format!("{label}  {}\n         mend: {}\n", problem.as_ref(), mend.as_ref());
    }
}

pub fn run(config: &Config, out: &mut impl Write) -> Outcome {
    let (store, ledger) = config.open_parts()?;
    let mut report = Report::default();
    let in_store = examine(config, "store", store.as_ref(), ledger.is_none(), &mut report);
    let in_ledger = ledger.as_ref().and_then(|ledger| examine(config, "ledger", ledger.as_ref(), true, &mut report));
    if ledger.is_none() && !store.is_durable() {
        report.add(
            true,
            "no ledger stands behind Redis, so a flush, restart or failover can repeat IDs",
            "add ledger=mysql://...",
        );
    }

    let none = Marks::new();
    let rows =
        list::rows(in_store.as_ref().unwrap_or(&none), in_ledger.as_ref().unwrap_or(&none), config.settings().max_id);
    rows.iter().for_each(|row| examine_range(row, &mut report));
    if let (Some(ledger), Some(_)) = (&ledger, &in_ledger) {
        examine_lag(config, ledger.as_ref(), &rows, &mut report);
    }

    // The verdict stands even if nobody reads the report.
    let written = writeln!(
        out,
        "{}{} sequence(s), {} danger(s), {} warning(s)",
        report.text,
        rows.len(),
        report.dangers,
        report.warnings
    );
    if report.dangers > 0 { Err("IDs are at risk".into()) } else { Ok(written?) }
}

/// Lost marks are a danger only in the store that `decides`.
fn examine(config: &Config, role: &str, store: &dyn Store, decides: bool, report: &mut Report) -> Option<Marks> {
    match store.inspect(deadline(config)).and_then(|risks| Ok((risks, store.marks(listing_deadline(config))?))) {
        Ok((risks, marks)) => {
            report.text += &format!("ok       {role} {} answers\n", store.describe());
            for risk in risks {
                report.add(decides || risk.harm == Harm::FailedClaims, format!("{role}: {}", risk.problem), risk.mend);
            }
            Some(marks)
        }
        Err(error) => {
            let mend = match error.kind() {
                ErrorKind::Unavailable => "start the server, or correct its address in the URL",
                _ => "correct the URL, or the account that it names",
            };
            report.add(true, format!("{role}: {error}"), mend);
            None
        }
    }
}

fn examine_range(row: &Row, report: &mut Report) {
    if let Some(error) = &row.error {
        let (problem, mend) = error.rsplit_once("; ").unwrap_or((error, "repair it, or use another name"));
        report.add(true, format!("sequence {:?}: {problem}", row.name), mend);
    }
    if let (Some(left), Some(percent @ ..LOW_RANGE)) = (row.left, row.left_percent) {
        let problem = format!("sequence {:?} is nearly used up: {left} IDs ({percent:.1}%) are left", row.name);
        report.add(percent < NEARLY_USED_UP, problem, "widen the columns that hold its IDs, then raise max_id");
    }
}

/// A lease in flight puts the store ahead for a moment, so the ledger is given time to catch up.
fn examine_lag(config: &Config, ledger: &dyn Store, rows: &[Row], report: &mut Report) {
    let mut behind: Vec<&Row> = rows.iter().filter(|row| row.error.is_none() && row.store > row.ledger).collect();
    if !behind.is_empty() {
        std::thread::sleep(config.settings().timeout / 4);
        let later = ledger.marks(listing_deadline(config)).unwrap_or_default();
        behind.retain(|row| row.store > later.get(&row.name).and_then(|mark| mark.clone().ok()));
    }
    for Row { name, store, ledger, .. } in behind {
        let (store, ledger) = (store.unwrap_or(0), ledger.map_or("no mark".to_owned(), |mark| mark.to_string()));
        let problem = format!(
            "sequence {name:?}: the ledger ({ledger}) is behind its store ({store}), so losing the store could repeat IDs"
        );
        report.add(true, problem, format!("idgen advance -- '{}' {store}", name.replace('\'', r"'\''")));
    }
}
