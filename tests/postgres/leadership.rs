//! One server leads at a time, and one that was replaced can do nothing.

use std::time::Duration;

use fleetcoord::server::store::{Location, Store, StoreError, replace};
use tokio::task::JoinHandle;
use tokio::time::sleep;

use crate::conformance::{delete, put, row};
use crate::relay::Relay;
use crate::{fresh_location, location, open, refusal};

fn standby(location: &Location) -> JoinHandle<Box<dyn Store>> {
    let location = location.clone();
    tokio::spawn(async move { open(&location).await.unwrap() })
}

/// Commits nothing for longer than a term, as an idle server does.
async fn idle(leader: &mut Box<dyn Store>) {
    for _ in 0..50 {
        leader.commit(vec![]).await.unwrap();
        sleep(Duration::from_millis(100)).await;
    }
}

fn is_deposed<T>(result: Result<T, StoreError>) -> bool {
    matches!(result, Err(StoreError::Deposed))
}

#[tokio::test]
async fn a_standby_waits_while_the_leader_is_idle_and_follows_it() {
    let (location, _cluster) = fresh_location();
    let mut leader = open(&location).await.unwrap();
    let standby = standby(&location);
    idle(&mut leader).await;
    leader.commit(vec![put("t/a", "1")]).await.unwrap();
    assert!(!standby.is_finished());

    leader.close().await;
    assert_eq!(standby.await.unwrap().load().await.unwrap(), [row("t/a", "1")]);
}

#[tokio::test]
async fn closing_ends_the_term_at_once() {
    let (location, cluster) = fresh_location();
    open(&location).await.unwrap().close().await;
    assert_eq!(cluster.sql("SELECT expires FROM fleetcoord_leader"), "-infinity");
}

#[tokio::test]
async fn of_servers_that_start_together_on_a_new_database_one_leads() {
    let (location, cluster) = fresh_location();
    let servers = (0..6).map(|_| standby(&location));
    let (first, _, others) = futures_util::future::select_all(servers).await;
    let mut leader = first.unwrap();
    idle(&mut leader).await;
    assert!(others.iter().all(|other| !other.is_finished()));
    assert_eq!(cluster.sql("SELECT epoch FROM fleetcoord_leader"), "1");
}

#[tokio::test]
async fn a_silent_leader_is_replaced_and_its_writes_are_fenced() {
    let (location, _cluster) = fresh_location();
    let mut old = open(&location).await.unwrap();
    old.commit(vec![put("t/a", "1")]).await.unwrap();
    let mut new = open(&location).await.unwrap();

    assert!(is_deposed(old.commit(vec![delete("t/a"), put("t/b", "2")]).await));
    assert_eq!(new.load().await.unwrap(), [row("t/a", "1")]);
}

#[tokio::test]
async fn a_replaced_leader_can_neither_confirm_nor_load_nor_end_the_new_term() {
    let (location, cluster) = fresh_location();
    open(&location).await.unwrap().close().await;
    let replaced = async || {
        cluster.sql("UPDATE fleetcoord_leader SET expires = '-infinity'");
        let mut store = open(&location).await.unwrap();
        store.commit(vec![put("t/a", "1")]).await.unwrap();
        cluster.sql("UPDATE fleetcoord_leader SET epoch = epoch + 1, expires = 'infinity'");
        store
    };
    assert!(is_deposed(replaced().await.commit(vec![]).await));
    assert!(is_deposed(replaced().await.load().await));
    replaced().await.close().await;
    assert_eq!(cluster.sql("SELECT expires FROM fleetcoord_leader"), "infinity");
}

#[tokio::test]
async fn a_leader_frozen_inside_a_commit_neither_keeps_its_lock_nor_waits_for_ever() {
    let (direct, cluster) = fresh_location();
    let relay = Relay::new(&cluster).await;
    let mut old = open(&location(&relay.url)).await.unwrap();
    old.commit(vec![put("t/a", "1")]).await.unwrap();

    relay.freeze_before_next_sync();
    let frozen = tokio::spawn(async move { old.commit(vec![put("t/a", "2")]).await });
    let holds_lock = "SELECT count(*) FROM pg_stat_activity, fleetcoord_leader l
        WHERE backend_xid = l.xmax";
    while cluster.sql(holds_lock) != "1" {
        assert!(!frozen.is_finished(), "the commit never took the lock");
        sleep(Duration::from_millis(20)).await;
    }

    let mut new = open(&direct).await.unwrap();
    assert_eq!(new.load().await.unwrap(), [row("t/a", "1")]);
    new.commit(vec![put("t/a", "3")]).await.unwrap();
    assert!(is_deposed(frozen.await.unwrap()));
}

#[tokio::test]
async fn a_restart_of_the_database_deposes_the_leader_and_a_standby_rides_it_out() {
    let (location, cluster) = fresh_location();
    let mut leader = open(&location).await.unwrap();
    let standby = standby(&location);
    leader.commit(vec![put("t/a", "1")]).await.unwrap();
    idle(&mut leader).await;

    cluster.restart();
    assert!(is_deposed(leader.commit(vec![]).await));
    assert!(is_deposed(leader.commit(vec![put("t/b", "2")]).await));
    assert_eq!(standby.await.unwrap().load().await.unwrap(), [row("t/a", "1")]);
}

#[tokio::test]
async fn commits_are_synchronous_whatever_the_default_of_the_database() {
    let (location, cluster) = fresh_location();
    open(&location).await.unwrap().close().await;
    cluster.sql(
        "ALTER TABLE fleetcoord_rows ADD mode text DEFAULT current_setting('synchronous_commit')",
    );
    for (default, used) in [("off", "on"), ("local", "on"), ("remote_apply", "remote_apply")] {
        cluster.sql(&format!("ALTER DATABASE postgres SET synchronous_commit = {default}"));
        let mut store = open(&location).await.unwrap();
        store.commit(vec![put(default, "1")]).await.unwrap();
        store.close().await;
        assert_eq!(
            cluster.sql(&format!("SELECT mode FROM fleetcoord_rows WHERE key = '{default}'")),
            used
        );
    }
}

#[tokio::test]
async fn a_server_that_starts_after_a_crash_of_the_database_waits_and_finds_every_commit() {
    let (location, cluster) = fresh_location();
    let mut store = open(&location).await.unwrap();
    store.commit(vec![put("t/a", "1")]).await.unwrap();

    cluster.crash();
    let waiting = standby(&location);
    assert!(is_deposed(store.commit(vec![]).await));
    tokio::task::yield_now().await;
    cluster.start();
    assert_eq!(waiting.await.unwrap().load().await.unwrap(), [row("t/a", "1")]);
}

#[tokio::test]
async fn replacing_the_rows_is_refused_while_a_server_leads() {
    let (location, _cluster) = fresh_location();
    let mut leader = open(&location).await.unwrap();
    leader.commit(vec![put("t/a", "1")]).await.unwrap();
    let (refused, ()) = tokio::join!(replace(&location, vec![]), idle(&mut leader));
    assert!(matches!(refused, Err(StoreError::InUse(_))), "{refused:?}");
    assert_eq!(leader.load().await.unwrap(), [row("t/a", "1")]);
}

#[tokio::test]
async fn a_newer_format_is_refused() {
    let (location, cluster) = fresh_location();
    open(&location).await.unwrap().close().await;
    cluster.sql("UPDATE fleetcoord_leader SET format = format + 1");
    assert!(refusal(&location).await.contains("upgrade fleetcoord"));
}

#[tokio::test]
async fn a_store_that_lacks_a_table_is_refused_until_it_is_restored() {
    let (location, cluster) = fresh_location();
    open(&location).await.unwrap().close().await;
    for damage in
        ["DROP TABLE fleetcoord_rows", "DROP TABLE fleetcoord_leader", "TRUNCATE fleetcoord_leader"]
    {
        cluster.sql(damage);
        assert!(refusal(&location).await.contains("`fleetcoord restore FILE`"), "{damage}");
        replace(&location, vec![row("t/a", "1")]).await.unwrap();
        let mut store = open(&location).await.unwrap();
        assert_eq!(store.load().await.unwrap(), [row("t/a", "1")]);
        store.close().await;
    }
}
