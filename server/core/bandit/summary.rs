//! What has been learned, in the form in which another bandit can take it over.

use super::normal::{Mean, Normal};
use super::record::Cell;
use super::{Bandit, Summary};
use crate::server::core::names::{ArmId, Category, Grade};

impl Summary {
    fn of(grades: u64, Mean { weight, value }: Mean) -> Self {
        Self { mean: Grade::nearest(value.into()), weight: weight.into(), grades }
    }
}

impl Bandit {
    /// Every arm that has a grade, whether or not the policy still has it.
    pub fn graded_arms(&self) -> impl Iterator<Item = &ArmId> {
        self.arms.iter().filter(|(_, arm)| arm.record.grades() > 0).map(|(id, _)| id)
    }

    pub fn summary(&self, arm: &ArmId) -> Summary {
        let record = &self.arm(arm).record;
        Summary::of(record.grades(), record.average())
    }

    pub fn summary_in(&self, arm: &ArmId, category: &Category) -> Summary {
        let Cell(grades, mean) = self.arm(arm).record.cell(self.fleet.column(Some(category)));
        Summary::of(grades, mean)
    }

    /// How many of an arm's grades were above 0.5, going by their mean and the arm's noise.
    pub fn above_half(&self, arm: &ArmId, summary: Summary) -> u64 {
        let noise = self.fleet.noise(self.arm(arm).record.errors);
        let below = Normal::new(summary.mean.get() as f32, noise).log_chance_below(0.5).exp();
        (summary.grades as f64 * (1.0 - below)).round() as u64
    }
}
