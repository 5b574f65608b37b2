//! `idgen list`.

mod table;

use std::io::Write;

use idgen::Config;
use idgen::internals::{Copies, Listing, Series, StoredMark, StoredSequence, Survey};
use serde::Serialize;
use wildmatch::WildMatchPattern;

use crate::{Outcome, listings};

#[derive(Clone, Copy, Default, PartialEq, clap::ValueEnum)]
pub enum Order {
    /// By name
    #[default]
    Name,
    /// The smallest part of its range left comes first
    Left,
}

/// As in a section, only `*` is special. The second character is one that no name has.
type Pattern = WildMatchPattern<'*', '\0'>;

/// One sequence. These are the fields of `--json`; what is empty or false is left out.
#[derive(Serialize)]
struct Row<'a> {
    name: &'a str,
    #[serde(flatten)]
    plain: Stored<'a>,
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
    #[serde(skip)]
    sequence: &'a StoredSequence<'a>,
}

#[derive(Serialize)]
struct OwnMark<'a> {
    label: &'a str,
    #[serde(flatten)]
    copies: Stored<'a>,
    /// For a slot or a host: when its last lease ends.
    #[serde(skip_serializing_if = "Option::is_none")]
    until: Option<String>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    held: bool,
    #[serde(skip)]
    series: Option<Series>,
    #[serde(skip)]
    note: Option<String>,
}

/// One mark in all the stores.
#[derive(Serialize)]
struct Stored<'a> {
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
pub fn run(config: &Config, pattern: Option<&str>, order: Order, json: bool, out: &mut impl Write) -> Outcome {
    let listings = listings::read_all(config)?;
    let survey = listings::survey(config, &listings);
    let sequences = survey.sequences();
    let pattern = Pattern::new(pattern.unwrap_or("*"));
    let wanted = sequences.values().filter(|sequence| pattern.matches(sequence.name));
    let mut rows = Vec::from_iter(wanted.map(|sequence| row(config, &listings, sequence)));
    if order == Order::Left {
        let left = |row: &Row<'_>| row.left_percent.unwrap_or(f64::INFINITY);
        rows.sort_by(|one, other| left(one).total_cmp(&left(other)).then(one.left.cmp(&other.left)));
    }
    if listings.iter().any(|listing| listing.marks.is_ok()) {
        if json {
            writeln!(out, "{}", serde_json::to_string_pretty(&rows)?)?;
        } else if config.has_ledger() || listings.len() == 1 {
            table::print(&["store", "ledger"], &rows, out)?;
        } else {
            table::print(&Vec::from_iter(listings.iter().map(|listing| &*listing.role)), &rows, out)?;
            print_stores(&survey, out)?;
        }
    }
    Ok(listings::require_all(&listings)?)
}

fn row<'a>(config: &Config, listings: &'a [Listing], sequence: &'a StoredSequence<'a>) -> Row<'a> {
    let own_mark = |StoredMark { label, copies: mark, series, until, is_held, note }| OwnMark {
        label,
        copies: copies(config, listings, Some(mark)),
        until,
        held: is_held,
        series,
        note,
    };
    let left = sequence.left();
    Row {
        name: sequence.name,
        plain: copies(config, listings, sequence.plain),
        left: left.map(|left| left.ids),
        left_percent: left.map(|left| left.percent()),
        down: listings.iter().filter(|listing| listing.marks.is_err()).map(|listing| &*listing.role).collect(),
        kind: sequence.stored_kind(),
        sealed: sequence.is_sealed(),
        differs: sequence.differs(),
        ends: sequence.ends(),
        marks: sequence.own_marks().into_iter().map(own_mark).collect(),
        sequence,
    }
}

fn copies<'a>(config: &Config, listings: &'a [Listing], mark: Option<&Copies<'_>>) -> Stored<'a> {
    let mut mirrors = mark.map_or_else(|| vec![None; listings.len()], |mark| mark.marks.clone());
    let store = mirrors.remove(0);
    let ledger = mirrors.pop_if(|_| config.has_ledger()).flatten();
    let damage = mark.and_then(|mark| mark.damage.as_ref()).map(|(role, error)| match mirrors[..] {
        [] => error.to_string(),
        _ => format!("{role}: {error}"),
    });
    let dispute =
        || mark.filter(|mark| mark.is_disputed()).map(|_| "the stores have different fingerprints".to_owned());
    let behind = mark.iter().flat_map(|mark| &mark.behind).map(|&store| &*listings[store].role).collect();
    Stored { store, ledger, mirrors, error: damage.or_else(dispute), behind }
}

/// Says which server each column stands for.
fn print_stores(survey: &Survey<'_>, out: &mut impl Write) -> Outcome {
    writeln!(out)?;
    for (index, Listing { role, store, marks }) in survey.listings.iter().enumerate() {
        let state = match survey.marks.iter().filter(|each| each.behind.contains(&index)).count() {
            _ if marks.is_err() => "down".to_owned(),
            0 => "up".to_owned(),
            behind => format!("up, behind on {behind}"),
        };
        writeln!(out, "{role:7}  {}  {state}", store.describe())?;
    }
    Ok(())
}
