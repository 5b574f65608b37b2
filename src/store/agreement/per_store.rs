//! Requests that each store carries out by itself, all stores at the same time. None of them gives anybody IDs,
//! so none needs a round.

use std::time::Instant;

use super::Agreement;
use super::participants::Participants;
use super::poll::Poll;
use crate::error::{ErrorKind, Result};
use crate::lease::{Claim, MAX_ID, Role};
use crate::store::{Grant, Store};

impl Agreement {
    /// Puts the claim to each store separately. A seal may replace only a mark that the caller has seen, and a
    /// round would copy the seal over any mark.
    pub(super) fn seal_each(poll: &mut Poll<'_>, claim: &Claim<'_>) -> Result<Grant> {
        let grants = poll.step_of_all(|turn| turn.grant(claim))?;
        let marks: Vec<Option<u64>> = grants.into_iter().map(|(_, grant)| Some(grant?.start)).collect();
        let start = highest_unsealed(&marks).ok_or_else(|| poll.nobody_has_the_name(claim.role))?;
        Ok(Grant::new(start, poll.participants.first_failure().cloned()))
    }

    /// Reads each mark from enough stores. Any two sets of enough stores have one in common, so the answers
    /// include whatever was written to enough stores before.
    pub(super) fn read_in_each(&self, claims: &[Claim<'_>], deadline: Instant) -> Result<Vec<Result<Option<u64>>>> {
        let Some(first) = claims.first() else { return Ok(Vec::new()) };
        let mut poll = self.poll_for(first, deadline)?;
        let answers = poll.step_of_all(|turn| turn.member.read_each(claims, turn.deadline()))?;
        let combine = |(index, claim): (usize, &Claim<'_>)| {
            let (participants, marks) = answers_at(index, &poll, &answers)?;
            let mark = match claim.role {
                Role::Seal => highest_unsealed(&marks),
                // The stores differ, and a fingerprint is valid only once every store that answers holds it. A
                // claim copies it to those that lack it.
                Role::Fingerprint if marks.iter().any(|mark| *mark != marks[0]) => match self.claim(claim, deadline) {
                    Err(error) if error.kind() == ErrorKind::UnknownSequence => None,
                    agreed => Some(agreed?),
                },
                _ => marks.into_iter().max().flatten(),
            };
            match mark {
                None => poll.doubt_about_a_new_name(&participants, claim.role).map_or(Ok(None), Err),
                mark => Ok(mark),
            }
        };
        Ok(claims.iter().enumerate().map(combine).collect())
    }

    pub(super) fn raise_in_each(&self, claims: &[Claim<'_>], deadline: Instant) -> Result<Vec<Result<()>>> {
        let Some(first) = claims.first() else { return Ok(Vec::new()) };
        let mut poll = self.poll_for(first, deadline)?;
        let answers = poll.step_of_all(|turn| turn.member.raise_each(claims, turn.deadline()))?;
        let combine = |(index, claim): (usize, &Claim<'_>)| {
            answers_at(index, &poll, &answers)
                .map(|(participants, _)| poll.note_missed(&participants, claim, claim.floor))
        };
        Ok(claims.iter().enumerate().map(combine).collect())
    }

    /// The median of the stores' clocks, so that one wrong clock of three changes nothing. Of two, it is the
    /// later.
    pub(super) fn median_clock(&self, deadline: Instant) -> Result<Option<u64>> {
        let mut poll = Poll::of_stores_that_are_up(self, deadline, |turn| turn.member.unix_ms(turn.deadline()))?;
        let answers = poll.step_of_all(|turn| turn.member.unix_ms(turn.deadline()))?;
        let mut clocks: Vec<u64> = answers.into_iter().filter_map(|(_, unix_ms)| unix_ms).collect();
        clocks.sort_unstable();
        Ok(clocks.get(clocks.len() / 2).copied())
    }
}

/// The stores' answers for the mark at `index` of a batch. Fails unless enough stores answered for that mark.
fn answers_at<T: Copy>(
    index: usize,
    poll: &Poll<'_>,
    answers: &[(usize, Vec<Result<T>>)],
) -> Result<(Participants, Vec<T>)> {
    let (mut participants, mut values) = (poll.participants.clone(), Vec::new());
    for (store, batch) in answers {
        match &batch[index] {
            Ok(value) => values.push(*value),
            Err(error) => participants.note_failure(*store, error.clone())?,
        }
    }
    participants.require_enough().map(|()| (participants, values))
}

/// The highest mark that is not a seal, or the seal if every store is sealed. A missing mark counts as 0, but
/// if it is missing in every store the result is `None`.
fn highest_unsealed(marks: &[Option<u64>]) -> Option<u64> {
    let unsealed = marks.iter().map(|mark| mark.unwrap_or(0)).filter(|&mark| mark != MAX_ID);
    marks.iter().any(Option::is_some).then(|| unsealed.max().unwrap_or(MAX_ID))
}
