//! Counting through a private block of IDs.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use super::{Call, Sequence};
use crate::buffer::AtomicU64;
use crate::error::Result;
use crate::os::Process;

/// Blocks double from 1 up to this, so that a cursor that is soon dropped wastes few IDs.
const LARGEST_BLOCK: u64 = 16_384;

/// Draws from a sequence with no shared write. Its IDs increase, but interleave with those of other
/// threads in any order. A fork, `discard`, `advance` or `close` voids the block that it holds.
/// On a sequence whose IDs are not contiguous it holds none, and draws as the sequence does.
// Every draw writes to it, so it has a pair of cache lines to itself. Otherwise the allocator may put it beside
// another thread's cursor, or beside the generation counter, which all cursors read.
#[repr(align(128))]
pub struct Cursor {
    last: u64,
    end: u64,
    process: Process,
    generation_of_block: u64,
    generation: Arc<AtomicU64>,
    block_size: u64,
    next_block_size: u64,
    sequence: Sequence,
}

impl Cursor {
    pub(crate) fn new(sequence: Sequence) -> Self {
        let generation =
            sequence.source().map_or_else(|| sequence.buffer().epoch().clone(), |_| Arc::new(AtomicU64::new(0)));
        let generation_of_block = generation.load(Relaxed);
        Self {
            last: 0,
            end: 0,
            process: Process::current(),
            generation_of_block,
            generation,
            block_size: 0,
            next_block_size: 1,
            sequence,
        }
    }

    /// The next ID. Waits, for at most `timeout`, only when the sequence's buffers are empty.
    #[inline]
    #[expect(clippy::should_implement_trait, reason = "an iterator would hide the errors")]
    pub fn next(&mut self) -> Result<i64> {
        self.take().map_or_else(|| self.take_block(), Ok)
    }

    #[inline(always)]
    pub(crate) fn take(&mut self) -> Option<i64> {
        if self.last < self.end && self.block_is_good() {
            self.last += 1;
            return Some(self.last as i64);
        }
        None
    }

    #[inline(always)]
    fn block_is_good(&self) -> bool {
        self.process.is_current() && self.generation.load(Relaxed) == self.generation_of_block
    }

    #[cold]
    pub(crate) fn take_block(&mut self) -> Result<i64> {
        if self.sequence.source().is_some() {
            return self.sequence.next();
        }
        if !self.block_is_good() {
            *self = Self::new(self.sequence.clone());
        }
        let (sequence, spent) = (&self.sequence, std::mem::take(&mut self.block_size));
        let taken =
            sequence.buffer().take_block(sequence, spent, self.next_block_size, Call::new(sequence, true).wait());
        let (block, generation) = taken.map_err(|error| sequence.with_name(error))?;
        (self.last, self.end, self.generation_of_block) = (block.start + 1, block.end, generation);
        self.block_size = block.len();
        self.next_block_size = (self.next_block_size + block.len()).min(LARGEST_BLOCK);
        Ok(self.last as i64)
    }
}

impl std::fmt::Debug for Cursor {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_tuple("Cursor").field(&self.sequence.name()).finish()
    }
}
