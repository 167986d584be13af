//! Reports, and how a wrapper's is merged with its child's.

use fleetcoord::server::core::error::Error;
use fleetcoord::server::core::sessions::{Exit, ExitKind, Outcome, Report};

use crate::world::*;

fn running(config: &str) -> (World, Grant) {
    let mut world = World::plain(config).with_tasks(1);
    let grant = world.try_select(&supervised()).unwrap();
    (world, grant)
}

#[test]
fn an_exit_decides_the_outcome_when_nobody_reported_one() {
    let timed_out = Some(Exit { kind: ExitKind::TimedOut, code: 0, runtime: parse("1h") });
    for (exit, expected, status, strikes) in [
        (exited(0, "5m"), Outcome::Productive, "cooling", 0),
        (exited(1, "5m"), Outcome::Failed, "cooling", 1),
        (timed_out, Outcome::Failed, "cooling", 1),
        (exited(42, "5m"), Outcome::RateLimited, "ready", 0),
        (exited(43, "5m"), Outcome::Outage, "ready", 0),
    ] {
        let (mut world, grant) =
            running("[failures]\nrate_limit_exit_codes = [42]\noutage_exit_codes = [43]");
        world.try_report(&grant.id, Report::default(), exit).unwrap();
        assert_eq!(world.session(&grant.id).outcome(), Some(expected));
        assert_eq!((world.status("t000"), world.strikes("t000")), (status, strikes), "{exit:?}");
    }
}

#[test]
fn a_childs_report_is_held_until_it_exits_and_the_graders_fields_win() {
    let (mut world, grant) = running("");
    world.report(&grant.id, Report { cost: Some(1.5), ..graded(0.9) });
    world.restart_after("1s");
    assert_eq!(world.status("t000"), "claimed");

    let grader = Report { grade: Some(grade(0.4)), ..Report::default() };
    world.try_report(&grant.id, grader, exited(1, "1s")).unwrap();
    let session = world.session(&grant.id);
    assert_eq!((session.outcome(), session.grade()), (Some(Outcome::Productive), Some(grade(0.4))));
    assert_eq!((session.report.as_ref().unwrap().cost, world.status("t000")), (Some(1.5), "done"));
}

#[test]
fn a_held_report_takes_effect_if_the_wrapper_dies() {
    let (mut world, grant) = running("");
    world.report(&grant.id, graded(0.9));
    world.pass("1m");
    assert_eq!(
        (world.status("t000"), world.session(&grant.id).grade()),
        ("done", Some(grade(0.9)))
    );
}

#[test]
fn an_interrupted_or_cancelled_session_gets_no_strike_and_no_grade() {
    let failed = Report { grade: Some(grade(0.0)), ..outcome(Outcome::Failed) };
    for cancel in [false, true] {
        let (mut world, grant) = running("[arms.'h:m']");
        world.report(&grant.id, failed.clone());
        if cancel {
            world.run(|fleet| fleet.cancel(&grant.id).map(drop)).unwrap();
        }
        let exit = Exit { kind: ExitKind::Interrupted, code: 143, runtime: parse("5m") };
        world.try_report(&grant.id, Report::default(), Some(exit)).unwrap();
        assert_eq!((world.status("t000"), world.strikes("t000")), ("ready", 0));
        assert_eq!(world.session(&grant.id).grade(), None);
    }
}

#[test]
fn a_repeated_report_changes_nothing_and_a_different_one_is_refused() {
    let mut world = World::plain("").with_tasks(1);
    let grant = world.select();
    world.report(&grant.id, outcome(Outcome::Failed));
    world.commit();
    world.report(&grant.id, outcome(Outcome::Failed));
    assert!(matches!(world.try_report(&grant.id, done(), None), Err(Error::Conflict(_))));
    assert_eq!((world.commit(), world.strikes("t000")), (0, 1));
}

#[test]
fn a_bad_report_is_refused_and_the_session_goes_on() {
    let mut world = World::plain("[arms.'h:m']").with_tasks(1);
    let grant = world.select();
    world.commit();
    for bad in [
        Report::default(),
        Report { cost: Some(f64::NAN), ..done() },
        Report { cost: Some(-1.0), ..done() },
        Report { ran: Some(parse("h:unknown")), ..done() },
    ] {
        assert!(world.try_report(&grant.id, bad, None).is_err());
    }
    assert_eq!((world.commit(), world.status("t000")), (0, "claimed"));
}
