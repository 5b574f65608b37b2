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

/// Separates a sequence's name from the label of one of the library's own marks, as in `orders\tslot 7`. It is
/// a control character, so no user's name has it. It is a tab because MySQL's collations do not ignore tabs.
const BEFORE_LABEL: char = '\t';
/// The longest name of a sequence that has own marks. With a label added, it must still fit in `MAX_BYTES`. The
/// longest label is a slot's: `slot ` and up to 19 digits.
const MAX_BYTES_WITH_OWN_MARKS: usize = 100;

/// Every fingerprint is at least this, and has `fingerprint % FINGERPRINT_CHECK == 1`. If somebody lowers every
/// mark in a store, these two tests show that the fingerprint is damaged.
pub const LEAST_FINGERPRINT: u64 = 10u64.pow(15);
const FINGERPRINT_CHECK: u64 = 997;

/// Whether `value` is an intact fingerprint, and not 0 or a damaged one.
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

/// The name under which the library keeps an extra mark of `sequence`.
pub fn own_mark(sequence: &str, label: impl std::fmt::Display) -> String {
    format!("{sequence}{BEFORE_LABEL}{label}")
}

/// [`own_mark`] for a label from outside the library. Control characters are removed, and the end is cut to
/// fit.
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

/// `bytes` as text, if they are a valid name for a sequence or for one of the library's own marks.
pub fn of_mark(bytes: &[u8]) -> Option<&str> {
    let mark = str::from_utf8(bytes).ok().filter(|mark| mark.len() <= MAX_BYTES)?;
    mark.splitn(2, BEFORE_LABEL).all(|part| validate(part.as_bytes()).is_ok()).then_some(mark)
}
