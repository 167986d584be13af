//! The thread that follows the directories: events for speed, sweeps for certainty.

use std::collections::{BTreeMap, BTreeSet};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Condvar, Mutex, MutexGuard};
use std::time::{Duration, Instant};
use std::{fs, io, mem, thread};

use jiff::tz::TimeZone;
use notify::{Config, Event, EventKindMask, RecommendedWatcher, RecursiveMode, Watcher};
use tokio::sync::mpsc::Sender;

use super::index::{Found, Full, GRACE, Index};
use super::layout::{self, Layout, Place};
use crate::server::core::limits;
use crate::server::core::tasks::FileChange;

/// After an event, the time for the rest of a save to arrive.
const SETTLE: Duration = Duration::from_millis(50);
/// How often links and the directories themselves are looked at, and the least between sweeps.
const TICK: Duration = Duration::from_secs(1);
/// Sweeps take this small a share of the time, or ten times that where watching has failed.
const SWEEP_SHARE: u32 = 200;
const LONGEST_BETWEEN_SWEEPS: Duration = Duration::from_secs(30);
/// How long the task directory may be unreadable before its tasks are withdrawn.
const OUTAGE: Duration = Duration::from_secs(10);
/// Past this many waiting paths, a sweep is cheaper than remembering them.
const WAITING_PATHS: usize = 16_384;

/// Where the watcher leaves what it has seen.
#[derive(Default)]
pub struct Inbox {
    mail: Mutex<Mail>,
    arrived: Condvar,
}

#[derive(Default)]
struct Mail {
    paths: BTreeSet<PathBuf>,
    lost_events: bool,
    closed: bool,
}

impl Mail {
    fn is_empty(&self) -> bool {
        self.paths.is_empty() && !self.lost_events && !self.closed
    }
}

impl Inbox {
    pub fn close(&self) {
        self.mail().closed = true;
        self.arrived.notify_one();
    }

    fn mail(&self) -> MutexGuard<'_, Mail> {
        self.mail.lock().expect("nothing panics while holding it")
    }

    fn post(&self, event: notify::Result<Event>) {
        let mut mail = self.mail();
        match event {
            Ok(event) if !event.need_rescan() && mail.paths.len() < WAITING_PATHS => {
                mail.paths.extend(event.paths);
            }
            _ => mail.lost_events = true,
        }
        self.arrived.notify_one();
    }

    /// What has arrived by `deadline`.
    fn collect(&self, deadline: Instant) -> Mail {
        let patience = deadline.saturating_duration_since(Instant::now());
        drop(self.arrived.wait_timeout_while(self.mail(), patience, |mail| mail.is_empty()));
        if self.mail().is_empty() {
            return Mail::default();
        }
        thread::sleep(SETTLE);
        mem::take(&mut self.mail())
    }
}

/// A directory's device and inode, which change when it is replaced.
type Identity = (u64, u64);

fn identity(dir: &Path) -> Option<Identity> {
    fs::metadata(dir).ok().filter(fs::Metadata::is_dir).map(|dir| (dir.dev(), dir.ino()))
}

pub struct Follower {
    layout: Layout,
    index: Index,
    inbox: Arc<Inbox>,
    watcher: notify::Result<RecommendedWatcher>,
    /// The directories found by the last sweep. One without an identity is to be watched afresh.
    dirs: BTreeMap<PathBuf, Option<Identity>>,
    /// Some directory could not be watched.
    deaf: bool,
    next_sweep: Instant,
    unreadable_since: Option<Instant>,
    /// What has been logged, so that a lasting trouble is not logged at every sweep.
    complaints: BTreeSet<String>,
}

impl Follower {
    pub fn start(
        layout: Layout,
        zone: TimeZone,
        inbox: Arc<Inbox>,
    ) -> io::Result<(Self, Vec<FileChange>)> {
        // Without access events, reading a file does not announce it again.
        let config = Config::default().with_event_kinds(EventKindMask::CORE);
        let mailbox = inbox.clone();
        let mut follower = Self {
            layout,
            index: Index::new(zone),
            inbox,
            watcher: RecommendedWatcher::new(move |event| mailbox.post(event), config),
            dirs: BTreeMap::new(),
            deaf: false,
            next_sweep: Instant::now() + TICK,
            unreadable_since: None,
            complaints: BTreeSet::new(),
        };
        follower.list_all()?.map_err(|Full| io::Error::other(too_many()))?;
        let loaded = follower.index.refresh(None);
        Ok((follower, loaded))
    }

    pub fn run(mut self, batches: &Sender<Vec<FileChange>>) {
        let mut next_tick = Instant::now() + TICK;
        loop {
            let mail = self.inbox.collect(next_tick.min(self.sweep_due()));
            if mail.closed {
                return;
            }
            self.note_events(mail);
            if next_tick <= Instant::now() {
                self.look_where_no_event_tells();
                next_tick = Instant::now() + TICK;
            }
            let changes =
                if self.sweep_due() <= Instant::now() { self.sweep() } else { self.refresh() };
            if !changes.is_empty() && batches.blocking_send(changes).is_err() {
                return;
            }
        }
    }

    fn sweep_due(&self) -> Instant {
        // A little late, so that files which went missing together are settled together.
        let to_settle = self.index.missing_since.map(|since| since + GRACE + SETTLE * 4);
        to_settle.map_or(self.next_sweep, |due| due.min(self.next_sweep))
    }

    fn sweep_soon(&mut self) {
        self.next_sweep = Instant::now();
    }

    fn refresh(&mut self) -> Vec<FileChange> {
        if self.unreadable_since.is_some() { Vec::new() } else { self.index.refresh(None) }
    }

    fn note_events(&mut self, mail: Mail) {
        if mail.lost_events {
            self.dirs.values_mut().for_each(|identity| *identity = None);
            self.sweep_soon();
        }
        for path in mail.paths {
            if let Some(identity) = self.dirs.get_mut(&path) {
                // Its watch may have ended, and a new directory can get the same inode.
                *identity = None;
                self.sweep_soon();
            } else if self.layout.place_of(&path).is_some() && path.is_dir() {
                self.sweep_soon();
            } else if let Some(place) = path.parent().and_then(|dir| self.layout.place_of(dir))
                && let Some(id) = layout::id_of(&path)
                && let is_link = path.is_symlink()
                && let Err(Full) = self.index.note(Found { place, id, path, is_link }, true)
            {
                self.complain(too_many());
            }
        }
    }

    fn look_where_no_event_tells(&mut self) {
        self.index.check_links();
        let Layout { tasks, archive, ideas } = &self.layout;
        let replaced = |dir: &PathBuf| identity(dir) != self.dirs.get(dir).copied().flatten();
        if [tasks, archive, ideas].into_iter().any(replaced) {
            self.sweep_soon();
        }
    }

    fn sweep(&mut self) -> Vec<FileChange> {
        let began = Instant::now();
        match self.list_all() {
            Ok(Ok(())) => {}
            Ok(Err(Full)) => self.complain(too_many()),
            Err(error) => return self.endure(&error),
        }
        if self.unreadable_since.take().is_some() {
            self.complaints.clear();
            tracing::info!("{} can be read again", self.layout.tasks.display());
        }
        self.index.check_all();
        let share = if self.deaf { SWEEP_SHARE / 10 } else { SWEEP_SHARE };
        self.next_sweep =
            Instant::now() + (began.elapsed() * share).clamp(TICK, LONGEST_BETWEEN_SWEEPS);
        self.index.refresh(Some(began))
    }

    /// The task directory cannot be listed. That says nothing about its tasks, at first.
    fn endure(&mut self, error: &io::Error) -> Vec<FileChange> {
        let cause = format!("cannot read the task directory: {error}");
        self.complain(format!("{}: {cause}", self.layout.tasks.display()));
        self.index.doubt_absences();
        self.next_sweep = Instant::now() + GRACE;
        if self.unreadable_since.get_or_insert_with(Instant::now).elapsed() < OUTAGE {
            return Vec::new();
        }
        self.index.withdraw(&self.layout.tasks, &cause)
    }

    /// Watches and lists every directory. Only the task directory itself has to be there.
    fn list_all(&mut self) -> io::Result<Result<(), Full>> {
        self.unwatch_replaced();
        let Layout { tasks, archive, ideas } = &self.layout;
        let (tasks, mut others) = (tasks.clone(), vec![ideas.clone(), archive.clone()]);
        others.retain(|dir| *dir != tasks);
        let mut room = self.list(&tasks, &mut others)?;
        while let Some(dir) = others.pop() {
            match self.list(&dir, &mut others) {
                Ok(listed) => room = room.and(listed),
                Err(_) if !dir.is_dir() => {}
                Err(error) => self.complain(format!("cannot read {}: {error}", dir.display())),
            }
        }
        Ok(room)
    }

    fn list(&mut self, dir: &Path, subdirs: &mut Vec<PathBuf>) -> io::Result<Result<(), Full>> {
        let Some(place) = self.layout.place_of(dir) else { return Ok(Ok(())) };
        // Watching comes first, so that no change falls between the listing and the watch.
        self.watch(dir);
        let mut room = Ok(());
        for entry in fs::read_dir(dir)? {
            let entry = entry?;
            let (path, kind) = (entry.path(), entry.file_type().ok());
            if kind.is_some_and(|kind| kind.is_dir()) {
                subdirs.extend((place == Place::Archive).then_some(path));
            } else if let Some(id) = layout::id_of(&path) {
                let is_link = kind.is_some_and(|kind| kind.is_symlink());
                room = room.and(self.index.note(Found { place, id, path, is_link }, false));
            }
        }
        Ok(room)
    }

    fn unwatch_replaced(&mut self) {
        let replaced = |dir: &PathBuf, was: &mut _| Option::is_none(was) || *was != identity(dir);
        for (dir, _) in self.dirs.extract_if(.., replaced) {
            // This fails if the watch ended with its directory, which is as good.
            let _ = self.watcher.as_mut().map(|watcher| watcher.unwatch(&dir));
        }
    }

    fn watch(&mut self, dir: &Path) {
        let Some(identity) = identity(dir) else { return };
        if self.dirs.insert(dir.into(), Some(identity)).is_some() {
            return;
        }
        let refusal = match &mut self.watcher {
            Ok(watcher) => {
                watcher.watch(dir, RecursiveMode::NonRecursive).err().map(|e| e.to_string())
            }
            Err(error) => Some(error.to_string()),
        };
        if let Some(refusal) = refusal {
            self.deaf = true;
            self.complain(format!("cannot watch {}, so it is polled: {refusal}", dir.display()));
        }
    }

    fn complain(&mut self, complaint: String) {
        if !self.complaints.contains(&complaint) {
            tracing::warn!("{complaint}");
            self.complaints.insert(complaint);
        }
    }
}

fn too_many() -> String {
    let most = limits::TASKS;
    format!("a workspace can have at most {most} tasks and ideas, archived ones included")
}
