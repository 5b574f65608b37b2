//! What all sequences of one generator share: the store, the threads, and whether it is closed.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::SeqCst;
use std::time::{Duration, Instant};

use super::lanes;
use super::log::Log;
use super::periodic_check::PeriodicCheck;
use crate::buffer::{Outage, policy};
use crate::config::{GeneratorSettings, Sections};
use crate::error::{Error, Result};
use crate::executor::{self, Executor, Handler, ListenerSlot};
use crate::observe::{Health, StoreHealth};
use crate::os::{self, Clock, PerProcess};
use crate::store::Store;

pub struct Context {
    pub generator_settings: GeneratorSettings,
    pub sections: Sections,
    pub clock: Clock,
    pub store: Box<dyn Store>,
    pub listener: Arc<ListenerSlot>,
    pub log: Log,
    pub(super) periodic_check: Arc<PeriodicCheck>,
    check_period: Duration,
    executor: PerProcess<Arc<Executor>>,
    outage: PerProcess<Outage>,
    closed: AtomicBool,
    suspended: AtomicBool,
}

impl Context {
    pub fn new(
        generator_settings: GeneratorSettings,
        sections: Sections,
        clock: Clock,
        store: Box<dyn Store>,
    ) -> Arc<Self> {
        let periods =
            sections.profiles().map(|each| policy::check_period(generator_settings.timeout, each.leasing.runway));
        let check_period = periods.min().unwrap_or_default();
        Arc::new_cyclic(|context| Self {
            check_period,
            generator_settings,
            sections,
            clock,
            store,
            listener: Arc::default(),
            log: Log::default(),
            periodic_check: Arc::new(PeriodicCheck::new(context.clone())),
            executor: PerProcess::default(),
            outage: PerProcess::default(),
            closed: AtomicBool::new(false),
            suspended: AtomicBool::new(false),
        })
    }

    pub fn executor(&self) -> &Arc<Executor> {
        let patience = policy::patience(self.generator_settings.timeout);
        self.executor.get_or_make(|| Executor::new(lanes::POOLS, self.listener.clone(), patience))
    }

    /// Does nothing if this process is running the check already.
    pub fn start_periodic_check(&self) {
        self.executor().repeat(lanes::CHECK, &(self.periodic_check.clone() as Arc<dyn Handler>), self.check_period);
    }

    pub(super) fn outage(&self) -> &Outage {
        self.outage.get_or_make(Outage::default)
    }

    /// A lone store keeps no record of its own faults, so its entry comes from the shared back-off.
    pub fn health(&self) -> Health {
        let mut health = self.store.health();
        if health.stores.is_empty() {
            let lone = StoreHealth::new("store", self.store.describe(), self.outage().cause());
            health.stores.push(lone);
        }
        health
    }

    /// When a call that begins now must end; none if it may not wait at all.
    pub fn deadline(&self) -> Option<Instant> {
        (!executor::inside_listener()).then(|| Instant::now() + self.generator_settings.timeout)
    }

    pub fn is_closed(&self) -> bool {
        self.closed.load(SeqCst)
    }

    pub fn ensure_open(&self) -> Result<()> {
        if self.is_closed() { Err(Error::closed()) } else { Ok(()) }
    }

    /// Whether the process may be copied at any moment, and must therefore hold no ID and no connection.
    pub fn is_suspended(&self) -> bool {
        self.suspended.load(SeqCst)
    }

    pub fn set_suspended(&self, is_suspended: bool) {
        self.suspended.store(is_suspended, SeqCst);
    }

    /// A random number for choices that show in IDs, such as a slot. It is 0 if the store is to give the same IDs
    /// on every run.
    pub fn random(&self) -> u64 {
        if self.store.is_repeatable() { 0 } else { os::random::number() }
    }

    pub fn mark_closed(&self) {
        self.closed.store(true, SeqCst);
        self.periodic_check.take_watched();
    }

    /// Closes idle connections from a host's thread. Saying goodbye to a server that has hung up
    /// raises SIGPIPE, which would end a C host.
    pub fn disconnect(&self) {
        os::without_sigpipe(|| self.store.disconnect());
    }
}
