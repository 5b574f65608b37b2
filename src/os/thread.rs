//! Starts the library's threads.

use std::io;
use std::thread::{self, Builder, JoinHandle};

use super::family::thread::prepare_start;
use crate::error::Result;

const STACK_BYTES: usize = 2 << 20;

/// Starts a thread that does not disturb the host. On Unix, for example, it takes none of the host's signals.
pub fn spawn(name: &str, work: impl FnOnce() + Send + 'static) -> io::Result<JoinHandle<()>> {
    // A thread takes std's global locks as it starts, so forks must wait until it runs.
    let starting = super::hold_forks();
    let _prepared = prepare_start();
    Builder::new().name(name.to_owned()).stack_size(STACK_BYTES).spawn(move || {
        drop(starting);
        work();
    })
}

/// Runs `work` on all `items` at once: the first on this thread, and each other on a short-lived thread. If a
/// thread cannot be started, this thread does that item afterwards.
pub fn side_by_side<I: Sync, T: Send>(items: &[I], work: impl Fn(&I) -> Result<T> + Sync) -> Vec<Result<T>> {
    let work = &|item| super::panics::contain(|| work(item));
    let Some((first, others)) = items.split_first() else { return Vec::new() };
    thread::scope(|scope| {
        let start = |item| {
            let starting = super::hold_forks();
            let _prepared = prepare_start();
            let thread = Builder::new().name("idgen-ask".to_owned()).stack_size(STACK_BYTES);
            thread.spawn_scoped(scope, move || {
                drop(starting);
                work(item)
            })
        };
        let threads: Vec<_> = others.iter().map(start).collect();
        // Each is joined here, since the end of the scope would park this thread to wait for them.
        let finish = |(item, thread): (_, io::Result<thread::ScopedJoinHandle<'_, _>>)| match thread {
            Ok(thread) => thread.join().expect("its panics are contained"),
            Err(_) => work(item),
        };
        [work(first)].into_iter().chain(others.iter().zip(threads).map(finish)).collect()
    })
}
