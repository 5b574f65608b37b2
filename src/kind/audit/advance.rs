//! The work of `idgen advance`: which mark it raises, and which values that mark may take.

use std::time::Instant;

use super::meaning::{self, Floors};
use super::{DamageExplainer, subject};
use crate::config::{Profile, Settings};
use crate::error::{Error, ErrorKind, Result};
use crate::kind::fingerprint;
use crate::kind::seal::is_sealed;
use crate::kind::{claim_on, label, read_of};
use crate::name::{own_mark, require_room_for_own_marks};
use crate::os::Clock;
use crate::sequence::Sequence;
use crate::store::Store;

/// Raises the marks of one sequence. Each public method returns a line that says what it did.
pub struct Advance<'a> {
    sequence: &'a Sequence,
    settings: &'a Settings,
    store: DamageExplainer,
}

impl<'a> Advance<'a> {
    /// `store` has the marks of the generator that `sequence` is from.
    pub fn new(sequence: &'a Sequence, settings: &'a Settings, store: Box<dyn Store>) -> Self {
        Self { sequence, settings, store: DamageExplainer(store) }
    }

    /// [`Sequence::advance`].
    pub fn sequence(&self, floor: i64) -> Result<String> {
        self.refuse_to_seal(floor as u64)?;
        let first_mark = self.counting_mark();
        let before = self.read(&first_mark);
        self.sequence.advance(floor)?;
        // A period may have ended meanwhile.
        let mark = self.counting_mark();
        let before = before.ok().filter(|_| mark == first_mark);
        Ok(change(&mark, floor as u64, before, self.read(&mark).ok().flatten()))
    }

    /// Raises one of the kind's own marks.
    pub fn own_mark(&self, label: &str, floor: i64) -> Result<String> {
        let (name, mark) = (self.sequence.name(), own_mark(self.sequence.name(), label));
        let Floors { unit, range } = self.floors_of(label).map_err(|cause| Error::invalid(cause).at(subject(name)))?;
        let floor = u64::try_from(floor).ok().filter(|floor| range.contains(floor)).ok_or_else(|| {
            let cause = format!("it holds {unit}, from {} to {}, not {floor}", range.start(), range.end());
            Error::invalid(cause).at(subject(&mark))
        })?;
        self.require_same_settings()?;
        let before = self.read(&mark).ok();
        let after = self.store.claim(&claim_on(&mark, floor, 0), self.deadline());
        let after = after.map_err(|error| error.at(subject(name)))?;
        // `advance(0)` restores the fingerprint and the seal, in case they were lost too. It comes last, so that
        // with `create=false` nothing can draw before the mark is raised.
        self.sequence.advance(0).map(|()| change(&mark, floor, before, Some(after)))
    }

    /// The values that the mark may be raised to. A value that is too high cannot be undone, and one that is too
    /// low is probably in the wrong unit and protects nothing.
    fn floors_of(&self, label: &str) -> Result<Floors, String> {
        if self.profile().has_marks_of_its_own() && [label::SETTINGS, label::WIDTH].contains(&label) {
            return Err("a fingerprint is never raised; the next lease stores one if there is none".into());
        }
        meaning::of(self.profile()).floors_of(label, Clock::default().unix_ms())
    }

    /// Refuses to raise the plain mark to the last ID if the name has a fingerprint. That would be a seal, and
    /// would erase the last plain ID before the mark `floor` had recorded it.
    fn refuse_to_seal(&self, floor: u64) -> Result<()> {
        let name = self.sequence.name();
        let could_seal = is_sealed(floor) && !self.profile().has_marks_of_its_own();
        if could_seal && require_room_for_own_marks(name).is_ok() && self.stored_fingerprint()?.is_some() {
            let error = Error::invalid("it has a kind, for which a plain mark at the last ID is a seal");
            return Err(error
                .with_fix(format_args!("to seal it, {}", super::damage::RESTORE_GUARDS))
                .at(subject(name)));
        }
        Ok(())
    }

    fn require_same_settings(&self) -> Result<()> {
        match self.stored_fingerprint()? {
            Some(stored) if Some(stored) != fingerprint::of_profile(self.profile()) => {
                let error = Error::config("its first lease had other settings");
                Err(error.with_fix("use the section that its nodes have").at(subject(self.sequence.name())))
            }
            _ => Ok(()),
        }
    }

    /// Reads with a claim, which fails if the stores hold different fingerprints. A batch read would not.
    fn stored_fingerprint(&self) -> Result<Option<u64>> {
        match self.store.claim(&read_of(&own_mark(self.sequence.name(), label::SETTINGS)), self.deadline()) {
            Err(error) if error.kind() == ErrorKind::UnknownSequence => Ok(None),
            Err(error) => Err(error.at(subject(self.sequence.name()))),
            Ok(stored) => Ok((stored != 0).then_some(stored)),
        }
    }

    fn counting_mark(&self) -> String {
        let (name, label) =
            (self.sequence.name(), meaning::of(self.profile()).counting_label(Clock::default().unix_ms()));
        label.map_or(name.to_owned(), |label| own_mark(name, label))
    }

    fn read(&self, mark: &str) -> Result<Option<u64>> {
        self.store.read_each(&[read_of(mark)], self.deadline())?.remove(0)
    }

    fn profile(&self) -> &Profile {
        self.sequence.profile()
    }

    fn deadline(&self) -> Instant {
        Instant::now() + self.settings.timeout
    }
}

/// `before` is None if the mark could not be read, and holds None if there was no mark.
fn change(mark: &str, floor: u64, before: Option<Option<u64>>, after: Option<u64>) -> String {
    let is = after.map_or(format!("at least {floor}"), |after| after.to_string());
    let change = match before {
        Some(Some(before)) if after == Some(before) => format!("the mark was {before} already, and was not lowered"),
        Some(Some(before)) => format!("the mark was {before} and is {is}"),
        Some(None) => format!("it is new, and its mark is {is}"),
        None => format!("the mark is {is}"),
    };
    format!("{}: {change}", subject(mark))
}
