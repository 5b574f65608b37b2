//! What the library's private `buffer` and `policy` modules need in order to be compiled into a
//! test, over the test's own `sync` module: their view of the crate, and an owner.

use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicBool, AtomicU64 as PlainAtomicU64};
use std::time::{Duration, Instant};

use idgen::{Config, Result, Settings};

use crate::buffer::{Outage, Owner, RefillRequest};
use crate::sync::AtomicU64;

pub mod error {
    pub use idgen::{Error, ErrorKind, Result, Scope};
}

pub mod executor {
    pub use idgen::EventType;
}

pub mod lease {
    pub use idgen::{Claim, Lease, MAX_ID};
}

pub mod settings {
    pub use idgen::Settings;
}

/// An owner whose clock and executor the test turns by hand.
pub struct Manual {
    settings: Settings,
    floor: AtomicU64,
    outage: Outage,
    began: Instant,
    pub elapsed_ms: PlainAtomicU64,
    pub closed: AtomicBool,
    pub refill_submitted: AtomicBool,
    on_submit: Box<dyn Fn() + Send + Sync>,
}

impl Manual {
    pub fn new(keys: &str, on_submit: impl Fn() + Send + Sync + 'static) -> Self {
        Self {
            settings: format!("file:unused {keys}").parse::<Config>().unwrap().settings().clone(),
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

impl Owner for Manual {
    fn name(&self) -> &str {
        "a"
    }

    fn settings(&self) -> &Settings {
        &self.settings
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

    fn floor(&self) -> &AtomicU64 {
        &self.floor
    }

    fn submit_refill(&self, _: RefillRequest) -> Result<u64> {
        assert!(!self.refill_submitted.swap(true, SeqCst), "a sequence has one refill at a time");
        (self.on_submit)();
        Ok(0)
    }

    fn promote_refill(&self, _number: u64) {}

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
