//! The table of config keys. A new key is one row here, and one field of the settings.

use super::draft::Draft;
use super::format::Format;
use super::{Plan, Reset, Url, values};
use crate::error::{Error, Result};

const MOST_MIRRORS: usize = 4;

/// Reads a key's value into the settings that it belongs to.
#[derive(Clone, Copy)]
pub enum Setter {
    Generator(fn(&mut Plan, &str) -> Result<()>),
    Sequence(fn(&mut Draft, &str) -> Result<()>),
}

use Setter::{Generator, Sequence};

const TABLE: &[(&str, Setter)] = &[
    ("store", Generator(|plan, text| Url::parse(text).map(|url| plan.store = Some(url)))),
    ("ledger", Generator(set_ledger)),
    ("mirror", Generator(add_mirror)),
    ("timeout", Generator(|plan, text| values::duration(text).map(|time| plan.generator.timeout = time))),
    ("max_sequences", Generator(|plan, text| values::number(text).map(|most| plan.generator.max_sequences = most))),
    ("pid_label", Generator(|plan, text| values::boolean(text).map(|wanted| plan.generator.pid_label = wanted))),
    ("step", Sequence(|draft, text| values::number(text).map(|step| draft.step = Some(step)))),
    ("max_step", Sequence(|draft, text| values::number(text).map(|step| draft.leasing.max_step = step))),
    ("prefetch", Sequence(|draft, text| values::percentage(text).map(|part| draft.leasing.prefetch = part))),
    ("runway", Sequence(|draft, text| values::duration(text).map(|time| draft.leasing.runway = time))),
    ("max_id", Sequence(|draft, text| values::number(text).map(|id| draft.leasing.max_id = id))),
    ("create", Sequence(|draft, text| values::boolean(text).map(|create| draft.leasing.create = create))),
    ("start", Sequence(|draft, text| values::number(text).map(|id| draft.share.start = id))),
    ("increment", Sequence(|draft, text| values::number(text).map(|gap| draft.share.increment = gap))),
    ("offset", Sequence(|draft, text| values::number(text).map(|offset| draft.share.offset = offset))),
    ("order", Sequence(Draft::set_order)),
    ("kind", Sequence(Draft::set_kind)),
    ("bits", Sequence(|draft, text| draft.layout.set_bits(text))),
    ("epoch", Sequence(|draft, text| draft.layout.set_epoch(text))),
    ("tick", Sequence(|draft, text| draft.layout.set_tick(text))),
    ("slots", Sequence(|draft, text| draft.layout.set_slots(text))),
    ("key", Sequence(Draft::set_key)),
    ("format", Sequence(|draft, text| Format::parse(text).map(|format| draft.text.format = format))),
    ("reset", Sequence(|draft, text| Reset::parse(text).map(|reset| draft.text.reset = reset))),
    ("year_start", Sequence(Draft::set_year_start)),
    ("backdate", Sequence(|draft, text| draft.text.set_backdate(text))),
    ("zone", Sequence(|draft, text| draft.text.set_zone(text))),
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

pub fn names_a_store(key: &str) -> bool {
    ["store", "ledger", "mirror"].contains(&key)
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
    if text.split(',').skip(1).any(|part| part.contains("://") || part.starts_with("file:")) {
        return Err(Error::config("it takes one URL").with_fix("write mirror= before each, with spaces between"));
    }
    plan.mirrors.push(Url::parse(text)?);
    Ok(())
}
