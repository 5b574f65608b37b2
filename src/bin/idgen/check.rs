//! `idgen check`: does what a draw does in each store, but for no IDs, and compares their marks.

use std::io::Write;
use std::time::{Duration, Instant};

use idgen::store::{Harm, Marks};
use idgen::{Config, Error, ErrorKind, Scope, Store};

use crate::list::{self, Row};
use crate::{Outcome, deadline, empty_claim};

/// With less than these percentages of its range left, a sequence is a warning or a danger.
const LOW_RANGE: f64 = 25.0;
const NEARLY_USED_UP: f64 = 10.0;
/// Each trial claim is a write, so on a store with very many sequences only some are tried.
const TIME_FOR_TRIALS: Duration = Duration::from_secs(10);

#[derive(Clone, Copy, PartialEq)]
enum Severity {
    Warning,
    Danger,
}

#[derive(Default)]
struct Report {
    text: String,
    dangers: usize,
    warnings: usize,
}

impl Report {
    fn add(&mut self, severity: Severity, problem: impl AsRef<str>, fix: impl AsRef<str>) {
        let (label, count) = match severity {
            Severity::Danger => ("DANGER ", &mut self.dangers),
            Severity::Warning => ("warning", &mut self.warnings),
        };
        *count += 1;
        self.text += &format!("{label}  {}\n         mend: {}\n", problem.as_ref(), fix.as_ref());
    }

    fn add_error(&mut self, severity: Severity, subject: &str, error: &Error, usual_fix: &str) {
        self.add(severity, format!("{subject}: {}", error.cause()), error.fix().unwrap_or(usual_fix));
    }
}

pub fn run(config: &Config, out: &mut impl Write) -> Outcome {
    let (store, ledger) = config.open_parts()?;
    let mut report = Report::default();
    let in_store = examine(config, "store", store.as_ref(), ledger.is_none(), &mut report);
    let in_ledger = ledger.as_ref().and_then(|ledger| examine(config, "ledger", ledger.as_ref(), true, &mut report));
    if ledger.is_none() && !store.is_durable() {
        let problem = "no ledger stands behind Redis, so a flush, restart or failover can repeat IDs";
        report.add(Severity::Danger, problem, "add ledger=mysql://...");
    }

    let none = Marks::new();
    let rows =
        list::rows(in_store.as_ref().unwrap_or(&none), in_ledger.as_ref().unwrap_or(&none), config.settings().max_id);
    rows.iter().for_each(|row| examine_range(row, &mut report));
    if let (Some(ledger), Some(_), Some(_)) = (&ledger, &in_store, &in_ledger) {
        examine_lag(config, [store.as_ref(), ledger.as_ref()], &rows, &mut report);
    }

    // The verdict stands even if nobody reads the report.
    let Report { text, dangers, warnings } = report;
    let written = writeln!(out, "{text}{} sequence(s), {dangers} danger(s), {warnings} warning(s)", rows.len());
    if dangers > 0 { Err("IDs are at risk".into()) } else { Ok(written?) }
}

/// Reports on one store, and returns its marks. Losing them is a danger only if the store `decides`.
fn examine(config: &Config, role: &str, store: &dyn Store, decides: bool, report: &mut Report) -> Option<Marks> {
    let risks = store.inspect(deadline(config)).inspect_err(|error| {
        let usual_fix = match error.kind() {
            ErrorKind::Unavailable => "start the server, or correct its address in the URL",
            _ => "correct the URL, or the account that it names",
        };
        report.add_error(Severity::Danger, role, error, usual_fix);
    });
    let risks = risks.ok()?;
    report.text += &format!("ok       {role} {} answers\n", store.describe());
    for risk in &risks {
        let is_danger = risk.harm == Harm::FailedClaims || (decides && risk.harm == Harm::LostMarks);
        let severity = if is_danger { Severity::Danger } else { Severity::Warning };
        report.add(severity, format!("{role}: {}", risk.problem), &risk.mend);
    }
    let marks = list::read_marks(config, store).inspect_err(|error| {
        let severity = if error.kind() == ErrorKind::Unavailable { Severity::Danger } else { Severity::Warning };
        let subject = format!("{role}: its sequences were not checked, since they cannot be listed");
        report.add_error(severity, &subject, error, "let the account list them");
    });
    let marks = marks.ok()?;
    // A store that takes no claim at all would only say so again for each sequence.
    if risks.iter().all(|risk| risk.harm != Harm::FailedClaims) {
        try_claims(config, role, store, &marks, report);
    }
    Some(marks)
}

/// Finds what affects single sequences, such as a locked row, or a folder that another user owns.
fn try_claims(config: &Config, role: &str, store: &dyn Store, marks: &Marks, report: &mut Report) {
    let began = Instant::now();
    for (tried, (name, mark)) in marks.iter().enumerate() {
        if began.elapsed() > TIME_FOR_TRIALS {
            report.text += &format!("ok       {role}: a claim was tried on {tried} of {} sequences\n", marks.len());
            return;
        }
        match mark.is_ok().then(|| store.claim(&empty_claim(name), deadline(config))) {
            Some(Err(error)) if error.kind() != ErrorKind::UnknownSequence => {
                let subject = format!("{role}: sequence {name:?} cannot be leased");
                report.add_error(
                    Severity::Danger,
                    &subject,
                    &error,
                    "a draw would fail in the same way; end the cause",
                );
                if error.scope() == Scope::Store {
                    return;
                }
            }
            _ => {}
        }
    }
}

fn examine_range(row: &Row, report: &mut Report) {
    if let Some(error) = &row.error {
        report.add_error(
            Severity::Danger,
            &format!("sequence {:?}", row.name),
            error,
            "repair it, or use another name",
        );
    }
    if let (Some(left), Some(percent @ ..LOW_RANGE)) = (row.left, row.left_percent) {
        let problem = format!("sequence {:?} is nearly used up: {left} IDs ({percent:.1}%) are left", row.name);
        let severity = if percent < NEARLY_USED_UP { Severity::Danger } else { Severity::Warning };
        report.add(severity, problem, "widen the columns that hold its IDs, then raise max_id");
    }
}

/// A lease in flight makes the two marks differ for a moment, so the lower is given time to catch up.
fn examine_lag(config: &Config, stores: [&dyn Store; 2], rows: &[Row], report: &mut Report) {
    let differing: Vec<&Row> = rows.iter().filter(|row| row.error.is_none() && row.store != row.ledger).collect();
    if differing.is_empty() {
        return;
    }
    std::thread::sleep(config.settings().timeout / 4);
    let [in_store, in_ledger] = stores.map(|store| list::read_marks(config, store).unwrap_or_default());
    for Row { name, store, ledger, .. } in differing {
        let [store_now, ledger_now] = [&in_store, &in_ledger].map(|marks| marks.get(name)?.clone().ok());
        let show = |mark: &Option<u64>| mark.map_or("no mark".to_owned(), |mark| mark.to_string());
        let (shown_store, shown_ledger) = (show(store), show(ledger));
        let (severity, lag) = if ledger_now < *store {
            (
                Severity::Danger,
                format!("the ledger ({shown_ledger}) is behind its store ({shown_store}), so losing the store"),
            )
        } else if store_now < *ledger {
            (
                Severity::Warning,
                format!("the store ({shown_store}) is behind its ledger ({shown_ledger}), so restoring the ledger"),
            )
        } else {
            continue;
        };
        let fix = format!("idgen advance -- '{}' {}", name.replace('\'', r"'\''"), store.max(ledger).unwrap_or(0));
        report.add(severity, format!("sequence {name:?}: {lag} could repeat IDs"), fix);
    }
}
