//! Operating a live fleet.

use serde_json::Value;

use crate::support::{Fleet, Process, Signal, until};
use crate::{HOLD, ONE_ARM, small_fleet, text};

fn events(lines: &str) -> Vec<Value> {
    lines
        .split_inclusive('\n')
        .filter(|line| line.ends_with('\n'))
        .map(|line| line.parse().unwrap())
        .collect()
}

fn until_event_on(follower: &Process, key: &str) {
    until("the event is printed", || {
        events(&follower.stdout()).iter().any(|e| e["subject"] == key)
    });
}

#[test]
fn sigterm_ends_the_server_cleanly_though_streams_are_open() {
    let mut fleet = small_fleet();
    let run = fleet.spawn(&format!("run -- sh -c 'echo; {HOLD}'"));
    run.first_line();
    let follower = fleet.spawn("events -f");
    follower.first_line();
    fleet.stop_with(Signal::TERM).expect(0);
    fleet.start();
    assert_eq!(fleet.list("claims").len(), 1);
}

#[test]
fn a_second_server_on_one_home_is_refused_and_the_first_goes_on() {
    let fleet = small_fleet();
    fleet.cli("serve --config fleet.toml").expect(1);
    fleet.json("select");
}

#[test]
fn a_reload_applies_a_good_policy_and_keeps_the_old_one_over_a_bad_one() {
    let fleet = small_fleet();
    fleet.write_config(&format!("{ONE_ARM}\n[arms.\"gptme:local\"]"));
    assert_eq!(fleet.json("reload --check")["changed"], true);
    assert_eq!(fleet.list("arms").len(), 1);
    fleet.cli("reload").expect(0).prints("now in force");
    fleet.write_config("\n\nlanes = = {}");
    fleet.cli("reload").expect(1).says("fleet.toml").says("4");
    assert_eq!(fleet.list("arms").len(), 2);
}

#[test]
fn sighup_reloads_and_survives_a_bad_policy() {
    let fleet = small_fleet();
    fleet.write_config("no_such_setting = 1");
    fleet.server().signal(Signal::HUP);
    until("it is logged", || fleet.server().stderr().contains("no_such_setting"));
    assert_eq!(fleet.list("arms").len(), 1);
    fleet.write_config("lanes = {}");
    fleet.server().signal(Signal::HUP);
    until("the arm is gone", || fleet.list("arms").is_empty());
}

#[test]
fn a_pause_stops_selection_and_not_direct_claims() {
    let fleet = small_fleet();
    fleet.json("pause");
    fleet.cli("select").expect(66);
    fleet.cli("status").prints("paused");
    fleet.json("claim k");
    fleet.json("resume");
    fleet.json("select");
}

#[test]
fn calm_waits_for_the_fleet_to_thin() {
    let fleet = small_fleet();
    let grants: Vec<_> = (0..10).map(|_| fleet.json("select --arm-only")).collect();
    fleet.cli("calm").expect(75);
    let waiter = fleet.spawn("calm --wait 5m");
    fleet.json(&format!("release {}", text(&grants[0]["session"])));
    waiter.wait().expect(0);
}

#[test]
fn a_cooldown_on_an_arm_holds_until_it_is_cleared() {
    let fleet = small_fleet().with_variable("TZ", "UTC-2");
    let cooldown = fleet.json("cooldown set arm:codex:gpt-5.5 --until 2030-01-01 --reason quota");
    assert_eq!(cooldown["until"], "2029-12-31T22:00:00Z");
    fleet.cli("cooldown list").prints("quota");
    fleet.cli("select").expect(66);
    fleet.json("cooldown clear arm:codex:gpt-5.5");
    fleet.json("select");
}

#[test]
fn a_supply_is_listed_and_granted() {
    let lane = "[lanes.research]\ncategory = \"research\"\nsupply = true";
    let fleet = Fleet::new().with_config(lane).started();
    fleet.cli("supply set research memory tools").expect(0).prints("2 items");
    assert_eq!(fleet.list("supply list")[0]["total"], 2);
    assert_eq!(fleet.json("select")["work"]["key"], "research:memory");
}

#[test]
fn gates_come_by_how_much_they_free_and_an_approval_opens_one() {
    let fleet = Fleet::new()
        .with_task("a", "state: waiting\nwaiting_for: recheck after 2999-01-01")
        .with_task("b", "state: waiting\nwaiting_for: maintainer's approval")
        .with_task("c", "state: todo\nrequires: b")
        .started();
    let tasks = |line| fleet.list(line).iter().map(|gate| text(&gate["task"])).collect::<String>();
    assert_eq!((tasks("gates"), tasks("gates --human")), ("ba".into(), "b".into()));
    assert_eq!(fleet.json("gate check --dry-run")["asked"], 0);
    fleet.cli("select").expect(66);
    fleet.cli("gate approve b").expect(0).prints("cleared");
    assert_eq!(fleet.json("select")["work"]["key"], "task:b");
}

#[test]
fn events_are_followed_through_a_restart_with_none_missed_or_repeated() {
    let mut fleet = Fleet::new().started();
    fleet.json("claim before");
    let follower = fleet.spawn("events -f --json");
    until_event_on(&follower, "before");
    for (signal, key) in [(Signal::KILL, "after-kill"), (Signal::TERM, "after-term")] {
        fleet.stop_with(signal);
        fleet.start();
        fleet.json(&format!("claim {key}"));
        until_event_on(&follower, key);
    }
    assert_eq!(follower.stdout(), fleet.cli("events --json").stdout);
}

#[test]
fn events_resume_after_a_cursor() {
    let fleet = Fleet::new().started();
    ["a", "b", "c"].iter().for_each(|key| drop(fleet.json(&format!("claim {key}"))));
    let read = |flags: &str| events(&fleet.cli(&format!("events --json {flags}")).expect(0).stdout);
    let all = read("");
    assert_eq!(read(&format!("--after {}", all[0]["cursor"])), all[1..]);
    assert_eq!(read("--last 2"), all[all.len() - 2..]);
    assert!(read("--last 0").is_empty());
}
