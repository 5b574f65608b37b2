//! Which stores take part in a claim, whether they are enough, and what the caller is told if not.

use super::quorum::Quorum;
use crate::error::{Error, ErrorKind, Result, Scope};

#[derive(Clone)]
pub struct Participants {
    pub quorum: Quorum,
    /// For each store, the error that keeps it out of the rest of this claim, or `None` if it takes part.
    pub absent: Vec<Option<Error>>,
}

impl Participants {
    pub fn takes_part(&self, store: usize) -> bool {
        self.absent[store].is_none()
    }

    /// Drops `store` from the claim. Fails if the error must end the claim, however many other stores answer.
    pub fn note_failure(&mut self, store: usize, error: Error) -> Result<()> {
        // A corrupt mark in the front store may have been the only record of leases that the ledger has lost,
        // so it is not safe to go on without it. Mirrors can go on, since they still have a majority.
        if error.kind() == ErrorKind::Corrupt && self.quorum == Quorum::Ledger {
            return Err(error);
        }
        self.absent[store] = Some(error);
        Ok(())
    }

    pub fn first_failure(&self) -> Option<&Error> {
        self.absent.iter().flatten().next()
    }

    pub fn are_enough(&self, stores: impl Fn(usize) -> bool) -> bool {
        self.quorum.is_met(self.absent.len(), stores)
    }

    pub fn has_enough(&self) -> bool {
        self.are_enough(|store| self.takes_part(store))
    }

    pub fn require_enough(&self) -> Result<()> {
        if self.has_enough() { Ok(()) } else { Err(self.too_few()) }
    }

    pub fn can_tell_a_new_name(&self) -> bool {
        self.quorum.can_tell_a_new_name(self.absent.len(), |store| self.takes_part(store))
    }

    /// Whether there would be enough stores if the failures that are `excused` went away.
    fn would_be_enough_but_for(&self, excused: impl Fn(&Error) -> bool) -> bool {
        self.are_enough(|store| self.absent[store].as_ref().is_none_or(&excused))
    }

    /// The error for a claim that has too few stores. Its kind and scope come from the mildest failures whose
    /// end would leave enough stores.
    ///
    /// Say one of three stores refuses the login and another has a locked row. The claim could succeed once the
    /// row is unlocked, so the error is `Unavailable`, with the scope `Name`.
    fn too_few(&self) -> Error {
        let count = self.absent.len();
        let counted = (0..count).filter(|&store| self.quorum.counts(count, store));
        let failures: Vec<&Error> = counted.filter_map(|store| self.absent[store].as_ref()).collect();
        if let [only] = failures[..] {
            return only.clone();
        }
        let is_transient = |error: &Error| error.kind() == ErrorKind::Unavailable;
        let permanent = failures.iter().find(|error| !is_transient(error));
        let permanent = permanent.filter(|_| !self.would_be_enough_but_for(is_transient));
        let scope = if self.would_be_enough_but_for(|error| error.scope() == Scope::Name) {
            Scope::Name
        } else if self.would_be_enough_but_for(|error| error.scope() != Scope::Store) {
            Scope::Connection
        } else {
            Scope::Store
        };
        let causes = failures.iter().map(|error| error.cause()).collect::<Vec<_>>().join("; ");
        let cause =
            format!("a lease needs {} of {count} stores, but {} failed: {causes}", count / 2 + 1, failures.len());
        let error = match permanent {
            Some(error) => Error::new(error.kind(), cause),
            None if self.would_be_enough_but_for(Error::is_crowded) => Error::crowded(cause),
            None => Error::unavailable(cause),
        };
        match failures.iter().find_map(|error| error.fix()) {
            Some(fix) => error.with_scope(scope).with_fix(fix),
            None => error.with_scope(scope),
        }
    }
}
