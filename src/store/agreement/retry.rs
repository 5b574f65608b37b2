//! Repeats rounds until one is won, and wastes as few IDs as it can on the lost ones.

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

/// How many leases a head start skips. That is more than a handful of busy nodes have in flight at once.
const HEAD_START_LEASES: u64 = 12;
/// If every store answered this recently, a claim assumes that they are all still up.
const RECENTLY: Duration = Duration::from_millis(50);
/// A claim is large if it asks for more than the remaining IDs divided by this.
const LARGE_CLAIM_DIVISOR: u64 = 1000;

impl Agreement {
    /// Returns the lease, and how many IDs the lost rounds wasted.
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
                Round::Won(lease) => {
                    self.duplicates.note_won(lease, poll, &claim);
                    return Ok((lease, wasted));
                }
                Round::Lost(lost) => lost,
            };
            (lost_rounds, poll.counts_lag) = (lost_rounds + 1, false);
            claim.floor = lost.mark.max(lost.proposal.end);
            // This is checked after every lost round, since the first loss may have come from crossed claims.
            if Self::proposer_is_behind(poll, &claim, &lost)? {
                // The next round raises the store that is behind. The store that is ahead proposes in it.
                // Otherwise busy nodes that use only that store could overtake every round.
                if leader.is_none() {
                    self.members[lost.proposer].count_repair(claim.name);
                }
                (leader, claim.floor) = (Some(lost.by), lost.mark);
                poll.stores().for_each(|store| order.note_mark(store, lost.mark));
            } else {
                wasted += lost.proposal.len();
                // Other nodes give way only to a proposal of the store that they ask first.
                leader = leader.and(Some(0));
            }
            let round_time = began.elapsed();
            // A mark exactly at the end of our own proposal is what a store that is listed twice would show.
            if lost.mark == lost.proposal.end {
                signs_of_a_duplicate += 1;
                if signs_of_a_duplicate >= self.duplicates.signs_needed() {
                    let seed = if self.uses_real_time() { random::number() } else { lost.mark };
                    self.duplicates.look_for_a_duplicate_of(lost.by, poll, &claim, seed)?;
                }
            }
            match self.head_start(&claim, lost_rounds) {
                0 => self.pause(lost_rounds, round_time, poll.time_left()),
                ids => {
                    (claim.floor, leader) = (claim.floor + ids, leader.and(Some(0)));
                    poll.stores().for_each(|store| order.note_mark(store, claim.floor));
                }
            }
            // Give up while there is still time. A round that hit the deadline would report a healthy store as
            // down.
            if poll.time_left() <= round_time * lost_rounds.saturating_sub(1).min(3) {
                let cause = format!("other nodes overtook this lease {lost_rounds} times in a row");
                return Err(Error::unavailable(cause).with_scope(Scope::Name).with_fix("raise step or timeout"));
            }
            poll.readmit_stores_that_are_back();
        }
    }

    /// Whether to read every store's mark before the first proposal.
    ///
    /// A proposal is wasted if too few stores are up to grant it, or if the proposer is behind and the claim
    /// does not fit above the true mark. Reading first finds both cases, but costs a round trip. So it is
    /// skipped for a small claim when all stores have just answered.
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
        // Each mark is read by a claim for no IDs. Unlike a plain read, that fails wherever the lease would.
        let marks = poll.step_of_all(|turn| Ok(turn.grant(&claim.as_read())?.map(|grant| grant.start)))?;
        let Some((Some(highest), ahead)) = marks.iter().map(|&(store, mark)| (mark, store)).max() else {
            return Ok(None);
        };
        marks.iter().for_each(|&(store, mark)| order.note_mark(store, mark.unwrap_or(0)));
        claim.floor = claim.floor.max(highest);
        // The first store may only seem behind: another node's lease may have come after we read it and before
        // we read the others. So it is read once more.
        let seems_behind = !marks.contains(&(0, Some(highest))) && !claim.role.is_sealed_at(highest);
        let is_behind = seems_behind && poll.read(0, claim)? < Some(highest) && poll.takes_part(0);
        if is_behind {
            self.members[0].count_repair(claim.name);
            order.note_mark(0, highest);
        }
        Ok(is_behind.then_some(ahead))
    }

    /// After a lost round, finds out whether the proposer has missed or forgotten leases. The other possible
    /// cause is that our claim crossed another node's. In that case the proposer has granted that node's lease
    /// too, so its mark is not below the one that beat us.
    fn proposer_is_behind(poll: &mut Poll<'_>, claim: &Claim<'_>, lost: &Overtaken) -> Result<bool> {
        Ok(poll.read(lost.proposer, claim)?.is_some_and(|mark| mark < lost.mark || mark == lost.proposal.end))
    }

    /// How many IDs to skip before the next proposal, or 0 to pause instead.
    ///
    /// Nodes of the first release claim from the ledger with no ceiling. When they are busy, they keep the
    /// ledger a few leases ahead of the front store, and so ahead of every proposal. A node that keeps losing
    /// to them therefore jumps ahead. They would catch up during a pause, so three rounds in four jump and only
    /// the fourth pauses. Jumps begin after six lost rounds, since they do not help against many nodes of later
    /// releases.
    fn head_start(&self, claim: &Claim<'_>, lost_rounds: u32) -> u64 {
        let is_due = self.quorum == Quorum::Ledger && lost_rounds >= 6 && lost_rounds % 4 != 1;
        let leases = if is_due { HEAD_START_LEASES } else { 0 };
        claim.count.saturating_mul(leases).min(claim.max_id.saturating_sub(claim.floor) / 100)
    }

    /// Backs off for a random time, so that nodes whose claims keep crossing spread out. The unit is the length
    /// of the last round, which grows with the distance to the stores and with the number of nodes.
    fn pause(&self, lost_rounds: u32, round_time: Duration, time_left: Duration) {
        if lost_rounds >= 2 && self.uses_real_time() {
            let longest = time_left / 4;
            thread::sleep((round_time * (1 << (lost_rounds - 1).min(5))).min(longest).mul_f64(random::fraction()));
        }
    }
}
