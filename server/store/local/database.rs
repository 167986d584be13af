//! sled, made safe to interrupt at any step of its start, and made durable.

use std::fs::{self, File};
use std::io;
use std::ops::Deref;
use std::path::Path;
use std::time::{Duration, Instant};

use super::Fault;
use super::directory::{Directory, Lock, missing};
use crate::server::panics;

const LOG: &str = "db";
const SETTINGS: &str = "conf";
/// The extension of a page table that sled has not finished writing.
const DRAFT: &str = "generating";
/// The server has every row in memory and seldom reads one back.
const CACHE_BYTES: u64 = 1024 * 1024;

pub struct Database {
    /// Until it is dropped.
    db: Option<sled::Db>,
    log: File,
}

impl Database {
    pub fn open(directory: &Directory) -> Result<Self, Fault> {
        let (log, settings) = (directory.path().join(LOG), directory.path().join(SETTINGS));
        for (name, path) in [(LOG, &log), (SETTINGS, &settings)] {
            if directory.committed() > 0 && !path.try_exists()? {
                return Err(missing(name));
            }
        }
        let file = File::options().write(true).create(true).truncate(false).open(&log)?;
        await_lock(&log)?;
        // sled is about to write a page table for all that it finds, and does not always sync that.
        file.sync_data()?;
        // Linux keeps the pages of a failed sync as if they were written, so read from the disk.
        #[cfg(target_os = "linux")]
        rustix::fs::fadvise(&file, 0, None, rustix::fs::Advice::DontNeed)
            .map_err(io::Error::from)?;
        discard_unfinished(directory)?;

        let config = sled::Config::new().path(directory.path()).cache_capacity(CACHE_BYTES);
        let database = Self { db: Some(config.flush_every_ms(None).open()?), log: file };
        File::open(settings)?.sync_all()?;
        // sled does not sync the new page table's name, and will overwrite what the old one needs.
        directory.sync()?;
        Ok(database)
    }

    /// sled's own `flush` ends in `sync_file_range`, which does not outlast a power cut.
    pub fn sync(&self) -> Result<(), Fault> {
        self.flush()?;
        Ok(self.log.sync_data()?)
    }
}

impl Deref for Database {
    type Target = sled::Tree;

    fn deref(&self) -> &sled::Tree {
        self.db.as_ref().expect("it is not yet dropped")
    }
}

impl Drop for Database {
    /// sled panics if its last sync fails, which would hide the disk's own error.
    fn drop(&mut self) {
        panics::catch(|| drop(self.db.take()));
    }
}

/// sled's threads hold its own lock for a moment after a database is dropped.
fn await_lock(log: &Path) -> Result<(), Fault> {
    let deadline = Instant::now() + Duration::from_secs(10);
    loop {
        match Lock::take(log) {
            Err(Fault::InUse) if Instant::now() < deadline => {
                std::thread::sleep(Duration::from_millis(2));
            }
            result => return result.map(drop),
        }
    }
}

/// Removes what an interrupted start may have half written, for which sled would call the whole
/// store corrupt. It writes both kinds again, and keeps the last page table until the next is whole.
fn discard_unfinished(directory: &Directory) -> io::Result<()> {
    for entry in fs::read_dir(directory.path())? {
        let path = entry?.path();
        let is_draft = path.extension().is_some_and(|extension| extension == DRAFT);
        if is_draft || (path.ends_with(SETTINGS) && directory.committed() == 0) {
            fs::remove_file(path)?;
        }
    }
    Ok(())
}
