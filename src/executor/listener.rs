//! Holds the host's listener, and knows when an old one has stopped running.

use std::cell::Cell;
use std::sync::Arc;
use std::time::Duration;

use arc_swap::ArcSwapOption;

use crate::observe::Event;
use crate::os::sync::{Condvar, Mutex, lock, wait};
use crate::os::{PerProcess, panics};

pub type Listener = Box<dyn Fn(&Event<'_>) + Send + Sync>;

thread_local! {
    /// The address of the slot whose listener this thread is in, or 0.
    static INSIDE: Cell<usize> = const { Cell::new(0) };
}

/// A call from inside a listener must not wait: it may be holding up the work that it waits for.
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
    /// Returns once no older listener runs on another thread. That wait is on the host's own code,
    /// and has no limit: the host may free the listener's data as soon as it ends.
    pub fn replace(&self, listener: Option<Listener>) {
        let (calls, returned) = self.calls.get_or_make(Default::default);
        let mut calls = lock(calls);
        let old = self.listener.swap(listener.map(Arc::new));
        calls.version += 1;
        let version = calls.version;
        // A listener that frees its own generator must not wait for itself.
        let own_call = usize::from(INSIDE.get() == self.address());
        while calls.running.iter().filter(|&&running| running < version).count() > own_call {
            calls = wait(returned, calls, Duration::from_secs(1));
        }
        drop(calls);
        drop(old);
    }

    /// Calls the listener, if there is one, and records the call so that `replace` can wait for it.
    pub fn tell(&self, event: &Event<'_>) {
        let (calls, returned) = self.calls.get_or_make(Default::default);
        let mut entering = lock(calls);
        let Some(listener) = self.listener.load_full() else { return };
        let version = entering.version;
        entering.running.push(version);
        drop(entering);

        INSIDE.set(self.address());
        // A panic in the listener is dropped, so that the event's work still runs and is recorded.
        let _ = panics::contain(move || {
            listener(event);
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
