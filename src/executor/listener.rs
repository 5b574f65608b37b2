//! Holds the host's listener, and knows when an old one has stopped running.

use std::cell::Cell;
use std::sync::Arc;
use std::time::Duration;

use arc_swap::ArcSwapOption;

use crate::error::Result;
use crate::observe::Event;
use crate::os::sync::{Condvar, Mutex, lock, wait};
use crate::os::{PerProcess, panics};

pub type Listener = Box<dyn Listen>;

/// The host's code that hears of events. Any closure over an event is one.
pub trait Listen: Send + Sync {
    fn on_event(&self, event: &Event<'_>);

    /// Called once the listener has been replaced and its last call in this process has returned.
    ///
    /// `Drop` usually follows at once, but cannot be relied on. Each call holds a reference to the
    /// listener, and a forked child inherits those references without the threads that would drop them.
    fn release(&self) {}
}

impl<F: Fn(&Event<'_>) + Send + Sync> Listen for F {
    fn on_event(&self, event: &Event<'_>) {
        self(event);
    }
}

thread_local! {
    /// The address of the slot whose listener this thread is in, or 0.
    static INSIDE: Cell<usize> = const { Cell::new(0) };
    /// Set when the listener that this thread is in has removed itself, by freeing its generator.
    static RELEASE_ON_RETURN: Cell<bool> = const { Cell::new(false) };
}

/// Whether this thread is running a listener. A library call made there must not wait, since the
/// listener may be holding up the very work that the call would wait for.
pub fn inside_listener() -> bool {
    INSIDE.get() != 0
}

/// A generator's listener. A forked child keeps the listener, but not the record of calls under
/// way, since the threads that make them do not exist there.
#[derive(Default)]
pub struct ListenerSlot {
    listener: ArcSwapOption<Listener>,
    calls: PerProcess<(Mutex<Calls>, Condvar)>,
}

#[derive(Default)]
struct Calls {
    /// Counts the listeners that have been set.
    version: u64,
    /// For each call under way, the version of the listener that it runs.
    running: Vec<u64>,
}

impl ListenerSlot {
    /// Sets or removes the listener, and returns once no older one runs on another thread. The wait
    /// has no limit, because the host may free the old listener's data as soon as this returns.
    pub fn replace(&self, listener: Option<Listener>) {
        let _ = self.replace_if(|| Ok(()), listener);
    }

    /// Like [`Self::replace`], but changes nothing if `is_allowed` fails. No other replacement can
    /// come between that check and the change.
    pub fn replace_if(&self, is_allowed: impl FnOnce() -> Result<()>, listener: Option<Listener>) -> Result<()> {
        let (calls, returned) = self.calls.get_or_make(Default::default);
        let mut calls = lock(calls);
        if let Err(refusal) = is_allowed() {
            // Dropping a listener runs the host's code, which must not happen under the lock.
            drop(calls);
            drop(listener);
            return Err(refusal);
        }
        let old = self.listener.swap(listener.map(Arc::new));
        calls.version += 1;
        let version = calls.version;
        // A listener that frees its own generator must not wait for itself.
        let is_inside = INSIDE.get() == self.address();
        while calls.running.iter().filter(|&&running| running < version).count() > usize::from(is_inside) {
            calls = wait(returned, calls, Duration::from_secs(1));
        }
        drop(calls);
        match old {
            Some(_) if is_inside => RELEASE_ON_RETURN.set(true),
            Some(old) => old.release(),
            None => {}
        }
        Ok(())
    }

    /// Calls the listener, if there is one, and records the call so that `replace` can wait for it.
    pub fn notify(&self, event: &Event<'_>) {
        let (calls, returned) = self.calls.get_or_make(Default::default);
        let mut entering = lock(calls);
        let Some(listener) = self.listener.load_full() else { return };
        let version = entering.version;
        entering.running.push(version);
        drop(entering);

        INSIDE.set(self.address());
        // A panic in the listener is dropped, so that the event's work still runs and is recorded.
        let _ = panics::contain(move || {
            listener.on_event(event);
            if RELEASE_ON_RETURN.take() {
                listener.release();
            }
            Ok(())
        });
        INSIDE.set(0);

        let running = &mut lock(calls).running;
        if let Some(call) = running.iter().position(|&running| running == version) {
            running.swap_remove(call);
        }
        returned.notify_all();
    }

    fn address(&self) -> usize {
        std::ptr::from_ref(self).addr()
    }
}
