//! The refill state of one sequence, kept under its lock: who is waiting, and how the last refills went.

use std::collections::{BTreeMap, VecDeque};
use std::task::Waker;
use std::time::{Duration, Instant};

use crate::error::{Error, Result};
use crate::observe::SequenceStats;
use crate::pick::Shard;

/// What a caller waits for.
#[derive(Clone, Copy, Debug)]
pub enum Want {
    /// This many contiguous IDs.
    Ids(u64),
    /// This many consecutive IDs of a shard, such as 5, 21 and 37 for shard 5 of 16.
    InShard(u64, Shard),
    /// That the mark be raised to this, for `advance`.
    Floor(u64),
}

impl Want {
    /// How many IDs it is for, and of which shard.
    pub fn ids(self) -> Option<(u64, Shard)> {
        match self {
            Self::Ids(count) => Some((count, Shard::ALL)),
            Self::InShard(count, shard) => Some((count, shard)),
            Self::Floor(_) => None,
        }
    }
}

pub struct Waiter {
    pub ticket: u64,
    pub want: Want,
    /// None for a thread, which sleeps on the sequence's condition variable.
    pub waker: Option<Waker>,
}

impl Waiter {
    fn wake(&self) {
        self.waker.iter().for_each(Waker::wake_by_ref);
    }
}

/// A sequence has one refill under way at a time.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Stage {
    #[default]
    Idle,
    /// A prefetch has been submitted. A caller that starts to wait promotes it by this event number.
    Prefetch(u64),
    Underway,
}

#[derive(Clone, Copy, Default)]
pub struct Counters {
    pub stalls: u64,
    pub stall_time: Duration,
    pub leases: u64,
    pub lease_time: Duration,
    pub lease_failures: u64,
}

#[derive(Default)]
pub struct Refills {
    /// In order of their tickets.
    pub waiters: VecDeque<Waiter>,
    /// Each waiter's answer, by ticket, until the waiter wakes and collects it.
    pub answers: BTreeMap<u64, Result<u64>>,
    pub next_ticket: u64,
    pub stage: Stage,
    /// Set by a draw. A sequence that is not in use leases nothing.
    pub in_use: bool,
    /// Whether the periodic check visits this sequence.
    pub is_watched: bool,
    /// Whether a discard has come since the claim under way was sent. Its lease must then be dropped.
    pub was_discarded: bool,
    pub failures_in_a_row: u32,
    pub retry_at: Option<Instant>,
    pub last_error: Option<Error>,
    /// Whether the last error is a refusal that no caller has heard of. The next caller that may not wait gets it.
    pub refusal_is_unreported: bool,
    /// Whether the last claim failed in a way that keeps a thread busy, and is likely to again.
    pub may_hang: bool,
    pub counters: Counters,
}

impl Refills {
    /// `last_error` stays, for the statistics.
    pub fn forget_failures(&mut self) {
        (self.failures_in_a_row, self.retry_at) = (0, None);
        (self.refusal_is_unreported, self.may_hang) = (false, false);
    }

    pub fn count_lease(&mut self, time: Duration) {
        self.forget_failures();
        self.counters.leases += 1;
        self.counters.lease_time += time;
    }

    /// Marks any lease in flight to be dropped. Waiting callers keep their place in line.
    pub fn discard(&mut self) {
        (self.in_use, self.was_discarded) = (self.has_drawers(), true);
    }

    /// Whether anybody waits for IDs.
    pub fn has_drawers(&self) -> bool {
        self.waiters.iter().any(|waiter| waiter.want.ids().is_some())
    }

    /// The highest floor that a waiting `advance` asks for.
    pub fn wanted_floor(&self) -> Option<u64> {
        let floor = |waiter: &Waiter| if let Want::Floor(floor) = waiter.want { Some(floor) } else { None };
        self.waiters.iter().filter_map(floor).max()
    }

    pub fn collect_answer(&mut self, ticket: u64) -> Option<Result<u64>> {
        let answer = self.answers.remove(&ticket)?;
        if self.answers.is_empty() {
            // Frees the memory: there may be very many sequences, most of them idle.
            self.answers = BTreeMap::new();
        }
        Some(answer)
    }

    /// A waiting task that is first in line wakes from time to time to keep the refill going. Other tasks sleep
    /// until their answer or their deadline.
    pub fn is_first_in_line(&self, ticket: u64) -> bool {
        self.waiters.front().is_some_and(|first| first.ticket == ticket)
    }

    pub fn wake_first_in_line(&self) {
        self.waiters.front().inspect(|first| first.wake());
    }

    pub fn leave_line(&mut self, ticket: u64) {
        if let Ok(place) = self.waiters.binary_search_by_key(&ticket, |waiter| waiter.ticket) {
            self.waiters.remove(place);
            self.wake_first_in_line();
        }
    }

    /// The statistics that do not depend on what the sequence holds.
    pub fn stats(&self, name: &str) -> SequenceStats {
        let counters = self.counters;
        SequenceStats {
            name: name.to_owned(),
            waiting: self.waiters.len() as u64,
            refilling: self.stage != Stage::Idle,
            stalls: counters.stalls,
            stall_seconds: counters.stall_time.as_secs_f64(),
            leases: counters.leases,
            lease_seconds: counters.lease_time.as_secs_f64(),
            lease_failures: counters.lease_failures,
            failing: self.failures_in_a_row > 0,
            last_error: self.last_error.clone(),
            ..SequenceStats::default()
        }
    }
}

/// All that a sequence keeps under its lock.
pub trait WithRefills: Sized {
    fn refills(&mut self) -> &mut Refills;

    /// Offers each waiter to `answer`, in order of arrival. Those that get an answer leave the line.
    fn answer_waiters(&mut self, mut answer: impl FnMut(&mut Self, &Waiter) -> Option<Result<u64>>) {
        for waiter in std::mem::take(&mut self.refills().waiters) {
            match answer(self, &waiter) {
                Some(answer) => {
                    self.refills().answers.insert(waiter.ticket, answer);
                    waiter.wake();
                }
                None => self.refills().waiters.push_back(waiter),
            }
        }
        self.refills().wake_first_in_line();
    }
}
