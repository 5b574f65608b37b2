//! `idgen next`.

use std::io::Write;

use idgen::{Config, ErrorKind, Generator};

use crate::{Outcome, stdout};

/// Batches double between these, so that a reader that stops early costs few IDs.
const FIRST_BATCH: i64 = 1000;
const LARGEST_BATCH: i64 = 1_000_000;

pub fn run(config: &Config, name: &str, count: i64, out: &mut impl Write) -> Outcome {
    if !stdout::was_writable_at_start() {
        return Err("standard output is closed, so the IDs would be lost".into());
    }
    // Each reservation then leases exactly what it asks for.
    let mut settings = config.settings().clone();
    (settings.step, settings.max_step, settings.lease_ahead) = (1, 1, false);
    let generator = Generator::with_store(config.open_store()?, settings)?;
    let sequence = generator.sequence(name)?;

    let (mut printed, mut largest_that_fits) = (0, LARGEST_BATCH);
    while printed < count {
        let batch = (count - printed).min(printed.max(FIRST_BATCH)).min(largest_that_fits);
        match sequence.reserve(batch) {
            Ok(mut ids) => {
                ids.try_for_each(|id| writeln!(out, "{id}"))?;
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
