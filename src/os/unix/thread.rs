//! Keeps signals away from the library's threads, and keeps a host's thread from being cancelled inside the
//! library.

use libc::c_int;

pub use super::linux_or_posix::join_by;
use super::signals::{Masked, block_all_but_faults};
use super::system::PTHREAD_CANCEL_DISABLE;

/// Blocks signals until the result is dropped, so that a thread started meanwhile has them blocked for good.
/// That thread must not take a signal meant for the host, and a SIGPIPE or SIGXFSZ that it causes must not end
/// the process.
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
