//! What Select may grant, and what it must.

use std::cmp::Reverse;
use std::time::Duration;

use fleetcoord::server::core::Fleet;
use fleetcoord::server::core::gates::{Fact, Probe};
use fleetcoord::server::core::names::{ArmId, Category, Key};
use fleetcoord::server::core::select::{SelectAsk, Selection, Source};
use fleetcoord::server::core::tasks::{Asker, Entry, State};
use fleetcoord::server::core::time::after;
use jiff::Timestamp;

use crate::model::Model;
use crate::world::{Gate, POSTS, World};

/// Three polls.
const ANSWERS_LAST: Duration = Duration::from_secs(180);

/// Returns the text of the first condition that does not hold.
macro_rules! need {
    ($($condition:expr),+ $(,)?) => {{
        $(if !$condition { return Err(stringify!($condition)); })+
    }};
}

impl Model {
    pub fn may_claim(&self, key: &Key, world: &World) -> Result<(), &'static str> {
        need!(
            !self.done_keys.contains(key),
            !self.cooldowns.contains_key(key),
            !key.of_kind("task").is_some_and(|task| self.is_task_done(task, world)),
        );
        Ok(())
    }

    pub fn may_select(
        &self,
        ask: &SelectAsk,
        selection: &Selection,
        world: &World,
    ) -> Result<(), &'static str> {
        let policy = &world.policy;
        need!(!self.paused, is_below(self.running(|_| true), policy.max_running));
        need!(selection.arm.is_none() == (policy.arms.is_empty() || ask.work_only));
        if let Some(id) = &selection.arm {
            let arm = &policy.arms[id];
            need!(
                ask.arms
                    .iter()
                    .all(|name| **id == **name || arm.aliases.iter().any(|a| **a == **name)),
                is_below(self.running(|facts| facts.arm.as_ref() == Some(id)), arm.max_running),
                !self.cooldowns.contains_key(&Key::arm(id)),
                !arm.account.iter().any(|it| self.cooldowns.contains_key(&Key::account(it))),
                !selection.category.iter().any(|it| arm.except_categories.contains(it)),
            );
        }
        need!(selection.work.is_none() == ask.arm_only);
        let Some(work) = &selection.work else { return Ok(()) };
        if let Some(task) = &ask.task {
            need!(work.key.of_kind("task") == Some(task), !self.is_task_done(task, world));
            need!(!self.done_keys.contains(&work.key));
            return Ok(());
        }
        self.may_claim(&work.key, world)?;
        need!(ask.category.is_none() || ask.category == selection.category);
        match &work.source {
            Source::Task { id, .. } => self.may_take_task(id, ask, world),
            Source::Refill(_) => Ok(()),
            Source::Lane(lane) | Source::Idea { lane, .. } => {
                self.may_take_lane(lane, &work.key, ask, world)
            }
        }
    }

    fn may_take_task(&self, id: &str, ask: &SelectAsk, world: &World) -> Result<(), &'static str> {
        let (task, gate) = world.task(id).ok_or("its file cannot be read")?;
        let is_approved = self.approvals.contains_key(id);
        need!(
            !matches!(task.state, State::Someday | State::Cancelled | State::Expired),
            task.state != State::Waiting || gate.is_some() || is_approved,
            task.pool == ask.pool,
            task.assigned_to.iter().all(|agent| *agent == ask.agent),
            task.requires
                .iter()
                .all(|id| world.task(id).is_some() && self.ever_done.contains(&**id)),
            task.also_claims.iter().all(|key| !self.cooldowns.contains_key(key)),
        );
        match gate {
            None => {}
            Some(Gate::After(time)) => need!(time <= self.latest_time),
            Some(Gate::Merged(number)) => need!(self.merged.contains(&number)),
            Some(Gate::ChecksPassed) => {
                let checks = self.fact(world, |probe| matches!(probe, Probe::Checks(_)));
                need!(checks == Some(&Fact::ChecksPassed));
            }
            Some(Gate::QueueBelow(limit)) => need!(self.is_queue_below(limit, world)),
            Some(Gate::CalmBelow(limit)) => need!(self.running(|_| true) < limit),
            Some(Gate::TaskDone(other)) => need!(self.ever_done.contains(other) || is_approved),
            Some(Gate::Person(_)) => need!(is_approved),
        }
        Ok(())
    }

    fn may_take_lane(
        &self,
        lane: &str,
        key: &Key,
        ask: &SelectAsk,
        world: &World,
    ) -> Result<(), &'static str> {
        let (policy, whole) = (&world.policy.lanes[lane], Key::lane(&lane.parse().unwrap()));
        let counts = |key: &Key| key.of_kind(lane).is_some() || key.starts_with(&*whole);
        let claims = self.live.iter().flat_map(|session| &session.claims);
        self.may_claim(&whole, world)?;
        need!(
            self.holder(&whole).is_none(),
            is_below(claims.filter(|claim| counts(&claim.key)).count(), policy.cap()),
            ask.pool.is_general(),
            &*ask.agent != "eve" || ["chores", "ideas"].contains(&lane),
        );
        match lane {
            "research" => need!(self.supply.iter().any(|item| key.of_kind(lane) == Some(item))),
            "blog" => {
                let oldest = self.posts.iter().nth_back(POSTS.0 - 1);
                need!(oldest.is_none_or(|at| after(*at, POSTS.1) <= world.now.wall));
                need!(self.is_queue_below(4, world));
            }
            _ => {}
        }
        Ok(())
    }

    fn is_queue_below(&self, limit: usize, world: &World) -> bool {
        match self.fact(world, |probe| matches!(probe, Probe::OpenPulls(_))) {
            Some(Fact::OpenPulls(open)) => open.len() + self.running(|it| it.in_queue) < limit,
            _ => false,
        }
    }

    fn fact(&self, world: &World, is_it: fn(&Probe) -> bool) -> Option<&Fact> {
        let (_, seen) = self.observations.iter().find(|(probe, _)| is_it(probe))?;
        (world.now.wall < after(seen.asked_at, ANSWERS_LAST)).then_some(&seen.fact)
    }
}

fn is_below(count: usize, cap: Option<u32>) -> bool {
    cap.is_none_or(|cap| count < cap as usize)
}

/// The listed tasks that nothing keeps from `asker`, found without the queue.
pub fn unhindered<'a>(fleet: &'a Fleet, asker: &'a Asker) -> impl Iterator<Item = &'a Entry> {
    let entries = fleet.tasks().after("").filter_map(|(_, file)| file.as_ref().ok());
    entries.filter(|entry| fleet.task_obstacles(entry, asker).is_empty())
}

/// The keys of the tasks that `ask` could be given, best first.
pub fn candidates(fleet: &Fleet, ask: &SelectAsk) -> Vec<Key> {
    let (agent, pool) = (Some(ask.agent.clone()), Some(ask.pool.clone()));
    let (asker, policy) = (Asker { agent, pool, category: ask.category.clone() }, fleet.policy());
    let is_accepted = |id: &ArmId| ask.arms.iter().all(|name| policy.arm(name) == Ok(id));
    let has_arm = |category: Option<&Category>| {
        let mut arms =
            policy.arms.iter().filter(|(id, arm)| is_accepted(id) && arm.allows(category));
        ask.work_only
            || policy.arms.is_empty()
            || arms.any(|(id, arm)| fleet.arm_obstacle(id, arm).is_none())
    };
    let mut entries: Vec<_> = unhindered(fleet, &asker)
        .filter(|entry| fleet.fleet_obstacle().is_none() && has_arm(entry.category.as_ref()))
        .collect();
    entries.sort_by_cached_key(|entry| {
        let (score, created) = (fleet.task_score(entry).total(), entry.task.created);
        (fleet.task_tier(entry), Reverse(score), created.unwrap_or(Timestamp::MAX))
    });
    entries.iter().map(|entry| entry.key.clone()).collect()
}
