//! Turns a panic in the library into an error, silently.

use std::cell::Cell;
use std::panic::{self, AssertUnwindSafe};
use std::sync::atomic::{AtomicBool, Ordering};

use crate::error::{Error, ErrorKind, Result};

thread_local! {
    static CONTAINED: Cell<bool> = const { Cell::new(false) };
}

/// Runs `work`; a panic in it prints nothing and comes back as [`ErrorKind::Internal`].
pub fn contain<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    contain_or(work, Err)
}

/// [`contain`] for work that returns something other than a `Result`. A value that fits in a register is much
/// quicker to return.
#[inline(always)]
pub fn contain_or<T>(work: impl FnOnce() -> T, on_panic: impl FnOnce(Error) -> T) -> T {
    install_quiet_hook();
    let outer = CONTAINED.replace(true);
    let outcome = panic::catch_unwind(AssertUnwindSafe(work));
    CONTAINED.set(outer);
    outcome.unwrap_or_else(|payload| {
        let cause = payload.downcast_ref::<&str>().copied();
        let cause = cause.or(payload.downcast_ref::<String>().map(String::as_str));
        on_panic(Error::new(ErrorKind::Internal, format!("caught a panic: {}", cause.unwrap_or("no message"))))
    })
}

/// Keeps panics inside [`contain`] from being printed. A process has only one panic hook, so all other
/// panics are passed on to the hook that a Rust host had set.
fn install_quiet_hook() {
    // This is not a `Once`: a child forked in the middle of one would wait for a thread that it does not have.
    static INSTALLED: AtomicBool = AtomicBool::new(false);
    if INSTALLED.load(Ordering::Relaxed) || std::thread::panicking() || INSTALLED.swap(true, Ordering::Relaxed) {
        return;
    }
    let _no_fork = super::hold_forks();
    let hosts_hook = panic::take_hook();
    panic::set_hook(Box::new(move |info| {
        if !CONTAINED.get() {
            hosts_hook(info);
        }
    }));
}
