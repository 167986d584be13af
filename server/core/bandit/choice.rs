//! Choosing an arm: one draw from each posterior, or now and then a forced exploration.

use rand::{Rng, RngExt};
use rand_distr::StandardNormal;

use super::change::after_change;
use super::fleet::{Column, NOISE};
use super::normal::{Mean, Normal, square};
use super::record::ENOUGH_RECENT;
use super::{Arm, Bandit, BanditPolicy};
use crate::server::core::names::{ArmId, Category};

/// The bandit has settled on an arm that has this share of the latest grades.
const SETTLED_SHARE: f32 = 0.7;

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
        let pending =
            arm.usage.ungraded(self.starts).max(running.into()) as f32 * self.graded_share.value;
        Contender { id, arm, pending, sits_out: arm.usage.sits_out(running, self.starts) }
    }

    fn draw(
        &self,
        policy: &BanditPolicy,
        &Contender { arm: Arm { record, .. }, pending, .. }: &Contender,
        column: Column,
        rng: &mut impl Rng,
    ) -> f32 {
        let fleet = &self.fleet;
        let estimate = record.estimate(fleet, column);
        let noise = fleet.noise(record.errors);
        // Finding out costs more sessions where grades are noisier, so it is done less often.
        let unknown = record.unseen_change(self.grades) + fleet.chance_of_exception(record, column);
        let unknown = unknown / (1.0 + pending) * (square(NOISE) / noise).min(1.0);
        // First which account of the arm is true, then its quality on that account.
        let belief = match record.quality() {
            None => estimate.with(fleet.hopeful()),
            Some(_) if rng.random::<f32>() < unknown => after_change(fleet.typical.mean),
            Some(quality) => match record.suspicions.pick(rng.random()) {
                Some(shift) => estimate.with(Normal::new(quality.mean, 0.0)).plus(shift),
                None => {
                    let quality = fleet.hopeful().given(quality);
                    estimate.with(record.faded(policy, fleet, quality, self.grades))
                }
            },
        };
        // Pending grades count as if they had come and were no surprise, so that a burst does not
        // all go to one question, and hope runs out for an arm that is never graded.
        let likely = if record.quality().is_some() { belief.mean } else { fleet.typical.mean };
        let pending = Mean::new(pending / noise, likely);
        let Mean { weight, value } = Mean::from(belief).and(pending);
        let z: f32 = rng.sample(StandardNormal);
        Normal::new(value, 1.0 / weight).at(policy.exploration as f32 * z)
    }

    fn force(&self, policy: &BanditPolicy, contenders: &[Contender]) -> Option<Choice> {
        let earned = |at| (self.starts + 1 - at) as f64 * policy.forced_share >= 1.0;
        if policy.forced_share == 0.0 || !self.last_forced.is_none_or(earned) {
            return None;
        }
        let leader =
            contenders.iter().find(|c| c.arm.record.share(self.grades) >= SETTLED_SHARE)?;
        let (starved, _) = contenders
            .iter()
            .filter(|c| c.id != leader.id && !c.arm.usage.is_silent())
            .map(|c| (c, c.arm.record.recent(self.grades) as f32 + c.pending))
            .filter(|(_, recent)| *recent < ENOUGH_RECENT as f32)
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
