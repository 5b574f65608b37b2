//! All that the stores hold for one sequence, read by the settings that the config gives it.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;

use super::meaning::{self, Meaning};
use super::{Copies, Survey};
use crate::config::{Profile, utc};
use crate::kind::fingerprint::{self, StoredKind, kind_of};
use crate::kind::label;
use crate::kind::seal::is_sealed;

pub struct StoredSequence<'a> {
    pub name: &'a str,
    /// The mark that has the sequence's own name.
    pub plain: Option<&'a Copies<'a>>,
    /// By label.
    pub(super) own: BTreeMap<&'a str, &'a Copies<'a>>,
    pub(super) profile: Arc<Profile>,
    pub(super) survey: &'a Survey<'a>,
}

/// One of a kind's own marks.
pub struct StoredMark<'a> {
    pub label: &'a str,
    pub copies: &'a Copies<'a>,
    pub series: Option<Series>,
    /// For a mark that holds a time: when its last lease ends.
    pub until: Option<String>,
    /// Whether that is still ahead.
    pub is_held: bool,
    /// What it stands for, where the number alone does not tell.
    pub note: Option<String>,
}

/// Marks of which a sequence may have thousands.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Series {
    Period,
    Slot(u64),
}

/// How much of a range is left. It prints as a percentage.
#[derive(Clone, Copy)]
pub struct Left {
    pub ids: u64,
    all: u64,
}

impl<'a> StoredSequence<'a> {
    pub fn without_marks(survey: &'a Survey<'a>, name: &'a str) -> Self {
        Self { name, plain: None, own: BTreeMap::new(), profile: survey.settings.sections.profile_of(name), survey }
    }

    /// Whether some store has its seal. A used-up plain counter has the same plain mark, but no own marks.
    pub fn is_sealed(&self) -> bool {
        !self.own.is_empty() && self.plain.is_some_and(Copies::is_at_the_end)
    }

    /// Whether `plain_mark`, which a store holds for it, is a seal.
    pub fn is_seal(&self, plain_mark: u64) -> bool {
        self.is_sealed() && is_sealed(plain_mark)
    }

    /// The kind that its first lease had.
    pub fn stored_kind(&self) -> Option<&'static str> {
        self.fingerprint().map(|fingerprint| match kind_of(fingerprint) {
            Some(StoredKind::Time) => "time",
            Some(StoredKind::Scrambled) => "scrambled",
            Some(StoredKind::Reset) => "reset",
            None => "unknown",
        })
    }

    /// Whether its marks were made with other settings than the config's. The config then cannot say what they mean.
    pub fn differs(&self) -> bool {
        match self.fingerprint() {
            Some(stored) => {
                Some(stored) != fingerprint::of_profile(&self.profile) || self.own[label::SETTINGS].is_disputed()
            }
            None => self.is_sealed() && !self.profile.has_marks_of_its_own(),
        }
    }

    /// How much of its range is left; with a reset, of the present period's. None if that cannot be told.
    pub fn left(&self) -> Option<Left> {
        let (meaning, now_ms) = (self.meaning()?, self.survey.now_ms);
        let mark = meaning.counting_label(now_ms).map_or(self.plain, |label| self.own.get(&*label).copied());
        if mark.is_some_and(|mark| mark.damage.is_some()) {
            return None;
        }
        let used = meaning.passed_id(now_ms).max(mark.and_then(|mark| mark.highest).unwrap_or(0));
        let Profile { share, leasing, .. } = &*self.profile;
        let all = share.count_up_to(leasing.max_id);
        Some(Left { ids: all.saturating_sub(share.count_up_to(used)), all })
    }

    /// The time at which it has no ID left, however few are drawn.
    pub fn ends(&self) -> Option<String> {
        self.meaning()?.end_ms().map(utc)
    }

    /// The sequence's marks other than the plain one. Periods and slots come last, in order.
    pub fn own_marks(&self) -> Vec<StoredMark<'a>> {
        let meaning = self.meaning();
        let describe = |(&label, &copies): (&&'a str, &&'a Copies<'a>)| {
            let known = meaning.as_ref().zip(copies.highest);
            let free_ms = known.and_then(|(meaning, mark)| meaning.free_from_ms(label, mark));
            StoredMark {
                label,
                copies,
                series: meaning::series_of(label),
                until: free_ms.map(utc),
                is_held: free_ms.is_some_and(|free_ms| free_ms > self.survey.now_ms),
                note: known.and_then(|(meaning, mark)| meaning.note(label, mark)),
            }
        };
        let mut marks = Vec::from_iter(self.own.iter().map(describe));
        marks.sort_by_key(|mark| mark.series);
        marks
    }

    /// None if the config cannot say what its marks mean.
    pub(super) fn meaning(&self) -> Option<Box<dyn Meaning + '_>> {
        (!self.differs()).then(|| meaning::of(&self.profile))
    }

    pub(super) fn marks(&self) -> impl Iterator<Item = &'a Copies<'a>> {
        self.plain.into_iter().chain(self.own.values().copied())
    }

    pub(super) fn highest(&self, label: &str) -> Option<u64> {
        self.own.get(label)?.highest
    }

    pub(super) fn fingerprint(&self) -> Option<u64> {
        self.highest(label::SETTINGS).filter(|&fingerprint| fingerprint != 0)
    }

    pub(super) fn subject(&self) -> String {
        super::subject(self.name)
    }
}

impl Left {
    pub fn percent(self) -> f64 {
        self.ids as f64 / self.all as f64 * 100.0
    }
}

/// Rounded down, so that what is nearly gone never looks fuller than it is.
impl fmt::Display for Left {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:.1}%", (self.ids as f64 * 1000.0 / self.all as f64).floor() / 10.0)
    }
}
