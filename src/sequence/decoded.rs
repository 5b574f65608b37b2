//! What can be read from an ID.

use serde::Serialize;

/// The parts of an ID. `idgen_seq_decode` gives this as JSON, without the fields that are `None`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Decoded {
    /// The counter's value that the ID was made from. Not for `kind=time`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub n: Option<i64>,
    /// For `kind=time`: the start of the ID's tick in UTC, as in `2026-12-25T08:00:00.000Z`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub time: Option<String>,
    /// The same time, in milliseconds since 1970.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub unix_ms: Option<u64>,
    /// For `kind=time`: the slot that the ID's process held.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub slot: Option<u64>,
    /// For `kind=time`: the count within the tick, which starts at random.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub count: Option<u64>,
}

impl Decoded {
    pub(crate) fn of_counter(n: u64) -> Self {
        Self { n: Some(n as i64), ..Self::default() }
    }

    /// The parts as one JSON object.
    pub fn to_json(&self) -> String {
        serde_json::to_string(self).expect("it holds only a string and numbers")
    }
}
