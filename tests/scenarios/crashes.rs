//! Whether a crash is the arm's fault or the task's.

use fleetcoord::server::core::events::Kind;
use fleetcoord::server::core::sessions::{Outcome, Report};
use fleetcoord::server::core::tasks::Priority;

use crate::world::*;

const ONE_ARM: &str = "[arms.'h:a']";
const THREE_ARMS: &str = "[arms.'h:a']\n[arms.'h:b']\n[arms.'h:c']";

/// Spawns a session every five minutes. Its child fails after `runtime` wherever it `crashes`.
fn spawn(
    world: &mut World,
    sessions: usize,
    runtime: &str,
    crashes: impl Fn(&Grant) -> bool,
) -> Vec<Grant> {
    let mut grants = Vec::new();
    for _ in 0..sessions {
        if let Ok(grant) = world.try_select(&supervised()) {
            let (report, code) = if crashes(&grant) { (Report::default(), 1) } else { (done(), 0) };
            world.try_report(&grant.id, report, exited(code, runtime)).unwrap();
            grants.push(grant);
        }
        world.pass("5m");
    }
    grants
}

#[test]
fn an_expired_key_blocks_the_arm_and_parks_no_task() {
    for (arms, runtime) in
        [(ONE_ARM, "1s"), (ONE_ARM, "2m"), (THREE_ARMS, "1s"), (THREE_ARMS, "2m")]
    {
        let mut world = World::plain(arms).with_tasks(20);
        spawn(&mut world, 100, runtime, |_| true);
        assert!(!world.events(Kind::ArmBlocked).is_empty());
        let parked = (0..20).filter(|n| world.status(&format!("t{n:03}")) == "parked");
        assert_eq!(parked.count(), 0, "{arms} failing after {runtime}");
    }
}

#[test]
fn a_burst_of_crashes_leaves_no_strike_and_select_gives_the_time_that_the_arm_is_back() {
    for runtime in ["1s", "2m"] {
        let mut world = World::plain(ONE_ARM).with_tasks(43);
        let grants: Vec<Grant> =
            (0..43).map(|_| world.try_select(&supervised()).unwrap()).collect();
        for grant in grants {
            world.try_report(&grant.id, Report::default(), exited(1, runtime)).unwrap();
        }
        for id in (0..43).map(|n| format!("t{n:03}")) {
            assert_eq!((world.status(&id), world.strikes(&id)), ("ready", 0));
        }
        assert_eq!(world.idle().retry_at, world.in_time("30m"));
    }
}

#[test]
fn without_arms_a_broken_harness_parks_no_task() {
    let mut world = World::plain("").with_tasks(3);
    assert_eq!(spawn(&mut world, 100, "1s", |_| true).len(), 100);
    assert_eq!(world.events(Kind::Parked), [""; 0]);
}

#[test]
fn one_expired_key_costs_the_other_arms_nothing() {
    let mut world = World::plain(THREE_ARMS).with_tasks(40);
    spawn(&mut world, 100, "1s", |grant| grant.arm() == "h:a");
    assert!((0..40).all(|n| world.status(&format!("t{n:03}")) == "done"));
    assert!(world.events(Kind::ArmBlocked).iter().all(|arm| arm == "arm:h:a"));
}

#[test]
fn a_task_that_crashes_everywhere_is_parked_and_blocks_no_arm() {
    for (arms, others) in [(THREE_ARMS, 0), (THREE_ARMS, 10), (ONE_ARM, 10), ("", 10)] {
        let mut world =
            World::plain(arms).with_tasks(others).with([task("bad").priority(Priority::Urgent)]);
        let grants = spawn(&mut world, 60, "1s", |grant| grant.key() == "task:bad");
        assert_eq!(world.status("bad"), "parked", "{arms}");
        assert_eq!(world.events(Kind::ArmBlocked), [""; 0]);
        assert!(grants.len() <= others + 5, "{} sessions", grants.len());
    }
}

#[test]
fn a_graded_failure_is_no_crash() {
    let mut world = World::plain(ONE_ARM).with_tasks(5);
    for _ in 0..5 {
        let grant = world.select();
        world.report(&grant.id, Report { grade: Some(grade(0.1)), ..outcome(Outcome::Failed) });
    }
    assert_eq!(world.idle().skipped["cooling"], 5);
}
