//! Whole generators of every kind, on every set-up of stores, while their settings change. Processes crash
//! or stall in the middle of a lease, nodes are cut off, stores forget, and clocks are wrong.
//!
//! No ID or text may repeat, strict order must hold, and once the faults end every node with a right clock
//! must be served. A failure prints its history.
//!
//! A seed replays, with two exceptions. `kind=time` picks its slots at random, and a process that a busy
//! machine holds up for a second compares its fingerprint once more.

mod caught;
mod history;
mod process;
mod record;
mod stories;

use history::Outcome;
use stories::Story;

use crate::servers::Remote;
use crate::world::Faults;
use crate::{FRONT, LEDGER, Protocol, mirrors, seeds_or, with_ledger};

type SetUp = (&'static str, Protocol, Faults);

const fn faults(servers: usize, forgetful: &'static [usize], unreliable: &'static [usize]) -> Faults {
    Faults { servers, forgetful, unreliable }
}

/// Each has as many faults as the manual says that it survives.
const SET_UPS: [SetUp; 9] = [
    ("one store", |world, _| Box::new(Remote(world.clone(), 0)), faults(1, &[], &[0])),
    ("a ledger", with_ledger, faults(2, &[], &[FRONT, LEDGER])),
    ("a ledger whose front store forgets", with_ledger, faults(2, &[FRONT], &[FRONT, LEDGER])),
    ("a ledger that forgets", with_ledger, faults(2, &[LEDGER], &[LEDGER])),
    ("three mirrors", mirrors, faults(3, &[], &[0, 1, 2])),
    ("mirrors of which the first forgets", mirrors, faults(3, &[0], &[0, 1])),
    ("mirrors of which the last forgets", mirrors, faults(3, &[2], &[0, 2])),
    ("mirrors of which two forget", mirrors, faults(3, &[0, 1], &[0, 1])),
    TWO_MIRRORS,
];
const TWO_MIRRORS: SetUp = ("two mirrors", mirrors, faults(2, &[1], &[0, 1]));

fn holds(story: &Story) {
    holds_on(story, &SET_UPS, 3);
}

fn holds_on(story: &Story, set_ups: &[SetUp], seeds: u64) {
    let (mut histories, mut draws, mut injected) = (0, 0, 0);
    let mut failures: Vec<(&str, u64, Outcome)> = Vec::new();
    for &(name, protocol, faults) in set_ups {
        for seed in seeds_or(seeds) {
            let outcome = history::run(story, faults, protocol, seed);
            (histories, draws, injected) = (histories + 1, draws + outcome.draws, injected + outcome.faults);
            if outcome.problem.is_some() {
                failures.push((name, seed, outcome));
            }
        }
    }
    let until_the_problem = |outcome: &Outcome| outcome.trace.iter().position(|line| line.starts_with("!!!"));
    if let Some((name, seed, shortest)) = failures.iter().min_by_key(|(.., outcome)| until_the_problem(outcome)) {
        println!("The shortest that failed, IDGEN_SEED={seed} on {name}:\n{}", shortest.trace.join("\n"));
        for (name, seed, outcome) in &failures {
            println!("IDGEN_SEED={seed} on {name}: {}", outcome.problem.as_ref().unwrap());
        }
        panic!("{} of {histories} histories failed", failures.len());
    }
    println!("{:?}: {histories} histories, {draws} draws, {injected} faults, no problem", story.sections[0]);
    assert!(draws > 3 * histories && injected > histories, "the simulation did too little to show anything");
}

#[test]
fn counters_may_change_all_their_settings() {
    holds(&stories::counters());
}

#[test]
fn strict_counters_keep_their_order() {
    holds(&stories::strict_counters());
}

#[test]
fn a_reset_may_change_its_width_as_text() {
    holds(&stories::resets_as_text());
}

#[test]
fn a_reset_in_digits_may_change_its_width_range_share_and_order() {
    holds(&stories::resets_in_digits());
}

#[test]
fn no_number_repeats_when_a_reset_that_begins_with_a_zero_changes_its_width() {
    holds(&stories::widths_behind_a_leading_zero());
}

#[test]
fn scrambled_ids_may_change_their_format_and_zone() {
    holds(&stories::scrambled());
}

/// A node may die when only one store has the new mark `count`, and that store may then forget it. It takes
/// many histories to meet both.
#[test]
fn a_scrambled_name_outlives_a_node_that_dies_while_it_makes_the_count() {
    holds_on(&stories::scrambled(), &[TWO_MIRRORS], 60);
}

#[test]
fn time_may_change_its_slots_range_and_format() {
    holds(&stories::time());
}

#[test]
fn a_host_that_is_far_ahead_leaves_slots_for_the_others() {
    holds(&stories::time_with_a_host_far_ahead());
}

#[test]
fn settings_that_must_agree_repeat_nothing_when_they_race_for_a_new_name() {
    stories::rivals().iter().for_each(holds);
}

#[test]
fn a_daily_reset_takes_over_from_a_plain_counter_with_its_format() {
    holds(&stories::plain_to_daily());
}

#[test]
fn an_hourly_reset_takes_over_from_a_plain_counter_with_its_format() {
    holds(&stories::plain_to_hourly());
}

#[test]
fn a_reset_repeats_nothing_of_a_plain_counter_that_nearly_fills_its_width() {
    holds(&stories::nearly_full_plain_to_daily());
}

#[test]
fn each_kind_takes_over_from_a_plain_counter_that_is_far_below_it() {
    stories::plain_to_ids_far_above().iter().for_each(holds);
}

#[test]
fn scrambled_ids_never_meet_a_plain_counter_that_is_about_to_reach_them() {
    holds(&stories::plain_close_to_scrambled());
}

#[test]
fn time_never_meets_a_plain_counter_that_is_about_to_reach_it() {
    holds(&stories::plain_close_to_time());
}

#[test]
fn a_resets_numbers_never_meet_a_plain_counter_that_is_about_to_reach_them() {
    holds(&stories::plain_close_to_a_reset());
}

#[test]
fn draws_for_shards_mix_with_plain_ones() {
    stories::shards().iter().for_each(holds);
}

#[test]
fn earlier_dates_repeat_nothing_across_the_end_of_a_day_a_week_or_a_year() {
    stories::earlier_dates().iter().for_each(holds);
}

#[test]
fn earlier_dates_repeat_nothing_of_the_plain_counter_that_had_those_days() {
    holds(&stories::plain_to_earlier_dates());
}
