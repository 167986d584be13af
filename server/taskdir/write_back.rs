//! Bringing a task's file up to date, by editing only the lines concerned.

use std::fs::File;
use std::io::{self, ErrorKind, Write};
use std::os::unix::fs::{MetadataExt, fchown};
use std::path::Path;

use super::disk::{self, Contents, Stamp};
use super::document::{BYTE_ORDER_MARK, Document, Field, decode};
use super::{Fault, task};
use crate::server::core::tasks::{Edit, State, WriteBack};

const WAIT_FIELDS: [&str; 5] = ["wait", "waiting_for", "waiting_since", "wait_kind", "gate"];

/// Makes the edit atomically, and blocks until it is on disk. Returns false, and touches
/// nothing, if the file has changed since the edit was decided on.
pub fn write_back(edit: &WriteBack) -> io::Result<bool> {
    // A link stays a link: it is the file behind it that is replaced.
    let path = match Path::new(&edit.path).canonicalize() {
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(false),
        path => path?,
    };
    let old = match disk::read(&path) {
        Ok(Some(old)) if old.fingerprint == edit.fingerprint => old,
        Err(error) if error.kind() != ErrorKind::FileTooLarge => return Err(error),
        _ => return Ok(false),
    };
    let new = edited(&old.bytes, edit.edit).map_err(|fault| {
        io::Error::new(
            ErrorKind::InvalidData,
            format!("{} was left as it is: {}", edit.path, fault.cause),
        )
    })?;
    if new.as_bytes() == old.bytes { Ok(true) } else { replace(&path, &old, &new) }
}

fn edited(bytes: &[u8], edit: Edit) -> Result<String, Fault> {
    let text = decode(bytes)?;
    let before = parse(&text)?;
    let was = task::state(&before)?;
    let (state, dropped): (State, &[&str]) = match (edit, was) {
        (Edit::Finished, _) => (State::Done, &[]),
        (Edit::Released, State::Waiting) => (State::Todo, &WAIT_FIELDS),
        (Edit::Released, other) => (other, &WAIT_FIELDS),
    };

    let original = String::from_utf8_lossy(bytes);
    let mut lines = Lines::of(&original);
    for field in &before.fields {
        if dropped.contains(&field.name.as_str()) {
            lines.remove(field);
        } else if field.name == "state" && state != was {
            lines.set(field, state);
        }
    }
    if state != was && before.get("state").is_none() {
        lines.add_state(&before, state);
    }
    let new = lines.join();

    let is_kept = |field: &&Field| field.name != "state" && !dropped.contains(&field.name.as_str());
    let reads_as_intended = |after: Document| {
        let kept_before = before.fields.iter().filter(is_kept).map(|it| (&it.name, &it.value));
        let left = after.fields.iter().filter(|field| field.name != "state");
        kept_before.eq(left.map(|it| (&it.name, &it.value)))
            && task::state(&after).is_ok_and(|now| now == state)
            && after.body == before.body
    };
    if !parse(&decode(new.as_bytes())?).is_ok_and(reads_as_intended) {
        return Err(Fault::new("its YAML cannot be edited line by line without changing more"));
    }
    Ok(new)
}

fn parse(text: &str) -> Result<Document<'_>, Fault> {
    Document::parse(text)?.ok_or_else(|| Fault::new("it has no front matter"))
}

/// A file's lines with their own endings, each at the index of its number.
/// Before the first comes the byte-order mark, if there is one.
struct Lines(Vec<String>);

impl Lines {
    fn of(text: &str) -> Self {
        let mut rest = text.trim_start_matches(BYTE_ORDER_MARK);
        let mut lines = vec![text[..text.len() - rest.len()].to_owned()];
        while !rest.is_empty() {
            let end = match rest.find(['\r', '\n']) {
                Some(at) if rest[at..].starts_with("\r\n") => at + 2,
                Some(at) => at + 1,
                None => rest.len(),
            };
            lines.push(rest[..end].to_owned());
            rest = &rest[end..];
        }
        Self(lines)
    }

    fn join(self) -> String {
        self.0.concat()
    }

    /// Blank lines after the field stay, and so do comments that are not indented under it.
    fn remove(&mut self, field: &Field) {
        let depth = indent(&self.0[field.lines.start]).len();
        let mut within = false;
        for line in self.0[field.lines.clone()].iter_mut().rev() {
            let is_comment = line.trim_start().starts_with('#') && indent(line).len() <= depth;
            within |= !is_comment && !line.trim().is_empty();
            if within && !is_comment {
                line.clear();
            }
        }
    }

    /// Keeps the line's spacing, quotes and comment where the old state stands on it.
    fn set(&mut self, field: &Field, state: State) {
        let (first, old) = (field.lines.start, field.value.word());
        let line = self.0[first].clone();
        let (key, value) = line.split_once(':').unwrap_or((&line, ""));
        let uncommented = value.split('#').next().unwrap_or_default();
        self.0[first] = if !old.is_empty() && uncommented.contains(&old) {
            format!("{key}:{}", value.replacen(&old, &state.to_string(), 1))
        } else {
            self.remove(field);
            let comment = value[uncommented.len()..].trim_end();
            let gap = if comment.is_empty() { "" } else { " " };
            format!("{key}: {state}{gap}{comment}{}", ending(&line))
        };
    }

    fn add_state(&mut self, document: &Document, state: State) {
        let at = document.fields.first().map_or(document.closing_line, |field| field.lines.start);
        let line = format!("{}state: {state}{}", indent(&self.0[at]), ending(&self.0[at - 1]));
        self.0[at - 1].push_str(&line);
    }
}

fn indent(line: &str) -> &str {
    &line[..line.len() - line.trim_start_matches(' ').len()]
}

fn ending(line: &str) -> &str {
    &line[line.trim_end_matches(['\r', '\n']).len()..]
}

fn replace(path: &Path, old: &Contents, new: &str) -> io::Result<bool> {
    let dir = path.parent().expect("a file's absolute path has a parent");
    let mut copy =
        tempfile::Builder::new().prefix(".fleetcoord-").suffix(".tmp").tempfile_in(dir)?;
    copy.write_all(new.as_bytes())?;
    let (file, was) = (copy.as_file(), &old.metadata);
    // Only root can give a file away. Others replace it with their own, as an editor would.
    let _ = fchown(file, Some(was.uid()), Some(was.gid())).or(fchown(file, None, Some(was.gid())));
    file.set_permissions(was.permissions())?;
    file.sync_all()?;

    // The sync can take long, so look again at the last moment.
    let unchanged = disk::read(path)?.is_some_and(|now| now.fingerprint == old.fingerprint)
        && Stamp::at(path) == Some(Stamp::of(was));
    if unchanged {
        copy.persist(path)?;
        File::open(dir)?.sync_all()?;
    }
    Ok(unchanged)
}
