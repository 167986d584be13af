//! The backup file: JSON Lines that depend on neither store. `docs/storage.md` specifies it.
//!
//! ```text
//! {"fleetcoord":"backup","format":2}
//! {"key":"table/name","value":{"any":"JSON"}}
//! {"rows":1,"sha256":"of the lines above"}
//! ```

use std::borrow::Cow;
use std::io::{self, BufRead, BufReader, BufWriter, Read, Write};

use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use sha2::{Digest, Sha256};

use crate::server::core::rows::{FORMAT, Row};

/// How much of a file is read before it is known to be a backup.
const HEADER_BYTES: u64 = 4096;
const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();

#[derive(Serialize, Deserialize)]
struct Header {
    fleetcoord: Kind,
    format: u32,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Kind {
    Backup,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct RowLine<'a> {
    key: Cow<'a, str>,
    #[serde(borrow)]
    value: &'a RawValue,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Trailer {
    rows: usize,
    sha256: String,
}

#[derive(Debug, thiserror::Error)]
pub enum BackupError {
    #[error("line 1: this is not a fleetcoord backup; `fleetcoord backup FILE` makes one")]
    NotABackup,

    #[error(
        "line 1: the backup has format {0}, and this fleetcoord reads up to format {FORMAT}; \
         upgrade fleetcoord"
    )]
    Newer(u32),

    #[error("line {line}: {damage}; use another copy of the backup")]
    Damaged { line: usize, damage: Damage },

    #[error("the row {0:?} cannot be backed up: it is out of order, or not one line of JSON")]
    Unwritable(String),

    #[error(transparent)]
    Io(#[from] io::Error),
}

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum Damage {
    #[error("the file is cut short")]
    Truncated,
    #[error("this is neither a row nor the trailer")]
    Malformed,
    #[error("this key is repeated or out of order")]
    Disordered,
    #[error("the trailer counts {stated} rows, but there are {found}")]
    Miscounted { stated: usize, found: usize },
    #[error("the lines above do not match this checksum, so one was altered")]
    Altered,
    #[error("there is more after the trailer")]
    Overlong,
}

/// Writes a backup of `rows`, which are in key order as a store loads them.
pub fn write(rows: &[Row], file: impl Write) -> Result<(), BackupError> {
    if let Some([_, row]) = rows.array_windows().find(|[a, b]| a.key >= b.key) {
        return Err(BackupError::Unwritable(row.key.clone()));
    }
    let mut file = BufWriter::new(file);
    let mut checksum = Sha256::new();
    let header = Header { fleetcoord: Kind::Backup, format: FORMAT };
    checksum.update(write_line(&mut file, &header)?);
    for Row { key, value } in rows {
        let value = one_line_of_json(value).ok_or_else(|| BackupError::Unwritable(key.clone()))?;
        checksum.update(write_line(&mut file, &RowLine { key: key.into(), value })?);
    }
    write_line(&mut file, &Trailer { rows: rows.len(), sha256: hex(checksum) })?;
    Ok(file.flush()?)
}

/// A value as the file holds it, if it can.
pub fn one_line_of_json(value: &str) -> Option<&RawValue> {
    let raw = serde_json::from_str::<&RawValue>(value).ok();
    raw.filter(|raw| raw.get() == value && !value.contains('\n'))
}

fn write_line(file: &mut impl Write, content: &impl Serialize) -> io::Result<Vec<u8>> {
    let mut line = serde_json::to_vec(content)?;
    line.push(b'\n');
    file.write_all(&line)?;
    Ok(line)
}

/// The rows of a backup, in key order, once the whole file has proved sound.
pub fn read(file: impl Read) -> Result<Vec<Row>, BackupError> {
    let mut file = BufReader::new(file);
    let mut checksum = Sha256::new();
    read_header(&mut file, &mut checksum)?;

    let mut rows: Vec<Row> = Vec::new();
    let mut text = Vec::new();
    let trailer = loop {
        let damaged = |damage| BackupError::Damaged { line: rows.len() + 2, damage };
        text.clear();
        file.read_until(b'\n', &mut text)?;
        let Ok(RowLine { key, value }) = serde_json::from_slice(&text) else {
            let damage = if text.ends_with(b"\n") { Damage::Malformed } else { Damage::Truncated };
            break serde_json::from_slice::<Trailer>(&text).map_err(|_| damaged(damage))?;
        };
        if rows.last().is_some_and(|last| *last.key >= *key) {
            return Err(damaged(Damage::Disordered));
        }
        add_line(&mut checksum, &text);
        rows.push(Row { key: key.into(), value: value.get().into() });
    };

    let damaged = |line, damage| Err(BackupError::Damaged { line, damage });
    let line = rows.len() + 2;
    if trailer.rows != rows.len() {
        return damaged(line, Damage::Miscounted { stated: trailer.rows, found: rows.len() });
    }
    if trailer.sha256 != hex(checksum) {
        return damaged(line, Damage::Altered);
    }
    for (line, text) in (line + 1..).zip(file.split(b'\n')) {
        if !text?.trim_ascii().is_empty() {
            return damaged(line, Damage::Overlong);
        }
    }
    Ok(rows)
}

fn read_header(file: &mut impl BufRead, checksum: &mut Sha256) -> Result<(), BackupError> {
    let mut text = Vec::new();
    file.take(HEADER_BYTES).read_until(b'\n', &mut text)?;
    let text = text.strip_prefix(BYTE_ORDER_MARK).unwrap_or(&text);
    add_line(checksum, text);
    match serde_json::from_slice(text) {
        Ok(Header { format, .. }) if format > FORMAT => Err(BackupError::Newer(format)),
        Ok(_) => Ok(()),
        Err(_) => Err(BackupError::NotABackup),
    }
}

/// Counts a line as ending in LF, so that a copy whose endings became CRLF is still sound.
fn add_line(checksum: &mut Sha256, text: &[u8]) {
    checksum.update(text.trim_ascii_end());
    checksum.update(b"\n");
}

fn hex(checksum: Sha256) -> String {
    checksum.finalize().iter().map(|byte| format!("{byte:02x}")).collect()
}
