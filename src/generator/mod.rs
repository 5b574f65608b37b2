//! The entry point: opens a config, and finds or admits the sequence of each name.

mod admission;
mod connect;
mod name_table;
mod setup;

use std::sync::Arc;

use crate::config::Settings;
use crate::error::{Error, ErrorKind, Result};
use crate::executor::{self, Listener};
use crate::observe::{Event, Stats};
use crate::os::Clock;
use crate::sequence::{Ask, Context, Queue, Reply, Sequence};
use crate::store::Store;
use admission::Admission;
pub use setup::Config;

/// Hands out IDs from any number of named sequences. Share one among all threads of a process; it
/// goes on working in a forked child. Dropping it closes it.
pub struct Generator {
    context: Arc<Context>,
    admission: Arc<Admission>,
}

impl Generator {
    /// Opens a generator from config text, such as `file:./ids`. Fails if too few stores answer
    /// for a lease.
    pub fn open(config: &str) -> Result<Self> {
        Self::from_config(&config.parse()?)
    }

    /// Opens a generator from the config text in `$IDGEN_CONFIG`.
    pub fn from_env() -> Result<Self> {
        Self::from_config(&Config::from_env()?)
    }

    /// Opens a generator from a config that has been read already.
    pub fn from_config(config: &Config) -> Result<Self> {
        Self::with_store(config.open_store()?, config.settings().clone())
    }

    /// Opens a generator on a store of your own.
    pub fn with_store(store: Box<dyn Store>, settings: Settings) -> Result<Self> {
        let clock = setup::clock_for(&*store);
        Self::start(store, settings, clock)
    }

    /// For tests: `clock` gives the Unix time in milliseconds.
    #[doc(hidden)]
    pub fn with_clock(
        store: Box<dyn Store>,
        settings: Settings,
        clock: impl Fn() -> u64 + Send + Sync + 'static,
    ) -> Result<Self> {
        Self::start(store, settings, Clock::injected(clock))
    }

    fn start(store: Box<dyn Store>, settings: Settings, clock: Clock) -> Result<Self> {
        let (generator_settings, sections) = settings.split()?;
        let context =
            Context::new(generator_settings, sections, clock, Box::new(crate::kind::audit::DamageExplainer(store)));
        // Made first, so that dropping it stops the threads if the store cannot be reached.
        let generator = Self { context, admission: Arc::new(Admission::new()) };
        let admission = Arc::downgrade(&generator.admission);
        let list = move || admission.upgrade().map(|admission| admission.stats()).unwrap_or_default();
        generator.context.log.list_sequences.get_or_init(|| Box::new(list));
        connect::connect(&generator.context)?;
        Ok(generator)
    }

    /// The next ID of the named sequence.
    #[inline]
    pub fn next(&self, name: &str) -> Result<i64> {
        match self.find(name.as_bytes()) {
            Some(sequence) => sequence.next(),
            None => self.first_draw(name.as_bytes(), Sequence::next),
        }
    }

    /// The next ID of the named sequence, as text.
    pub fn next_text(&self, name: &str) -> Result<String> {
        self.find(name.as_bytes())
            .map_or_else(|| self.first_draw(name.as_bytes(), Sequence::next_text), Sequence::next_text)
    }

    /// [`Queue::ask`] for the named sequence. As with [`Generator::next`], a name that the store does not know
    /// does not count towards `max_sequences`.
    pub fn ask(&self, queue: &Queue, name: &str, ask: Ask, tag: u64) -> Result<Option<Reply>> {
        self.ask_by_bytes(queue, name.as_bytes(), ask, tag)
    }

    /// The named sequence, for draws that skip the lookup. Does not visit the store.
    pub fn sequence(&self, name: &str) -> Result<Sequence> {
        self.open_sequence(name.as_bytes()).cloned()
    }

    /// Drops every buffered ID and idle connection; nothing is leased until the next draw. For a
    /// snapshot of the process, [`Generator::suspend`] is safer.
    pub fn discard(&self) -> Result<()> {
        self.context.ensure_open()?;
        self.admission.sequences(|_| true).for_each(|sequence| sequence.discard());
        self.context.disconnect();
        Ok(())
    }

    /// Prepares for a snapshot of the process, whose copies would otherwise issue the same IDs. It drops
    /// every buffered ID and connection, and keeps none until [`Generator::resume`]: each draw then visits
    /// the store for its own IDs alone. Waits, for at most `timeout`, for the claims that are under way.
    pub fn suspend(&self) -> Result<()> {
        self.context.set_suspended(true);
        self.discard()?;
        if let Some(deadline) = self.context.deadline() {
            self.context.executor().await_running_events(deadline);
        }
        self.context.disconnect();
        Ok(())
    }

    /// Lets a suspended generator buffer IDs again. It does nothing to any other.
    pub fn resume(&self) -> Result<()> {
        if self.context.is_suspended() {
            // A lease that was in flight at the snapshot reaches every copy of the process, so it must be dropped.
            self.discard()?;
            self.context.set_suspended(false);
        }
        self.context.ensure_open()
    }

    /// Sends this generator's log lines to a queue, with a tag, or with `None` to no queue. There is one
    /// line for each change: leases start or stop failing, a store goes or returns, a range runs low.
    /// The same lines always go to `tracing`, with the target `idgen`.
    pub fn log_to(&self, queue_and_tag: Option<(&Queue, u64)>) {
        self.context.log.send_to(queue_and_tag);
    }

    /// A snapshot of the sequences, the store and the executor.
    pub fn stats(&self) -> Result<Stats> {
        self.context.ensure_open()?;
        Ok(Stats {
            store: self.context.store.describe(),
            health: self.context.health(),
            sequences: self.admission.stats(),
            executor: self.context.executor().stats(),
            timeout_seconds: self.context.generator_settings.timeout.as_secs_f64(),
            pid_label: self.context.generator_settings.pid_label.then(std::process::id),
        })
    }

    /// Has `listener` called before and after each event, on the library's threads and outside its
    /// locks. Once this returns, the old listener is not running and never runs again. A call from
    /// inside a listener that would wait, this one included, gets `WouldBlock`.
    pub fn set_listener(&self, listener: impl Fn(&Event<'_>) + Send + Sync + 'static) -> Result<()> {
        self.replace_listener(Some(Box::new(listener)))
    }

    /// Removes the listener, with the guarantee of [`Generator::set_listener`]. Works after `close` too.
    pub fn clear_listener(&self) -> Result<()> {
        self.replace_listener(None)
    }

    /// Drops buffered IDs, wakes waiting callers and stops the threads. Every later call gets
    /// `Closed`. Closing twice is fine.
    pub fn close(&self) {
        self.context.mark_closed();
        self.admission.sequences(|_| true).for_each(|sequence| sequence.close());
        self.context.executor().shut_down();
        self.context.disconnect();
    }

    /// Closes, and waits until the listener can no longer run.
    pub(crate) fn retire(&self) {
        self.close();
        self.context.listener.replace(None);
    }

    pub(crate) fn replace_listener(&self, listener: Option<Listener>) -> Result<()> {
        // A refill that outlives `close` still calls the listener, so it must stay removable.
        let is_removal = listener.is_none();
        let is_allowed = || if is_removal { Ok(()) } else { self.context.ensure_open() };
        is_allowed()?;
        if executor::inside_listener() {
            return Err(Error::new(
                ErrorKind::WouldBlock,
                "a listener may not replace a listener: that waits for it to return",
            ));
        }
        // Checked again under the slot's lock. Otherwise another thread could close and remove the
        // listener just now, and this one would be set after that.
        self.context.listener.replace_if(is_allowed, listener)
    }

    #[inline(always)]
    pub(crate) fn find(&self, name: &[u8]) -> Option<&Sequence> {
        self.admission.names.get(name)
    }

    #[inline(always)]
    pub(crate) fn find_default(&self) -> Option<&Sequence> {
        self.admission.names.get_default()
    }

    #[cold]
    pub(crate) fn first_draw<T>(&self, name: &[u8], draw: impl FnOnce(&Sequence) -> Result<T>) -> Result<T> {
        self.admission.first_draw(&self.context, name, draw)
    }

    pub(crate) fn ask_by_bytes(&self, queue: &Queue, name: &[u8], ask: Ask, tag: u64) -> Result<Option<Reply>> {
        if let Some(sequence) = self.find(name) {
            return queue.ask(sequence, ask, tag);
        }
        let (sequence, admission) = (self.admission.begin_draw(&self.context, name)?, self.admission.clone());
        let at_end = move |sequence: &Sequence, failure| admission.end_draw(sequence, failure);
        queue.ask_and_then(&sequence, ask, tag, Some(Box::new(at_end)))
    }

    /// A sequence for calls that draw nothing, such as `decode`. A new name does not count towards `max_sequences`.
    #[doc(hidden)]
    pub fn peek(&self, name: &[u8]) -> Result<Sequence> {
        self.find(name).cloned().map_or_else(|| crate::kind::open(&self.context, crate::name::validate(name)?), Ok)
    }

    /// The reference stays good for as long as the generator lives.
    pub(crate) fn open_sequence(&self, name: &[u8]) -> Result<&Sequence> {
        self.admission.open(&self.context, name)
    }
}

impl Drop for Generator {
    fn drop(&mut self) {
        self.retire();
    }
}

impl std::fmt::Debug for Generator {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_tuple("Generator").field(&self.context.store.describe()).finish()
    }
}
