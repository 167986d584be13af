//! The write-ahead journal, where a commit costs one write and one sync.
//!
//! It is two files that are filled in turn, each from its start, so the disk mostly overwrites
//! blocks that it has and syncs no metadata. A commit is a frame: a checksum, the commit's number,
//! a length and a [`record`]. Whatever follows the last frame is torn or has an older number.

use std::fs::File;
use std::io::{self, BufReader, Read};
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};

use xxhash_rust::xxh3::xxh3_64;

use super::Fault;
use super::record::{self, Entry};
use crate::server::core::rows::Change;

const FILES: [&str; 2] = ["journal.0", "journal.1"];
/// The more a file holds, the more of its rows are replaced before they have to be archived.
const FULL_BYTES: u64 = 16 * 1024 * 1024;
/// A file grows by this many zeros at a time.
const GROWTH_BYTES: u64 = 256 * 1024;
/// Three 64-bit numbers, little-endian.
const HEADER_BYTES: usize = 24;

pub struct Journal {
    current: File,
    spare: File,
    /// Where the next frame goes in the current file, and how long that file is.
    end: u64,
    length: u64,
    last: u64,
}

impl Journal {
    /// Begins to overwrite the files, whose commits up to number `last` must have been archived.
    pub fn begin(directory: &Path, last: u64) -> io::Result<Self> {
        let open = |path| File::options().write(true).create(true).truncate(false).open(path);
        let [current, spare] = paths(directory).map(open);
        let (current, spare) = (current?, spare?);
        Ok(Self { end: 0, length: usable_length(&current)?, current, spare, last })
    }

    /// Makes a commit durable, and tells its number.
    pub fn append(&mut self, changes: &[Change]) -> io::Result<u64> {
        let mut frame = frame(self.last + 1, changes);
        let start = self.end;
        self.end += frame.len() as u64;
        if self.end > self.length {
            self.length = self.end.next_multiple_of(GROWTH_BYTES);
            frame.resize((self.length - start) as usize, 0);
        }
        self.current.write_all_at(&frame, start)?;
        self.current.sync_data()?;
        self.last += 1;
        Ok(self.last)
    }

    pub fn is_full(&self) -> bool {
        self.end >= FULL_BYTES
    }

    /// Goes on in the other file, whose commits must have been archived.
    pub fn turn(&mut self) -> io::Result<()> {
        std::mem::swap(&mut self.current, &mut self.spare);
        (self.end, self.length) = (0, usable_length(&self.current)?);
        Ok(())
    }

    /// The number of the latest commit.
    pub fn last(&self) -> u64 {
        self.last
    }
}

fn paths(directory: &Path) -> [PathBuf; 2] {
    FILES.map(|name| directory.join(name))
}

/// The length of a file that is about to be overwritten, less what one huge commit added.
fn usable_length(file: &File) -> io::Result<u64> {
    match file.metadata()?.len() {
        length if length <= 2 * FULL_BYTES => Ok(length),
        _ => file.set_len(FULL_BYTES).map(|()| FULL_BYTES),
    }
}

fn frame(number: u64, changes: &[Change]) -> Vec<u8> {
    let length: usize = changes.iter().map(record::size).sum();
    let mut frame = Vec::with_capacity(HEADER_BYTES + length);
    frame.extend([0, number, length as u64].map(u64::to_le_bytes).as_flattened());
    for Change { key, value } in changes {
        record::push(&mut frame, key, value.as_deref().map(str::as_bytes));
    }
    let (checksum, rest) = frame.split_at_mut(8);
    checksum.copy_from_slice(&xxh3_64(rest).to_le_bytes());
    frame
}

/// The consecutive commits with which one file begins.
pub struct Run {
    path: PathBuf,
    first: u64,
}

impl Run {
    /// The run that follows commit number `after`, if there is one.
    pub fn after(directory: &Path, after: u64) -> io::Result<Option<Self>> {
        for path in paths(directory).into_iter().filter(|path| path.exists()) {
            if read_frame(&mut File::open(&path)?, after + 1, &mut Vec::new())?.is_some() {
                return Ok(Some(Self { path, first: after + 1 }));
            }
        }
        Ok(None)
    }

    /// Shows each entry to `visit`, oldest first, and tells the number of the last commit.
    pub fn replay(&self, mut visit: impl FnMut(Entry) -> Result<(), Fault>) -> Result<u64, Fault> {
        let (mut file, mut frame) = (BufReader::new(File::open(&self.path)?), Vec::new());
        let mut number = self.first;
        while let Some(record) = read_frame(&mut file, number, &mut frame)? {
            record::entries(record)?.into_iter().try_for_each(&mut visit)?;
            number += 1;
        }
        Ok(number - 1)
    }
}

/// The record of the next frame, if that is whole and has this number.
fn read_frame<'a>(
    file: &mut impl Read,
    number: u64,
    frame: &'a mut Vec<u8>,
) -> io::Result<Option<&'a [u8]>> {
    frame.clear();
    file.take(HEADER_BYTES as u64).read_to_end(frame)?;
    let Ok(header) = <[[u8; 8]; 3]>::try_from(frame.as_chunks().0) else { return Ok(None) };
    let [checksum, found, length] = header.map(u64::from_le_bytes);
    if found != number {
        return Ok(None);
    }
    file.take(length).read_to_end(frame)?;
    Ok((xxh3_64(&frame[8..]) == checksum).then(|| &frame[HEADER_BYTES..]))
}
