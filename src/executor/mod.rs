//! Runs events on named pools of threads, by priority. It knows nothing about IDs.

mod event;
mod job;
mod listener;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;
use std::sync::Arc;
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

pub use event::{Event, EventType, Handler, Phase};
pub use listener::{Listener, ListenerSlot, inside_listener};

use crate::error::{Error, Result};
use crate::stats::ExecutorStats;
use crate::sync::{Condvar, Mutex, MutexGuard, lock, wait};
use crate::{os, panics};
use event::Pool;
use job::Job;

/// How long shutdown waits for running events. One that is stuck in I/O ends by its own deadline.
const SHUTDOWN_GRACE: Duration = Duration::from_millis(250);

/// Its threads start as events arrive, and end at [`Executor::shut_down`].
pub struct Executor {
    state: Mutex<State>,
    work_arrived: [Condvar; Pool::ALL.len()],
    thread_ended: Condvar,
    listener: Arc<ListenerSlot>,
    /// Events that have queued for this long let their pool grow past its usual size.
    patience: Duration,
}

#[derive(Default)]
struct State {
    pools: [PoolState; Pool::ALL.len()],
    /// Each with the time at which it began.
    running: Vec<(Job, Instant)>,
    periodic: Option<Periodic>,
    last_number: u64,
    handles: Vec<JoinHandle<()>>,
    shut_down: bool,
}

#[derive(Default)]
struct PoolState {
    queue: BTreeMap<(u8, u64), Job>,
    threads: usize,
    busy: usize,
}

struct Periodic {
    handler: Arc<dyn Handler>,
    period: Duration,
    due: Instant,
}

impl State {
    fn new_job(&mut self, event_type: EventType, handler: Arc<dyn Handler>) -> Job {
        self.last_number += 1;
        Job::new(event_type, self.last_number, handler)
    }
}

impl Executor {
    pub fn new(listener: Arc<ListenerSlot>, patience: Duration) -> Arc<Self> {
        Arc::new(Self {
            state: Mutex::default(),
            work_arrived: Default::default(),
            thread_ended: Condvar::new(),
            listener,
            patience,
        })
    }

    /// Queues an event and returns its number.
    pub fn submit(self: &Arc<Self>, event_type: EventType, handler: Arc<dyn Handler>) -> Result<u64> {
        let mut state = lock(&self.state);
        let job = state.new_job(event_type, handler);
        self.make_room(&mut state, job.pool())?;
        self.enqueue(&mut state, job);
        Ok(state.last_number)
    }

    /// Gives a queued event a more urgent type. One that has begun is left to finish.
    pub fn promote(self: &Arc<Self>, number: u64, from: EventType, to: EventType) {
        let mut state = lock(&self.state);
        let rank = (from.priority(), number);
        let Some(queued) = state.pools.iter_mut().find_map(|pool| pool.queue.remove(&rank)) else { return };
        let mut promoted = queued.clone();
        promoted.event_type = to;
        let job = if self.make_room(&mut state, promoted.pool()).is_ok() { promoted } else { queued };
        self.enqueue(&mut state, job);
    }

    /// Starts a thread for each event that has queued for longer than `patience`, as far as its pool
    /// may grow. The pool's own threads cannot see to this, since they may all be stuck.
    pub fn add_threads_for_overdue_events(self: &Arc<Self>) {
        let mut state = lock(&self.state);
        for pool in Pool::ALL {
            let (PoolState { queue, threads, busy }, (_, most)) = (&state.pools[pool as usize], pool.threads());
            let overdue = queue.values().take(most).filter(|job| job.submitted.elapsed() >= self.patience).count();
            for _ in *threads..(busy + overdue).min(most) {
                let _ = self.start_thread(&mut state, pool);
            }
        }
    }

    /// Runs `handler` as a check every `period`. Does nothing if checks are running already.
    pub fn start_checks(self: &Arc<Self>, handler: &Arc<dyn Handler>, period: Duration) {
        let mut state = lock(&self.state);
        if state.periodic.is_none() && self.make_room(&mut state, Pool::Periodic).is_ok() {
            state.periodic = Some(Periodic { handler: handler.clone(), period, due: Instant::now() + period });
        }
    }

    /// Brings the next check forward to `time`.
    pub fn check_by(&self, time: Instant) {
        // Thousands of sequences that each ask for their own time must not make the check spin.
        let time = time.max(Instant::now() + Duration::from_millis(10));
        if let Some(periodic) = lock(&self.state).periodic.as_mut().filter(|periodic| time < periodic.due) {
            periodic.due = time;
            self.work_arrived[Pool::Periodic as usize].notify_one();
        }
    }

    pub fn stats(&self) -> ExecutorStats {
        let state = lock(&self.state);
        ExecutorStats {
            threads: state.pools.iter().map(|pool| pool.threads as u64).sum(),
            queued: state.pools.iter().flat_map(|pool| pool.queue.values()).map(Job::stats).collect(),
            running: state.running.iter().map(|(job, _)| job.stats()).collect(),
        }
    }

    /// Refuses new events, cancels queued ones, and waits a short while for running ones.
    pub fn shut_down(&self) {
        let mut state = lock(&self.state);
        let first = !std::mem::replace(&mut state.shut_down, true);
        let cancelled = (state.periodic.take(), state.pools.each_mut().map(|pool| std::mem::take(&mut pool.queue)));
        self.work_arrived.iter().for_each(Condvar::notify_all);

        let handles = std::mem::take(&mut state.handles);
        let may_wait = first && handles.iter().all(|handle| handle.thread().id() != thread::current().id());
        let deadline = Instant::now() + SHUTDOWN_GRACE.min(self.patience * 4);
        let all_ended = |state: &State| state.pools.iter().all(|pool| pool.threads == 0);
        while may_wait && !all_ended(&state) && Instant::now() < deadline {
            state = wait(&self.thread_ended, state, deadline.saturating_duration_since(Instant::now()));
        }
        let joinable = all_ended(&state);
        drop(state);
        drop(cancelled);
        // A listener may have tied its language's runtime to the thread, whose exit could then wait on our caller.
        let exit_deadline = Instant::now() + SHUTDOWN_GRACE;
        for handle in handles.into_iter().filter(|_| joinable) {
            os::join_by(handle, exit_deadline);
        }
    }

    fn enqueue(&self, state: &mut State, job: Job) {
        let pool = job.pool() as usize;
        state.pools[pool].queue.insert(job.rank(), job);
        self.work_arrived[pool].notify_one();
    }

    /// Starts a thread for one more event if none is free and the pool is below its usual size.
    fn make_room(self: &Arc<Self>, state: &mut State, pool: Pool) -> Result<()> {
        if state.shut_down {
            return Err(Error::closed());
        }
        let PoolState { ref queue, threads, busy } = state.pools[pool as usize];
        if threads > busy + queue.len() || threads >= self.usual_size(state, pool) {
            return Ok(());
        }
        match self.start_thread(state, pool) {
            Err(error) if threads == 0 => Err(Error::unavailable(format_args!("cannot start a thread: {error}"))),
            _ => Ok(()),
        }
    }

    /// Threads that have been on one event for longer than `patience` are stuck, and do not count.
    fn usual_size(&self, state: &State, pool: Pool) -> usize {
        let (usual, most) = pool.threads();
        let stuck = state.running.iter().filter(|(job, began)| job.pool() == pool && began.elapsed() >= self.patience);
        (usual + stuck.count()).min(most)
    }

    fn start_thread(self: &Arc<Self>, state: &mut State, pool: Pool) -> std::io::Result<()> {
        let executor = self.clone();
        let handle = os::spawn(pool.name(), move || executor.work(pool))?;
        state.handles.retain(|handle| !handle.is_finished());
        state.handles.push(handle);
        state.pools[pool as usize].threads += 1;
        Ok(())
    }

    fn work(self: Arc<Self>, pool: Pool) {
        let mut state = lock(&self.state);
        loop {
            let next;
            (state, next) = self.await_job(state, pool);
            let Some(job) = next else { break };
            let number = job.number;
            state.pools[pool as usize].busy += 1;
            state.running.push((job.clone(), Instant::now()));
            drop(state);
            // Also contains what surrounds the handler: a tracing subscriber is the host's code.
            let _ = panics::contain(|| {
                job.run(&self.listener);
                Ok(())
            });
            state = lock(&self.state);
            state.running.retain(|(running, _)| running.number != number);
            drop(state);
            // The last reference to a handler may own the generator, so it goes outside the lock.
            drop(job);

            state = lock(&self.state);
            state.pools[pool as usize].busy -= 1;
        }
        state.pools[pool as usize].threads -= 1;
        self.thread_ended.notify_all();
    }

    /// `None` tells the thread to end.
    fn await_job<'a>(&self, mut state: MutexGuard<'a, State>, pool: Pool) -> (MutexGuard<'a, State>, Option<Job>) {
        loop {
            if let Some((_, job)) = state.pools[pool as usize].queue.pop_first() {
                return (state, Some(job));
            }
            if state.pools[pool as usize].threads > self.usual_size(&state, pool) || state.shut_down {
                return (state, None);
            }
            let mut nap = Duration::from_secs(3600);
            if let Some(periodic) = state.periodic.as_mut().filter(|_| pool == Pool::Periodic) {
                let now = Instant::now();
                if periodic.due <= now {
                    periodic.due = now + periodic.period;
                    let handler = periodic.handler.clone();
                    let job = state.new_job(EventType::Check, handler);
                    return (state, Some(job));
                }
                nap = periodic.due - now;
            }
            state = wait(&self.work_arrived[pool as usize], state, nap);
        }
    }
}
