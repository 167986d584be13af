//! The shipped bandit and those it is measured against.

use fleetcoord::server::core::bandit::{Bandit, BanditPolicy, Candidate};
use fleetcoord::server::core::names::{ArmId, Category};
use rand::RngExt;
use rand_distr::Beta;

use crate::world::{Random, World};

pub trait Player {
    /// `running` has an entry for each arm that exists so far.
    fn choose(&mut self, running: &[u32], category: usize, luck: &mut Random) -> usize;
    fn finish(&mut self, arm: usize, category: usize, grade: Option<f64>);
}

fn highest(scores: impl Iterator<Item = f64>) -> usize {
    scores.enumerate().max_by(|a, b| a.1.total_cmp(&b.1)).expect("an arm").0
}

/// The server's bandit under its default settings, called as the server calls it.
pub struct Shipped {
    bandit: Bandit,
    policy: BanditPolicy,
    arms: Vec<ArmId>,
    categories: Vec<Category>,
}

impl Shipped {
    pub fn new(world: &World) -> Self {
        Self {
            bandit: Bandit::default(),
            policy: BanditPolicy::default(),
            arms: (0..world.arms).map(|n| format!("h:{n}").parse().expect("an arm")).collect(),
            categories: (0..world.categories)
                .map(|n| n.to_string().parse().expect("a name"))
                .collect(),
        }
    }
}

impl Player for Shipped {
    fn choose(&mut self, running: &[u32], category: usize, luck: &mut Random) -> usize {
        let candidates = self.arms.iter().zip(running);
        let eligible: Vec<_> =
            candidates.map(|(arm, &running)| Candidate { arm, running }).collect();
        let category = Some(&self.categories[category]);
        let choice = self.bandit.choose(&self.policy, &eligible, category, luck).expect("an arm");
        self.bandit.start(&choice);
        self.arms.iter().position(|arm| *arm == choice.arm).expect("an eligible arm")
    }

    fn finish(&mut self, arm: usize, category: usize, grade: Option<f64>) {
        let (arm, category) = (&self.arms[arm], Some(&self.categories[category]));
        self.bandit.report(arm, None);
        if let Some(grade) = grade {
            self.bandit.grade(&self.policy, arm, category, grade.try_into().expect("a grade"));
        }
    }
}

/// The usual Thompson sampling: α += r, β += 1 − r.
pub struct Usual {
    /// Applied to the pulled arm, towards the prior.
    decay: f64,
    /// α and β by arm, in one table or in one for each category.
    tables: Vec<Vec<(f64, f64)>>,
}

impl Usual {
    /// With and without decay, with and without a posterior for each category.
    pub const VARIANTS: [(f64, bool); 4] = [(1.0, false), (0.99, false), (1.0, true), (0.99, true)];

    pub fn new(world: &World, (decay, by_category): (f64, bool)) -> Self {
        let tables = if by_category { world.categories } else { 1 };
        Self { decay, tables: vec![vec![(1.0, 1.0); world.arms]; tables] }
    }

    fn table(&mut self, category: usize) -> &mut [(f64, f64)] {
        let index = category % self.tables.len();
        &mut self.tables[index]
    }
}

impl Player for Usual {
    fn choose(&mut self, running: &[u32], category: usize, luck: &mut Random) -> usize {
        let draw = |&(alpha, beta): &(f64, f64)| luck.sample(Beta::new(alpha, beta).expect("≥ 1"));
        highest(self.table(category)[..running.len()].iter().map(draw))
    }

    fn finish(&mut self, arm: usize, category: usize, grade: Option<f64>) {
        let Some(grade) = grade else { return };
        let decay = self.decay;
        let (alpha, beta) = &mut self.table(category)[arm];
        *alpha = 1.0 + (*alpha - 1.0) * decay + grade;
        *beta = 1.0 + (*beta - 1.0) * decay + (1.0 - grade);
    }
}

/// UCB1. Sessions in flight count as pulls, or a burst would all go to one arm.
pub struct Ucb1 {
    /// The number and the sum of each arm's grades.
    arms: Vec<(f64, f64)>,
    pulls: f64,
}

impl Ucb1 {
    pub fn new(world: &World) -> Self {
        Self { arms: vec![(0.0, 0.0); world.arms], pulls: 1.0 }
    }
}

impl Player for Ucb1 {
    fn choose(&mut self, running: &[u32], _: usize, _: &mut Random) -> usize {
        self.pulls += 1.0;
        let log = self.pulls.ln();
        highest(self.arms.iter().zip(running).map(|(&(grades, sum), &running)| {
            let mean = if grades > 0.0 { sum / grades } else { 0.5 };
            mean + (2.0 * log / (grades + f64::from(running))).sqrt()
        }))
    }

    fn finish(&mut self, arm: usize, _: usize, grade: Option<f64>) {
        if let Some(grade) = grade {
            let (grades, sum) = self.arms[arm];
            self.arms[arm] = (grades + 1.0, sum + grade);
        }
    }
}
