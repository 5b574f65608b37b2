//! How long each store may keep a lease waiting.
//!
//! A lease waits a quarter of its time for a silent store, and then skips it. A slow store must not cost more
//! than that. So over all of a lease's requests, each store may lag behind the others by that quarter in total.
//!
//! A kind's lease takes several claims. One thread makes them with one deadline, and they share one budget.

use std::cell::Cell;
use std::time::{Duration, Instant};

use super::participants::Participants;

thread_local! {
    /// The budget that this thread's last claim left over, in case the next claim belongs to the same lease.
    static LAST: Cell<Option<TimeBudget>> = const { Cell::new(None) };
}

#[derive(Clone)]
pub struct TimeBudget {
    lease_deadline: Instant,
    /// A quarter of the lease's time.
    pub quarter: Duration,
    /// How long it took until enough stores had answered the last request.
    quorum_latency: Duration,
    /// For each store, the time by which it has exceeded `quorum_latency`, summed over the lease's requests.
    lag: Vec<Duration>,
    /// For each store, how long it took to answer the current request.
    took: Vec<Option<Duration>>,
}

impl TimeBudget {
    pub fn until(lease_deadline: Instant, stores: usize) -> Self {
        let of_this_lease =
            LAST.take().filter(|last| last.lease_deadline == lease_deadline && last.lag.len() == stores);
        of_this_lease.unwrap_or_else(|| Self {
            lease_deadline,
            quarter: lease_deadline.saturating_duration_since(Instant::now()) / 4,
            quorum_latency: Duration::ZERO,
            lag: vec![Duration::ZERO; stores],
            took: vec![None; stores],
        })
    }

    pub fn keep_for_the_next_claim(&self) {
        LAST.set(Some(self.clone()));
    }

    /// A little before the caller's own deadline, so that the caller can still be told which store was silent.
    pub fn deadline(&self) -> Instant {
        self.lease_deadline - self.quarter / 8
    }

    /// How long the store may take to answer one request:
    ///
    /// - all of the lease's time, if no lease is possible without it, as with a ledger;
    /// - a quarter at most, and less if it has been lagging, if the other stores that take part are enough;
    /// - half, if it is needed only because another store is absent. That leaves time to see if the other is
    ///   back.
    pub fn time_for(&self, store: usize, participants: &Participants) -> Duration {
        if !participants.are_enough(|other| other != store) {
            self.quarter * 4
        } else if participants.are_enough(|other| other != store && participants.takes_part(other)) {
            self.quarter.min(self.quarter.saturating_sub(self.lag[store]) + self.quorum_latency)
        } else {
            self.quarter * 2
        }
    }

    /// How long to wait to see if a store that was down is back. Several may have to be tried, so each gets a
    /// quarter of the lease's time. A store that every lease needs gets all of it.
    pub fn time_for_a_down_store(&self, store: usize, participants: &Participants) -> Duration {
        self.quarter * if participants.are_enough(|other| other != store) { 1 } else { 4 }
    }

    pub fn note_time(&mut self, store: usize, took: Duration) {
        self.took[store] = Some(took);
    }

    /// Adds to each store's lag. Call it once every store has had the same request.
    pub fn compare_times(&mut self, participants: &Participants) {
        let is_within =
            |time, store| participants.takes_part(store) && self.took[store].is_some_and(|took| took <= time);
        let times = self.took.iter().flatten().copied();
        let quorum_latency = times.filter(|&time| participants.are_enough(|store| is_within(time, store))).min();
        for (lag, took) in self.lag.iter_mut().zip(&mut self.took) {
            *lag += took
                .take()
                .zip(quorum_latency)
                .map_or(Duration::ZERO, |(took, quorum_latency)| took.saturating_sub(quorum_latency));
        }
        self.quorum_latency = quorum_latency.unwrap_or(self.quorum_latency);
    }
}
