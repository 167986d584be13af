//! The files that are known, and what the core was last told about each id.

use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::num::NonZero;
use std::path::{Path, PathBuf};
use std::thread;
use std::time::{Duration, Instant};

use jiff::Timestamp;
use jiff::tz::TimeZone;

use super::disk::{self, Contents, Stamp};
use super::document::{Document, decode};
use super::layout::Place;
use super::{Fault, idea, task, text};
use crate::server::core::limits;
use crate::server::core::names::TaskId;
use crate::server::core::tasks::{BrokenFile, FileChange, State, Task};

/// How long a file may be missing before that is believed. Editors and git delete, then create.
pub const GRACE: Duration = Duration::from_millis(500);
/// Fewer files than this are not worth another thread.
const FILES_PER_THREAD: usize = 512;

/// Tasks and ideas have ids of their own.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
struct Name {
    is_idea: bool,
    id: TaskId,
}

pub struct Index {
    zone: TimeZone,
    entries: BTreeMap<Name, Entry>,
    /// The names to read again.
    stale: BTreeSet<Name>,
    /// Symbolic links. No event tells of a change to what they point at.
    links: BTreeMap<PathBuf, Name>,
    /// When a file went missing that no sweep has yet settled.
    pub missing_since: Option<Instant>,
}

#[derive(Default)]
struct Entry {
    /// Every file with this id, the one that wins first.
    files: Vec<Source>,
    told: Option<Told>,
    /// Since when the file that the core was told of has been missing.
    missing_since: Option<Instant>,
}

struct Source {
    place: Place,
    path: PathBuf,
    /// `None` until a reading can be trusted to be the last.
    stamp: Option<Stamp>,
}

#[derive(PartialEq)]
struct Told {
    path: PathBuf,
    /// The file's fingerprint, or why it could not be read.
    version: Result<u64, String>,
}

/// There are more ids than [`limits::TASKS`].
pub struct Full;

impl Index {
    pub fn new(zone: TimeZone) -> Self {
        let (entries, stale, links) = Default::default();
        Self { zone, entries, stale, links, missing_since: None }
    }

    /// Notes a file that was listed or that an event named. Only a `changed` one is read again.
    pub fn note(&mut self, file: Found, changed: bool) -> Result<(), Full> {
        let Found { place, id, path, is_link } = file;
        let name = Name { is_idea: place == Place::Ideas, id };
        if self.entries.len() >= limits::TASKS && !self.entries.contains_key(&name) {
            return Err(Full);
        }
        if is_link {
            self.links.insert(path.clone(), name.clone());
        }
        let files = &mut self.entries.entry(name.clone()).or_default().files;
        let order = (place, path.as_os_str());
        match files.binary_search_by(|file| (file.place, file.path.as_os_str()).cmp(&order)) {
            Ok(_) if !changed => return Ok(()),
            Ok(_) => {}
            Err(at) => {
                files.reserve_exact(1);
                files.insert(at, Source { place, path, stamp: None });
            }
        }
        self.stale.insert(name);
        Ok(())
    }

    /// Notes every file whose metadata has changed.
    pub fn check_all(&mut self) {
        let changed = self.entries.iter().filter(|(_, entry)| entry.may_have_changed());
        self.stale.extend(changed.map(|(name, _)| name.clone()));
        self.missing_since = None;
    }

    pub fn check_links(&mut self) {
        self.links.retain(|path, _| path.is_symlink());
        let changed = |name: &&Name| self.entries.get(name).is_some_and(Entry::may_have_changed);
        self.stale.extend(self.links.values().filter(changed).cloned());
    }

    /// Reads what was noted. `listed` is when a listing of every directory began, if one has
    /// just been made: only that shows that a missing file has not merely moved.
    pub fn refresh(&mut self, listed: Option<Instant>) -> Vec<FileChange> {
        let stale = std::mem::take(&mut self.stale).into_iter();
        let mut entries: Vec<_> =
            stale.filter_map(|name| self.entries.remove_entry(&name)).collect();
        let changes =
            in_parallel(&mut entries, |(name, entry)| entry.refresh(name, listed, &self.zone));
        let missing = entries.iter().filter_map(|(_, entry)| entry.missing_since);
        self.missing_since = missing.chain(self.missing_since).min();
        entries.retain(|(_, entry)| entry.told.is_some() || !entry.files.is_empty());
        self.entries.extend(entries);
        changes
    }

    /// While the directory cannot be listed, nothing is known to be missing from it.
    pub fn doubt_absences(&mut self) {
        self.missing_since = None;
        self.entries.values_mut().for_each(|entry| entry.missing_since = None);
    }

    /// Marks the tasks in `dir` as broken, which stops them being granted and forgets nothing.
    pub fn withdraw(&mut self, dir: &Path, cause: &str) -> Vec<FileChange> {
        let version = Err(cause.to_owned());
        let withdrawn = self.entries.iter_mut().filter_map(|(name, entry)| {
            let told = entry.told.as_mut()?;
            if told.path.parent() != Some(dir) || told.version == version {
                return None;
            }
            told.version = version.clone();
            entry.files.iter_mut().for_each(|file| file.stamp = None);
            Some(FileChange::BrokenTask(broken(&name.id, &told.path, Fault::new(cause))))
        });
        withdrawn.collect()
    }
}

pub struct Found {
    pub place: Place,
    pub id: TaskId,
    pub path: PathBuf,
    pub is_link: bool,
}

impl Entry {
    fn may_have_changed(&self) -> bool {
        let changed = |file: &Source| file.stamp.is_none() || file.stamp != Stamp::at(&file.path);
        self.has_lost_its_file() || self.files.iter().any(changed)
    }

    fn has_lost_its_file(&self) -> bool {
        self.told.as_ref().is_some_and(|told| self.files.iter().all(|file| file.path != told.path))
    }

    fn refresh(
        &mut self,
        name: &Name,
        listed: Option<Instant>,
        zone: &TimeZone,
    ) -> Option<FileChange> {
        // The winning file, and what to tell of it unless that has been told.
        let mut winner: Option<(Told, Option<FileChange>)> = None;
        self.files.retain_mut(|file| {
            let Some(contents) = disk::read(&file.path).transpose() else { return false };
            file.stamp = contents.as_ref().ok().and_then(|it| Stamp::of(&it.metadata).settled());
            if winner.is_none() {
                let version = contents.as_ref().map(|it| it.fingerprint).map_err(|e| e.to_string());
                let now = Told { path: file.path.clone(), version };
                winner = if self.told.as_ref() == Some(&now) {
                    Some((now, None))
                } else {
                    interpret(&name.id, file, &contents, zone).map(|change| (now, Some(change)))
                };
            }
            true
        });

        if self.has_lost_its_file() {
            let since = *self.missing_since.get_or_insert_with(Instant::now);
            if listed.is_none_or(|listed| listed < since + GRACE) {
                return None;
            }
        }
        self.missing_since = None;
        match winner {
            Some((told, change)) => {
                self.told = Some(told);
                change
            }
            None if name.is_idea => {
                self.told.take().map(|_| FileChange::IdeaRemoved(name.id.clone()))
            }
            None => self.told.take().map(|_| FileChange::TaskRemoved(name.id.clone())),
        }
    }
}

/// What a file says, or `None` if it is neither a task nor an idea.
fn interpret(
    id: &TaskId,
    file: &Source,
    contents: &io::Result<Contents>,
    zone: &TimeZone,
) -> Option<FileChange> {
    let path = file.path.to_string_lossy();
    let blank = || match contents {
        Ok(contents) => Task::blank(id, &path, contents.fingerprint, contents.modified()),
        Err(_) => Task::blank(id, &path, 0, Timestamp::UNIX_EPOCH),
    };
    let archived = |task| FileChange::Task(Box::new(Task { archived: true, ..task }));
    let read = || {
        let contents = (contents.as_ref())
            .map_err(|error| Fault::new(format!("cannot read the file: {error}")))?;
        let text = decode(&contents.bytes)?;
        let Some(document) = Document::parse(&text)? else { return Ok(None) };
        if file.path.file_stem().is_none_or(|stem| stem != &**id) {
            return Err(Fault::new("its name is not UTF-8 or has control characters; rename it"));
        }
        Ok(Some(match file.place {
            Place::Live => FileChange::Task(Box::new(task::read(blank(), &document, zone)?)),
            // An archived task is never offered, so the rest of it would only take memory.
            Place::Archive => archived(Task {
                title: document.title(id),
                state: task::state(&document)?,
                ..blank()
            }),
            Place::Ideas => FileChange::Idea(idea::read(id, &path, &document)?),
        }))
    };
    read().unwrap_or_else(|fault| {
        Some(match file.place {
            Place::Live => FileChange::BrokenTask(broken(id, &file.path, fault)),
            // Where it lies already says all that matters.
            Place::Archive => archived(Task { state: State::Done, ..blank() }),
            Place::Ideas => FileChange::BrokenIdea(broken(id, &file.path, fault)),
        })
    })
}

fn broken(id: &TaskId, path: &Path, fault: Fault) -> BrokenFile {
    BrokenFile {
        id: id.clone(),
        path: path.to_string_lossy().replace(char::is_control, "\u{fffd}"),
        line: fault.line.and_then(|line| line.try_into().ok()),
        cause: text::one_line(&fault.cause),
    }
}

/// `filter_map` in order, on as many cores as the work is worth.
fn in_parallel<T: Send, R: Send>(
    items: &mut [T],
    map: impl Fn(&mut T) -> Option<R> + Sync,
) -> Vec<R> {
    let map_all = |items: &mut [T]| items.iter_mut().filter_map(&map).collect::<Vec<R>>();
    if items.len() <= FILES_PER_THREAD {
        return map_all(items);
    }
    let cores = thread::available_parallelism().map_or(1, NonZero::get);
    let share = items.len().div_ceil(cores).max(FILES_PER_THREAD);
    thread::scope(|scope| {
        let threads: Vec<_> =
            items.chunks_mut(share).map(|part| scope.spawn(|| map_all(part))).collect();
        threads
            .into_iter()
            .flat_map(|thread| thread.join().expect("reading never panics"))
            .collect()
    })
}
