//! Faults at chosen steps. A step is a call that changes or syncs one of the store's files.
//!
//! Some last only microseconds, and a fault at a random moment would hardly ever meet them.

use std::env;
use std::io::Write;
use std::path::PathBuf;

use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};
use tempfile::TempDir;

use crate::cache::{Cached, copy_of};
use crate::writer::{Writer, surviving_commits};
use crate::{intercepting, rounds};

const WORKLOAD: u64 = 0;
/// Where three writers end. They start on nothing, on a journal alone, and on both it and sled.
const LAST_COMMITS: [usize; 3] = [3, 6, 7];

/// What a writer left.
struct Remains {
    store: Cached,
    acknowledged: usize,
}

impl Remains {
    fn none() -> Self {
        Self { store: Cached::new(TempDir::new().unwrap()), acknowledged: 0 }
    }

    fn copy(&self) -> Self {
        Self { store: Cached::new(copy_of(self.store.path())), ..*self }
    }

    async fn commits(&self) -> Result<usize, String> {
        surviving_commits(copy_of(self.store.path()).path(), WORKLOAD, self.acknowledged).await
    }
}

/// A writer that is held before a step.
struct Held {
    writer: Writer,
    store: Cached,
    /// The step: a call, and its file.
    call: String,
    file: PathBuf,
}

impl Held {
    async fn start(remains: Remains) -> Self {
        let (done, store) = (remains.commits().await.unwrap(), remains.store);
        let mut writer = Writer::start(&mut intercepting("ask"), store.path(), WORKLOAD, done);
        // The commit that was in flight is promised only once this writer has opened the store.
        writer.acknowledged = remains.acknowledged;
        let mut held = Self { writer, store, call: String::new(), file: PathBuf::new() };
        held.await_step();
        held
    }

    fn step(&mut self) {
        if self.call.ends_with("sync") {
            self.store.sync(&self.file);
        }
        self.answer("y");
        self.await_step();
    }

    /// Steps until a full journal file is being moved into sled, beside further commits.
    fn step_to_archiving(&mut self) {
        // The first rise may only be the commit that was in flight.
        let serving = self.writer.acknowledged + 2;
        while self.writer.acknowledged < serving || !self.file.ends_with("db") {
            self.step();
        }
    }

    fn answer(&self, answers: &str) {
        self.writer.child.stdin.as_ref().unwrap().write_all(answers.as_bytes()).unwrap();
    }

    fn await_step(&mut self) {
        let line = self.writer.await_line("asks ").expect("the writer ended");
        let (call, file) = line.split_once(' ').unwrap();
        (self.call, self.file) = (call.into(), file.into());
    }

    /// Asserts that nothing would be lost if the writer were killed now, or the power cut.
    async fn assert_safe(&self, rng: &mut StdRng) {
        let cuts = [(); 2].map(|()| ("a cut", self.store.after_power_cut(rng)));
        for (fault, left) in [("a kill", copy_of(self.store.path()))].into_iter().chain(cuts) {
            let result = surviving_commits(left.path(), WORKLOAD, self.writer.acknowledged).await;
            assert!(result.is_ok(), "{fault} before {} of {:?}: {result:?}", self.call, self.file);
        }
    }

    fn kill(self) -> Remains {
        Remains { acknowledged: self.writer.kill(), store: self.store }
    }

    fn cut_power(self, rng: &mut StdRng) -> Remains {
        let Remains { store, acknowledged } = self.kill();
        Remains { store: Cached::new(store.after_power_cut(rng)), acknowledged }
    }

    /// Has this step and all later ones find the disk full. Tells what the writer said of that.
    fn fill_disk(mut self) -> (String, Remains) {
        self.answer(&"n".repeat(4096));
        (self.writer.await_line("failed ").expect("the writer crashed"), self.kill())
    }
}

fn dice() -> StdRng {
    StdRng::seed_from_u64(env::var("FLEETCOORD_TEST_SEED").map_or(0, |seed| seed.parse().unwrap()))
}

#[tokio::test]
async fn a_start_survives_a_kill_or_a_cut_at_every_step() {
    let (mut rng, mut remains, mut written) = (dice(), Remains::none(), Vec::new());
    let mut steps = 0;
    for last in LAST_COMMITS {
        let mut held = Held::start(remains).await;
        while held.writer.acknowledged < last {
            held.assert_safe(&mut rng).await;
            if held.call.contains("write") {
                written.push(held.file.display().to_string());
            }
            held.step();
            steps += 1;
        }
        remains = held.kill();
    }
    // Or else the writer has come to use a call that is not intercepted.
    for name in ["marker", "conf", "db", ".generating", "journal.0"] {
        assert!(written.iter().any(|file| file.ends_with(name)), "no step wrote {name}");
    }
    println!("{steps} steps of three starts were safe");
}

#[tokio::test]
async fn a_start_does_not_build_on_what_a_killed_one_left_unsynced() {
    let mut rng = dice();
    for steps in 0.. {
        let mut first = Held::start(Remains::none()).await;
        (0..steps).for_each(|_| first.step());
        if first.writer.acknowledged > 0 {
            break;
        }
        let mut second = Held::start(first.kill()).await;
        for _ in 0..8 {
            second.step();
            second.assert_safe(&mut rng).await;
        }
    }
}

#[tokio::test]
async fn a_start_survives_a_disk_that_fills_up_at_every_step() {
    let (mut remains, mut failures) = (Remains::none(), 0);
    for last in LAST_COMMITS {
        for steps in 0.. {
            let mut held = Held::start(remains.copy()).await;
            (0..steps).for_each(|_| held.step());
            if held.writer.acknowledged >= last {
                remains = held.kill();
                break;
            }
            let step = format!("{} of {:?}", held.call, held.file);
            let (message, left) = held.fill_disk();
            assert!(message.contains("free some space"), "{step}: {message}");
            left.commits().await.unwrap_or_else(|cause| panic!("{step}: {cause}"));
            failures += 1;
        }
    }
    println!("{failures} steps of three starts found the disk full");
}

#[tokio::test]
async fn a_store_survives_one_kill_or_cut_after_another() {
    let (mut rng, mut remains) = (dice(), Remains::none());
    for round in 0..rounds() {
        let mut held = Held::start(remains).await;
        if round % 5 == 4 {
            held.step_to_archiving();
        }
        // Often so few that it has not yet recovered from the last fault.
        let most = [10, 30, 200][rng.random_range(0..3)];
        (0..rng.random_range(0..most)).for_each(|_| held.step());
        for _ in 0..2 {
            held.step();
            held.assert_safe(&mut rng).await;
        }
        remains = if rng.random() { held.kill() } else { held.cut_power(&mut rng) };
    }
}
