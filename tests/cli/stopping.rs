//! How `run` stops its child, and that nothing outlives it.

use serde_json::Value;

use crate::support::{Fleet, Process, Signal, is_alive, until};
use crate::{HOLD, let_go, newest_session, small_fleet, text};

/// Prints its own id and a grandchild's, then hangs.
pub const FAMILY: &str = "sleep 600 & echo $$ $!; wait";

pub fn until_gone(pids: &str) {
    until("the child and all that it started are gone", || !pids.split(' ').any(is_alive));
}

fn cancel_newest(fleet: &Fleet) {
    fleet.cli(&format!("cancel '{}'", text(&newest_session(fleet)["name"]))).expect(0);
}

#[test]
fn a_cancel_stops_the_whole_group_long_before_the_next_renewal() {
    let fleet = small_fleet();
    let run = fleet.spawn(&format!("run --ttl 1h --grade 'echo 1' -- sh -c '{FAMILY}'"));
    let pids = run.first_line();
    cancel_newest(&fleet);
    run.wait().expect(77).says("cancelled");
    until_gone(&pids);
    assert_eq!(newest_session(&fleet)["reward"], Value::Null);
}

#[test]
fn at_the_maximum_runtime_even_a_child_that_ignores_sigterm_is_stopped() {
    let fleet = small_fleet();
    let flags = "--max-runtime 2s --kill-after 200ms";
    let run = fleet.spawn(&format!("run {flags} -- sh -c 'trap \"\" TERM; {FAMILY}'"));
    let pids = run.first_line();
    run.wait().expect(77).says("maximum runtime");
    until_gone(&pids);
    assert_eq!(newest_session(&fleet)["outcome"], "failed");
    assert!(fleet.list("claims").is_empty());
}

#[test]
fn a_killed_wrapper_leaves_no_child_and_its_keys_come_free_together() {
    let fleet = Fleet::new().started();
    let wrapper = fleet.spawn(&format!("claim a b c --ttl 2s -- sh -c '{FAMILY}'"));
    let pids = wrapper.first_line();
    wrapper.signal(Signal::KILL);
    until_gone(&pids);
    until("the keys are free", || match fleet.list("claims").len() {
        3 => false,
        0 => true,
        some => panic!("{some} of 3 keys are held"),
    });
}

#[test]
#[cfg(target_os = "linux")]
fn a_descendant_in_a_group_of_its_own_goes_too() {
    for signal in [Signal::KILL, Signal::TERM] {
        let fleet = small_fleet();
        let run = fleet.spawn(r#"run -- sh -c 'setsid sh -c "echo \$\$; exec sleep 600" & wait'"#);
        let pid = run.first_line();
        run.signal(signal);
        until_gone(&pid);
    }
}

#[test]
fn what_a_finished_child_leaves_running_is_stopped() {
    let output = small_fleet().cli("run -- sh -c 'trap \"\" TERM; sleep 600 & echo $!'").expect(0);
    until_gone(output.stdout.trim());
}

#[test]
fn a_signal_is_passed_on_and_leaves_no_strike_and_no_grade() {
    for (signal, name) in [(Signal::TERM, "TERM"), (Signal::INT, "INT")] {
        let fleet = small_fleet();
        let script = format!("trap \"exit 9\" {name}; echo; {HOLD}");
        let run = fleet.spawn(&format!("run --grade 'echo 1' -- sh -c '{script}'"));
        run.first_line();
        run.signal(signal);
        run.wait().expect(9);
        let session = newest_session(&fleet);
        assert_eq!((&session["outcome"], &session["reward"]), (&Value::Null, &Value::Null));
        assert!(fleet.list("claims").is_empty());
    }
}

#[test]
fn a_user_signal_is_passed_on_and_nohup_is_respected() {
    let fleet = small_fleet();
    let mut nohup = fleet.program("nohup");
    let script = format!("trap 'echo got it' USR1; echo; {HOLD}");
    nohup.args(["fleetcoord", "run", "--", "sh", "-c", &script]);
    let run = Process::spawn(nohup);
    run.first_line();
    run.signal(Signal::HUP);
    run.signal(Signal::USR1);
    until("the child hears", || run.stdout().contains("got it"));
    let_go(&fleet);
    run.wait().expect(0);
    assert_eq!(newest_session(&fleet)["outcome"], "productive");
}

#[test]
fn a_frozen_wrapper_whose_work_was_taken_stops_its_child_on_waking() {
    let fleet = small_fleet();
    let run = fleet.spawn(&format!("run --ttl 2s -- sh -c '{FAMILY}'"));
    let pids = run.first_line();
    run.signal(Signal::STOP);
    let successor = fleet.json("claim task:t000 --wait 1m");
    run.signal(Signal::CONT);
    run.wait().expect(77);
    until_gone(&pids);
    assert_eq!(fleet.list("claims")[0]["token"], successor["token"]);
}

#[test]
fn a_job_that_outlasts_its_ttl_keeps_its_work() {
    let fleet = small_fleet();
    let run = fleet.spawn(&format!("run --ttl 2s -- sh -c 'echo; {HOLD}'"));
    run.first_line();
    fleet.cli("claim task:t000 --wait 5s").expect(75);
    let_go(&fleet);
    run.wait().expect(0);
}
