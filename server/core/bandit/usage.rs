//! What became of an arm's sessions, apart from their grades.

use serde::{Deserialize, Serialize};

use super::normal::Mean;

/// This many lapses in a row make an arm silent.
const SILENT_AFTER: u64 = 5;
/// For each of those lapses, how many of the fleet's sessions a silent arm sits out.
const REST: u64 = 4;
const REST_IF_NEVER_HEARD: u64 = 50;
/// After this many of the fleet's sessions, an arm's ungraded ones are no longer held against it.
const PATIENCE: u64 = 500;
/// How many sessions the cost is measured over, so that a new price is followed.
const COST_WINDOW: f32 = 200.0;
/// Larger costs are taken as this, which keeps the arithmetic finite.
const LARGEST_COST: f64 = 1e12;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Usage {
    /// The number, across the fleet, of its latest session.
    last: u64,
    /// Sessions started since its latest grade.
    ungraded: u64,
    heard: bool,
    /// Lapses since its latest report.
    streak: u64,
    pub lapses: u64,
    pub substitutions: u64,
    cost: Mean,
}

impl Usage {
    pub fn start(&mut self, number: u64) {
        self.ungraded = self.ungraded(number) + 1;
        self.last = number;
    }

    pub fn graded(&mut self) {
        self.ungraded = 0;
    }

    /// Sessions since its latest grade, when the fleet has had `starts`.
    pub fn ungraded(&self, starts: u64) -> u64 {
        if starts < self.last + PATIENCE { self.ungraded } else { 0 }
    }

    pub fn report(&mut self, cost: Option<f64>) {
        self.heard = true;
        self.streak = 0;
        if let Some(cost) = cost.filter(|cost| cost.is_finite() && *cost >= 0.0) {
            self.cost.push(cost.min(LARGEST_COST) as f32, COST_WINDOW);
        }
    }

    pub fn lapse(&mut self) {
        self.lapses += 1;
        self.streak += 1;
    }

    pub fn cost(&self) -> Option<f32> {
        (self.cost.weight > 0.0).then_some(self.cost.value)
    }

    pub fn is_silent(&self) -> bool {
        self.streak >= SILENT_AFTER
    }

    /// A silent arm is tried again one session at a time, and ever more rarely. Were it never,
    /// one reboot with sessions in flight could retire the best arm for good.
    pub fn sits_out(&self, running: u32, starts: u64) -> bool {
        let rest = self.streak * if self.heard { REST } else { REST_IF_NEVER_HEARD };
        self.is_silent() && (running > 0 || starts < self.last + rest)
    }

    pub fn absorb(&mut self, other: &Self) {
        if other.last >= self.last {
            (self.last, self.ungraded, self.streak) = (other.last, other.ungraded, other.streak);
        }
        self.heard |= other.heard;
        self.lapses += other.lapses;
        self.substitutions += other.substitutions;
        self.cost = self.cost.and(other.cost);
    }
}
