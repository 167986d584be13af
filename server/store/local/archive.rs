//! The rows in sled, as a queue of records: new ones join at the back, and space is won back at
//! the front. What sled costs is the number of keys written, so rows are not its keys.
//!
//! A row's last entry is live, and all others are dead. Most rows are rewritten or deleted before
//! their record reaches the front. The rest are carried to the back, some with each commit, so
//! no commit waits for a long compaction.

use std::collections::{HashMap, VecDeque};
use std::ops::Range;
use std::path::Path;

use super::Fault;
use super::chunks::{Chunks, Slots};
use super::directory::Directory;
use super::journal::Run;
use super::record::{self, Entry};
use crate::server::core::rows::Row;

/// A commit is cut into records of about this size, so that each is quick to carry.
const RECORD_BYTES: usize = 32 * 1024;
/// What a record costs sled beyond its bytes. Counting it bounds the number of tiny records.
const RECORD_OVERHEAD: usize = 256;
/// The archive may reach twice the size of the live entries, and this much more.
const SLACK_BYTES: usize = 256 * 1024;
/// The most bytes that a commit reads at the front for each one of its own. Half of what is
/// read is dead on average, so this outruns the commits.
const CLEANING_PACE: usize = 4;
/// The key of the entry that holds [`Archive::last`]. It is no row's, as those name a table.
const LAST: &str = "last";

pub struct Archive {
    chunks: Chunks,
    index: Index,
    last: u64,
}

impl Archive {
    pub fn open(directory: &Directory) -> Result<Self, Fault> {
        let (mut index, mut last) = (Index::default(), None);
        let chunks = Chunks::open(directory, |slots, bytes| {
            index.begin_record();
            for Entry { key, value, span } in record::entries(bytes)? {
                if let (LAST, Some(number)) = (key, value) {
                    last = number.try_into().ok().map(u64::from_le_bytes);
                }
                index.note(key, value.map(|_| span));
            }
            index.end_record(slots, bytes.len());
            Ok(())
        })?;
        // Format 1 had no journal, and numbered its commits by their chunks.
        Ok(Self { last: last.unwrap_or(chunks.written()), chunks, index })
    }

    /// The number of the journal's latest commit that is in here.
    pub fn last(&self) -> u64 {
        self.last
    }

    pub fn rows(&self) -> Result<Vec<Row>, Fault> {
        let mut rows = Vec::with_capacity(self.index.places.len());
        for (number, record) in (self.index.front..).zip(&self.index.records) {
            if record.live == 0 {
                continue;
            }
            let bytes = self.chunks.read(&record.slots)?;
            for entry in record::entries(&bytes)?.into_iter().filter(|entry| entry.key != LAST) {
                if let Some(value) = self.index.live_value(number, &entry) {
                    let value = str::from_utf8(value).map_err(|_| record::malformed())?;
                    rows.push(Row { key: entry.key.into(), value: value.into() });
                }
            }
        }
        rows.sort_unstable();
        Ok(rows)
    }

    /// Takes in the journal's files until it has commit number `last`, or no file goes on from here.
    pub fn catch_up(&mut self, directory: &Path, last: u64) -> Result<(), Fault> {
        while self.last < last
            && let Some(run) = Run::after(directory, self.last)?
        {
            self.take_in(&run)?;
        }
        Ok(())
    }

    /// Stores what a run of commits comes to, all of it or none.
    fn take_in(&mut self, run: &Run) -> Result<(), Fault> {
        let mut is_needed = self.needed_entries(run)?.into_iter();
        let first_of_commit = self.index.begin_record();
        let mut draft = Vec::with_capacity(RECORD_BYTES);
        let mut written = RECORD_OVERHEAD;
        self.last = run.replay(|Entry { key, value, .. }| {
            if is_needed.next() != Some(false) {
                written += self.append(&mut draft, key, value)?;
            }
            Ok(())
        })?;
        self.append(&mut draft, LAST, Some(&self.last.to_le_bytes()))?;

        let mut allowance = written * CLEANING_PACE;
        while self.index.is_bloated() && self.index.front < first_of_commit && allowance > 0 {
            allowance = allowance.saturating_sub(self.retire_front(&mut draft)?);
        }

        let slots = self.chunks.commit(&draft)?;
        self.index.end_record(slots, draft.len());
        Ok(())
    }

    /// For each entry of a run, whether it is its row's last and changes anything here.
    fn needed_entries(&self, run: &Run) -> Result<Vec<bool>, Fault> {
        let (mut is_needed, mut latest) = (Vec::new(), HashMap::<Box<str>, usize>::new());
        run.replay(|Entry { key, value, .. }| {
            let counts = value.is_some() || self.index.places.contains_key(key);
            let earlier = match counts {
                true => latest.insert(key.into(), is_needed.len()),
                false => latest.remove(key),
            };
            if let Some(earlier) = earlier {
                is_needed[earlier] = false;
            }
            is_needed.push(counts);
            Ok(())
        })?;
        Ok(is_needed)
    }

    /// Adds an entry to the record being drafted, and tells its size.
    fn append(
        &mut self,
        draft: &mut Vec<u8>,
        key: &str,
        value: Option<&[u8]>,
    ) -> Result<usize, Fault> {
        if draft.len() >= RECORD_BYTES {
            self.index.end_record(self.chunks.write(draft)?, draft.len());
            self.index.begin_record();
            draft.clear();
        }
        let span = record::push(draft, key, value);
        let size = span.len();
        self.index.note(key, value.map(|_| span));
        Ok(size)
    }

    /// Drops the oldest record, carrying its live entries along. Tells how much it had to read.
    fn retire_front(&mut self, draft: &mut Vec<u8>) -> Result<usize, Fault> {
        let mut read = 0;
        if self.index.records[0].live > 0 {
            let bytes = self.chunks.read(&self.index.records[0].slots)?;
            for entry in record::entries(&bytes)? {
                if self.index.live_value(self.index.front, &entry).is_some() {
                    self.append(draft, entry.key, entry.value)?;
                }
            }
            read = bytes.len() + RECORD_OVERHEAD;
        }
        self.chunks.release(self.index.pop_front());
        Ok(read)
    }
}

/// Which entries are live, and in which records.
#[derive(Default)]
struct Index {
    places: HashMap<Box<str>, Place>,
    records: VecDeque<Record>,
    /// The number of the first record. Records are numbered afresh at each opening.
    front: u64,
    /// The sums of the same fields of the records.
    size: usize,
    live: usize,
}

struct Place {
    record: u64,
    span: Range<u32>,
}

#[derive(Default)]
struct Record {
    slots: Slots,
    size: usize,
    /// The bytes of its live entries.
    live: usize,
}

impl Index {
    /// Adds an empty record at the back, and tells its number.
    fn begin_record(&mut self) -> u64 {
        self.records.push_back(Record::default());
        self.back()
    }

    /// Notes an entry of the record at the back: where it lies, or that it deletes its row.
    fn note(&mut self, key: &str, span: Option<Range<u32>>) {
        let record = self.back();
        let replaced = match span {
            Some(span) => {
                self.record_mut(record).live += span.len();
                self.live += span.len();
                self.places.insert(key.into(), Place { record, span })
            }
            None => self.places.remove(key),
        };
        if let Some(Place { record, span }) = replaced {
            self.record_mut(record).live -= span.len();
            self.live -= span.len();
        }
    }

    fn end_record(&mut self, slots: Slots, bytes: usize) {
        let size = bytes + RECORD_OVERHEAD;
        let record = self.record_mut(self.back());
        (record.slots, record.size) = (slots, size);
        self.size += size;
    }

    fn pop_front(&mut self) -> Slots {
        let record = self.records.pop_front().expect("the draft is never retired");
        self.front += 1;
        self.size -= record.size;
        record.slots
    }

    fn live_value<'a>(&self, record: u64, entry: &Entry<'a>) -> Option<&'a [u8]> {
        let is_here = |place: &Place| place.record == record && place.span == entry.span;
        entry.value.filter(|_| self.places.get(entry.key).is_some_and(is_here))
    }

    fn is_bloated(&self) -> bool {
        self.size > 2 * self.live + SLACK_BYTES
    }

    fn back(&self) -> u64 {
        self.front + self.records.len() as u64 - 1
    }

    fn record_mut(&mut self, number: u64) -> &mut Record {
        &mut self.records[(number - self.front) as usize]
    }
}
