//! The workspace's files: tasks, their archive and ideas, read, watched and edited.
//!
//! Watcher events only say where to look first. What the core is told always comes from
//! reading the files, and a periodic sweep finds whatever no event announced.

mod blockers;
mod disk;
mod document;
mod idea;
mod index;
mod layout;
mod task;
mod text;
mod watch;
mod write_back;
mod yaml;

use std::path::Path;
use std::sync::Arc;
use std::thread;

use anyhow::Context;
use jiff::tz::TimeZone;
use tokio::sync::mpsc;

use self::layout::Layout;
use self::watch::{Follower, Inbox};
pub use self::write_back::write_back;
use crate::server::core::tasks::FileChange;

/// A task directory that is being followed. Dropping it stops that.
pub struct TaskDir {
    batches: mpsc::Receiver<Vec<FileChange>>,
    inbox: Arc<Inbox>,
}

impl TaskDir {
    /// Starts watching, then loads every file. Blocks until that is done.
    /// Times that the files give without a zone are in `zone`.
    pub fn open(dir: &Path, zone: TimeZone) -> anyhow::Result<(TaskDir, Vec<FileChange>)> {
        let inbox = Arc::new(Inbox::default());
        let (follower, loaded) = Layout::new(dir)
            .and_then(|layout| Follower::start(layout, zone, inbox.clone()))
            .with_context(|| format!("cannot read the task directory {}", dir.display()))?;
        let (sender, batches) = mpsc::channel(1);
        thread::Builder::new()
            .name("taskdir".into())
            .spawn(move || follower.run(&sender))
            .context("cannot start watching the task directory")?;
        Ok((TaskDir { batches, inbox }, loaded))
    }

    /// The next batch of changes, which is never empty. Cancel-safe.
    pub async fn changes(&mut self) -> Vec<FileChange> {
        self.batches.recv().await.expect("the follower runs until this is dropped")
    }
}

impl Drop for TaskDir {
    fn drop(&mut self) {
        self.inbox.close();
    }
}

/// Why a file cannot be read.
#[derive(Debug, Clone)]
struct Fault {
    line: Option<usize>,
    cause: String,
}

impl Fault {
    fn new(cause: impl Into<String>) -> Self {
        Self { line: None, cause: cause.into() }
    }

    fn at(line: usize, cause: impl Into<String>) -> Self {
        Self { line: Some(line), cause: cause.into() }
    }
}
