//! Plans how to raise every mark in every store to the highest that any store holds.
//!
//! No step can lower a mark, so a repair is safe while nodes are running, and may be interrupted at any point.
//! Two marks are not simply raised. A fingerprint is copied only to a store that has none. A seal is copied only
//! as `seal.rs` allows, and last, since a node that finds a seal trusts the sequence's other marks.

use std::collections::HashSet;
use std::time::Instant;

use super::seal::MissingSeal;
use super::survey::raise_of;
use super::{Copies, StoredSequence, Survey, subject};
use crate::error::{Error, ErrorKind, Result, Scope};
use crate::kind::seal::{finish_seal, is_sealed};
use crate::kind::{label, read_of};
use crate::lease::{Claim, MAX_ID, Role};
use crate::name::{own_mark, require_room_for_own_marks, split_mark};
use crate::store::Store;

/// A repair has three steps. Each store is sent the claims of [`Repair::marks_for`], and then those of
/// [`Repair::seals_for`]. When all stores are done, [`Repair::finish_seals`] does the rest.
///
/// A claim for no IDs simply raises a mark. Any other claim is conditional: it raises the mark to its `max_id`
/// only if the mark is still at most its `floor`, the value that was listed.
pub struct Repair<'a> {
    survey: &'a Survey<'a>,
    /// Plain marks that are at the last ID because the counter is used up, and not because of a seal.
    used_up: Vec<&'a Copies<'a>>,
    seals: Vec<Seal<'a>>,
    /// What no step will fix, and why.
    pub problems: Vec<String>,
}

/// A seal that some store lacks.
struct Seal<'a> {
    sequence: StoredSequence<'a>,
    plain: &'a Copies<'a>,
    missing: MissingSeal,
}

impl<'a> Repair<'a> {
    pub fn new(survey: &'a Survey<'a>) -> Self {
        let mut repair =
            Self { survey, used_up: Vec::new(), seals: Vec::new(), problems: survey.problems_that_no_raise_fixes() };
        for sequence in survey.sequences().into_values() {
            let Some(plain) = sequence.plain.filter(|plain| plain.is_at_the_end() && !plain.behind.is_empty()) else {
                continue;
            };
            match sequence.missing_seal() {
                Some(missing) => repair.seals.push(Seal { sequence, plain, missing }),
                None => match survey.require_no_fingerprint(sequence.name) {
                    Ok(()) => repair.used_up.push(plain),
                    Err(error) => repair.problems.push(format!("{}: {error}", sequence.subject())),
                },
            }
        }
        repair
    }

    /// The claims that bring a store up to the others in everything but seals.
    pub fn marks_for(&self, store: usize) -> Vec<Claim<'a>> {
        let claim_for = |mark: &Copies<'a>| {
            let raise = raise_of(self.survey.settings, mark.name, mark.highest?);
            // A fingerprint that a node has stored since the listing must stay.
            let is_written_once = raise.role == Role::Fingerprint && raise.floor > 0;
            Some(if is_written_once { only_on(mark.marks[store].unwrap_or(0), raise) } else { raise })
        };
        let marks = self.survey.marks.iter().filter(|mark| !mark.is_at_the_end()).chain(self.used_up.iter().copied());
        marks.filter(|mark| mark.behind.contains(&store)).filter_map(claim_for).collect()
    }

    /// The seals to send to a store after the claims of [`Repair::marks_for`]. `refused` names the marks whose
    /// claims failed there, and their sequences get no seal.
    pub fn seals_for(&self, store: usize, refused: &[&str]) -> Vec<Claim<'a>> {
        let incomplete: HashSet<&str> = refused.iter().map(|mark| split_mark(mark).0).collect();
        let claim_for = |Seal { sequence, plain, missing }: &Seal<'a>| {
            let has_the_rest =
                !incomplete.contains(plain.name) && sequence.marks().all(|mark| !mark.unknown.contains(&store));
            let seal = Claim::new(plain.name, MAX_ID, 0).with_role(Role::Seal);
            match missing {
                _ if !plain.behind.contains(&store) || !has_the_rest => None,
                // A node whose config has only this store, as during a move, may have leased from it since the listing.
                MissingSeal::OnlyLags => {
                    Some(plain.marks[store].filter(|&held| held > 0).map_or(seal, |held| only_on(held, seal)))
                }
                MissingSeal::InUnusedStores => Some(only_on(0, seal)),
                MissingSeal::HalfDone => None,
            }
        };
        self.seals.iter().filter_map(claim_for).collect()
    }

    /// Finishes the seals that are half done, as a node would on `all_stores`. Each store that gets a seal adds 1
    /// to its entry in `raised`, and each failure is added to `problems`.
    pub fn finish_seals(&mut self, all_stores: &dyn Store, raised: &mut [usize]) {
        let mut outage = None;
        for Seal { sequence, plain, .. } in self.seals.iter().filter(|seal| seal.missing == MissingSeal::HalfDone) {
            // With too few stores, each further try would only wait for its deadline.
            let mut outcome = outage.clone().map_or_else(|| self.survey.finish_seal(all_stores, sequence), Err);
            outage = outcome.clone().err().filter(|error| error.scope() != Scope::Name);
            if outcome.is_ok() {
                for &store in &plain.behind {
                    let sealed = self.survey.require_seal(store, plain.name);
                    raised[store] += usize::from(sealed.is_ok());
                    outcome = outcome.and(sealed);
                }
            }
            if let Err(error) = outcome {
                let name = sequence.subject();
                self.problems.push(format!("{name}: its seal is half done, and was not finished: {error}"));
            }
        }
    }
}

impl Survey<'_> {
    fn problems_that_no_raise_fixes(&self) -> Vec<String> {
        let damaged = self.marks.iter().filter_map(|mark| {
            let (role, error) = mark.damage.as_ref()?;
            Some(match error.kind() {
                ErrorKind::Corrupt if self.listings.len() > 1 => {
                    let (subject, cause) = (subject(mark.name), error.cause());
                    format!("{role}: {subject}: {cause}; remove it there, if another store has the right mark")
                }
                _ => format!("{role}: {}: {error}", subject(mark.name)),
            })
        });
        let disputes = self.marks.iter().filter_map(|mark| mark.dispute(self.listings));
        damaged.chain(disputes.map(|(problem, fix)| format!("{problem}; {fix}"))).collect()
    }

    /// Makes sure that a plain mark at the last ID is a used-up counter, and not a seal whose fingerprint the
    /// listing missed. A fingerprint is written before its seal, so reading it again now would find it.
    fn require_no_fingerprint(&self, sequence: &str) -> Result<()> {
        if require_room_for_own_marks(sequence).is_err() {
            return Ok(());
        }
        let mark = own_mark(sequence, label::SETTINGS);
        let read = Vec::from_iter((0..self.listings.len()).map(|store| self.read(store, read_of(&mark))));
        let doubt = if read.iter().any(|read| matches!(read, Ok(Some(1..)))) {
            "it has just been given a kind"
        } else if self.are_enough(|store| read[store].is_err()) {
            "too few stores answer to tell whether it is used up or sealed"
        } else {
            return Ok(());
        };
        Err(Error::unavailable(format_args!("its mark at the last ID was not copied, since {doubt}")))
    }

    fn finish_seal(&self, all_stores: &dyn Store, sequence: &StoredSequence<'_>) -> Result<()> {
        if sequence.fingerprint().is_none() {
            return Err(Error::invalid("it has no fingerprint").with_fix(super::damage::RESTORE_GUARDS));
        }
        if sequence.differs() {
            let error = Error::invalid("its first lease had other settings than this config's");
            return Err(error.with_fix("give the section that its nodes have"));
        }
        finish_seal(all_stores, sequence.name, &sequence.profile, self.deadline())
    }

    /// A seal counts as finished once enough stores have it, which need not include this one.
    fn require_seal(&self, store: usize, sequence: &str) -> Result<()> {
        match self.read(store, read_of(sequence))? {
            Some(mark) if is_sealed(mark) => Ok(()),
            _ => Err(Error::unavailable(format_args!("{} has not taken it", self.listings[store].role))),
        }
    }

    /// A store that could not be listed is not asked again.
    fn read(&self, store: usize, claim: Claim<'_>) -> Result<Option<u64>> {
        let listing = &self.listings[store];
        listing.marks.as_ref().map_err(Error::clone)?;
        listing.store.read_each(&[claim], self.deadline())?.remove(0)
    }

    fn deadline(&self) -> Instant {
        Instant::now() + self.settings.timeout
    }
}

/// Turns a raise into a claim that succeeds only while the mark is at most `held`.
fn only_on(held: u64, raise: Claim<'_>) -> Claim<'_> {
    let rise = raise.floor - held;
    Claim { floor: held, count: rise, least: rise, max_id: raise.floor, ..raise }
}
