//! A named sequence: the calls on its handle, and what keeps its buffer filled.

mod call;
mod context;
mod cursor;
mod decode;
mod description;
mod draw;
mod extension;
pub mod lanes;
mod log;
mod periodic_check;
mod picking;
mod queue;
mod refill;
mod request;
mod upkeep;

use std::ops::RangeInclusive;
use std::sync::Arc;
use std::sync::atomic::AtomicU8;

pub use call::Call;
pub use context::Context;
pub use cursor::Cursor;
pub use decode::Decoded;
pub use description::Description;
pub use extension::{Source, Supply};
pub use log::Level;
pub use queue::{Answer, Queue};
pub use request::{Ask, Reply};

use crate::buffer::{AtomicU64, Buffer};
use crate::config::Profile;
use crate::error::{Error, Result};
use crate::os::PerProcess;
use crate::text::Printer;

/// A named sequence of one [`Generator`](crate::Generator). Clones are the same sequence, and any
/// number of threads may share one. Once the generator is closed or dropped, calls get `Closed`.
#[derive(Clone)]
pub struct Sequence(Arc<Shared>);

/// A forked child keeps all of this but the buffer, which it makes anew.
struct Shared {
    buffer: PerProcess<Buffer>,
    name: Box<str>,
    /// The end of the last lease.
    floor: AtomicU64,
    /// How many of the log's thresholds for a low range have been reported.
    range_warnings: AtomicU8,
    context: Arc<Context>,
    profile: Arc<Profile>,
    origin: Origin,
    printer: Option<Box<Printer>>,
}

/// Where a sequence's IDs come from.
pub(crate) enum Origin {
    /// They are the numbers in its buffer's leases.
    Buffer(Box<dyn Supply>),
    Source(Box<dyn Source>),
}

impl Sequence {
    pub(crate) fn new(context: Arc<Context>, name: &str, profile: Arc<Profile>, origin: Origin) -> Self {
        let printer = profile.text.as_ref().map(|text| Box::new(Printer::new(&profile, text, context.random())));
        let floor = AtomicU64::new(profile.share.start - 1);
        Self(Arc::new(Shared {
            buffer: PerProcess::default(),
            name: name.into(),
            floor,
            range_warnings: AtomicU8::new(0),
            context,
            profile,
            origin,
            printer,
        }))
    }

    /// The sequence's name.
    #[inline]
    pub fn name(&self) -> &str {
        &self.0.name
    }

    /// The next ID. Waits, for at most `timeout`, only when the buffers are empty.
    #[inline]
    pub fn next(&self) -> Result<i64> {
        self.take().or_else(|unfinished| self.finish_take(unfinished, true))
    }

    /// The next ID, or `WouldBlock` with a refill on its way. Never waits, and so never gives an ID
    /// of a sequence with `order=strict`.
    #[inline]
    pub fn try_next(&self) -> Result<i64> {
        self.take().or_else(|unfinished| self.finish_take(unfinished, false))
    }

    /// The next ID as text, by the sequence's `format`. Waits as [`Sequence::next`] does.
    pub fn next_text(&self) -> Result<String> {
        self.text_for(&Call::new(self, true))
    }

    /// Like [`Sequence::next_text`], but never waits, as [`Sequence::try_next`].
    pub fn try_next_text(&self) -> Result<String> {
        self.text_for(&Call::new(self, false))
    }

    /// Fills `ids` with new IDs, within one `timeout`. Unlike [`Sequence::reserve`] it works for
    /// every kind, so they need not be contiguous. After a failure, none of them may be used.
    pub fn fill(&self, ids: &mut [i64]) -> Result<()> {
        self.fill_for(&Call::new(self, true), ids)
    }

    /// The texts of `count` new IDs, leased together as by [`Sequence::fill`].
    pub fn texts(&self, count: usize) -> Result<Vec<String>> {
        self.texts_for(&Call::new(self, true), None, &mut room_for(count)?)
    }

    /// Takes `count` contiguous IDs, all or none. `Invalid` for a sequence whose IDs are not contiguous.
    pub fn reserve(&self, count: i64) -> Result<RangeInclusive<i64>> {
        self.reserve_for(&Call::new(self, true), count, count)
    }

    /// Like [`Sequence::reserve`], but gets `WouldBlock` instead of waiting. The refill that it
    /// starts is an ordinary one, so a count above the step may need `reserve` itself.
    pub fn try_reserve(&self, count: i64) -> Result<RangeInclusive<i64>> {
        self.reserve_for(&Call::new(self, false), count, count)
    }

    /// Takes from 1 to `most` contiguous IDs, and waits only when the buffers are empty. A sequence
    /// whose IDs are not contiguous gives one.
    pub fn reserve_up_to(&self, most: i64) -> Result<RangeInclusive<i64>> {
        self.reserve_up_to_for(&Call::new(self, true), most)
    }

    /// Raises the sequence so that this generator and every later lease issue only IDs above
    /// `floor`. Never lowers it, and creates it if need be. Buffered IDs are dropped on success.
    ///
    /// With `reset`, the floor is for the present period's `{n}`. A scrambled sequence has no order,
    /// and takes only a floor below its `start`.
    pub fn advance(&self, floor: i64) -> Result<()> {
        self.advance_for(&Call::new(self, true), floor)
    }

    /// A cursor for one thread that draws very many IDs.
    pub fn cursor(&self) -> Result<Cursor> {
        self.0.context.ensure_open()?;
        Ok(Cursor::new(self.clone()))
    }

    /// The most bytes in the text of one of its IDs.
    pub(crate) fn longest_text(&self) -> usize {
        self.printer().map_or_else(|| self.profile().leasing.max_id.ilog10() as usize + 1, Printer::longest)
    }

    pub(crate) fn context(&self) -> &Context {
        &self.0.context
    }

    pub(crate) fn profile(&self) -> &Profile {
        &self.0.profile
    }

    pub(crate) fn buffer(&self) -> &Buffer {
        self.0.buffer.get_or_make(|| Buffer::new(self))
    }

    fn printer(&self) -> Option<&Printer> {
        self.0.printer.as_deref()
    }

    #[inline(always)]
    fn source(&self) -> Option<&dyn Source> {
        if let Origin::Source(source) = &self.0.origin { Some(&**source) } else { None }
    }
}

fn room_for(count: usize) -> Result<Vec<i64>> {
    let mut ids = Vec::new();
    ids.try_reserve_exact(count).map_err(|_| Error::invalid(format_args!("there is no memory for {count} IDs")))?;
    ids.resize(count, 0);
    Ok(ids)
}

impl std::fmt::Debug for Sequence {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_tuple("Sequence").field(&self.name()).finish()
    }
}
