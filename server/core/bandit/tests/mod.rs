mod choosing;
mod learning;
mod state;

use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};
use rand_distr::StandardNormal;

use super::*;

const A: &str = "h:a";
const B: &str = "h:b";
const C: &str = "h:c";

fn id(arm: &str) -> ArmId {
    arm.parse().unwrap()
}

/// No category is written "".
fn category(name: &str) -> Option<Category> {
    name.parse().ok()
}

fn grade(value: f64) -> Grade {
    value.try_into().unwrap()
}

#[track_caller]
fn assert_near(value: f64, expected: f64, tolerance: f64) {
    assert!((value - expected).abs() <= tolerance, "{value} is not {expected} ± {tolerance}");
}

fn width(standing: &Standing) -> f64 {
    standing.high - standing.low
}

#[derive(Clone)]
struct Trial {
    bandit: Bandit,
    policy: BanditPolicy,
    rng: Xoshiro256PlusPlus,
}

impl Trial {
    fn new() -> Self {
        Self::seeded(1)
    }

    fn seeded(seed: u64) -> Self {
        let rng = Xoshiro256PlusPlus::seed_from_u64(seed);
        Self { bandit: Bandit::default(), policy: BanditPolicy::default(), rng }
    }

    fn grade(&mut self, arm: &str, of: &str, value: f64) -> Receipt {
        self.bandit.grade(&self.policy, &id(arm), category(of).as_ref(), grade(value))
    }

    fn regrade(&mut self, arm: &str, receipt: &Receipt, old: f64, new: f64) -> bool {
        self.bandit.regrade(&self.policy, &id(arm), None, receipt, grade(old), grade(new))
    }

    fn noisy(&mut self, mean: f64) -> f64 {
        (mean + 0.15 * self.rng.sample::<f64, _>(StandardNormal)).clamp(0.0, 1.0)
    }

    /// Grades that vary, and that average `mean` exactly if `count` is even.
    fn feed(&mut self, arm: &str, of: &str, count: usize, mean: f64) {
        for step in [0.15, -0.15].into_iter().cycle().take(count) {
            self.grade(arm, of, mean + step);
        }
    }

    fn standings<const N: usize>(&self, arms: [&str; N], of: &str) -> [Standing; N] {
        let arms = arms.map(id);
        let all = self.bandit.standings(&self.policy, &arms.each_ref(), category(of).as_ref());
        all.try_into().unwrap()
    }

    fn standing(&self, arm: &str) -> Standing {
        let [standing] = self.standings([arm], "");
        standing
    }

    /// `arms` come with how many sessions each is running.
    fn choose(&mut self, arms: &[(&str, u32)], of: &str) -> Choice {
        let arms: Vec<_> = arms.iter().map(|&(arm, running)| (id(arm), running)).collect();
        let eligible: Vec<_> =
            arms.iter().map(|(arm, running)| Candidate { arm, running: *running }).collect();
        self.bandit.choose(&self.policy, &eligible, category(of).as_ref(), &mut self.rng).unwrap()
    }

    /// Runs sessions one after another, each arm's ending in its own way.
    fn play(&mut self, sessions: usize, of: &str, arms: &[(&str, Ending)]) -> Vec<Choice> {
        let idle: Vec<_> = arms.iter().map(|&(arm, _)| (arm, 0)).collect();
        let session = |_| {
            let choice = self.choose(&idle, of);
            self.bandit.start(&choice);
            match arms.iter().find(|(arm, _)| **arm == *choice.arm).unwrap().1 {
                Ending::Lapses => self.bandit.lapse(&choice.arm),
                Ending::Ungraded => self.bandit.report(&choice.arm, None),
                Ending::Graded(mean) => {
                    self.bandit.report(&choice.arm, None);
                    let value = self.noisy(mean);
                    self.grade(&choice.arm, of, value);
                }
            }
            choice
        };
        (0..sessions).map(session).collect()
    }
}

#[derive(Clone, Copy)]
enum Ending {
    Graded(f64),
    Ungraded,
    Lapses,
}

fn share(choices: &[Choice], arm: &str) -> f64 {
    choices.iter().filter(|choice| *choice.arm == *arm).count() as f64 / choices.len() as f64
}
