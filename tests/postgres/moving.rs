//! `backup` and `restore` between sled and PostgreSQL, through the real binary.

use std::fs;

use serde_json::Value;

use crate::postgres::Cluster;
use crate::support::{Fleet, Signal, until};

fn serve(fleet: Fleet, flags: &str) -> Fleet {
    let mut fleet = fleet.with_serve_flags(&format!("--config fleet.toml {flags}"));
    fleet.start();
    until("the server leads", || fleet.cli("status").code == 0);
    fleet
}

fn token(fleet: &Fleet, key: &str) -> u64 {
    fleet.json(&format!("claim {key}"))["token"].as_u64().unwrap()
}

fn views(fleet: &Fleet) -> [Value; 3] {
    ["arms", "tasks", "cooldown list"].map(|view| fleet.json(view))
}

#[test]
fn a_fleet_moves_to_postgres_and_back() {
    let cluster = Cluster::new();
    let postgres = format!("--store '{}'", cluster.url());
    let mut fleet = Fleet::new().with_config("arms.'codex:gpt' = {}").with_tasks(2).started();
    token(&fleet, "lock --session mover");
    fleet.cli("cooldown set topic --for 9h").expect(0);

    for (session, store, force) in [("first", &*postgres, ""), ("second", "", "--force")] {
        let last = fleet.json(&format!("select --session {session}"))["token"].as_u64().unwrap();
        fleet.cli(&format!("report {session} --outcome productive --reward 0.7 --done")).expect(0);
        let before = views(&fleet);
        fleet.cli("backup copy").expect(0);
        fleet.stop_with(Signal::TERM).expect(0);

        fleet.cli(&format!("restore copy --keep-sessions {store} {force}")).expect(0);
        fleet = serve(fleet, store);
        assert_eq!(views(&fleet), before);
        fleet.cli("renew mover").expect(0);
        assert!(token(&fleet, session) > last);
    }
    assert_eq!(fleet.json("arms")[0]["grades"], 2);
}

#[test]
fn a_database_is_replaced_only_by_force_or_if_damaged_and_its_rows_are_kept() {
    let cluster = Cluster::new();
    let postgres = format!("--store '{}'", cluster.url());
    let restore = format!("restore copy {postgres} --home elsewhere");
    let mut fleet = serve(Fleet::new(), &postgres);
    fleet.cli("backup copy").expect(0);
    token(&fleet, "later");
    fleet.cli(&format!("{restore} --force")).expect(1).says("another server");
    fleet.stop_with(Signal::TERM).expect(0);
    fleet.cli(&restore).expect(1).says("--force");

    let set_aside = |fleet: &Fleet, line: &str| {
        let path = fleet.json(line)["set_aside"].take();
        fs::read_to_string(fleet.path(path.as_str().unwrap())).unwrap()
    };
    assert!(set_aside(&fleet, &format!("{restore} --force")).contains("later"));
    cluster.sql("UPDATE fleetcoord_rows SET value = 'garbage'");
    assert!(set_aside(&fleet, &restore).contains("garbage"));
    token(&serve(fleet, &postgres), "later");
}
