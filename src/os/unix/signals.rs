//! Keeps the library and the host's signals apart, without installing a handler.

use std::mem::MaybeUninit;
use std::ptr;

use libc::{c_int, sigset_t};

/// Blocks signals on this thread until the result is dropped. A thread started meanwhile inherits the mask.
pub fn block_all_but_faults() -> Masked {
    let mut blocked = signal_set(&[]);
    // SAFETY: `blocked` is an initialised set.
    unsafe { libc::sigfillset(&mut blocked) };
    // Faults stay deliverable: a JVM uses them in normal work, and may run a listener on our threads.
    for fault in [libc::SIGSEGV, libc::SIGBUS, libc::SIGFPE, libc::SIGILL, libc::SIGTRAP, libc::SIGSYS] {
        // SAFETY: as above.
        unsafe { libc::sigdelset(&mut blocked, fault) };
    }
    Masked::block(&blocked)
}

pub fn signal_set(signals: &[c_int]) -> sigset_t {
    let mut set = MaybeUninit::zeroed();
    // SAFETY: `sigemptyset` initialises the set before it is added to or read.
    unsafe {
        libc::sigemptyset(set.as_mut_ptr());
        for &signal in signals {
            libc::sigaddset(set.as_mut_ptr(), signal);
        }
        set.assume_init()
    }
}

/// Puts this thread's signal mask back when dropped.
pub struct Masked(sigset_t);

impl Masked {
    pub fn block(signals: &sigset_t) -> Self {
        let mut before = signal_set(&[]);
        // SAFETY: both sets are initialised.
        unsafe { libc::pthread_sigmask(libc::SIG_BLOCK, signals, &mut before) };
        Self(before)
    }
}

impl Drop for Masked {
    fn drop(&mut self) {
        // SAFETY: the set is the one that `block` saved.
        unsafe { libc::pthread_sigmask(libc::SIG_SETMASK, &self.0, ptr::null_mut()) };
    }
}
