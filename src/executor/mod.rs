//! Runs events on pools of threads, by priority, and tells a listener about them.
//!
//! It knows nothing about the work. Its user defines the pools, and submits a [`Handler`] together
//! with the [`Lane`] in which it is to run.

mod job;
mod listener;
#[cfg(test)]
mod tests;
mod threads;

use std::collections::BTreeMap;
use std::sync::Arc;
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

pub use job::Handler;
pub use listener::{Listen, Listener, ListenerSlot, inside_listener};

use crate::error::Result;
use crate::observe::{EventType, ExecutorStats};
use crate::os::sync::{Condvar, Mutex, lock};
use job::Job;

/// The shortest delay that [`Executor::repeat_by`] allows. Thousands of callers may each ask for a different
/// time, and the periodic event would otherwise run without a break.
const SHORTEST_PERIOD: Duration = Duration::from_millis(10);

/// A group of threads with a queue of its own.
pub struct ThreadPool {
    /// The name of its threads.
    pub name: &'static str,
    /// How many threads it keeps, once it has had work for them.
    pub usual_threads: usize,
    /// How many it may have while threads are stuck, or events queue for too long.
    pub most_threads: usize,
}

/// Where and how urgently an event runs.
#[derive(Clone, Copy)]
pub struct Lane {
    /// What the listener and the statistics call the event.
    pub event_type: EventType,
    /// An index into the executor's pools.
    pub pool: usize,
    /// Within a pool, lower runs first.
    pub priority: u8,
}

/// The pools of one generator. Threads start as events arrive, and end at [`Executor::shut_down`].
pub struct Executor {
    pools: &'static [ThreadPool],
    state: Mutex<State>,
    /// One for each pool.
    work_arrived: Vec<Condvar>,
    thread_ended: Condvar,
    listener: Arc<ListenerSlot>,
    /// An event that has queued or run for this long lets its pool grow past its usual size.
    overdue_after: Duration,
}

#[derive(Default)]
struct State {
    pools: Vec<PoolState>,
    /// The events that are running, each with the time at which it began.
    running: Vec<(Job, Instant)>,
    periodic: Option<Periodic>,
    last_number: u64,
    handles: Vec<JoinHandle<()>>,
    is_shut_down: bool,
}

#[derive(Default)]
struct PoolState {
    /// By priority, and then by number, which is the order of arrival.
    queue: BTreeMap<(u8, u64), Job>,
    threads: usize,
    busy: usize,
}

struct Periodic {
    lane: Lane,
    handler: Arc<dyn Handler>,
    period: Duration,
    due: Instant,
}

impl State {
    fn new_job(&mut self, lane: Lane, handler: Arc<dyn Handler>) -> Job {
        self.last_number += 1;
        Job::new(lane, self.last_number, handler)
    }
}

impl Executor {
    pub fn new(pools: &'static [ThreadPool], listener: Arc<ListenerSlot>, overdue_after: Duration) -> Arc<Self> {
        Arc::new(Self {
            pools,
            state: Mutex::new(State {
                pools: pools.iter().map(|_| PoolState::default()).collect(),
                ..State::default()
            }),
            work_arrived: pools.iter().map(|_| Condvar::new()).collect(),
            thread_ended: Condvar::new(),
            listener,
            overdue_after,
        })
    }

    /// Queues an event and returns its number.
    pub fn submit(self: &Arc<Self>, lane: Lane, handler: Arc<dyn Handler>) -> Result<u64> {
        let mut state = lock(&self.state);
        self.ensure_thread(&mut state, lane.pool)?;
        let job = state.new_job(lane, handler);
        self.enqueue(&mut state, job);
        Ok(state.last_number)
    }

    /// Moves a queued event to a more urgent lane. One that has begun is left to finish.
    pub fn promote(self: &Arc<Self>, number: u64, from: Lane, to: Lane) {
        let mut state = lock(&self.state);
        let place = (from.priority, number);
        if state.pools[from.pool].queue.contains_key(&place)
            && self.ensure_thread(&mut state, to.pool).is_ok()
            && let Some(mut job) = state.pools[from.pool].queue.remove(&place)
        {
            job.lane = to;
            self.enqueue(&mut state, job);
        }
    }

    /// Runs `handler` every `period`. An executor has one periodic event, so later calls do nothing.
    pub fn repeat(self: &Arc<Self>, lane: Lane, handler: &Arc<dyn Handler>, period: Duration) {
        let mut state = lock(&self.state);
        if state.periodic.is_none() && self.ensure_thread(&mut state, lane.pool).is_ok() {
            state.periodic = Some(Periodic { lane, handler: handler.clone(), period, due: Instant::now() + period });
        }
    }

    /// Brings the next run of the periodic event forward to `time`.
    pub fn repeat_by(&self, time: Instant) {
        let time = time.max(Instant::now() + SHORTEST_PERIOD);
        if let Some(periodic) = lock(&self.state).periodic.as_mut().filter(|periodic| time < periodic.due) {
            periodic.due = time;
            self.work_arrived[periodic.lane.pool].notify_one();
        }
    }

    pub fn stats(&self) -> ExecutorStats {
        let state = lock(&self.state);
        let describe = |job: &Job| job.stats(self.pools[job.lane.pool].name);
        ExecutorStats {
            threads: state.pools.iter().map(|pool| pool.threads as u64).sum(),
            queued: state.pools.iter().flat_map(|pool| pool.queue.values()).map(describe).collect(),
            running: state.running.iter().map(|(job, _)| describe(job)).collect(),
        }
    }

    fn enqueue(&self, state: &mut State, job: Job) {
        let Lane { pool, priority, .. } = job.lane;
        state.pools[pool].queue.insert((priority, job.number), job);
        self.work_arrived[pool].notify_one();
    }
}
