//! `idgen next`.

use std::io::Write;

use idgen::internals::Kind;
use idgen::{Config, ErrorKind, Generator};

use crate::{Outcome, stdout, warnings};

/// Batches double between these, so that a reader that stops early costs few IDs.
const FIRST_BATCH: usize = 1000;
const LARGEST_BATCH: usize = 100_000;

pub fn run(config: &Config, name: &str, count: i64, out: &mut impl Write) -> Outcome {
    if !stdout::was_writable_at_start() {
        return Err("standard output is closed, so the IDs would be lost".into());
    }
    // Each batch then leases exactly what it asks for.
    let mut settings = config.settings().clone();
    settings.lease_ahead = false;
    let generator = Generator::with_store(config.open_store()?, settings)?;
    warnings::show_those_of(&generator)?;
    let sequence = generator.sequence(name)?;

    let (count, mut printed, mut largest_that_fits) = (count as usize, 0, largest_batch(config, name));
    while printed < count {
        let batch = (count - printed).min(printed.max(FIRST_BATCH)).min(largest_that_fits);
        match sequence.texts(batch) {
            Ok(texts) => {
                texts.iter().try_for_each(|text| writeln!(out, "{text}"))?;
                out.flush()?;
                printed += batch;
            }
            // The last IDs below `max_id` are printed before the failure.
            Err(error) if error.kind() == ErrorKind::Exhausted && batch > 1 => largest_that_fits = batch / 2,
            Err(error) => return Err(error.into()),
        }
    }
    Ok(())
}

fn largest_batch(config: &Config, name: &str) -> usize {
    let profile = config.settings().sections.profile_of(name);
    match &profile.kind {
        // Its users want no gap, and a reader may stop at any line.
        _ if profile.leasing.is_strict => 1,
        Kind::Time(layout) => layout.ids_in(config.settings().timeout / 4).min(LARGEST_BATCH as u64) as usize,
        Kind::Counter | Kind::Scrambled(_) => LARGEST_BATCH,
    }
}
