//! A record is a run of entries. An entry is the length of a key, the length of a value, the key
//! and the value. The lengths are 32-bit and little-endian.

use std::ops::Range;

use super::Fault;
use crate::server::core::rows::Change;

/// The length of the value in an entry that deletes its row.
const DELETED: u32 = u32::MAX;

pub struct Entry<'a> {
    pub key: &'a str,
    pub value: Option<&'a [u8]>,
    /// Where it lies in its record.
    pub span: Range<u32>,
}

/// The bytes of the entry for a change.
pub fn size(Change { key, value }: &Change) -> usize {
    2 * size_of::<u32>() + key.len() + value.as_ref().map_or(0, String::len)
}

/// Adds an entry to `record`, and tells where it lies.
pub fn push(record: &mut Vec<u8>, key: &str, value: Option<&[u8]>) -> Range<u32> {
    let length = |bytes: &[u8]| u32::try_from(bytes.len()).expect("a row is far below 4 GiB");
    let start = length(record);
    record.extend(length(key.as_bytes()).to_le_bytes());
    record.extend(value.map_or(DELETED, length).to_le_bytes());
    record.extend_from_slice(key.as_bytes());
    record.extend_from_slice(value.unwrap_or_default());
    start..length(record)
}

pub fn entries(record: &[u8]) -> Result<Vec<Entry<'_>>, Fault> {
    let mut entries = Vec::new();
    let mut start = 0;
    while start < record.len() {
        let entry = entry_at(record, start).ok_or_else(malformed)?;
        start = entry.span.end as usize;
        entries.push(entry);
    }
    Ok(entries)
}

pub fn malformed() -> Fault {
    Fault::damaged("a record is malformed")
}

fn entry_at(record: &[u8], start: usize) -> Option<Entry<'_>> {
    let (key_length, rest) = record[start..].split_first_chunk()?;
    let (value_length, mut rest) = rest.split_first_chunk()?;
    let key = rest.split_off(..u32::from_le_bytes(*key_length) as usize)?;
    let value = match u32::from_le_bytes(*value_length) {
        DELETED => None,
        length => Some(rest.split_off(..length as usize)?),
    };
    let span = start.try_into().ok()?..(record.len() - rest.len()).try_into().ok()?;
    Some(Entry { key: str::from_utf8(key).ok()?, value, span })
}
