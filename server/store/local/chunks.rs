//! Records in sled, cut into numbered chunks, and made durable.
//!
//! A chunk lies in a slot, which is a key of sled's. Slots are overwritten once their chunks are
//! released, which costs sled half as much as adding and removing keys. The last chunk of a
//! commit says so, and a commit without it never happened.

use std::collections::BTreeSet;

use sled::IVec;

use super::Fault;
use super::database::Database;
use super::directory::Directory;

/// sled puts a page of over 128 KiB in a file of its own, which it never syncs. A page has some
/// 20 keys at most, so with chunks of this size there are no such files. sled also holds on to a
/// thousand pages or so however small its cache, so larger chunks would cost memory.
const CHUNK_BYTES: usize = 2048;
/// sled takes for durable whatever lies a segment (512 KiB) behind the end of its log, and
/// overwrites what that replaced. Syncing this often, even within a commit, makes it true,
/// although a chunk can have sled write its whole page again.
const CHUNKS_PER_SYNC: usize = 32;
/// Free slots are removed while there are more than this many, and an eighth of those in use.
const SPARE_SLOTS: usize = 512;

/// Where the chunks of one record lie, in order.
pub type Slots = Box<[u32]>;

pub struct Chunks {
    db: Database,
    /// The number of the oldest chunk in use, and of the next one to be written.
    oldest: u64,
    next: u64,
    /// Every slot from this one up is unused.
    top: u32,
    free: BTreeSet<u32>,
    /// Slots that become free once the commit that released them is durable.
    released: Vec<u32>,
    unsynced: usize,
}

impl Chunks {
    /// Opens or creates the store, and shows each committed record to `replay`, oldest first.
    pub fn open(
        directory: &Directory,
        replay: impl FnMut(Slots, &[u8]) -> Result<(), Fault>,
    ) -> Result<Self, Fault> {
        let db = Database::open(directory)?;
        let (free, released) = Default::default();
        let mut chunks = Self { db, oldest: 0, next: 0, top: 0, free, released, unsynced: 0 };
        chunks.recover(replay)?;
        // What a killed server left unsynced is about to be served, so it has to be durable.
        chunks.sync()?;
        Ok(chunks)
    }

    /// How many chunks were ever committed.
    pub fn written(&self) -> u64 {
        self.next
    }

    fn recover(
        &mut self,
        mut replay: impl FnMut(Slots, &[u8]) -> Result<(), Fault>,
    ) -> Result<(), Fault> {
        let mut found = Vec::new();
        for pair in self.db.iter() {
            let (key, value) = pair?;
            let slot = u32::from_be_bytes(key.as_ref().try_into().map_err(|_| malformed())?);
            self.top = slot + 1;
            found.push((Header::of(&value)?, slot, value));
        }
        found.sort_unstable_by_key(|(header, ..)| header.number);
        if let Some((last, ..)) = found.iter().rfind(|(header, ..)| header.ends == Ends::Commit) {
            (self.oldest, self.next) = (last.oldest, last.number + 1);
        }

        let in_use = self.oldest..self.next;
        let numbers = found.iter().map(|(header, ..)| header.number);
        if !numbers.filter(|number| in_use.contains(number)).eq(in_use.clone()) {
            return Err(Fault::damaged("some of its commits are missing"));
        }

        self.free = (0..self.top).collect();
        let (mut slots, mut bytes) = (Vec::new(), Vec::new());
        for (header, slot, value) in found {
            if header.number >= self.next {
                // Part of a commit that was cut short. Its number will be given out again.
                self.db.remove(slot.to_be_bytes())?;
                self.count_write()?;
            } else if header.number >= self.oldest {
                self.free.remove(&slot);
                slots.push(slot);
                bytes.extend_from_slice(&value[Header::BYTES..]);
                if header.ends != Ends::Nothing {
                    replay(slots.drain(..).collect(), &bytes)?;
                    bytes.clear();
                }
            }
        }
        Ok(())
    }

    pub fn read(&self, slots: &[u32]) -> Result<Vec<u8>, Fault> {
        let mut record = Vec::with_capacity(slots.len() * CHUNK_BYTES);
        for slot in slots {
            let value = self.db.get(slot.to_be_bytes())?.ok_or_else(malformed)?;
            record.extend_from_slice(value.get(Header::BYTES..).ok_or_else(malformed)?);
        }
        Ok(record)
    }

    /// Writes a record that is not the last of its commit.
    pub fn write(&mut self, record: &[u8]) -> Result<Slots, Fault> {
        self.put(record, Ends::Record)
    }

    /// Gives up the oldest record, as part of the commit being written.
    pub fn release(&mut self, slots: Slots) {
        self.oldest += slots.len() as u64;
        self.released.extend(slots);
    }

    /// Writes the last record of a commit, which is not empty, and makes the commit durable.
    pub fn commit(&mut self, record: &[u8]) -> Result<Slots, Fault> {
        self.shrink()?;
        let slots = self.put(record, Ends::Commit)?;
        self.sync()?;
        self.free.extend(self.released.drain(..));
        Ok(slots)
    }

    fn put(&mut self, record: &[u8], ends: Ends) -> Result<Slots, Fault> {
        let pieces = record.chunks(CHUNK_BYTES);
        let mut slots = Vec::with_capacity(pieces.len());
        for (left, piece) in (0..pieces.len()).rev().zip(pieces) {
            let ends = if left == 0 { ends } else { Ends::Nothing };
            let slot = self.free.pop_first().unwrap_or(self.top);
            self.top = self.top.max(slot + 1);
            let header = Header { number: self.next, oldest: self.oldest, ends };
            self.count_write()?;
            self.db.insert(slot.to_be_bytes(), header.before(piece))?;
            self.next += 1;
            slots.push(slot);
        }
        Ok(slots.into())
    }

    /// Removes spare slots from the top, so that a store that was once large gets small.
    fn shrink(&mut self) -> Result<(), Fault> {
        let spare = SPARE_SLOTS + (self.next - self.oldest) as usize / 8;
        for _ in 0..self.free.len().saturating_sub(spare) {
            if !self.free.remove(&(self.top - 1)) {
                break;
            }
            self.top -= 1;
            self.count_write()?;
            self.db.remove(self.top.to_be_bytes())?;
        }
        Ok(())
    }

    fn count_write(&mut self) -> Result<(), Fault> {
        if self.unsynced == CHUNKS_PER_SYNC {
            self.sync()?;
        }
        self.unsynced += 1;
        Ok(())
    }

    fn sync(&mut self) -> Result<(), Fault> {
        self.db.sync()?;
        self.unsynced = 0;
        Ok(())
    }
}

/// What comes before the bytes of a chunk.
struct Header {
    number: u64,
    /// The number of the oldest chunk that is in use once this one's commit is made.
    oldest: u64,
    ends: Ends,
}

#[derive(Clone, Copy, PartialEq)]
enum Ends {
    Nothing = 0,
    Record = 1,
    Commit = 2,
}

impl Header {
    const BYTES: usize = 17;

    fn before(&self, piece: &[u8]) -> IVec {
        let (number, oldest) = (self.number.to_le_bytes(), self.oldest.to_le_bytes());
        [&number[..], &oldest, &[self.ends as u8], piece].concat().into()
    }

    fn of(chunk: &[u8]) -> Result<Self, Fault> {
        let (number, rest) = chunk.split_first_chunk().ok_or_else(malformed)?;
        let (oldest, rest) = rest.split_first_chunk().ok_or_else(malformed)?;
        let ends = match rest.first() {
            Some(0) => Ends::Nothing,
            Some(1) => Ends::Record,
            Some(2) => Ends::Commit,
            _ => return Err(malformed()),
        };
        Ok(Self { number: u64::from_le_bytes(*number), oldest: u64::from_le_bytes(*oldest), ends })
    }
}

fn malformed() -> Fault {
    Fault::damaged("a chunk is malformed")
}
