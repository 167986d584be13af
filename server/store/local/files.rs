//! The journal and the archive together, and how commits move from one to the other.

use std::path::Path;

use super::Fault;
use super::archive::Archive;
use super::archiver::Archiver;
use super::directory::Directory;
use super::journal::Journal;
use crate::server::core::rows::{Change, Row};

/// After an error it must not be used again.
pub struct Files {
    journal: Journal,
    archiver: Archiver,
    /// Last, so that its lock outlives the rest.
    directory: Directory,
}

impl Files {
    /// Opens or creates the store, and archives whatever its journal holds.
    pub fn open(path: &Path) -> Result<Self, Fault> {
        let mut directory = Directory::take(path)?;
        let mut archive = Archive::open(&directory)?;
        archive.catch_up(path, u64::MAX)?;
        if archive.last() < directory.committed() {
            return Err(Fault::damaged("its latest commits are missing"));
        }
        let journal = Journal::begin(path, archive.last())?;
        directory.mark_durably(archive.last())?;
        Ok(Self { journal, archiver: Archiver::start(path, archive)?, directory })
    }

    pub fn rows(&mut self) -> Result<Vec<Row>, Fault> {
        self.start_archiving()?;
        self.archiver.rows()
    }

    pub fn commit(&mut self, changes: &[Change]) -> Result<(), Fault> {
        if self.journal.is_full() {
            self.start_archiving()?;
        }
        let number = self.journal.append(changes)?;
        Ok(self.directory.mark(number)?)
    }

    /// Whether the next commit has to wait for the archive.
    pub fn is_behind(&mut self) -> bool {
        self.journal.is_full() && self.archiver.is_busy()
    }

    /// Has the current journal file archived in the background, and turns to the other.
    fn start_archiving(&mut self) -> Result<(), Fault> {
        self.archiver.finish()?;
        self.journal.turn()?;
        self.archiver.order(self.journal.last())
    }
}
