//! Events, as C sees them.

use std::ffi::{c_char, c_void};
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::SeqCst;

use super::generator::{generator, idgen_t};
use super::guard::{c_string, guard};
use super::status::{IDGEN_OK, idgen_status};
use crate::executor::{Listen, Listener};
use crate::observe::Event;

/// An event's type: a request to the store for IDs that a caller waits for.
pub const IDGEN_EVENT_REFILL: i32 = 1;
/// An event's type: a request to the store for IDs ahead of need.
pub const IDGEN_EVENT_PREFETCH: i32 = 2;
/// An event's type: the periodic check of every sequence in use.
pub const IDGEN_EVENT_CHECK: i32 = 3;

/// An event's phase: it has left the queue.
pub const IDGEN_PHASE_BEFORE: i32 = 0;
/// An event's phase: its work is over, however it ended.
pub const IDGEN_PHASE_AFTER: i32 = 1;

/// One event. It and its strings are borrowed for the length of the listener's call.
#[repr(C)]
pub struct idgen_event {
    /// The size of this struct. Later versions may add fields at its end.
    pub size: usize,
    /// An `IDGEN_EVENT_` constant. Later versions may add types.
    pub r#type: i32,
    /// An `IDGEN_PHASE_` constant.
    pub phase: i32,
    /// The sequence, or "" if the event is not about one.
    pub name: *const c_char,
    /// Rises in order of submission; the same before and after.
    pub number: u64,
    /// How long the event was queued.
    pub queued_ns: u64,
    /// How long the work took; 0 before it.
    pub duration_ns: u64,
    /// The outcome; `IDGEN_OK` before the work.
    pub status: idgen_status,
    /// Why the work failed. With `IDGEN_OK`: a fault that it got past, such as a front store that is
    /// down while its ledger is up, or "".
    pub message: *const c_char,
}

/// Called before and after each event, on the library's threads (several at once) and outside its
/// locks. It holds the event up, so it should be quick, and it must return normally. A call from
/// inside it that would wait gets `IDGEN_WOULD_BLOCK`.
pub type idgen_listener = Option<unsafe extern "C" fn(event: *const idgen_event, user: *mut c_void)>;

/// Sets the listener, or removes it if `listener` is NULL. Once this or `idgen_free` returns, the
/// old listener is not running and never runs again; both wait for as long as it takes to return.
/// The caller owns `user`, and must keep it valid until then. Removing works after `idgen_close`
/// too, since a stalled event may end later. A forked child keeps the listener.
///
/// Fails with: `IDGEN_WOULD_BLOCK` (inside a listener), or `IDGEN_CLOSED` (unless `listener` is
/// NULL). The old listener then stays.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn idgen_set_listener(
    g: *mut idgen_t,
    listener: idgen_listener,
    user: *mut c_void,
) -> idgen_status {
    // SAFETY: the same contract, with nothing to release.
    unsafe { idgen_set_owned_listener(g, listener, user, None) }
}

/// Frees a listener's `user`. It runs outside the library's locks, and must return normally.
pub type idgen_release = Option<unsafe extern "C" fn(user: *mut c_void)>;

/// Like `idgen_set_listener`, with the same failures, but the library owns `user`, even if the call
/// fails. It calls `release(user)` once, unless `release` is NULL, when the listener is not running
/// and never runs again:
///
/// - inside this call, if it fails or `listener` is NULL;
/// - otherwise inside the call that replaces or removes the listener, or inside `idgen_free`, on
///   the thread that makes that call. `idgen_close` and the process's exit release nothing;
/// - if the listener frees its own generator, on the listener's thread once it has returned.
///
/// A forked child releases its own copy of `user` in the same way. If the listener was running at
/// the fork, that call never returns in the child, whose copy is as the call had left it by then.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn idgen_set_owned_listener(
    g: *mut idgen_t,
    listener: idgen_listener,
    user: *mut c_void,
    release: idgen_release,
) -> idgen_status {
    // Every path drops this inside the guard, so `release` can neither be cancelled nor overwrite
    // this call's error message.
    let user = OwnedUser { address: user.expose_provenance(), release, is_released: AtomicBool::new(false) };
    let adapt = |function| -> Listener { Box::new(HostListener { function, user }) };
    // SAFETY: `g` is NULL or a live generator.
    guard(|| generator(unsafe { g.as_ref() })?.replace_listener(listener.map(adapt)))
}

/// A C function with its `user`.
struct HostListener {
    function: unsafe extern "C" fn(*const idgen_event, *mut c_void),
    user: OwnedUser,
}

impl Listen for HostListener {
    fn on_event(&self, event: &Event<'_>) {
        let name = c_string(event.name);
        let message = c_string(event.error.or(event.warning).map_or("", |error| error.message()));
        let event = idgen_event {
            size: size_of::<idgen_event>(),
            r#type: event.event_type as i32,
            phase: event.phase as i32,
            name: name.as_ptr(),
            number: event.number,
            queued_ns: event.queued.as_nanos() as u64,
            duration_ns: event.duration.as_nanos() as u64,
            status: event.error.map_or(IDGEN_OK, |error| error.kind() as idgen_status),
            message: message.as_ptr(),
        };
        // SAFETY: the host keeps its function and `user` valid until the release, after which no event comes.
        unsafe { (self.function)(&event, self.user.pointer()) }
    }

    fn release(&self) {
        self.user.release_once();
    }
}

/// The host's `user`, which is released when this is dropped at the latest.
struct OwnedUser {
    /// Not a pointer, since the library's threads share it.
    address: usize,
    release: idgen_release,
    is_released: AtomicBool,
}

impl OwnedUser {
    fn pointer(&self) -> *mut c_void {
        std::ptr::with_exposed_provenance_mut(self.address)
    }

    fn release_once(&self) {
        if let Some(release) = self.release
            && !self.is_released.swap(true, SeqCst)
        {
            // SAFETY: the host gave this function for this pointer, and no call of the listener is left.
            unsafe { release(self.pointer()) }
        }
    }
}

impl Drop for OwnedUser {
    fn drop(&mut self) {
        self.release_once();
    }
}
