//! How pressing a task is, from 0 to 100.

use std::fmt;

use jiff::Timestamp;

use super::{Entry, Priority};
use crate::server::core::Fleet;
use crate::server::core::time::{Period, after, between};

const WEEK: Period = Period::days(7);
const MOST_WEEKS: u64 = 7;
const MOST_UNBLOCKED: usize = 5;
const PLACEHOLDERS: [&str; 7] = ["tbd", "todo", "none", "n/a", "na", "unknown", ""];

/// The parts are sized so that age and a next action together never outweigh a step of priority,
/// and nothing outweighs `urgent`.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Score {
    priority: u32,
    unblocks: u32,
    age: u32,
    next_action: u32,
    /// When its age next earns it a point.
    pub(super) rises_at: Option<Timestamp>,
}

impl Score {
    pub fn total(&self) -> u32 {
        self.priority + self.unblocks + self.age + self.next_action
    }
}

impl fmt::Display for Score {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "score {}: {} for priority", self.total(), self.priority)?;
        let parts = [
            (self.unblocks, "the tasks that it unblocks"),
            (self.age, "age"),
            (self.next_action, "a concrete next action"),
        ];
        let mut earned = parts.iter().filter(|(points, _)| *points > 0);
        earned.try_for_each(|(points, what)| write!(f, ", {points} for {what}"))
    }
}

impl Fleet {
    pub fn task_score(&self, entry: &Entry) -> Score {
        let task = &entry.task;
        let priority = match task.priority {
            Priority::None => 0,
            Priority::Low => 14,
            Priority::Medium => 28,
            Priority::High => 42,
            Priority::Urgent => 72,
        };
        // Work in flight goes by priority alone, and then by age as all ties do.
        if self.task_tier(entry) == 1 {
            return Score { priority, ..Score::default() };
        }

        let dependents = self.tasks.dependents(&task.id);
        let unblocked = dependents.filter(|other| !self.task_state(other).is_finished());
        let age = task.created.map(|created| between(created, self.now.wall));
        let weeks =
            (age.unwrap_or_default().as_secs() / WEEK.get().as_secs()).min(MOST_WEEKS) as u32;
        let is_concrete = |action: &String| {
            let action = action.trim_matches(|c: char| !c.is_alphanumeric());
            !PLACEHOLDERS.iter().any(|placeholder| action.eq_ignore_ascii_case(placeholder))
        };
        Score {
            priority,
            unblocks: 3 * unblocked.take(MOST_UNBLOCKED).count() as u32,
            age: weeks,
            next_action: if task.next_action.as_ref().is_some_and(is_concrete) { 6 } else { 0 },
            rises_at: (task.created.filter(|_| u64::from(weeks) < MOST_WEEKS))
                .map(|created| after(created, WEEK.get() * (weeks + 1))),
        }
    }
}
