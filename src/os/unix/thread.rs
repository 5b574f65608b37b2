//! Keeps signals from the library's threads, and the host's threads from being cancelled inside it.

use libc::c_int;

pub use super::linux_or_posix::join_by;
use super::signals::{Masked, block_all_but_faults};
use super::system::PTHREAD_CANCEL_DISABLE;

/// A thread that starts while the result lives has its signals blocked. It must not take one meant for
/// the host's threads, and a SIGPIPE or SIGXFSZ of its own making must not end the process.
pub fn prepare_start() -> Masked {
    block_all_but_faults()
}

/// Runs `work`, which must not unwind, with `pthread_cancel` put off: cancelling a thread inside
/// Rust frames would abort the process.
pub fn without_cancellation<T>(work: impl FnOnce() -> T) -> T {
    unsafe extern "C" {
        fn pthread_setcancelstate(state: c_int, old: *mut c_int) -> c_int;
    }
    let mut state = 0;
    // SAFETY: `state` is a valid place for the old state.
    unsafe { pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &mut state) };
    let outcome = work();
    // SAFETY: as above.
    unsafe { pthread_setcancelstate(state, &mut state) };
    outcome
}
