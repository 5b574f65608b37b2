//! What one sequence's marks show: damage, settings that differ, and ranges, time or slots that run out.

use idgen::internals::{Kind, Layout, label, split_mark, utc};

use super::rehearsal::Rehearsal;
use super::report::Report;
use super::report::Severity::{self, Danger, Warning};
use crate::sequences::{Left, StoredSequence, counting_label, far_future_ms, now_ms, subject};
use crate::survey::{self, Reading};

/// With less than these percentages of its range left, a sequence is a warning or a danger.
const LOW_RANGE: f64 = 25.0;
const NEARLY_USED_UP: f64 = 10.0;
/// The same for `kind=time`, in years. A percentage would raise the alarm decades too early.
const FEW_YEARS: f64 = 5.0;
const LAST_YEAR: f64 = 1.0;
const MS_IN_A_YEAR: f64 = 365.25 * 86_400_000.0;
/// A rolling restart needs a second slot for each process for a while.
const MANY_SLOTS_HELD: f64 = 0.75;

pub fn examine(sequence: &StoredSequence<'_>, readings: &[Reading], rehearsal: &Rehearsal, report: &mut Report) {
    examine_damage(sequence, report);
    if sequence.profile.has_marks_of_its_own() || !sequence.own.is_empty() {
        if let Some((problem, fix)) = disagreement(sequence, readings, rehearsal) {
            return report.add(Danger, problem, fix);
        }
        examine_missing_marks(sequence, report);
    }
    match sequence.layout().zip(sequence.end_ms()) {
        Some((layout, end_ms)) => {
            examine_end_of_time(sequence, end_ms, report);
            examine_slots(sequence, layout, report);
        }
        None => examine_range(sequence, report),
    }
}

fn examine_damage(sequence: &StoredSequence<'_>, report: &mut Report) {
    for (mark, (role, error)) in sequence.marks().filter_map(|each| Some((each.name, each.damage?))) {
        let place = format!("{} in {role}", subject(mark));
        let fix = match split_mark(mark).1 {
            None if sequence.fingerprint().is_none() => error.fix().unwrap_or("repair it, or use another name"),
            None | Some(label::SETTINGS) => {
                "remove it, and run idgen advance NAME 0 with the section that its nodes have"
            }
            Some(label::FLOOR) if sequence.layout().is_some() => {
                "remove it, and idgen advance to the highest ID in use"
            }
            Some(_) => "stop its users, remove it, and raise it above all that is in use with idgen advance --mark",
        };
        report.add(Danger, format!("{place}: {}", error.cause()), fix);
    }
}

/// The problem and its fix, if the stores and the config do not all mean the same sequence.
fn disagreement(
    sequence: &StoredSequence<'_>,
    readings: &[Reading],
    rehearsal: &Rehearsal,
) -> Option<(String, String)> {
    if let Some(fingerprints) = sequence.own.get(label::SETTINGS).filter(|mark| mark.is_disputed()) {
        return Some((fingerprints.describe_dispute(readings), survey::END_A_DISPUTE.to_owned()));
    }
    if let Some(error) = rehearsal.refusal_of(sequence.name) {
        let problem = format!("this config is refused: {}", error.cause());
        return Some((problem, error.fix().unwrap_or("correct its section, or use another name").to_owned()));
    }
    let problem =
        format!("{} has the marks of a kind, but this config makes it a plain counter", subject(sequence.name));
    sequence.differs().then(|| (problem, "give it the section that its nodes have, or undo the kind".to_owned()))
}

fn examine_missing_marks(sequence: &StoredSequence<'_>, report: &mut Report) {
    if sequence.own.is_empty() || sequence.marks().any(|mark| mark.damage.is_some()) {
        return;
    }
    let name = subject(sequence.name);
    let restore = "run idgen advance NAME 0 with the section that its nodes have";
    if matches!(sequence.profile.kind, Kind::Scrambled(_)) && !sequence.own.contains_key(label::COUNT) {
        let problem = format!("{name} has no mark \"count\", so any IDs that it has issued will come again");
        report.add(Danger, problem, "stop its users, and run idgen advance NAME N --mark count");
    } else if sequence.fingerprint().is_none() {
        let problem = format!("{name} has marks of a kind but no fingerprint, so a node with other settings is let in");
        report.add(Warning, problem, format!("{restore}; if it is meant to be plain, delete those marks"));
    } else if !sequence.is_sealed() {
        report.add(Warning, format!("{name} is not sealed, so a node without its section is let in"), restore);
    }
}

fn examine_range(sequence: &StoredSequence<'_>, report: &mut Report) {
    let now = now_ms();
    let Some(Left { ids, percent: percent @ ..LOW_RANGE }) = sequence.left(now) else { return };
    let (when, fix) = match (&sequence.profile.kind, counting_label(sequence.profile, now)) {
        (Kind::Scrambled(_), _) => {
            (String::new(), "its range cannot grow: go on under a new name, with a start above max_id")
        }
        (_, Some(period)) => (format!(" for {period}"), "raise the width of {n}, or max_id"),
        _ if sequence.profile.text.is_some() => {
            (String::new(), "widen the columns that hold its IDs, then {n} or max_id")
        }
        _ => (String::new(), "widen the columns that hold its IDs, then raise max_id"),
    };
    let problem = format!("{} is nearly used up{when}: {ids} IDs ({percent:.1}%) are left", subject(sequence.name));
    report.add(Severity::danger_if(percent < NEARLY_USED_UP), problem, fix);
}

fn examine_end_of_time(sequence: &StoredSequence<'_>, end_ms: u64, report: &mut Report) {
    let years = (end_ms as f64 - now_ms() as f64) / MS_IN_A_YEAR;
    if years < FEW_YEARS {
        let when = if years > 0.0 { format!("end in {years:.1} years,") } else { "ended".to_owned() };
        let problem = format!("{}: its bits of time {when} at {}", subject(sequence.name), utc(end_ms));
        let fix = "go on under a new name, with a layout whose IDs lie above the old ones";
        report.add(Severity::danger_if(years < LAST_YEAR), problem, fix);
    }
}

fn examine_slots(sequence: &StoredSequence<'_>, layout: &Layout, report: &mut Report) {
    let (name, now) = (subject(sequence.name), now_ms());
    let far = Vec::from_iter(sequence.slots(layout).filter(|&(_, free)| free > far_future_ms(sequence.profile, now)));
    if let Some((slot, free)) = far.iter().max_by_key(|(_, free)| free) {
        let problem =
            format!("{name}: {} slot(s) are held far in the future, slot {slot} until {}", far.len(), utc(*free));
        report.add(
            Warning,
            problem,
            "correct the clock that is wrong; leave the marks, since IDs may bear those times",
        );
    }

    let ours = layout.slots();
    let held = Vec::from_iter(sequence.slots(layout).filter(|(slot, free)| ours.contains(slot) && *free > now));
    let all = ours.end() - ours.start() + 1;
    if let Some(first) = held.iter().map(|&(_, free)| free).min()
        && held.len() as f64 >= all as f64 * MANY_SLOTS_HELD
    {
        let problem =
            format!("{name}: {} of its {all} slots are held, and the first frees at {}", held.len(), utc(first));
        let fix = "a new process needs a free one: allow more slots, or lower runway";
        report.add(Severity::danger_if(held.len() as u64 == all), problem, fix);
    }
}
