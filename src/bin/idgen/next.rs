//! `idgen next`. It claims from the store itself, since a generator would lease ahead.

use std::io::Write;
use std::time::{Duration, Instant};

use idgen::{Claim, Config, ErrorKind, Store};

use crate::{Outcome, deadline};

/// Leases double between these, so that a reader that stops early costs few IDs.
const FIRST_LEASE: u64 = 1000;
const LARGEST_LEASE: u64 = 1_000_000;
const RETRY_PAUSE: Duration = Duration::from_millis(50);

pub fn run(config: &Config, name: &str, count: u64, out: &mut impl Write) -> Outcome {
    let mut claim = Claim::new(idgen::validate_name(name.as_bytes())?, 0, 0);
    (claim.max_id, claim.create) = (config.settings().max_id, config.settings().create);
    let store = config.open_store()?;
    store.probe(deadline(config))?;
    let mut printed = 0;
    while printed < count {
        claim.count = (count - printed).min(printed.clamp(FIRST_LEASE, LARGEST_LEASE));
        let start = claim_in_time(store.as_ref(), claim, deadline(config));
        let lease = claim.lease_from(start.map_err(|error| format!("sequence {name:?}: {error}"))?);
        (lease.start + 1..=lease.end).try_for_each(|id| writeln!(out, "{id}"))?;
        out.flush()?;
        if lease.len() < claim.count {
            return Err(format!("sequence {name:?}: every ID up to max_id ({}) has been leased", claim.max_id).into());
        }
        printed += lease.len();
        claim.floor = lease.end;
    }
    Ok(())
}

fn claim_in_time(store: &dyn Store, mut claim: Claim<'_>, deadline: Instant) -> idgen::Result<u64> {
    loop {
        match store.claim(&claim, deadline) {
            Err(error) if error.kind() == ErrorKind::Unavailable && Instant::now() + RETRY_PAUSE * 2 < deadline => {
                std::thread::sleep(RETRY_PAUSE);
                store.maintain(Instant::now() + deadline.saturating_duration_since(Instant::now()) / 4);
                claim.retry = true;
            }
            outcome => return outcome,
        }
    }
}
