//! Importing another bandit's state, in which an arm's grades are known only in sum.

use std::collections::BTreeMap;

use jiff::Timestamp;

use super::ledger::Sum;
use super::{Skip, Tally};
use crate::server::core::bandit::Summary;
use crate::server::core::error::{Result, within};
use crate::server::core::names::{ArmId, Category, Grade};
use crate::server::core::{Fleet, limits};

/// All of an arm's grades up to some time.
#[derive(Debug, Clone, PartialEq)]
pub struct ArmHistory {
    /// As the state spells it.
    pub arm: ArmId,
    pub whole: Summary,
    /// The shares of `whole` whose category is known.
    pub parts: Vec<(Category, Summary)>,
    pub through: Timestamp,
}

impl Fleet {
    /// Adds to each arm as many grades as its history has beyond those that are known. One that
    /// `was_exported` may hold any of the arm's grades; another, only imported ones.
    pub fn import_summaries(
        &mut self,
        histories: Vec<ArmHistory>,
        was_exported: bool,
        dry_run: bool,
    ) -> Result<Tally> {
        within(histories.len(), limits::IMPORT_BATCH, "arms in a bandit state")?;
        let mut tally = Tally::default();
        let mut by_arm: BTreeMap<ArmId, (u32, ArmHistory)> = BTreeMap::new();
        for history in histories {
            if history.whole.grades == 0 || history.whole.weight == 0.0 {
                tally.skip(1, Skip::Ungraded);
            } else if let Some(arm) = self.policy.imported_arm(&history.arm) {
                let spellings = match by_arm.remove(arm) {
                    Some((rows, earlier)) => (rows + 1, earlier.and(history)),
                    None => (1, history),
                };
                by_arm.insert(arm.clone(), spellings);
            } else {
                tally.skip_unknown(&history.arm);
            }
        }

        for (arm, (rows, history)) in by_arm {
            let known = if was_exported {
                self.bandit.summary(&arm).sum()
            } else {
                let names = Vec::from_iter(self.policy.arms[&arm].aliases.iter().chain([&arm]));
                self.imports.known(&names, history.through)
            };
            let Some(ArmHistory { whole, parts, through, .. }) = history.beyond(known) else {
                tally.skip(rows, Skip::AlreadyCounted);
                continue;
            };
            tally.take(rows, known.grades > 0);
            if !dry_run {
                self.bandit.seed(&self.policy.bandit, &arm, whole, &parts);
                self.imports.add_summary(&arm, whole.sum(), through);
            }
        }
        Ok(tally)
    }
}

impl ArmHistory {
    /// Adds the history of another spelling of the same arm.
    fn and(mut self, other: Self) -> Self {
        let (a, b) = (self.whole, other.whole);
        let Sum { grades, total } = a.sum().and(b.sum());
        let mean = Grade::nearest(total / grades as f64);
        self.whole = Summary { mean, weight: a.weight + b.weight, grades };
        self.parts.extend(other.parts);
        self.through = self.through.max(other.through);
        self
    }

    /// What is left without the `known` grades, at the mean that makes the two add up to this.
    fn beyond(mut self, known: Sum) -> Option<Self> {
        let all = self.whole.sum();
        let grades = all.grades.checked_sub(known.grades).filter(|grades| *grades > 0)?;
        let share = grades as f64 / all.grades as f64;
        let mean = Grade::nearest((all.total - known.total) / grades as f64);
        self.whole = Summary { mean, weight: self.whole.weight * share, grades };
        for (_, part) in &mut self.parts {
            part.weight *= share;
            part.grades = (part.grades as f64 * share).round() as u64;
        }
        Some(self)
    }
}

impl Summary {
    fn sum(self) -> Sum {
        Sum { grades: self.grades, total: self.mean.get() * self.grades as f64 }
    }
}
