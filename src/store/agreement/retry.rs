//! Repeats rounds until one is won, and keeps what the lost ones burn small.

use std::thread;
use std::time::{Duration, Instant};

use super::Agreement;
use super::order::ClaimOrder;
use super::poll::Poll;
use super::quorum::Quorum;
use super::round::{self, Overtaken, Round};
use crate::error::{Error, Result, Scope};
use crate::lease::{Claim, Lease};
use crate::os::random;

/// More than a handful of busy nodes have in flight.
const HEAD_START_LEASES: u64 = 12;
/// Stores that all answered this recently are taken to be there still.
const RECENTLY: Duration = Duration::from_millis(50);
/// A claim for more than this part of the IDs that are left is too large to risk.
const LARGE_CLAIM_DIVISOR: u64 = 1000;

impl Agreement {
    /// Gives the lease, and how many IDs the rounds before it burnt.
    pub(super) fn win_a_round(&self, poll: &mut Poll<'_>, claim: &Claim<'_>) -> Result<(Lease, u64)> {
        let (mut claim, mut lost_rounds, mut signs_of_a_duplicate, mut wasted) = (*claim, 0, 0, 0);
        let (mut order, mut leader) = (ClaimOrder::new(poll, &claim, self.uses_real_time()), None);
        if self.should_read_first(poll, &claim) {
            leader = self.read_marks_first(poll, &mut claim, &mut order)?;
            if claim.role.is_sealed_at(claim.floor) {
                return Ok((claim.lease_from(claim.floor), 0));
            }
        }
        loop {
            let began = Instant::now();
            let lost = match round::run(poll, &claim, leader.unwrap_or(0), &order, lost_rounds == 0)? {
                Round::Won(lease) => return Ok((lease, wasted)),
                Round::Lost(lost) => lost,
            };
            (lost_rounds, poll.counts_lag) = (lost_rounds + 1, false);
            claim.floor = lost.mark.max(lost.proposal.end);
            // Any round can show it, since the first may have been lost to a crossed claim.
            if Self::proposer_is_behind(poll, &claim, &lost)? {
                // The next round raises it. The store that is ahead proposes, or else busy nodes
                // that use only that store could overtake every round.
                if leader.is_none() {
                    self.members[lost.proposer].count_repair(claim.name);
                }
                (leader, claim.floor) = (Some(lost.by), lost.mark);
                poll.stores().for_each(|store| order.note_mark(store, lost.mark));
            } else {
                wasted += lost.proposal.len();
            }
            let round_time = began.elapsed();
            if lost.mark == lost.proposal.end {
                signs_of_a_duplicate += 1;
                if signs_of_a_duplicate >= 2 {
                    self.duplicates.look_for_a_duplicate_of(lost.by, poll, &claim)?;
                }
            }
            match self.head_start(&claim, lost_rounds) {
                0 => self.pause(lost_rounds, round_time, poll.time_left()),
                ids => (claim.floor, leader) = (claim.floor + ids, leader.and(Some(0))),
            }
            // A round that ran out of time would put the blame on a sound store.
            if poll.time_left() <= round_time * lost_rounds.saturating_sub(1).min(3) {
                let cause = format!("other nodes overtook this lease {lost_rounds} times in a row");
                return Err(Error::unavailable(cause).with_scope(Scope::Name).with_fix("raise step or timeout"));
            }
        }
    }

    /// A proposal is burnt if too few stores are left to grant it, or if its store is behind and it
    /// turns out not to fit. Only small claims in quick succession take that risk, to save the reads.
    fn should_read_first(&self, poll: &Poll<'_>, claim: &Claim<'_>) -> bool {
        let is_large = claim.count > claim.max_id.saturating_sub(claim.floor) / LARGE_CLAIM_DIVISOR;
        claim.count > 0 && (is_large || (self.uses_real_time() && !poll.all_answered_within(RECENTLY)))
    }

    /// Raises the claim's floor to the highest mark. If the first store is behind, gives the store
    /// that should propose in its place.
    fn read_marks_first(
        &self,
        poll: &mut Poll<'_>,
        claim: &mut Claim<'_>,
        order: &mut ClaimOrder,
    ) -> Result<Option<usize>> {
        // A claim, unlike a mere read, fails where the lease would.
        let marks = poll.step_of_all(|turn| Ok(turn.grant(&claim.as_read())?.map(|grant| grant.start)))?;
        let Some((Some(highest), ahead)) = marks.iter().map(|&(store, mark)| (mark, store)).max() else {
            return Ok(None);
        };
        marks.iter().for_each(|&(store, mark)| order.note_mark(store, mark.unwrap_or(0)));
        claim.floor = claim.floor.max(highest);
        // It may have been read just before another node's lease, and the others just after.
        let seems_behind = !marks.contains(&(0, Some(highest))) && !claim.role.is_sealed_at(highest);
        let is_behind = seems_behind && poll.read(0, claim)? < Some(highest) && poll.takes_part(0);
        if is_behind {
            self.members[0].count_repair(claim.name);
            order.note_mark(0, highest);
        }
        Ok(is_behind.then_some(ahead))
    }

    /// Tells a proposer that has missed or forgotten leases from one whose claims merely crossed
    /// another node's. In the second case it has proposed that node's lease since, and is not below it.
    fn proposer_is_behind(poll: &mut Poll<'_>, claim: &Claim<'_>, lost: &Overtaken) -> Result<bool> {
        Ok(poll.read(lost.proposer, claim)?.is_some_and(|mark| mark < lost.mark || mark == lost.proposal.end))
    }

    /// IDs to skip before the next proposal. Nodes of the first release claim from a ledger with no
    /// ceiling, so busy ones keep it a few leases ahead of its front store, and of every proposal. A
    /// node that keeps losing to them therefore jumps ahead. They would catch up while it paused, so
    /// three rounds in four jump and the fourth pauses. Jumps begin late, since they do not help
    /// against a crowd of new nodes.
    fn head_start(&self, claim: &Claim<'_>, lost_rounds: u32) -> u64 {
        let is_due = self.quorum == Quorum::Ledger && lost_rounds >= 6 && lost_rounds % 4 != 1;
        let leases = if is_due { HEAD_START_LEASES } else { 0 };
        claim.count.saturating_mul(leases).min(claim.max_id.saturating_sub(claim.floor) / 100)
    }

    /// Nodes that keep crossing each other's claims spread out. A round's own length sets the scale,
    /// since it grows with the distance to the stores and with the crowd.
    fn pause(&self, lost_rounds: u32, round_time: Duration, time_left: Duration) {
        if lost_rounds >= 2 && self.uses_real_time() {
            let longest = time_left / 4;
            thread::sleep((round_time * (1 << (lost_rounds - 1).min(5))).min(longest).mul_f64(random::fraction()));
        }
    }
}
