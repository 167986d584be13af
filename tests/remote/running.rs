//! `run` on another host than the server's.

use serde_json::{Value, json};

use crate::support::{Fleet, Process, Signal, is_alive, until};
use crate::{Away, remote};

/// Prints its process id, and runs until the file `finish` appears.
const CHILD: &str = "sh -c 'echo $$; until [ -e finish ]; do sleep 0.05; done'";

fn fleet() -> Fleet {
    let fleet = remote::fleet("lanes = {}").with_task("fix-ci", "state: todo");
    remote::on_lasting_port(fleet).started()
}

/// Returns once the child runs, with its process id.
fn start(fleet: &Fleet, flags: &str) -> (Process, String) {
    let run = fleet.spawn_as("bob", &format!("run {flags} -- {CHILD}"));
    let child = run.first_line();
    (run, child)
}

fn only_session(fleet: &Fleet) -> Value {
    let [session] = fleet.list("sessions").try_into().expect("one session");
    session
}

#[test]
fn the_grant_has_the_tasks_text_and_paths_that_fit_any_checkout() {
    let lane = "[lanes.tidy]\nbrief = 'Tidy up.'\nlessons = ['lessons/tidy.md']";
    let fleet = remote::fleet(lane);
    fleet.write("tasks/fix-ci.md", "---\nstate: todo\n---\n# Fix CI\n\nThe linter times out.\n");
    let fleet = fleet.started();
    let root = fleet.path("").canonicalize().unwrap().display().to_string();
    assert_eq!(fleet.json("select --peek")["work"]["file"], format!("{root}/tasks/fix-ci.md"));

    let task = fleet.cli_as("bob", "select --json").expect(0);
    let lane = fleet.cli_as("admin", "select --json").expect(0);
    assert!(!task.stdout.contains(&root) && !lane.stdout.contains(&root));
    assert_eq!(task.json()["work"]["file"], "tasks/fix-ci.md");
    assert_eq!(lane.json()["work"]["lessons"], json!(["lessons/tidy.md"]));
    task.prints("The linter times out.").prints("File: tasks/fix-ci.md");
    lane.prints("Read first: lessons/tidy.md");
}

#[test]
fn the_child_reaches_the_server_as_run_does_from_any_directory() {
    let fleet = fleet();
    let child = "echo $FLEETCOORD_TASK_FILE; cd /; fleetcoord claim extra && \
        fleetcoord report --outcome productive --reward 0.8 --done";
    fleet.cli_as("bob", &format!("run -- sh -c '{child}'")).expect(0).prints("tasks/fix-ci.md\n");

    let sessions = fleet.list("sessions");
    assert!(sessions.iter().all(|it| it["name"].as_str().unwrap().starts_with("bob#")));
    assert!(sessions.iter().any(|it| it["reward"] == 0.8), "{sessions:?}");
    assert_eq!(fleet.list("tasks")[0]["state"], "done");
}

#[test]
fn the_child_goes_on_through_a_restart() {
    let mut fleet = fleet();
    let (run, _) = start(&fleet, "");
    fleet.restart();
    fleet.write("finish", "");
    run.wait().expect(0);
    assert_eq!(only_session(&fleet)["outcome"], "productive");
}

#[test]
fn the_child_goes_on_through_a_rotation_of_its_token() {
    let fleet = fleet();
    let (run, _) = start(&fleet, "");
    fleet.write("bob.token", &remote::token("next"));
    fleet.cli("reload").expect(0);
    // Only a stream that was opened with the new token can bring word of this.
    fleet.cli(&format!("cancel {}", only_session(&fleet)["name"])).expect(0);
    run.wait().expect(77).says("cancelled");
}

#[test]
fn the_child_is_stopped_when_the_server_cannot_be_reached_and_the_report_waits() {
    let mut fleet = fleet();
    let (run, child) = start(&fleet, "--ttl 3s");
    fleet.kill();
    run.wait().expect(77).says("could not be reached in time");
    assert!(!is_alive(&child));

    fleet.start();
    assert!(fleet.path("away/spool").exists());
    fleet.cli_as("bob", "status").expect(0);
    assert!(!fleet.path("away/spool").exists() && !fleet.path("away/refused").exists());
}

#[test]
fn the_child_is_stopped_while_a_frozen_server_says_nothing() {
    let fleet = fleet();
    let (run, child) = start(&fleet, "--ttl 3s");
    fleet.server().signal(Signal::STOP);
    until("the child is stopped", || !is_alive(&child));
    fleet.server().signal(Signal::CONT);
    run.wait().expect(77);
}

#[test]
fn a_child_that_is_cut_off_is_gone_before_its_work_is_granted_again() {
    let fleet = fleet();
    let stubborn = "sh -c 'trap \"\" TERM; echo $$; while :; do sleep 0.05; done'";
    let run = fleet.spawn_as("bob", &format!("run --ttl 12s -- {stubborn}"));
    let child = run.first_line();
    // The server stays up, and no longer hears from bob.
    fleet.write_config(&format!("{}{}", remote::TLS, remote::TOKENS.replace("bob.token", "new")));
    fleet.write("new", &remote::token("new"));
    fleet.cli("reload").expect(0);

    fleet.cli("claim task:fix-ci --wait 50s").expect(0);
    assert!(!is_alive(&child));
    run.wait().expect(77).says("cannot renew the lease");
}
