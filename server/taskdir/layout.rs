//! Where a workspace keeps what, and which files count.

use std::io;
use std::path::{Path, PathBuf};

use crate::server::core::limits;
use crate::server::core::names::TaskId;

/// Where a file lies. Of two files with one id, the one in the earlier place wins.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Place {
    Live,
    Archive,
    Ideas,
}

pub struct Layout {
    pub tasks: PathBuf,
    pub archive: PathBuf,
    pub ideas: PathBuf,
}

impl Layout {
    pub fn new(dir: &Path) -> io::Result<Self> {
        let dir = std::path::absolute(dir)?;
        // `dir` may be a link that is later pointed elsewhere, so only its parent is resolved.
        let tasks = match dir.parent().zip(dir.file_name()) {
            Some((parent, name)) => parent.canonicalize()?.join(name),
            None => dir.canonicalize()?,
        };
        if tasks.to_str().is_none() {
            return Err(io::Error::other("its path is not UTF-8"));
        }
        Ok(Self { archive: tasks.join("archive"), ideas: tasks.with_file_name("ideas"), tasks })
    }

    /// What the files in `dir` are, if they are anything.
    pub fn place_of(&self, dir: &Path) -> Option<Place> {
        if dir == self.tasks {
            Some(Place::Live)
        } else if dir == self.ideas {
            Some(Place::Ideas)
        } else {
            let below = dir.strip_prefix(&self.archive).ok()?;
            let hidden = below.iter().any(|name| name.as_encoded_bytes().starts_with(b"."));
            (!hidden).then_some(Place::Archive)
        }
    }
}

/// The id of the task or idea at `path`, unless files of that name are something else.
/// A name that no id can hold gets a likeness, under which the file is listed as broken.
pub fn id_of(path: &Path) -> Option<TaskId> {
    let name = path.file_name()?.to_string_lossy();
    let stem = name.strip_suffix(".md")?;
    if name.starts_with(['.', '~']) || stem.eq_ignore_ascii_case("readme") || is_merge_copy(stem) {
        return None;
    }
    let id = stem.replace(char::is_control, "\u{fffd}");
    id[..id.floor_char_boundary(limits::TASK_ID_BYTES)].parse().ok()
}

/// The copies that `git mergetool` and Syncthing leave beside a file, which would double a task.
fn is_merge_copy(stem: &str) -> bool {
    let numbered = stem.trim_end_matches(|c: char| c.is_ascii_digit());
    let by_git =
        ["_BACKUP_", "_BASE_", "_LOCAL_", "_REMOTE_"].iter().any(|s| numbered.ends_with(s));
    by_git || stem.contains(".sync-conflict-")
}
