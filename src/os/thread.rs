//! Keeps the library's threads and the host's signals apart.

use std::mem::MaybeUninit;
use std::os::unix::thread::JoinHandleExt;
use std::thread::{Builder, JoinHandle};
use std::time::{Instant, SystemTime};
use std::{io, ptr};

use libc::{c_int, sigset_t};

const STACK_BYTES: usize = 2 << 20;

/// Starts a thread with signals blocked: it must not take one meant for the host's threads, and a
/// SIGPIPE or SIGXFSZ of its own making must not end the process.
pub fn spawn(name: &str, work: impl FnOnce() + Send + 'static) -> io::Result<JoinHandle<()>> {
    let mut blocked = signal_set(&[]);
    // SAFETY: `blocked` is an initialised set.
    unsafe { libc::sigfillset(&mut blocked) };
    // Faults stay deliverable: a JVM running a listener on this thread depends on them.
    for fault in [libc::SIGSEGV, libc::SIGBUS, libc::SIGFPE, libc::SIGILL, libc::SIGTRAP, libc::SIGSYS] {
        // SAFETY: as above.
        unsafe { libc::sigdelset(&mut blocked, fault) };
    }
    // A thread takes std's global locks as it starts.
    let starting = super::hold_forks();
    let _restore = Masked::block(&blocked);
    Builder::new().name(name.to_owned()).stack_size(STACK_BYTES).spawn(move || {
        drop(starting);
        work();
    })
}

/// Runs `work` on a host's thread and swallows any SIGPIPE that it raises.
pub fn without_sigpipe(work: impl FnOnce()) {
    let pipe = signal_set(&[libc::SIGPIPE]);
    let _restore = Masked::block(&pipe);
    let mut pending = signal_set(&[]);
    // SAFETY: `pending` is an initialised set.
    let hosts_own = unsafe { libc::sigpending(&mut pending) == 0 && libc::sigismember(&pending, libc::SIGPIPE) == 1 };
    work();
    if !hosts_own {
        // SAFETY: the set and the zero time are valid, and the info pointer may be null.
        unsafe { libc::sigtimedwait(&pipe, ptr::null_mut(), &libc::timespec { tv_sec: 0, tv_nsec: 0 }) };
    }
}

/// Runs `work`, which must not unwind, with `pthread_cancel` put off: cancelling a thread inside
/// Rust frames would abort the process.
pub fn without_cancellation<T>(work: impl FnOnce() -> T) -> T {
    const PTHREAD_CANCEL_DISABLE: c_int = 1;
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

fn signal_set(signals: &[c_int]) -> sigset_t {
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
struct Masked(sigset_t);

impl Masked {
    fn block(signals: &sigset_t) -> Self {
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

/// Waits until the thread is gone or `deadline` passes, and lets it go on by itself if it does.
pub fn join_by(handle: JoinHandle<()>, deadline: Instant) {
    let time = SystemTime::now() + deadline.saturating_duration_since(Instant::now());
    let time = time.duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default();
    let time = libc::timespec { tv_sec: time.as_secs() as _, tv_nsec: time.subsec_nanos() as _ };
    let thread = handle.into_pthread_t();
    // SAFETY: we own the thread's handle, and either join or detach it, once.
    unsafe {
        if libc::pthread_timedjoin_np(thread as _, ptr::null_mut(), &time) != 0 {
            libc::pthread_detach(thread as _);
        }
    }
}
