//! How long each store may keep a lease waiting.
//!
//! A silent store costs a lease a quarter of its time, and is then skipped. A slow store must not cost
//! more. So each is allowed to lag behind the others by that quarter in all, over all of the lease's
//! requests. A kind's lease is several claims, which one thread makes with one deadline.

use std::cell::Cell;
use std::time::{Duration, Instant};

use super::participants::Participants;

thread_local! {
    /// What the last claim of this thread left, in case the next belongs to the same lease.
    static LAST: Cell<Option<TimeBudget>> = const { Cell::new(None) };
}

#[derive(Clone)]
pub struct TimeBudget {
    lease_deadline: Instant,
    /// A quarter of the lease's time.
    pub quarter: Duration,
    /// How long enough stores took over the last request.
    quorum_latency: Duration,
    /// For each store, how much longer it has taken than enough stores did.
    lag: Vec<Duration>,
    /// For each store, how long it took over the request that is being compared.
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

    /// A silent store is given up on just before the caller gives up, who can then be told its name.
    pub fn deadline(&self) -> Instant {
        self.lease_deadline - self.quarter / 8
    }

    /// How long the store may take over one request. One that only stands in for an absent store gets
    /// half of the lease's time, so that there is time to find that one back.
    pub fn time_for(&self, store: usize, participants: &Participants) -> Duration {
        if !participants.are_enough(|other| other != store) {
            self.quarter * 4
        } else if participants.are_enough(|other| other != store && participants.takes_part(other)) {
            self.quarter.min(self.quarter.saturating_sub(self.lag[store]) + self.quorum_latency)
        } else {
            self.quarter * 2
        }
    }

    /// Each of several may be the one that is back, so none gets more than a quarter.
    pub fn time_for_a_down_store(&self, store: usize, participants: &Participants) -> Duration {
        self.quarter * if participants.are_enough(|other| other != store) { 1 } else { 4 }
    }

    pub fn note_time(&mut self, store: usize, took: Duration) {
        self.took[store] = Some(took);
    }

    /// Called once every store has had the same request.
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
