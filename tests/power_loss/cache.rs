//! Cuts that lose part of the device's own cache.
//!
//! A loop device keeps every write that it was sent. A real one may keep any of the sectors
//! written since the last sync. So the writer is held just before a sync, and each file is made of
//! sectors from this moment and from its sync before.

use std::collections::HashMap;
use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};

use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};
use tempfile::TempDir;

use crate::writer::{Writer, surviving_commits};
use crate::{intercepting, rounds};

const SYNCED_FILES: [&str; 3] = ["db", "journal.0", "journal.1"];

fn mixture(synced: &[u8], written: &[u8], rng: &mut StdRng) -> Vec<u8> {
    let mut log = synced.to_vec();
    log.resize(if rng.random() { written.len() } else { synced.len() }, 0);
    let unit = [512, 4096, 65_536][rng.random_range(0..3)];
    let kept = rng.random_range(0.3..1.0);
    for (old, new) in log.chunks_mut(unit).zip(written.chunks(unit)) {
        if rng.random_bool(kept) {
            let length = old.len().min(new.len());
            old[..length].copy_from_slice(&new[..length]);
        }
    }
    log
}

/// A writer that is held before a sync.
struct Held {
    writer: Writer,
    store: PathBuf,
    /// The file that it is about to sync.
    waiting: String,
    /// Each file as it was at its last sync.
    synced: HashMap<String, Vec<u8>>,
    commits: usize,
}

impl Held {
    fn start(scratch: &Path, store: &Path, seed: u64, commits: usize) -> Self {
        let synced = SYNCED_FILES.map(|name| (name.into(), contents(&store.join(name)))).into();
        let mut writer = Writer::start(&mut intercepting("ask", scratch), store, seed, commits);
        let waiting = writer.await_line("syncing ").unwrap();
        Self { writer, store: store.into(), waiting, synced, commits }
    }

    /// Lets the writer go on to its next sync.
    fn step(&mut self) {
        self.synced.insert(self.waiting.clone(), contents(&self.store.join(&self.waiting)));
        self.commits += usize::from(self.waiting != "db");
        self.writer.child.stdin.as_ref().unwrap().write_all(b"y").unwrap();
        self.waiting = self.writer.await_line("syncing ").unwrap();
    }

    /// Steps until a full journal file is being moved into sled, beside further commits.
    fn step_to_archiving(&mut self) {
        let commits = self.commits;
        while self.commits == commits || self.waiting != "db" {
            self.step();
        }
    }

    fn after_power_cut(&self, rng: &mut StdRng) -> TempDir {
        let copy = copy_of(&self.store);
        for name in SYNCED_FILES {
            let file = copy.path().join(name);
            fs::write(&file, mixture(&self.synced[name], &contents(&file), rng)).unwrap();
        }
        copy
    }
}

fn contents(file: &Path) -> Vec<u8> {
    fs::read(file).unwrap_or_default()
}

fn copy_of(store: &Path) -> TempDir {
    let copy = TempDir::new().unwrap();
    for file in fs::read_dir(store).unwrap().map(Result::unwrap).filter(|it| it.path().is_file()) {
        fs::copy(file.path(), copy.path().join(file.file_name())).unwrap();
    }
    copy
}

#[tokio::test]
async fn a_store_survives_losing_any_sectors_written_since_its_last_sync() {
    let (scratch, seed) = (TempDir::new().unwrap(), 0);
    let mut rng = StdRng::seed_from_u64(seed);
    let (mut store, mut done) = (TempDir::new().unwrap(), 0);
    for round in 0..rounds() {
        let mut held = Held::start(scratch.path(), store.path(), seed, done);
        if round % 5 == 4 {
            held.step_to_archiving();
        }
        (0..rng.random_range(0..=round.min(10) * 8)).for_each(|_| held.step());

        let mut survivor = None;
        for _ in 0..5 {
            held.step();
            let cut = survivor.insert(held.after_power_cut(&mut rng));
            let result = surviving_commits(copy_of(cut.path()).path(), seed, held.commits).await;
            done = result.unwrap_or_else(|cause| panic!("round {round}: {cause}"));
        }
        // The next writer recovers from the last of these cuts by itself.
        drop(held);
        store = survivor.unwrap();
    }
}
