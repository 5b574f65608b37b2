//! Asks the stores on behalf of one claim, one of them alone or several side by side.

use std::cell::Cell;
use std::ops::Range;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use super::Agreement;
use super::member::{Member, will_take_the_mark_later};
use super::participants::Participants;
use super::time_budget::TimeBudget;
use crate::error::{Error, ErrorKind, Result, Scope};
use crate::lease::{Claim, Lease, Role};
use crate::os::{self, random};
use crate::store::{Grant, unknown_sequence};

/// The state of one claim: which stores still take part, and how much time they have. In a *step*, some of the
/// stores get one request each, at the same time.
pub struct Poll<'a> {
    agreement: &'a Agreement,
    pub participants: Participants,
    budget: TimeBudget,
    /// Whether slow answers count against a store's time budget. They stop counting after a lost round, since a
    /// store is then slow because other nodes keep it busy.
    pub counts_lag: bool,
    /// For each store, the range that it last granted to this claim, in a round that was lost.
    granted: Vec<Lease>,
    warning: Option<Error>,
}

/// One store's part in a step, with the time that the store may take.
pub struct Turn<'a> {
    pub store: usize,
    pub member: &'a Member,
    time: Duration,
    claim_deadline: Instant,
    /// When the last request was sent. A turn may have waited for other nodes before that.
    asked_at: Cell<Instant>,
}

impl Turn<'_> {
    /// Starts timing a request that is about to be sent, and returns its deadline.
    pub fn deadline(&self) -> Instant {
        self.asked_at.set(Instant::now());
        self.claim_deadline.min(self.asked_at.get() + self.time)
    }

    /// `None` if the store has no mark under the name, and was told to create none.
    pub fn grant(&self, claim: &Claim<'_>) -> Result<Option<Grant>> {
        match self.member.grant(claim, self.deadline()) {
            Err(error) if error.kind() == ErrorKind::UnknownSequence && !claim.create => Ok(None),
            outcome => outcome.map(Some),
        }
    }

    pub fn read(&self, claim: &Claim<'_>) -> Result<Option<u64>> {
        self.member.read_each(&[claim.as_read()], self.deadline())?.remove(0)
    }
}

impl<'a> Poll<'a> {
    pub fn of_all_stores(agreement: &'a Agreement, deadline: Instant) -> Self {
        let count = agreement.members.len();
        Self {
            agreement,
            participants: Participants { quorum: agreement.quorum, absent: vec![None; count] },
            budget: TimeBudget::until(deadline, count),
            counts_lag: true,
            granted: vec![Lease::default(); count],
            warning: None,
        }
    }

    /// Skips the stores that are known to be down. If the rest are too few, it runs `test` on the skipped ones
    /// until enough are back, and fails otherwise. A proposal that cannot win would only waste IDs.
    pub fn of_stores_that_are_up<T>(
        agreement: &'a Agreement,
        deadline: Instant,
        test: impl Fn(&Turn<'_>) -> Result<T>,
    ) -> Result<Self> {
        let mut poll = Self::of_all_stores(agreement, deadline);
        poll.participants.absent = agreement.members.iter().map(Member::why_down).collect();
        for store in poll.stores().filter(|&store| agreement.quorum.counts(agreement.members.len(), store)) {
            if !poll.participants.has_enough() && !poll.takes_part(store) {
                let time = poll.budget.time_for_a_down_store(store, &poll.participants);
                poll.participants.absent[store] = test(&poll.turn_of(store, time)).err();
            }
        }
        poll.participants.require_enough().map(|()| poll)
    }

    /// Runs `request` at the same time on those of `stores` that take part, and returns the answers. A store
    /// that fails is dropped from the claim. The step itself fails only if the claim cannot go on without those
    /// stores.
    pub fn step<T: Send>(
        &mut self,
        stores: impl IntoIterator<Item = usize>,
        request: impl Fn(&Turn<'_>) -> Result<T> + Sync,
    ) -> Result<Vec<(usize, T)>> {
        let stores = stores.into_iter().filter(|&store| self.takes_part(store));
        let turns = self.times_for(stores);
        let (mut answers, mut cut_short) = (Vec::new(), Vec::new());
        for (&(store, time), (took, outcome)) in turns.iter().zip(self.run(&turns, &request)?) {
            if self.counts_lag {
                self.budget.note_time(store, took);
            }
            // A socket's timer can end a little early.
            if outcome.is_err() && took >= time.mul_f32(0.9) && time <= self.budget.quarter {
                cut_short.push(store);
            }
            self.note(store, outcome, &mut answers)?;
        }
        if !self.participants.has_enough() && self.time_left() > self.budget.quarter / 4 {
            // These stores got a short timeout, because the others might have been enough. The others are not,
            // so these are asked again with more time.
            let turns = self.times_for(cut_short);
            for (&(store, _), (_, outcome)) in turns.iter().zip(self.run(&turns, &request)?) {
                self.note(store, outcome, &mut answers)?;
            }
        }
        self.participants.require_enough().map(|()| answers)
    }

    /// Lets absent stores take part again if the periodic check has since found them up. A claim that went on
    /// without the first store would be overtaken by the nodes that use it. Call it only between two rounds.
    pub fn readmit_stores_that_are_back(&mut self) {
        for (member, absent) in self.agreement.members.iter().zip(&mut self.participants.absent) {
            // The simulation runs no check during a claim, so it takes every store to be back.
            let is_up = member.why_down().is_none() || !self.agreement.uses_real_time();
            absent.take_if(|failure| is_up && failure.scope() != Scope::Name);
        }
    }

    /// Updates each store's lag. Call it once every store has had the same request, in one step or in two.
    pub fn compare_times(&mut self) {
        self.budget.compare_times(&self.participants);
    }

    /// A [`Poll::step`] of all stores.
    pub fn step_of_all<T: Send>(&mut self, request: impl Fn(&Turn<'_>) -> Result<T> + Sync) -> Result<Vec<(usize, T)>> {
        self.step(self.stores(), request).inspect(|_| self.compare_times())
    }

    /// Gives the start of the lease, or `None` if the store lacks the name or is absent.
    pub fn ask(&mut self, store: usize, claim: &Claim<'_>) -> Result<Option<u64>> {
        let grant = self.step([store], |turn| turn.grant(claim))?.pop().and_then(|(_, grant)| grant);
        Ok(grant.map(|grant| self.start_of(grant)))
    }

    /// Gives the claim's mark, or `None` if the store lacks it or is absent.
    pub fn read(&mut self, store: usize, claim: &Claim<'_>) -> Result<Option<u64>> {
        Ok(self.step([store], |turn| turn.read(claim))?.pop().and_then(|(_, mark)| mark))
    }

    /// Returns the grant's start, and keeps its warning for the caller.
    pub fn start_of(&mut self, grant: Grant) -> u64 {
        self.warning = self.warning.take().or(grant.warning);
        grant.start
    }

    pub fn stores(&self) -> Range<usize> {
        0..self.agreement.members.len()
    }

    pub fn member(&self, store: usize) -> &'a Member {
        &self.agreement.members[store]
    }

    pub fn takes_part(&self, store: usize) -> bool {
        self.participants.takes_part(store)
    }

    pub fn all_answered_within(&self, time: Duration) -> bool {
        self.stores().all(|store| !self.takes_part(store) || self.member(store).answered_within(time))
    }

    pub fn time_left(&self) -> Duration {
        self.budget.deadline().saturating_duration_since(Instant::now())
    }

    pub fn note_granted(&mut self, store: usize, range: Lease) {
        self.granted[store] = range;
    }

    /// The part of `lease` that `store` has yet to grant.
    ///
    /// Say a store that was behind proposed 1 to 100, and lost to a mark of 40. The next round is for 41 to
    /// 140. That store has already granted 41 to 100 to this claim, so it is asked only for 101 to 140, and no
    /// ID is wasted.
    pub fn yet_to_grant(&self, store: usize, lease: Lease) -> Lease {
        let so_far = self.granted[store];
        let has_begun = (so_far.start..so_far.end).contains(&lease.start);
        if has_begun { Lease { start: so_far.end.min(lease.end), ..lease } } else { lease }
    }

    /// Notes which stores have missed the lease, and warns of the first.
    pub fn into_grant(self, claim: &Claim<'_>, lease: Lease) -> Grant {
        assert!(self.participants.has_enough(), "too few stores granted a lease");
        self.note_missed(&self.participants, claim, lease.end);
        Grant::new(lease.start, self.participants.first_failure().or(self.warning.as_ref()).cloned())
    }

    pub fn note_missed(&self, participants: &Participants, claim: &Claim<'_>, mark: u64) {
        for (member, why) in self.agreement.members.iter().zip(&participants.absent) {
            if why.as_ref().is_some_and(will_take_the_mark_later) && !claim.role.is_sealed_at(mark) {
                member.note_missed(claim, mark);
            }
        }
    }

    /// Whether the stores that take part are enough to say that a name is new. For a kind's own marks they
    /// always are, so that a new period or slot does not fail while the front store is down.
    pub fn can_tell_a_new_name(&self, role: Role) -> bool {
        role.is_own() || self.participants.can_tell_a_new_name()
    }

    /// For a name that none of `participants` has: the error to report if an absent front store may still have
    /// it. `None` if the name is known to be new.
    pub fn doubt_about_a_new_name(&self, participants: &Participants, role: Role) -> Option<Error> {
        let cause = participants.first_failure().filter(|_| !role.is_own() && !participants.can_tell_a_new_name())?;
        self.agreement.members.iter().for_each(Member::ask_again_soon);
        let doubt = cause.clone().at("the ledger lacks this sequence, and the front store cannot say if it is new");
        Some(if cause.scope() == Scope::Name { doubt } else { Error::unavailable(doubt).with_scope(Scope::Name) })
    }

    pub fn nobody_has_the_name(&self, role: Role) -> Error {
        self.doubt_about_a_new_name(&self.participants, role).unwrap_or_else(unknown_sequence)
    }

    fn times_for(&self, stores: impl IntoIterator<Item = usize>) -> Vec<(usize, Duration)> {
        stores.into_iter().map(|store| (store, self.budget.time_for(store, &self.participants))).collect()
    }

    fn turn_of(&self, store: usize, time: Duration) -> Turn<'a> {
        let (claim_deadline, asked_at) = (self.budget.deadline(), Cell::new(Instant::now()));
        Turn { store, member: self.member(store), time, claim_deadline, asked_at }
    }

    /// Gives how long each turn took, and its outcome. Fails only if a store panics.
    fn run<T: Send>(
        &self,
        turns: &[(usize, Duration)],
        request: &(impl Fn(&Turn<'_>) -> Result<T> + Sync),
    ) -> Result<Vec<(Duration, Result<T>)>> {
        let timed = |&(store, time): &(usize, Duration)| {
            let turn = self.turn_of(store, time);
            let outcome = request(&turn);
            (turn.asked_at.get().elapsed(), outcome)
        };
        let Some(steps) = &self.agreement.simulated_steps else {
            return os::side_by_side(turns, |turn| Ok(timed(turn))).into_iter().collect();
        };
        // The simulation asks one store after another. It varies which comes first, since real requests that
        // are sent together arrive in any order.
        let first = random::mix(steps.fetch_add(1, Relaxed)) as usize % turns.len().max(1);
        let mut outcomes: Vec<_> = turns[first..].iter().chain(&turns[..first]).map(timed).collect();
        outcomes.rotate_right(first);
        Ok(outcomes)
    }

    fn note<T>(&mut self, store: usize, outcome: Result<T>, answers: &mut Vec<(usize, T)>) -> Result<()> {
        self.participants.absent[store] = None;
        outcome
            .map(|answer| answers.push((store, answer)))
            .or_else(|error| self.participants.note_failure(store, error))
    }
}

impl Drop for Poll<'_> {
    fn drop(&mut self) {
        self.budget.keep_for_the_next_claim();
    }
}
