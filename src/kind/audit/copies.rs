//! One mark, as each of the stores has it.

use super::{Listing, damage, subject};
use crate::error::Error;
use crate::kind::claim_on;
use crate::kind::seal::is_sealed;
use crate::lease::Role;
use crate::name::{is_whole_fingerprint, split_mark};

pub struct Copies<'a> {
    pub name: &'a str,
    /// By store. None where it lacks the name, holds no proper mark, or could not be read.
    pub marks: Vec<Option<u64>>,
    pub highest: Option<u64>,
    /// The stores that were read, and that lack the name or hold less than the highest mark. Stores
    /// that dispute a fingerprint are not behind each other.
    pub behind: Vec<usize>,
    /// If some store holds something that is not a valid mark: that store's role, and what is wrong.
    pub damage: Option<(&'a str, Error)>,
    /// The stores whose mark is not known, because they could not be read or because it is damaged.
    pub(super) unknown: Vec<usize>,
}

impl<'a> Copies<'a> {
    pub(super) fn new(listings: &'a [Listing], name: &'a str) -> Self {
        let stored = Vec::from_iter(listings.iter().map(|listing| listing.marks.as_ref().ok()?.get(name)));
        let marks = Vec::from_iter(stored.iter().map(|&stored| stored?.as_ref().ok().copied()));
        let highest = marks.iter().copied().max().flatten();
        let is_known = |&store: &usize| listings[store].marks.is_ok() && stored[store].is_none_or(Result::is_ok);
        let (mut behind, unknown): (Vec<_>, Vec<_>) = (0..listings.len()).partition(is_known);
        behind.retain(|&store| marks[store] < highest);
        let damage = listings.iter().zip(&stored).find_map(|(listing, &stored)| {
            Some((&*listing.role, damage::with_repair_advice(name, stored?.as_ref().err()?.clone())))
        });
        let mut copies = Self { name, marks, highest, behind, damage, unknown };
        if copies.is_disputed() {
            copies.behind.clear();
        }
        copies
    }

    /// Whether it is a fingerprint, and two stores have different ones. Unlike with other marks, the higher value
    /// is then no more likely to be right.
    pub fn is_disputed(&self) -> bool {
        self.role() == Role::Fingerprint
            && self.marks.iter().any(|&mark| mark.is_some_and(is_whole_fingerprint) && mark != self.highest)
    }

    /// The value that a node with the kind would read. That is the highest copy, unless only some stores are
    /// sealed: then it is the last plain ID that the others still show.
    pub fn as_read(&self) -> Option<u64> {
        self.highest_unsealed().filter(|&mark| self.is_at_the_end() && mark > 0).or(self.highest)
    }

    /// Whether it is a plain mark that is at the last ID in some store: sealed, or used up.
    pub(super) fn is_at_the_end(&self) -> bool {
        self.role() == Role::Sequence && self.highest.is_some_and(is_sealed)
    }

    pub(super) fn highest_unsealed(&self) -> Option<u64> {
        self.marks.iter().flatten().copied().filter(|&mark| !is_sealed(mark)).max()
    }

    pub(super) fn role(&self) -> Role {
        claim_on(self.name, 0, 0).role
    }

    /// The problem and its fix, if it is disputed.
    pub(super) fn dispute(&self, listings: &[Listing]) -> Option<(String, String)> {
        let (sequence, Some(label)) = split_mark(self.name) else { return None };
        self.is_disputed().then(|| {
            let each = listings.iter().zip(&self.marks);
            let each = Vec::from_iter(each.filter_map(|(store, &mark)| Some(format!("{} has {}", store.role, mark?))));
            let (sequence, each) = (subject(sequence), each.join(", "));
            (
                format!("{sequence} has different fingerprints ({each}), so its IDs may have repeated"),
                format!(
                    "stop its users, delete the mark {label:?} in the stores that have the wrong one, and run idgen \
                     repair"
                ),
            )
        })
    }
}
