//! Detects a fork with one memory load, and delays forks while the library is in code that holds a global lock.
//!
//! Each process gives itself a number, and keeps it in a memory page of its own. State is stamped with that
//! number, so state whose stamp differs from the page was inherited from a parent. A `pthread_atfork` handler
//! zeroes the page in a child. The Linux kernel zeroes it even earlier, and also after forks that run no
//! handler. The portable build cannot rely on the kernel, so it compares process IDs as well.

use std::ptr;
use std::sync::atomic::Ordering::{Acquire, Relaxed, SeqCst};
use std::sync::atomic::{AtomicBool, AtomicPtr, AtomicU64};
use std::time::{Duration, Instant};

use super::linux_or_posix::{self, ProcessId};

/// The longest that a fork and a [`ForkHold`] wait for one another.
const LONGEST_WAIT: Duration = Duration::from_millis(100);

struct Page {
    /// This process's number, or zero until it is first asked for.
    number: AtomicU64,
    /// How many [`ForkHold`]s are alive.
    holds: AtomicU64,
    forks_under_way: AtomicU64,
}

/// Used if the kernel cannot wipe a page at a fork. Only the fork handler wipes this one.
static SPARE_PAGE: Page =
    Page { number: AtomicU64::new(0), holds: AtomicU64::new(0), forks_under_way: AtomicU64::new(0) };
static PAGE: AtomicPtr<Page> = AtomicPtr::new(ptr::null_mut());
static HAS_HANDLERS: AtomicBool = AtomicBool::new(false);
/// The last number given out. Unlike the page it survives a fork, so a child's number is above those
/// of all its ancestors.
static LAST_NUMBER: AtomicU64 = AtomicU64::new(0);

fn page() -> &'static Page {
    if !HAS_HANDLERS.load(Acquire) {
        // No lock is used, since a child could inherit it held. Racing threads each map a page, and one wins.
        let made = linux_or_posix::map_wiped_on_fork().unwrap_or(ptr::from_ref(&SPARE_PAGE).cast_mut());
        let _ = PAGE.compare_exchange(ptr::null_mut(), made, SeqCst, SeqCst);
        // The losers register the handlers too. Otherwise a loser could draw and fork before the winner has
        // done so.
        // SAFETY: the handlers touch only atomics, may run several times, and are never unloaded.
        unsafe { libc::pthread_atfork(Some(before_fork), Some(in_parent), Some(in_child)) };
        HAS_HANDLERS.store(true, SeqCst);
    }
    mapped_page()
}

/// [`page`] without the set-up. The fork handlers use it, since they must not call `pthread_atfork`.
fn mapped_page() -> &'static Page {
    // SAFETY: the pointer is set before there are handlers. The page is never unmapped, and all zeroes
    // is a valid `Page`.
    unsafe { &*PAGE.load(Acquire) }
}

extern "C" fn before_fork() {
    mapped_page().forks_under_way.fetch_add(1, SeqCst);
    await_zero(&mapped_page().holds);
}

extern "C" fn in_parent() {
    mapped_page().forks_under_way.fetch_sub(1, SeqCst);
}

extern "C" fn in_child() {
    let page = mapped_page();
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
    id: ProcessId,
}

impl Process {
    pub fn current() -> Self {
        let current_number = &page().number;
        if current_number.load(SeqCst) == 0 {
            let _ = current_number.compare_exchange(0, LAST_NUMBER.fetch_add(1, SeqCst) + 1, SeqCst, SeqCst);
        }
        Self { current_number, number: current_number.load(SeqCst), id: ProcessId::current() }
    }

    /// The atomic that holds this process's number. In a forked child it never holds the parent's number.
    pub fn word(&self) -> &'static AtomicU64 {
        self.current_number
    }

    #[inline(always)]
    pub fn is_current(&self) -> bool {
        self.current_number.load(Relaxed) == self.number && self.id.is_current()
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
