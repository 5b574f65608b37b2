//! `idgen advance`.

use idgen::internals::Advance;
use idgen::{Config, Generator};

use crate::{Outcome, stderr};

/// Says what it did on standard error, so that a misspelt name or too low a floor is noticed.
pub fn run(config: &Config, name: &str, floor: i64, label: Option<&str>) -> Outcome {
    let generator = Generator::from_config(config)?;
    stderr::show_warnings_of(&generator)?;
    let sequence = generator.sequence(name)?;
    let advance = Advance::new(&sequence, config.settings(), config.open_store()?);
    stderr::say(match label {
        Some(label) => advance.own_mark(label, floor)?,
        None => advance.sequence(floor)?,
    });
    let has_backdate =
        config.settings().sections.profile_of(name).text.as_ref().is_some_and(|text| text.backdate.is_some());
    if has_backdate && floor > 0 && label.is_none() {
        stderr::say(
            "idgen: warning: that was the present period alone, and backdate reaches earlier ones; if they have \
             numbers that these stores do not know, raise each with --mark PERIOD",
        );
    }
    Ok(())
}
