//! Which stores are enough for a lease. This is the main difference between mirrors and a front store with a
//! ledger.

#[derive(Clone, Copy, PartialEq)]
pub enum Quorum {
    /// More than half of the stores.
    Majority,
    /// The last of the stores.
    Ledger,
}

impl Quorum {
    /// Whether the stores for which `takes_part` is true, out of `count`, are enough for a lease.
    pub fn is_met(self, count: usize, takes_part: impl Fn(usize) -> bool) -> bool {
        match self {
            Self::Majority => (0..count).filter(|&store| takes_part(store)).count() > count / 2,
            Self::Ledger => takes_part(count - 1),
        }
    }

    /// Whether they are enough to say that a name is new. A ledger alone is not, since it may have
    /// lost a name that its front store still has.
    pub fn can_tell_a_new_name(self, count: usize, takes_part: impl Fn(usize) -> bool) -> bool {
        match self {
            Self::Majority => self.is_met(count, takes_part),
            Self::Ledger => (0..count).all(takes_part),
        }
    }

    /// Whether the store counts towards the quorum. A front store does not.
    pub fn counts(self, count: usize, store: usize) -> bool {
        self == Self::Majority || store == count - 1
    }
}
