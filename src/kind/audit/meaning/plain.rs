//! A plain counter has one mark, the last ID leased.

use super::{Finding, Floors, Meaning, Profile, StoredSequence, low_range};

pub struct Plain<'a> {
    pub profile: &'a Profile,
}

impl Meaning for Plain<'_> {
    fn counting_label(&self, _: u64) -> Option<String> {
        None
    }

    fn floors_of(&self, _: &str, _: u64) -> Result<Floors, String> {
        Err("this config makes it a plain counter, which has one mark; leave out --mark".into())
    }

    fn findings(&self, sequence: &StoredSequence<'_>) -> Vec<Finding> {
        let then = if self.profile.text.is_some() { "{n} or max_id" } else { "raise max_id" };
        low_range(sequence, "", &format!("widen the columns that hold its IDs, then {then}"))
    }
}
