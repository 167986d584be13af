//! The one source of chance, so that a seed replays a run.

use std::fmt::Debug;
use std::str::FromStr;
use std::time::Duration;

use fleetcoord::server::core::time::Period;
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};

pub struct Dice(Xoshiro256PlusPlus);

impl Dice {
    pub fn new(seed: u64) -> Self {
        Self(Xoshiro256PlusPlus::seed_from_u64(seed))
    }

    pub fn below(&mut self, bound: u64) -> u64 {
        self.0.random_range(0..bound)
    }

    pub fn one_in(&mut self, odds: u64) -> bool {
        self.below(odds) == 0
    }

    /// Something, one time in `odds`.
    pub fn maybe<T>(&mut self, odds: u64, make: impl FnOnce(&mut Self) -> T) -> Option<T> {
        self.one_in(odds).then(|| make(self))
    }

    pub fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.0.random_range(0..choices.len())].clone()
    }

    pub fn among<T>(&mut self, mut choices: impl ExactSizeIterator<Item = T>) -> Option<T> {
        choices.nth(self.0.random_range(0..choices.len().max(1)))
    }

    pub fn name<T: FromStr<Err: Debug>>(&mut self, choices: &[&str]) -> T {
        self.pick(choices).parse().unwrap()
    }

    /// Whole seconds, so that deadlines are often met exactly.
    pub fn period(&mut self, longest_seconds: u64) -> Period {
        Duration::from_secs(1 + self.below(longest_seconds)).try_into().unwrap()
    }
}
