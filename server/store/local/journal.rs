//! The rows as a queue of records: commits join at the back, and space is won back at the front.
//!
//! A row's last entry is live, and all others are dead. Most rows are rewritten or deleted before
//! their record reaches the front. The rest are carried to the back, a few with each commit, so
//! no commit waits for a long compaction.

use std::collections::{HashMap, VecDeque};
use std::ops::Range;
use std::path::Path;

use super::Fault;
use super::chunks::{Chunks, Slots};
use super::record::{self, Entry};
use crate::server::core::rows::{Change, Row};

/// A commit is cut into records of about this size, so that each is quick to carry.
const RECORD_BYTES: usize = 32 * 1024;
/// What a record costs sled beyond its bytes. Counting it bounds the number of tiny records.
const RECORD_OVERHEAD: usize = 256;
/// The journal may reach twice the size of the live entries, and this much more.
const SLACK_BYTES: usize = 256 * 1024;
/// The most bytes that a commit reads at the front for each one of its own. Half of what is
/// read is dead on average, so this outruns the commits.
const CLEANING_PACE: usize = 4;

pub struct Journal {
    chunks: Chunks,
    index: Index,
}

impl Journal {
    pub fn open(directory: &Path) -> Result<Self, Fault> {
        let mut index = Index::default();
        let chunks = Chunks::open(directory, |slots, bytes| {
            index.begin_record();
            for entry in record::entries(bytes)? {
                index.note(entry.key.into(), entry.value.map(|_| entry.span));
            }
            index.end_record(slots, bytes.len());
            Ok(())
        })?;
        Ok(Self { chunks, index })
    }

    pub fn rows(&self) -> Result<Vec<Row>, Fault> {
        let mut rows = Vec::with_capacity(self.index.places.len());
        for (number, record) in (self.index.front..).zip(&self.index.records) {
            if record.live == 0 {
                continue;
            }
            let bytes = self.chunks.read(&record.slots)?;
            for entry in record::entries(&bytes)? {
                if let Some(value) = self.index.live_value(number, &entry) {
                    let value = str::from_utf8(value).map_err(|_| record::malformed())?;
                    rows.push(Row { key: entry.key.into(), value: value.into() });
                }
            }
        }
        rows.sort_unstable();
        Ok(rows)
    }

    /// After an error the journal must not be used again.
    pub fn commit(&mut self, changes: Vec<Change>) -> Result<(), Fault> {
        if changes.is_empty() {
            return Ok(());
        }
        let first_of_commit = self.index.begin_record();
        let mut draft = Vec::with_capacity(RECORD_BYTES);
        let mut written = RECORD_OVERHEAD;
        for Change { key, value } in changes {
            written += self.append(&mut draft, key, value.as_deref().map(str::as_bytes))?;
        }

        let mut allowance = written * CLEANING_PACE;
        while self.index.is_bloated() && self.index.front < first_of_commit && allowance > 0 {
            allowance = allowance.saturating_sub(self.retire_front(&mut draft)?);
        }

        let slots = self.chunks.commit(&draft)?;
        self.index.end_record(slots, draft.len());
        Ok(())
    }

    /// Adds an entry to the record being drafted, and tells its size.
    fn append(
        &mut self,
        draft: &mut Vec<u8>,
        key: String,
        value: Option<&[u8]>,
    ) -> Result<usize, Fault> {
        if draft.len() >= RECORD_BYTES {
            self.index.end_record(self.chunks.write(draft)?, draft.len());
            self.index.begin_record();
            draft.clear();
        }
        let span = record::push(draft, &key, value);
        let size = span.len();
        self.index.note(key.into(), value.map(|_| span));
        Ok(size)
    }

    /// Drops the oldest record, carrying its live entries along. Tells how much it had to read.
    fn retire_front(&mut self, draft: &mut Vec<u8>) -> Result<usize, Fault> {
        let mut read = 0;
        if self.index.records[0].live > 0 {
            let bytes = self.chunks.read(&self.index.records[0].slots)?;
            for entry in record::entries(&bytes)? {
                if self.index.live_value(self.index.front, &entry).is_some() {
                    self.append(draft, entry.key.into(), entry.value)?;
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
    fn note(&mut self, key: Box<str>, span: Option<Range<u32>>) {
        let record = self.back();
        let replaced = match span {
            Some(span) => {
                self.record_mut(record).live += span.len();
                self.live += span.len();
                self.places.insert(key, Place { record, span })
            }
            None => self.places.remove(&key),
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
