//! `claim`, with and without a command.

use crate::support::{Fleet, Process, until};
use crate::{HOLD, let_go, text};

pub fn until_waiting(fleet: &Fleet, waiters: u32) {
    until("it waits", || fleet.json("status")["waiters"] == waiters);
}

#[test]
fn of_two_overlapping_sets_one_gets_all_and_the_other_none() {
    let fleet = Fleet::new().started();
    let mut codes = ["claim a b", "claim b c"].map(|line| fleet.spawn(line)).map(|p| p.wait().code);
    codes.sort();
    assert_eq!((codes, fleet.list("claims").len()), ([0, 75], 2));
}

#[test]
fn a_lapsed_session_is_told_so_and_cannot_touch_its_successor() {
    let fleet = Fleet::new().started();
    let (a, b) = (fleet.json("claim k --once --ttl 100ms"), fleet.json("claim k --wait 1m"));
    assert!(b["token"].as_u64() > a["token"].as_u64());
    for verb in ["renew", "release", "report --outcome productive --done"] {
        fleet.cli(&format!("{verb} {}", text(&a["session"]))).expect(77).says("lease ran out");
    }
    fleet.cli(&format!("check k --token {}", a["token"])).expect(77).prints(text(&b["name"]));
    fleet.cli(&format!("check k --token {}", b["token"])).expect(0);
}

#[test]
fn a_refusal_names_the_holder_and_not_its_credential() {
    let fleet = Fleet::new().with_variable("FLEETCOORD_AGENT", "bob").started();
    let grant = fleet.json("claim k");
    for (line, code) in [("claim k", 75), ("claims", 0), ("sessions", 0), ("events", 0)] {
        let output = fleet.cli(&format!("{line} --json")).expect(code).prints("bob#");
        assert!(!output.stdout.contains(text(&grant["session"])));
    }
}

#[test]
fn releasing_one_key_keeps_the_rest_and_can_cool_it() {
    let fleet = Fleet::new().started();
    let grant = fleet.json("claim a b");
    fleet.cli(&format!("release {} --key a --cooldown 1h", text(&grant["session"]))).expect(0);
    assert_eq!(fleet.cli("claim a --json").expect(75).json()["result"], "cooling");
    assert_eq!(fleet.cli("claim b --json").expect(75).json()["result"], "held");
}

#[test]
fn commands_under_one_key_never_overlap() {
    let fleet = Fleet::new().started();
    let line = "claim lock --wait 1m -- sh -c 'mkdir inside && sleep 0.02 && rmdir inside'";
    let processes: Vec<_> = (0..10).map(|_| fleet.spawn(line)).collect();
    for output in processes.into_iter().map(Process::wait) {
        assert_eq!(output.expect(0).stderr, "");
    }
}

#[test]
fn waiters_are_served_in_order_and_one_that_was_killed_is_not() {
    let fleet = Fleet::new().started();
    let holder = fleet.spawn(&format!("claim k -- sh -c 'echo; {HOLD}'"));
    holder.first_line();
    let mut waiters = Vec::new();
    for n in 1..=4 {
        waiters.push(fleet.spawn(&format!("claim k --wait 1m -- sh -c 'echo {n} >> order'")));
        until_waiting(&fleet, n);
    }
    drop(waiters.remove(1));
    until_waiting(&fleet, 3);
    let_go(&fleet);
    waiters.into_iter().for_each(|waiter| drop(waiter.wait().expect(0)));
    assert_eq!(fleet.sh("cat order").stdout, "1\n3\n4\n");
}

#[test]
fn a_wait_that_runs_out_is_a_refusal() {
    let fleet = Fleet::new().started();
    fleet.json("claim k");
    assert_eq!(fleet.cli("claim k --wait 100ms -- echo ran").expect(75).says("held").stdout, "");
}

#[test]
fn nested_commands_exclude_each_other_but_a_bare_claim_joins() {
    let fleet = Fleet::new().started();
    fleet.cli("claim k -- fleetcoord claim k -- true").expect(75);
    fleet.cli("claim k -- fleetcoord claim other").expect(0);
    assert!(fleet.list("claims").is_empty());
}

#[test]
fn a_once_key_is_done_when_its_command_succeeds_and_stays_so() {
    let mut fleet = Fleet::new().started();
    fleet.cli("claim digest --once -- sh -c 'exit 3'").expect(3);
    fleet.cli("claim digest --once -- true").expect(0);
    fleet.restart();
    assert_eq!(fleet.cli("claim digest --once --json -- true").expect(75).json()["result"], "done");
    fleet.cli("reopen digest").expect(0).prints("Reopened");
    fleet.cli("claim digest --once -- true").expect(0);
}

#[test]
fn a_command_on_a_tasks_key_does_not_finish_the_task() {
    let fleet = Fleet::new().with_tasks(1).started();
    fleet.cli("claim task:t000 -- true").expect(0);
    assert_eq!(fleet.list("tasks")[0]["state"], "todo");
}
