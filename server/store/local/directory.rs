//! The store's directory: its lock, and the marker beside its other files.
//!
//! sled opens a truncated or overwritten log as an older or empty database, without a word, and a
//! damaged journal just ends early. So the marker tells the number of the latest commit. It is
//! rewritten after each one but not synced: after a power cut it may be behind, and never ahead.

use std::fs::{self, DirBuilder, File, Permissions, TryLockError};
use std::io;
use std::os::unix::fs::{DirBuilderExt, FileExt, PermissionsExt};
use std::path::{Path, PathBuf};

use rustix::fs::{CWD, RenameFlags, renameat_with};
use xxhash_rust::xxh3::xxh3_64;

use super::Fault;
use crate::server::core::rows::FORMAT;

const PRIVATE: u32 = 0o700;
const MARKER: &str = "marker";
/// How a marker begins in every format.
const MARKER_PREFIX: &str = "fleetcoord format ";

pub struct Directory {
    path: PathBuf,
    lock: Lock,
    marker: File,
    committed: u64,
}

impl Directory {
    /// Locks the directory at `path`, creating it if need be, and reads its marker.
    pub fn take(path: &Path) -> Result<Self, Fault> {
        create_durably(path)?;
        let lock = Lock::take(path)?;
        let marker_path = path.join(MARKER);
        let mut has_others = false;
        for entry in fs::read_dir(path)? {
            has_others |= entry?.file_name() != MARKER;
        }
        if has_others && !marker_path.try_exists()? {
            return Err(missing(MARKER));
        }

        let marker = File::options().write(true).create(true).truncate(false).open(&marker_path)?;
        let text = fs::read(&marker_path)?;
        let mut directory = Self { path: path.to_owned(), lock, marker, committed: 0 };
        // A power cut may have left the first marker its length and none of its bytes.
        if !has_others && text.iter().all(|byte| *byte == 0) {
            directory.write_marker(0)?;
        } else {
            directory.committed = parse_marker(&String::from_utf8_lossy(&text))?;
        }
        // Also what a killed server left unsynced, since it is about to be built on.
        directory.sync()?;
        Ok(directory)
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// The number of the latest commit that the store is known to have made.
    pub fn committed(&self) -> u64 {
        self.committed
    }

    pub fn mark(&mut self, committed: u64) -> io::Result<()> {
        // A marker of zero would vouch for an empty store.
        if self.committed == 0 {
            self.mark_durably(committed)
        } else {
            self.write_marker(committed)
        }
    }

    pub fn mark_durably(&mut self, committed: u64) -> io::Result<()> {
        self.write_marker(committed)?;
        self.sync()
    }

    /// Makes the marker and the names of all files durable.
    pub fn sync(&self) -> io::Result<()> {
        self.marker.sync_data()?;
        self.lock.0.sync_all()
    }

    fn write_marker(&mut self, committed: u64) -> io::Result<()> {
        self.committed = committed;
        self.marker.write_all_at(marker_text(FORMAT, committed).as_bytes(), 0)
    }
}

/// Has `build` fill a new directory, which then changes places with the one at `path`. Tells
/// where that one is now, unless it was empty.
pub fn swap_in(
    path: &Path,
    build: impl FnOnce(&Path) -> Result<(), Fault>,
) -> Result<Option<PathBuf>, Fault> {
    create_durably(path)?;
    let path = path.canonicalize()?;
    let parent = path.parent().unwrap_or(&path);
    let _lock = Lock::take(&path)?;
    let was_empty = fs::read_dir(&path)?.next().is_none();

    let mut spare = tempfile::Builder::new();
    let spare = spare.prefix("store.replaced-").permissions(Permissions::from_mode(PRIVATE));
    let spare = spare.tempdir_in(parent)?;
    build(spare.path())?;
    // With two renames, a crash between them would leave no store, and a server would make one.
    renameat_with(CWD, spare.path(), CWD, &path, RenameFlags::EXCHANGE).map_err(io::Error::from)?;
    let old = (!was_empty).then(|| spare.keep());
    File::open(parent)?.sync_all()?;
    Ok(old)
}

pub struct Lock(File);

impl Lock {
    pub fn take(path: &Path) -> Result<Self, Fault> {
        let file = File::open(path)?;
        match file.try_lock() {
            Ok(()) => Ok(Self(file)),
            Err(TryLockError::WouldBlock) => Err(Fault::InUse),
            Err(TryLockError::Error(error)) => Err(error.into()),
        }
    }
}

impl Drop for Lock {
    fn drop(&mut self) {
        // Closing is not enough while a child that is being spawned has a copy of the file.
        let _ = self.0.unlock();
    }
}

/// Creates `path` and any missing parents, for their owner alone, and syncs their names.
fn create_durably(path: &Path) -> io::Result<()> {
    let path = std::path::absolute(path)?;
    let missing = path.ancestors().take_while(|ancestor| !ancestor.exists()).count();
    DirBuilder::new().recursive(true).mode(PRIVATE).create(&path)?;
    // At least its own, which a killed server may have created.
    let mut parents = path.ancestors().skip(1).take(missing.max(1));
    parents.try_for_each(|parent| File::open(parent)?.sync_all())
}

/// It has a fixed length within one sector, so that it is replaced whole.
fn marker_text(format: u32, committed: u64) -> String {
    let check = xxh3_64(&committed.to_le_bytes());
    format!("{MARKER_PREFIX}{format}\n{committed:020}\n{check:016x}\n")
}

fn parse_marker(text: &str) -> Result<u64, Fault> {
    let mut lines = text.strip_prefix(MARKER_PREFIX).unwrap_or_default().lines();
    let format = lines.next().and_then(|line| line.parse().ok());
    let committed = lines.next().and_then(|line| line.parse().ok());
    match (format, committed) {
        (Some(format), _) if format > FORMAT => Err(Fault::Newer(format)),
        (Some(format), Some(committed)) if text == marker_text(format, committed) => Ok(committed),
        _ => Err(Fault::Damaged(format!("its file `{MARKER}` is malformed"))),
    }
}

pub fn missing(name: &str) -> Fault {
    Fault::Damaged(format!("its file `{name}` is missing"))
}
