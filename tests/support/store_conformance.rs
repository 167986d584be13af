//! What every store must do. The test crate that includes this supplies `fresh_location`.

use fleetcoord::server::core::rows::{Change, Row};
use fleetcoord::server::store::{open, replace};

use crate::fresh_location;
use crate::workload::{LARGEST_KEY, LARGEST_VALUE, Workload};

pub fn put(key: &str, value: &str) -> Change {
    Change { key: key.into(), value: Some(value.into()) }
}

pub fn delete(key: &str) -> Change {
    Change { key: key.into(), value: None }
}

pub fn row(key: &str, value: &str) -> Row {
    Row { key: key.into(), value: value.into() }
}

/// Commits `rows` at once to a new store, and checks that they come back after reopening.
async fn assert_kept(mut rows: Vec<Row>) {
    let (location, _place) = fresh_location();
    let mut store = open(&location).await.unwrap();
    store.commit(rows.iter().map(|row| put(&row.key, &row.value)).collect()).await.unwrap();
    store.close().await;
    rows.sort();
    assert!(open(&location).await.unwrap().load().await.unwrap() == rows);
}

#[tokio::test]
async fn a_new_store_is_empty_and_an_empty_commit_leaves_it_so() {
    let (location, _place) = fresh_location();
    let mut store = open(&location).await.unwrap();
    assert_eq!(store.load().await.unwrap(), []);
    store.commit(vec![]).await.unwrap();
    store.close().await;
    assert_eq!(open(&location).await.unwrap().load().await.unwrap(), []);
}

#[tokio::test]
async fn rows_are_written_replaced_and_deleted() {
    let (location, _place) = fresh_location();
    let mut store = open(&location).await.unwrap();
    store.commit(vec![put("t/b", "1"), put("t/a", "2"), put("t/c", "3")]).await.unwrap();
    store.commit(vec![put("t/b", "4"), delete("t/c"), delete("t/never")]).await.unwrap();
    assert_eq!(store.load().await.unwrap(), [row("t/a", "2"), row("t/b", "4")]);
}

#[tokio::test]
async fn dropping_a_store_releases_it_and_keeps_its_rows() {
    let (location, _place) = fresh_location();
    let mut store = open(&location).await.unwrap();
    store.commit(vec![put("t/a", "1")]).await.unwrap();
    drop(store);
    assert_eq!(open(&location).await.unwrap().load().await.unwrap(), [row("t/a", "1")]);
}

#[tokio::test]
async fn any_text_comes_back_unchanged_in_the_byte_order_of_its_keys() {
    let keys = ["t/a", "t/B", "t/a b", "t/a_b", "t/é", "t/日本", "t/'; --", "t/\\", "t/\0\n", "t/"];
    let value = r#"{"z": 1.0, "a": "\u0000 é 🦀", "z": 1e400}"#;
    assert_kept(keys.map(|key| row(key, value)).into()).await;
}

#[tokio::test]
async fn the_largest_rows_are_kept() {
    let value = format!("\"{}\"", "v".repeat(LARGEST_VALUE - 2));
    assert_kept((0..4).map(|n| row(&format!("t/{n:k<0$}", LARGEST_KEY - 2), &value)).collect())
        .await;
}

#[tokio::test]
async fn a_commit_of_many_megabytes_is_kept() {
    let rows = (0..20_000).map(|n| row(&format!("t/{n}"), &format!("\"{n:0300}\"")));
    assert_kept(rows.collect()).await;
}

#[tokio::test]
async fn the_rows_match_a_model_through_churn_and_reopening() {
    let (location, _place) = fresh_location();
    let mut workload = Workload::new(1, 600, true);
    for round in 0..6 {
        let mut store = open(&location).await.unwrap();
        assert!(store.load().await.unwrap() == workload.rows(), "on opening in round {round}");
        for _ in 0..40 {
            store.commit(workload.step()).await.unwrap();
        }
        assert!(store.load().await.unwrap() == workload.rows(), "at the end of round {round}");
        store.close().await;
    }
}

#[tokio::test]
async fn replacing_leaves_exactly_the_given_rows() {
    let (location, _place) = fresh_location();
    for rows in [vec![row("t/a", "1"), row("t/b", "2")], vec![row("t/b", "3")], vec![]] {
        replace(&location, rows.clone()).await.unwrap();
        let mut store = open(&location).await.unwrap();
        assert_eq!(store.load().await.unwrap(), rows);
        store.commit(vec![put("t/later", "4")]).await.unwrap();
        store.close().await;
    }
}
