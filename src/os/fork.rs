//! Notices a fork for the price of one load, and keeps forks out of code that holds a global lock.
//!
//! Each process gives itself a number, and keeps it in a page of its own. State is stamped with that
//! number, so a stamp that differs from the page was inherited. The kernel zeroes the page in any child
//! (`MADV_WIPEONFORK`, which also catches `_Fork` and raw `clone`); on kernels older than 4.14, a
//! `pthread_atfork` handler does.

use std::ptr;
use std::sync::atomic::Ordering::{Acquire, Relaxed, SeqCst};
use std::sync::atomic::{AtomicPtr, AtomicU64};
use std::time::{Duration, Instant};

/// The longest that a fork and a [`ForkHold`] wait for one another.
const LONGEST_WAIT: Duration = Duration::from_millis(100);

struct Page {
    /// This process's number, or zero until it is first asked for.
    number: AtomicU64,
    /// How many [`ForkHold`]s are alive.
    holds: AtomicU64,
    forks_under_way: AtomicU64,
}

/// Stands in where no page can be mapped; only the fork handler wipes it.
static SPARE_PAGE: Page =
    Page { number: AtomicU64::new(0), holds: AtomicU64::new(0), forks_under_way: AtomicU64::new(0) };
static PAGE: AtomicPtr<Page> = AtomicPtr::new(ptr::null_mut());
/// The last number given out. Unlike the page it survives a fork, so a child's number is above those
/// of all its ancestors.
static LAST_NUMBER: AtomicU64 = AtomicU64::new(0);

fn page() -> &'static Page {
    if PAGE.load(Acquire).is_null() {
        // No lock is used, since a child could inherit it held. Racing threads each map a page, and one wins.
        let won = PAGE.compare_exchange(ptr::null_mut(), map_page(), SeqCst, SeqCst).is_ok();
        if won {
            // SAFETY: the handlers touch only atomics, and the library is never unloaded.
            unsafe { libc::pthread_atfork(Some(before_fork), Some(in_parent), Some(in_child)) };
        }
    }
    // SAFETY: the pointer is set, and points to a page that is never unmapped.
    unsafe { &*PAGE.load(Acquire) }
}

fn map_page() -> *mut Page {
    let size = size_of::<Page>();
    let (access, kind) = (libc::PROT_READ | libc::PROT_WRITE, libc::MAP_PRIVATE | libc::MAP_ANONYMOUS);
    // SAFETY: a new anonymous mapping aliases nothing, and all zeroes is a valid `Page`.
    let page = unsafe { libc::mmap(ptr::null_mut(), size, access, kind, -1, 0) };
    if page == libc::MAP_FAILED {
        return ptr::from_ref(&SPARE_PAGE).cast_mut();
    }
    // SAFETY: the range is the mapping just made. A refusal leaves the fork handler to do the job.
    unsafe { libc::madvise(page, size, libc::MADV_WIPEONFORK) };
    page.cast()
}

extern "C" fn before_fork() {
    page().forks_under_way.fetch_add(1, SeqCst);
    await_zero(&page().holds);
}

extern "C" fn in_parent() {
    page().forks_under_way.fetch_sub(1, SeqCst);
}

extern "C" fn in_child() {
    let page = page();
    for word in [&page.number, &page.holds, &page.forks_under_way] {
        word.store(0, SeqCst);
    }
}

fn await_zero(count: &AtomicU64) {
    let deadline = Instant::now() + LONGEST_WAIT;
    while count.load(SeqCst) != 0 && Instant::now() < deadline {
        std::thread::sleep(Duration::from_micros(50));
    }
}

/// Names the process that made it; a copy inherited over a fork is no longer current.
#[derive(Clone, Copy)]
pub struct Process {
    /// Points into the page. In a child it reads zero, and later the child's own number.
    current_number: &'static AtomicU64,
    number: u64,
}

impl Process {
    pub fn current() -> Self {
        let current_number = &page().number;
        if current_number.load(SeqCst) == 0 {
            let _ = current_number.compare_exchange(0, LAST_NUMBER.fetch_add(1, SeqCst) + 1, SeqCst, SeqCst);
        }
        Self { current_number, number: current_number.load(SeqCst) }
    }

    #[inline(always)]
    pub fn is_current(&self) -> bool {
        self.current_number.load(Relaxed) == self.number
    }
}

/// While one lives, `fork` waits, though never longer than [`LONGEST_WAIT`].
pub struct ForkHold(());

/// Delays forks during a short call into other code that takes a process-wide lock. A child that was
/// forked in the middle would find that lock held for ever.
pub fn hold_forks() -> ForkHold {
    let page = page();
    let deadline = Instant::now() + LONGEST_WAIT;
    loop {
        page.holds.fetch_add(1, SeqCst);
        if page.forks_under_way.load(SeqCst) == 0 || Instant::now() >= deadline {
            return ForkHold(());
        }
        page.holds.fetch_sub(1, SeqCst);
        await_zero(&page.forks_under_way);
    }
}

impl Drop for ForkHold {
    fn drop(&mut self) {
        page().holds.fetch_sub(1, SeqCst);
    }
}
