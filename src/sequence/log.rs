//! The lines for the host's log: one for each change, and none while things stay as they are.
//!
//! Buffers hide an outage from callers for minutes, so these lines are often its first sign. They go
//! to `tracing`, and to the queue that the host has named. Nothing here prints.

use std::collections::HashSet;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use arc_swap::ArcSwapOption;

use super::{Context, Queue, Sequence, queue};
use crate::error::{Error, ErrorKind, Scope};
use crate::observe::SequenceStats;
use crate::os::PerProcess;
use crate::os::sync::{Mutex, MutexGuard, lock};

/// At most this many names are logged as failing at one time, each for a reason of its own.
const MOST_FAILING_NAMES: usize = 100;
/// An outage of broken connections normally ends when the name that last failed gets a lease. If that name has
/// not failed again for this long, a lease of any name ends it.
const STALE_AFTER: Duration = Duration::from_secs(60);
/// A line is logged when the part of a range that is left falls below each of these, and again when none is left.
const LOW_PARTS: [f64; 3] = [0.25, 0.1, 0.01];
const DAY: u64 = 86_400;
/// The same for `kind=time`, in seconds left.
const LOW_TIMES: [u64; 3] = [5 * 365 * DAY, 365 * DAY, 30 * DAY];

/// How much a line of the log matters. The numbers are the C ABI's.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Level {
    /// A fault is over.
    Info = 1,
    /// Callers are served, but somebody should look.
    Warning = 2,
    /// Callers will fail unless somebody acts.
    Error = 3,
}

type ListSequences = Box<dyn Fn() -> Vec<SequenceStats> + Send + Sync>;

#[derive(Default)]
pub struct Log {
    /// The queue, and the tag that its lines bear.
    receiver: ArcSwapOption<(Arc<queue::Shared>, u64)>,
    /// Lists the generator's sequences as users know them. The sequence of a refill may be an inner one, whose
    /// figures are only a part of the whole.
    pub list_sequences: OnceLock<ListSequences>,
    logged: PerProcess<Mutex<Logged>>,
}

/// The faults that have been logged and are not over.
#[derive(Default)]
struct Logged {
    outage: Option<LoggedOutage>,
    failing_names: HashSet<String>,
    /// Each store's role, and since when it is down.
    stores_down: Vec<(String, Instant)>,
}

/// A failure of the store or its connections. It is logged once, however many sequences run into it.
struct LoggedOutage {
    since: Instant,
    last_seen: Instant,
    last_name: String,
    scope: Scope,
    /// Whether it has been logged as an error. An outage that began as a warning is logged again if it becomes one.
    is_error: bool,
}

impl Log {
    pub fn send_to(&self, receiver: Option<(&Queue, u64)>) {
        self.receiver.store(receiver.map(|(queue, tag)| Arc::new((queue.0.clone(), tag))));
    }

    pub(super) fn note_failure(&self, sequence: &Sequence, error: &Error) {
        // An unknown name is the caller's mistake, and the caller gets the error.
        if matches!(error.kind(), ErrorKind::UnknownSequence | ErrorKind::Closed) {
            return;
        }
        let (name, now, mut logged) = (sequence.name(), Instant::now(), self.logged());
        let only_name = (error.scope() == Scope::Name).then_some(name);
        let level = if error.kind() == ErrorKind::Unavailable { Level::Warning } else { Level::Error };
        let is_news = if only_name.is_some() {
            logged.failing_names.len() < MOST_FAILING_NAMES && logged.failing_names.insert(name.to_owned())
        } else {
            let since = logged.outage.as_ref().map_or(now, |outage| outage.since);
            let is_error = level == Level::Error || logged.outage.as_ref().is_some_and(|outage| outage.is_error);
            let outage =
                LoggedOutage { since, last_seen: now, last_name: name.to_owned(), scope: error.scope(), is_error };
            logged.outage.replace(outage).is_none_or(|before| before.is_error != is_error)
        };
        if is_news {
            let whose = only_name.map(|name| format!(" of {name:?}")).unwrap_or_default();
            self.write_line(level, format!("leases{whose} are failing: {error}. {}", self.describe_buffers(only_name)));
        }
    }

    pub(super) fn note_refill(&self, sequence: &Sequence) {
        let Some(stats) = sequence.stats().filter(|stats| !stats.failing && stats.leases > 0) else { return };
        let (name, mut logged) = (sequence.name(), self.logged());
        if logged.failing_names.remove(name) {
            self.write_line(Level::Info, format!("leases of {name:?} work again"));
        }
        let is_over = |outage: &mut LoggedOutage| {
            let speaks_for_all = outage.scope == Scope::Store || outage.last_seen.elapsed() >= STALE_AFTER;
            (speaks_for_all || outage.last_name == name) && sequence.context().outage().cause().is_none()
        };
        if let Some(outage) = logged.outage.take_if(is_over) {
            self.write_line(Level::Info, format!("leases work again, after {}", roughly(outage.since.elapsed())));
        }
        self.note_range(sequence, &stats);
    }

    /// Logs each of several stores that has gone down or come back. A lone store's outage is logged as failing
    /// leases instead.
    pub(super) fn note_stores(&self, context: &Context) {
        let mut logged = self.logged();
        let stores = context.store.health().stores;
        let count = || format!("{} of {} stores are up", stores.iter().filter(|each| each.up).count(), stores.len());
        for store in &stores {
            let role = &store.role;
            match (&store.error, logged.stores_down.iter().position(|(down, _)| down == role)) {
                (Some(error), None) => {
                    logged.stores_down.push((role.clone(), Instant::now()));
                    let buffers = self.describe_buffers(None);
                    self.write_line(Level::Warning, format!("{role} is down, and {}: {error}. {buffers}", count()));
                }
                (None, Some(place)) => {
                    let time = roughly(logged.stores_down.swap_remove(place).1.elapsed());
                    self.write_line(
                        Level::Info,
                        format!("{role} is back after {time}, and {}: {}", count(), store.store),
                    );
                }
                _ => {}
            }
        }
    }

    fn note_range(&self, sequence: &Sequence, stats: &SequenceStats) {
        let (Some(left), profile) = (stats.range_left, sequence.profile()) else { return };
        let part = left as f64 / (profile.leasing.max_id + 1 - profile.share.start) as f64;
        let time_left = sequence.source().and_then(|source| source.time_left());
        let passed = match time_left {
            Some(time) => LOW_TIMES.iter().filter(|&&low| time.as_secs() < low).count(),
            None => LOW_PARTS.iter().filter(|&&low| part < low).count() + usize::from(left == 0),
        } as u8;
        if sequence.0.range_warnings.fetch_max(passed, Relaxed) >= passed {
            return;
        }
        let name = sequence.name();
        let line = match time_left {
            Some(time) => format!("the IDs of {name:?} end in {}, with its bits of time", roughly(time)),
            None if left == 0 => {
                format!("the whole range of {name:?} has been leased. {}", self.describe_buffers(Some(name)))
            }
            None => {
                // The rate of a process that has only just started means nothing.
                let time = Duration::try_from_secs_f64(left as f64 / stats.rate).ok().filter(|_| stats.leases > 1);
                let time = time.map(|time| format!(", enough for {} at this process's rate", roughly(time)));
                format!("the range of {name:?} runs low: {left} IDs ({:.1}%) are left", part * 100.0)
                    + &time.unwrap_or_default()
            }
        };
        self.write_line(if passed > 1 { Level::Error } else { Level::Warning }, line);
    }

    /// A sentence on how long callers will be served from the buffers.
    fn describe_buffers(&self, only_name: Option<&str>) -> String {
        let mut sequences = self.list_sequences.get().map(|list| list()).unwrap_or_default();
        sequences.retain(|stats| only_name.is_none_or(|name| stats.name == name));
        let held = |stats: &SequenceStats| stats.live + stats.standby;
        if sequences.iter().all(|stats| held(stats) == 0) {
            return "No IDs are buffered.".to_owned();
        }
        let count = sequences.len();
        // A sequence that buffers nothing, as with `order=strict`, would hide how long all the others last.
        sequences.retain(|stats| held(stats) > 0);
        let runways = sequences.iter().filter_map(|stats| {
            let runway = Duration::try_from_secs_f64(stats.runway_seconds?).ok()?;
            Some((runway, &stats.name))
        });
        match runways.min() {
            Some((runway, name)) => {
                let others = match count - sequences.len() {
                    0 if count == 1 => String::new(),
                    0 => ", and no others run out sooner".to_owned(),
                    empty => format!(", and {empty} other sequence(s) buffer none"),
                };
                format!("The buffered IDs of {name:?} last {} at the present rate{others}.", roughly(runway))
            }
            None => "IDs are buffered, and none has been drawn lately.".to_owned(),
        }
    }

    fn write_line(&self, level: Level, line: String) {
        match level {
            Level::Info => tracing::info!(target: "idgen", "{line}"),
            Level::Warning => tracing::warn!(target: "idgen", "{line}"),
            Level::Error => tracing::error!(target: "idgen", "{line}"),
        }
        if let Some((queue, tag)) = self.receiver.load_full().as_deref() {
            queue.add_line(*tag, level, line);
        }
    }

    /// Lines are written under this lock, which keeps them in the order of the changes.
    fn logged(&self) -> MutexGuard<'_, Logged> {
        lock(self.logged.get_or_make(Mutex::default))
    }
}

/// Shows a time in the largest unit that fits into it at least twice, such as "90 min" or "3 h".
fn roughly(time: Duration) -> String {
    let (seconds, units) = (time.as_secs(), [(365 * DAY, "years"), (DAY, "days"), (3600, "h"), (60, "min")]);
    let (size, unit) = units.into_iter().find(|(size, _)| seconds >= 2 * size).unwrap_or((1, "s"));
    format!("{} {unit}", seconds / size)
}
