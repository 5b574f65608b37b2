//! A call that waits without a thread: what it asks for, and one step of it.

use std::ops::RangeInclusive;
use std::task::Waker;
use std::time::Instant;

use super::call::Progress;
use super::{Call, Level, Sequence, room_for};
use crate::error::{Error, ErrorKind, Result};
use crate::os::panics;
use crate::pick::Pick;

/// The library holds the IDs of a fill in its own memory, and this many take 800 MB.
const LARGEST_FILL: i64 = 100_000_000;

/// What a [`Queue`](crate::Queue) is asked for. Each stands for the call of [`Sequence`] with that name.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Ask {
    /// Gives [`Reply::Id`].
    Next,
    /// Gives [`Reply::Text`].
    NextText,
    /// Holds the count, and gives [`Reply::Range`].
    Reserve(i64),
    /// Holds the most, and gives [`Reply::Range`].
    ReserveUpTo(i64),
    /// Holds the count, which is at most 100 million, and gives [`Reply::Ids`].
    Fill(i64),
    /// Holds the floor, and gives [`Reply::Advanced`].
    Advance(i64),
    /// Gives [`Reply::Id`].
    NextBy(Pick),
    /// Gives [`Reply::Text`].
    NextTextBy(Pick),
    /// Holds the count, which is at most 100 million, and any pick. Gives [`Reply::Texts`].
    Texts(i64, Option<Pick>),
    /// Like [`Ask::Reserve`], but a counter may have an `increment`. Its IDs are then that far apart in the range.
    ReserveShare(i64),
}

/// What a request has got.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Reply {
    /// One ID.
    Id(i64),
    /// One ID as text.
    Text(String),
    /// Contiguous IDs.
    Range(RangeInclusive<i64>),
    /// IDs that need not be contiguous.
    Ids(Vec<i64>),
    /// IDs as text.
    Texts(Vec<String>),
    /// The floor has been raised.
    Advanced,
    /// Not for a request: a line for the host's log. See [`Generator::log_to`](crate::Generator::log_to).
    LogLine(Level, String),
}

pub enum Step {
    Done(Result<Reply>),
    /// The next step is due at this time, or when the request's waker is called.
    PausedUntil(Instant),
}

/// Called once when a request is over, with the kind of its error if it failed.
pub type AtEnd = Box<dyn FnOnce(&Sequence, Option<ErrorKind>) + Send>;

pub struct Request {
    sequence: Sequence,
    ask: Ask,
    ids: Vec<i64>,
    progress: Progress,
    at_end: Option<AtEnd>,
}

impl Request {
    pub fn new(sequence: &Sequence, ask: Ask, waker: Waker, at_end: Option<AtEnd>) -> Self {
        let progress = Progress::new(waker, Instant::now() + sequence.context().generator_settings.timeout);
        Self { sequence: sequence.clone(), ask, ids: Vec::new(), progress, at_end }
    }

    /// Goes as far as it can without waiting.
    pub fn step(&mut self) -> Step {
        let Self { sequence, ask, ids, progress, .. } = self;
        let call = &Call::without_a_thread(sequence, progress);
        let outcome = panics::contain(|| match *ask {
            Ask::Next => sequence.draw(call).map(|id| Reply::Id(id as i64)),
            Ask::NextText => sequence.text_for(call).map(Reply::Text),
            Ask::Reserve(count) => sequence.reserve_for(call, count, count).map(Reply::Range),
            Ask::ReserveShare(count) => match sequence.source().filter(|_| count >= 1) {
                Some(source) => source.reserve(call, count as u64).map(Reply::Range),
                None => sequence.reserve_for(call, count, count).map(Reply::Range),
            },
            Ask::ReserveUpTo(most) => sequence.reserve_up_to_for(call, most).map(Reply::Range),
            Ask::Fill(count) => {
                make_room(ids, count)?;
                sequence.fill_for(call, ids).map(|()| Reply::Ids(std::mem::take(ids)))
            }
            Ask::Advance(floor) => sequence.advance_for(call, floor).map(|()| Reply::Advanced),
            Ask::NextBy(pick) => sequence.picked_id(call, pick).map(Reply::Id),
            Ask::NextTextBy(pick) => sequence.picked_text(call, pick).map(Reply::Text),
            Ask::Texts(count, pick) => {
                make_room(ids, count)?;
                sequence.texts_for(call, pick, ids).map(Reply::Texts)
            }
        });
        if let Some(time) = progress.task.take_pause() {
            return Step::PausedUntil(time);
        }
        self.end(outcome.as_ref().err().map(Error::kind));
        Step::Done(outcome)
    }

    fn end(&mut self, failure: Option<ErrorKind>) {
        if let Some(at_end) = self.at_end.take() {
            at_end(&self.sequence, failure);
        }
    }
}

impl Drop for Request {
    /// Takes an abandoned request out of the buffer's line, by running it once more with a deadline that has passed.
    fn drop(&mut self) {
        if self.progress.task.is_in_line() {
            self.progress.deadline = Instant::now();
            self.step();
        }
        self.end(Some(ErrorKind::Closed));
    }
}

fn make_room(ids: &mut Vec<i64>, count: i64) -> Result<()> {
    if !(0..=LARGEST_FILL).contains(&count) {
        return Err(Error::invalid(format_args!("the count must be from 0 to {LARGEST_FILL}, not {count}")));
    }
    // A request that goes on after a pause has its room already.
    if ids.is_empty() {
        *ids = room_for(count as usize)?;
    }
    Ok(())
}
