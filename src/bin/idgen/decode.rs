//! `idgen decode`.

use std::io::Write;

use idgen::{Config, Decoded, Result};

use crate::{Outcome, stderr};

pub fn run(config: &Config, name: &str, given: &str, is_text: bool, out: &mut impl Write) -> Outcome {
    let as_text = config.decode_text(name, given);
    let parts = match given.trim().parse().ok().filter(|_| !is_text) {
        Some(id) => choose(config, name, given.trim(), id, as_text)?,
        None => as_text?,
    };
    Ok(writeln!(out, "{}", parts.to_json())?)
}

/// Digits may be an ID as a number, or a text that has no letter, as one in Base32 can be.
fn choose(config: &Config, name: &str, digits: &str, id: i64, as_text: Result<Decoded>) -> Result<Decoded> {
    let max_id = config.describe(name)?.max_id;
    let could_be_an_id = digits == id.to_string() && max_id.is_some_and(|max_id| id <= max_id);
    let has_format = config.settings().sections.profile_of(name).text.is_some();
    match (config.decode(name, id), as_text) {
        (Ok(number), Ok(text)) if could_be_an_id => {
            if text.id.is_some_and(|in_text| in_text != id) {
                stderr::say(format_args!("idgen: warning: {id} was read as a number; it is also a text: try --text"));
            }
            Ok(number)
        }
        (_, Ok(text)) => Ok(text),
        // A text with a slip in it must not pass for a number that the sequence never reaches.
        (_, Err(error)) if id > 0 && !could_be_an_id && has_format => Err(error),
        (number, Err(_)) => number,
    }
}
