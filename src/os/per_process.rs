//! State that a forked child makes anew instead of inheriting.

use std::marker::PhantomData;
use std::ptr;
use std::sync::atomic::AtomicPtr;
use std::sync::atomic::Ordering::SeqCst;

use super::Process;

/// A lazily made value that belongs to one process. Every buffer, lock, socket and thread of the
/// library lives in one. A child never reads or drops the inherited value: its locks may be held,
/// and dropping a connection would end it for the parent too.
pub struct PerProcess<T> {
    owned: AtomicPtr<Owned<T>>,
    // Gives this type the `Send` and `Sync` bounds of `OnceLock`: one thread may make the value, and
    // another use or drop it.
    _owns: PhantomData<std::sync::OnceLock<T>>,
}

#[repr(C)]
struct Owned<T> {
    owner: Process,
    value: T,
}

impl<T> Default for PerProcess<T> {
    fn default() -> Self {
        Self { owned: AtomicPtr::new(ptr::null_mut()), _owns: PhantomData }
    }
}

impl<T> PerProcess<T> {
    /// The value, if this process has made one.
    #[inline(always)]
    pub fn get(&self) -> Option<&T> {
        self.if_ours(self.owned.load(SeqCst))
    }

    /// This process's value, made if need be. No lock is taken: racing threads may each call `make`,
    /// and one value is kept.
    #[inline]
    pub fn get_or_make(&self, make: impl Fn() -> T) -> &T {
        self.get().unwrap_or_else(|| self.make(make))
    }

    #[cold]
    fn make(&self, make: impl Fn() -> T) -> &T {
        loop {
            let seen = self.owned.load(SeqCst);
            if let Some(value) = self.if_ours(seen) {
                return value;
            }
            let made = Box::into_raw(Box::new(Owned { owner: Process::current(), value: make() }));
            if self.owned.compare_exchange(seen, made, SeqCst, SeqCst).is_err() {
                // SAFETY: `made` came from a box and was never shared.
                drop(unsafe { Box::from_raw(made) });
            }
        }
    }

    #[inline(always)]
    fn if_ours(&self, owned: *mut Owned<T>) -> Option<&T> {
        // SAFETY: a pointer that was stored in `self` is freed by `drop` alone.
        let owned = unsafe { owned.as_ref() }?;
        owned.owner.is_current().then_some(&owned.value)
    }
}

impl<T> Drop for PerProcess<T> {
    fn drop(&mut self) {
        if self.get().is_some() {
            // SAFETY: the pointer came from a box, and `&mut self` means that nobody borrows it.
            drop(unsafe { Box::from_raw(*self.owned.get_mut()) });
        }
    }
}
