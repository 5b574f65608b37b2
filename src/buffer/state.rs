//! What a buffer keeps under its lock, and the decisions that follow from it. Nothing here waits.

use std::collections::VecDeque;
use std::ops::RangeInclusive;
use std::time::{Duration, Instant};

use super::caution::Caution;
use super::policy::{self, Demand, RateMeter};
use super::segment::Segment;
use super::stock::Stock;
use crate::config::SequenceSettings;
use crate::error::{Error, ErrorKind, Result};

/// What a caller asks of a buffer.
#[derive(Clone, Copy, Debug)]
pub enum Want {
    /// This many contiguous IDs.
    Ids(u64),
    /// That the mark be raised to this, for `advance`.
    Floor(u64),
    /// That a refill succeed, for an owner whose claims fetch something else than IDs for this buffer.
    Refill,
}

pub struct Waiter {
    pub ticket: u64,
    pub want: Want,
}

/// A sequence has one claim under way at a time.
#[derive(Clone, Copy, PartialEq)]
pub enum Refill {
    Idle,
    /// Holds the event's number, by which a caller that starts to wait promotes it.
    Prefetch(u64),
    Underway,
}

#[derive(Clone, Copy, Default)]
pub struct Counters {
    pub issued: u64,
    pub skipped: u64,
    pub stalls: u64,
    pub stall_time: Duration,
    pub leases: u64,
    pub lease_time: Duration,
    pub lease_failures: u64,
}

pub struct State {
    pub stock: Stock,
    pub waiters: VecDeque<Waiter>,
    /// By ticket, until the waiter wakes and collects it.
    pub answers: Vec<(u64, Result<u64>)>,
    pub next_ticket: u64,
    pub refill: Refill,
    /// Set by a draw. A sequence that is not in use leases nothing.
    pub in_use: bool,
    /// A refill is wanted although no IDs are, and nobody waits for it.
    pub is_refill_wanted: bool,
    /// The mark that the last claim left, if there was one.
    pub mark: Option<u64>,
    /// Whether the periodic check visits this sequence.
    pub is_watched: bool,
    pub taken_at_last_check: u64,
    /// The size of the last lease.
    pub step: u64,
    pub failures_in_a_row: u32,
    pub retry_at: Option<Instant>,
    pub last_error: Option<Error>,
    /// The last error is a refusal that no waiter got, so the next caller that may not wait gets it.
    pub refusal_is_unreported: bool,
    /// Whether the last claim failed in a way that keeps a thread busy, and is likely to again.
    pub may_hang: bool,
    pub caution: Caution,
    pub counters: Counters,
    /// IDs that cursors hold and may never use.
    pub in_cursors: u64,
    /// How many IDs had been taken when the buffered ones were last dropped.
    pub taken_before: u64,
    pub meter: RateMeter,
}

impl State {
    pub fn new(settings: &SequenceSettings, now: Instant) -> Self {
        Self {
            stock: Stock::default(),
            waiters: VecDeque::new(),
            answers: Vec::new(),
            next_ticket: 0,
            refill: Refill::Idle,
            in_use: false,
            is_refill_wanted: false,
            mark: None,
            is_watched: false,
            taken_at_last_check: 0,
            step: settings.step,
            failures_in_a_row: 0,
            retry_at: None,
            last_error: None,
            refusal_is_unreported: false,
            may_hang: false,
            caution: Caution::NONE,
            counters: Counters::default(),
            in_cursors: 0,
            taken_before: 0,
            meter: RateMeter::new(now, 0),
        }
    }

    /// `last_error` stays, for the statistics.
    pub fn forget_failures(&mut self) {
        (self.failures_in_a_row, self.retry_at) = (0, None);
        (self.refusal_is_unreported, self.may_hang) = (false, false);
    }

    pub fn range_left(&self, settings: &SequenceSettings) -> Option<u64> {
        self.mark.map(|mark| settings.max_id.saturating_sub(mark))
    }

    /// What the policy needs to know, but for the waiters, whom [`State::claim_size`] adds.
    pub fn demand(&mut self, segment: &Segment, settings: &SequenceSettings, now: Instant) -> Demand {
        let taken = self.stock.taken(segment);
        Demand {
            taken: taken.saturating_sub(self.taken_before).saturating_sub(self.in_cursors),
            rate: self.meter.read(settings, now, taken),
            range_left: self.range_left(settings).unwrap_or(0),
            ..Demand::default()
        }
    }

    /// Serves `count` IDs from stock, or refuses them if no lease ever could. `None` means wait.
    pub fn try_serve(&mut self, segment: &Segment, settings: &SequenceSettings, count: u64) -> Option<Result<u64>> {
        if let Some(first) = self.stock.take(segment, count) {
            return Some(Ok(first));
        }
        let mark = self.mark.unwrap_or(0);
        let possible = settings.max_id.saturating_sub(mark) + self.stock.run_ending_at(mark);
        (count > possible).then(|| {
            // A call that is refused must not move the mark, not even by a prefetch.
            self.in_use = false;
            let max_id = settings.max_id;
            let message = match count {
                1 => format!("every ID up to max_id ({max_id}) has been leased"),
                _ => {
                    format!("cannot reserve {count} IDs: at most {possible} in a row are left up to max_id ({max_id})")
                }
            };
            Err(Error::new(ErrorKind::Exhausted, message))
        })
    }

    /// Goes through the waiters in order of arrival, and lets those go that `answer` answers.
    pub fn answer_waiters(&mut self, mut answer: impl FnMut(&mut Self, &Waiter) -> Option<Result<u64>>) {
        for waiter in std::mem::take(&mut self.waiters) {
            match answer(self, &waiter) {
                Some(answer) => self.answers.push((waiter.ticket, answer)),
                None => self.waiters.push_back(waiter),
            }
        }
    }

    pub fn collect_answer(&mut self, ticket: u64) -> Option<Result<u64>> {
        let place = self.answers.iter().position(|(answered, _)| *answered == ticket)?;
        let (_, answer) = self.answers.swap_remove(place);
        if self.answers.is_empty() {
            // Frees the list's memory: there may be very many sequences, most of them idle.
            self.answers = Vec::new();
        }
        Some(answer)
    }

    /// Moves the fast limit to the prefetch point, and says whether that point is behind us.
    pub fn look_ahead(&mut self, segment: &Segment, settings: &SequenceSettings, now: Instant) -> bool {
        if !self.in_use {
            self.notice_next_draw(segment);
            return false;
        }
        let demand = self.demand(segment, settings, now);
        let (end, left) = (self.stock.live().end, self.stock.live_left(segment));
        let needs_standby = settings.lease_ahead
            && !settings.is_strict
            && self.stock.standby_left() == 0
            && self.range_left(settings) != Some(0);
        let takes = policy::takes_until_prefetch(settings, &demand, self.step, left);
        segment.set_fast_limit(if needs_standby && takes > 0 { end - left + takes - 1 } else { end });
        needs_standby && takes == 0
    }

    /// Sends the next draw down the slow path, where it wakes a sequence that was idle.
    pub fn notice_next_draw(&self, segment: &Segment) {
        segment.set_fast_limit(segment.position().min(self.stock.live().end));
    }

    /// The fewest and the most IDs that the next claim asks for, if it is to ask for any.
    pub fn claim_size(
        &mut self,
        segment: &Segment,
        settings: &SequenceSettings,
        now: Instant,
    ) -> Option<RangeInclusive<u64>> {
        let mut demand = self.demand(segment, settings, now);
        let room = self.range_left(settings).unwrap_or(settings.max_id);
        for waiter in &self.waiters {
            match waiter.want {
                Want::Ids(1) => demand.waiting += 1,
                // The first may be above `room`, if buffered IDs that end at the mark make up the rest.
                Want::Ids(count) if demand.reserved == 0 || demand.reserved + count <= room => demand.reserved += count,
                Want::Ids(_) | Want::Floor(_) | Want::Refill => {}
            }
        }
        let wanted = demand.waiting > 0
            || demand.reserved > 0
            || (self.waiters.is_empty() && self.look_ahead(segment, settings, now));
        // If other nodes have left too little for the reservations, the claim takes nothing.
        wanted.then(|| demand.reserved.min(room).max(1)..=policy::lease_size(settings, &demand))
    }

    /// Whether a claim is wanted for its own sake. Once asked, that claim is taken to be on its way.
    pub fn take_wish_for_refill(&mut self) -> bool {
        std::mem::take(&mut self.is_refill_wanted)
            || self.waiters.iter().any(|waiter| matches!(waiter.want, Want::Refill))
    }

    /// The highest floor that a waiting `advance` asks for.
    pub fn wanted_floor(&self) -> Option<u64> {
        let floor = |waiter: &Waiter| if let Want::Floor(floor) = waiter.want { Some(floor) } else { None };
        self.waiters.iter().filter_map(floor).max()
    }
}
