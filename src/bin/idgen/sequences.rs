//! Gathers the library's own marks under their sequences, and reads them by each sequence's section.

use std::collections::BTreeMap;
use std::time::SystemTime;

use idgen::Config;
use idgen::internals::{Agreed, Kind, Layout, Profile, agreed_kind, fingerprint_of, is_sealed, label, split_mark};

use crate::survey::Comparison;

/// All that the stores hold for one sequence, with the settings that the config gives it.
pub struct StoredSequence<'a> {
    pub name: &'a str,
    pub profile: &'a Profile,
    /// The mark that has the sequence's own name.
    pub plain: Option<&'a Comparison<'a>>,
    /// By label.
    pub own: BTreeMap<&'a str, &'a Comparison<'a>>,
}

/// How much of a range is left.
#[derive(Clone, Copy)]
pub struct Left {
    pub ids: u64,
    pub percent: f64,
}

pub fn gather<'a>(config: &'a Config, comparisons: &'a [Comparison<'a>]) -> BTreeMap<&'a str, StoredSequence<'a>> {
    let mut sequences = BTreeMap::new();
    for comparison in comparisons {
        let (name, label) = split_mark(comparison.name);
        let sequence = sequences.entry(name).or_insert_with(|| StoredSequence::without_marks(config, name));
        match label {
            Some(label) => drop(sequence.own.insert(label, comparison)),
            None => sequence.plain = Some(comparison),
        }
    }
    sequences
}

impl<'a> StoredSequence<'a> {
    pub fn without_marks(config: &'a Config, name: &'a str) -> Self {
        Self { name, profile: config.settings().sections.profile_of(name), plain: None, own: BTreeMap::new() }
    }

    pub fn marks(&self) -> impl Iterator<Item = &'a Comparison<'a>> {
        self.plain.into_iter().chain(self.own.values().copied())
    }

    /// A plain counter that is used up has the same mark as a sealed one, but no others.
    pub fn is_sealed(&self) -> bool {
        !self.own.is_empty() && self.plain.and_then(|plain| plain.highest).is_some_and(is_sealed)
    }

    pub fn fingerprint(&self) -> Option<u64> {
        self.own.get(label::SETTINGS)?.highest.filter(|&fingerprint| fingerprint != 0)
    }

    /// The kind that its first lease had.
    pub fn stored_kind(&self) -> Option<&'static str> {
        self.fingerprint().map(|fingerprint| match agreed_kind(fingerprint) {
            Some(Agreed::Time) => "time",
            Some(Agreed::Scrambled) => "scrambled",
            Some(Agreed::Reset) => "reset",
            None => "unknown",
        })
    }

    /// Whether its marks were made with other settings than the config's, which then cannot say what they mean.
    pub fn differs(&self) -> bool {
        match self.fingerprint() {
            Some(stored) => Some(stored) != fingerprint_of(self.profile) || self.own[label::SETTINGS].is_disputed(),
            None => self.is_sealed() && !self.profile.has_marks_of_its_own(),
        }
    }

    pub fn layout(&self) -> Option<&'a Layout> {
        match &self.profile.kind {
            Kind::Time(layout) if !self.differs() => Some(layout),
            _ => None,
        }
    }

    /// Each slot that has a mark, and the Unix time from which it is free.
    pub fn slots(&self, layout: &Layout) -> impl Iterator<Item = (u64, u64)> {
        self.own.iter().filter_map(|(label, mark)| Some((slot_in(label)?, layout.start_of(mark.highest? + 1))))
    }

    /// With a reset, it is the present period's. None if it cannot be told.
    pub fn left(&self, now_ms: u64) -> Option<Left> {
        let mark = counting_label(self.profile, now_ms).map_or(self.plain, |label| self.own.get(&*label).copied());
        if self.differs() || mark.is_some_and(|mark| mark.damage.is_some()) {
            return None;
        }
        let Profile { share, leasing, .. } = self.profile;
        let passed = self
            .layout()
            .map_or(0, |layout| layout.id(layout.tick_at(now_ms).min(layout.last_tick(leasing.max_id) + 1), 0, 0));
        let used = passed.max(mark.and_then(|mark| mark.highest).unwrap_or(0));
        let all = share.count_up_to(leasing.max_id);
        let ids = all.saturating_sub(share.count_up_to(used));
        Some(Left { ids, percent: ids as f64 / all as f64 * 100.0 })
    }

    /// The Unix time at which `kind=time` has no ID left.
    pub fn end_ms(&self) -> Option<u64> {
        self.layout().map(|layout| layout.start_of(layout.last_tick(self.profile.leasing.max_id) + 1))
    }
}

/// The label of the mark that a sequence's next numbers must lie above. None if that is the plain mark.
pub fn counting_label(profile: &Profile, now_ms: u64) -> Option<String> {
    match profile.kind {
        Kind::Time(_) => Some(label::FLOOR.to_owned()),
        Kind::Scrambled(_) => Some(label::COUNT.to_owned()),
        Kind::Counter => profile.text.as_ref()?.period_at(now_ms),
    }
}

pub fn slot_in(label: &str) -> Option<u64> {
    let digits = label.strip_prefix(label::SLOT)?;
    digits.parse().ok().filter(|slot: &u64| slot.to_string() == digits)
}

/// Beyond this Unix time, no process with this config and a right clock has leased a slot. A process
/// leases up to one and a half times `runway`, and other nodes may have a longer one.
pub fn far_future_ms(profile: &Profile, now_ms: u64) -> u64 {
    const AN_HOUR: u64 = 3_600_000;
    now_ms + AN_HOUR.max(2 * profile.leasing.runway.as_millis() as u64)
}

/// Names a mark in a message.
pub fn subject(mark: &str) -> String {
    match split_mark(mark) {
        (sequence, None) => format!("sequence {sequence:?}"),
        (sequence, Some(label)) => format!("sequence {sequence:?}, mark {label:?}"),
    }
}

pub fn now_ms() -> u64 {
    SystemTime::UNIX_EPOCH.elapsed().map_or(0, |time| time.as_millis() as u64)
}
