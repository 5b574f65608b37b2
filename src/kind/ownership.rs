//! Makes sure that a kind owns its name before it leases: the stores must hold this kind's fingerprint, and the
//! plain mark must be sealed. A name that is new, or is still a plain counter, is taken over.

use std::sync::Arc;
use std::time::{Duration, Instant};

use super::fingerprint::{self, refusal};
use super::marks::{claim_on, label};
use super::seal::{Seal, Seen, require_above};
use crate::config::{Kind, Profile};
use crate::error::{Error, Result};
use crate::lease::{Claim, MAX_ID};
use crate::os::PerProcess;
use crate::os::sync::{Mutex, lock};
use crate::sequence::Context;

/// How long a successful check is reused. With `order=strict` every draw is a lease, and checking each time would
/// halve the rate.
const TRUSTED_FOR: Duration = Duration::from_secs(1);

pub struct Ownership {
    sequence: String,
    profile: Arc<Profile>,
    fingerprint: u64,
    verified: PerProcess<Mutex<Option<(Instant, Seen)>>>,
}

impl Ownership {
    pub fn new(sequence: &str, profile: &Arc<Profile>) -> Self {
        let fingerprint =
            fingerprint::of_profile(profile).expect("only kinds with marks of their own have a fingerprint");
        Self { sequence: sequence.to_owned(), profile: profile.clone(), fingerprint, verified: PerProcess::default() }
    }

    /// Fails unless the name belongs to this kind with these settings, or can be taken over. `lowest_id` is the
    /// lowest ID that the kind would issue. The `floor` in the result is at or above every plain ID.
    pub fn verify(&self, context: &Context, may_create: bool, lowest_id: u64, deadline: Instant) -> Result<Seen> {
        let last = *lock(self.verified());
        match last {
            Some((at, seen)) if at.elapsed() < TRUSTED_FOR => Ok(seen),
            _ => self.verify_now(context, may_create, lowest_id, deadline),
        }
    }

    /// [`Ownership::verify`], however recently that was done.
    pub fn verify_now(&self, context: &Context, may_create: bool, lowest_id: u64, deadline: Instant) -> Result<Seen> {
        let (store, clock) = (&*context.store, &context.clock);
        let seal = Seal { store, sequence: &self.sequence, profile: &self.profile, clock, deadline };
        let was_sealed_before = lock(self.verified()).is_some();
        let mut seen = seal.read_marks()?;
        if self.is_in_doubt(&seen) {
            seen = seal.read_marks()?;
        }
        self.take_over(&seal, seen, may_create, lowest_id)?;
        // The marks are not read atomically, so `floor` may have been read before the seal was written. Reading
        // again gives a `floor` that is at least as new as the seal.
        if !(was_sealed_before && seen.is_sealed()) {
            seen = seal.read_marks()?;
        }
        *lock(self.verified()) = Some((Instant::now(), seen));
        Ok(seen)
    }

    /// Whether a mark is missing although one that is written after it is there. Another node may have been
    /// writing them during the read, so they are worth reading again.
    fn is_in_doubt(&self, seen: &Seen) -> bool {
        (seen.has_begun && seen.fingerprint.is_none()) || self.has_lost_its_count(seen)
    }

    /// Whether a scrambled sequence that may have issued IDs lacks its mark `count`. It would start over, and
    /// nobody would notice, since its IDs have no order.
    fn has_lost_its_count(&self, seen: &Seen) -> bool {
        let may_have_drawn = seen.has_begun || (seen.fingerprint.is_some() && seen.plain_mark.is_none());
        self.is_scrambled() && seen.count.is_none() && may_have_drawn
    }

    /// Takes the name over. Another node may have died at any step of this, so only the missing steps are done.
    fn take_over(&self, seal: &Seal<'_>, seen: Seen, may_create: bool, lowest_id: u64) -> Result<()> {
        let Seal { store, deadline, .. } = *seal;
        match seen.fingerprint {
            Some(stored) => fingerprint::require_same(stored, self.fingerprint)?,
            // This read fails with the store's own error for an unknown name.
            None if seen.plain_mark.is_none() && !may_create => {
                store.claim(&Claim::read(seal.sequence), deadline)?;
            }
            // With no fingerprint and no `floor`, a mark at the last ID is a used-up plain counter and not a seal.
            None if seen.has_begun && seen.floor.is_none() => require_above(MAX_ID, lowest_id)?,
            None => {}
        }
        if self.has_lost_its_count(&seen) {
            return Err(lost_count());
        }
        if !seen.has_begun {
            require_above(seen.plain_mark.unwrap_or(0), lowest_id)?;
        }
        // Enough stores must have `count` before the seal begins. A `count` that was read may be in a single store.
        if self.is_scrambled() && !seen.has_begun {
            let count = seen.count.unwrap_or(0);
            store.raise_each(&[claim_on(&seal.mark(label::COUNT), count, 0)], deadline)?.remove(0)?;
        }
        if seen.fingerprint.is_none() {
            let stored = fingerprint::offer(store, &seal.mark(label::SETTINGS), self.fingerprint, deadline)?;
            fingerprint::require_same(stored, self.fingerprint)?;
        }
        seal.finish(seen, lowest_id)
    }

    fn is_scrambled(&self) -> bool {
        matches!(self.profile.kind, Kind::Scrambled(_))
    }

    fn verified(&self) -> &Mutex<Option<(Instant, Seen)>> {
        self.verified.get_or_make(Mutex::default)
    }
}

pub fn lost_count() -> Error {
    let fix = "run idgen repair if another store has it, or else idgen advance NAME N --mark count, with an N above \
               every n that idgen decode gives for the IDs in use";
    refusal("its mark \"count\" is gone, so its IDs would start over".to_owned(), fix)
}
