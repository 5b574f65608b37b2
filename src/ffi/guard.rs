//! What every export does about panics, NULLs and errors.
//!
//! A draw from the buffer skips the guard: it cannot panic, and the guard would cost more than the draw.

use std::cell::RefCell;
use std::ffi::{CStr, CString, c_char};

use super::status::{IDGEN_OK, idgen_status};
use crate::error::{Error, Result};
use crate::name::DEFAULT_SEQUENCE;
use crate::os::{self, panics};

thread_local! {
    static LAST_ERROR: RefCell<CString> = RefCell::default();
}

/// Runs `work` with panics caught and thread cancellation put off. A failure becomes a status, and
/// this thread's last error.
pub fn guard(work: impl FnOnce() -> Result<()>) -> idgen_status {
    os::without_cancellation(|| panics::contain_or(|| work().map_or_else(fail, |()| IDGEN_OK), fail))
}

#[cold]
fn fail(error: Error) -> idgen_status {
    let _ = LAST_ERROR.try_with(|last| last.replace(c_string(error.message())));
    error.kind() as idgen_status
}

/// Guards `work`, and stores what it gives in `out`. A NULL `out` is refused before any work.
///
/// `out` must be NULL or writable.
pub unsafe fn guard_into<T>(out: *mut T, work: impl FnOnce() -> Result<T>) -> idgen_status {
    guard(|| {
        if out.is_null() {
            return Err(null("output pointer"));
        }
        let value = work()?;
        // SAFETY: not NULL, so writable.
        unsafe { out.write(value) };
        Ok(())
    })
}

/// Frees what `Box::into_raw` gave. NULL is fine.
pub unsafe fn free<T>(handle: *mut T) {
    guard(|| {
        // SAFETY: the caller passes NULL or a box that it owns.
        drop((!handle.is_null()).then(|| unsafe { Box::from_raw(handle) }));
        Ok(())
    });
}

pub fn last_error() -> *const c_char {
    let gone = c"the message is lost, because this thread is exiting";
    LAST_ERROR.try_with(|last| last.borrow().as_ptr()).unwrap_or(gone.as_ptr())
}

pub fn null(argument: &str) -> Error {
    Error::invalid(format_args!("the {argument} is NULL"))
}

/// `name` must be NULL, which means the default sequence, or a C string.
#[inline(always)]
pub unsafe fn name_bytes<'a>(name: *const c_char) -> &'a [u8] {
    // SAFETY: not NULL, so a C string.
    if name.is_null() { DEFAULT_SEQUENCE.as_bytes() } else { unsafe { CStr::from_ptr(name) }.to_bytes() }
}

/// `text` must be NULL or a C string. Messages call it `what`.
pub unsafe fn utf8<'a>(text: *const c_char, what: &str) -> Result<&'a str> {
    if text.is_null() {
        return Err(null(what));
    }
    // SAFETY: not NULL, so a C string.
    let text = unsafe { CStr::from_ptr(text) };
    text.to_str().map_err(|error| Error::invalid(format_args!("the {what} must be UTF-8: {error}")))
}

pub fn c_string(text: &str) -> CString {
    CString::new(text.replace('\0', "\\0")).unwrap_or_default()
}
