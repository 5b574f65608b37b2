//! Connects a sequence's buffer to the executor and the store, neither of which a buffer knows.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::{Duration, Instant};

use super::{Origin, Sequence, Supply, lanes};
use crate::buffer::{AtomicU64, Outage, Owner, RefillRequest, Refilled};
use crate::config::SequenceSettings;
use crate::error::{Error, Result};
use crate::executor::Handler;
use crate::os::{panics, random};

impl Owner for Sequence {
    fn name(&self) -> &str {
        &self.0.name
    }

    fn settings(&self) -> SequenceSettings {
        let leasing = self.profile().leasing.clone();
        SequenceSettings { is_strict: leasing.is_strict || self.is_suspended(), ..leasing }
    }

    fn timeout(&self) -> Duration {
        self.context().generator_settings.timeout
    }

    fn now(&self) -> Instant {
        Instant::now()
    }

    fn jitter(&self) -> f64 {
        random::fraction()
    }

    fn is_closed(&self) -> bool {
        self.context().is_closed()
    }

    fn is_suspended(&self) -> bool {
        self.context().is_suspended()
    }

    /// `close` and `suspend` drop only idle connections. The one that this claim was using is dropped here.
    fn leave_store(&self) {
        if self.is_closed() || self.is_suspended() {
            self.context().store.disconnect();
        }
    }

    fn describe_store(&self) -> String {
        self.context().store.describe()
    }

    fn outage(&self) -> &Outage {
        self.context().outage()
    }

    fn floor(&self) -> &AtomicU64 {
        &self.0.floor
    }

    fn submit_refill(&self, request: RefillRequest) -> Result<u64> {
        let refill = Arc::new(Refill { sequence: self.clone(), is_recorded: false.into() });
        let number = self.context().executor().submit(lanes::for_refill(request), refill)?;
        // A forked child has no periodic check until its first refill.
        self.context().start_periodic_check();
        Ok(number)
    }

    fn promote_refill(&self, number: u64, request: RefillRequest) {
        let prefetch = lanes::for_refill(RefillRequest { is_awaited: false, ..request });
        self.context().executor().promote(number, prefetch, lanes::for_refill(request));
    }

    fn hurry(&self) {
        self.context().executor().add_threads_for_overdue_events();
    }

    fn watch(&self) {
        Sequence::watch(self);
    }

    fn check_by(&self, time: Instant) {
        self.context().executor().repeat_by(time);
    }
}

/// The work of a refill or a prefetch.
struct Refill {
    sequence: Sequence,
    /// Whether the buffer knows the outcome. After a panic it does not, and `on_failure` tells it.
    is_recorded: AtomicBool,
}

impl Refill {
    /// Gives the store's warning, if it had one.
    fn refill_buffer(&self, supply: &dyn Supply) -> Result<Option<Error>> {
        let (sequence, buffer, mut warning) = (&self.sequence, self.sequence.buffer(), None);
        buffer.refill(sequence, |claim| {
            let deadline = Instant::now() + sequence.timeout();
            let grant = panics::contain(|| supply.grant(sequence.context(), claim, deadline))?;
            buffer.count_skipped(grant.skipped);
            warning = grant.warning.or(warning.take());
            Ok(grant.start)
        })?;
        Ok(warning)
    }
}

impl Handler for Refill {
    fn name(&self) -> &str {
        self.sequence.name()
    }

    fn process(&self) -> Result<Option<Error>> {
        let context = self.sequence.context();
        let outcome = match &self.sequence.0.origin {
            Origin::Buffer(supply) => self.refill_buffer(&**supply),
            Origin::Source(source) => source.refill(&self.sequence),
        };
        self.is_recorded.store(true, Relaxed);
        context.log.note_stores(context);
        match &outcome {
            Ok(_) => context.log.note_refill(&self.sequence),
            Err(error) => context.log.note_failure(&self.sequence, error),
        }
        outcome.map(|warning| warning.or_else(|| context.store.health().store_down))
    }

    fn on_failure(&self, error: &Error) {
        match self.sequence.source() {
            _ if self.is_recorded.load(Relaxed) => {}
            Some(source) => source.abandon_refill(&self.sequence, error),
            None => self.sequence.buffer().abandon_refill(&self.sequence, error),
        }
    }
}
