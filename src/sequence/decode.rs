//! What can be read from an ID, or from its text.

use serde::Serialize;

use super::Sequence;
use crate::config::{Share, Text};
use crate::error::{Error, Result};
use crate::text::{Printer, Reading};

/// The parts of an ID. `idgen_seq_decode` gives this as JSON, without the fields that are `None`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Decoded {
    /// The kind that the config gives the name: `counter`, `time` or `scrambled`. A name that no section
    /// matches, such as a misspelt one, has the default kind.
    pub kind: &'static str,
    /// For a text, unless there is a `reset`: the ID that it stands for.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub id: Option<i64>,
    /// The counter's value that the ID was made from. Not for `kind=time`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub n: Option<i64>,
    /// With a `reset`: the name of the period, as in `2026-12-25`, `2026-W52` or `2026`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub period: Option<String>,
    /// The day of the draw in the sequence's `zone`, as in `2026-12-25`, if the text shows it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub date: Option<String>,
    /// For `kind=time`: the start of the ID's tick in UTC, as in `2026-12-25T08:00:00.000Z`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub time: Option<String>,
    /// The same time, in milliseconds since 1970.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub unix_ms: Option<u64>,
    /// For `kind=time`: the slot that the ID's process held.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub slot: Option<u64>,
    /// For `kind=time`: the count within the tick, which starts at random.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub count: Option<u64>,
}

impl Decoded {
    pub(crate) fn of_counter(n: u64) -> Self {
        Self { n: Some(n as i64), ..Self::default() }
    }

    pub(crate) fn of_period(Reading { number, period, date }: Reading) -> Self {
        Self { period, date, ..Self::of_counter(number) }
    }

    /// The parts as one JSON object.
    pub fn to_json(&self) -> String {
        serde_json::to_string(self).expect("it holds only strings and numbers")
    }
}

impl Sequence {
    /// The time, slot and count in an ID of this sequence, or the counter's value behind it. It
    /// only computes, and cannot tell whether the ID was issued.
    pub fn decode(&self, id: i64) -> Result<Decoded> {
        let wrong = || Error::invalid(format_args!("an ID is at least 1, not {id}"));
        self.labelled(u64::try_from(id).ok().filter(|&id| id >= 1).ok_or_else(wrong).and_then(|id| self.parts_of(id)))
    }

    /// [`Sequence::decode`] for a text of [`Sequence::next_text`], as a customer quotes it. It forgives outer
    /// spaces, letter case in Base32 and UUIDs, and O, I and L in Base32. A text that the sequence's settings
    /// cannot give is `Invalid`.
    pub fn decode_text(&self, text: &str) -> Result<Decoded> {
        let now_ms = self.context().clock.unix_ms();
        let reading = match self.printer() {
            Some(printer) => printer.read(text, now_ms),
            None => Printer::new(self.profile(), &Text::default(), 0)
                .read(text, now_ms)
                .map_err(|error| error.with_fix("it has no format, so check that its name is spelt as its section's")),
        };
        self.labelled(reading.and_then(|reading| self.parts_of_text(reading)))
    }

    fn parts_of(&self, id: u64) -> Result<Decoded> {
        self.source().map_or(Ok(Decoded::of_counter(id)), |source| source.decode(self, id))
    }

    fn parts_of_text(&self, reading: Reading) -> Result<Decoded> {
        let (number, share @ Share { start, increment, offset }) = (reading.number, self.profile().share);
        if !share.has(number) {
            let keys = format!("start={start} increment={increment} offset={offset}");
            return Err(Error::invalid(format_args!("the text has the number {number}, which {keys} leaves out")));
        }
        match reading.period {
            Some(_) => Ok(Decoded::of_period(reading)),
            None => Ok(Decoded { id: Some(number as i64), date: reading.date, ..self.parts_of(number)? }),
        }
    }

    fn labelled(&self, parts: Result<Decoded>) -> Result<Decoded> {
        parts.map(|parts| Decoded { kind: self.profile().kind.name(), ..parts }).map_err(|error| self.with_name(error))
    }
}
