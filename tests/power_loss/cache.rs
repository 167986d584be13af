//! Cuts that lose part of the device's own cache.
//!
//! A loop device keeps every write that it was sent. A real one may keep any of the sectors
//! written since the last sync. So the writer is held just before a sync, and a log is made of
//! sectors from this moment and from the sync before.

use std::fs;
use std::io::Write;
use std::path::Path;

use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};
use tempfile::TempDir;

use crate::writer::{Writer, surviving_commits};
use crate::{intercepting, rounds};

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

fn copy_with_log(store: &Path, log: &[u8]) -> TempDir {
    let copy = TempDir::new().unwrap();
    for file in fs::read_dir(store).unwrap().map(Result::unwrap) {
        if file.path().is_file() && file.file_name() != "db" {
            fs::copy(file.path(), copy.path().join(file.file_name())).unwrap();
        }
    }
    fs::write(copy.path().join("db"), log).unwrap();
    copy
}

/// Lets the writer go on to its next sync.
fn step(writer: &mut Writer) {
    writer.child.stdin.as_ref().unwrap().write_all(b"y").unwrap();
    writer.await_line("syncing").unwrap();
}

#[tokio::test]
async fn a_store_survives_losing_any_sectors_written_since_its_last_sync() {
    let (scratch, seed) = (TempDir::new().unwrap(), 0);
    let mut rng = StdRng::seed_from_u64(seed);
    let (mut store, mut done) = (TempDir::new().unwrap(), 0);
    for round in 0..rounds() {
        let mut launcher = intercepting("ask", scratch.path());
        let mut writer = Writer::start(&mut launcher, store.path(), seed, done);
        writer.await_line("syncing").unwrap();
        (0..rng.random_range(0..=round.min(10) * 10)).for_each(|_| step(&mut writer));

        let mut survivor = None;
        for _ in 0..5 {
            let synced = fs::read(store.path().join("db")).unwrap();
            step(&mut writer);
            let log = mixture(&synced, &fs::read(store.path().join("db")).unwrap(), &mut rng);
            let copy = copy_with_log(store.path(), &log);
            let result = surviving_commits(copy.path(), seed, writer.acknowledged).await;
            done = result.unwrap_or_else(|cause| panic!("round {round}: {cause}"));
            survivor = Some(copy_with_log(store.path(), &log));
        }
        // The next writer recovers from the last of these cuts by itself.
        drop(writer);
        store = survivor.unwrap();
    }
}
