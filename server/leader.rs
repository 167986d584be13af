//! One term as the server that has the store: loading the fleet, and the tasks that feed it.

use std::collections::HashSet;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result};
use jiff::tz::TimeZone;
use tokio::task::{JoinHandle, JoinSet, spawn_blocking};
use tokio::time::{sleep, timeout};
use tokio_util::sync::CancellationToken;

use super::core::Fleet;
use super::core::error::Error;
use super::core::policy::Policy;
use super::core::tasks::FileChange;
use super::poller::Poller;
use super::store::Store;
use super::taskdir::{self, TaskDir};
use super::writer::{Inbox, TICK, Urgency, Writer};
use super::{Options, rpc};
use crate::client::{Spool, Spooled};

/// How many changed files go into one command, so that a checkout does not hold up Select.
const FILES_PER_COMMAND: usize = 256;
const WRITE_BACK_EVERY: Duration = Duration::from_secs(1);

pub struct Leader {
    fleet: Fleet,
    task_dir: Option<TaskDir>,
}

impl Leader {
    /// Loads the rows, the task files and the reports that were kept while no server ran.
    pub async fn take_over(
        options: &Options,
        policy: Policy,
        store: &mut dyn Store,
        inbox: &Inbox,
    ) -> Result<Self> {
        let (zone, directory) = (TimeZone::system(), policy.tasks.clone());
        let files = directory.clone().map(|directory| {
            let zone = zone.clone();
            spawn_blocking(move || TaskDir::open(&directory, zone))
        });
        let seed = options.seed.unwrap_or_else(rand::random);
        let (rows, now) = (store.load().await?, inbox.now());
        let loading = spawn_blocking(move || Fleet::load(rows, policy, zone, seed, now));
        let mut fleet = holding(store, loading).await?.context(
            "the store is damaged; put a backup in its place with `fleetcoord restore FILE`",
        )?;

        let mut task_dir = None;
        if let Some((directory, files)) = directory.zip(files) {
            // The hosts that share a database each have a checkout, wherever they keep it.
            let is_other_checkout = options.store.is_some()
                && fleet.workspace().and_then(|it| Path::new(it).file_name())
                    == directory.file_name();
            fleet
                .bind_workspace(&directory.to_string_lossy(), options.moved || is_other_checkout)?;
            let (watched, changes) = holding(store, files).await??;
            log_faults(&changes);
            let indexing = spawn_blocking(move || {
                fleet.apply(now, |fleet| fleet.files_changed(changes));
                fleet
            });
            fleet = holding(store, indexing).await?;
            task_dir = Some(watched);
        }

        let kept = Spool::new(&options.home).pending().context("cannot read the kept reports")?;
        let results: Vec<_> = (kept.iter())
            .map(|kept| {
                let mut apply =
                    |report| fleet.apply(now, |fleet| rpc::calls::report(fleet, report));
                // A grader's mistake must not cost a session its whole report.
                apply(kept.report.clone()).inspect_err(|_| drop(kept.report.exit_only().map(apply)))
            })
            .collect();
        store.commit(fleet.take_changes()).await?;
        for (kept, result) in kept.into_iter().zip(results) {
            discard(kept, result.err()).context("cannot remove a kept report")?;
        }
        Ok(Self { fleet, task_dir })
    }

    /// Serves until `stop`, or until the store is lost.
    pub async fn lead(
        mut self,
        inbox: &mut Inbox,
        store: &mut dyn Store,
        writer: &Writer,
        poller: &Arc<Poller>,
        stop: &CancellationToken,
    ) -> Result<()> {
        // Dropping the set ends its tasks, so only a leader polls GitHub or edits files.
        let mut edges = JoinSet::new();
        edges.spawn(follow_files(self.task_dir, writer.clone(), poller.clone()));
        edges.spawn(write_back(writer.clone()));
        edges.spawn(poller.clone().run());
        Ok(inbox.run(&mut self.fleet, store, stop).await?)
    }
}

/// Keeps the store through `work`. A large fleet would otherwise be deposed while it loads, on
/// one server after another.
async fn holding<T>(store: &mut dyn Store, mut work: JoinHandle<T>) -> Result<T> {
    loop {
        match timeout(TICK, &mut work).await {
            Ok(result) => return Ok(result?),
            Err(_) => store.commit(Vec::new()).await?,
        }
    }
}

fn discard(kept: Spooled, refusal: Option<Error>) -> std::io::Result<()> {
    let Some(refusal) = refusal else { return kept.remove() };
    let path = kept.set_aside()?;
    tracing::warn!(path = %path.display(), "a kept report was refused: {refusal}");
    Ok(())
}

async fn follow_files(task_dir: Option<TaskDir>, writer: Writer, poller: Arc<Poller>) {
    let Some(mut task_dir) = task_dir else { return };
    loop {
        let changes = task_dir.changes().await;
        log_faults(&changes);
        for chunk in changes.chunks(FILES_PER_COMMAND) {
            // The watcher will not say it again, so a change is never given up on.
            while let chunk = chunk.to_vec()
                && writer.call(Urgency::Vital, |fleet| fleet.files_changed(chunk)).await.is_err()
            {
                sleep(Duration::from_millis(50)).await;
            }
        }
        poller.gates_changed();
    }
}

fn log_faults(changes: &[FileChange]) {
    for change in changes {
        match change {
            FileChange::BrokenTask(file) | FileChange::BrokenIdea(file) => {
                tracing::warn!("cannot read {}", file.to_string().escape_debug());
            }
            FileChange::Task(task) if !task.state.is_finished() => {
                task.ignored.iter().for_each(|note| tracing::warn!("task {}: {note}", task.id));
            }
            _ => {}
        }
    }
}

async fn write_back(writer: Writer) {
    let mut failed = HashSet::new();
    loop {
        sleep(WRITE_BACK_EVERY).await;
        let Ok(edits) = writer.call(Urgency::Usual, |fleet| fleet.write_backs()).await else {
            continue;
        };
        failed.retain(|path| edits.iter().any(|edit| edit.path == *path));
        for edit in edits {
            let path = edit.path.clone();
            match spawn_blocking(move || taskdir::write_back(&edit)).await {
                Ok(Ok(true)) => tracing::info!(path, "wrote back"),
                Ok(Err(error)) if failed.insert(path.clone()) => {
                    tracing::warn!(path, "cannot write back: {error}")
                }
                _ => {}
            }
        }
    }
}
