//! The table of config keys. A new key is one row here, and one field of the settings.

use super::{Plan, SequenceSettings, Url, values};
use crate::error::{Error, Result};

const MOST_MIRRORS: usize = 4;

/// Reads a key's value into the settings that it belongs to.
#[derive(Clone, Copy)]
pub enum Setter {
    Generator(fn(&mut Plan, &str) -> Result<()>),
    Sequence(fn(&mut SequenceSettings, &str) -> Result<()>),
}

use Setter::{Generator, Sequence};

const TABLE: &[(&str, Setter)] = &[
    ("store", Generator(|plan, text| Url::parse(text).map(|url| plan.store = Some(url)))),
    ("ledger", Generator(set_ledger)),
    ("mirror", Generator(add_mirror)),
    ("step", Sequence(|settings, text| values::number(text).map(|step| settings.step = step))),
    ("max_step", Sequence(|settings, text| values::number(text).map(|step| settings.max_step = step))),
    ("prefetch", Sequence(|settings, text| values::percentage(text).map(|part| settings.prefetch = part))),
    ("runway", Sequence(|settings, text| values::duration(text).map(|time| settings.runway = time))),
    ("timeout", Generator(|plan, text| values::duration(text).map(|time| plan.generator.timeout = time))),
    ("max_id", Sequence(|settings, text| values::number(text).map(|id| settings.max_id = id))),
    ("create", Sequence(|settings, text| values::boolean(text).map(|create| settings.create = create))),
    ("max_sequences", Generator(|plan, text| values::number(text).map(|most| plan.generator.max_sequences = most))),
];

pub const KEYS: [&str; TABLE.len()] = {
    let (mut keys, mut row) = ([""; TABLE.len()], 0);
    while row < keys.len() {
        keys[row] = TABLE[row].0;
        row += 1;
    }
    keys
};

pub fn setter(key: &str) -> Result<Setter> {
    let row = TABLE.iter().find(|(known, _)| *known == key);
    row.map(|&(_, setter)| setter).ok_or_else(|| super::unknown("key", key, &KEYS))
}

pub fn may_repeat(key: &str) -> bool {
    key == "mirror"
}

fn set_ledger(plan: &mut Plan, text: &str) -> Result<()> {
    plan.accepts_lost_marks = text.eq_ignore_ascii_case("none");
    plan.ledger = (!plan.accepts_lost_marks).then(|| Url::parse(text)).transpose()?;
    Ok(())
}

fn add_mirror(plan: &mut Plan, text: &str) -> Result<()> {
    if plan.mirrors.len() == MOST_MIRRORS {
        return Err(Error::config(format_args!("a config has at most {MOST_MIRRORS} mirrors")));
    }
    plan.mirrors.push(Url::parse(text)?);
    Ok(())
}
