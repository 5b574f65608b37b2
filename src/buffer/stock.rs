//! The IDs that a process holds for one sequence: the live segment and the standby behind it.

use std::collections::VecDeque;

use super::segment::Segment;
use crate::lease::Lease;
use crate::pick::Shard;

/// Every method that is given the segment runs under the buffer's lock.
#[derive(Default)]
pub struct Stock {
    /// What the segment was last opened with; empty while it is shut.
    live: Lease,
    /// In rising order, with touching leases joined. There is usually at most one, but a lease can arrive while
    /// another is held, as when a reservation does not fit in the first.
    standby: VecDeque<Lease>,
    /// IDs taken so far, not counting those taken since the live segment was last opened. Includes `misses`.
    counted: u64,
    /// How many misses takers have reported. A miss is an add that returned a number past the end that its taker
    /// had loaded, and so gave no ID.
    misses: u64,
    /// The adds in `counted` that went past a segment's end. They are misses, even if not yet reported.
    past_ends: u64,
    /// The IDs in `counted` that draws for a shard have skipped. They count as demand, so that leases grow to
    /// cover them.
    pub of_other_shards: u64,
}

impl Stock {
    pub fn add(&mut self, lease: Lease) {
        assert!(lease.start >= self.standby.back().unwrap_or(&self.live).end, "a new lease overlaps an earlier one");
        match self.standby.back_mut() {
            _ if lease.is_empty() => {}
            Some(last) if last.end == lease.start => last.end = lease.end,
            _ => self.standby.push_back(lease),
        }
    }

    /// Takes `count` IDs of `shard` from the first lease that has them, and returns the first.
    /// Lower IDs are dropped, since IDs must rise. If no lease has them, nothing is lost.
    ///
    /// Leaves the segment shut, so that waiting callers are served before newcomers.
    pub fn take(&mut self, segment: &Segment, count: u64, shard: Shard) -> Option<u64> {
        self.shut(segment);
        let fitting = self.standby.iter().position(|&lease| shard.count_in(lease) >= count)?;
        let dropped: u64 = self.standby.drain(..fitting).map(|lease| lease.len()).sum();
        let lease = &mut self.standby[0];
        let first = shard.first_above(lease.start);
        let used = first + (count - 1) * shard.shards - lease.start;
        lease.start += used;
        if lease.is_empty() {
            self.standby.pop_front();
        }
        let passed_over = if shard == Shard::ALL { 0 } else { dropped + used - count };
        self.counted += count + passed_over;
        self.of_other_shards += passed_over;
        Some(first)
    }

    /// Swaps the standby in, if the segment is shut.
    pub fn open(&mut self, segment: &Segment) {
        if self.live.is_empty()
            && let Some(lease) = self.standby.pop_front()
        {
            let adds_while_shut = segment.open(lease) - self.live.start;
            self.counted += adds_while_shut;
            self.past_ends += adds_while_shut;
            self.live = lease;
            // Frees the queue's memory: there may be very many sequences, most with no standby.
            self.standby.shrink_to_fit();
        }
    }

    /// Shuts the segment, and puts what nobody took back in front of the standby.
    fn shut(&mut self, segment: &Segment) {
        let Lease { start, end } = self.live;
        if start == end {
            return;
        }
        let position = segment.shut(end);
        self.counted += position - start;
        self.past_ends += position.saturating_sub(end);
        self.live = Lease { start: end, end };
        match self.standby.front_mut() {
            _ if position >= end => {}
            Some(first) if first.start == end => first.start = position,
            _ => self.standby.push_front(Lease { start: position, end }),
        }
    }

    /// Drops every ID, and returns how many there were.
    pub fn clear(&mut self, segment: &Segment) -> u64 {
        self.shut(segment);
        self.standby.drain(..).map(|lease| lease.len()).sum()
    }

    pub fn count_miss(&mut self) {
        self.misses += 1;
    }

    /// How many IDs callers have taken. It can be too high for a moment: an add that lands in a newer segment
    /// than its taker saw counts as an ID until the taker reports the miss.
    pub fn taken(&self, segment: &Segment) -> u64 {
        let position = segment.position();
        let past_ends = self.past_ends + position.saturating_sub(self.live.end);
        (self.counted + (position - self.live.start)).saturating_sub(self.misses.max(past_ends))
    }

    pub fn live(&self) -> Lease {
        self.live
    }

    pub fn live_left(&self, segment: &Segment) -> u64 {
        self.live.end.saturating_sub(segment.position())
    }

    pub fn standby_left(&self) -> u64 {
        self.standby.iter().map(Lease::len).sum()
    }

    /// How many held IDs a lease that starts at `mark` would extend. The segment must be shut.
    pub fn run_ending_at(&self, mark: u64) -> u64 {
        self.standby.back().filter(|last| last.end == mark).map_or(0, Lease::len)
    }
}
