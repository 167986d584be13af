//! Whether a task can be granted, and if not, why not.
//!
//! [`Fleet::task_obstacles`] is the whole answer, in two halves. The half that is about the task
//! alone changes seldom, so the queue keeps it. The half that depends on who asks and when is
//! the same for every task on a [`Shelf`], so Select works it out once for each shelf.

use super::{Entry, State};
use crate::server::core::Fleet;
use crate::server::core::gates::{Clause, Condition};
use crate::server::core::names::{Agent, Category, Pool, TaskId};
use crate::server::core::obstacle::Obstacle;

/// Who is asking for work. What is left out stands in nobody's way.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Asker {
    pub agent: Option<Agent>,
    pub pool: Option<Pool>,
    pub category: Option<Category>,
}

impl Asker {
    pub(in crate::server::core) fn category_obstacle(
        &self,
        offered: Option<&Category>,
    ) -> Option<Obstacle> {
        let wanted = self.category.as_ref().filter(|wanted| Some(*wanted) != offered)?;
        Some(Obstacle::OtherCategory { wanted: wanted.clone() })
    }
}

/// What ready tasks have in common when they are offered to the same callers at the same times.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Shelf {
    pub tier: u8,
    pub category: Option<Category>,
    pub goes_last: bool,
    pool: Pool,
    assigned_to: Option<Agent>,
    /// Queue and calm conditions, which are judged at each selection.
    conditions: Vec<Condition>,
    waiting: bool,
}

impl Fleet {
    /// Everything that keeps a task from being granted to `asker` now.
    pub fn task_obstacles(&self, entry: &Entry, asker: &Asker) -> Vec<Obstacle> {
        let mut obstacles = self.own_obstacles(entry);
        if !self.task_state(entry).is_finished() {
            obstacles.extend(self.shelf_obstacles(&self.shelf_of(entry), asker));
        }
        obstacles
    }

    /// Tier 1 is work in flight, and Tier 2 the backlog.
    pub fn task_tier(&self, entry: &Entry) -> u8 {
        let begun = self.task_record(&entry.task.id).is_some_and(|record| record.in_flight);
        if begun || matches!(entry.task.state, State::Active | State::ReadyForReview) {
            1
        } else {
            2
        }
    }

    pub(super) fn own_obstacles(&self, entry: &Entry) -> Vec<Obstacle> {
        let (task, state) = (&entry.task, self.task_state(entry));
        if state.is_finished() || state == State::Someday {
            let reported = state == State::Done && task.state != State::Done && !task.archived;
            return vec![match self.recurs_at(entry) {
                Some(at) if state == State::Done => Obstacle::Recurs { at },
                _ if reported => Obstacle::Done { key: entry.key.clone() },
                _ => Obstacle::NotSelectable { state },
            }];
        }

        let waiting = state == State::Waiting;
        let strikes = self.task_record(&task.id).map_or(0, |record| record.strikes);
        let parked =
            (strikes >= self.policy.failures.park_after).then_some(Obstacle::Parked { strikes });
        let gate = (entry.clauses.iter().filter(|clause| !clause.is_momentary()))
            .filter_map(|clause| self.judge_for(entry, clause).obstacle(clause, waiting));
        let dependencies = task.requires.iter().filter_map(|id| self.unmet(id));
        let dependencies =
            dependencies.map(|what| Obstacle::Blocker { waiting, what, until: None });
        let (held, cooling): (Vec<_>, Vec<_>) =
            (entry.keys().filter_map(|key| self.key_obstacle(key)))
                .partition(|obstacle| matches!(obstacle, Obstacle::Held { .. }));
        held.into_iter().chain(parked).chain(gate).chain(dependencies).chain(cooling).collect()
    }

    /// Why a dependency is not met, if it is not.
    fn unmet(&self, id: &TaskId) -> Option<String> {
        match self.prerequisite_state(id) {
            Ok(State::Done | State::Cancelled) => None,
            Ok(state) => Some(format!("it requires {id}, which is {state}")),
            Err(why) => Some(format!("it requires {id}, which {why}")),
        }
    }

    /// The state of a task that another waits for, or what is wrong with it.
    pub(in crate::server::core) fn prerequisite_state(
        &self,
        id: &TaskId,
    ) -> Result<State, &'static str> {
        match self.tasks.file(id) {
            Some(Ok(entry)) => Ok(self.task_state(entry)),
            Some(Err(_)) => Err("cannot be read"),
            None => Err("does not exist"),
        }
    }

    pub(super) fn shelf_of(&self, entry: &Entry) -> Shelf {
        let conditions: Vec<Condition> =
            entry.conditions().filter(|condition| condition.is_momentary()).cloned().collect();
        Shelf {
            tier: self.task_tier(entry),
            category: entry.category.clone(),
            goes_last: self.breaker.goes_last(&entry.key),
            pool: entry.task.pool.clone(),
            assigned_to: entry.task.assigned_to.clone(),
            waiting: !conditions.is_empty() && entry.task.state == State::Waiting,
            conditions,
        }
    }

    pub(in crate::server::core) fn shelf_obstacles(
        &self,
        shelf: &Shelf,
        asker: &Asker,
    ) -> impl Iterator<Item = Obstacle> {
        let gate = shelf.conditions.iter().filter_map(|condition| {
            self.judge(condition).obstacle(&Clause::Machine(condition.clone()), shelf.waiting)
        });
        let pool = (asker.pool.as_ref().is_some_and(|pool| *pool != shelf.pool))
            .then(|| Obstacle::OtherPool { pool: shelf.pool.clone() });
        let assigned = (shelf.assigned_to.as_ref())
            .filter(|assignee| asker.agent.as_ref().is_some_and(|agent| agent != *assignee))
            .map(|assignee| Obstacle::Assigned { to: assignee.clone() });
        let category = asker.category_obstacle(shelf.category.as_ref());
        pool.into_iter().chain(assigned).chain(category).chain(gate)
    }
}
