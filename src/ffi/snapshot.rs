//! The calls around a snapshot of the process.

use super::generator::{generator, idgen_t};
use super::guard::guard;
use super::status::idgen_status;

/// Prepares for a snapshot of the process, whose copies would otherwise issue the same IDs. It drops
/// every buffered ID and connection, and keeps none until `idgen_resume`: each draw then visits the
/// store for its own IDs alone, and one that may not wait gets `IDGEN_WOULD_BLOCK`. Waits, for at
/// most `timeout`, for the claims that are under way. It may be repeated. A fork needs no call.
///
/// Fails with: `IDGEN_CLOSED`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn idgen_suspend(g: *mut idgen_t) -> idgen_status {
    // SAFETY: `g` is NULL or a live generator.
    guard(|| generator(unsafe { g.as_ref() })?.suspend())
}

/// Lets a suspended generator buffer IDs again, and does nothing to any other. Call it in each copy,
/// once that has been restored. A copy that never does is slow, but safe.
///
/// Fails with: `IDGEN_CLOSED`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn idgen_resume(g: *mut idgen_t) -> idgen_status {
    // SAFETY: `g` is NULL or a live generator.
    guard(|| generator(unsafe { g.as_ref() })?.resume())
}
