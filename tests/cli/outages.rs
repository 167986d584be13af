//! Clients while the server is down, and after it is back.

use std::fs;

use fleetcoord::client::Spool;
use fleetcoord::proto::{Outcome, ReportRequest};

use crate::claims::until_waiting;
use crate::support::{Fleet, Signal, until};
use crate::{HOLD, ONE_ARM, let_go, newest_session, small_fleet, text};

#[test]
fn with_no_server_a_call_says_how_to_start_one() {
    let fleet = Fleet::new();
    for line in ["status", "select", "claim k", "run -- true", "events -f"] {
        fleet.cli(line).expect(69).says("fleetcoord serve");
    }
    let mut fleet = fleet.started();
    fleet.kill();
    fleet.cli("status").expect(69).says("fleetcoord serve");
}

#[test]
fn a_task_finished_while_the_server_is_down_is_never_granted_again() {
    let mut fleet = small_fleet();
    let script = format!("echo; {HOLD}; fleetcoord report --outcome productive --done");
    let run = fleet.spawn(&format!("run --grade 'echo 0.6' -- sh -c '{script}'"));
    run.first_line();
    fleet.kill();
    let_go(&fleet);
    run.wait().expect(0).says("the report is kept");
    fleet.start();
    assert!(!fleet.path("home/spool").exists(), "the server itself reads kept reports");
    assert_eq!(fleet.list("tasks")[0]["state"], "done");
    assert_eq!(newest_session(&fleet)["reward"], 0.6);
    fleet.cli("select").expect(66);
}

#[test]
fn sessions_keep_their_work_through_an_outage_longer_than_their_ttl() {
    let mut fleet = Fleet::new().with_config(ONE_ARM).with_tasks(5).started();
    fleet.json("cooldown set k --for 7d");
    let line = format!("run --ttl 3s -- sh -c 'echo; {HOLD}'");
    let runs: Vec<_> = (0..5).map(|_| fleet.spawn(&line)).collect();
    runs.iter().for_each(|run| drop(run.first_line()));
    fleet.kill();
    fleet.cli("calm --wait 4s").expect(69);
    fleet.start();
    fleet.cli("claim task:t000 --wait 4s").expect(75);
    assert_eq!(fleet.list("claims").len(), 5);
    assert_eq!(fleet.list("cooldown list").len(), 1);
    let_go(&fleet);
    runs.into_iter().for_each(|run| drop(run.wait().expect(0)));
}

#[test]
fn a_cancel_still_arrives_at_once_after_a_restart() {
    let mut fleet = small_fleet();
    let run = fleet.spawn(&format!("run --ttl 1h -- sh -c 'echo $FLEETCOORD_SESSION; {HOLD}'"));
    let session = run.first_line();
    fleet.restart();
    fleet.json(&format!("cancel {session}"));
    run.wait().expect(77);
}

#[test]
fn a_wait_goes_on_through_a_restart_of_either_kind() {
    let mut fleet = Fleet::new().started();
    let holder = fleet.json("claim k");
    let waiter = fleet.spawn("claim k --wait 5m");
    for signal in [Signal::KILL, Signal::TERM] {
        until_waiting(&fleet, 1);
        fleet.stop_with(signal);
        fleet.start();
    }
    fleet.json(&format!("release {}", text(&holder["session"])));
    waiter.wait().expect(0);
}

#[test]
fn a_wait_begun_before_the_server_says_so_and_is_served() {
    let mut fleet = Fleet::new();
    let waiter = fleet.spawn("claim k --wait 5m");
    until("it says why it waits", || waiter.stderr().contains("fleetcoord serve"));
    fleet.start();
    waiter.wait().expect(0);
}

#[test]
fn the_next_call_delivers_kept_reports_and_a_refused_one_blocks_nothing() {
    let fleet = small_fleet();
    let grant = fleet.json("select");
    for session in ["nobody", text(&grant["session"])] {
        let outcome = Outcome::Productive.into();
        let (session, done) = (session.into(), Some(true));
        let report = ReportRequest { session, outcome, done, ..Default::default() };
        Spool::new(&fleet.home()).keep(&report).unwrap();
    }
    let tasks = fleet.cli("tasks --json").expect(0).says("a kept report was refused").json();
    assert_eq!(tasks[0]["state"], "done");
    assert_eq!(fs::read_dir(fleet.path("home/refused")).unwrap().count(), 1);
    assert_eq!(fleet.cli("tasks").stderr, "");
}

#[test]
fn a_kept_report_with_a_bad_field_from_the_grader_still_ends_its_session() {
    let mut fleet = small_fleet();
    let grader = r#"'echo {\"ran\": \"no:such-arm\"}'"#;
    let run = fleet.spawn(&format!("run --grade {grader} -- sh -c 'echo; {HOLD}'"));
    run.first_line();
    fleet.kill();
    let_go(&fleet);
    run.wait().expect(0);
    fleet.start();
    assert_eq!(newest_session(&fleet)["outcome"], "productive");
}
