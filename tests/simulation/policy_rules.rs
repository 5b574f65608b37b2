//! The step and back-off functions by themselves.

use std::time::{Duration, Instant};

use idgen::MAX_ID;
use idgen::internals::SequenceSettings;
use idgen::internals::policy::*;

#[test]
fn back_off_doubles_up_to_a_quarter_of_the_timeout_with_jitter() {
    let pause = |failures, jitter| back_off(Duration::from_secs(2), failures, jitter).as_millis();
    assert_eq!([1, 2, 3, 7, u32::MAX].map(|failures| pause(failures, 1.0)), [10, 20, 40, 500, 500]);
    assert_eq!(pause(7, 0.0), 250);
}

#[test]
fn twenty_leases_without_a_pause_are_a_long_streak_and_a_pause_ends_it() {
    let (timeout, mut now, mut streak) = (Duration::from_secs(2), Instant::now(), LeaseStreak::default());
    for _ in 0..2 {
        for _ in 0..20 {
            assert!(!streak.is_long(now, timeout));
            streak.note_lease(now, now + timeout * 3 / 4, timeout);
            now += timeout * 3 / 2;
        }
        assert!(streak.is_long(now, timeout));
        now += timeout / 4;
    }
}

#[test]
fn any_demand_gives_a_frugal_lease_and_a_prefetch_in_time() {
    let mut random = fastrand::Rng::with_seed(4);
    let mut number = || random.u64(..=MAX_ID) >> random.u32(..64);
    for _ in 0..100_000 {
        let settings = SequenceSettings { step: number() % 1000 + 1, ..Default::default() };
        let demand = Demand {
            taken: number(),
            waiting: number() % 5000,
            reserved: 0,
            rate: number() as f64,
            range_left: number(),
        };
        let size = lease_size(&settings, &demand);
        let frugal =
            u128::from(size) <= 4 * u128::from(demand.taken + demand.waiting) && size <= demand.range_left / 100;
        assert!(size == settings.step || (size > settings.step && size <= settings.max_step && frugal), "{demand:?}");
        assert!(size >= demand.waiting.min(demand.range_left / 100), "{demand:?}");
        assert!(takes_until_prefetch(&settings, &demand, size, size) <= size - size / 10, "{demand:?}");
        let reserved = number();
        assert!(lease_size(&settings, &Demand { reserved, ..demand }) >= reserved);
    }
}
