//! Describes, checks and repairs the marks that the stores hold. The `idgen` command asks, and prints the answers.
//!
//! A [`Survey`] sets the stores' marks side by side, and gathers them into a [`StoredSequence`] for
//! each name. What a kind's marks mean is in `meaning/`, a file for each kind.

mod advance;
mod check;
mod copies;
mod damage;
mod meaning;
mod repair;
mod seal;
mod sequence;
mod survey;

pub use advance::Advance;
pub use check::Finding;
pub use copies::Copies;
pub use damage::DamageExplainer;
pub use meaning::most_at_once;
pub use repair::Repair;
pub use sequence::{Series, StoredMark, StoredSequence};
pub use survey::{Listing, Survey};

use crate::name::split_mark;

/// Names a mark in a message.
pub fn subject(mark: &str) -> String {
    match split_mark(mark) {
        (sequence, None) => format!("sequence {sequence:?}"),
        (sequence, Some(label)) => format!("sequence {sequence:?}, mark {label:?}"),
    }
}
