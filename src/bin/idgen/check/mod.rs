//! `idgen check`: does what a draw does in each store, but for no IDs, and compares their marks.

mod rehearsal;
mod report;

use std::io::Write;
use std::time::{Duration, Instant};

use idgen::internals::{Finding, Listing, StoredSequence, Survey, subject};
use idgen::store::{Harm, Marks, Risk};
use idgen::{Config, ErrorKind, Result, Scope, Store};

use crate::{Outcome, deadline, listings};
use rehearsal::Rehearsal;
use report::Report;

/// Each trial claim is a write, so on a store with very many sequences only some are tried.
const TIME_FOR_TRIALS: Duration = Duration::from_secs(10);

pub fn run(config: &Config, out: &mut impl Write) -> Outcome {
    let stores = config.open_each()?;
    let mut report = Report::default();
    let risks = Vec::from_iter(stores.iter().map(|(_, store)| store.inspect(deadline(config))));
    let may_forget = |index: usize| {
        !stores[index].1.is_durable() || risks[index].iter().flatten().any(|risk| risk.harm == Harm::LostMarks)
    };
    // A store that may forget is a danger if it is the ledger, or if no other store would remember.
    let all_may_forget = (0..stores.len()).all(may_forget);
    let none_is_durable = stores.iter().all(|(_, store)| !store.is_durable());
    let mut listings = Vec::new();
    for ((role, store), risks) in stores.into_iter().zip(risks) {
        let is_relied_on = if config.has_ledger() { role == "ledger" } else { all_may_forget };
        let marks = examine(config, &role, &*store, risks, is_relied_on, &mut report);
        listings.push(Listing { role, store, marks });
    }
    match listings.len() {
        // A store for tests has named its own danger.
        1 if listings[0].store.is_repeatable() => {}
        1 if none_is_durable => {
            let problem = "no ledger stands behind Redis, so a flush, restart or failover can repeat IDs";
            report.add(Finding::danger(problem, "add ledger=mysql://..."));
        }
        _ if none_is_durable => {
            let problem = "every store is a Redis, so restarting them together can repeat IDs";
            report.add(Finding::danger(problem, "add mirror=mysql://..."));
        }
        _ => {}
    }

    let survey = listings::survey(config, &listings);
    report_shared_stores(&survey, &mut report);
    let mut sequences = survey.sequences();
    let stored = sequences.len();
    report_misspelt_sections(config, &Vec::from_iter(sequences.keys().copied()), &mut report);
    // A layout that is about to end is worth knowing of before its first draw.
    for name in config.settings().sections.exact_names() {
        sequences.entry(name).or_insert_with(|| StoredSequence::without_marks(&survey, name));
    }
    let rehearsal = Rehearsal::new(config, &survey)?;
    for (name, sequence) in &sequences {
        sequence.findings(|| rehearsal.refusal_of(name)).into_iter().for_each(|finding| report.add(finding));
    }
    let is_reported = |mark: &str| sequences.get(mark).is_some_and(StoredSequence::has_half_done_seal);
    examine_lag(config, &survey, is_reported, &mut report);

    // The verdict stands even if nobody reads the report.
    let Report { text, dangers, warnings } = report;
    let written = writeln!(out, "{text}{stored} sequence(s), {dangers} danger(s), {warnings} warning(s)");
    if dangers > 0 { Err("IDs are at risk".into()) } else { Ok(written?) }
}

/// Another program leases from its own store alone, so it never hears of a lease that went round that store.
fn report_shared_stores(survey: &Survey<'_>, report: &mut Report) {
    for (index, Listing { role, store, .. }) in survey.listings.iter().enumerate() {
        if store.is_shared() && survey.are_enough(|other| other != index) {
            report.add(Finding::warning(
                format!(
                    "{role} holds another program's counters, but leases go on while it is down, so that program \
                     would then repeat their IDs"
                ),
                "while that program runs, use that store alone, as the ledger, or with one mirror; afterwards, move \
                 to a store of idgen's own",
            ));
        }
    }
}

/// A sequence whose section is misspelt is a plain counter, and nothing else would say so.
fn report_misspelt_sections(config: &Config, stored: &[&str], report: &mut Report) {
    let sections = &config.settings().sections;
    let lacks_a_section = |name: &&&str| std::sync::Arc::ptr_eq(&sections.profile_of(name), &sections.default);
    for unused in sections.exact_names().filter(|name| name.len() > 3 && !stored.contains(name)) {
        let is_close = |name: &&&str| strsim::osa_distance(&name.to_lowercase(), &unused.to_lowercase()) <= 1;
        if let Some(name) = stored.iter().filter(lacks_a_section).find(is_close) {
            let problem = format!("no sequence has the name of the section {unused:?}, but {name:?} has no section");
            report.add(Finding::warning(problem, "if they are meant to be the same, correct the spelling"));
        }
    }
}

/// Reports on one store, and returns its marks.
fn examine(
    config: &Config,
    role: &str,
    store: &dyn Store,
    risks: Result<Vec<Risk>>,
    is_relied_on: bool,
    report: &mut Report,
) -> Result<Marks> {
    let risks = risks.inspect_err(|error| {
        let usual_fix = match error.kind() {
            ErrorKind::Unavailable => "start the server, or correct its address in the URL",
            _ => "correct the URL, or the account that it names",
        };
        report.add_error(true, role, error, usual_fix);
    })?;
    report.text += &format!("ok       {role} {} answers\n", store.describe());
    for risk in &risks {
        let is_danger = risk.harm == Harm::FailedClaims || (is_relied_on && risk.harm == Harm::LostMarks);
        report.add(Finding::new(is_danger, format!("{role}: {}", risk.problem), &risk.mend));
    }
    let marks = listings::read_marks(config, store).inspect_err(|error| {
        let is_danger = error.kind() == ErrorKind::Unavailable;
        let subject = format!("{role}: its sequences were not checked, since they cannot be listed");
        report.add_error(is_danger, &subject, error, "let the account list them");
    })?;
    // A store that takes no claim at all would only say so again for each sequence.
    if risks.iter().all(|risk| risk.harm != Harm::FailedClaims) {
        try_claims(config, role, store, &marks, report);
    }
    Ok(marks)
}

/// Finds what affects single sequences, such as a locked row, or a folder that another user owns.
fn try_claims(config: &Config, role: &str, store: &dyn Store, marks: &Marks, report: &mut Report) {
    let began = Instant::now();
    for (tried, claim) in Survey::trial_claims(config.settings(), marks).iter().enumerate() {
        if began.elapsed() > TIME_FOR_TRIALS {
            report.text += &format!("ok       {role}: a claim was tried on {tried} of {} marks\n", marks.len());
            return;
        }
        match store.claim(claim, deadline(config)) {
            Err(error) if error.kind() != ErrorKind::UnknownSequence => {
                let subject = format!("{role}: {} cannot be leased", subject(claim.name));
                report.add_error(true, &subject, &error, "a draw would fail in the same way; end the cause");
                if error.scope() == Scope::Store {
                    return;
                }
            }
            _ => {}
        }
    }
}

/// A lease in flight makes marks differ for a moment, so the lower ones are given time to catch up.
fn examine_lag(config: &Config, survey: &Survey<'_>, is_reported: impl Fn(&str) -> bool, report: &mut Report) {
    let uneven = Vec::from_iter(survey.marks.iter().filter(|mark| !mark.behind.is_empty() && !is_reported(mark.name)));
    if uneven.is_empty() {
        return;
    }
    std::thread::sleep(config.settings().timeout / 4);
    for (index, Listing { role, store, .. }) in survey.listings.iter().enumerate() {
        let mut behind = Vec::from_iter(uneven.iter().filter(|each| each.behind.contains(&index)));
        if !behind.is_empty() {
            let now = listings::read_marks(config, &**store).unwrap_or_default();
            behind.retain(|each| now.get(each.name).and_then(|mark| mark.clone().ok()) < each.highest);
        }
        let Some(first) = behind.first() else { continue };
        let mark = first.marks[index].map_or("no mark".to_owned(), |mark| mark.to_string());
        let highest = first.highest.unwrap_or(0);
        let (is_danger, lag) = match &**role {
            "ledger" => (true, format!("the ledger ({mark}) is behind its store ({highest}), so losing the store")),
            _ if config.has_ledger() => {
                (false, format!("the store ({mark}) is behind its ledger ({highest}), so restoring the ledger"))
            }
            _ => (false, format!("{role} ({mark}) is behind another store ({highest}), so a second fault")),
        };
        let others = if behind.len() > 1 { format!(" and {} more mark(s)", behind.len() - 1) } else { String::new() };
        let problem = format!("{}{others}: {lag} could repeat IDs", subject(first.name));
        report.add(Finding::new(is_danger, problem, "idgen repair"));
    }
}
