//! `select`, alone and in a crowd.

use std::collections::BTreeSet;

use serde_json::Value;

use crate::support::{Fleet, Output, Process};
use crate::{small_fleet, text};

fn select_at_once(fleet: &Fleet, count: usize) -> (Vec<Value>, Vec<Value>) {
    let processes: Vec<_> = (0..count).map(|_| fleet.spawn("select --agent bob --json")).collect();
    let (granted, idle): (Vec<_>, Vec<_>) =
        processes.into_iter().map(Process::wait).partition(|output| output.code == 0);
    let idle = idle.into_iter().map(|output| output.expect(66).json());
    (granted.iter().map(Output::json).collect(), idle.collect())
}

#[test]
fn forty_three_at_once_get_the_best_forty_three_tasks() {
    let fleet = Fleet::new().with_tasks(157);
    let best: BTreeSet<_> = (0..43).map(|n| format!("urgent-{n}")).collect();
    best.iter().for_each(|id| fleet.write_task(id, "state: todo\npriority: urgent"));
    let (grants, _) = select_at_once(&fleet.started(), 43);
    let tasks = grants.iter().map(|grant| text(&grant["work"]["key"]).replace("task:", ""));
    assert_eq!(tasks.collect::<BTreeSet<_>>(), best);
}

#[test]
fn those_left_without_work_are_told_why() {
    let (grants, idle) = select_at_once(&Fleet::new().with_tasks(3).started(), 40);
    assert_eq!((grants.len(), idle.len()), (3, 37));
    for answer in idle {
        assert_eq!(answer["result"], "idle");
        assert_eq!(answer["skipped"]["claimed"], 3);
    }
}

#[test]
fn a_lane_with_one_place_admits_one_of_thirteen() {
    let fleet = Fleet::new().with_config("[lanes.tidy]\ncategory = \"code\"").started();
    assert_eq!(select_at_once(&fleet, 13).0.len(), 1);
}

#[test]
fn a_fleet_cap_admits_that_many_and_gives_the_rest_a_time() {
    let fleet = Fleet::new().with_config("lanes = {}\nmax_running = 10").with_tasks(30).started();
    let (grants, idle) = select_at_once(&fleet, 20);
    assert_eq!(grants.len(), 10);
    assert!(idle.iter().all(|answer| answer["retry_at"].is_string()));
}

#[test]
fn a_worker_given_a_dispatchers_session_gets_the_same_work() {
    let fleet = Fleet::new().with_tasks(2).started();
    let grant = fleet.json("select");
    let script = r#"echo "$FLEETCOORD_WORK $FLEETCOORD_TOKEN""#;
    let session = text(&grant["session"]);
    let worker = fleet.cli(&format!("run --session {session} -- sh -c '{script}'")).expect(0);
    assert_eq!(worker.stdout, format!("{} {}\n", text(&grant["work"]["key"]), grant["token"]));
    assert_eq!(
        fleet.cli(&format!("select --json --session {session}")).expect(77).json()["result"],
        "lost"
    );
}

#[test]
fn a_peek_claims_nothing() {
    let fleet = small_fleet();
    assert_eq!(fleet.json("select --peek")["result"], "preview");
    assert!(fleet.list("claims").is_empty());
}

#[test]
fn a_named_task_that_another_holds_is_refused() {
    let fleet = small_fleet();
    fleet.cli("select --task t000").expect(0).prints("Granted task:t000");
    fleet.cli("select --task t000").expect(75);
}

#[test]
fn arm_only_has_no_work() {
    let grant = small_fleet().json("select --arm-only --category code");
    assert_eq!((&grant["work"], text(&grant["arm"]["model"])), (&Value::Null, "gpt-5.5"));
}

#[test]
fn env_output_keeps_a_tasks_text_as_text() {
    let body = "it's \"$(touch ran)\" `touch ran` \\ \n; touch ran #";
    let fleet = Fleet::new();
    fleet.write("tasks/a b.md", &format!("---\nstate: todo\n---\n# Title\n{body}\n"));
    let fleet = fleet.started();
    let script =
        r#"eval "$(fleetcoord select --env)"; printf %s "$FLEETCOORD_WORK|$FLEETCOORD_BRIEF""#;
    fleet.sh(script).expect(0).prints("task:a b|").prints(body);
    assert!(!fleet.path("ran").exists());
}

#[test]
fn a_shell_loop_works_through_the_backlog() {
    let fleet = Fleet::new().with_tasks(3).started();
    let script = r#"while vars=$(fleetcoord select --env); do
        eval "$vars"; fleetcoord report --outcome productive --done || exit; done"#;
    fleet.sh(script).expect(0).says("No work now");
    assert_eq!(fleet.list("tasks --only done").len(), 3);
}

#[test]
fn context_is_the_brief_alone_and_nothing_when_idle() {
    let fleet = small_fleet();
    let brief = fleet.json("select --peek")["brief"].take();
    assert_eq!(fleet.cli("select --peek --context").expect(0).stdout.trim(), text(&brief).trim());
    fleet.cli("select --context").expect(0).prints("Do t000");
    assert_eq!(fleet.cli("select --context").expect(66).stdout, "");
}
