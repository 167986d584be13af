//! The tasks that the files declare, indexed by what each one depends on.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::ops::Bound;

use super::queue::Queue;
use super::{BrokenFile, FileChange, Task, TaskRecord};
use crate::server::core::Fleet;
use crate::server::core::error::{Error, Result};
use crate::server::core::gates::{Clause, Condition, Probe};
use crate::server::core::names::{Category, Key, TaskId};
use crate::server::core::rows::Table;

/// A readable task, and what it means under the present policy.
#[derive(Debug)]
pub struct Entry {
    pub task: Box<Task>,
    pub key: Key,
    pub category: Option<Category>,
    /// Its gate.
    pub clauses: Vec<Clause>,
}

impl Entry {
    /// Every key that is claimed with the task, its own first.
    pub fn keys(&self) -> impl Iterator<Item = &Key> {
        std::iter::once(&self.key).chain(&self.task.also_claims)
    }

    pub fn conditions(&self) -> impl Iterator<Item = &Condition> {
        self.clauses.iter().filter_map(|clause| match clause {
            Clause::Machine(condition) => Some(condition),
            _ => None,
        })
    }

    /// The tasks that it requires or that its gate waits for.
    pub fn prerequisites(&self) -> impl Iterator<Item = &TaskId> {
        self.task.requires.iter().chain(self.conditions().filter_map(|condition| match condition {
            Condition::TaskDone(task) => Some(task),
            _ => None,
        }))
    }

    fn inputs(&self) -> impl Iterator<Item = Input> {
        let tasks = self.prerequisites().map(|id| Input::Task(id.to_lowercase()));
        let keys = self.task.also_claims.iter().cloned().map(Input::Key);
        tasks.chain(keys).chain(self.conditions().flat_map(Condition::probes).map(Input::Probe))
    }
}

/// Something outside a task on which its eligibility depends.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
enum Input {
    /// In lower case, as people do not keep to a file name's case.
    Task(String),
    Key(Key),
    Probe(Probe),
}

#[derive(Debug, Default)]
pub struct Tasks {
    pub(in crate::server::core) records: Table<TaskId, TaskRecord>,
    pub(super) files: BTreeMap<TaskId, std::result::Result<Entry, BrokenFile>>,
    pub(super) queue: Queue,
    /// Tasks whose place in the queue must be worked out again.
    pub(super) stale: BTreeSet<TaskId>,
    /// Whether a task directory has been read at all.
    pub(super) loaded: bool,
    broken: BTreeSet<TaskId>,
    by_lower_case: HashMap<String, BTreeSet<TaskId>>,
    readers: BTreeMap<Input, BTreeSet<TaskId>>,
}

impl Tasks {
    /// The file with this id, or the only one that has it in another letter case.
    pub fn file(&self, id: &str) -> Option<&std::result::Result<Entry, BrokenFile>> {
        self.files.get(id).or_else(|| {
            let ids = self.by_lower_case.get(&id.to_lowercase()).filter(|ids| ids.len() == 1)?;
            self.files.get(ids.first()?)
        })
    }

    pub fn entry(&self, id: &str) -> Option<&Entry> {
        self.file(id)?.as_ref().ok()
    }

    /// A readable task, or an error that tells a user why there is none.
    pub fn get(&self, id: &str) -> Result<&Entry> {
        match self.file(id.strip_prefix("task:").unwrap_or(id)) {
            Some(Ok(entry)) => Ok(entry),
            Some(Err(broken)) => Err(Error::Conflict(format!("the task cannot be read: {broken}"))),
            None => Err(Error::NotFound(format!("there is no task {id:?}; `tasks` lists them"))),
        }
    }

    /// The files of the top directory whose ids come after `id`, in order.
    pub fn after(
        &self,
        id: &str,
    ) -> impl Iterator<Item = (&TaskId, &std::result::Result<Entry, BrokenFile>)> {
        (self.files.range::<str, _>((Bound::Excluded(id), Bound::Unbounded)))
            .filter(|(_, file)| !file.as_ref().is_ok_and(|entry| entry.task.archived))
    }

    pub fn broken(&self) -> impl Iterator<Item = &BrokenFile> {
        self.broken.iter().filter_map(|id| self.files[id].as_ref().err())
    }

    /// The tasks that name this one as a prerequisite.
    pub(in crate::server::core) fn dependents(&self, id: &TaskId) -> impl Iterator<Item = &Entry> {
        self.readers_of(&Input::Task(id.to_lowercase()))
    }

    pub(in crate::server::core) fn observers(
        &self,
        probe: &Probe,
    ) -> impl Iterator<Item = &Entry> + use<'_> {
        self.readers_of(&Input::Probe(probe.clone()))
    }

    /// Every probe that some task's gate needs.
    pub(in crate::server::core) fn probes(&self) -> impl Iterator<Item = &Probe> {
        self.readers.keys().rev().map_while(|input| match input {
            Input::Probe(probe) => Some(probe),
            _ => None,
        })
    }

    fn readers_of(&self, input: &Input) -> impl Iterator<Item = &Entry> + use<'_> {
        let readers = self.readers.get(input).into_iter().flatten();
        readers.filter_map(|id| self.files[id].as_ref().ok())
    }

    pub(in crate::server::core) fn recheck_all(&mut self) {
        self.stale.extend(self.files.keys().cloned());
    }

    pub(in crate::server::core) fn recheck(&mut self, id: &TaskId) {
        self.stale.insert(id.clone());
    }

    pub(in crate::server::core) fn key_changed(&mut self, key: &Key) {
        if let Some((id, _)) = key.of_kind("task").and_then(|id| self.files.get_key_value(id)) {
            self.stale.insert(id.clone());
        }
        self.input_changed(&Input::Key(key.clone()));
    }

    pub(in crate::server::core) fn probe_changed(&mut self, probe: &Probe) {
        self.input_changed(&Input::Probe(probe.clone()));
    }

    fn input_changed(&mut self, input: &Input) {
        self.stale.extend(self.readers.get(input).into_iter().flatten().cloned());
    }

    /// A task's state decides whether its dependents are ready, and what its prerequisites score.
    pub(super) fn recheck_neighbours(&mut self, id: &TaskId) {
        self.input_changed(&Input::Task(id.to_lowercase()));
        if let Some(Ok(entry)) = self.files.get(id) {
            let known = entry.prerequisites().filter_map(|id| self.entry(id));
            let ids: Vec<TaskId> = known.map(|entry| entry.task.id.clone()).collect();
            self.stale.extend(ids);
        }
    }

    fn insert(&mut self, id: TaskId, file: std::result::Result<Entry, BrokenFile>) {
        self.remove(&id);
        match &file {
            Ok(entry) => entry.inputs().for_each(|input| {
                self.readers.entry(input).or_default().insert(id.clone());
            }),
            Err(_) => _ = self.broken.insert(id.clone()),
        }
        self.by_lower_case.entry(id.to_lowercase()).or_default().insert(id.clone());
        self.files.insert(id.clone(), file);
        self.recheck_neighbours(&id);
    }

    fn remove(&mut self, id: &TaskId) -> Option<Entry> {
        self.recheck(id);
        self.files.contains_key(id).then(|| self.recheck_neighbours(id))?;
        self.broken.remove(id);
        let same_letters = self.by_lower_case.get_mut(&id.to_lowercase()).expect("it was indexed");
        same_letters.remove(id);
        if same_letters.is_empty() {
            self.by_lower_case.remove(&id.to_lowercase());
        }
        let entry = self.files.remove(id)?.ok()?;
        for input in entry.inputs() {
            if let Some(readers) = self.readers.get_mut(&input) {
                readers.remove(id);
                if readers.is_empty() {
                    self.readers.remove(&input);
                }
            }
        }
        Some(entry)
    }
}

impl Fleet {
    pub fn tasks(&self) -> &Tasks {
        &self.tasks
    }

    /// Takes in the first reading of the task directory, or what has changed in it since.
    pub fn files_changed(&mut self, changes: Vec<FileChange>) {
        self.tasks.loaded = true;
        for change in changes {
            match change {
                FileChange::Task(task) => self.add_task(task),
                FileChange::BrokenTask(file) => self.tasks.insert(file.id.clone(), Err(file)),
                FileChange::TaskRemoved(id) => _ = self.tasks.remove(&id),
                FileChange::Idea(idea) => self.lanes.ideas.set(idea.id.clone(), Some(Ok(idea))),
                FileChange::BrokenIdea(file) => {
                    self.lanes.ideas.set(file.id.clone(), Some(Err(file)))
                }
                FileChange::IdeaRemoved(id) => self.lanes.ideas.set(id, None),
            }
        }
    }

    /// A key as it is, or the key of the task or lane that it names.
    pub fn resolve_key(&self, key_or_task: Key) -> Key {
        match self.tasks.file(key_or_task.of_kind("task").unwrap_or(&key_or_task)) {
            _ if self.key_obstacle(&key_or_task).is_some() => key_or_task,
            Some(Ok(entry)) => entry.key.clone(),
            Some(Err(broken)) => Key::task(&broken.id),
            None => self.lane(&key_or_task).map_or(key_or_task, |lane| lane.key().clone()),
        }
    }

    /// Gives each task the category that a new policy has for it.
    pub(in crate::server::core) fn recategorise_tasks(&mut self) {
        for entry in self.tasks.files.values_mut().flatten() {
            let category = self.policy.category_of(&entry.task);
            if category != entry.category {
                entry.category = category;
                self.tasks.stale.insert(entry.task.id.clone());
            }
        }
    }

    /// Judges every task again, after the rules for failures or gates have changed.
    pub(in crate::server::core) fn rejudge_tasks(&mut self) {
        for id in self.tasks.records.keys().cloned().collect::<Vec<_>>() {
            self.reconcile_record(&id);
        }
        self.tasks.recheck_all();
    }

    /// Reads every blocker again, after what they leave unsaid has changed.
    pub(in crate::server::core) fn reread_gates(&mut self) {
        let gated = self.tasks.files.values().flatten().filter(|entry| !entry.clauses.is_empty());
        for id in gated.map(|entry| entry.task.id.clone()).collect::<Vec<_>>() {
            let entry = self.tasks.remove(&id).expect("it is readable");
            self.add_task(entry.task);
        }
    }

    fn add_task(&mut self, mut task: Box<Task>) {
        let key = Key::task(&task.id);
        task.also_claims.retain(|other| *other != key);
        task.also_claims.sort_unstable();
        task.also_claims.dedup();
        let (id, category) = (task.id.clone(), self.policy.category_of(&task));
        let clauses = self.read_gate(&task);
        self.tasks.insert(id.clone(), Ok(Entry { task, key, category, clauses }));
        self.reconcile_record(&id);
    }
}
