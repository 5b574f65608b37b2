//! A sequence's keys as they are read, and the checks that turn them into a [`Profile`].

use std::time::SystemTime;

use jiff::Timestamp;

use super::format::{Format, Number};
use super::layout::{Layout, utc};
use super::profile::{Kind, Profile, Secret, Share};
use super::settings::require_count;
use super::text::{LONGEST_TEXT, Text};
use super::{Reset, SequenceSettings, unknown, values};
use crate::error::{Error, Result};

const SHORTEST_KEY: usize = 16;
/// Each restart loses up to a step, so the default step leaves room for this many restarts.
const STEPS_IN_A_RANGE: u64 = 10_000;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum KindName {
    #[default]
    Counter,
    Time,
    Scrambled,
}

#[derive(Clone, Debug)]
pub struct Draft {
    pub leasing: SequenceSettings,
    pub step: Option<u64>,
    pub share: Share,
    pub kind: KindName,
    pub layout: Layout,
    pub key: Option<Secret>,
    pub text: Text,
    pub year_start: i8,
}

/// An error and the key that caused it, so that the message can give that key's line.
pub struct Blamed(pub &'static str, pub Error);

impl Default for Draft {
    fn default() -> Self {
        Self {
            leasing: SequenceSettings::default(),
            step: None,
            share: Share::ALL,
            kind: KindName::default(),
            layout: Layout::default(),
            key: None,
            text: Text::default(),
            year_start: 1,
        }
    }
}

impl Draft {
    pub fn set_kind(&mut self, text: &str) -> Result<()> {
        self.kind = match &*text.to_ascii_lowercase() {
            "counter" => KindName::Counter,
            "time" => KindName::Time,
            "scrambled" => KindName::Scrambled,
            _ => return Err(unknown("kind", text, &["counter", "time", "scrambled"])),
        };
        Ok(())
    }

    pub fn set_order(&mut self, text: &str) -> Result<()> {
        self.leasing.is_strict = match &*text.to_ascii_lowercase() {
            "trend" => false,
            "strict" => true,
            _ => return Err(unknown("order", text, &["trend", "strict"])),
        };
        Ok(())
    }

    pub fn set_key(&mut self, text: &str) -> Result<()> {
        if text.len() < SHORTEST_KEY {
            let error = Error::config(format_args!("the key must have at least {SHORTEST_KEY} bytes"));
            return Err(error.with_fix("make one with: openssl rand -hex 32"));
        }
        self.key = Some(Secret(text.to_owned()));
        Ok(())
    }

    pub fn set_year_start(&mut self, text: &str) -> Result<()> {
        let month = values::number(text).ok().filter(|month| (1..=12).contains(month));
        self.year_start =
            month.ok_or_else(|| Error::config("expected a month from 1 to 12, such as 4 for April"))? as i8;
        Ok(())
    }

    /// Why `key` would do nothing for this sequence, if so.
    pub fn why_useless(&self, key: &str) -> Option<&'static str> {
        let is_time = self.kind == KindName::Time;
        match key {
            "bits" | "epoch" | "tick" | "slots" if !is_time => Some("it needs kind=time"),
            "key" if self.kind != KindName::Scrambled => Some("it needs kind=scrambled"),
            "step" | "max_step" | "prefetch" | "start" | "increment" | "offset" if is_time => {
                Some("kind=time has no counter")
            }
            "step" | "max_step" | "prefetch" | "runway" if self.leasing.is_strict => Some("order=strict has no buffer"),
            "zone" if self.text.format.date_fields().is_empty() => Some("the format has no {date:...}"),
            "year_start" if self.text.reset != Some(Reset::CALENDAR_YEAR) => Some("it needs reset=year"),
            "backdate" if matches!(self.text.reset, None | Some(Reset::Hour)) => {
                Some("it needs a reset of a day, a week, a month or a year")
            }
            _ => None,
        }
    }

    pub fn finish(&self) -> Result<Profile, Blamed> {
        let mut leasing = self.leasing.clone();
        require_count("max_id", leasing.max_id).map_err(|error| Blamed("max_id", error))?;
        leasing.max_id = leasing.max_id.min(self.text.format.number.limit());
        let (kind, share) = match self.kind {
            KindName::Counter => (Kind::Counter, self.checked_share(leasing.max_id)?),
            KindName::Time => (Kind::Time(self.checked_layout(leasing.max_id)?), Share::ALL),
            KindName::Scrambled => {
                let no_key = || blame("kind", "kind=scrambled needs a key", "add key=${SOME_SECRET}");
                (Kind::Scrambled(self.key.clone().ok_or_else(no_key)?), self.checked_share(leasing.max_id)?)
            }
        };
        if let Kind::Time(layout) = &kind {
            leasing.max_id = leasing.max_id.min(layout.last_id());
        }
        if leasing.is_strict && kind != Kind::Counter {
            return Err(blame("order", "only a counter can have order=strict", "set order=trend"));
        }
        let default_step = (share.count_up_to(leasing.max_id) / STEPS_IN_A_RANGE).clamp(1, leasing.step);
        leasing.step = self.step.unwrap_or(default_step.min(leasing.max_step));
        leasing.check().map_err(|(key, error)| Blamed(key, error))?;
        let text = self.checked_text(leasing.max_id)?;
        Ok(Profile { leasing, share, kind, text: (text.format != Format::BARE).then_some(text) })
    }

    fn checked_share(&self, max_id: u64) -> Result<Share, Blamed> {
        let Share { start, increment, offset } = self.share;
        for (key, value) in [("start", start), ("increment", increment)] {
            require_count(key, value).map_err(|error| Blamed(key, error))?;
        }
        if offset > increment {
            let cause = format!("offset ({offset}) is above increment ({increment})");
            return Err(blame(
                "offset",
                cause,
                "set increment to the number of sites, and offset to this site's number",
            ));
        }
        if self.share.first() > max_id {
            let cause = format!("the first ID would be {}, but the last is {max_id}", self.share.first());
            return Err(blame("start", cause, "lower start, or raise max_id or the width of {n}"));
        }
        Ok(self.share)
    }

    fn checked_layout(&self, max_id: u64) -> Result<Layout, Blamed> {
        let (layout, now) = (&self.layout, now_ms("kind")?);
        if *layout.slots().end() > layout.last_slot() {
            let cause = format!("with {} bits the last slot is {}", layout.slot_bits, layout.last_slot());
            return Err(blame("slots", cause, "choose slots within that, or give them more bits"));
        }
        if self.share.increment > 1 && layout.chosen_slots.is_none() {
            let cause = "increment and offset do not keep the sites of kind=time apart";
            return Err(blame("increment", cause, "give each site its own slots, as in slots=0-511"));
        }
        if layout.epoch_ms > now {
            return Err(blame(
                "epoch",
                format!("the epoch is after this host's time, {}", utc(now)),
                "correct one of them",
            ));
        }
        if max_id < layout.last_id() && layout.last_tick(max_id) < layout.tick_at(now) {
            let key = if max_id < self.leasing.max_id { "format" } else { "max_id" };
            let cause = format!("the IDs of kind=time are above {max_id} already");
            return Err(blame(key, cause, "raise max_id or the width of {n} for this sequence, or use fewer bits"));
        }
        Ok(layout.clone())
    }

    fn checked_text(&self, max_id: u64) -> Result<Text, Blamed> {
        let mut text = self.text.clone();
        if let Some(Reset::Year { first_month }) = &mut text.reset {
            *first_month = self.year_start;
        }
        text.backdate = text.backdate.filter(|_| self.why_useless("backdate").is_none());
        if text.reset.is_some() && self.kind != KindName::Counter {
            return Err(blame("reset", "only a counter can be reset", "set reset=never"));
        }
        if text.format.number == Number::Uuid7 && self.kind != KindName::Time {
            return Err(blame("format", "{uuid7} holds a time", "add kind=time"));
        }
        if text.format.shows_its_period() && text.reset.is_none() {
            let cause = "{from:...} and {to:...} print the days of a period, and it has none";
            return Err(blame("format", cause, "add a reset, or use {date:...}"));
        }
        if !text.format.date_fields().is_empty() {
            now_ms("format")?;
        }
        text.check_reset().map_err(|error| Blamed("reset", error))?;
        text.check_name().map_err(|error| Blamed("format", error))?;
        match text.longest(max_id) {
            ..=LONGEST_TEXT => Ok(text),
            bytes => {
                Err(blame("format", format!("the text could have {bytes} bytes"), format!("keep it to {LONGEST_TEXT}")))
            }
        }
    }
}

/// This host's Unix time. If it is too late to be a date, the error blames `key`. A time before 1970 counts as 0,
/// as it does for a draw.
fn now_ms(key: &'static str) -> Result<u64, Blamed> {
    match SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_millis() {
        now if now <= Timestamp::MAX.as_millisecond() as u128 => Ok(now as u64),
        _ => Err(blame(key, "this host's clock is at the end of the year 9999, or later", "correct it")),
    }
}

fn blame(key: &'static str, cause: impl std::fmt::Display, fix: impl std::fmt::Display) -> Blamed {
    Blamed(key, Error::config(cause).with_fix(fix))
}
