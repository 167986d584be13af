//! The journal and the archive together, and how commits move from one to the other.

use std::io;
use std::path::Path;
use std::thread::{self, JoinHandle};

use super::Fault;
use super::archive::Archive;
use super::directory::Directory;
use super::journal::{Journal, Run};
use crate::server::core::rows::{Change, Row};

/// After an error it must not be used again.
pub struct Files {
    journal: Journal,
    /// The archive is here, or with the thread that is moving a full journal file into it.
    archive: Option<Archive>,
    archiving: Option<JoinHandle<Result<Archive, Fault>>>,
    /// Last, so that its lock outlives the rest.
    directory: Directory,
}

impl Files {
    /// Opens or creates the store, and archives whatever its journal holds.
    pub fn open(path: &Path) -> Result<Self, Fault> {
        let mut directory = Directory::take(path)?;
        let mut archive = Archive::open(&directory)?;
        while let Some(run) = Run::after(path, archive.last())? {
            archive.take_in(&run)?;
        }
        if archive.last() < directory.committed() {
            return Err(Fault::damaged("its latest commits are missing"));
        }
        let journal = Journal::begin(path, archive.last())?;
        directory.mark_durably(archive.last())?;
        Ok(Self { journal, archive: Some(archive), archiving: None, directory })
    }

    pub fn rows(&mut self) -> Result<Vec<Row>, Fault> {
        self.start_archiving()?;
        let archive = self.take_archive()?;
        self.archive.insert(archive).rows()
    }

    pub fn commit(&mut self, changes: &[Change]) -> Result<(), Fault> {
        if self.journal.is_full() {
            self.start_archiving()?;
        }
        let number = self.journal.append(changes)?;
        Ok(self.directory.mark(number)?)
    }

    /// Whether the next commit has to wait for the archive.
    pub fn is_behind(&self) -> bool {
        self.journal.is_full() && self.archiving.as_ref().is_some_and(|it| !it.is_finished())
    }

    /// Has the current journal file archived in the background, and turns to the other.
    fn start_archiving(&mut self) -> Result<(), Fault> {
        let mut archive = self.take_archive()?;
        let (path, last) = (self.directory.path().to_owned(), self.journal.last());
        self.journal.turn()?;
        self.archiving = Some(thread::Builder::new().name("archive".into()).spawn(move || {
            while archive.last() < last {
                let run = Run::after(&path, archive.last())?;
                archive.take_in(&run.ok_or_else(|| Fault::damaged("its journal was altered"))?)?;
            }
            Ok(archive)
        })?);
        Ok(())
    }

    fn take_archive(&mut self) -> Result<Archive, Fault> {
        match self.archiving.take().map(JoinHandle::join) {
            Some(Ok(archived)) => archived,
            Some(Err(_)) => Err(io::Error::other("the archive's thread panicked").into()),
            None => Ok(self.archive.take().expect("one of the two has it")),
        }
    }
}

impl Drop for Files {
    fn drop(&mut self) {
        // The next server must not find sled in use. If archiving failed, it will try again.
        self.archiving.take().map(JoinHandle::join);
    }
}
