//! A store and a backup of each format, which every later version must open.
//!
//! Those of the newest format can be made again until it is released:
//! `cargo test --test transfer -- --ignored make_the_fixtures`

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::time::Duration;

use fleetcoord::server::core::rows::FORMAT;
use fleetcoord::server::core::time::Now;
use fleetcoord::server::store::backup;
use fleetcoord::server::{config, core};
use jiff::tz::TimeZone;
use serde_json::{Value, json};

use crate::support::{Fleet, Signal};
use crate::{GPT, OPUS, lines, record};

const POLICY: &str = r#"
arms."claude-code:opus" = {}
arms."codex:gpt-5.5" = {}
health.window = 5
lanes.ideas = { category = "strategic", ideas = true, cooldown = "1s" }
lanes.research = { category = "research", supply = true }
"#;
const CENTURY_AHEAD: &str = "2127-01-01T00:00:00Z";

fn fixture(format: u32, name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("tests/fixtures/format-{format}/{name}"))
}

fn workspace() -> Fleet {
    let fleet = (Fleet::new().with_config(POLICY))
        .with_task("finished", "state: todo\ncategory: code")
        .with_task("crashing", "state: someday\ncategory: code");
    let idea = "---\nimpact: 9\nfeasibility: 9\nalignment: 9\n---\n# Cache builds\n";
    fleet.write("ideas/cache.md", idea);
    fleet
}

fn records() -> String {
    lines([record(0, 0.25), record(1, 0.25)])
}

fn state() -> String {
    json!({"arms": {GPT: {"alpha": 9, "beta": 3, "total_selections": 12}}}).to_string()
}

fn copy_store(from: &Path, to: &Path) {
    fs::create_dir_all(to).unwrap();
    for entry in fs::read_dir(from).unwrap().map(|entry| entry.unwrap()) {
        if entry.path().is_file() {
            fs::write(to.join(entry.file_name()), fs::read(entry.path()).unwrap()).unwrap();
        }
    }
}

#[test]
#[ignore = "it overwrites the fixtures"]
fn make_the_fixtures() {
    let mut fleet = workspace().started();
    fleet.import("sessions --agent bob", &records());
    fleet.import("bandit", &state());
    let graded = "--outcome productive --reward 0.25";
    for line in [
        format!("select --agent bob --task finished --arm {OPUS} --session task"),
        format!("report task {graded} --done --cost 1.5"),
        format!("select --agent bob --category strategic --arm {OPUS} --session idea"),
        format!("report idea {graded} --done"),
        "supply set research memory tools".into(),
        "claim greeting --once --session once".into(),
        "report once --outcome productive --done".into(),
        format!("cooldown set topic --until {CENTURY_AHEAD} --reason embargo"),
        "claim lock --ttl 3000d --session holder".into(),
    ] {
        fleet.cli(&line).expect(0);
    }
    // What came before is then in sled, and what follows is in the journal.
    fleet.restart();
    (0..3).for_each(|_| _ = fleet.session(OPUS, graded));
    fleet.cli(&format!("run --task crashing --arm {GPT} -- false")).expect(1);
    for line in ["pause", "health", "backup copy"] {
        fleet.cli(line).expect(0);
    }
    fleet.stop_with(Signal::TERM).expect(0);

    let rows = backup::read(File::open(fleet.path("copy")).unwrap()).unwrap();
    let filled: BTreeSet<_> = rows.iter().map(|row| row.key.split('/').next().unwrap()).collect();
    let now = Now { wall: jiff::Timestamp::now(), monotonic: Duration::ZERO };
    let mut empty =
        core::Fleet::load([], config::parse("").unwrap(), TimeZone::UTC, 0, now).unwrap();
    assert_eq!(filled, BTreeSet::from_iter(empty.table_names()), "every table needs a row");

    _ = fs::remove_dir_all(fixture(FORMAT, "store"));
    copy_store(&fleet.path("home/store"), &fixture(FORMAT, "store"));
    fs::write(fixture(FORMAT, "backup.jsonl"), fs::read(fleet.path("copy")).unwrap()).unwrap();
}

/// Checks whatever does not pass with time.
fn serve_and_check(fleet: Fleet) {
    let fleet = fleet.with_serve_flags("--config fleet.toml --moved").started();
    let each = |view, field| Value::from_iter(fleet.list(view).iter().map(|it| it[field].clone()));

    assert_eq!(fleet.json("status")["paused"], true);
    assert_eq!(each("arms", "grades"), json!([7, 12]));
    assert_eq!(each("tasks", "state"), json!(["someday", "done"]));
    assert_eq!(each("claims", "key"), json!(["lock"]));
    assert_eq!(each("supply list", "total")[1], 2);
    assert_eq!(fleet.list("sessions").len(), 8);
    let health = fleet.json("health");
    assert_eq!(health["heartbeat"]["mean"], 0.25);
    assert!(health["alerts"].to_string().contains("value_drift"), "{health}");
    fleet.cli("claim greeting").expect(75).prints("done");
    fleet.cli("claim topic").expect(75).prints("embargo");
    fleet.cli("renew holder").expect(0);
    fleet.cli("events --after 0").expect(0).prints("task:finished");

    assert_eq!(fleet.import("bandit", &state())["taken"], 0);
    let regraded = fleet.import("sessions", &lines([record(0, 0.5), record(1, 0.25)]));
    assert_eq!([&regraded["taken"], &regraded["corrected"]], [0, 1]);
    fleet.cli("grade task 0.5").expect(0);

    fleet.cli("resume").expect(0);
    fleet.cli("cooldown clear ideas:cache").expect(0);
    fleet.cli("select --agent bob --category strategic --context").expect(0).prints("design");
}

#[test]
fn the_store_opens_with_its_contents() {
    for format in 1..=FORMAT {
        let fleet = workspace();
        fleet.home().create().unwrap();
        copy_store(&fixture(format, "store"), &fleet.path("home/store"));
        serve_and_check(fleet);
    }
}

#[test]
fn the_backup_restores_with_its_contents() {
    for format in 1..=FORMAT {
        let fleet = workspace();
        fs::copy(fixture(format, "backup.jsonl"), fleet.path("copy")).unwrap();
        fleet.cli("restore copy --keep-sessions").expect(0);
        serve_and_check(fleet);
    }
}
