//! Drives a real server through 2 million sessions, to show that it levels off.
//!
//! Half are graded selections and half are claims of keys that never repeat. Retention is at its
//! defaults. `FLEETCOORD_SESSIONS` sets another count.

#[path = "support/mod.rs"]
mod support;

use std::cell::Cell;
use std::time::Instant;
use std::{env, fs, path::Path};

use anyhow::{Result, ensure};
use fleetcoord::client::{Attached, new_session_id};
use fleetcoord::proto::*;
use futures_util::future::try_join_all;

use self::support::harness::Fleet;
use self::support::measure::{milliseconds, resident_mib};
use self::support::{BURST, print_table, server, sessions, workspace};

const SAMPLES: u64 = 10;
const TASKS: usize = 800;
const MOST_MEMORY_MIB: f64 = 150.0;
/// The second half of the run may peak this much above the first, and still count as level.
const LEVEL: f64 = 1.15;

fn main() -> Result<()> {
    support::run(soak())
}

async fn soak() -> Result<()> {
    let total = env::var("FLEETCOORD_SESSIONS").map_or(Ok(2_000_000), |text| text.parse())?;
    let mut fleet = workspace::fleet(TASKS)?.started();
    let (stream, _) = fleet.client().attach().await?;
    let (begun, mut rows, mut peaks) = (Cell::new(0u64), Vec::new(), Vec::new());
    for sample in 1..=SAMPLES {
        // The store grows and is compacted in turns, so one reading would say little.
        let (mut memory, mut disk) = (0f64, 0f64);
        let (goal, stride) = (total * sample / SAMPLES, (total / SAMPLES / 20).max(1));
        while begun.get() < goal {
            let goal = goal.min(begun.get() + stride);
            try_join_all((0..4 * BURST).map(|_| work(&stream, &begun, goal))).await?;
            memory = memory.max(resident_mib(server::pid(&fleet))?);
            disk = disk.max(mib_in(fleet.home().path())?);
        }
        eprintln!("{goal} sessions: {memory:.0} MiB of memory, {disk:.0} MiB on disk");
        rows.push(vec![goal.to_string(), format!("{memory:.0}"), format!("{disk:.0}")]);
        peaks.push([memory, disk]);
    }
    print_table(&["Sessions", "Most memory, MiB", "Most disk, MiB"], rows);

    let learned = grades(&fleet).await?;
    fleet.kill();
    let started = Instant::now();
    fleet.start();
    let (restart, kept) = (started.elapsed(), grades(&fleet).await?);
    println!("\nA restart after kill -9 serves in {} ms.", milliseconds(restart));
    println!("The arms have {kept} grades.");

    let (early, late) = peaks.split_at(peaks.len() / 2);
    let most = |peaks: &[[f64; 2]], of: usize| peaks.iter().map(|it| it[of]).fold(0.0, f64::max);
    ensure!([learned, kept] == [total / 2; 2], "{} grades were given", total / 2);
    ensure!(most(late, 0) <= LEVEL * most(early, 0), "memory has not levelled off");
    ensure!(most(late, 1) <= LEVEL * most(early, 1), "the disk has not levelled off");
    ensure!(most(&peaks, 0) < MOST_MEMORY_MIB, "memory went over {MOST_MEMORY_MIB} MiB");
    ensure!(restart.as_secs() < 1, "a restart took over a second");
    Ok(())
}

async fn work(stream: &Attached, begun: &Cell<u64>, goal: u64) -> Result<()> {
    while begun.get() < goal {
        let number = begun.replace(begun.get() + 1);
        let (session, agent) = (new_session_id(), "bob".to_owned());
        if number.is_multiple_of(2) {
            let keys = vec![sessions::key(number as usize)];
            let claim =
                ClaimRequest { session: session.clone(), agent, keys, ..Default::default() };
            ensure!(stream.claim(claim).await?.result() == ClaimResult::Granted);
            stream.release(ReleaseRequest { session, ..Default::default() }).await?;
        } else {
            let select = SelectRequest { session: session.clone(), agent, ..Default::default() };
            ensure!(stream.select(select).await?.result() == SelectResult::Granted);
            let (outcome, reward) = (Outcome::Productive.into(), Some(sessions::grade()));
            stream.report(ReportRequest { session, outcome, reward, ..Default::default() }).await?;
        }
    }
    Ok(())
}

async fn grades(fleet: &Fleet) -> Result<u64> {
    Ok(fleet.client().list_arms(Default::default()).await?.arms.iter().map(|it| it.grades).sum())
}

fn mib_in(path: &Path) -> Result<f64> {
    if path.is_dir() {
        return fs::read_dir(path)?.map(|entry| mib_in(&entry?.path())).sum();
    }
    // The server may have removed it since it was listed.
    Ok(path.metadata().map_or(0, |metadata| metadata.len()) as f64 / f64::from(1 << 20))
}
