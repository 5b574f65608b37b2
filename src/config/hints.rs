//! Says which known word an unknown one may have been meant for.

use crate::error::Error;

/// The message for a `word` that is not one of the `known`. It suggests one of them if that is close.
pub fn unknown(what: &str, word: &str, known: &[&str]) -> Error {
    let plain = word.len() <= 32 && word.chars().all(|c| c.is_ascii_alphanumeric() || "_-+.".contains(c));
    let shown = if plain { format!(" {word:?}") } else { String::new() };
    Error::config(format_args!("unknown {what}{shown}")).with_fix(suggestion(word, known))
}

pub fn suggestion(word: &str, known: &[&str]) -> String {
    let word = word.to_ascii_lowercase();
    // Allows one typo in a short word, and two in a long one.
    let is_close = |&(distance, known): &(usize, &&str)| distance <= if known.len() < 6 { 1 } else { 2 };
    let distances = known.iter().map(|known| (strsim::osa_distance(&word, &known.to_ascii_lowercase()), known));
    match distances.filter(is_close).min() {
        Some((_, nearest)) => format!("did you mean {nearest:?}? Known: {}", known.join(", ")),
        None if known.is_empty() => "none is known here".to_owned(),
        None => format!("known: {}", known.join(", ")),
    }
}
