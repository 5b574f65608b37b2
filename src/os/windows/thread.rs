//! Keeps the library loaded while its threads run, and waits for them to end.

use std::os::windows::io::AsRawHandle;
use std::ptr;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::{Acquire, Release};
use std::thread::JoinHandle;
use std::time::Instant;

use windows_sys::Win32::System::LibraryLoader::{
    GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS, GET_MODULE_HANDLE_EX_FLAG_PIN, GetModuleHandleExW,
};
use windows_sys::Win32::System::Threading::{INFINITE, WaitForSingleObject};

/// The counterpart of the guard that restores the signal mask on Unix. Here there is nothing to restore.
pub struct Prepared;

/// Pins the DLL that holds this code, since a `FreeLibrary` under a running thread would crash the host.
pub fn prepare_start() -> Prepared {
    static IS_PINNED: AtomicBool = AtomicBool::new(false);
    if !IS_PINNED.load(Acquire) {
        let flags = GET_MODULE_HANDLE_EX_FLAG_PIN | GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS;
        // SAFETY: with these flags the name is any address in the module, and is not read.
        unsafe { GetModuleHandleExW(flags, IS_PINNED.as_ptr().cast(), &mut ptr::null_mut()) };
        IS_PINNED.store(true, Release);
    }
    Prepared
}

/// Waits for the thread to end. If it is still running at `deadline`, it is detached.
pub fn join_by(handle: JoinHandle<()>, deadline: Instant) {
    let milliseconds = deadline.saturating_duration_since(Instant::now()).as_millis().min((INFINITE - 1).into());
    // SAFETY: `handle` keeps the thread's handle open.
    unsafe { WaitForSingleObject(handle.as_raw_handle(), milliseconds as u32) };
}

/// Runs `work`. Windows has no cancellation of threads to put off.
pub fn without_cancellation<T>(work: impl FnOnce() -> T) -> T {
    work()
}
