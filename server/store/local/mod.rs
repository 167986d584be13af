//! The store on this machine's disk.
//!
//! A commit is durable once it is in the [`journal`]. From there the [`archiver`] moves commits, a
//! file at a time, to the [`archive`], which sled's [`database`] holds in small [`chunks`]. Both
//! are made of [`record`]s. The [`directory`] has a marker by which a loss is noticed.

mod archive;
mod archiver;
mod chunks;
mod database;
mod directory;
mod files;
mod journal;
mod record;

use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use async_trait::async_trait;
use tokio::task::spawn_blocking;

use self::files::Files;
use super::{Store, StoreError};
use crate::server::core::rows::{Change, Row};
use crate::server::panics;

/// While commits take less than this, they are made on the caller's thread. Going to another and
/// back would add half as much again, and every reply waits for the commit either way.
const QUICK: Duration = Duration::from_millis(2);
/// A commit of more rows is never quick.
const QUICK_ROWS: usize = 1024;

pub struct LocalStore {
    directory: PathBuf,
    files: Shared,
    /// A running mean.
    commit_time: Duration,
}

/// The files, until they fail or are closed.
#[derive(Clone)]
struct Shared(Arc<Mutex<Option<Files>>>);

impl Shared {
    fn lock(&self) -> MutexGuard<'_, Option<Files>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn with<T>(&self, work: impl FnOnce(&mut Files) -> Result<T, Fault>) -> Result<T, Fault> {
        let mut place = self.lock();
        let closed = || io::Error::other("it was closed after a failure");
        let mut files = place.take().ok_or_else(closed)?;
        // After a failure their memory may be ahead of the disk, so they are not put back.
        let result = work(&mut files)?;
        *place = Some(files);
        Ok(result)
    }
}

impl LocalStore {
    pub async fn open(directory: &Path) -> Result<Self, StoreError> {
        let path = directory.to_owned();
        // sled panics at some kinds of damage.
        let panicked = || Err(Fault::damaged("sled cannot read it"));
        let open = move || panics::catch(|| Files::open(&path)).unwrap_or_else(panicked);
        let opened = on_another_thread(open).await;
        let files = opened.map_err(|fault| fault.at(directory))?;
        let files = Shared(Arc::new(Mutex::new(Some(files))));
        Ok(Self { directory: directory.to_owned(), files, commit_time: Duration::ZERO })
    }
}

#[async_trait]
impl Store for LocalStore {
    async fn load(&mut self) -> Result<Vec<Row>, StoreError> {
        let files = self.files.clone();
        let rows = on_another_thread(move || files.with(|files| files.rows())).await;
        rows.map_err(|fault| fault.at(&self.directory))
    }

    async fn commit(&mut self, changes: Vec<Change>) -> Result<(), StoreError> {
        if changes.is_empty() {
            return Ok(());
        }
        let is_behind = self.files.lock().as_mut().is_some_and(Files::is_behind);
        let is_quick = self.commit_time < QUICK && changes.len() <= QUICK_ROWS && !is_behind;
        let (files, started) = (self.files.clone(), Instant::now());
        let commit = move || files.with(|files| files.commit(&changes));
        let result = if is_quick { commit() } else { on_another_thread(commit).await };
        self.commit_time = (self.commit_time * 7 + started.elapsed()) / 8;
        result.map_err(|fault| fault.at(&self.directory))
    }

    async fn close(self: Box<Self>) {
        let _ = spawn_blocking(|| drop(self)).await;
    }
}

impl Drop for LocalStore {
    /// Waits for a commit that was cancelled and still runs.
    fn drop(&mut self) {
        *self.files.lock() = None;
    }
}

async fn on_another_thread<T: Send + 'static>(
    work: impl FnOnce() -> Result<T, Fault> + Send + 'static,
) -> Result<T, Fault> {
    spawn_blocking(work).await.unwrap_or_else(|error| Err(Fault::Io(error.into())))
}

/// Builds a store of `rows` beside `directory` and swaps the two. Tells where the old one is.
pub async fn replace(directory: &Path, rows: Vec<Row>) -> Result<Option<PathBuf>, StoreError> {
    let path = directory.to_owned();
    let changes = rows.into_iter().map(|row| Change { key: row.key, value: Some(row.value) });
    let build = |fresh: &Path| Files::open(fresh)?.commit(&Vec::from_iter(changes));
    let swapped = on_another_thread(move || directory::swap_in(&path, build)).await;
    swapped.map_err(|fault| fault.at(directory))
}

/// A [`StoreError`] that does not yet say where.
enum Fault {
    InUse,
    Newer(u32),
    Damaged(String),
    Io(io::Error),
}

impl Fault {
    fn damaged(cause: impl Into<String>) -> Self {
        Self::Damaged(cause.into())
    }

    fn at(self, directory: &Path) -> StoreError {
        let location = directory.display().to_string();
        match self {
            Self::InUse => StoreError::InUse(location),
            Self::Newer(format) => StoreError::Newer { location, format },
            Self::Damaged(cause) => StoreError::Damaged { location, cause },
            Self::Io(cause) => StoreError::Disk { directory: directory.to_owned(), cause },
        }
    }
}

impl From<io::Error> for Fault {
    fn from(error: io::Error) -> Self {
        Self::Io(error)
    }
}

impl From<sled::Error> for Fault {
    fn from(error: sled::Error) -> Self {
        match error {
            sled::Error::Io(error) if error.kind() != io::ErrorKind::UnexpectedEof => {
                Self::Io(error)
            }
            other => Self::Damaged(format!("sled cannot read it ({other})")),
        }
    }
}
