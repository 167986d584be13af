//! What is particular to the sled store: its lock, its size and its crashes.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::process::Command;

use fleetcoord::server::store::{Location, StoreError, open, replace};

use crate::conformance::{delete, put, row};
use crate::workload::{LARGEST_VALUE, Workload};
use crate::writer::{Writer, surviving_commits};
use crate::{copy_of, fresh_location};

#[tokio::test]
async fn a_store_in_use_is_neither_opened_nor_replaced() {
    let (location, _home) = fresh_location();
    let mut store = open(&location).await.unwrap();
    assert!(matches!(open(&location).await, Err(StoreError::InUse(_))));
    assert!(matches!(replace(&location, vec![]).await, Err(StoreError::InUse(_))));
    store.commit(vec![put("t/a", "1")]).await.unwrap();
    assert_eq!(store.load().await.unwrap(), [row("t/a", "1")]);
}

#[tokio::test]
async fn only_its_owner_can_enter_a_new_or_replaced_store() {
    let (location, home) = fresh_location();
    let mode = || fs::metadata(home.path().join("store")).unwrap().permissions().mode() & 0o777;
    open(&location).await.unwrap().close().await;
    assert_eq!(mode(), 0o700);
    replace(&location, vec![]).await.unwrap();
    assert_eq!(mode(), 0o700);
}

#[tokio::test]
async fn replacing_keeps_the_old_store_aside() {
    let (location, _home) = fresh_location();
    assert_eq!(replace(&location, vec![row("t/a", "1")]).await.unwrap(), None);
    let old = Location::Sled(replace(&location, vec![]).await.unwrap().unwrap());
    assert_eq!(open(&old).await.unwrap().load().await.unwrap(), [row("t/a", "1")]);
}

#[tokio::test]
async fn the_disk_levels_off_under_churn_and_holds_no_unsynced_blobs() {
    let (location, home) = fresh_location();
    let mut store = open(&location).await.unwrap();
    let mut workload = Workload::new(2, 1000, true);
    let mut written = 0;
    while written < 120 << 20 {
        let changes = workload.step();
        written += changes.iter().flat_map(|change| &change.value).map(String::len).sum::<usize>();
        store.commit(changes).await.unwrap();
        assert_eq!(fs::read_dir(home.path().join("store/blobs")).unwrap().count(), 0);
    }
    store.close().await;
    // No more than 4 MiB were ever live.
    let size = |name: &str| fs::metadata(home.path().join("store").join(name)).unwrap().len() >> 20;
    let sizes = ["db", "journal.0", "journal.1"].map(size);
    assert!(sizes[0] < 32 && sizes[1..].iter().all(|size| *size < 18), "{sizes:?} MiB on disk");
    assert!(open(&location).await.unwrap().load().await.unwrap() == workload.rows());
}

#[tokio::test]
async fn one_huge_commit_leaves_no_huge_journal() {
    let (location, home) = fresh_location();
    let value = "1".repeat(LARGEST_VALUE);
    let rows = Vec::from_iter((10..44).map(|n| row(&format!("t/{n}"), &value)));
    replace(&location, rows.clone()).await.unwrap();
    assert!(open(&location).await.unwrap().load().await.unwrap() == rows);
    assert!(fs::metadata(home.path().join("store/journal.0")).unwrap().len() <= 16 << 20);
}

#[tokio::test]
async fn commits_of_an_earlier_lap_are_not_taken_for_new_ones() {
    let (location, _home) = fresh_location();
    // All of one length, so that an old commit begins just where the latest one ends.
    for values in [&["1", "2", "3"][..], &["4"], &["5", "6"]] {
        let mut store = open(&location).await.unwrap();
        for value in values {
            store.commit(vec![put("t/a", value)]).await.unwrap();
        }
        store.close().await;
        let rows = open(&location).await.unwrap().load().await.unwrap();
        assert_eq!(rows, [row("t/a", values[values.len() - 1])]);
    }
}

#[tokio::test]
async fn a_store_that_was_large_has_little_to_read_once_it_is_small() {
    let (location, home) = fresh_location();
    let sled_keys = || {
        let (_, copy) = copy_of(&home.path().join("store"));
        sled::open(copy.path().join("store")).unwrap().len()
    };
    let mut store = open(&location).await.unwrap();
    let keys = Vec::from_iter((0..600).map(|n| format!("t/{n}")));
    store.commit(keys.iter().map(|key| put(key, &"1".repeat(8000))).collect()).await.unwrap();
    // Loading moves the journal into sled.
    store.load().await.unwrap();
    let large = sled_keys();
    store.commit(keys.iter().map(|key| delete(key)).collect()).await.unwrap();
    let value = "2".repeat(40_000);
    for _ in 0..20 {
        store.commit(vec![put("t/a", &value)]).await.unwrap();
        store.load().await.unwrap();
    }
    store.close().await;
    assert!(sled_keys() < large / 3, "{} of {large} keys are left", sled_keys());
    assert!(open(&location).await.unwrap().load().await.unwrap() == [row("t/a", &value)]);
}

#[tokio::test]
async fn a_killed_writer_loses_nothing_acknowledged_and_leaves_no_half_commit() {
    let (_, home) = fresh_location();
    let (store, seed) = (home.path().join("store"), 3);
    let mut done = 0;
    for commits in [0, 1, 2, 3, 5, 8, 13, 21, 34, 1, 1, 1, 170, 340] {
        let mut writer = Writer::start(&mut Command::new("env"), &store, seed, done);
        writer.await_commits(commits);
        done = surviving_commits(&store, seed, writer.kill()).await.unwrap();
    }
}

#[tokio::test]
async fn a_write_that_finds_no_room_fails_its_commit_and_loses_nothing() {
    for blocks in [300, 2500, 6000, 9000, 14_000] {
        let (_, home) = fresh_location();
        let (store, seed) = (home.path().join("store"), 4);
        let limit = format!(r#"trap '' XFSZ; ulimit -f {blocks}; exec "$@""#);
        let mut writer =
            Writer::start(Command::new("sh").args(["-c", &limit, "sh"]), &store, seed, 0);
        let message = writer.await_line("failed ").unwrap();
        assert!(message.contains("free some space"), "{message}");
        assert!(writer.child.wait().unwrap().success());
        surviving_commits(&store, seed, writer.kill()).await.unwrap();

        // What was written of the failed commit must not be taken for part of a later one.
        let location = Location::Sled(store);
        let mut store = open(&location).await.unwrap();
        let rows = store.load().await.unwrap();
        store.commit(rows.iter().map(|row| delete(&row.key)).collect()).await.unwrap();
        store.commit(vec![put("t/a", "1")]).await.unwrap();
        store.close().await;
        assert_eq!(open(&location).await.unwrap().load().await.unwrap(), [row("t/a", "1")]);
    }
}
