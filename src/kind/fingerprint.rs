//! Fingerprints of settings. The first lease of a kind stores one, and every later lease compares it
//! with its own, so that nodes whose settings differ cannot issue the same IDs under one name.

use std::time::Instant;

use sha2::{Digest, Sha256};

use super::marks::claim_on;
use super::permutation::big_endian;
use crate::config::{Kind, Number, Profile, Share};
use crate::error::{Error, Result, Scope};
use crate::lease::Claim;
use crate::name::{LEAST_FINGERPRINT, is_whole_fingerprint};
use crate::store::Store;

/// The kind that a stored fingerprint stands for.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum StoredKind {
    Time = 1,
    Scrambled = 2,
    Reset = 3,
}

/// The fingerprint of a sequence's settings. None for a counter without a reset, which needs none. The text that
/// is hashed is a stored format.
pub fn of_profile(profile: &Profile) -> Option<u64> {
    let Share { increment, .. } = profile.share;
    let (kind, settings) = match &profile.kind {
        Kind::Time(layout) => {
            let bits = format!("{},{},{}", layout.time_bits, layout.slot_bits, layout.count_bits);
            (StoredKind::Time, format!("{bits} {} {}", layout.epoch_ms, layout.tick_ms))
        }
        Kind::Scrambled(key) => {
            let count = profile.share.count_up_to(profile.leasing.max_id);
            (StoredKind::Scrambled, format!("{} {increment} {count} {}", profile.share.first(), key.0))
        }
        Kind::Counter => {
            let text = profile.text.as_ref()?;
            // The width of `{n}` is left out so that it can be raised: texts of different lengths cannot be equal.
            let base = if text.format.number == Number::Base32 { 32 } else { 10 };
            let (zone, [before, after]) = (text.zone.iana_name().unwrap_or("UTC"), text.format.spelled_out());
            (StoredKind::Reset, format!("{} {zone} {base}\n{before}\n{after}", text.reset?))
        }
    };
    Some(hash(kind, &settings))
}

/// A fingerprint is the kind's number followed by 15 digits of the hash, rounded up to the next number that
/// passes [`is_whole_fingerprint`].
pub fn hash(kind: StoredKind, settings: &str) -> u64 {
    let hash = Sha256::digest(format!("idgen settings {settings}"));
    let unchecked = kind as u64 * LEAST_FINGERPRINT + big_endian(hash.into_iter().take(8)) % LEAST_FINGERPRINT;
    (unchecked..).find(|&value| is_whole_fingerprint(value)).expect("every 997th number passes")
}

/// None for a kind of a later version.
pub fn kind_of(fingerprint: u64) -> Option<StoredKind> {
    [StoredKind::Time, StoredKind::Scrambled, StoredKind::Reset]
        .into_iter()
        .find(|&kind| kind as u64 == fingerprint / LEAST_FINGERPRINT)
}

/// Stores `value` unless the mark has a value already. Returns the value that the mark ends up with.
pub fn offer(store: &dyn Store, mark: &str, value: u64, deadline: Instant) -> Result<u64> {
    // The claim succeeds only if the mark is 0.
    let stored = store.claim(&Claim { least: value, max_id: value, ..claim_on(mark, 0, value) }, deadline)?;
    Ok(if stored == 0 { value } else { stored })
}

pub fn require_same(stored: u64, ours: u64) -> Result<()> {
    if stored == ours { Ok(()) } else { Err(differs(stored, kind_of(ours))) }
}

pub fn differs(stored: u64, ours: Option<StoredKind>) -> Error {
    let describe = |kind| match kind {
        StoredKind::Time => ("kind=time", "bits, epoch or tick"),
        StoredKind::Scrambled => ("kind=scrambled", "key, start, max_id, increment or offset"),
        StoredKind::Reset => ("a reset", "reset, zone or format"),
    };
    let (theirs, keys) = kind_of(stored).map_or(("a kind of a later version", ""), describe);
    let cause = match ours.map(|ours| describe(ours).0) {
        Some(ours) if ours == theirs => format!("this node's {keys} differs from that of its first lease"),
        ours => format!("its first lease had {theirs}, but this node has {}", ours.unwrap_or("a plain counter")),
    };
    refusal(format!("{cause}, so IDs could repeat"), "give every node the same section for it, or use a new name")
}

pub fn refusal(cause: String, fix: &str) -> Error {
    Error::config(cause).with_scope(Scope::Name).with_fix(fix)
}
