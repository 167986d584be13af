//! What the server remembers of a task beside its file: that it is done, and how it has gone.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{Edit, Entry, State, Task, WriteBack};
use crate::server::core::Fleet;
use crate::server::core::cooldowns::Cause;
use crate::server::core::error::{Error, Result};
use crate::server::core::events::Kind;
use crate::server::core::gates::GateRecord;
use crate::server::core::names::{Key, TaskId};
use crate::server::core::obstacle::Obstacle;
use crate::server::core::rows::is_default;
use crate::server::core::sessions::Outcome;
use crate::server::core::time::{Period, after};

/// A record outlives its file this long, so that a checkout of another branch revives nothing.
const KEPT_WITHOUT_FILE: Period = Period::days(90);

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct TaskRecord {
    #[serde(skip_serializing_if = "is_default")]
    pub done_at: Option<Timestamp>,
    /// Its file says `done`. Only a recurring task still has a record then.
    #[serde(skip_serializing_if = "is_default")]
    done_in_file: bool,
    /// A session has made progress on it.
    #[serde(skip_serializing_if = "is_default")]
    pub in_flight: bool,
    /// Sessions in a row that failed or did nothing.
    #[serde(skip_serializing_if = "is_default")]
    pub strikes: u32,
    /// Sessions in a row that failed, did nothing or left the file unchanged.
    #[serde(skip_serializing_if = "is_default")]
    stalls: u32,
    /// The file as it was after the last of those.
    #[serde(skip_serializing_if = "is_default")]
    stalled_on: Option<u64>,
    #[serde(skip_serializing_if = "is_default")]
    pub gate: Option<GateRecord>,
    #[serde(skip_serializing_if = "is_default")]
    missing_since: Option<Timestamp>,
}

impl State {
    pub fn is_finished(self) -> bool {
        matches!(self, Self::Done | Self::Cancelled | Self::Expired)
    }
}

impl TaskRecord {
    /// Brings the record in line with what the file now says.
    fn reconcile(&mut self, task: &Task, park_after: u32, now: Timestamp) {
        self.missing_since = None;
        if task.state == State::Done && task.recur.is_some() && !task.archived {
            let noticed = (!self.done_in_file).then(|| task.modified.min(now));
            self.done_at = self.done_at.max(noticed);
            if !std::mem::replace(&mut self.done_in_file, true) {
                *self = Self { done_at: self.done_at, done_in_file: true, ..Self::default() };
            }
        } else if task.archived || task.state.is_finished() || self.done_in_file {
            // The file has caught up, and from here on it alone says whether the task is done.
            *self = Self::default();
        }
        if self.stalled_on.is_some_and(|fingerprint| fingerprint != task.fingerprint) {
            // A failing session often leaves a note in the file, which must not hide its strike.
            if self.strikes == 0 || self.strikes >= park_after {
                (self.strikes, self.stalls, self.stalled_on) = (0, 0, None);
            } else {
                self.stalled_on = Some(task.fingerprint);
            }
        }
    }
}

impl Fleet {
    pub fn task_record(&self, id: &TaskId) -> Option<&TaskRecord> {
        self.tasks.records.get(id)
    }

    /// A task's state once reports and recurrence are taken into account.
    pub fn task_state(&self, entry: &Entry) -> State {
        let task = &entry.task;
        let is_done = self.task_record(&task.id).is_some_and(|record| record.done_at.is_some());
        let is_due = self.recurs_at(entry).is_some_and(|at| at <= self.now.wall);
        match task.state {
            State::Cancelled => State::Cancelled,
            _ if task.archived => State::Done,
            State::Done if is_due => State::Todo,
            _ if is_done && !is_due => State::Done,
            state => state,
        }
    }

    /// When a recurring task that has been done comes back.
    pub(super) fn recurs_at(&self, entry: &Entry) -> Option<Timestamp> {
        let recurrence = entry.task.recur.as_ref()?;
        recurrence.next(self.task_record(&entry.task.id)?.done_at?, &self.context.zone)
    }

    /// A direct claim on a task that is done is refused, as Select would refuse it.
    pub(in crate::server::core) fn finished_task(&self, key: &Key) -> Option<Obstacle> {
        let entry = self.tasks.files.get(key.of_kind("task")?)?.as_ref().ok()?;
        (self.task_state(entry) == State::Done).then(|| Obstacle::Done { key: key.clone() })
    }

    pub(super) fn reconcile_record(&mut self, id: &TaskId) {
        let Some(Ok(entry)) = self.tasks.files.get(id) else { return };
        let (park_after, now) = (self.policy.failures.park_after, self.now.wall);
        self.tasks.records.edit(id, |record| record.reconcile(&entry.task, park_after, now));
    }

    fn edit_record<R>(&mut self, id: &TaskId, edit: impl FnOnce(&mut TaskRecord) -> R) -> R {
        let result = self.tasks.records.edit(id, edit);
        self.reconcile_record(id);
        self.tasks.recheck(id);
        result
    }

    /// Remembers a task as done. Returns false if `key` is not a task's, which it always is if
    /// it was `selected` as one, even should its file have gone since.
    pub(in crate::server::core) fn finish_task(&mut self, key: &Key, selected: bool) -> bool {
        let id = key.of_kind("task").and_then(|id| id.parse::<TaskId>().ok());
        let Some(id) = id.filter(|id| selected || self.tasks.files.contains_key(id)) else {
            return false;
        };
        let done_at = Some(self.now.wall);
        self.edit_record(&id, |record| {
            *record =
                TaskRecord { done_at, done_in_file: record.done_in_file, ..Default::default() };
        });
        self.tasks.recheck_neighbours(&id);
        true
    }

    /// Returns whether `key` is that of a task that was done or parked.
    pub(in crate::server::core) fn reopen_task(&mut self, key: &Key) -> Result<bool> {
        let Some(Ok(entry)) = key.of_kind("task").and_then(|id| self.tasks.files.get(id)) else {
            return Ok(false);
        };
        let Task { id, path, state, archived, .. } = &*entry.task;
        if *archived || state.is_finished() {
            return Err(Error::Conflict(format!(
                "it is the task's file that says it is finished: edit or move {path}"
            )));
        }
        let (id, park_after) = (id.clone(), self.policy.failures.park_after);
        self.breaker.suspects.remove(key);
        Ok(self.edit_record(&id, |record| {
            let was_finished = record.done_at.is_some() || record.strikes >= park_after;
            let (gate, in_flight) = (record.gate.take(), record.in_flight);
            *record = TaskRecord { gate, in_flight, ..Default::default() };
            was_finished
        }))
    }

    /// Rests or parks a task that a session left unfinished. `granted` is the file as it was then.
    pub(in crate::server::core) fn rest_task(
        &mut self,
        id: &TaskId,
        outcome: Outcome,
        granted: u64,
    ) -> Option<String> {
        let entry = self.tasks.entry(id);
        if entry.is_some_and(|entry| self.task_state(entry).is_finished()) {
            return None;
        }
        let fingerprint = entry.map_or(granted, |entry| entry.task.fingerprint);
        let productive = outcome == Outcome::Productive;
        let (strikes, stalls) = self.edit_record(id, |record| {
            record.in_flight |= productive;
            record.strikes = if productive { 0 } else { record.strikes + 1 };
            record.stalls =
                if productive && fingerprint != granted { 0 } else { record.stalls + 1 };
            record.stalled_on = (record.stalls > 0).then_some(fingerprint);
            (record.strikes, record.stalls)
        });

        let (key, failures) = (Key::task(id), &self.policy.failures);
        if strikes >= failures.park_after {
            let reason = Obstacle::Parked { strikes }.to_string();
            self.emit(Kind::Parked, &key, &reason);
            return Some(format!("{key}: {reason}"));
        }
        let doubled =
            failures.rest.get().saturating_mul(2u32.saturating_pow(stalls.saturating_sub(1)));
        let longest = failures.longest_rest.max(failures.rest);
        let rest = Period::try_from(doubled).map_or(longest, |rest| rest.min(longest));
        self.cool(&key, rest, Cause::Rest, &format!("resting after a {outcome} session"));
        Some(format!("{key} rests for {rest}"))
    }

    /// Takes back strikes, and the rest that came with them, that were really an arm's fault.
    pub(in crate::server::core) fn void_strikes(&mut self, work: &Key, strikes: u32) {
        self.tasks.key_changed(work);
        if strikes == 0 {
            return;
        }
        self.end_rest(work);
        if let Some(id) = work.of_kind("task").and_then(|id| id.parse().ok()) {
            self.edit_record(&id, |record| {
                record.strikes = record.strikes.saturating_sub(strikes);
                record.stalls = record.stalls.saturating_sub(strikes);
            });
        }
    }

    /// Forgets the tasks whose files have long been gone.
    pub(in crate::server::core) fn forget_missing_tasks(&mut self) {
        let tasks = &mut self.tasks;
        let missing =
            tasks.records.keys().filter(|id| tasks.loaded && !tasks.files.contains_key(*id));
        for id in missing.cloned().collect::<Vec<_>>() {
            let since = tasks
                .records
                .edit(&id, |record| *record.missing_since.get_or_insert(self.now.wall));
            if after(since, KEPT_WITHOUT_FILE) <= self.now.wall {
                tasks.records.remove(&id);
            }
        }
    }

    /// The edits that would bring the files up to date. A file that a session holds is left alone.
    pub fn write_backs(&self) -> Vec<WriteBack> {
        let edit_of = |(id, record): (&TaskId, &TaskRecord)| {
            let entry = self.tasks.entry(id).filter(|entry| self.holder(&entry.key).is_none())?;
            let edit = match record.done_at {
                // A recurring task's file stays as it is, to be granted again.
                Some(_) => entry.task.recur.is_none().then_some(Edit::Finished)?,
                None => self.is_released_for_good(entry).then_some(Edit::Released)?,
            };
            Some(WriteBack {
                path: entry.task.path.clone(),
                fingerprint: entry.task.fingerprint,
                edit,
            })
        };
        self.tasks
            .records
            .iter()
            .take_while(|_| self.policy.write_back)
            .filter_map(edit_of)
            .collect()
    }
}
