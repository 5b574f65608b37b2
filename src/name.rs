//! What a sequence may be called.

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
