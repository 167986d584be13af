//! Which arms can run. The bandit chooses among those.

mod breaker;

use std::ops::Bound::{Excluded, Included};

pub(super) use breaker::{Blame, Breaker, Crash};

use super::Fleet;
use super::bandit::{Bandit, Candidate};
use super::names::{ArmId, Category, Key};
use super::obstacle::{Ending, Obstacle};
use super::policy::ArmPolicy;

impl ArmPolicy {
    pub fn allows(&self, category: Option<&Category>) -> bool {
        let is_in = |list: &Vec<Category>| category.is_some_and(|category| list.contains(category));
        self.categories.as_ref().is_none_or(is_in) && !is_in(&self.except_categories)
    }
}

/// The arms that a caller accepts, as they stand for one selection.
#[derive(Default)]
pub(super) struct Roster<'a> {
    arms: Vec<(&'a ArmId, &'a ArmPolicy, Option<Obstacle>)>,
}

impl<'a> Roster<'a> {
    /// Why no arm can run anything, if none can.
    pub fn obstacle(&self) -> Option<Obstacle> {
        self.obstacle_among(|_| true)
    }

    /// Why no arm can run work of this category, if none can.
    pub fn obstacle_in(&self, category: Option<&Category>) -> Option<Obstacle> {
        self.obstacle_among(|arm| arm.allows(category))
    }

    fn obstacle_among(&self, counts: impl Fn(&ArmPolicy) -> bool) -> Option<Obstacle> {
        let mut soonest = Ending::Never;
        for (_, _, obstacle) in self.arms.iter().filter(|(_, arm, _)| counts(arm)) {
            soonest = soonest.min(obstacle.as_ref()?.ending());
        }
        (!self.arms.is_empty()).then(|| Obstacle::NoArm { until: soonest.time() })
    }

    pub fn candidates(&self, fleet: &Fleet, category: Option<&Category>) -> Vec<Candidate<'a>> {
        (self.arms.iter())
            .filter(|(_, arm, obstacle)| obstacle.is_none() && arm.allows(category))
            .map(|&(id, arm, _)| Candidate { arm: id, running: fleet.running_on(id, arm) })
            .collect()
    }
}

impl Fleet {
    pub fn bandit(&self) -> &Bandit {
        &self.bandit
    }

    /// The configured arms, or just those in `only` if it names any.
    pub(super) fn roster(&self, only: &[ArmId]) -> Roster<'_> {
        let accepted =
            self.policy.arms.iter().filter(|(id, _)| only.is_empty() || only.contains(id));
        Roster { arms: accepted.map(|(id, arm)| (id, arm, self.arm_obstacle(id, arm))).collect() }
    }

    /// An arm's live sessions, with those that were granted under a name that is now its alias.
    pub fn running_on(&self, id: &ArmId, arm: &ArmPolicy) -> u32 {
        arm.aliases.iter().chain([id]).map(|name| self.sessions.running_on(name)).sum()
    }

    /// Why an arm cannot run work of any category.
    pub fn arm_obstacle(&self, id: &ArmId, arm: &ArmPolicy) -> Option<Obstacle> {
        let running = self.running_on(id, arm);
        let full = arm.max_running.is_some_and(|cap| running >= cap);
        self.arm_cooling(id, arm).or(full.then_some(Obstacle::ArmFull { running }))
    }

    fn arm_cooling(&self, id: &ArmId, arm: &ArmPolicy) -> Option<Obstacle> {
        // Every Select asks this of every arm, and mostly no key of either kind is cooling.
        self.cooldowns().range::<str, _>((Included("account:"), Excluded("arm;"))).next()?;
        let keys = [Some(Key::arm(id)), arm.account.as_ref().map(Key::account)];
        keys.iter().flatten().filter_map(|key| self.cooling(key)).max_by_key(Obstacle::ending)
    }

    /// What was learned under a name that is now an alias belongs to its arm.
    pub(super) fn adopt_aliases(&mut self) {
        for (id, arm) in &self.policy.arms {
            for alias in &arm.aliases {
                self.bandit.adopt(alias, id);
                self.imports.adopt(alias, id);
            }
        }
    }
}
