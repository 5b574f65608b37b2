//! Lets one thread wait for any number of draws.
//!
//! The queue has no thread of its own. A request that has to wait pauses, and the host's thread in
//! [`Queue::wait`] resumes it when its lease has come or its time is up. So no code of the host runs on the
//! library's threads, which matters to Java and Python.

use std::collections::{BTreeMap, HashMap, VecDeque};
use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::sync::{Arc, Weak};
use std::task::Wake;
use std::time::{Duration, Instant};

use super::request::{AtEnd, Request, Step};
use super::{Ask, Level, Reply, Sequence};
use crate::error::{Error, ErrorKind, Result};
use crate::executor;
use crate::os::PerProcess;
use crate::os::sync::{Condvar, Mutex, lock, wait};

/// If nobody collects the log's lines, only the latest are kept.
const MOST_LINES: usize = 1000;
const LONGEST_NAP: Duration = Duration::from_secs(3600);

/// Waits for draws on behalf of callers that must not hold a thread, such as the tasks of an event loop.
/// One queue serves any number of sequences and generators. In a forked child it works, and is empty.
///
/// ```
/// use idgen::{Ask, Queue, Reply};
/// # let folder = tempfile::tempdir().unwrap();
/// # let generator = idgen::Generator::open(&format!("file:{}", folder.path().display()))?;
/// let (queue, orders) = (Queue::new(), generator.sequence("orders")?);
/// assert_eq!(queue.ask(&orders, Ask::Next, 7)?, None); // nothing is buffered yet
///
/// let answer = queue.wait(None)?.unwrap();
/// assert_eq!((answer.tag, answer.reply?), (7, Reply::Id(1)));
/// # Ok::<(), idgen::Error>(())
/// ```
#[derive(Default)]
pub struct Queue(pub(super) Arc<Shared>);

/// What comes out of a [`Queue`].
#[derive(Debug)]
#[non_exhaustive]
pub struct Answer {
    /// The number that the caller gave with the request.
    pub tag: u64,
    /// What the request got, or why it failed.
    pub reply: Result<Reply>,
}

#[derive(Default)]
pub(super) struct Shared {
    local: PerProcess<Arc<Local>>,
    is_closed: AtomicBool,
    last_number: AtomicU64,
}

#[derive(Default)]
struct Local {
    state: Mutex<State>,
    changed: Condvar,
}

/// A buffer takes this lock while it holds its own. Stepping or dropping a request takes the buffer's lock, so
/// doing either under this one could deadlock.
#[derive(Default)]
struct State {
    /// By the time of their next step, and then by their number.
    paused: BTreeMap<(Instant, u64), Pending>,
    /// The time of each paused request's next step, by the request's number.
    due: HashMap<u64, Instant>,
    lines: VecDeque<Answer>,
}

struct Pending {
    request: Request,
    tag: u64,
    waker: Arc<RequestWaker>,
}

/// Makes a request's next step due at once.
struct RequestWaker {
    queue: Weak<Local>,
    number: u64,
    /// Set if the request is woken while it is taking a step, and so is not in `paused`.
    was_missed: AtomicBool,
}

impl Wake for RequestWaker {
    fn wake(self: Arc<Self>) {
        let Some(queue) = self.queue.upgrade() else { return };
        let mut state = lock(&queue.state);
        let Some(due) = state.due.get(&self.number).copied() else { return self.was_missed.store(true, Relaxed) };
        if let Some(pending) = state.paused.remove(&(due, self.number)) {
            queue.put(&mut state, pending, due.min(Instant::now()));
        }
    }
}

impl Local {
    fn put(&self, state: &mut State, pending: Pending, due: Instant) {
        let key = (due, pending.waker.number);
        state.due.insert(key.1, due);
        state.paused.insert(key, pending);
        if state.paused.first_key_value().is_some_and(|(first, _)| *first == key) {
            self.changed.notify_all();
        }
    }
}

impl Shared {
    fn local(&self) -> &Arc<Local> {
        self.local.get_or_make(Arc::default)
    }

    pub fn add_line(&self, tag: u64, level: Level, line: String) {
        let mut state = lock(&self.local().state);
        if state.lines.len() == MOST_LINES {
            state.lines.pop_front();
        }
        state.lines.push_back(Answer { tag, reply: Ok(Reply::LogLine(level, line)) });
        self.local().changed.notify_all();
    }
}

impl Queue {
    /// An empty queue.
    pub fn new() -> Self {
        Self::default()
    }

    /// Makes a call on `sequence`, and never waits. `None` means that the call has to wait: its answer
    /// then comes from [`Queue::wait`], with `tag`, within the generator's `timeout`.
    ///
    /// The request has the same place in line as a thread would have, and cannot be withdrawn.
    pub fn ask(&self, sequence: &Sequence, ask: Ask, tag: u64) -> Result<Option<Reply>> {
        self.ask_and_then(sequence, ask, tag, None)
    }

    pub(crate) fn ask_and_then(
        &self,
        sequence: &Sequence,
        ask: Ask,
        tag: u64,
        at_end: Option<AtEnd>,
    ) -> Result<Option<Reply>> {
        let (queue, number) = (Arc::downgrade(self.0.local()), self.0.last_number.fetch_add(1, Relaxed));
        let waker = Arc::new(RequestWaker { queue, number, was_missed: false.into() });
        let request = Request::new(sequence, ask, waker.clone().into(), at_end);
        self.ensure_open()?;
        self.step(Pending { request, tag, waker }).transpose()
    }

    /// The next answer, or `None` if there is none within `timeout`. Requests move on only inside this
    /// call, so some thread must make it for as long as any is unanswered.
    pub fn wait(&self, timeout: Option<Duration>) -> Result<Option<Answer>> {
        if executor::inside_listener() && timeout != Some(Duration::ZERO) {
            return Err(Error::new(ErrorKind::WouldBlock, "a listener may not wait for a queue"));
        }
        let (local, end) = (self.0.local(), timeout.and_then(|timeout| Instant::now().checked_add(timeout)));
        let mut state = lock(&local.state);
        loop {
            self.ensure_open()?;
            if let Some(line) = state.lines.pop_front() {
                return Ok(Some(line));
            }
            let now = Instant::now();
            // Steps that fall due after `end` are left for the next call. Otherwise a long fill would keep this
            // one from returning.
            let due_by = end.map_or(now, |end| end.min(now));
            if let Some(first) = state.paused.first_entry().filter(|first| first.key().0 <= due_by) {
                let pending = first.remove();
                state.due.remove(&pending.waker.number);
                drop(state);
                let tag = pending.tag;
                if let Some(reply) = self.step(pending) {
                    return Ok(Some(Answer { tag, reply }));
                }
                state = lock(&local.state);
            } else if end.is_some_and(|end| end <= now) {
                return Ok(None);
            } else {
                let first_due = state.paused.first_key_value().map(|((due, _), _)| *due);
                let wake = first_due.into_iter().chain(end).min().unwrap_or(now + LONGEST_NAP);
                state = wait(&local.changed, state, wake.saturating_duration_since(now));
            }
        }
    }

    /// Gives up the requests that are unanswered, and wakes the threads that wait. Later calls get `Closed`.
    pub fn close(&self) {
        self.0.is_closed.store(true, SeqCst);
        let given_up = std::mem::take(&mut *lock(&self.0.local().state));
        self.0.local().changed.notify_all();
        drop(given_up);
    }

    /// `None` if the request has paused.
    fn step(&self, mut pending: Pending) -> Option<Result<Reply>> {
        let due = match pending.request.step() {
            Step::Done(reply) => return Some(reply),
            Step::PausedUntil(due) => due,
        };
        let local = self.0.local();
        let mut state = lock(&local.state);
        if let Err(closed) = self.ensure_open() {
            drop(state);
            return Some(Err(closed));
        }
        let due = if pending.waker.was_missed.swap(false, Relaxed) { Instant::now() } else { due };
        local.put(&mut state, pending, due);
        None
    }

    fn ensure_open(&self) -> Result<()> {
        if self.0.is_closed.load(SeqCst) { Err(Error::new(ErrorKind::Closed, "the queue is closed")) } else { Ok(()) }
    }
}

impl Drop for Queue {
    fn drop(&mut self) {
        self.close();
    }
}

impl std::fmt::Debug for Queue {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Queue").finish_non_exhaustive()
    }
}
