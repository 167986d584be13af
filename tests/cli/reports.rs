//! What `run` tells its child, and what it then reports.

use serde_json::{Value, json};

use crate::support::{Fleet, Output};
use crate::{HOLD, ONE_ARM, let_go, newest_session, small_fleet};

/// Runs a session on a fresh fleet, and gives its `[outcome, reward, done]` too.
fn run(line: &str) -> (Output, Value) {
    let fleet = small_fleet();
    let output = fleet.cli(&format!("run {line}"));
    let session = newest_session(&fleet);
    assert!(fleet.list("claims").is_empty(), "{output:?}");
    (output, json!([session["outcome"], session["reward"], session["done"]]))
}

#[test]
fn exit_zero_is_productive_ungraded_and_not_done() {
    let (output, report) = run("-- echo hello");
    assert_eq!(output.expect(0).stdout, "hello\n");
    assert_eq!(report, json!(["productive", null, false]));
}

#[test]
fn another_exit_code_is_a_failure_and_is_passed_on() {
    for (command, code) in [("sh -c 'exit 3'", 3), ("sh -c 'kill -9 $$'", 137), ("./missing", 127)]
    {
        let (output, report) = run(&format!("-- {command}"));
        output.expect(code);
        assert_eq!(report, json!(["failed", null, false]));
    }
}

#[test]
fn a_configured_exit_code_is_a_rate_limit() {
    let config = format!("{ONE_ARM}\n[failures]\nrate_limit_exit_codes = [29]");
    let fleet = Fleet::new().with_config(&config).with_tasks(1).started();
    fleet.cli("run -- sh -c 'exit 29'").expect(29);
    assert_eq!(newest_session(&fleet)["outcome"], "rate-limited");
    fleet.cli("run -- true").expect(66);
}

#[test]
fn the_grader_sees_the_session_and_the_exit_code() {
    let grader = r#"'test "$FLEETCOORD_WORK" = task:t000 && echo 0.$FLEETCOORD_EXIT_CODE'"#;
    let (_, report) = run(&format!("--grade {grader} -- sh -c 'exit 3'"));
    assert_eq!(report, json!(["failed", 0.3, false]));
}

#[test]
fn the_graders_fields_win_over_the_childs() {
    let child = "fleetcoord report --outcome noop --reward 0.2 --done";
    assert_eq!(run(&format!("-- {child}")).1, json!(["noop", 0.2, true]));
    let grader = r#"'echo {\"outcome\": \"productive\", \"reward\": 0.9}'"#;
    assert_eq!(run(&format!("--grade {grader} -- {child}")).1, json!(["productive", 0.9, true]));
}

#[test]
fn a_childs_report_is_held_so_that_it_keeps_its_lease() {
    let fleet = small_fleet();
    let script = format!("fleetcoord report --outcome productive --done; {HOLD}");
    let run = fleet.spawn(&format!("run -- sh -c '{script}'"));
    assert!(run.first_line().contains("held"));
    assert_eq!(fleet.list("claims").len(), 1);
    let_go(&fleet);
    run.wait().expect(0);
    assert_eq!(fleet.list("tasks")[0]["state"], "done");
}

#[test]
fn a_bad_grader_costs_only_the_grade() {
    let graders = [
        "'echo 0.9; exit 1'",
        "'echo splendid'",
        "'echo 63'",
        "true",
        "./missing",
        "'sleep 600' --grade-timeout 200ms",
        r#"'echo {\"reward\": 0.9, \"ran\": \"no:such-arm\"}'"#,
    ];
    for grader in graders {
        let (output, report) = run(&format!("--grade {grader} -- true"));
        output.expect(0).says("warning");
        assert_eq!(report, json!(["productive", null, false]), "{grader}");
    }
}

#[test]
fn a_grade_is_found_at_the_end_of_a_long_output() {
    let (_, report) = run("--grade 'yes chatter | head -n 100000; echo 0.4' -- true");
    assert_eq!(report, json!(["productive", 0.4, false]));
}

#[test]
fn the_lease_is_kept_while_the_grader_outlasts_the_ttl_and_the_maximum_runtime() {
    let check = "sleep 4; fleetcoord check task:t000 --token $FLEETCOORD_TOKEN && echo 0.8";
    let (output, report) = run(&format!("--ttl 3s --max-runtime 3s --grade '{check}' -- true"));
    output.expect(0);
    assert_eq!(report, json!(["productive", 0.8, false]));
}

#[test]
fn a_late_grade_counts_once() {
    let fleet = small_fleet();
    let session = fleet.cli("run -- sh -c 'echo $FLEETCOORD_SESSION'").expect(0).stdout;
    assert_eq!(fleet.list("arms")[0]["grades"], 0);
    fleet.cli(&format!("grade {session} 0.4")).expect(0);
    fleet.sh(&format!("FLEETCOORD_SESSION={} fleetcoord grade 0.7", session.trim())).expect(0);
    assert_eq!(fleet.list("arms")[0]["grades"], 1);
    assert_eq!(newest_session(&fleet)["reward"], 0.7);
}

#[test]
fn with_no_work_the_command_does_not_run() {
    let output = Fleet::new().started().cli("run -- echo ran").expect(66).says("No work now");
    assert_eq!(output.stdout, "");
}

#[test]
fn nothing_of_an_enclosing_session_reaches_a_nested_one() {
    let fleet = small_fleet();
    let show = r#"sh -c 'echo "[$FLEETCOORD_WORK|$FLEETCOORD_TASK_FILE|$FLEETCOORD_MODEL|$FLEETCOORD_AGENT]"'"#;
    let nested = format!("run --agent bob -- fleetcoord claim k -- {show}");
    assert_eq!(fleet.cli(&nested).expect(0).stdout, "[k|||bob]\n");
    let nested = format!("claim k -- fleetcoord run --arm-only -- {show}");
    assert_eq!(fleet.cli(&nested).expect(0).stdout, "[||gpt-5.5|]\n");
}

#[test]
fn the_child_reaches_the_same_server_from_any_directory() {
    let fleet = Fleet::new().started();
    for flag in ["--home home", "--addr unix:home/fleetcoord.sock"] {
        let child = "sh -c 'cd / && fleetcoord renew'";
        fleet.sh(&format!("FLEETCOORD_HOME= fleetcoord {flag} claim k -- {child}")).expect(0);
    }
}

#[test]
fn an_expired_api_key_blocks_the_arm_and_parks_no_task() {
    let fleet = Fleet::new().with_config(ONE_ARM).with_tasks(5).started();
    let codes: Vec<_> = (0..12).map(|_| fleet.cli("run -- false").code).collect();
    assert_eq!((codes[0], codes[11]), (1, 66));
    assert_eq!(fleet.list("arms")[0]["available"], false);
    assert!(fleet.list("tasks --only parked").is_empty());
}
