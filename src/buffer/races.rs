//! The library's own take, swap, `advance`, `discard` and `close` code, under loom: every
//! interleaving with one preemption, or $LOOM_MAX_PREEMPTIONS, on a weak memory model.

use std::sync::Arc;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::time::Duration;

use loom::sync::Notify;
use loom::thread::{self, JoinHandle};

use super::{Buffer, ManualOwner, Owner, Wait, Want};
use crate::config::SequenceSettings;
use crate::error::{ErrorKind, Result};
use crate::lease::Claim;
use crate::pick::Shard;

/// A buffer with leases of two IDs, and a thread that runs its refills.
struct World {
    owner: ManualOwner,
    buffer: Buffer,
    /// What another node leases between two of our claims.
    gap: u64,
    mark: std::sync::atomic::AtomicU64,
    discard_during_claim: std::sync::atomic::AtomicBool,
    done: std::sync::atomic::AtomicBool,
}

impl World {
    fn wait(&self) -> Option<Wait<'static>> {
        Some(Wait { deadline: self.owner.now() + Duration::from_secs(1), task: None })
    }

    fn draw(&self, wait: Option<Wait<'_>>) -> Result<u64> {
        self.buffer.take().or_else(|unfinished| self.buffer.finish_take(&self.owner, unfinished, wait))
    }

    fn next(&self) -> u64 {
        let id = self.draw(self.wait()).unwrap();
        assert!(self.gap == 0 || id > 100 || (id - 1) % (2 + self.gap) >= self.gap, "{id} is the other node's");
        id
    }

    fn run_refills(&self) {
        while self.owner.refill_submitted.swap(false, SeqCst) {
            let claim = |claim: &Claim<'_>| {
                let lease = claim.lease_from(self.mark.load(SeqCst) + self.gap);
                self.mark.store(lease.end, SeqCst);
                if self.discard_during_claim.swap(false, SeqCst) {
                    self.buffer.discard(&self.owner);
                }
                Ok(lease.start)
            };
            self.buffer.refill(&self.owner, claim).unwrap();
        }
    }

    fn spawn<T: 'static>(self: &Arc<Self>, work: fn(&Self) -> T) -> JoinHandle<T> {
        let world = self.clone();
        thread::spawn(move || work(&world))
    }
}

/// Starts each run with one ID taken from the first lease, and the prefetch of the next one queued.
fn model(gap: u64, scenario: fn(&Arc<World>, u64)) {
    let mut builder = loom::model::Builder::new();
    builder.preemption_bound.get_or_insert(1);
    builder.check(move || {
        let submitted = Arc::new(Notify::new());
        let notify = submitted.clone();
        let settings =
            SequenceSettings { step: 2, max_step: 2, prefetch: 0.5, runway: Duration::ZERO, ..Default::default() };
        let owner = ManualOwner::new(settings, move || notify.notify());
        let world = Arc::new(World {
            buffer: Buffer::new(&owner),
            owner,
            gap,
            mark: 0.into(),
            discard_during_claim: false.into(),
            done: false.into(),
        });
        assert_eq!(world.draw(None).unwrap_err().kind(), ErrorKind::WouldBlock);
        world.run_refills();
        let first = world.next();

        let (executor, wake) = (world.clone(), submitted.clone());
        let executor = thread::spawn(move || {
            while !executor.done.load(SeqCst) {
                executor.run_refills();
                wake.wait();
            }
        });
        scenario(&world, first);
        world.done.store(true, SeqCst);
        submitted.notify();
        executor.join().unwrap();
    });
}

fn assert_distinct(mut ids: Vec<u64>) {
    ids.sort_unstable();
    assert!(ids.windows(2).all(|pair| pair[0] < pair[1]), "{ids:?}");
}

#[test]
fn takers_racing_a_swap_get_distinct_rising_ids_of_their_own_node() {
    for gap in [0, 3] {
        model(gap, |world, first| {
            let other = world.spawn(World::next);
            let mine = [world.next(), world.next()];
            assert!(mine.is_sorted());
            assert_distinct(vec![first, mine[0], mine[1], other.join().unwrap()]);
            assert_eq!(world.buffer.stats(&world.owner).issued, 4);
        });
    }
}

#[test]
fn a_lone_thread_sees_no_gap_whenever_the_refill_lands() {
    model(0, |world, _| {
        let mut ids: Vec<_> = (0..3).filter_map(|_| world.draw(None).ok()).collect();
        ids.push(world.next());
        assert_eq!(ids, Vec::from_iter(2..ids.len() as u64 + 2));
    });
}

#[test]
fn a_reservation_that_joins_two_leases_overlaps_no_take() {
    model(0, |world, first| {
        let other = world.spawn(|world| [world.next(), world.next()]);
        let reserve = || world.buffer.request(&world.owner, Want::Ids(2), world.wait()).unwrap();
        let reserved = world.buffer.take_many(&world.owner, 2, 2).map_or_else(reserve, |taken| taken.start + 1);
        assert_distinct([&[first, reserved, reserved + 1][..], &other.join().unwrap()].concat());
    });
}

#[test]
fn a_draw_for_a_shard_overlaps_no_take() {
    model(0, |world, first| {
        let other = world.spawn(|world| [world.next(), world.next()]);
        let shard = Shard { remainder: 1, shards: 3 };
        let picked = world.buffer.request(&world.owner, Want::InShard(1, shard), world.wait()).unwrap();
        assert_eq!(picked % 3, 1);
        assert_distinct([&[first, picked][..], &other.join().unwrap()].concat());
        assert_eq!(world.buffer.stats(&world.owner).issued, 4);
    });
}

#[test]
fn after_advance_only_ids_above_the_floor_are_issued() {
    model(0, |world, first| {
        let other = world.spawn(World::next);
        world.buffer.request(&world.owner, Want::Floor(100), world.wait()).unwrap();
        let mine = world.next();
        assert!(mine > 100);
        assert_distinct(vec![first, mine, other.join().unwrap()]);
    });
}

#[test]
fn after_discard_nothing_leased_before_it_is_issued() {
    model(0, |world, first| {
        let other = world.spawn(World::next);
        let leased = world.mark.load(SeqCst);
        world.buffer.discard(&world.owner);
        let mine = world.next();
        assert!(mine > leased);
        assert_distinct(vec![first, mine, other.join().unwrap()]);
    });
}

#[test]
fn a_lease_in_flight_across_a_discard_is_dropped_and_its_waiter_gets_the_next() {
    model(0, |world, _| {
        world.discard_during_claim.store(true, SeqCst);
        let ids = [world.next(), world.next()];
        assert!(ids == [2, 5] || ids == [5, 6], "{ids:?}");
    });
}

#[test]
fn a_block_taken_across_a_discard_is_void_or_new() {
    model(0, |world, _| {
        let cursor = world.spawn(|world| world.buffer.take_block(&world.owner, 0, 2, world.wait()).unwrap());
        let leased = world.mark.load(SeqCst);
        world.buffer.discard(&world.owner);
        let (block, generation) = cursor.join().unwrap();
        assert!(generation != world.buffer.epoch().load(Relaxed) || block.start >= leased);
    });
}

#[test]
fn close_wakes_every_waiter_and_nothing_is_issued_after_it() {
    model(0, |world, _| {
        let other = world.spawn(|world| [(); 2].map(|()| world.draw(world.wait())));
        world.owner.closed.store(true, SeqCst);
        world.buffer.close(&world.owner);
        assert_eq!(world.draw(world.wait()).unwrap_err().kind(), ErrorKind::Closed);
        let outcomes = other.join().unwrap();
        assert!(
            outcomes.iter().all(|outcome| outcome.as_ref().err().is_none_or(|error| error.kind() == ErrorKind::Closed))
        );
        assert_eq!(world.draw(None).unwrap_err().kind(), ErrorKind::Closed);
    });
}
