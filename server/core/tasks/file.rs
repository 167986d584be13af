//! What the workspace's files declare, as the task directory hands it to the core.

use std::fmt;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::Recurrence;
use crate::server::core::names::{Agent, Category, Key, Pool, TaskId};

/// A change in the workspace. Each replaces whatever was known under its id.
#[derive(Debug, Clone, PartialEq)]
pub enum FileChange {
    Task(Box<Task>),
    BrokenTask(BrokenFile),
    TaskRemoved(TaskId),
    Idea(Idea),
    BrokenIdea(BrokenFile),
    IdeaRemoved(TaskId),
}

#[derive(Debug, Clone, PartialEq)]
pub struct Task {
    pub id: TaskId,
    /// Absolute, as it is handed to the session that gets the task.
    pub path: String,
    /// A hash of the file's bytes that is the same in every version and on every machine.
    pub fingerprint: u64,
    pub modified: Timestamp,
    /// It lies in `archive/`: finished whatever its state says, and never listed or selected.
    pub archived: bool,
    pub title: String,
    pub state: State,
    pub priority: Priority,
    pub created: Option<Timestamp>,
    pub waiting_since: Option<Timestamp>,
    /// The tasks among `requires` or `depends`. URLs there are blockers.
    pub requires: Vec<TaskId>,
    pub blockers: Vec<Blocker>,
    pub recur: Option<Recurrence>,
    pub next_action: Option<String>,
    pub success_criterion: Option<String>,
    pub category: Option<Category>,
    /// In lower case.
    pub tags: Vec<String>,
    pub pool: Pool,
    /// Without its `@host`.
    pub assigned_to: Option<Agent>,
    /// Further keys to claim together with the task.
    pub also_claims: Vec<Key>,
    /// The Markdown after the front matter, cut to `limits::BODY_BYTES`.
    pub body: String,
    /// A sentence for each field that was left out for its odd value.
    pub ignored: Vec<String>,
}

impl Task {
    /// What is known of a task without reading its fields.
    pub fn blank(id: &TaskId, path: &str, fingerprint: u64, modified: Timestamp) -> Self {
        Self {
            id: id.clone(),
            path: path.into(),
            fingerprint,
            modified,
            archived: false,
            title: id.to_string(),
            state: State::default(),
            priority: Priority::default(),
            created: None,
            waiting_since: None,
            requires: Vec::new(),
            blockers: Vec::new(),
            recur: None,
            next_action: None,
            success_criterion: None,
            category: None,
            tags: Vec::new(),
            pool: Pool::default(),
            assigned_to: None,
            also_claims: Vec::new(),
            body: String::new(),
            ignored: Vec::new(),
        }
    }
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum State {
    #[default]
    Backlog,
    Todo,
    Active,
    ReadyForReview,
    Waiting,
    Someday,
    Done,
    Cancelled,
    Expired,
}

impl fmt::Display for State {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Backlog => "backlog",
            Self::Todo => "todo",
            Self::Active => "active",
            Self::ReadyForReview => "ready_for_review",
            Self::Waiting => "waiting",
            Self::Someday => "someday",
            Self::Done => "done",
            Self::Cancelled => "cancelled",
            Self::Expired => "expired",
        })
    }
}

/// Ordered from the least to the most pressing.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Priority {
    #[default]
    None,
    Low,
    Medium,
    High,
    Urgent,
}

impl fmt::Display for Priority {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::None => "",
            Self::Low => "low",
            Self::Medium => "medium",
            Self::High => "high",
            Self::Urgent => "urgent",
        })
    }
}

/// One declared blocker, as written. The gates give it a meaning.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub enum Blocker {
    /// The `wait` field.
    Wait(String),
    /// A sentence in `waiting_for`.
    Prose(String),
    /// A `{type, ref, pattern}` map in `waiting_for`. Missing parts are empty.
    Typed { kind: String, reference: String, pattern: String },
    /// A URL in `requires`.
    Url(String),
    /// A field whose meaning is in doubt. It holds the task and says why.
    Unclear { text: String, why: String },
}

/// A file that could not be read. It is never selected and disturbs no other.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct BrokenFile {
    pub id: TaskId,
    pub path: String,
    pub line: Option<u32>,
    pub cause: String,
}

impl fmt::Display for BrokenFile {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.line {
            Some(line) => write!(f, "{}:{line}: {}", self.path, self.cause),
            None => write!(f, "{}: {}", self.path, self.cause),
        }
    }
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Idea {
    pub id: TaskId,
    pub path: String,
    pub title: String,
    /// Impact × feasibility × alignment, from 1 to 1000.
    pub score: u32,
    pub phase: Phase,
    pub body: String,
}

/// What the next session on an idea is to make.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Phase {
    #[default]
    Research,
    Design,
    Prototype,
    Pr,
    Done,
}

/// An edit that would bring a task's file up to date with what the server knows.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct WriteBack {
    pub path: String,
    /// The edit is made only if the file still has this fingerprint.
    pub fingerprint: u64,
    pub edit: Edit,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Edit {
    /// Set `state: done`.
    Finished,
    /// Turn `state: waiting` into `todo`, and drop the fields that declared the wait.
    Released,
}
