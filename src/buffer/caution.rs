//! Keeps retries from burning IDs, on every store.
//!
//! A claim that failed may have moved the mark all the same, and then its IDs are lost. No error is
//! trusted to say that it did not. Instead, the claim after a failure asks for no IDs, and so only
//! shows the mark:
//!
//! - If the mark has moved, the failed claim may be the cause, and the next one is much smaller.
//! - If it has not, the failed claim may still be on its way. The next one is as large, but ends
//!   where that one would, so that any number of late claims together take one lease.
//!
//! So a run of failures loses under three leases, and then at most one ID for each further try.

use crate::lease::Claim;

const SHRINK: u64 = 8;
/// Less than `SHRINK`, so that claims keep getting smaller even if the store loses only every second reply.
const GROW: u64 = 4;

/// The largest claim allowed. It falls after a claim whose IDs may have been lost, and rises with each success.
#[derive(Clone, Copy)]
pub struct Limit(pub u64);

impl Limit {
    pub const NONE: Self = Self(u64::MAX);

    pub fn after_losing(count: u64) -> Self {
        Self((count / SHRINK).max(1))
    }

    pub fn after_success(self) -> Self {
        Self(self.0.saturating_mul(GROW))
    }
}

pub struct Caution {
    stage: Stage,
    limit: Limit,
}

#[derive(Clone, Copy)]
enum Stage {
    Trusting,
    /// A claim for `count` IDs above `floor` failed, and the mark has not been seen since.
    InDoubt {
        floor: u64,
        count: u64,
    },
    /// The mark is still where it was before the claim that failed.
    MarkUnmoved,
}

impl Caution {
    pub const NONE: Self = Self { stage: Stage::Trusting, limit: Limit::NONE };

    /// Whether the mark must be read before IDs are claimed.
    pub fn is_in_doubt(&self) -> bool {
        matches!(self.stage, Stage::InDoubt { .. })
    }

    /// Shrinks the claim, and caps its end, as far as earlier failures require.
    pub fn restrain(&mut self, claim: &mut Claim<'_>) {
        if claim.count == 0 {
            return;
        }
        claim.count = claim.count.min(self.limit.0);
        claim.least = claim.least.min(claim.count);
        if let Stage::MarkUnmoved = self.stage {
            claim.max_id = claim.max_id.min(claim.floor.saturating_add(claim.count));
        }
    }

    pub fn note_failure(&mut self, claim: &Claim<'_>) {
        if claim.count > 0 {
            self.stage = Stage::InDoubt { floor: claim.floor, count: claim.count };
        }
    }

    pub fn note_mark(&mut self, mark: u64) {
        match self.stage {
            Stage::InDoubt { floor, .. } if mark <= floor => self.stage = Stage::MarkUnmoved,
            Stage::InDoubt { count, .. } => *self = Self { stage: Stage::Trusting, limit: Limit::after_losing(count) },
            Stage::Trusting | Stage::MarkUnmoved => {}
        }
    }

    pub fn note_success(&mut self, claim: &Claim<'_>) {
        if claim.count > 0 {
            *self = Self { stage: Stage::Trusting, limit: self.limit.after_success() };
        }
    }
}
