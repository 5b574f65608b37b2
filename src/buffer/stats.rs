//! The statistics of one buffer.

use super::state::Refill;
use super::sync::lock;
use super::{Buffer, Owner};
use crate::observe::SequenceStats;

impl Buffer {
    pub fn stats(&self, owner: &impl Owner) -> SequenceStats {
        let mut state = lock(&self.state);
        let rate = state.demand(&self.segment, owner.settings(), owner.now()).rate;
        let (live, standby) = (state.stock.live_left(&self.segment), state.stock.standby_left());
        // `taken` can be too high for a moment, and a metric that counts must never fall.
        state.counters.issued = state.counters.issued.max(state.stock.taken(&self.segment));
        let counters = state.counters;
        SequenceStats {
            name: owner.name().to_owned(),
            kind: "counter",
            issued: counters.issued,
            skipped: counters.skipped,
            live,
            standby,
            mark: state.mark,
            range_left: state.range_left(owner.settings()),
            step: state.step,
            rate,
            runway_seconds: (rate > 0.0).then(|| (live + standby) as f64 / rate),
            waiting: state.waiters.len() as u64,
            refilling: state.refill != Refill::Idle,
            stalls: counters.stalls,
            stall_seconds: counters.stall_time.as_secs_f64(),
            leases: counters.leases,
            lease_seconds: counters.lease_time.as_secs_f64(),
            lease_failures: counters.lease_failures,
            failing: state.failures_in_a_row > 0,
            last_error: state.last_error.clone(),
        }
    }
}
