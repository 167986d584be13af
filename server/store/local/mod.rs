//! The store on this machine's disk.
//!
//! What sled costs is the number of keys written, so rows are not its keys. Commits are appended
//! to a [`journal`] of [`record`]s, which sled holds in small [`chunks`]. The [`directory`] has a
//! marker beside sled's files, by which a loss is noticed. All of it blocks, so it has a thread.

mod chunks;
mod directory;
mod journal;
mod record;

use std::path::{Path, PathBuf};
use std::sync::mpsc;
use std::{io, thread};

use async_trait::async_trait;
use tokio::sync::oneshot;

use self::journal::Journal;
use super::{Store, StoreError};
use crate::server::core::rows::{Change, Row};
use crate::server::panics;

type Reply<T> = oneshot::Sender<Result<T, Fault>>;

enum Request {
    Load(Reply<Vec<Row>>),
    Commit(Vec<Change>, Reply<()>),
    Stop,
}

pub struct LocalStore {
    directory: PathBuf,
    requests: mpsc::Sender<Request>,
    thread: Option<thread::JoinHandle<()>>,
}

impl LocalStore {
    pub async fn open(directory: &Path) -> Result<Self, StoreError> {
        let (requests, inbox) = mpsc::channel();
        let (reply, opened) = oneshot::channel();
        let path = directory.to_owned();
        // sled panics at some kinds of damage.
        let panicked = || Fault::damaged("sled cannot read it");
        let message = panicked().at(directory).to_string();
        let thread = thread::Builder::new()
            .name("store".into())
            .spawn(move || match panics::explained_by(message, || Journal::open(&path)) {
                Ok(journal) => {
                    let _ = reply.send(Ok(()));
                    serve(journal, &inbox);
                }
                Err(fault) => drop(reply.send(Err(fault))),
            })
            .map_err(|error| Fault::Io(error).at(directory))?;
        let store = Self { directory: directory.to_owned(), requests, thread: Some(thread) };
        let opened = opened.await.unwrap_or_else(|_| Err(panicked()));
        opened.map(|()| store).map_err(|fault| fault.at(directory))
    }

    async fn ask<T>(&self, request: impl FnOnce(Reply<T>) -> Request) -> Result<T, StoreError> {
        let (reply, answer) = oneshot::channel();
        // If the thread has ended, the reply is dropped with the request.
        let _ = self.requests.send(request(reply));
        let ended = |_| Err(io::Error::other("it was closed after a failure").into());
        answer.await.unwrap_or_else(ended).map_err(|fault| fault.at(&self.directory))
    }
}

fn serve(mut journal: Journal, inbox: &mpsc::Receiver<Request>) {
    for request in inbox {
        match request {
            Request::Load(reply) => drop(reply.send(journal.rows())),
            Request::Commit(changes, reply) => {
                let result = journal.commit(changes);
                let failed = result.is_err();
                let _ = reply.send(result);
                // The journal's memory is now ahead of the disk.
                if failed {
                    return;
                }
            }
            Request::Stop => return,
        }
    }
}

#[async_trait]
impl Store for LocalStore {
    async fn load(&mut self) -> Result<Vec<Row>, StoreError> {
        self.ask(Request::Load).await
    }

    async fn commit(&mut self, changes: Vec<Change>) -> Result<(), StoreError> {
        if changes.is_empty() {
            return Ok(());
        }
        self.ask(|reply| Request::Commit(changes, reply)).await
    }

    async fn close(self: Box<Self>) {
        let _ = tokio::task::spawn_blocking(|| drop(self)).await;
    }
}

impl Drop for LocalStore {
    fn drop(&mut self) {
        let _ = self.requests.send(Request::Stop);
        if let Some(thread) = self.thread.take() {
            let _ = thread.join();
        }
    }
}

/// Builds a store of `rows` beside `directory` and swaps the two. Tells where the old one is.
pub async fn replace(directory: &Path, rows: Vec<Row>) -> Result<Option<PathBuf>, StoreError> {
    let path = directory.to_owned();
    let changes = rows.into_iter().map(|row| Change { key: row.key, value: Some(row.value) });
    let build = |fresh: &Path| Journal::open(fresh)?.commit(changes.collect());
    let result = tokio::task::spawn_blocking(move || directory::swap_in(&path, build)).await;
    result.unwrap_or_else(|error| Err(Fault::Io(error.into()))).map_err(|fault| fault.at(directory))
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
