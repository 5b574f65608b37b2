//! The executor's threads: when one starts, what it does, and when it ends.

use std::sync::Arc;
use std::thread;
use std::time::{Duration, Instant};

use super::job::Job;
use super::{Executor, PoolState, State, ThreadPool};
use crate::error::{Error, Result};
use crate::os::sync::{Condvar, MutexGuard, lock, wait};
use crate::os::{self, panics};

/// How long shutdown waits for running events. One that is stuck in I/O ends by its own deadline.
const SHUTDOWN_GRACE: Duration = Duration::from_millis(250);

impl Executor {
    /// Starts a thread for each event that has queued for longer than `overdue_after`, as far as its pool
    /// may grow. It is called from outside that pool, whose own threads may all be stuck.
    pub fn add_threads_for_overdue_events(self: &Arc<Self>) {
        let mut state = lock(&self.state);
        for (pool, &ThreadPool { most_threads, .. }) in self.pools.iter().enumerate() {
            let PoolState { ref queue, threads, busy } = state.pools[pool];
            let overdue = queue.values().take(most_threads).filter(|job| job.submitted.elapsed() >= self.overdue_after);
            for _ in threads..(busy + overdue.count()).min(most_threads) {
                let _ = self.start_thread(&mut state, pool);
            }
        }
    }

    /// Waits until the events that are running now have ended, or until `deadline`.
    pub fn await_running_events(&self, deadline: Instant) {
        let running = || lock(&self.state).running.iter().map(|(job, _)| job.number).collect::<Vec<_>>();
        let awaited = running();
        while Instant::now() < deadline && running().iter().any(|number| awaited.contains(number)) {
            thread::sleep(Duration::from_millis(1));
        }
    }

    /// Refuses new events, cancels queued ones, and waits a short while for running ones.
    pub fn shut_down(&self) {
        let mut state = lock(&self.state);
        let is_first_call = !std::mem::replace(&mut state.is_shut_down, true);
        let queues: Vec<_> = state.pools.iter_mut().map(|pool| std::mem::take(&mut pool.queue)).collect();
        let cancelled = (state.periodic.take(), queues);
        self.work_arrived.iter().for_each(Condvar::notify_all);

        let handles = std::mem::take(&mut state.handles);
        let may_wait = is_first_call && handles.iter().all(|handle| handle.thread().id() != thread::current().id());
        let deadline = Instant::now() + SHUTDOWN_GRACE.min(self.overdue_after * 4);
        let all_ended = |state: &State| state.pools.iter().all(|pool| pool.threads == 0);
        while may_wait && !all_ended(&state) && Instant::now() < deadline {
            state = wait(&self.thread_ended, state, deadline.saturating_duration_since(Instant::now()));
        }
        let joinable = all_ended(&state);
        drop(state);
        drop(cancelled);
        // Joining has a deadline too. A thread that has run a Java or Python listener must detach from
        // that runtime as it exits, and that may need a lock which our caller holds.
        let exit_deadline = Instant::now() + SHUTDOWN_GRACE;
        for handle in handles.into_iter().filter(|_| joinable) {
            os::join_by(handle, exit_deadline);
        }
    }

    /// Makes sure that one more event will be run: starts a thread for it if none is free, unless
    /// the pool has its usual size.
    pub(super) fn ensure_thread(self: &Arc<Self>, state: &mut State, pool: usize) -> Result<()> {
        if state.is_shut_down {
            return Err(Error::closed());
        }
        let PoolState { ref queue, threads, busy } = state.pools[pool];
        if threads > busy + queue.len() || threads >= self.usual_size(state, pool) {
            return Ok(());
        }
        match self.start_thread(state, pool) {
            Err(error) if threads == 0 => Err(Error::unavailable(format_args!("cannot start a thread: {error}"))),
            _ => Ok(()),
        }
    }

    /// How many threads the pool should have now: its usual number, plus one for each thread that has been on one
    /// event for longer than `overdue_after`.
    fn usual_size(&self, state: &State, pool: usize) -> usize {
        let stuck =
            state.running.iter().filter(|(job, began)| job.lane.pool == pool && began.elapsed() >= self.overdue_after);
        (self.pools[pool].usual_threads + stuck.count()).min(self.pools[pool].most_threads)
    }

    fn start_thread(self: &Arc<Self>, state: &mut State, pool: usize) -> std::io::Result<()> {
        let executor = self.clone();
        let handle = os::spawn(self.pools[pool].name, move || executor.work(pool))?;
        state.handles.retain(|handle| !handle.is_finished());
        state.handles.push(handle);
        state.pools[pool].threads += 1;
        Ok(())
    }

    fn work(self: Arc<Self>, pool: usize) {
        let mut state = lock(&self.state);
        loop {
            let next;
            (state, next) = self.await_job(state, pool);
            let Some(job) = next else { break };
            state.pools[pool].busy += 1;
            state.running.push((job.clone(), Instant::now()));
            drop(state);
            // `Job::run` catches the panics of its handler. This catches those of the host's tracing subscriber.
            let _ = panics::contain(|| {
                job.run(&self.listener);
                Ok(())
            });
            lock(&self.state).running.retain(|(running, _)| running.number != job.number);
            // Dropped outside the lock: the job may hold the last reference to this executor's owner,
            // whose destructor takes the lock.
            drop(job);

            state = lock(&self.state);
            state.pools[pool].busy -= 1;
        }
        state.pools[pool].threads -= 1;
        self.thread_ended.notify_all();
    }

    /// Waits for the pool's next event, queued or periodic. `None` tells the thread to end.
    fn await_job<'a>(&self, mut state: MutexGuard<'a, State>, pool: usize) -> (MutexGuard<'a, State>, Option<Job>) {
        loop {
            if let Some((_, job)) = state.pools[pool].queue.pop_first() {
                return (state, Some(job));
            }
            if state.pools[pool].threads > self.usual_size(&state, pool) || state.is_shut_down {
                return (state, None);
            }
            let mut nap = Duration::from_secs(3600);
            if let Some(periodic) = state.periodic.as_mut().filter(|periodic| periodic.lane.pool == pool) {
                let now = Instant::now();
                if periodic.due <= now {
                    periodic.due = now + periodic.period;
                    let (lane, handler) = (periodic.lane, periodic.handler.clone());
                    let job = state.new_job(lane, handler);
                    return (state, Some(job));
                }
                nap = periodic.due - now;
            }
            state = wait(&self.work_arrived[pool], state, nap);
        }
    }
}
