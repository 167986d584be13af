//! A mistake gets a clear error, changes nothing and leaves the server serving.

use crate::support::{Fleet, until};
use crate::{newest_session, small_fleet, text};

#[test]
fn bad_flags_name_their_cause_and_claim_nothing() {
    let fleet = small_fleet();
    let cases = [
        ("select --ttl 90", 2, "a number and a unit"),
        ("select --ttl -5s", 2, "not a duration"),
        ("select --ttl 999999d", 2, "10 years"),
        ("select --ttl 0s", 1, "100ms"),
        ("select --arm no:such", 1, "no:such"),
        ("select --task nope", 1, "nope"),
        ("select --json --env", 2, "only one"),
        ("--json select --context", 2, "only one"),
        ("select --session ''", 2, "--session"),
        ("select --addr localhost:1", 1, "unix:PATH"),
        ("claim", 2, "KEY"),
        ("claim ''", 1, "empty"),
        ("run", 2, "CMD"),
        ("renew", 2, "FLEETCOORD_SESSION"),
        ("check k --token x", 2, "--token"),
        ("cooldown set k", 2, "--for"),
        ("cooldown set k --for 1h --until 2999-01-01", 2, "--until"),
        ("cooldown set k --until tomorrow", 2, "not a time"),
        ("supply set nope a", 1, "nope"),
        ("cancel nobody", 1, "nobody"),
    ];
    for (line, code, cause) in cases {
        assert_eq!(fleet.cli(line).expect(code).says(cause).stdout, "", "{line}");
    }
    assert!(fleet.list("sessions").is_empty());
}

#[test]
fn a_bad_grade_or_cost_is_refused_and_the_session_goes_on() {
    let fleet = small_fleet();
    let session = text(&fleet.json("select")["session"]).to_owned();
    for grade in ["63", "-1", "-0.5", "-.5", "NaN", "inf", "-inf", "good"] {
        let report = format!("report {session} --outcome productive --reward {grade}");
        for line in [report, format!("grade {session} {grade}"), format!("grade {grade}")] {
            fleet.cli(&line).expect(2).says("from 0 to 1");
        }
    }
    fleet.cli(&format!("report {session} --outcome great")).expect(2).says("productive");
    fleet.cli(&format!("report {session} --outcome noop --cost -1")).expect(2).says("0 or more");
    assert_eq!(newest_session(&fleet)["state"], "running");
}

#[test]
fn empty_variables_count_as_unset() {
    let names = ["ADDR", "SESSION", "AGENT", "TOKEN_FILE", "CA_FILE", "HOME"];
    let fleet = (names.iter())
        .fold(Fleet::new(), |fleet, name| fleet.with_variable(&format!("FLEETCOORD_{name}"), ""));
    let server = fleet.spawn("serve");
    until("it serves", || fleet.cli("claim k").code == 0);
    assert!(fleet.path(".local/state/fleetcoord/fleetcoord.sock").exists());
    fleet.cli("renew").expect(2);
    drop(server);
}

#[test]
fn a_home_too_deep_for_a_socket_is_named_as_the_cause() {
    let fleet = Fleet::new();
    for command in ["serve", "status"] {
        fleet
            .cli(&format!("{command} --home {}", "x".repeat(120)))
            .expect(1)
            .says("shorter --home");
    }
}

#[test]
fn a_bad_config_stops_the_start_and_names_the_line() {
    let fleet = Fleet::new().with_config("\nlanez = {}");
    fleet.cli("serve --config fleet.toml").expect(1).says("lanez").says("3");
}

#[test]
fn a_broken_task_file_is_listed_and_does_not_disturb_the_others() {
    let fleet = small_fleet();
    fleet.write_task("broken", "state: [todo");
    until("it is seen", || fleet.list("tasks --only unreadable").len() == 1);
    fleet.cli("status").expect(0).prints("broken.md:");
    assert_eq!(fleet.json("select")["work"]["key"], "task:t000");
    fleet.write_task("broken", "state: todo");
    until("it is mended", || fleet.cli("select").code == 0);
}
