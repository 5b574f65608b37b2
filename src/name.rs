//! What a sequence may be called, and the names of the marks that the library keeps for it.

use crate::error::{Error, Result};

/// The sequence that a NULL name means in C.
pub const DEFAULT_SEQUENCE: &str = "DEFAULT_WHOLE_SEQUENCE_NAME";

const MAX_BYTES: usize = 128;

/// Checks that a name is 1 to 128 bytes of UTF-8 without control characters.
pub fn validate(name: &[u8]) -> Result<&str> {
    if !(1..=MAX_BYTES).contains(&name.len()) {
        return Err(Error::invalid(format_args!("a sequence name has 1 to {MAX_BYTES} bytes, not {}", name.len())));
    }
    let name =
        str::from_utf8(name).map_err(|error| Error::invalid(format_args!("a sequence name must be UTF-8: {error}")))?;
    if name.contains(char::is_control) {
        return Err(Error::invalid(format_args!("the sequence name {name:?} has a control character")));
    }
    Ok(name)
}

/// Joins a sequence's name and the label of one of the library's own marks, such as a period or a
/// slot. No user's name has a control character, and a tab is one that MySQL's collations do not ignore.
const BEFORE_LABEL: char = '\t';
/// Own marks must fit where names do. The longest label is a slot's: `slot ` and up to 19 digits.
const MAX_BYTES_WITH_OWN_MARKS: usize = 100;

/// A fingerprint is at least this, and leaves 1 when it is divided by `FINGERPRINT_CHECK`. That tells
/// it from what is left of one after somebody has lowered every mark in a store.
pub const LEAST_FINGERPRINT: u64 = 10u64.pow(15);
const FINGERPRINT_CHECK: u64 = 997;

/// Whether what a fingerprint's mark holds is a fingerprint, and not 0 or a damaged one.
pub fn is_whole_fingerprint(value: u64) -> bool {
    value >= LEAST_FINGERPRINT && value % FINGERPRINT_CHECK == 1
}

pub fn require_room_for_own_marks(name: &str) -> Result<()> {
    match name.len() {
        ..=MAX_BYTES_WITH_OWN_MARKS => Ok(()),
        bytes => Err(Error::invalid(format_args!(
            "a sequence with a kind or a reset has a name of at most {MAX_BYTES_WITH_OWN_MARKS} bytes, not {bytes}"
        ))),
    }
}

/// The name under which the library keeps a further mark of `sequence`.
pub fn own_mark(sequence: &str, label: impl std::fmt::Display) -> String {
    format!("{sequence}{BEFORE_LABEL}{label}")
}

/// [`own_mark`] for a label from outside, which loses its control characters and what does not fit.
pub fn fitted_own_mark(sequence: &str, label: &str) -> String {
    let mut mark = own_mark(sequence, label.replace(char::is_control, ""));
    while mark.len() > MAX_BYTES {
        mark.pop();
    }
    mark
}

/// The sequence that a mark belongs to, and the label if it is one of the library's own marks.
pub fn split_mark(mark: &str) -> (&str, Option<&str>) {
    mark.split_once(BEFORE_LABEL).map_or((mark, None), |(sequence, label)| (sequence, Some(label)))
}

/// The name of a mark, if it is a sequence's or one of the library's own.
pub fn of_mark(bytes: &[u8]) -> Option<&str> {
    let mark = str::from_utf8(bytes).ok().filter(|mark| mark.len() <= MAX_BYTES)?;
    mark.splitn(2, BEFORE_LABEL).all(|part| validate(part.as_bytes()).is_ok()).then_some(mark)
}
