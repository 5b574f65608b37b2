//! What a draw may ask for besides the next ID: a shard, or an earlier date.

use std::fmt;

use jiff::civil::Date;

use crate::error::{Error, Result};
use crate::lease::Lease;

const MOST_SHARDS: i64 = 4096;

/// Which of a sequence's IDs a draw is to take. See [`Sequence::next_by`](crate::Sequence::next_by).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Pick(pub(crate) Wanted);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Wanted {
    Shard(Shard),
    Date(Date),
}

/// The numbers that leave `remainder` when they are divided by `shards`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shard {
    pub remainder: u64,
    pub shards: u64,
}

impl Pick {
    /// The next ID with `id % shards == shard`. Those before it are skipped. There are at most 4,096
    /// shards. It is for `kind=time`, and for a counter without a `reset`.
    pub fn shard(shard: i64, shards: i64) -> Result<Self> {
        if !(1..=MOST_SHARDS).contains(&shards) {
            return Err(Error::invalid(format_args!(
                "the number of shards must be from 1 to {MOST_SHARDS}, not {shards}"
            )));
        }
        if !(0..shards).contains(&shard) {
            let last = shards - 1;
            return Err(Error::invalid(format_args!("the shard must be from 0 to {last}, not {shard}")));
        }
        Ok(Self(Wanted::Shard(Shard { remainder: shard as u64, shards: shards as u64 })))
    }

    /// [`Pick::shard`] from text such as `5/16`.
    pub fn parse_shard(text: &str) -> Result<Self> {
        let number = |digits: &str| digits.trim().parse().ok();
        let numbers = text.split_once('/').and_then(|(shard, shards)| number(shard).zip(number(shards)));
        let wrong = || Error::invalid(format_args!("a shard is written as in 5/16, not {:?}", format!("{text:.40}")));
        numbers.ok_or_else(wrong).and_then(|(shard, shards)| Self::shard(shard, shards))
    }

    /// The next number of the period that has this day in it, printed with this date. `date` is written
    /// as in `2027-03-30`. It is for a sequence with `reset` and `backdate`.
    pub fn date(date: &str) -> Result<Self> {
        let date = date.trim();
        // A time would parse too, and lose its offset without a word.
        let parsed = date.parse().ok().filter(|_| date.len() <= "2027-03-30".len());
        let wrong = || {
            Error::invalid(format_args!(
                "{:?} is not a date of the calendar, written as in 2027-03-30",
                format!("{date:.40}")
            ))
        };
        parsed.map(|date| Self(Wanted::Date(date))).ok_or_else(wrong)
    }
}

impl Shard {
    pub const ALL: Self = Self { remainder: 0, shards: 1 };

    pub fn first_above(self, id: u64) -> u64 {
        id + 1 + (self.remainder + self.shards - (id + 1) % self.shards) % self.shards
    }

    pub fn count_in(self, lease: Lease) -> u64 {
        lease.end.checked_sub(self.first_above(lease.start)).map_or(0, |span| span / self.shards + 1)
    }

    /// Its numbers from `first` on, which must be one of them.
    pub fn numbers_from(self, first: u64) -> impl Iterator<Item = u64> {
        (0..).map(move |steps| first + steps * self.shards)
    }
}

impl fmt::Display for Shard {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "shard {}/{}", self.remainder, self.shards)
    }
}
