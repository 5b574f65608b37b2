//! Claims and leases: why no two processes get the same ID.
//!
//! A store keeps one mark per name, the last ID leased, and changes it by one atomic step that can
//! only raise it:
//!
//! ```text
//! start = max(mark, floor)
//! mark  = min(start + count, max_id)      if start + least <= max_id
//!         start                           otherwise
//! ```
//!
//! The claimant owns `(start, mark]`. Each claim starts at or above the mark that the one before
//! it left, so no two leases overlap. A claim whose outcome is unknown is abandoned, which leaves
//! a gap and never a duplicate. `buffer/segment.rs` has the other half: why no two threads do.

use crate::error::{Error, ErrorKind, Result};

/// The largest ID of any sequence, 2^63-1.
pub const MAX_ID: u64 = i64::MAX as u64;

/// A request to raise a sequence's mark.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Claim<'a> {
    /// The sequence.
    pub name: &'a str,
    /// The lease starts no lower than this.
    pub floor: u64,
    /// How many IDs to lease. Zero only raises the mark to `floor`.
    pub count: u64,
    /// If fewer IDs than this are left up to `max_id`, none is leased. At least 1. It keeps a
    /// reservation that does not fit from using up what is left.
    pub least: u64,
    /// The lease ends no higher than this.
    pub max_id: u64,
    /// Whether a missing mark counts as 0. If not, the claim fails with `UnknownSequence`.
    pub create: bool,
    /// Whether the claim before this one failed. A store may then check that the failed claim is not still
    /// running.
    pub retry: bool,
    /// Of the lease, only IDs with `(id - offset) % increment == 0` will be issued. It does not change
    /// the lease, but a store whose rows have such a rule of their own checks that the two agree.
    pub increment: u64,
    /// See `increment`.
    pub offset: u64,
    /// What the mark is for. A store that only does what [`Claim::lease_from`] says may ignore it.
    pub role: Role,
    /// How many bytes longer the names of the sequence's later marks may be. A store that limits the length of
    /// names should refuse to create this mark unless those would fit too.
    pub spare_name_bytes: usize,
    /// Whether a gap in the IDs is worse than a wait, as it is with `order=strict`.
    pub avoids_gaps: bool,
    /// Whether this process leases so often that it should let other nodes' earlier claims finish first.
    pub gives_way: bool,
}

/// What a mark is for. With it, a store never has to parse a mark's name.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Role {
    /// The mark that has a sequence's own name. Other programs may lease from it too.
    Sequence,
    /// The same mark, while a kind takes the name over from a plain counter. The kind *seals* the mark: it
    /// raises it to [`MAX_ID`], so that no plain counter can lease from it again.
    ///
    /// With several stores, each gets the claim separately. The answer is the highest mark that is not sealed,
    /// or `MAX_ID` if all are.
    Seal,
    /// An extra mark that a kind keeps, such as the counter of one period. Only this library reads it.
    Own,
    /// An extra mark that holds a fingerprint: a number that stands for the sequence's settings. It is written
    /// once, and is never raised to another fingerprint.
    Fingerprint,
}

impl Role {
    /// Whether the mark is one that only this library reads.
    pub fn is_own(self) -> bool {
        matches!(self, Self::Own | Self::Fingerprint)
    }

    /// Whether `mark` may be a seal, for a mark with this role. A seal must never be copied to another store,
    /// because the mark that it would replace there may be the only record of the last plain ID.
    pub(crate) fn is_sealed_at(self, mark: u64) -> bool {
        !self.is_own() && mark == MAX_ID
    }
}

impl<'a> Claim<'a> {
    /// A first claim that may create the sequence and may reach [`MAX_ID`].
    pub fn new(name: &'a str, floor: u64, count: u64) -> Self {
        Self {
            name,
            floor,
            count,
            least: 1,
            max_id: MAX_ID,
            create: true,
            retry: false,
            increment: 1,
            offset: 1,
            role: Role::Sequence,
            spare_name_bytes: 0,
            avoids_gaps: false,
            gives_way: false,
        }
    }

    /// A claim that leases and creates nothing. It gives the mark, and fails where a draw would.
    pub fn read(name: &'a str) -> Self {
        Self { create: false, ..Self::new(name, 0, 0) }
    }

    /// The same claim, on a mark that has this role.
    #[must_use]
    pub fn with_role(self, role: Role) -> Self {
        Self { role, ..self }
    }

    /// A [`Claim::read`] of the same mark.
    pub(crate) fn as_read(&self) -> Self {
        Self::read(self.name).with_role(self.role)
    }

    /// What this claim gets from a store that holds `mark`. The store must then hold the lease's
    /// `end`, and report its `start`.
    pub fn lease_from(&self, mark: u64) -> Lease {
        let start = mark.max(self.floor);
        let fits = start < self.first_start_that_fails();
        Lease { start, end: if fits { start.saturating_add(self.count).min(self.max_id) } else { start } }
    }

    /// The lease for a store that answered `start`. Fails if `start` is out of range: one below the floor would
    /// make this process repeat its own IDs.
    pub(crate) fn checked_lease(&self, start: u64) -> Result<Lease> {
        if (self.floor..=MAX_ID).contains(&start) {
            return Ok(self.lease_from(start));
        }
        let message = format!("the store started a lease at {start}, outside {} to {MAX_ID}", self.floor);
        Err(Error::new(ErrorKind::Corrupt, message))
    }

    /// The lowest start that leaves fewer than `least` IDs up to `max_id`.
    pub(crate) fn first_start_that_fails(&self) -> u64 {
        self.max_id.saturating_add(1).saturating_sub(self.least.max(1))
    }
}

/// The IDs above `start`, up to and including `end`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Lease {
    /// The last ID that is not part of the lease.
    pub start: u64,
    /// The last ID of the lease, and the new mark.
    pub end: u64,
}

impl Lease {
    /// How many IDs it holds.
    pub fn len(&self) -> u64 {
        self.end - self.start
    }

    /// Whether it holds none.
    pub fn is_empty(&self) -> bool {
        self.end == self.start
    }
}
