//! One task's gate: what has cleared for good, what a person has approved, and what looks stuck.

use std::collections::BTreeSet;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use super::{Clause, Condition, Fact, Judgement, Probe, Verdict, read};
use crate::server::core::Fleet;
use crate::server::core::error::{Error, Result};
use crate::server::core::events::Kind;
use crate::server::core::names::TaskId;
use crate::server::core::rows::is_default;
use crate::server::core::tasks::{Entry, State, Task};
use crate::server::core::time::{Period, after, between};

/// An error from GitHub that has lasted this long will not mend itself.
const LASTING_UNKNOWN: Period = Period::hours(1);
/// How many tasks one walk through the dependencies visits, so that no listing is quadratic.
const LONGEST_WALK: usize = 200;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct GateRecord {
    /// The first wait. Rewording the blocker does not restart it.
    since: Timestamp,
    /// A hash of the blockers that the fields below are about.
    blockers: u64,
    #[serde(default, skip_serializing_if = "is_default")]
    waiting: bool,
    #[serde(default, skip_serializing_if = "is_default")]
    approved: bool,
    #[serde(default, skip_serializing_if = "is_default")]
    latched: BTreeSet<String>,
    /// Its clearing has been announced.
    #[serde(default, skip_serializing_if = "is_default")]
    cleared: bool,
}

/// Who can clear a gate. A gate is of the greatest class among its clauses.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Class {
    Machine,
    Unreadable,
    Human,
}

impl Fleet {
    pub fn class_of(&self, clause: &Clause) -> Class {
        match clause {
            // A lone word such as `api-key` reads as a task's id, and may be no such thing.
            Clause::Machine(Condition::TaskDone(id)) if self.tasks.file(id).is_none() => {
                Class::Unreadable
            }
            Clause::Machine(_) => Class::Machine,
            Clause::Unreadable { .. } => Class::Unreadable,
            Clause::Human { .. } => Class::Human,
        }
    }

    pub(in crate::server::core) fn read_gate(&self, task: &Task) -> Vec<Clause> {
        if task.state == State::Waiting && task.blockers.is_empty() {
            return vec![Clause::Human {
                text: "its state is waiting, and it names no blocker".into(),
            }];
        }
        task.blockers.iter().flat_map(|blocker| read(blocker, &self.context)).collect()
    }

    fn gate_record(&self, entry: &Entry) -> Option<&GateRecord> {
        self.task_record(&entry.task.id)?.gate.as_ref()
    }

    pub(super) fn is_latched(&self, entry: &Entry, condition: &Condition) -> bool {
        let latched = self.gate_record(entry).map(|record| &record.latched);
        latched
            .is_some_and(|latched| !latched.is_empty() && latched.contains(&condition.to_string()))
    }

    /// Judges one clause of a task's gate.
    pub fn judge_for(&self, entry: &Entry, clause: &Clause) -> Judgement {
        let is_approved = self.gate_record(entry).is_some_and(|record| record.approved);
        match (self.judge_clause(clause), clause) {
            (judgement, _) if judgement.is_cleared() => judgement,
            (_, Clause::Machine(condition)) if self.is_latched(entry, condition) => {
                Judgement::new(Verdict::Cleared, "cleared earlier")
            }
            _ if is_approved && self.class_of(clause) != Class::Machine => {
                Judgement::new(Verdict::Cleared, "approved")
            }
            (judgement, _) => judgement,
        }
    }

    pub fn is_gate_cleared(&self, entry: &Entry) -> bool {
        entry.clauses.iter().all(|clause| self.judge_for(entry, clause).is_cleared())
    }

    /// Whether the gate has cleared and cannot shut again, so that the file need not keep it.
    pub(in crate::server::core) fn is_released_for_good(&self, entry: &Entry) -> bool {
        self.gate_record(entry).is_some_and(|record| record.cleared)
            && entry.conditions().all(Condition::latches)
            && entry.task.recur.is_none()
    }

    /// Keeps a task's gate record in step with its file and with what has cleared.
    pub(in crate::server::core) fn update_gate_record(&mut self, id: &TaskId) {
        let Some(entry) = self.tasks.entry(id).filter(|entry| entry.task.id == *id) else { return };
        let old = self.gate_record(entry);
        let has_gate = !entry.clauses.is_empty() && !self.task_state(entry).is_finished();
        let new = has_gate.then(|| self.next_gate_record(entry, old));
        if new.as_ref() == old {
            return;
        }
        let has_cleared =
            old.is_some_and(|old| !old.cleared) && new.as_ref().is_some_and(|new| new.cleared);
        let (key, clauses) = (entry.key.clone(), entry.clauses.iter().map(Clause::text));
        let detail = clauses.collect::<Vec<_>>().join("; ");
        self.tasks.records.edit(id, |record| record.gate = new);
        if has_cleared {
            self.emit(Kind::GateCleared, &key, detail);
        }
    }

    fn next_gate_record(&self, entry: &Entry, old: Option<&GateRecord>) -> GateRecord {
        let blockers =
            xxh3_64(&serde_json::to_vec(&entry.task.blockers).expect("it is plain text"));
        let waiting = entry.task.state == State::Waiting;
        // A task that goes back to waiting waits for something new, even in the same words.
        let same = old.filter(|old| old.blockers == blockers && (old.waiting || !waiting));
        let approved = same.is_some_and(|old| old.approved);
        let mut latched = same.map(|old| old.latched.clone()).unwrap_or_default();

        let mut cleared = true;
        for clause in &entry.clauses {
            cleared &= match clause {
                _ if approved && self.class_of(clause) != Class::Machine => true,
                Clause::Machine(condition) if condition.is_momentary() => false,
                Clause::Machine(condition) if condition.latches() => {
                    if self.judge(condition).is_cleared() {
                        latched.insert(condition.to_string());
                    }
                    latched.contains(&condition.to_string())
                }
                Clause::Machine(condition) => self.judge(condition).is_cleared(),
                _ => false,
            };
        }
        let still_waiting = old.filter(|old| same.is_some() || !old.cleared);
        let since = still_waiting.map_or(self.now.wall, |old| old.since);
        GateRecord { since, blockers, waiting, approved, latched, cleared }
    }

    /// Clears the parts of a task's gate that the server cannot judge. Returns the task's id.
    pub fn approve_gate(&mut self, task: &str) -> Result<TaskId> {
        let entry = self.tasks.get(task)?;
        let (id, key) = (entry.task.id.clone(), entry.key.clone());
        let needs_a_person =
            entry.clauses.iter().any(|clause| self.class_of(clause) != Class::Machine);
        let Some(record) = self.gate_record(entry).filter(|_| needs_a_person) else {
            return Err(Error::Conflict(format!(
                "{id} waits for nothing that a person could approve; `why {id}` says what holds it"
            )));
        };
        if !record.approved {
            let approved = GateRecord { approved: true, ..record.clone() };
            self.tasks.records.edit(&id, |record| record.gate = Some(approved));
            self.emit(Kind::GateApproved, &key, "");
            self.tasks.recheck(&id);
        }
        Ok(id)
    }

    pub fn waiting_since(&self, entry: &Entry) -> Option<Timestamp> {
        let first_seen = self.gate_record(entry).map(|record| record.since);
        first_seen.into_iter().chain(entry.task.waiting_since).min()
    }

    /// How many unfinished tasks this one holds up, itself included.
    pub fn frees(&self, entry: &Entry) -> usize {
        1 + self.held_up_by(entry).iter().filter(|id| ***id != entry.task.id).count()
    }

    /// The unfinished tasks that depend on this one, however indirectly. In a cycle, it is one.
    fn held_up_by<'a>(&'a self, entry: &'a Entry) -> BTreeSet<&'a TaskId> {
        let (mut found, mut to_visit) = (BTreeSet::new(), vec![&entry.task.id]);
        while let Some(id) = to_visit.pop() {
            for dependent in self.tasks.dependents(id) {
                if found.len() == LONGEST_WALK {
                    return found;
                }
                if !self.task_state(dependent).is_finished() && found.insert(&dependent.task.id) {
                    to_visit.push(&dependent.task.id);
                }
            }
        }
        found
    }

    /// Why an unfinished task may never be released without someone's help.
    pub fn stale_blockers(&self, entry: &Entry) -> Vec<String> {
        let is_shut = |clause: &&Clause| !self.judge_for(entry, clause).is_cleared();
        let shut: Vec<&Clause> = entry.clauses.iter().filter(is_shut).collect();
        let mut stale = Vec::new();

        // A wait for a date is as long as its author meant it to be.
        let is_time =
            |clause: &&Clause| matches!(clause, Clause::Machine(Condition::TimePassed(_)));
        let waited = self.waiting_since(entry).map(|since| between(since, self.now.wall));
        if let Some(waited) =
            waited.filter(|waited| *waited >= self.policy.health.stale_after.get())
            && !shut.iter().all(is_time)
        {
            stale.push(format!("it has waited for {} days", waited.as_secs() / 86_400));
        }
        for clause in shut {
            let Clause::Machine(condition) = clause else { continue };
            stale.extend(
                condition.probes().iter().filter_map(|probe| self.stale_probe(condition, probe)),
            );
            if let Condition::TaskDone(id) = condition {
                stale.extend(self.dead_end(id, &[State::Cancelled, State::Expired]));
            }
        }
        stale.extend(
            entry.task.requires.iter().filter_map(|id| self.dead_end(id, &[State::Expired])),
        );
        if entry.prerequisites().next().is_some() && self.held_up_by(entry).contains(&entry.task.id)
        {
            stale.push("it is in a cycle of dependencies".into());
        }
        stale
    }

    fn stale_probe(&self, condition: &Condition, probe: &Probe) -> Option<String> {
        let lasts = |since| after(since, LASTING_UNKNOWN) <= self.now.wall;
        match (&self.gates.observation(probe)?.fact, probe) {
            (Fact::Closed, Probe::Pull(pr) | Probe::Checks(pr)) => {
                Some(format!("PR {pr} was closed without being merged"))
            }
            (Fact::Unknown(cause), _) if self.gates.unknown_since(probe).is_some_and(lasts) => {
                Some(format!(
                    "\"{condition}\" has been unknown for over {LASTING_UNKNOWN}: {cause}"
                ))
            }
            _ => None,
        }
    }

    /// Says so if a prerequisite is missing, or in one of the states that `never` meet it.
    fn dead_end(&self, id: &TaskId, never: &[State]) -> Option<String> {
        match self.prerequisite_state(id) {
            Ok(state) => {
                never.contains(&state).then(|| format!("it waits for {id}, which is {state}"))
            }
            Err(why) => Some(format!("it waits for {id}, which {why}")),
        }
    }
}
