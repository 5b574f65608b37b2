//! The assertions that uniqueness rests on are there in release builds, and fire before an ID is issued.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::Ordering::SeqCst;

use idgen::internals::{Buffer, ManualOwner, Owner, SequenceSettings};

#[test]
fn a_lease_below_what_the_process_has_leased_is_never_issued() {
    let owner = ManualOwner::new(SequenceSettings::default(), || {});
    let buffer = Buffer::new(&owner);
    let draw = || buffer.take().or_else(|unfinished| buffer.finish_take(&owner, unfinished, None));
    assert!(draw().is_err());
    // Stands for a bug that lets a second claim of the sequence overtake this one.
    let overtaken = |_: &idgen::Claim<'_>| Ok(owner.floor().swap(500, SeqCst));
    assert!(catch_unwind(AssertUnwindSafe(|| buffer.refill(&owner, overtaken))).is_err());
    assert!(draw().is_err());
}
