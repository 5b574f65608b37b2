//! `idgen decode`.

use std::io::{self, Write};

use idgen::{Config, Decoded, Result, Sequence};

use crate::{Outcome, stderr};

/// A `-` stands for the lines of standard input. The first that cannot be read ends the run.
pub fn run(config: &Config, name: &str, given: &str, is_text: bool, out: &mut impl Write) -> Outcome {
    let sequence = config.unconnected(name)?;
    let has_format = config.settings().sections.profile_of(name).text.is_some();
    let decode = |given: &str| match (given.trim().parse().ok().filter(|_| !is_text), sequence.decode_text(given)) {
        (Some(id), as_text) => choose(&sequence, has_format, given.trim(), id, as_text),
        (None, as_text) => as_text,
    };
    if given != "-" {
        return Ok(writeln!(out, "{}", decode(given)?.to_json())?);
    }
    for (number, line) in (1..).zip(io::stdin().lines()) {
        let parts = decode(&line?).map_err(|error| format!("line {number}: {error}"))?;
        writeln!(out, "{}", parts.to_json())?;
    }
    Ok(())
}

/// Digits may be an ID as a number, or a text that has no letter, as one in Base32 can be.
fn choose(sequence: &Sequence, has_format: bool, digits: &str, id: i64, as_text: Result<Decoded>) -> Result<Decoded> {
    let max_id = sequence.describe().max_id;
    let could_be_an_id = digits == id.to_string() && max_id.is_some_and(|max_id| id <= max_id);
    match (sequence.decode(id), as_text) {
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
