//! A child process that commits a [`Workload`] to a sled store until something stops it.

use std::convert::Infallible;
use std::env;
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::Duration;

use fleetcoord::server::store::{Location, StoreError, open};

use crate::workload::Workload;

const JOB: &str = "FLEETCOORD_TEST_WRITER";
/// A writer that is silent for this long has hung.
const PATIENCE: Duration = Duration::from_secs(120);

fn workload_after(seed: u64, commits: usize) -> Workload {
    let mut workload = Workload::new(seed, 1500, true);
    (0..commits).for_each(|_| drop(workload.step()));
    workload
}

#[tokio::test]
#[ignore = "the body of the child process that other tests start"]
async fn child() {
    let Ok(job) = env::var(JOB) else { return };
    let (store, seed, done) = serde_json::from_str(&job).unwrap();
    let Err(error) = commit_for_ever(store, seed, done).await;
    println!("\nfailed {error}");
}

async fn commit_for_ever(
    store: PathBuf,
    seed: u64,
    mut done: usize,
) -> Result<Infallible, StoreError> {
    let mut workload = workload_after(seed, done);
    let mut store = open(&Location::Sled(store)).await?;
    println!("\nopened {done}");
    loop {
        store.commit(workload.step()).await?;
        done += 1;
        println!("\ncommitted {done}");
    }
}

/// It is killed when dropped.
pub struct Writer {
    pub child: Child,
    lines: Receiver<String>,
    /// How many commits it has been heard to acknowledge.
    pub acknowledged: usize,
}

impl Writer {
    /// Continues the workload of `seed` after `done` commits. `launcher` is `env` or the like:
    /// it runs the program that its last arguments name.
    pub fn start(launcher: &mut Command, store: &Path, seed: u64, done: usize) -> Self {
        let mut child = launcher
            .arg(env::current_exe().unwrap())
            .args(["--exact", "writer::child", "--ignored", "--nocapture"])
            .env(JOB, serde_json::to_string(&(store, seed, done)).unwrap())
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        let (stdout, (sender, lines)) = (child.stdout.take().unwrap(), mpsc::channel());
        let mut printed = BufReader::new(stdout).lines().map(Result::unwrap);
        std::thread::spawn(move || printed.try_for_each(|line| sender.send(line)));
        Self { child, lines, acknowledged: done }
    }

    /// The rest of the next line that starts with `prefix`, unless the child ends first.
    pub fn await_line(&mut self, prefix: &str) -> Option<String> {
        let next_line = || match self.lines.recv_timeout(PATIENCE) {
            Err(RecvTimeoutError::Timeout) => panic!("the writer hangs"),
            received => received.ok(),
        };
        std::iter::from_fn(next_line).find_map(|line| {
            if let Some(("opened" | "committed", count)) = line.split_once(' ') {
                self.acknowledged = count.parse().unwrap();
            }
            line.strip_prefix(prefix).map(String::from)
        })
    }

    pub fn await_commits(&mut self, count: usize) {
        (0..count).for_each(|_| drop(self.await_line("committed ").expect("the writer ended")));
    }

    /// Sends SIGKILL, and tells how many commits were acknowledged.
    pub fn kill(mut self) -> usize {
        self.child.kill().unwrap();
        while self.await_line("").is_some() {}
        self.acknowledged
    }
}

impl Drop for Writer {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

/// How many commits `store` holds: exactly those acknowledged, or the whole of one more.
pub async fn surviving_commits(
    store: &Path,
    seed: u64,
    acknowledged: usize,
) -> Result<usize, String> {
    let mut store = open(&Location::Sled(store.into())).await.map_err(|e| e.to_string())?;
    let rows = store.load().await.map_err(|error| error.to_string())?;
    let mut workload = workload_after(seed, acknowledged);
    for commits in [acknowledged, acknowledged + 1] {
        if rows == workload.rows() {
            return Ok(commits);
        }
        workload.step();
    }
    Err(format!("the rows are not those of commit {acknowledged} or the next"))
}
