//! Tasks and their gates.

use std::collections::{BTreeMap, BTreeSet};

use super::{page, text};
use crate::proto::*;
use crate::server::core::Fleet;
use crate::server::core::error::Result;
use crate::server::core::gates::{self, Class, Clause};
use crate::server::core::names::Invalid;
use crate::server::core::obstacle::{Ending, Obstacle};
use crate::server::core::tasks::{Asker, BrokenFile, Entry, Priority};
use crate::server::rpc::optional;

/// Every state and every status that a task can have.
const FILTERS: [&str; 18] = [
    "backlog",
    "todo",
    "active",
    "ready_for_review",
    "waiting",
    "someday",
    "done",
    "cancelled",
    "expired",
    "unreadable",
    "ready",
    "recurring",
    "claimed",
    "parked",
    "blocked",
    "cooling",
    "other_pool",
    "assigned",
];

pub fn tasks(fleet: &mut Fleet, request: ListTasksRequest) -> Result<ListTasksResponse> {
    let only: BTreeSet<String> =
        request.only.iter().map(|word| word.to_lowercase().replace('-', "_")).collect();
    if let Some(word) = only.iter().find(|word| !FILTERS.contains(&word.as_str())) {
        return Err(
            Invalid(format!("{word:?} is no state or status: use {}", FILTERS.join(", "))).into()
        );
    }
    let asker = asker(request.agent.as_deref(), request.pool.as_deref())?;
    let (tasks, next_page_token) = page(fleet.tasks().after(&request.page_token), |_, file| {
        let task = task(fleet, file, &asker);
        (only.is_empty() || only.contains(&task.state) || only.contains(&task.status))
            .then_some(task)
    });
    Ok(ListTasksResponse { tasks, next_page_token })
}

/// The unfinished tasks of Tiers 1 and 2, counted by status.
pub fn tiers(fleet: &Fleet) -> BTreeMap<u8, BTreeMap<String, u32>> {
    let tally = fleet.tally_tasks(&Asker::default());
    let ready = tally.ready.into_iter().map(|(tier, count)| ((tier, "ready"), count));
    let mut tiers = BTreeMap::from([(1, BTreeMap::new()), (2, BTreeMap::new())]);
    for ((tier, status), count) in ready.chain(tally.skipped) {
        tiers.entry(tier).or_default().insert(status.into(), count);
    }
    tiers
}

pub(super) fn asker(agent: Option<&str>, pool: Option<&str>) -> Result<Asker> {
    Ok(Asker { agent: optional(agent)?, pool: optional(pool)?, category: None })
}

pub fn task(fleet: &Fleet, file: &std::result::Result<Entry, BrokenFile>, asker: &Asker) -> Task {
    let judged = |obstacles: Vec<Obstacle>| Task {
        status: obstacles.first().map_or("ready", Obstacle::label).into(),
        eligible: obstacles.is_empty(),
        why_not: obstacles.iter().map(Obstacle::to_string).collect(),
        until: Ending::known_for(&obstacles).map(Into::into),
        ..Default::default()
    };
    let entry = match file {
        Ok(entry) => entry,
        Err(broken) => {
            return Task {
                id: broken.id.to_string(),
                state: "unreadable".into(),
                file: broken.path.clone(),
                ..judged(vec![Obstacle::Unreadable { cause: broken.to_string() }])
            };
        }
    };
    let (task, state) = (&entry.task, fleet.task_state(entry));
    let open = (!state.is_finished()).then_some(entry);
    Task {
        id: task.id.to_string(),
        title: task.title.clone(),
        state: state.to_string(),
        tier: open.map(|entry| fleet.task_tier(entry).into()),
        score: open.map(|entry| fleet.task_score(entry).total().into()),
        priority: (task.priority != Priority::None).then(|| task.priority.to_string()),
        category: text(entry.category.as_ref()),
        pool: task.pool.to_string(),
        assigned_to: text(task.assigned_to.as_ref()),
        holder: text(fleet.holder(&entry.key).map(|session| &session.name)),
        file: task.path.clone(),
        ..judged(fleet.task_obstacles(entry, asker))
    }
}

pub fn gates(fleet: &mut Fleet, request: ListGatesRequest) -> Result<ListGatesResponse> {
    let ListGatesRequest { page_token, human, unreadable, stale } = request;
    let (gates, next_page_token) = page(fleet.tasks().after(&page_token), |_, file| {
        let gate = gate(fleet, file.as_ref().ok()?)?;
        let matches = (human && waits_for(&gate, GateClass::Human))
            || (unreadable && waits_for(&gate, GateClass::Unreadable))
            || (stale && !gate.stale.is_empty());
        (matches || !(human || unreadable || stale)).then_some(gate)
    });
    Ok(ListGatesResponse { gates, next_page_token })
}

/// Whether a condition of this class has yet to clear.
pub fn waits_for(gate: &Gate, class: GateClass) -> bool {
    gate.conditions.iter().any(|it| it.class() == class && it.verdict() != Verdict::Cleared)
}

/// An unfinished task's gate, if it has one or has a dependency that is stale.
pub fn gate(fleet: &Fleet, entry: &Entry) -> Option<Gate> {
    if fleet.task_state(entry).is_finished() {
        return None;
    }
    let stale = fleet.stale_blockers(entry);
    (!entry.clauses.is_empty() || !stale.is_empty()).then(|| Gate {
        task: entry.task.id.to_string(),
        title: entry.task.title.clone(),
        class: class(
            entry
                .clauses
                .iter()
                .map(|clause| fleet.class_of(clause))
                .max()
                .unwrap_or(Class::Machine),
        )
        .into(),
        cleared: !entry.clauses.is_empty() && fleet.is_gate_cleared(entry),
        conditions: entry.clauses.iter().map(|clause| condition(fleet, entry, clause)).collect(),
        waiting_since: fleet.waiting_since(entry).map(Into::into),
        frees: fleet.frees(entry) as u32,
        stale,
    })
}

fn condition(fleet: &Fleet, entry: &Entry, clause: &Clause) -> GateCondition {
    let judgement = fleet.judge_for(entry, clause);
    let verdict = match judgement.verdict {
        gates::Verdict::Cleared => Verdict::Cleared,
        gates::Verdict::NotCleared => Verdict::NotCleared,
        gates::Verdict::Unknown => Verdict::Unknown,
    };
    GateCondition {
        text: clause.text(),
        class: class(fleet.class_of(clause)).into(),
        verdict: verdict.into(),
        detail: judgement.detail,
        observed_at: judgement.observed_at.map(Into::into),
        rewording: match clause {
            Clause::Unreadable { rewording, .. } => rewording.clone(),
            _ => None,
        },
    }
}

fn class(class: Class) -> GateClass {
    match class {
        Class::Machine => GateClass::Machine,
        Class::Human => GateClass::Human,
        Class::Unreadable => GateClass::Unreadable,
    }
}
