//! What all sequences of a generator share.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::SeqCst;
use std::time::Instant;

use crate::error::{Error, Result};
use crate::executor::{self, Executor, Handler, ListenerSlot};
use crate::os::{self, PerProcess};
use crate::settings::Settings;
use crate::store::Store;

pub struct Engine {
    pub settings: Settings,
    pub store: Box<dyn Store>,
    pub listener: Arc<ListenerSlot>,
    pub check: Arc<dyn Handler>,
    executor: PerProcess<Arc<Executor>>,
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
            closed: AtomicBool::new(false),
        }
    }

    pub fn executor(&self) -> &Arc<Executor> {
        self.executor.get_or_make(|| Executor::new(self.listener.clone(), self.settings.timeout / 16))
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
    }

    /// Saying goodbye to a server that has hung up must not raise SIGPIPE on the host's thread.
    pub fn disconnect(&self) {
        os::without_sigpipe(|| self.store.disconnect());
    }
}
