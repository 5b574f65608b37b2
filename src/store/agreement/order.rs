//! Keeps claims from crossing.
//!
//! Say the first store gives 7 to one node and 8 to another. If 8 reaches a mirror first, the mirror can
//! no longer grant 7, and that number is lost. So the node with 8 reads the mirror until its mark is 7.
//! This only reads and waits, so it has no bearing on uniqueness.
//!
//! A strict sequence waits like this so that it has no gaps. A node that keeps leasing very often *gives
//! way*: it waits too, but more briefly, so that nodes farther from the stores get leases. Other claims seldom
//! cross, and do not wait.

use std::thread;
use std::time::{Duration, Instant};

use super::poll::{Poll, Turn};
use crate::error::Result;
use crate::lease::{Claim, Lease};

/// After this many waits in a row have timed out, claims stop waiting for the store. It is probably behind
/// because some nodes do not use it.
const MOST_TIMED_OUT_WAITS: u8 = 2;
/// The pause between two reads is half of a read's time for each claim ahead of ours, up to this many claims.
const MOST_CLAIMS_PER_PAUSE: u32 = 8;
const SIMULATED_READS: u32 = 4;

/// Makes one claim wait at each store until the earlier claims of other nodes have arrived there.
pub struct ClaimOrder {
    /// For each store, a mark that need not be waited for: the store has reached it, or no other node will
    /// raise the store to it.
    reached: Vec<u64>,
    /// How long the claim may wait in all, and when it began. None in the simulation.
    allowance: Option<(Duration, Instant)>,
}

impl ClaimOrder {
    /// A gap is better than a failed call, so a claim waits for at most a quarter of its time. One that only
    /// gives way waits for a sixteenth.
    pub fn new(poll: &Poll<'_>, claim: &Claim<'_>, uses_real_time: bool) -> Self {
        let longest = poll.time_left() / if claim.avoids_gaps { 4 } else { 16 };
        let allowance = uses_real_time.then(|| (longest, Instant::now()));
        Self { reached: vec![claim.floor; poll.stores().len()], allowance }
    }

    pub fn note_mark(&mut self, store: usize, mark: u64) {
        self.reached[store] = self.reached[store].max(mark);
    }

    /// Returns when the store's mark has reached the start of the proposal, or when it seems that it never
    /// will.
    pub fn wait(&self, turn: &Turn<'_>, claim: &Claim<'_>, proposal: Lease) -> Result<()> {
        let waits = claim.avoids_gaps || (claim.gives_way && turn.member.is_worth_giving_way_at());
        if !waits || proposal.is_empty() {
            return Ok(());
        }
        let (mut mark, mut moved_at) = (self.reached[turn.store], Instant::now());
        for reads in 1.. {
            let began = Instant::now();
            if mark < proposal.start {
                let read = turn.read(claim)?.unwrap_or(0);
                if read > mark {
                    (mark, moved_at) = (read, began);
                }
            }
            if mark >= proposal.start {
                turn.member.reset_timed_out_waits(claim.name);
                break;
            }
            if turn.member.timed_out_waits(claim.name) >= MOST_TIMED_OUT_WAITS {
                break;
            }
            let Some((allowance, since)) = self.allowance else {
                if reads == SIMULATED_READS { break } else { continue }
            };
            // If a node dies halfway through its claim, the mark stops moving. The node next in line must give
            // up first, because its claim unblocks the others. So the nearer a claim is, the shorter it waits.
            let ahead = proposal.start - mark;
            let longest_stall = allowance.mul_f64(1.0 - 0.5 / ahead as f64);
            if moved_at.elapsed() >= longest_stall || since.elapsed() >= allowance {
                if claim.avoids_gaps {
                    turn.member.count_timed_out_wait(claim.name);
                } else {
                    turn.member.note_giving_way_in_vain(since, allowance);
                }
                break;
            }
            let claims_ahead = (ahead / proposal.len()).min(MOST_CLAIMS_PER_PAUSE.into()) as u32;
            thread::sleep((began.elapsed() * claims_ahead.max(1) / 2).min(allowance / 16));
        }
        Ok(())
    }
}
