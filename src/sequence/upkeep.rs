//! What the generator and the periodic check do to a sequence, whatever its kind.

use super::Sequence;
use crate::buffer::Buffer;
use crate::observe::SequenceStats;

impl Sequence {
    pub(crate) fn discard(&self) {
        self.source().inspect(|source| source.discard(self));
        self.for_each_buffer(Buffer::discard);
    }

    /// The context must already say that it is closed.
    pub(crate) fn close(&self) {
        self.source().inspect(|source| source.discard(self));
        self.for_each_buffer(Buffer::close);
    }

    /// Stops prefetching and retrying until the next draw.
    pub(crate) fn rest(&self) {
        self.for_each_buffer(|buffer, _| buffer.rest());
    }

    /// None if this process has not used the sequence.
    pub(crate) fn stats(&self) -> Option<SequenceStats> {
        let stats = match self.source() {
            Some(source) => source.stats(self)?,
            None => self.0.buffer.get()?.stats(self),
        };
        Some(SequenceStats { kind: self.profile().kind.name(), ..stats })
    }

    /// Has [`Sequence::check`] called periodically, until it returns false.
    pub(crate) fn watch(&self) {
        self.context().periodic_check.watch(self.context(), [self.clone()]);
    }

    pub(super) fn check(&self) -> bool {
        self.source().map_or_else(|| self.buffer().check(self), |source| source.check(self))
    }

    /// Visits the buffers that this process has made. One that is made meanwhile starts out empty.
    fn for_each_buffer(&self, visit: impl Fn(&Buffer, &Sequence)) {
        for counter in self.source().map_or_else(|| vec![self.clone()], |source| source.counters()) {
            counter.0.buffer.get().inspect(|buffer| visit(buffer, &counter));
        }
    }
}
