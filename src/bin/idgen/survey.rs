//! Reads the marks of every store, and sets them side by side.

use std::collections::BTreeSet;
use std::thread;
use std::time::{Duration, Instant};

use idgen::internals::{is_fingerprint, is_whole_fingerprint, split_mark};
use idgen::store::Marks;
use idgen::{Claim, Config, Error, Result, Store};

use crate::deadline;
use crate::sequences::subject;

pub const END_A_DISPUTE: &str =
    "stop its users, delete the mark \"settings\" in the stores that have the wrong one, and run idgen repair";

/// What a store that answers, but slowly, gets on top of `timeout` to list its marks.
const TIME_FOR_A_LONG_LIST: Duration = Duration::from_secs(60);

/// One store, and its marks or why they could not be read.
pub struct Reading {
    pub role: String,
    pub store: Box<dyn Store>,
    pub marks: Result<Marks>,
}

/// One name's marks in all the stores.
pub struct Comparison<'a> {
    pub name: &'a str,
    /// By store. None where it lacks the name, holds no proper mark, or could not be read.
    pub marks: Vec<Option<u64>>,
    pub highest: Option<u64>,
    /// The stores that were read, and that lack the name or hold less than the highest mark. Stores
    /// that dispute a fingerprint are not behind each other.
    pub behind: Vec<usize>,
    /// The role of a store that holds something other than a mark, and why it is none.
    pub damage: Option<(&'a str, &'a Error)>,
}

/// All stores are read at once, so that several silent ones take no longer than one.
pub fn read_all(config: &Config) -> Result<Vec<Reading>> {
    let read = |(role, store): (String, Box<dyn Store>)| Reading { marks: read_marks(config, &*store), role, store };
    let stores = config.open_each()?;
    Ok(thread::scope(|scope| {
        let threads = Vec::from_iter(stores.into_iter().map(|each| scope.spawn(move || read(each))));
        threads.into_iter().map(|thread| thread.join().expect("reading marks does not panic")).collect()
    }))
}

/// A listing gets more than `timeout` only if the server is slow rather than silent.
pub fn read_marks(config: &Config, store: &dyn Store) -> Result<Marks> {
    let first_deadline = deadline(config);
    match store.marks(first_deadline) {
        Err(_) if Instant::now() >= first_deadline - config.settings().timeout / 8 => {
            store.probe(deadline(config))?;
            store.marks(deadline(config) + TIME_FOR_A_LONG_LIST)
        }
        outcome => outcome,
    }
}

/// Every name that any store has, in order.
pub fn compare(readings: &[Reading]) -> Vec<Comparison<'_>> {
    let names: BTreeSet<&String> =
        readings.iter().flat_map(|reading| reading.marks.iter().flat_map(Marks::keys)).collect();
    names.into_iter().map(|name| compare_one(readings, name)).collect()
}

fn compare_one<'a>(readings: &'a [Reading], name: &'a str) -> Comparison<'a> {
    let stored = Vec::from_iter(readings.iter().map(|reading| reading.marks.as_ref().ok()?.get(name)));
    let marks = Vec::from_iter(stored.iter().map(|&stored| stored?.as_ref().ok().copied()));
    let highest = marks.iter().copied().max().flatten();
    let is_comparable = |store: usize| readings[store].marks.is_ok() && stored[store].is_none_or(Result::is_ok);
    let behind = (0..readings.len()).filter(|&store| is_comparable(store) && marks[store] < highest).collect();
    let damage =
        readings.iter().zip(&stored).find_map(|(reading, &stored)| Some((&*reading.role, stored?.as_ref().err()?)));
    let mut comparison = Comparison { name, highest, behind, damage, marks };
    if comparison.is_disputed() {
        comparison.behind.clear();
    }
    comparison
}

impl Comparison<'_> {
    /// Whether it is a fingerprint, and two stores have different ones. The higher is then no more right.
    pub fn is_disputed(&self) -> bool {
        is_fingerprint(self.name)
            && self.marks.iter().any(|&mark| mark.is_some_and(is_whole_fingerprint) && mark != self.highest)
    }

    pub fn describe_dispute(&self, readings: &[Reading]) -> String {
        let each = readings.iter().zip(&self.marks);
        let each = Vec::from_iter(each.filter_map(|(reading, &mark)| Some(format!("{} has {}", reading.role, mark?))));
        let sequence = subject(split_mark(self.name).0);
        format!("{sequence} has different fingerprints ({}), so its IDs may have repeated", each.join(", "))
    }
}

/// Gives a claim the `increment` and `offset` that the library's own claims on that mark have.
pub fn set_share(config: &Config, claim: &mut Claim<'_>) {
    let profile = config.settings().sections.profile_of(claim.name);
    if split_mark(claim.name).1.is_none() && !profile.has_marks_of_its_own() {
        (claim.increment, claim.offset) = (profile.share.increment, profile.share.offset);
    }
}

/// Fails, naming each store that could not be read.
pub fn require_all(readings: &[Reading]) -> std::result::Result<(), String> {
    let failures =
        Vec::from_iter(readings.iter().filter_map(|reading| reading.marks.as_ref().err().map(Error::message)));
    if failures.is_empty() { Ok(()) } else { Err(failures.join("\nidgen: ")) }
}
