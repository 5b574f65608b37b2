//! `idgen advance`.

use std::io::{self, Write};

use idgen::{Claim, Config, ErrorKind, Generator};

use crate::{Outcome, deadline};

/// Says what it did on standard error, so that a misspelt name or too low a floor is noticed.
pub fn run(config: &Config, name: &str, floor: i64) -> Outcome {
    let generator = Generator::from_config(config)?;
    let sequence = generator.sequence(name)?;
    let before = config.open_store()?.claim(&Claim::read(name), deadline(config));
    sequence.advance(floor)?;
    let after = generator.stats()?.sequences.first().and_then(|sequence| sequence.mark).unwrap_or(floor as u64);
    let change = match before {
        Ok(before) if before >= floor as u64 => format!("the mark was {before} already, and was not lowered"),
        Ok(before) => format!("the mark was {before} and is {after}"),
        Err(error) if error.kind() == ErrorKind::UnknownSequence => format!("it is new, and its mark is {after}"),
        Err(_) => format!("the mark is {after}"),
    };
    // The mark has moved, whether or not anybody can be told.
    let _ = writeln!(io::stderr(), "sequence {name:?}: {change}");
    Ok(())
}
