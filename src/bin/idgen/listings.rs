//! Reads the marks of every store.

use std::time::{Duration, Instant};

use idgen::internals::{Listing, Survey};
use idgen::store::Marks;
use idgen::{Config, Error, Result, Store};

use crate::{deadline, side_by_side};

/// What a store that answers, but slowly, gets on top of `timeout` to list its marks.
const TIME_FOR_A_LONG_LIST: Duration = Duration::from_secs(60);

/// All stores are read at once, so that several silent ones take no longer than one.
pub fn read_all(config: &Config) -> Result<Vec<Listing>> {
    let read = |(role, store): (String, Box<dyn Store>)| Listing { marks: read_marks(config, &*store), role, store };
    Ok(side_by_side(config.open_each()?, read))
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

pub fn survey<'a>(config: &'a Config, listings: &'a [Listing]) -> Survey<'a> {
    Survey::new(config.settings(), config.has_ledger(), listings)
}

/// Fails, naming each store that could not be read.
pub fn require_all(listings: &[Listing]) -> std::result::Result<(), String> {
    let failures =
        Vec::from_iter(listings.iter().filter_map(|listing| listing.marks.as_ref().err().map(Error::message)));
    if failures.is_empty() { Ok(()) } else { Err(failures.join("\nidgen: ")) }
}
