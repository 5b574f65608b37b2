//! An owner for a buffer under test. The model checker and the simulation share it.

use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicBool, AtomicU64 as PlainAtomicU64};
use std::time::{Duration, Instant};

use super::sync::AtomicU64;
use super::{Outage, Owner, RefillRequest};
use crate::config::{GeneratorSettings, SequenceSettings};
use crate::error::Result;

/// An owner whose clock and refills are driven by the test.
pub struct ManualOwner {
    settings: SequenceSettings,
    floor: AtomicU64,
    outage: Outage,
    began: Instant,
    pub elapsed_ms: PlainAtomicU64,
    pub closed: AtomicBool,
    pub refill_submitted: AtomicBool,
    on_submit: Box<dyn Fn() + Send + Sync>,
}

impl ManualOwner {
    pub fn new(settings: SequenceSettings, on_submit: impl Fn() + Send + Sync + 'static) -> Self {
        Self {
            settings,
            floor: AtomicU64::new(0),
            outage: Outage::default(),
            began: Instant::now(),
            elapsed_ms: 0.into(),
            closed: false.into(),
            refill_submitted: false.into(),
            on_submit: Box::new(on_submit),
        }
    }
}

impl Owner for ManualOwner {
    fn name(&self) -> &str {
        "a"
    }

    fn settings(&self) -> SequenceSettings {
        self.settings.clone()
    }

    fn timeout(&self) -> Duration {
        GeneratorSettings::default().timeout
    }

    fn now(&self) -> Instant {
        self.began + Duration::from_millis(self.elapsed_ms.load(SeqCst))
    }

    fn jitter(&self) -> f64 {
        0.5
    }

    fn is_closed(&self) -> bool {
        self.closed.load(SeqCst)
    }

    fn is_suspended(&self) -> bool {
        false
    }

    fn leave_store(&self) {}

    fn floor(&self) -> &AtomicU64 {
        &self.floor
    }

    fn submit_refill(&self, _: RefillRequest) -> Result<u64> {
        assert!(!self.refill_submitted.swap(true, SeqCst), "a sequence has one refill at a time");
        (self.on_submit)();
        Ok(0)
    }

    fn promote_refill(&self, _: u64, _: RefillRequest) {}

    fn describe_store(&self) -> String {
        "the model".to_owned()
    }

    fn outage(&self) -> &Outage {
        &self.outage
    }

    fn hurry(&self) {}

    fn watch(&self) {}

    fn check_by(&self, _time: Instant) {}
}
