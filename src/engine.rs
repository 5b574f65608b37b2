//! What all sequences of a generator share.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::SeqCst;
use std::time::Instant;

use crate::buffer::Outage;
use crate::error::{Error, Result};
use crate::executor::{self, Executor, Handler, ListenerSlot};
use crate::os::{self, PerProcess};
use crate::policy;
use crate::sequence::Sequence;
use crate::settings::Settings;
use crate::store::Store;
use crate::sync::{Mutex, lock};

pub struct Engine {
    pub settings: Settings,
    pub store: Box<dyn Store>,
    pub listener: Arc<ListenerSlot>,
    check: Arc<dyn Handler>,
    executor: PerProcess<Arc<Executor>>,
    outage: PerProcess<Outage>,
    /// The sequences that the periodic check visits. Idle ones are not here, and so cost nothing.
    watched: PerProcess<Mutex<Vec<Sequence>>>,
    closed: AtomicBool,
}

impl Engine {
    pub fn new(settings: Settings, store: Box<dyn Store>, check: Arc<dyn Handler>) -> Self {
        Self {
            settings,
            store,
            listener: Arc::default(),
            check,
            executor: PerProcess::default(),
            outage: PerProcess::default(),
            watched: PerProcess::default(),
            closed: AtomicBool::new(false),
        }
    }

    pub fn executor(&self) -> &Arc<Executor> {
        self.executor.get_or_make(|| Executor::new(self.listener.clone(), policy::patience(&self.settings)))
    }

    /// Starts the periodic check, unless this process is running it already.
    pub fn start_checks(&self) {
        self.executor().start_checks(&self.check, policy::check_period(&self.settings));
    }

    pub fn outage(&self) -> &Outage {
        self.outage.get_or_make(Outage::default)
    }

    /// Does nothing after `close`: sequences own the engine, so a list that kept them would leak it.
    pub fn watch(&self, sequences: impl IntoIterator<Item = Sequence>) {
        let mut watched = lock(self.watched.get_or_make(Mutex::default));
        if !self.is_closed() {
            watched.extend(sequences);
        }
    }

    pub fn take_watched(&self) -> Vec<Sequence> {
        std::mem::take(&mut lock(self.watched.get_or_make(Mutex::default)))
    }

    /// When a call that begins now must end; none if it may not wait at all.
    pub fn deadline(&self) -> Option<Instant> {
        (!executor::inside_listener()).then(|| Instant::now() + self.settings.timeout)
    }

    pub fn is_closed(&self) -> bool {
        self.closed.load(SeqCst)
    }

    pub fn ensure_open(&self) -> Result<()> {
        if self.is_closed() { Err(Error::closed()) } else { Ok(()) }
    }

    pub fn mark_closed(&self) {
        self.closed.store(true, SeqCst);
        self.take_watched();
    }

    /// Saying goodbye to a server that has hung up must not raise SIGPIPE on the host's thread.
    pub fn disconnect(&self) {
        os::without_sigpipe(|| self.store.disconnect());
    }
}
