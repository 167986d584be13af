//! A workspace in a temporary directory.

use std::fs;
use std::path::PathBuf;

use fleetcoord::server::core::tasks::{BrokenFile, FileChange, Task};
use fleetcoord::server::taskdir::TaskDir;
use jiff::tz::{self, TimeZone};
use tempfile::TempDir;

pub struct Workspace(TempDir);

impl Workspace {
    pub fn new() -> Self {
        let workspace = Self(TempDir::new().unwrap());
        fs::create_dir(workspace.path("tasks")).unwrap();
        workspace
    }

    pub fn path(&self, relative: &str) -> PathBuf {
        self.0.path().canonicalize().unwrap().join(relative)
    }

    pub fn write(&self, relative: &str, contents: impl AsRef<[u8]>) {
        let path = self.path(relative);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, contents).unwrap();
    }

    /// Local time is two hours ahead of UTC.
    pub fn open(&self) -> (TaskDir, Vec<FileChange>) {
        TaskDir::open(&self.path("tasks"), TimeZone::fixed(tz::offset(2))).unwrap()
    }

    pub fn load(&self) -> Vec<FileChange> {
        self.open().1
    }
}

pub fn file_with(fields: &str) -> String {
    format!("---\n{fields}\n---\n# A task\n")
}

/// What a workspace with this one file holds.
pub fn read(relative: &str, contents: impl AsRef<[u8]>) -> Option<FileChange> {
    let workspace = Workspace::new();
    workspace.write(relative, contents);
    workspace.load().pop()
}

#[track_caller]
pub fn expect_task(change: Option<FileChange>) -> Task {
    match change {
        Some(FileChange::Task(task)) => *task,
        other => panic!("not a task: {other:?}"),
    }
}

#[track_caller]
pub fn task_in(contents: impl AsRef<[u8]>) -> Task {
    expect_task(read("tasks/t.md", contents))
}

#[track_caller]
pub fn task_with(fields: &str) -> Task {
    task_in(file_with(fields))
}

#[track_caller]
pub fn broken(contents: impl AsRef<[u8]>) -> BrokenFile {
    match read("tasks/t.md", contents) {
        Some(FileChange::BrokenTask(broken)) => broken,
        other => panic!("not broken: {other:?}"),
    }
}

/// What a task says, without where and in which bytes.
pub fn meaning(task: Task) -> Task {
    let (path, modified, ignored) = Default::default();
    Task { path, fingerprint: 0, modified, ignored, ..task }
}

pub fn names<T: ToString>(names: &[T]) -> Vec<String> {
    names.iter().map(T::to_string).collect()
}
