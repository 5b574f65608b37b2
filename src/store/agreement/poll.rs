//! Asks the stores on behalf of one claim: who takes part, how long each may take, and what the
//! caller is told when too few answer.

use std::ops::Range;
use std::time::{Duration, Instant};

use super::member::{Member, will_take_the_mark_later};
use super::quorum::Quorum;
use crate::error::{Error, ErrorKind, Result, Scope};
use crate::lease::{Claim, Lease};
use crate::name::split_mark;
use crate::store::{Grant, unknown_sequence};

pub struct Poll<'a> {
    members: &'a [Member],
    quorum: Quorum,
    deadline: Instant,
    /// A quarter of the claim's time.
    share: Duration,
    /// For each store that takes no further part in this claim, why.
    absent: Vec<Option<Error>>,
    /// For each store, the range that it last granted to this claim, in a round that was lost.
    granted: Vec<Lease>,
    /// A new period or slot of a sequence must not fail for want of the front store.
    is_own_mark: bool,
    warning: Option<Error>,
}

pub enum Answer {
    Start(u64),
    /// It has no mark under the name, and was told to create none.
    Lacks,
    Absent,
}

impl<'a> Poll<'a> {
    pub fn of_all_stores(members: &'a [Member], quorum: Quorum, deadline: Instant) -> Self {
        let share = deadline.saturating_duration_since(Instant::now()) / 4;
        // A silent store is given up on just before the caller gives up, who can then be told its name.
        let deadline = deadline - share / 8;
        let (absent, granted) = (vec![None; members.len()], vec![Lease::default(); members.len()]);
        Self { members, quorum, deadline, share, absent, granted, is_own_mark: false, warning: None }
    }

    /// Skips the stores that are known to be down. If the rest are too few, it first sees whether
    /// enough are back, because a proposal that cannot win only burns IDs.
    pub fn of_stores_that_are_up(members: &'a [Member], quorum: Quorum, name: &str, deadline: Instant) -> Result<Self> {
        let absent = members.iter().map(Member::why_down).collect();
        let mut poll = Self {
            absent,
            is_own_mark: split_mark(name).1.is_some(),
            ..Self::of_all_stores(members, quorum, deadline)
        };
        for store in poll.stores() {
            if !poll.has_enough() && !poll.takes_part(store) && quorum.counts(members.len(), store) {
                let read = members[store].grant(&Claim::read(name), poll.deadline_for_a_down_store(store));
                poll.absent[store] = read.err().filter(|error| error.kind() != ErrorKind::UnknownSequence);
            }
        }
        poll.require_enough().map(|()| poll)
    }

    pub fn stores(&self) -> Range<usize> {
        0..self.members.len()
    }

    pub fn probe(&mut self, store: usize) -> Result<()> {
        let outcome = self.members[store].probe(self.deadline_for(store));
        self.absent[store] = outcome.clone().err();
        outcome
    }

    /// Fails only if the claim cannot go on without this store.
    pub fn ask(&mut self, store: usize, claim: &Claim<'_>) -> Result<Answer> {
        if !self.takes_part(store) {
            return Ok(Answer::Absent);
        }
        match self.members[store].grant(claim, self.deadline_for(store)) {
            Ok(Grant { start, warning, .. }) => {
                self.warning = self.warning.take().or(warning);
                Ok(Answer::Start(start))
            }
            Err(error) if error.kind() == ErrorKind::UnknownSequence && !claim.create => Ok(Answer::Lacks),
            // What the front store held before it was damaged may have been the only record of
            // leases that the ledger has lost. Mirrors have a majority to go by.
            Err(error) if error.kind() == ErrorKind::Corrupt && self.quorum == Quorum::Ledger => Err(error),
            Err(error) => {
                self.absent[store] = Some(error);
                self.require_enough().map(|()| Answer::Absent)
            }
        }
    }

    pub fn read(&mut self, store: usize, name: &str) -> Result<Option<u64>> {
        Ok(match self.ask(store, &Claim::read(name))? {
            Answer::Start(mark) => Some(mark),
            Answer::Lacks | Answer::Absent => None,
        })
    }

    pub fn note_granted(&mut self, store: usize, range: Lease) {
        self.granted[store] = range;
    }

    /// What `store` has yet to grant of `lease`. A store that was behind may have granted the first
    /// part as the end of its own proposal, and asking for only the rest keeps that from being burnt.
    pub fn yet_to_grant(&self, store: usize, lease: Lease) -> Lease {
        let so_far = self.granted[store];
        let has_begun = (so_far.start..so_far.end).contains(&lease.start);
        if has_begun { Lease { start: so_far.end.min(lease.end), ..lease } } else { lease }
    }

    pub fn member(&self, store: usize) -> &Member {
        &self.members[store]
    }

    pub fn time_left(&self) -> Duration {
        self.deadline.saturating_duration_since(Instant::now())
    }

    /// Notes which stores have missed the lease, and warns of the first.
    pub fn into_grant(self, name: &str, lease: Lease) -> Grant {
        assert!(self.has_enough(), "too few stores granted a lease");
        for (member, why) in self.members.iter().zip(&self.absent) {
            if why.as_ref().is_some_and(will_take_the_mark_later) {
                member.note_missed(name, lease.end);
            }
        }
        Grant::new(lease.start, self.absent.into_iter().flatten().next().or(self.warning))
    }

    pub fn can_tell_a_new_name(&self) -> bool {
        self.is_own_mark || self.quorum.can_tell_a_new_name(self.members.len(), |store| self.takes_part(store))
    }

    pub fn nobody_has_the_name(&self) -> Error {
        let Some(cause) = self.absent.iter().flatten().next().filter(|_| !self.can_tell_a_new_name()) else {
            return unknown_sequence();
        };
        self.members.iter().for_each(Member::ask_again_soon);
        let doubt = cause.clone().at("the ledger lacks this sequence, and the front store cannot say if it is new");
        if cause.scope() == Scope::Name { doubt } else { Error::unavailable(doubt).with_scope(Scope::Name) }
    }

    pub fn require_enough(&self) -> Result<()> {
        if self.has_enough() { Ok(()) } else { Err(self.too_few()) }
    }

    pub fn all_answered_within(&self, time: Duration) -> bool {
        self.stores().all(|store| !self.takes_part(store) || self.members[store].answered_within(time))
    }

    pub fn takes_part(&self, store: usize) -> bool {
        self.absent[store].is_none()
    }

    fn has_enough(&self) -> bool {
        self.would_be_enough_but_for(|_| false)
    }

    /// Whether there would be enough stores if the failures that are `excused` went away.
    fn would_be_enough_but_for(&self, excused: impl Fn(&Error) -> bool) -> bool {
        self.quorum.is_met(self.members.len(), |store| self.absent[store].as_ref().is_none_or(&excused))
    }

    /// Each of several may be the one that is back, so none gets more than its share.
    fn deadline_for_a_down_store(&self, store: usize) -> Instant {
        let is_needed = !self.quorum.is_met(self.members.len(), |other| other != store);
        if is_needed { self.deadline } else { self.deadline.min(Instant::now() + self.share) }
    }

    /// A silent store must leave the others time. One that only stands in for an absent store gets
    /// half, so that there is time to find that one back.
    fn deadline_for(&self, store: usize) -> Instant {
        let count = self.members.len();
        if !self.quorum.is_met(count, |other| other != store) {
            return self.deadline;
        }
        let is_spare = self.quorum.is_met(count, |other| other != store && self.takes_part(other));
        self.deadline.min(Instant::now() + self.share * if is_spare { 1 } else { 2 })
    }

    /// The error is as mild, in kind and in scope, as the mildest way back to enough stores.
    fn too_few(&self) -> Error {
        let count = self.members.len();
        let counted = self.stores().filter(|&store| self.quorum.counts(count, store));
        let failures: Vec<&Error> = counted.filter_map(|store| self.absent[store].as_ref()).collect();
        if let [only] = failures[..] {
            return only.clone();
        }
        let is_passing = |error: &Error| error.kind() == ErrorKind::Unavailable;
        let lasting = failures.iter().find(|error| !is_passing(error));
        let lasting = lasting.filter(|_| !self.would_be_enough_but_for(is_passing));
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
        let error = match lasting {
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
