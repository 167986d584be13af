//! `restore`.

use std::fs::{self, File};

use fleetcoord::server::core::rows::Row;
use fleetcoord::server::store::backup;
use serde_json::{Value, json};

use crate::support::{Fleet, until};
use crate::{OPUS, fleet, lines, record};

impl Fleet {
    fn token(&self, key: &str) -> u64 {
        self.json(&format!("claim {key}"))["token"].as_u64().unwrap()
    }

    /// Loses the whole home, restores the backup `copy` and serves again.
    fn recover(&mut self, flags: &str) {
        self.kill();
        fs::remove_dir_all(self.home().path()).unwrap();
        self.cli(&format!("restore copy {flags}")).expect(0);
        self.start();
    }

    fn events(&self, flags: &str) -> Vec<Value> {
        let feed = self.cli(&format!("--json events {flags}")).expect(0);
        assert_eq!(feed.stderr, "");
        feed.stdout.lines().map(|line| line.parse().unwrap()).collect()
    }
}

#[test]
fn everything_comes_back_as_it_was_at_the_backup() {
    let mut fleet = fleet();
    let records = lines([record(0, 0.8)]);
    fleet.import("sessions", &records);
    fleet.session(OPUS, "--outcome productive --reward 0.6");
    fleet.cli("cooldown set topic --for 9h").expect(0);
    fleet.cli("backup copy").expect(0);
    let views = |fleet: &Fleet| ["arms", "sessions", "cooldown list"].map(|view| fleet.json(view));
    let before = views(&fleet);

    fleet.session(OPUS, "--outcome failed --reward 0");
    fleet.recover("");
    assert_eq!(views(&fleet), before);
    assert_eq!(fleet.import("sessions", &records)["taken"], 0);
}

#[test]
fn tokens_keep_rising_however_often_an_old_backup_is_restored() {
    let mut fleet = fleet();
    fleet.cli("backup copy").expect(0);
    let mut highest = 0;
    for round in 0..8 {
        for key in ["a", "b"] {
            let token = fleet.token(&format!("{key}{round}"));
            assert!(highest < token && token < 1 << 53, "{token} after {highest}");
            highest = token;
        }
        fleet.recover("");
        if round % 2 == 1 {
            fleet.cli("backup copy").expect(0);
        }
    }
}

#[test]
fn a_watcher_gets_what_it_has_not_seen_and_then_word_of_the_restore() {
    let mut fleet = fleet();
    _ = ["a", "b"].map(|key| fleet.token(key));
    fleet.cli("backup copy").expect(0);
    _ = ["lost1", "lost2", "lost3"].map(|key| fleet.token(key));
    let old = fleet.events("");
    fleet.recover("");
    fleet.token("c");

    for (seen, expected) in [(0, &["b", "fleet", "c"][..]), (4, &["fleet", "c"])] {
        let cursor = old[seen]["cursor"].as_u64().unwrap();
        let events = fleet.events(&format!("--after {cursor}"));
        assert_eq!(Vec::from_iter(events.iter().map(|event| &event["subject"])), expected);
        assert!(events.iter().all(|event| event["cursor"].as_u64() > Some(cursor)));
        assert_eq!(events[events.len() - 2]["kind"], "restored");
    }
}

#[test]
fn neither_the_old_holder_nor_its_successor_keeps_a_key_and_nobody_gets_it_at_once() {
    let mut fleet = fleet();
    let old = fleet.token("key --session old");
    fleet.cli("select --arm-only --session selected").expect(0);
    fleet.cli("claim other --session claimant").expect(0);
    fleet.cli("backup copy").expect(0);
    fleet.cli("cancel old").expect(0);
    let new = fleet.token("key --session successor");
    fleet.recover("");
    fleet.restart();

    for (session, token) in [("old", old), ("successor", new)] {
        assert_eq!(fleet.cli(&format!("--json check key --token {token}")).json()["held"], false);
        fleet.cli("claim key").expect(75);
        fleet.cli(&format!("renew {session}")).expect(77);
    }
    fleet.cli("claim key").expect(75).prints("restored");
    fleet.cli("select --arm-only --session selected").expect(77);
    fleet.cli("claim other --session claimant").expect(77);

    // Its grade still counts, and the lapse is not held against its arm.
    fleet.cli(&format!("report selected --outcome productive --reward 0.9 --ran {OPUS}"));
    assert_eq!(fleet.standing(OPUS), (1, 0.9));
    assert!(fleet.list("arms").iter().all(|arm| arm["unreported"] == 0));
}

#[test]
fn a_restored_key_is_free_once_its_holder_reports_or_its_ttl_has_passed() {
    let mut fleet = fleet();
    fleet.token("reported --session finisher");
    fleet.token("abandoned --ttl 2s");
    fleet.cli("backup copy").expect(0);
    fleet.recover("");
    fleet.cli("report finisher --outcome productive").expect(0);
    fleet.token("reported --session fresh");
    until("the key is free", || fleet.cli("claim abandoned").code == 0);
    fleet.cli("renew fresh").expect(0);
}

#[test]
fn sessions_go_on_if_the_operator_vouches_for_them() {
    let mut fleet = fleet();
    let token = fleet.token("key --session mover");
    fleet.cli("backup copy").expect(0);
    fleet.recover("--keep-sessions");
    fleet.cli("renew mover").expect(0);
    fleet.cli(&format!("check key --token {token}")).expect(0);
}

#[test]
fn a_sound_store_is_replaced_only_by_force_and_never_under_a_server() {
    let mut fleet = fleet();
    fleet.cli("backup copy").expect(0);
    fleet.token("later");
    fleet.cli("restore copy --force").expect(1).says("server is running");
    fleet.kill();
    fleet.cli("restore copy").expect(1).says("--force");

    let set_aside = fleet.json("restore copy --force")["set_aside"].take();
    fleet.start();
    assert_eq!(fleet.json("claims"), json!([]));

    fleet.kill();
    fs::remove_dir_all(fleet.path("home/store")).unwrap();
    fs::rename(set_aside.as_str().unwrap(), fleet.path("home/store")).unwrap();
    fleet.start();
    assert_eq!(fleet.json("claims")[0]["key"], "later");
}

#[test]
fn a_damaged_store_is_set_aside_without_force() {
    let mut fleet = fleet();
    fleet.session(OPUS, "--outcome productive --reward 0.6");
    fleet.cli("backup copy").expect(0);
    fleet.kill();
    fleet.write("home/store/marker", "garbage");
    fleet.cli("serve").expect(1).says("fleetcoord restore");

    let set_aside = fleet.json("restore copy")["set_aside"].take();
    let marker = fleet.path(set_aside.as_str().unwrap()).join("marker");
    assert_eq!(fs::read_to_string(marker).unwrap(), "garbage");
    fleet.start();
    assert_eq!(fleet.standing(OPUS), (1, 0.6));
}

#[test]
fn a_bad_backup_is_refused_before_anything_is_touched() {
    let mut fleet = fleet();
    fleet.token("key");
    fleet.cli("backup copy").expect(0);
    fleet.kill();
    let text = fs::read_to_string(fleet.path("copy")).unwrap();
    fleet.write("cut", &text[..text.len() / 2]);
    fleet.write("edited", &text.replace("\"key\",\"token\"", "\"kex\",\"token\""));
    let strange = [Row { key: "session/1".into(), value: "[]".into() }];
    backup::write(&strange, File::create(fleet.path("strange")).unwrap()).unwrap();

    let cases = [("cut", "cut short"), ("edited", "altered"), ("strange", "session/1")];
    for (file, cause) in cases.into_iter().chain([("fleet.toml", "not a fleetcoord backup")]) {
        fleet.cli(&format!("restore {file} --force")).expect(1).says(cause);
        fleet.cli(&format!("restore {file} --home new")).expect(1);
    }
    assert!(!fleet.path("new").exists());
    fleet.start();
    assert_eq!(fleet.json("claims")[0]["key"], "key");
}
