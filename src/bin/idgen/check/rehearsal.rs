//! Finds out whether a node with this config would be refused a sequence.
//!
//! The library's own rules decide: a real generator begins the sequence on a copy of the marks in
//! memory. So the verdict cannot drift from theirs, and no stored mark moves.

use std::collections::HashMap;
use std::sync::Mutex;
use std::time::{Duration, Instant};

use idgen::internals::Survey;
use idgen::{Claim, Config, Error, ErrorKind, Generator, MAX_ID, Result, Store};

pub struct Rehearsal(Generator);

struct CopiedMarks(Mutex<HashMap<String, u64>>);

impl Rehearsal {
    pub fn new(config: &Config, survey: &Survey<'_>) -> Result<Self> {
        let marks = survey.marks.iter().filter_map(|each| Some((each.name.to_owned(), each.as_read()?)));
        let mut settings = config.settings().clone();
        // The config's `timeout` is for its stores, and may be too short for a busy host's threads.
        (settings.lease_ahead, settings.max_sequences, settings.timeout) = (false, MAX_ID, Duration::from_secs(60));
        Generator::with_store(Box::new(CopiedMarks(Mutex::new(marks.collect()))), settings).map(Self)
    }

    /// An advance to 0 is checked as a first draw is, but needs no free slot and no ID to be left.
    pub fn refusal_of(&self, name: &str) -> Option<Error> {
        self.0.sequence(name).and_then(|sequence| sequence.advance(0)).err()
    }
}

impl Store for CopiedMarks {
    fn claim(&self, claim: &Claim<'_>, _deadline: Instant) -> Result<u64> {
        let mut marks = self.0.lock().expect("no claim panics");
        let mark = marks.get(claim.name).copied().or(claim.create.then_some(0));
        let lease = claim.lease_from(mark.ok_or_else(|| Error::new(ErrorKind::UnknownSequence, "no such mark"))?);
        marks.insert(claim.name.to_owned(), lease.end);
        Ok(lease.start)
    }
}
