//! What has been learned, as it is shown.

use super::fleet::Column;
use super::normal::{Normal, chances_of_being_largest};
use super::record::{Estimate, Record};
use super::{Bandit, BanditPolicy};
use crate::server::core::names::{ArmId, Category};

/// A regression is the new normal after this many grades of the arm, or of the fleet.
const REGRESSION_LASTS: (u64, u64) = (500, 5000);
/// An arm with this many grades has half a say in the usual mix of work.
const HALF_A_SAY: f32 = 20.0;

#[derive(Debug, Clone, PartialEq)]
pub struct Standing {
    /// How many were ever recorded.
    pub grades: u64,
    /// The grade to expect: in the category, or else on a mix of work that is the same for all arms.
    pub mean: f64,
    /// With `high`, the mean's 95% interval.
    pub low: f64,
    pub high: f64,
    pub p_best: f64,
    pub unreported: u64,
    pub substitutions: u64,
    pub mean_cost: Option<f64>,
}

impl Bandit {
    /// One for each of `arms`, in their order.
    pub fn standings(
        &self,
        policy: &BanditPolicy,
        arms: &[&ArmId],
        category: Option<&Category>,
    ) -> Vec<Standing> {
        let column = category.map(|category| self.fleet.column(Some(category)));
        let mix = column.map_or_else(|| self.usual_mix(), |column| vec![(column, 1.0)]);
        let arms = arms.iter().map(|id| self.arm(id));
        let typical = self.fleet.typical;
        let shrunk = |record: &Record| record.quality().map(|own| typical.given(own));
        let beliefs: Vec<_> = (arms.clone())
            .map(|arm| self.expected_grade(policy, &arm.record, shrunk(&arm.record), &mix))
            .map(|(mean, shift)| Normal::new(mean + shift.mean, shift.var))
            .collect();

        let standings = arms.zip(chances_of_being_largest(&beliefs)).map(|(arm, p_best)| {
            // The mean shown is steady: neither other arms' grades nor a mere suspicion move it.
            let record = &arm.record;
            let (mean, shift) = self.expected_grade(policy, record, record.quality(), &mix);
            let at = |z| mean + shift.at(z);
            let [low, mean, high] = [at(-1.96).min(mean), mean, at(1.96).max(mean)]
                .map(|grade| decimal(grade.clamp(0.0, 1.0)));
            Standing {
                grades: column.map_or_else(|| record.grades(), |column| record.cell(column).0),
                mean,
                low,
                high,
                p_best,
                unreported: arm.usage.lapses,
                substitutions: arm.usage.substitutions,
                mean_cost: arm.usage.cost().map(decimal),
            }
        });
        standings.collect()
    }

    /// Each column's share of the work. Arms have an equal say, so a busy one does not set it.
    fn usual_mix(&self) -> Vec<(Column, f32)> {
        let mut mix: Vec<_> = self.fleet.columns().map(|column| (column, 1e-9)).collect();
        for arm in self.arms.values() {
            let all = arm.record.average().weight + HALF_A_SAY;
            mix.iter_mut().for_each(|(c, share)| *share += arm.record.cell(*c).1.weight / all);
        }
        let total: f32 = mix.iter().map(|(_, share)| share).sum();
        mix.into_iter().map(|(column, share)| (column, share / total)).collect()
    }

    /// The mean on record, and how far the truth may be above it.
    fn expected_grade(
        &self,
        policy: &BanditPolicy,
        record: &Record,
        quality: Option<Normal>,
        mix: &[(Column, f32)],
    ) -> (f32, Normal) {
        let faded = |quality| record.faded(policy, &self.fleet, quality, self.grades);
        let mut sum = Estimate { own: Normal::new(0.0, 0.0), borrowed: 0.0 };
        for &(column, share) in mix {
            let Estimate { own, borrowed } = record.estimate(&self.fleet, column);
            let mean = own.mean + self.fleet.effect(column).mean;
            sum.own = sum.own.plus(Normal::new(share * mean, share * share * own.var));
            sum.borrowed += share * borrowed;
        }
        let Normal { mean, var } = sum.with(quality.map_or(self.fleet.typical, faded));
        (mean, record.suspicions.shift(var, record.unseen_change(self.grades)))
    }

    /// Those in which the arm has grades, by name.
    pub fn categories(&self, arm: &ArmId) -> Vec<&Category> {
        let record = &self.arm(arm).record;
        let graded = self.fleet.categories().filter(|(column, _)| record.cell(*column).0 > 0);
        let mut categories: Vec<_> = graded.map(|(_, category)| category).collect();
        categories.sort();
        categories
    }

    /// Describes a sharp drop in the arm's grades, until it recovers or the drop is old news.
    pub fn regression(&self, arm: &ArmId) -> Option<String> {
        let record = &self.arm(arm).record;
        let regression = record.regression.filter(|regression| {
            record.grades().saturating_sub(regression.grades) < REGRESSION_LASTS.0
                && self.grades - regression.at < REGRESSION_LASTS.1
        })?;
        let [from, to] = [regression.from, regression.to].map(|mean| mean.clamp(0.0, 1.0));
        Some(format!("the grades of {arm} dropped from about {from:.2} to {to:.2}"))
    }

    /// Whether its latest sessions all lapsed unreported.
    pub fn is_silent(&self, arm: &ArmId) -> bool {
        self.arm(arm).usage.is_silent()
    }
}

/// Widens without the stray digits that would show 0.7 as 0.699999988.
fn decimal(value: f32) -> f64 {
    (f64::from(value) * 1e6).round() / 1e6
}
