//! The statistics of one buffer.

use super::sync::lock;
use super::{Buffer, Owner};
use crate::observe::SequenceStats;

impl Buffer {
    pub fn stats(&self, owner: &impl Owner) -> SequenceStats {
        let mut state = lock(&self.state);
        let rate = state.demand(&self.segment, &owner.settings(), owner.now()).rate;
        let (live, standby) = (state.stock.live_left(&self.segment), state.stock.standby_left());
        // `taken` can be too high for a moment, and a metric that counts must never fall.
        state.issued = state.issued.max(state.stock.taken(&self.segment).saturating_sub(state.stock.of_other_shards));
        SequenceStats {
            kind: "counter",
            issued: state.issued,
            skipped: state.skipped + state.stock.of_other_shards,
            live,
            standby,
            mark: state.mark,
            range_left: state.range_left(&owner.settings()),
            step: state.step,
            rate,
            runway_seconds: (rate > 0.0).then(|| (live + standby) as f64 / rate),
            ..state.refills.stats(owner.name())
        }
    }
}
