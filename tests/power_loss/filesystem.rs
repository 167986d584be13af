//! Cuts that lose whatever the kernel had not yet sent to the device.

use std::fs;
use std::process::Command;
use std::time::Duration;

use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};

use crate::disk::Disk;
use crate::writer::{Writer, surviving_commits};
use crate::{intercepting, rounds};

const MEGABYTES: u64 = 128;
const STORE: &str = "home/store";

/// Cuts the power at a random moment after `commits` more commits. Returns the disk as it is
/// found afterwards, and the number of commits that were acknowledged.
fn cut(
    launcher: &mut Command,
    disk: &Disk,
    seed: u64,
    done: usize,
    commits: usize,
) -> (Disk, usize) {
    let mut writer = Writer::start(launcher, &disk.path(STORE), seed, done);
    writer.await_commits(commits);
    let mut rng = StdRng::seed_from_u64(seed + done as u64);
    std::thread::sleep(Duration::from_micros(rng.random_range(0..20_000)));
    let acknowledged = writer.kill();
    (disk.after_power_cut(), acknowledged)
}

#[tokio::test]
async fn a_young_store_survives_a_cut() {
    for seed in 0..rounds() {
        let commits = seed as usize % 10;
        let (disk, acknowledged) =
            cut(&mut Command::new("env"), &Disk::new(MEGABYTES), seed, 0, commits);
        let result = surviving_commits(&disk.path(STORE), seed, acknowledged).await;
        assert!(result.is_ok(), "seed {seed}: {result:?}");
    }
}

#[tokio::test]
async fn an_aged_store_survives_one_cut_after_another() {
    let (mut disk, seed, mut done) = (Disk::new(MEGABYTES), 0, 0);
    for round in 0..rounds() {
        // The first round writes the store's size many times over.
        let commits = if round == 0 { 600 } else { round as usize % 30 };
        let acknowledged;
        (disk, acknowledged) = cut(&mut Command::new("env"), &disk, seed, done, commits);
        // The check has a copy, so that the next writer has to recover by itself.
        let copy = disk.after_power_cut();
        let result = surviving_commits(&copy.path(STORE), seed, acknowledged).await;
        done = result.unwrap_or_else(|cause| panic!("round {round}: {cause}"));
    }
}

#[tokio::test]
async fn a_start_does_not_build_on_what_a_failed_sync_left_in_the_cache() {
    let (disk, seed) = (Disk::new(MEGABYTES), 0);
    let (store, log) = (disk.path(STORE), disk.path(STORE).join("db"));
    let mut writer = Writer::start(&mut Command::new("env"), &store, seed, 0);
    writer.await_commits(3);
    let acknowledged = writer.kill();

    // Opening moves the journal into sled, and leaves the journal as it is.
    let before = fs::read(&log).unwrap();
    let done = surviving_commits(&store, seed, acknowledged).await.unwrap();
    assert!(disk.undo_on_device(before, fs::read(&log).unwrap()) > 0);

    let (disk, acknowledged) = cut(&mut Command::new("env"), &disk, seed, done, 3);
    surviving_commits(&disk.path(STORE), seed, acknowledged).await.unwrap();
}

#[tokio::test]
async fn without_our_sync_a_cut_loses_commits() {
    let mut losses = 0;
    for seed in 0..rounds() {
        let mut launcher = intercepting("skip");
        let commits = 2 + seed as usize % 10;
        let (disk, acknowledged) = cut(&mut launcher, &Disk::new(MEGABYTES), seed, 0, commits);
        losses +=
            u64::from(surviving_commits(&disk.path(STORE), seed, acknowledged).await.is_err());
    }
    println!("without the sync, {losses} of {} cuts lost commits", rounds());
    assert!(losses > rounds() / 2);
}

#[test]
fn every_commit_flushes_the_device() {
    let flushes_and_commits = |mut launcher: Command| {
        let disk = Disk::new(MEGABYTES);
        let before = disk.flushes();
        let mut writer = Writer::start(&mut launcher, &disk.path(STORE), 0, 0);
        writer.await_commits(300);
        let commits = writer.kill();
        (disk.flushes() - before, commits)
    };
    let (flushes, commits) = flushes_and_commits(Command::new("env"));
    assert!(flushes >= commits, "{flushes} flushes for {commits} commits");
    let (flushes, commits) = flushes_and_commits(intercepting("skip"));
    assert!(flushes < commits, "{flushes} flushes for {commits} commits without the sync");
}

#[tokio::test]
async fn a_full_disk_fails_the_commit_and_loses_nothing() {
    for seed in 0..rounds() {
        let disk = Disk::new(MEGABYTES);
        let space = rustix::fs::statvfs(disk.path("")).unwrap();
        let ballast = fs::File::create(disk.path("ballast")).unwrap();
        // With more than a journal file's room, it may be sled that runs out.
        let room = (1 + seed % 20) * 400_000 + seed % 2 * 17_000_000;
        let length = space.f_bavail * space.f_frsize - room;
        rustix::fs::fallocate(&ballast, rustix::fs::FallocateFlags::empty(), 0, length).unwrap();

        let mut writer = Writer::start(&mut Command::new("env"), &disk.path(STORE), seed, 0);
        let message = writer.await_line("failed ").unwrap();
        assert!(message.contains("free some space"), "{message}");
        assert!(writer.child.wait().unwrap().success());
        let acknowledged = writer.kill();

        // While the disk is full the store may not open, but it is not called damaged.
        if let Err(message) = surviving_commits(&disk.path(STORE), seed, acknowledged).await {
            assert!(message.contains("free some space"), "seed {seed}: {message}");
        }
        ballast.set_len(0).unwrap();
        let result = surviving_commits(&disk.path(STORE), seed, acknowledged).await;
        assert!(result.is_ok(), "seed {seed}: {result:?}");
    }
}
