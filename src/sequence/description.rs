//! Describes a sequence's IDs from its settings, for example to check that they fit a column.

use serde::Serialize;

use super::Sequence;
use crate::config::Layout;

/// What every ID of a sequence will be like. `idgen_seq_describe` gives this as JSON.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Description {
    /// `counter`, `time` or `scrambled`.
    pub kind: &'static str,
    /// No ID is above this. `None` if the sequence gives only texts.
    pub max_id: Option<i64>,
    /// The most bytes that a text has.
    pub longest_text: usize,
    /// Whether each text is a UUID and nothing more.
    pub is_uuid: bool,
}

impl Description {
    /// The description as one JSON object.
    pub fn to_json(&self) -> String {
        serde_json::to_string(self).expect("it holds only a string and plain values")
    }
}

impl Sequence {
    /// What its IDs will be like, by its settings. Does not visit the store.
    pub fn describe(&self) -> Description {
        let profile = self.profile();
        let max_id = profile.leasing.max_id;
        Description {
            kind: profile.kind.name(),
            max_id: self.source().map_or(Some(max_id), |source| source.largest_id(max_id)).map(|id| id as i64),
            longest_text: self.longest_text(),
            is_uuid: self.uuid_parts().is_some(),
        }
    }

    pub(crate) fn uuid_parts(&self) -> Option<(&Layout, u64)> {
        self.printer()?.uuid_parts()
    }
}
