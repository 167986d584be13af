//! Reading one file, whatever it turns out to be.

use std::fs::{self, File, Metadata};
use std::io::{self, ErrorKind, Read};
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::time::SystemTime;

use jiff::Timestamp;
use rustix::fs::{Mode, OFlags};
use xxhash_rust::xxh3::xxh3_64;

use crate::server::core::limits;

/// The coarsest file times in use, in seconds.
const TIME_GRAIN: u64 = 2;

pub struct Contents {
    pub bytes: Vec<u8>,
    pub fingerprint: u64,
    /// From before the bytes were read.
    pub metadata: Metadata,
}

impl Contents {
    pub fn modified(&self) -> Timestamp {
        let modified = self.metadata.modified().ok();
        modified.and_then(|time| time.try_into().ok()).unwrap_or(Timestamp::UNIX_EPOCH)
    }
}

/// `None` if there is no file at `path`.
pub fn read(path: &Path) -> io::Result<Option<Contents>> {
    match read_regular(path) {
        Err(error) if error.kind() == ErrorKind::NotFound && path.is_symlink() => {
            Err(io::Error::other("it is a link to a file that does not exist"))
        }
        Err(error) => match error.kind() {
            ErrorKind::NotFound | ErrorKind::NotADirectory | ErrorKind::IsADirectory => Ok(None),
            _ => Err(error),
        },
        Ok(contents) => Ok(Some(contents)),
    }
}

fn read_regular(path: &Path) -> io::Result<Contents> {
    let too_large = || {
        let most = limits::FILE_BYTES / 1024;
        io::Error::new(ErrorKind::FileTooLarge, format!("it is too large: the limit is {most} KiB"))
    };
    let metadata = fs::metadata(path)?;
    if metadata.is_dir() {
        return Err(ErrorKind::IsADirectory.into());
    } else if !metadata.is_file() {
        return Err(io::Error::other("it is not a regular file"));
    } else if metadata.len() > limits::FILE_BYTES {
        return Err(too_large());
    }
    // It could have become a FIFO, or have grown, since it was looked at.
    let flags = OFlags::RDONLY | OFlags::NONBLOCK | OFlags::NOCTTY | OFlags::CLOEXEC;
    let file = File::from(rustix::fs::open(path, flags, Mode::empty())?);
    let mut bytes = Vec::with_capacity(metadata.len() as usize + 1);
    if file.take(limits::FILE_BYTES + 1).read_to_end(&mut bytes)? as u64 > limits::FILE_BYTES {
        return Err(too_large());
    }
    Ok(Contents { fingerprint: xxh3_64(&bytes), bytes, metadata })
}

/// Enough of a file's metadata to tell, without reading it, that it has not changed.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Stamp {
    inode: u64,
    size: u64,
    modified: (i64, i64),
    changed: (i64, i64),
}

impl Stamp {
    pub fn of(metadata: &Metadata) -> Self {
        Self {
            inode: metadata.ino(),
            size: metadata.len(),
            modified: (metadata.mtime(), metadata.mtime_nsec()),
            changed: (metadata.ctime(), metadata.ctime_nsec()),
        }
    }

    pub fn at(path: &Path) -> Option<Self> {
        fs::metadata(path).ok().as_ref().map(Self::of)
    }

    /// `None` while the file is so fresh that another write could leave its times as they are.
    pub fn settled(self) -> Option<Self> {
        let now = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_secs();
        (self.changed.0.abs_diff(now.cast_signed()) > TIME_GRAIN).then_some(self)
    }
}
