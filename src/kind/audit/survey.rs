//! The marks of all the stores, side by side.

use std::collections::{BTreeMap, BTreeSet};

use super::{Copies, StoredSequence};
use crate::config::Settings;
use crate::error::Result;
use crate::kind::seal::is_sealed;
use crate::kind::{claim_on, read_of};
use crate::lease::Claim;
use crate::name::split_mark;
use crate::os::Clock;
use crate::store::{Marks, Quorum, Store};

/// One store, and its marks or why they could not be read.
pub struct Listing {
    pub role: String,
    pub store: Box<dyn Store>,
    pub marks: Result<Marks>,
}

pub struct Survey<'a> {
    /// In the config's order.
    pub listings: &'a [Listing],
    /// Every mark that any store has, in the order of their names.
    pub marks: Vec<Copies<'a>>,
    pub(super) settings: &'a Settings,
    pub(super) now_ms: u64,
    quorum: Quorum,
}

impl<'a> Survey<'a> {
    pub fn new(settings: &'a Settings, has_ledger: bool, listings: &'a [Listing]) -> Self {
        let names: BTreeSet<&String> =
            listings.iter().flat_map(|listing| listing.marks.iter().flat_map(Marks::keys)).collect();
        let marks = names.into_iter().map(|name| Copies::new(listings, name)).collect();
        let quorum = if has_ledger { Quorum::Ledger } else { Quorum::Majority };
        Self { listings, marks, settings, now_ms: Clock::default().unix_ms(), quorum }
    }

    /// Every sequence that has a mark, by name.
    pub fn sequences(&self) -> BTreeMap<&str, StoredSequence<'_>> {
        let mut sequences = BTreeMap::new();
        for copies in &self.marks {
            let (name, label) = split_mark(copies.name);
            let sequence = sequences.entry(name).or_insert_with(|| StoredSequence::without_marks(self, name));
            match label {
                Some(label) => drop(sequence.own.insert(label, copies)),
                None => sequence.plain = Some(copies),
            }
        }
        sequences
    }

    /// Whether the stores that `take_part` are enough to grant a lease.
    pub fn are_enough(&self, take_part: impl Fn(usize) -> bool) -> bool {
        self.quorum.is_met(self.listings.len(), take_part)
    }

    /// For each of a store's marks, a claim that fails where a draw would, but gets no ID.
    pub fn trial_claims(settings: &Settings, marks: &'a Marks) -> Vec<Claim<'a>> {
        let trial = |(name, mark): (&'a String, &Result<u64>)| {
            let (read, mark) = (read_of(name), *mark.as_ref().ok()?);
            // A tinyid row has its own increment and offset, which the store compares with the config's only when
            // it is asked for an ID. So this asks for one, and `max_id: 0` makes sure that it gets none.
            let draw = || Claim { count: 1, max_id: 0, create: false, ..raise_of(settings, name, 0) };
            Some(if read.role.is_own() || is_sealed(mark) { read } else { draw() })
        };
        let mut claims = Vec::from_iter(marks.iter().filter_map(trial));
        // Slots and old periods come last, so that they cannot use up the time before every sequence has had a turn.
        claims.sort_by_key(|claim| claim.role.is_own());
        claims
    }
}

/// A claim for no IDs, with the role and the share that a node's claims on that mark have.
pub(super) fn raise_of<'a>(settings: &Settings, mark: &'a str, floor: u64) -> Claim<'a> {
    let (claim, profile) = (claim_on(mark, floor, 0), settings.sections.profile_of(mark));
    if claim.role.is_own() || profile.has_marks_of_its_own() {
        return claim;
    }
    Claim { increment: profile.share.increment, offset: profile.share.offset, ..claim }
}
