//! Keeps claims from crossing, for a sequence that should have no gaps.
//!
//! Say the first store gives 7 to one node and 8 to another. If 8 reaches a mirror first, the mirror can
//! no longer grant 7, and that number is lost. So the node with 8 reads the mirror until its mark is 7.
//! This only reads and waits, so it has no bearing on uniqueness.

use std::thread;
use std::time::{Duration, Instant};

use super::poll::{Poll, Turn};
use crate::error::Result;
use crate::lease::{Claim, Lease};

/// A store that was waited for in vain this often in a row is kept behind by nodes that do not use it.
const MOST_TIMED_OUT_WAITS: u8 = 2;
/// The longest pause between two reads, in the times that a read takes.
const MOST_CLAIMS_PER_PAUSE: u32 = 8;
const SIMULATED_READS: u32 = 4;

/// One claim's place behind the claims of other nodes.
pub struct ClaimOrder {
    /// For each store, a mark that it has reached, or that no other node will bring it to.
    reached: Vec<u64>,
    /// How long the claim may wait in all, and when it began. None in the simulation.
    allowance: Option<(Duration, Instant)>,
}

impl ClaimOrder {
    /// A gap is a lesser evil than a failed call, so a claim waits for a quarter of its time at most.
    pub fn new(poll: &Poll<'_>, claim: &Claim<'_>, uses_real_time: bool) -> Self {
        let allowance = uses_real_time.then(|| (poll.time_left() / 4, Instant::now()));
        Self { reached: vec![claim.floor; poll.stores().len()], allowance }
    }

    pub fn note_mark(&mut self, store: usize, mark: u64) {
        self.reached[store] = self.reached[store].max(mark);
    }

    /// Returns when the store has granted what lies before the proposal, or it seems that it never will.
    pub fn wait(&self, turn: &Turn<'_>, claim: &Claim<'_>, proposal: Lease) -> Result<()> {
        if !claim.avoids_gaps || proposal.is_empty() {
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
            // If a node dies with its claim half done, the next in line must give up first.
            let ahead = proposal.start - mark;
            let longest_stall = allowance.mul_f64(1.0 - 0.5 / ahead as f64);
            if moved_at.elapsed() >= longest_stall || since.elapsed() >= allowance {
                turn.member.count_timed_out_wait(claim.name);
                break;
            }
            let claims_ahead = (ahead / proposal.len()).min(MOST_CLAIMS_PER_PAUSE.into()) as u32;
            thread::sleep((began.elapsed() * claims_ahead.max(1) / 2).min(allowance / 16));
        }
        Ok(())
    }
}
