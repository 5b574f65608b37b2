//! `idgen next`.

use std::io::Write;

use idgen::internals::most_at_once;
use idgen::{Config, ErrorKind, Generator, Pick};

use crate::{Outcome, stderr, stdout};

/// Batches double between these, so that a reader that stops early costs few IDs.
const FIRST_BATCH: usize = 1000;
const LARGEST_BATCH: usize = 100_000;

pub fn run(config: &Config, name: &str, count: i64, pick: Option<Pick>, out: &mut impl Write) -> Outcome {
    if !stdout::was_writable_at_start() {
        return Err("standard output is closed, so the IDs would be lost".into());
    }
    // Each batch then leases exactly what it asks for.
    let mut settings = config.settings().clone();
    settings.lease_ahead = false;
    let generator = Generator::with_store(config.open_store()?, settings)?;
    stderr::show_warnings_of(&generator)?;
    let sequence = generator.sequence(name)?;

    let mut largest_that_fits = most_at_once(config.settings(), name, pick).min(LARGEST_BATCH as u64) as usize;
    let (count, mut printed) = (count as usize, 0);
    while printed < count {
        let batch = (count - printed).min(printed.max(FIRST_BATCH)).min(largest_that_fits);
        match pick.map_or_else(|| sequence.texts(batch), |pick| sequence.texts_by(pick, batch)) {
            Ok(texts) => {
                stderr::hold_back_during(|| {
                    texts.iter().try_for_each(|text| writeln!(out, "{text}")).and_then(|()| out.flush())
                })?;
                printed += batch;
            }
            // The last IDs below `max_id` are printed before the failure.
            Err(error) if error.kind() == ErrorKind::Exhausted && batch > 1 => largest_that_fits = batch / 2,
            Err(error) => return Err(error.into()),
        }
    }
    Ok(())
}
