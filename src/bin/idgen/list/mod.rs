//! `idgen list`.

mod table;

use std::io::Write;

use idgen::Config;
use idgen::internals::utc;
use serde::Serialize;

use crate::Outcome;
use crate::sequences::{self, StoredSequence, slot_in};
use crate::survey::{self, Comparison, Reading};

/// One sequence. These are the fields of `--json`; what is empty or false is left out.
#[derive(Serialize)]
struct Row<'a> {
    name: &'a str,
    #[serde(flatten)]
    plain: Copies<'a>,
    left: Option<u64>,
    left_percent: Option<f64>,
    /// The roles of the stores that could not be read.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    down: Vec<&'a str>,
    /// What its fingerprint stands for.
    #[serde(skip_serializing_if = "Option::is_none")]
    kind: Option<&'static str>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    sealed: bool,
    /// Whether its marks were made with other settings than this config's.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    differs: bool,
    /// When its bits of time end.
    #[serde(skip_serializing_if = "Option::is_none")]
    ends: Option<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    marks: Vec<OwnMark<'a>>,
}

#[derive(Serialize)]
struct OwnMark<'a> {
    label: &'a str,
    #[serde(flatten)]
    copies: Copies<'a>,
    /// For a slot: when its last lease ends.
    #[serde(skip_serializing_if = "Option::is_none")]
    until: Option<String>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    held: bool,
}

/// One mark in all the stores.
#[derive(Serialize)]
struct Copies<'a> {
    store: Option<u64>,
    ledger: Option<u64>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    mirrors: Vec<Option<u64>>,
    /// Why what is stored is not a mark.
    error: Option<String>,
    /// The roles of the stores whose mark is below the highest.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    behind: Vec<&'a str>,
}

/// If some stores are down, shows the others' marks and then fails.
pub fn run(config: &Config, json: bool, out: &mut impl Write) -> Outcome {
    let readings = survey::read_all(config)?;
    let comparisons = survey::compare(&readings);
    let sequences = sequences::gather(config, &comparisons);
    let rows = Vec::from_iter(sequences.values().map(|sequence| row(config, &readings, sequence)));
    if readings.iter().any(|reading| reading.marks.is_ok()) {
        if json {
            writeln!(out, "{}", serde_json::to_string_pretty(&rows)?)?;
        } else if config.has_ledger() || readings.len() == 1 {
            table::print(&["store", "ledger"], &rows, out)?;
        } else {
            table::print(&Vec::from_iter(readings.iter().map(|reading| &*reading.role)), &rows, out)?;
            print_stores(&readings, &comparisons, out)?;
        }
    }
    Ok(survey::require_all(&readings)?)
}

fn row<'a>(config: &Config, readings: &'a [Reading], sequence: &StoredSequence<'a>) -> Row<'a> {
    let now = sequences::now_ms();
    let own_mark = |(&label, &mark): (&&'a str, &&'a Comparison<'a>)| {
        let free_ms = slot_in(label).and_then(|_| Some(sequence.layout()?.start_of(mark.highest? + 1)));
        let (until, held) = (free_ms.map(utc), free_ms.is_some_and(|free| free > now));
        OwnMark { label, copies: copies(config, readings, Some(mark)), until, held }
    };
    let mut marks = Vec::from_iter(sequence.own.iter().map(own_mark));
    marks.sort_by_key(|mark| (mark.is_slot_or_period(), slot_in(mark.label)));
    let left = sequence.left(now);
    Row {
        name: sequence.name,
        plain: copies(config, readings, sequence.plain),
        left: left.map(|left| left.ids),
        left_percent: left.map(|left| left.percent),
        down: readings.iter().filter(|reading| reading.marks.is_err()).map(|reading| &*reading.role).collect(),
        kind: sequence.stored_kind(),
        sealed: sequence.is_sealed(),
        differs: sequence.differs(),
        ends: sequence.end_ms().map(utc),
        marks,
    }
}

fn copies<'a>(config: &Config, readings: &'a [Reading], mark: Option<&Comparison<'_>>) -> Copies<'a> {
    let mut mirrors = mark.map_or_else(|| vec![None; readings.len()], |mark| mark.marks.clone());
    let store = mirrors.remove(0);
    let ledger = mirrors.pop_if(|_| config.has_ledger()).flatten();
    let damage = mark.and_then(|mark| mark.damage).map(|(role, error)| match mirrors[..] {
        [] => error.to_string(),
        _ => format!("{role}: {error}"),
    });
    let dispute =
        || mark.filter(|mark| mark.is_disputed()).map(|_| "the stores have different fingerprints".to_owned());
    let behind = mark.iter().flat_map(|mark| &mark.behind).map(|&store| &*readings[store].role).collect();
    Copies { store, ledger, mirrors, error: damage.or_else(dispute), behind }
}

impl OwnMark<'_> {
    /// A sequence may have thousands of these.
    fn is_slot_or_period(&self) -> bool {
        self.label.ends_with(|c: char| c.is_ascii_digit())
    }
}

/// Says which server each column stands for.
fn print_stores(readings: &[Reading], comparisons: &[Comparison<'_>], out: &mut impl Write) -> Outcome {
    writeln!(out)?;
    for (index, Reading { role, store, marks }) in readings.iter().enumerate() {
        let state = match comparisons.iter().filter(|each| each.behind.contains(&index)).count() {
            _ if marks.is_err() => "down".to_owned(),
            0 => "up".to_owned(),
            behind => format!("up, behind on {behind}"),
        };
        writeln!(out, "{role:7}  {}  {state}", store.describe())?;
    }
    Ok(())
}
