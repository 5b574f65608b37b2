//! All the settings of one sequence, checked and in plain values.

use std::fmt;

use super::SequenceSettings;
use super::layout::Layout;
use super::text::Text;
use crate::pick::Shard;

/// The settings of the sequences under one section, or of those under none.
#[derive(Clone, Debug, PartialEq)]
pub struct Profile {
    pub leasing: SequenceSettings,
    pub share: Share,
    pub kind: Kind,
    /// None if the text is just the number.
    pub text: Option<Text>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Kind {
    Counter,
    Time(Layout),
    Scrambled(Secret),
}

/// A cipher's key, which no message or debug output shows.
#[derive(Clone, PartialEq)]
pub struct Secret(pub String);

/// The IDs that a counter may issue: from `start` up, every `increment`-th. An ID's *place* is its position among
/// them. With `increment=10 offset=3`, the IDs 3, 13 and 23 have the places 1, 2 and 3.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Share {
    pub start: u64,
    pub increment: u64,
    pub offset: u64,
}

impl Default for Profile {
    fn default() -> Self {
        Self { leasing: SequenceSettings::default(), share: Share::ALL, kind: Kind::Counter, text: None }
    }
}

impl Profile {
    /// Whether the sequence keeps marks besides the plain one, as `kind=time`, `kind=scrambled` and `reset` do.
    /// Its IDs are then not simply the numbers up to a mark, so a node with other settings could repeat them.
    pub fn has_marks_of_its_own(&self) -> bool {
        self.kind != Kind::Counter || self.text.as_ref().is_some_and(|text| text.reset.is_some())
    }

    pub(super) fn has_name_in_its_format(&self) -> bool {
        self.text.as_ref().is_some_and(|text| text.format.has_name())
    }
}

impl Kind {
    pub fn name(&self) -> &'static str {
        match self {
            Self::Counter => "counter",
            Self::Time(_) => "time",
            Self::Scrambled(_) => "scrambled",
        }
    }
}

impl Share {
    pub const ALL: Self = Self { start: 1, increment: 1, offset: 1 };

    /// The lowest ID. It may be above `max_id`, but cannot overflow.
    pub fn first(&self) -> u64 {
        self.start + (self.offset % self.increment + self.increment - self.start % self.increment) % self.increment
    }

    /// How many of its IDs are at or below `id`.
    pub fn count_up_to(&self, id: u64) -> u64 {
        id.checked_sub(self.first()).map_or(0, |above| above / self.increment + 1)
    }

    /// Its `place`-th ID, counting from 1.
    pub fn id_at(&self, place: u64) -> u64 {
        self.first() + (place - 1) * self.increment
    }

    pub fn has(&self, id: u64) -> bool {
        id.checked_sub(self.first()).is_some_and(|above| above % self.increment == 0)
    }

    /// The places whose IDs are in `shard`, which form a shard themselves. None if no ID of the share is in it.
    pub fn places_in(&self, shard: Shard) -> Option<Shard> {
        // The extended Euclidean algorithm. At its end, `divisor` is the greatest common divisor of `increment`
        // and `shards`, and moving on by `places` places adds `divisor` to an ID's remainder.
        let (mut divisor, mut rest) = ((self.increment % shard.shards) as i64, shard.shards as i64);
        let (mut places, mut places_of_rest) = (1, 0);
        while rest != 0 {
            (places, places_of_rest) = (places_of_rest, places - divisor / rest * places_of_rest);
            (divisor, rest) = (rest, divisor % rest);
        }
        let (gap, shards) =
            (shard.remainder as i64 - (self.first() % shard.shards) as i64, shard.shards as i64 / divisor);
        let remainder = (1 + gap / divisor * places).rem_euclid(shards) as u64;
        (gap % divisor == 0).then_some(Shard { remainder, shards: shards as u64 })
    }

    /// The lowest mark that covers its first `count` IDs, and all that lies below `start`.
    pub fn last_of(&self, count: u64) -> u64 {
        if count == 0 { self.start - 1 } else { self.id_at(count) }
    }
}

impl fmt::Debug for Secret {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("(a secret)")
    }
}
