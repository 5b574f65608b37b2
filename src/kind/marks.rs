//! The *own marks* that kinds keep besides a sequence's plain mark, and claims on them. The plain mark has the
//! sequence's name, and an own mark has that name and a label.

use crate::lease::{Claim, Role};
use crate::name::split_mark;

/// The labels of the library's own marks. With the periods' names, they are a stored format.
pub mod label {
    /// The fingerprint of the sequence's settings.
    pub const SETTINGS: &str = "settings";
    /// The highest ID that the name issued as a plain counter, or that `advance` gave `kind=time`.
    pub const FLOOR: &str = "floor";
    /// The Unix time in milliseconds at which a reset took over from a plain counter.
    pub const SEALED: &str = "sealed";
    /// The fingerprint of the width of `{n}`, for a reset whose numbers would repeat under another width.
    pub const WIDTH: &str = "width";
    /// The counter behind scrambled IDs.
    pub const COUNT: &str = "count";
    /// Followed by a number: the last tick leased in that slot.
    pub const SLOT: &str = "slot ";
    /// Followed by the name of a host whose clock was far ahead of the stores': the last tick that it leased.
    pub const HOST: &str = "host ";
}

/// The length of an hour's label, such as `2026-12-25T08`. A slot's label is longer only with more than 26 slot bits.
const LONGEST_USUAL_LABEL: usize = 13;

/// [`Claim::new`] for any mark, plain or own, with the role that its name gives it.
pub fn claim_on(mark: &str, floor: u64, count: u64) -> Claim<'_> {
    let claim = Claim::new(mark, floor, count);
    let Some(label) = split_mark(mark).1 else { return claim };
    let role = if [label::SETTINGS, label::WIDTH].contains(&label) { Role::Fingerprint } else { Role::Own };
    // A store may limit the length of names. Asking for room for the longest label makes a long name fail now,
    // and not after it is sealed or only in some slots.
    Claim { role, spare_name_bytes: LONGEST_USUAL_LABEL.saturating_sub(label.len()), ..claim }
}

/// [`Claim::read`] for any mark.
pub fn read_of(mark: &str) -> Claim<'_> {
    Claim { create: false, ..claim_on(mark, 0, 0) }
}
