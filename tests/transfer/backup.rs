//! `backup`.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::os::unix::fs::PermissionsExt;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};

use fleetcoord::client::{Client, new_session_id};
use fleetcoord::proto::{ClaimRequest, Outcome, ReportRequest};
use fleetcoord::server::store::backup;
use futures_util::future::{join, join_all};
use serde_json::Value;

use crate::support::Fleet;
use crate::{fleet, lines, record};

#[test]
fn a_backup_is_private_even_where_it_replaces_a_file_that_was_not() {
    let fleet = fleet();
    fleet.write("copy", "old");
    fs::set_permissions(fleet.path("copy"), fs::Permissions::from_mode(0o644)).unwrap();
    let credential = fleet.json("claim key")["session"].take();
    fleet.cli("backup copy").expect(0);
    assert_eq!(fs::metadata(fleet.path("copy")).unwrap().permissions().mode() & 0o777, 0o600);
    assert!(fs::read_to_string(fleet.path("copy")).unwrap().contains(&credential.to_string()));
}

#[test]
fn a_backup_that_fails_leaves_the_last_one_and_no_draft() {
    let mut fleet = fleet();
    fleet.write("backups/copy", "old");
    fleet.cli("backup backups").expect(1).says("not a regular file");
    fleet.kill();
    fleet.cli("backup backups/copy").expect(69);
    assert_eq!(fs::read_to_string(fleet.path("backups/copy")).unwrap(), "old");
    assert_eq!(fs::read_dir(fleet.path("backups")).unwrap().count(), 1);
}

/// Finishes a once-only key, which changes three tables in each of two commits.
async fn finish_key(client: &Client) {
    let session = new_session_id();
    let keys = vec![format!("key:{session}")];
    let claim = ClaimRequest { session: session.clone(), keys, once: true, ..Default::default() };
    client.claim(claim).await.unwrap();
    let outcome = Outcome::Productive.into();
    let report = ReportRequest { session, outcome, done: Some(true), ..Default::default() };
    client.report(report).await.unwrap();
}

#[tokio::test]
async fn a_backup_of_a_busy_fleet_is_one_moment_of_it() {
    let fleet = fleet();
    // These rows lie between the tables that are compared, and take many slices to copy.
    fleet.import("sessions", &lines((0..6000).map(|minute| record(minute, 0.5))));
    let (client, finished, stop) = (fleet.client(), AtomicU64::new(0), AtomicBool::new(false));
    let work = join_all((0..8).map(async |_| {
        while !stop.load(Relaxed) {
            finish_key(&client).await;
            finished.fetch_add(1, Relaxed);
        }
    }));
    let backups = async {
        for _ in 0..3 {
            let acknowledged = finished.load(Relaxed);
            let backup = fleet.spawn("backup copy");
            tokio::task::spawn_blocking(|| backup.wait().expect(0)).await.unwrap();
            assert!(finished_keys_if_consistent(&fleet) >= acknowledged);
        }
        stop.store(true, Relaxed);
    };
    join(work, backups).await;
}

fn finished_keys_if_consistent(fleet: &Fleet) -> u64 {
    let rows = backup::read(File::open(fleet.path("copy")).unwrap()).unwrap();
    let table = |prefix: &'static str| {
        rows.iter().filter_map(move |row| {
            Some((row.key.strip_prefix(prefix)?, row.value.parse::<Value>().unwrap()))
        })
    };
    let newest = table("session/").map(|(serial, _)| serial.parse::<u64>().unwrap()).max();
    assert_eq!(table("fleet/").next().unwrap().1["last_token"], newest.unwrap_or(0));

    let done: BTreeSet<_> = table("done/").map(|(key, _)| key).collect();
    for (_, session) in table("session/") {
        let is_done = done.contains(session["claims"][0]["key"].as_str().unwrap());
        assert_eq!(is_done, session["end"]["done"] == true, "{session}");
    }
    done.len() as u64
}
