//! Leases from the mark of one period, above whatever a plain counter could have printed in it.
//!
//! Before the name got its reset, it may have been a plain counter with the same format. That counter has printed
//! the dates of every period up to the seal. It may also print later ones, from a buffer that it still holds or
//! in a zone that is ahead.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::time::Instant;

use crate::config::{Profile, Text, utc};
use crate::error::Result;
use crate::kind::fingerprint::{self, refusal};
use crate::kind::label;
use crate::kind::ownership::Ownership;
use crate::kind::seal::{Seen, require_above};
use crate::lease::{Claim, Role};
use crate::name::own_mark;
use crate::sequence::{Context, Supply};
use crate::store::Grant;

/// Two zones are at most this far apart.
const HOURS_AFTER_THE_SEAL: u64 = 26;
const HOUR_MS: u64 = 3_600_000;

/// What the marks of all periods share.
pub struct Shared {
    pub ownership: Ownership,
    pub text: Text,
    pub max_id: u64,
    /// See `Numbers::width`.
    pub width: Option<u64>,
    /// Whether the last lease found another width stored.
    pub has_other_width: AtomicBool,
    /// The `floor` that the last lease found.
    pub last_plain_id: AtomicU64,
}

pub struct PeriodMark {
    pub shared: Arc<Shared>,
    pub period: String,
    /// The lowest ID of the period.
    pub lowest_id: u64,
    /// Whether it is for draws with a date of their own.
    pub is_backdated: bool,
}

impl Supply for PeriodMark {
    fn grant(&self, context: &Context, claim: &Claim<'_>, deadline: Instant) -> Result<Grant> {
        let shared = &*self.shared;
        let seen = shared.ownership.verify(context, claim.create, self.lowest_id, deadline)?;
        // The node that sealed the name checked this only for its own clock and `start`, and ours may differ.
        require_above(seen.floor.unwrap_or(0), self.lowest_id)?;
        shared.last_plain_id.store(seen.floor.unwrap_or(0), Relaxed);
        if let Some(ours) = shared.width {
            let offer = || fingerprint::offer(&*context.store, &own_mark(claim.name, label::WIDTH), ours, deadline);
            shared.has_other_width.store(seen.width.map_or_else(offer, Ok)? != ours, Relaxed);
        }
        let (name, floor) = (&own_mark(claim.name, &self.period), claim.floor.max(self.last_plain_number(&seen)?));
        context.store.grant(&Claim { name, floor, create: true, role: Role::Own, ..*claim }, deadline)
    }
}

impl PeriodMark {
    /// The highest `{n}` that a plain counter may have printed with this period's date.
    fn last_plain_number(&self, seen: &Seen) -> Result<u64> {
        let Shared { text, max_id, .. } = &*self.shared;
        let last_period = seen.sealed_ms.and_then(|ms| text.period_at(ms + HOURS_AFTER_THE_SEAL * HOUR_MS));
        // A counter that has gone past the width cannot have had this format.
        let last = seen.floor.filter(|&last| last <= text.format.number.limit());
        if self.is_backdated && last > Some(0) && last_period.is_none() {
            let cause = "it was a plain counter once, and the stores do not say until when, so an earlier date could \
                         repeat a text of that time";
            let fix =
                "run idgen advance NAME N --mark sealed, with the Unix time in milliseconds at which it got its reset";
            return Err(refusal(cause.to_owned(), fix));
        }
        match last.filter(|_| Some(&self.period) <= last_period.as_ref()) {
            Some(last) if last >= *max_id => {
                let cause = format!(
                    "as a plain counter it may have printed numbers up to {last} for {}, and none is left above them",
                    self.period
                );
                Err(refusal(cause, "raise max_id or the width of {n}, or use a new name"))
            }
            last => Ok(last.unwrap_or(0)),
        }
    }
}

/// Refuses to seal if the host's clock and the stores' are far apart and the plain counter has used most of a
/// period's numbers. Every period up to the seal's time starts above `last_plain_id`, and that time cannot be
/// lowered. So one clock that is a year ahead would leave all nodes short of numbers for a year.
pub fn require_clocks_to_agree(profile: &Profile, last_plain_id: u64, [host_ms, stores_ms]: [u64; 2]) -> Result<()> {
    let fits_the_width = profile.text.as_ref().is_some_and(|text| last_plain_id <= text.format.number.limit());
    let takes_most = fits_the_width && last_plain_id > profile.leasing.max_id / 2;
    if !takes_most || host_ms.abs_diff(stores_ms) <= HOURS_AFTER_THE_SEAL * HOUR_MS {
        return Ok(());
    }
    let cause = format!(
        "this host's clock reads {} and its stores' {}, and every period until the later one would start above \
         {last_plain_id}, the last plain ID",
        utc(host_ms),
        utc(stores_ms)
    );
    Err(refusal(cause, "set the wrong clock right, or let another host draw first"))
}

/// The periods whose marks a seal raises to the last plain ID: those of the 26 hours from each of `times`. This
/// is for released nodes that do not read the mark `sealed`.
pub fn periods_to_raise(profile: &Profile, last_plain_id: u64, times: [u64; 2]) -> BTreeSet<String> {
    let text = profile.text.as_ref().filter(|_| last_plain_id <= profile.leasing.max_id);
    let hours = times.into_iter().flat_map(|ms| (0..=HOURS_AFTER_THE_SEAL).map(move |hours| ms + hours * HOUR_MS));
    hours.filter_map(|ms| text?.period_at(ms)).collect()
}
