//! Waiting for a draw without holding a thread, and the log's lines.

use std::ffi::{CString, c_char};
use std::ptr;
use std::time::Duration;

use super::generator::{generator, idgen_t};
use super::guard::{c_string, free, guard, guard_into, name_bytes, null};
use super::pick::in_shard;
use super::sequence::{idgen_seq_t, required, sequence};
use super::status::{IDGEN_OK, idgen_status};
use crate::error::{Error, Result};
use crate::pick::Pick;
use crate::sequence::{Ask, Queue, Reply};

/// Asks as `idgen_seq_next` does. The answer has `id`.
pub const IDGEN_ASK_NEXT: i32 = 1;
/// Asks as `idgen_seq_next_text` does. The answer has `text`.
pub const IDGEN_ASK_NEXT_TEXT: i32 = 2;
/// Asks as `idgen_seq_reserve` does, for `argument` IDs. The answer has the first in `id`, and
/// `count`.
pub const IDGEN_ASK_RESERVE: i32 = 3;
/// Asks as `idgen_seq_reserve_up_to` does, for at most `argument` IDs. The answer has the first in
/// `id`, and `count`.
pub const IDGEN_ASK_RESERVE_UP_TO: i32 = 4;
/// Asks as `idgen_seq_fill` does, for `argument` IDs, at most 100 million. The answer has `ids` and
/// `count`.
pub const IDGEN_ASK_FILL: i32 = 5;
/// Asks as `idgen_seq_advance` does, with `argument` as the floor.
pub const IDGEN_ASK_ADVANCE: i32 = 6;
/// Asks as `idgen_seq_next_in_shard` does. `argument` has `shards` in its upper 32 bits, and `shard` in
/// its lower. The answer has `id`.
pub const IDGEN_ASK_NEXT_IN_SHARD: i32 = 7;
/// Asks as `idgen_seq_next_text_in_shard` does, with the same `argument`. The answer has `text`.
pub const IDGEN_ASK_NEXT_TEXT_IN_SHARD: i32 = 8;
/// Asks as `idgen_seq_next_on` does. `argument` is the date, as in 20270330. The answer has `id`.
pub const IDGEN_ASK_NEXT_ON: i32 = 9;
/// Asks as `idgen_seq_next_text_on` does, with the same `argument`. The answer has `text`.
pub const IDGEN_ASK_NEXT_TEXT_ON: i32 = 10;

/// A log line's level: a fault is over.
pub const IDGEN_LEVEL_INFO: i32 = 1;
/// A log line's level: callers are served, but somebody should look.
pub const IDGEN_LEVEL_WARNING: i32 = 2;
/// A log line's level: callers will fail unless somebody acts.
pub const IDGEN_LEVEL_ERROR: i32 = 3;

/// Lets one thread wait for any number of draws, from any number of generators.
pub struct idgen_queue_t(Queue);

/// The answer to a request, or a line for the log. The caller frees it with `idgen_answer_free`.
/// Later versions may add fields at its end.
#[repr(C)]
pub struct idgen_answer {
    /// The tag that was given to `idgen_seq_ask` or `idgen_log_to`.
    pub tag: u64,
    /// `IDGEN_OK`, or the request's failure.
    pub status: idgen_status,
    /// An `IDGEN_LEVEL_` constant if this is a line for the log, and otherwise 0.
    pub level: i32,
    /// The ID, or the first of a reservation.
    pub id: i64,
    /// How many IDs a reservation or a fill has.
    pub count: i64,
    /// The IDs of a fill, and otherwise NULL.
    pub ids: *const i64,
    /// The ID's text, the failure's explanation or the log's line, and otherwise "".
    pub text: *const c_char,
}

/// An answer, followed by what its pointers point into.
#[repr(C)]
struct OwnedAnswer(idgen_answer, Vec<i64>, CString);

fn to_c(tag: u64, reply: Result<Reply>) -> *mut idgen_answer {
    let mut answer =
        idgen_answer { tag, status: IDGEN_OK, level: 0, id: 0, count: 0, ids: ptr::null(), text: ptr::null() };
    let (mut ids, mut text) = (Vec::new(), String::new());
    match reply {
        Ok(Reply::Id(id)) => answer.id = id,
        Ok(Reply::Text(drawn)) => text = drawn,
        Ok(Reply::Range(range)) => (answer.id, answer.count) = (*range.start(), range.end() - range.start() + 1),
        Ok(Reply::Ids(drawn)) => (answer.count, answer.ids, ids) = (drawn.len() as i64, drawn.as_ptr(), drawn),
        Ok(Reply::Advanced | Reply::Texts(_)) => {}
        Ok(Reply::LogLine(level, line)) => (answer.level, text) = (level as i32, line),
        Err(error) => (answer.status, text) = (error.kind() as idgen_status, error.message().to_owned()),
    }
    let mut owned = Box::new(OwnedAnswer(answer, ids, c_string(&text)));
    owned.0.text = owned.2.as_ptr();
    Box::into_raw(owned).cast()
}

fn to_ask(what: i32, argument: i64) -> Result<Ask> {
    let shard = || in_shard(argument as i32, (argument >> 32) as i32);
    let date = || Pick::date(&format!("{:04}-{:02}-{:02}", argument / 10_000, argument / 100 % 100, argument % 100));
    match what {
        IDGEN_ASK_NEXT => Ok(Ask::Next),
        IDGEN_ASK_NEXT_TEXT => Ok(Ask::NextText),
        IDGEN_ASK_RESERVE => Ok(Ask::Reserve(argument)),
        IDGEN_ASK_RESERVE_UP_TO => Ok(Ask::ReserveUpTo(argument)),
        IDGEN_ASK_FILL => Ok(Ask::Fill(argument)),
        IDGEN_ASK_ADVANCE => Ok(Ask::Advance(argument)),
        IDGEN_ASK_NEXT_IN_SHARD => shard().map(Ask::NextBy),
        IDGEN_ASK_NEXT_TEXT_IN_SHARD => shard().map(Ask::NextTextBy),
        IDGEN_ASK_NEXT_ON => date().map(Ask::NextBy),
        IDGEN_ASK_NEXT_TEXT_ON => date().map(Ask::NextTextBy),
        _ => Err(Error::invalid(format_args!("{what} is not an IDGEN_ASK_ constant"))),
    }
}

fn queue(q: Option<&idgen_queue_t>) -> Result<&Queue> {
    q.map(|q| &q.0).ok_or_else(|| null("queue"))
}

/// Makes a queue, which the caller owns and frees with `idgen_queue_free`. It starts no thread. In a
/// forked child it works, and has none of the parent's requests.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn idgen_queue_new(out: *mut *mut idgen_queue_t) -> idgen_status {
    // SAFETY: `out` is NULL or writable.
    unsafe { guard_into(out, || Ok(Box::into_raw(Box::new(idgen_queue_t(Queue::new()))))) }
}

/// Makes the call that `what`, an `IDGEN_ASK_` constant, stands for, and never waits. If that call
/// needs no wait, this stores its answer in `answer`, or fails as it does. Otherwise this stores NULL,
/// and one answer with `tag` comes from `idgen_queue_wait` within `timeout`, perhaps before this
/// returns. The request has the place in line that a thread would have, and cannot be withdrawn. It
/// is answered with `IDGEN_CLOSED` if its generator is closed or freed.
///
/// Also fails with: `IDGEN_INVALID` (an unknown `what`), or `IDGEN_CLOSED` (the queue is closed).
#[unsafe(no_mangle)]
pub unsafe extern "C" fn idgen_seq_ask(
    s: *mut idgen_seq_t,
    what: i32,
    argument: i64,
    q: *mut idgen_queue_t,
    tag: u64,
    answer: *mut *mut idgen_answer,
) -> idgen_status {
    // SAFETY: each pointer is NULL or what the header asks for.
    unsafe {
        guard_into(answer, || {
            let reply = queue(q.as_ref())?.ask(required(sequence(s))?, to_ask(what, argument)?, tag)?;
            Ok(reply.map_or(ptr::null_mut(), |reply| to_c(tag, Ok(reply))))
        })
    }
}

/// `idgen_seq_ask` for the named sequence; a NULL name means the default sequence. As with
/// `idgen_next`, a name that the store does not know takes none of the `max_sequences` places.
///
/// Also fails with: `IDGEN_INVALID` (a bad name) or `IDGEN_LIMIT`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn idgen_ask(
    g: *mut idgen_t,
    name: *const c_char,
    what: i32,
    argument: i64,
    q: *mut idgen_queue_t,
    tag: u64,
    answer: *mut *mut idgen_answer,
) -> idgen_status {
    // SAFETY: each pointer is NULL or what the header asks for.
    unsafe {
        guard_into(answer, || {
            let (queue, ask) = (queue(q.as_ref())?, to_ask(what, argument)?);
            let reply = generator(g.as_ref())?.ask_by_bytes(queue, name_bytes(name), ask, tag)?;
            Ok(reply.map_or(ptr::null_mut(), |reply| to_c(tag, Ok(reply))))
        })
    }
}

/// Stores the next answer in `answer`, or NULL if there is none within `timeout_ms`. A negative time
/// means no limit. Requests move on only inside this call, so some thread must make it for as long as
/// any is unanswered.
///
/// Fails with: `IDGEN_CLOSED` (the queue is closed), or `IDGEN_WOULD_BLOCK` (inside a listener,
/// unless `timeout_ms` is 0).
#[unsafe(no_mangle)]
pub unsafe extern "C" fn idgen_queue_wait(
    q: *mut idgen_queue_t,
    timeout_ms: i64,
    answer: *mut *mut idgen_answer,
) -> idgen_status {
    let timeout = u64::try_from(timeout_ms).ok().map(Duration::from_millis);
    // SAFETY: each pointer is NULL or what the header asks for.
    unsafe {
        guard_into(answer, || {
            Ok(queue(q.as_ref())?.wait(timeout)?.map_or(ptr::null_mut(), |answer| to_c(answer.tag, answer.reply)))
        })
    }
}

/// Frees an answer, with its `ids` and its `text`. NULL is fine.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn idgen_answer_free(answer: *mut idgen_answer) {
    // SAFETY: `answer` is NULL or came from `to_c`.
    unsafe { free(answer.cast::<OwnedAnswer>()) }
}

/// Sends the generator's log lines to `q` from now on, as answers with `tag`; a NULL `q` stops them.
/// There is one line for each change: leases start or stop failing, a store goes or returns, or a
/// range runs low. A queue keeps the latest 1,000 that nobody has collected. The queue and the
/// generator may be freed in either order. A forked child keeps this setting.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn idgen_log_to(g: *mut idgen_t, q: *mut idgen_queue_t, tag: u64) -> idgen_status {
    // SAFETY: each pointer is NULL or what the header asks for.
    guard(|| unsafe { generator(g.as_ref()).map(|generator| generator.log_to(q.as_ref().map(|q| (&q.0, tag)))) })
}

/// Gives up the requests that are unanswered, and wakes the threads that wait for the queue. Later
/// calls get `IDGEN_CLOSED`, and `q` still needs `idgen_queue_free`. NULL is fine.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn idgen_queue_close(q: *mut idgen_queue_t) {
    // SAFETY: `q` is NULL or a live queue.
    if let Some(q) = unsafe { q.as_ref() } {
        guard(|| {
            q.0.close();
            Ok(())
        });
    }
}

/// Closes and frees a queue. No other thread may be using it. NULL is fine.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn idgen_queue_free(q: *mut idgen_queue_t) {
    // SAFETY: `q` is NULL or came from `idgen_queue_new`.
    unsafe { free(q) }
}
