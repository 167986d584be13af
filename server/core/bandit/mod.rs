//! Thompson sampling over arms. `docs/bandit.md` explains the model:
//!
//! ```text
//! grade = category's effect + arm's quality + arm's knack for the category + noise
//! ```
//!
//! This module only learns and chooses. Which arms can run is decided before it is asked.

mod change;
mod choice;
mod fleet;
mod normal;
mod policy;
mod record;
mod standing;
mod summary;
#[cfg(test)]
mod tests;
mod usage;

use std::collections::BTreeMap;
use std::sync::LazyLock;

use serde::{Deserialize, Serialize};

pub use self::choice::{Candidate, Choice};
use self::fleet::{Fleet, NO_CATEGORY};
use self::normal::Mean;
pub use self::policy::BanditPolicy;
use self::record::{Cell, Record};
pub use self::standing::Standing;
use self::usage::Usage;
use super::names::{ArmId, Category, Grade};

/// A grade can be corrected until the fleet has had this many more.
pub const CORRECTABLE: u64 = 5000;
/// What the arms share moves slowly, so it is refitted only once in this many grades.
const REFIT_EVERY: u64 = 32;
/// How many sessions the share that get a grade is measured over.
const GRADED_WINDOW: f32 = 500.0;
/// An imported summary counts as at most this many grades.
const HEAVIEST_SEED: f64 = 1e6;

/// All that has been learned, of every arm that ever ran.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Bandit {
    arms: BTreeMap<ArmId, Arm>,
    fleet: Fleet,
    /// Grades so far: the clock by which the bandit forgets.
    grades: u64,
    /// Sessions so far, and the number of the latest that was forced.
    starts: u64,
    last_forced: Option<u64>,
    /// Grades per session, lately.
    graded_share: Mean,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
struct Arm {
    record: Record,
    usage: Usage,
}

/// What it takes to correct a grade later.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Receipt {
    number: u64,
    expected: Option<f32>,
}

/// Grades that are known only in sum.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Summary {
    pub mean: Grade,
    /// How many grades it is worth, which is fewer than `grades` if they were decayed.
    pub weight: f64,
    pub grades: u64,
}

impl Summary {
    fn mean(&self) -> Mean {
        let weight = if self.weight > 0.0 { self.weight.min(HEAVIEST_SEED) } else { 0.0 };
        Mean::new(weight as f32, self.mean.get() as f32)
    }
}

impl Bandit {
    /// The choice was granted.
    pub fn start(&mut self, choice: &Choice) {
        self.starts += 1;
        if choice.forced {
            self.last_forced = Some(self.starts);
        }
        self.graded_share.push(0.0, GRADED_WINDOW);
        self.arms.entry(choice.arm.clone()).or_default().usage.start(self.starts);
    }

    /// A session on the arm reported back.
    pub fn report(&mut self, arm: &ArmId, cost: Option<f64>) {
        self.usage(arm).report(cost);
    }

    /// A session on the arm lapsed unreported.
    pub fn lapse(&mut self, arm: &ArmId) {
        self.usage(arm).lapse();
    }

    /// The arm was chosen, but another ran.
    pub fn substitute(&mut self, chosen: &ArmId) {
        self.usage(chosen).substitutions += 1;
    }

    pub fn grade(
        &mut self,
        policy: &BanditPolicy,
        arm: &ArmId,
        category: Option<&Category>,
        grade: Grade,
    ) -> Receipt {
        self.grades += 1;
        let share = &mut self.graded_share;
        share.value = (share.value + 1.0 / share.weight.max(1.0)).min(1.0);

        let column = self.fleet.admit(category);
        let Arm { record, usage } = self.arms.entry(arm.clone()).or_default();
        usage.graded();
        let expected = record.learn(policy, &self.fleet, column, grade.get() as f32, self.grades);
        // A cell's first grades move the fit most.
        if record.cell(column).0.is_power_of_two() || self.grades.is_multiple_of(REFIT_EVERY) {
            self.refit();
        }
        Receipt { number: self.grades, expected }
    }

    /// Whether a grade can still be corrected.
    pub fn is_recent(&self, receipt: &Receipt) -> bool {
        self.grades.checked_sub(receipt.number).is_some_and(|age| age < CORRECTABLE)
    }

    /// Replaces a grade. Returns false, and changes nothing, if it is no longer recent.
    pub fn regrade(
        &mut self,
        policy: &BanditPolicy,
        arm: &ArmId,
        category: Option<&Category>,
        receipt: &Receipt,
        old: Grade,
        new: Grade,
    ) -> bool {
        let recent = self.is_recent(receipt);
        let Some(Arm { record, .. }) = self.arms.get_mut(arm).filter(|_| recent) else {
            return false;
        };
        if old != new {
            let column = self.fleet.admit(category);
            let grades = (old.get() as f32, new.get() as f32);
            record.correct(policy, &self.fleet, column, *receipt, grades);
            self.refit();
        }
        true
    }

    /// Takes a grade back. Returns false, and changes nothing, if it is no longer recent.
    pub fn withdraw(
        &mut self,
        policy: &BanditPolicy,
        arm: &ArmId,
        category: Option<&Category>,
        receipt: &Receipt,
        grade: Grade,
    ) -> bool {
        let recent = self.is_recent(receipt);
        let Some(Arm { record, .. }) = self.arms.get_mut(arm).filter(|_| recent) else {
            return false;
        };
        let column = self.fleet.admit(category);
        record.withdraw(policy, &self.fleet, column, *receipt, grade.get() as f32);
        self.refit();
        true
    }

    /// Moves the history kept under what is now an alias to its arm.
    pub fn adopt(&mut self, alias: &ArmId, arm: &ArmId) {
        if let Some(Arm { record, usage }) = self.arms.remove(alias) {
            let arm = self.arms.entry(arm.clone()).or_default();
            arm.record.absorb(record);
            arm.usage.absorb(&usage);
            self.settle();
        }
    }

    /// Adds imported history. `parts` are the shares of `whole` whose category is known.
    pub fn seed(
        &mut self,
        policy: &BanditPolicy,
        arm: &ArmId,
        whole: Summary,
        parts: &[(Category, Summary)],
    ) {
        let record = &mut self.arms.entry(arm.clone()).or_default().record;
        record.age(policy, self.grades, whole.weight as usize);

        // Parts that were decayed on their own need not add up to the whole, which prevails.
        let all = whole.mean();
        let known: Mean = parts.iter().map(|(_, part)| part.mean()).sum();
        let scale = if known.weight > all.weight { all.weight / known.weight } else { 1.0 };
        let rest = (all.weight - known.weight).max(0.0);
        let balance = all.value + (all.value - known.value) * known.weight / rest.max(1.0);
        let rest = Mean::new(rest, balance.clamp(0.0, 1.0));
        let shift = all.value - known.and(rest).value;

        let mut uncounted = whole.grades;
        for (category, part) in parts {
            let (Mean { weight, value }, grades) = (part.mean(), part.grades.min(uncounted));
            uncounted -= grades;
            let cell = Cell(grades, Mean::new(weight * scale, value + shift));
            record.add(self.fleet.admit(Some(category)), cell);
        }
        record.add(NO_CATEGORY, Cell(uncounted, Mean::new(rest.weight, rest.value + shift)));
        self.settle();
    }

    fn arm(&self, arm: &ArmId) -> &Arm {
        static UNTRIED: LazyLock<Arm> = LazyLock::new(Arm::default);
        self.arms.get(arm).unwrap_or(&UNTRIED)
    }

    fn usage(&mut self, arm: &ArmId) -> &mut Usage {
        &mut self.arms.entry(arm.clone()).or_default().usage
    }

    fn refit(&mut self) {
        let mut records: Vec<_> = self.arms.values_mut().map(|arm| &mut arm.record).collect();
        self.fleet.refit(&mut records);
    }

    /// Refits after a change that was more than one grade.
    fn settle(&mut self) {
        self.arms.values_mut().for_each(|arm| arm.record.summarise(&self.fleet));
        (0..8).for_each(|_| self.refit());
    }
}
