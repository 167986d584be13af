//! Choosing an arm: one draw from each posterior, or now and then a forced exploration.

use rand::{Rng, RngExt};
use rand_distr::StandardNormal;

use super::change::{chance_of_change, jumped};
use super::fleet::Column;
use super::normal::{Mean, Normal};
use super::{Arm, Bandit, BanditPolicy};
use crate::server::core::names::{ArmId, Category};

/// The bandit has settled on an arm that has this share of the latest grades.
const SETTLED_SHARE: f32 = 0.7;
/// An arm with fewer recent grades than this has too few.
const ENOUGH_GRADES: f32 = 3.0;

/// An arm that can run now.
#[derive(Debug, Clone, Copy)]
pub struct Candidate<'a> {
    pub arm: &'a ArmId,
    pub running: u32,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Choice {
    pub arm: ArmId,
    /// It is a `ts_convergence` exploration.
    pub forced: bool,
    /// One line for the explanation.
    pub reason: String,
}

struct Contender<'a> {
    id: &'a ArmId,
    arm: &'a Arm,
    /// Grades that are on their way, or that should have come by now.
    pending: f32,
    sits_out: bool,
}

impl Bandit {
    /// Picks one of `eligible`, if there is any. Nothing changes until [`Bandit::start`].
    pub fn choose(
        &self,
        policy: &BanditPolicy,
        eligible: &[Candidate],
        category: Option<&Category>,
        rng: &mut impl Rng,
    ) -> Option<Choice> {
        let mut contenders: Vec<_> = eligible.iter().map(|c| self.contender(c)).collect();
        if contenders.iter().any(|contender| !contender.sits_out) {
            contenders.retain(|contender| !contender.sits_out);
        }
        if let Some(forced) = self.force(policy, &contenders) {
            return Some(forced);
        }

        let column = self.fleet.column(category);
        let penalty = cost_penalty(policy, &contenders);
        let scores = contenders.iter().map(|c| (c, self.draw(policy, c, column, rng) - penalty(c)));
        let (winner, _) = scores.max_by(|a, b| a.1.total_cmp(&b.1))?;
        let grades = winner.arm.record.grades();
        let reason = match (eligible.len(), contenders.len()) {
            (1, _) => "the only eligible arm".to_owned(),
            (_, 1) => "the only eligible arm that reports back".to_owned(),
            (_, arms) => format!("the best Thompson draw of {arms} arms (grades so far: {grades})"),
        };
        Some(Choice { arm: winner.id.clone(), forced: false, reason })
    }

    fn contender<'a>(&'a self, &Candidate { arm: id, running }: &Candidate<'a>) -> Contender<'a> {
        let arm = self.arm(id);
        // Where few sessions are graded, an ungraded one is no promise of a grade.
        let pending = arm.usage.ungraded.max(running.into()) as f32 * self.graded_share.value;
        Contender { id, arm, pending, sits_out: arm.usage.sits_out(running, self.starts) }
    }

    fn draw(
        &self,
        policy: &BanditPolicy,
        &Contender { arm: Arm { record, .. }, pending, .. }: &Contender,
        column: Column,
        rng: &mut impl Rng,
    ) -> f32 {
        let estimate = record.estimate(&self.fleet, column);
        let mut belief = estimate.with(self.overall(policy, record));
        if let Some(shift) = record.suspicions.pick(rng.random()) {
            belief = Normal::new(
                estimate.with(record.quality().unwrap_or(belief)).mean,
                estimate.own.var,
            )
            .plus(shift);
        }
        if rng.random::<f32>() * (1.0 + pending) < chance_of_change(record.idle(self.grades)) {
            belief = jumped(belief);
        }
        // Pending grades narrow the draw as if they had come, so a burst does not all go to
        // answering one question.
        belief.var /= 1.0 + pending * belief.var / self.fleet.noise(record.errors);
        belief.at(policy.exploration as f32 * rng.sample::<f32, _>(StandardNormal))
    }

    fn force(&self, policy: &BanditPolicy, contenders: &[Contender]) -> Option<Choice> {
        let earned = |at| (self.starts + 1 - at) as f64 * policy.forced_share >= 1.0;
        if policy.forced_share == 0.0 || !self.last_forced.is_none_or(earned) {
            return None;
        }
        let leader =
            contenders.iter().find(|c| c.arm.record.share(self.grades) >= SETTLED_SHARE)?;
        let recent = |Contender { arm: Arm { record, .. }, pending, .. }: &Contender| {
            record.average().weight * policy.retained(record.idle(self.grades)) + pending
        };
        let (starved, _) = contenders
            .iter()
            .filter(|c| c.id != leader.id && !c.arm.usage.is_silent())
            .map(|c| (c, recent(c)))
            .filter(|(_, recent)| *recent < ENOUGH_GRADES)
            .min_by(|a, b| a.1.total_cmp(&b.1))?;
        let (leader, arm) = (leader.id, starved.id.clone());
        let reason = format!("settled on {leader} while {arm} has too few recent grades");
        Some(Choice { arm, forced: true, reason })
    }
}

/// Costs count relative to the dearest contender, so their unit does not matter.
/// An arm whose cost is unknown is taken to be average.
fn cost_penalty(policy: &BanditPolicy, all: &[Contender]) -> impl Fn(&Contender) -> f32 + use<> {
    let costs = all.iter().filter_map(|contender| contender.arm.usage.cost());
    let dearest = costs.clone().fold(f32::MIN_POSITIVE, f32::max);
    let average = costs.map(|cost| Mean::new(1.0, cost)).sum::<Mean>().value;
    let weight = policy.cost_weight as f32;
    move |contender| weight * (contender.arm.usage.cost().unwrap_or(average) / dearest)
}
