//! The runs that need nothing but the core.

use std::env;

use crate::simulation::{Counts, Simulation};

/// A run starts afresh this often, so that a failure is quick to replay.
const STEPS_PER_SEED: u64 = 5000;

/// A run in which one of these never happens has proved little.
const EXPECTED: [&str; 12] = [
    "batches lost",
    "claims granted",
    "clock jumps",
    "grades",
    "idle selections",
    "lanes granted",
    "queue gates passed",
    "reloads",
    "replayed reports",
    "replayed selections",
    "tasks granted",
    "waiters served",
];

fn number_from(variable: &str) -> Option<u64> {
    env::var(variable).ok().map(|text| text.parse().expect("a number"))
}

pub fn first_seed() -> u64 {
    let seed = number_from("FLEETCOORD_TEST_SEED").unwrap_or(1);
    println!("FLEETCOORD_TEST_SEED={seed}");
    seed
}

#[test]
fn the_invariants_hold_after_every_step() {
    let steps = number_from("FLEETCOORD_TEST_STEPS").unwrap_or(20_000);
    let (seeds, mut counts) = (steps.div_ceil(STEPS_PER_SEED), Counts::new());
    for seed in (first_seed()..).take(seeds as usize) {
        let mut simulation = Simulation::new(seed);
        simulation.run(STEPS_PER_SEED, 500);
        simulation.counts.iter().for_each(|(what, n)| *counts.entry(what).or_default() += n);
    }
    println!("{} steps: {counts:#?}", seeds * STEPS_PER_SEED);
    for what in EXPECTED.iter().filter(|_| seeds >= 4) {
        assert!(counts.contains_key(what), "the run had no {what}");
    }
}

#[test]
fn what_is_loaded_equals_what_is_in_memory_after_every_step() {
    Simulation::new(first_seed()).run(500, 1);
}
