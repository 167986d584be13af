//! Which arms can run, and who gets a grade. How the bandit learns is tested beside it.

use std::collections::BTreeSet;

use fleetcoord::server::core::bandit::Standing;
use fleetcoord::server::core::events::Kind;
use fleetcoord::server::core::names::{Grade, SessionId};
use fleetcoord::server::core::select::SelectAsk;
use fleetcoord::server::core::sessions::{Outcome, Report};

use crate::world::*;

const ARMS: &str = "
[arms.'cc:opus']
account = 'anthropic'
aliases = ['cc:claude-opus']
[arms.'cc:sonnet']
account = 'anthropic'
[arms.'codex:gpt']
";

fn arm_only(arms: &[&str]) -> SelectAsk {
    SelectAsk { arm_only: true, arms: arms.iter().map(|arm| arm.to_string()).collect(), ..bob() }
}

fn standing(world: &World, arm: &str) -> Standing {
    world.fleet.bandit().standings(&world.fleet.policy().bandit, &[&parse(arm)], None).remove(0)
}

fn play(world: &mut World, arm: &str, sessions: usize, mean: f64) {
    for n in 0..sessions {
        let grant = world.try_select(&arm_only(&[arm])).unwrap();
        world.report(&grant.id, graded(mean + [-0.15, 0.0, 0.15][n % 3]));
    }
}

fn arms_granted(world: &mut World, ask: &SelectAsk) -> BTreeSet<String> {
    (0..100).filter_map(|_| world.try_select(ask).ok()).map(|grant| grant.arm().into()).collect()
}

#[test]
fn a_late_grade_teaches_nothing_at_first_and_then_counts_once() {
    let mut world = World::plain(ARMS);
    let grant = world.try_select(&arm_only(&["codex:gpt"])).unwrap();
    world.report(&grant.id, outcome(Outcome::Productive));
    assert_eq!(standing(&world, "codex:gpt").grades, 0);
    world.restart_after("1h");
    for _ in 0..2 {
        world.run(|fleet| fleet.grade(&grant.id, grade(0.8))).unwrap();
        assert_eq!(standing(&world, "codex:gpt").grades, 1);
    }
}

#[test]
fn a_correction_replaces_a_grade() {
    let means = [&[0.9][..], &[0.1, 0.9]].map(|grades| {
        let mut world = World::plain(ARMS);
        play(&mut world, "codex:gpt", 30, 0.5);
        let grant = world.try_select(&arm_only(&["codex:gpt"])).unwrap();
        world.report(&grant.id, outcome(Outcome::Productive));
        grades.iter().for_each(|value| {
            _ = world.run(|fleet| fleet.grade(&grant.id, grade(*value))).unwrap()
        });
        let Standing { grades, mean, .. } = standing(&world, "codex:gpt");
        assert_eq!(grades, 31);
        mean
    });
    assert!((means[0] - means[1]).abs() < 0.005, "{means:?}");
}

#[test]
fn the_grade_goes_to_the_arm_that_ran_under_any_of_its_names() {
    let mut world = World::plain(ARMS);
    let grant = world.try_select(&arm_only(&["codex:gpt"])).unwrap();
    world.report(&grant.id, Report { ran: Some(parse("cc:claude-opus")), ..graded(0.7) });
    let (chosen, ran) = (standing(&world, "codex:gpt"), standing(&world, "cc:opus"));
    assert_eq!((chosen.grades, chosen.substitutions, ran.grades), (0, 1, 1));
}

/// A session on `codex:gpt` that lapses, is graded 0, and is only then heard from.
fn graded_before(world: &mut World, late: Report) -> SessionId {
    let id = world.try_select(&arm_only(&["codex:gpt"])).unwrap().id;
    world.pass("2h");
    world.run(|fleet| fleet.grade(&id, grade(0.0))).unwrap();
    world.restart_after("1m");
    world.report(&id, late);
    id
}

#[test]
fn a_grade_that_came_before_the_report_moves_to_the_arm_that_ran() {
    for earlier in [0, 3, 30] {
        let [mut direct, mut late] = [(); 2].map(|()| World::plain(ARMS));
        for world in [&mut direct, &mut late] {
            play(world, "cc:opus", earlier, 0.6);
            play(world, "codex:gpt", earlier, 0.6);
        }
        let ran = Report { ran: Some(parse("cc:opus")), ..graded(0.0) };
        let id = direct.try_select(&arm_only(&["codex:gpt"])).unwrap().id;
        direct.report(&id, ran.clone());
        let late_id = graded_before(&mut late, Report { grade: None, ..ran });

        // A correction follows the grade to where it went.
        for value in [0.0, 0.9] {
            direct.run(|fleet| fleet.grade(&id, grade(value))).unwrap();
            late.run(|fleet| fleet.grade(&late_id, grade(value))).unwrap();
            for arm in ["codex:gpt", "cc:opus"] {
                let [right, got] =
                    [&direct, &late].map(|it| it.fleet.bandit().summary(&parse(arm)));
                assert_eq!(got.grades, right.grades, "{arm} after {earlier}");
                assert!((got.mean.get() - right.mean.get()).abs() < 1e-3, "{got:?} {right:?}");
            }
        }
    }
}

#[test]
fn a_grade_is_taken_back_when_the_late_report_blames_the_provider() {
    for fault in [Outcome::RateLimited, Outcome::Outage] {
        let mut world = World::plain(ARMS);
        play(&mut world, "codex:gpt", 6, 0.6);
        graded_before(&mut world, outcome(fault));
        let left = world.fleet.bandit().summary(&parse("codex:gpt"));
        assert_eq!(left.grades, 6);
        assert!((left.mean.get() - 0.6).abs() < 1e-3, "{left:?}");
    }
}

#[test]
fn a_rate_limit_cools_the_account_and_leaves_quality_and_the_task_alone() {
    let mut world = World::plain(ARMS).with_tasks(1);
    let opus = SelectAsk { arms: vec!["cc:opus".into()], ..bob() };
    let grant = world.try_select(&opus).unwrap();
    let limited = Report {
        retry_after: Some(parse("2h")),
        grade: Some(grade(0.0)),
        ..outcome(Outcome::RateLimited)
    };
    world.report(&grant.id, limited);

    assert_eq!(
        (world.status("t000"), world.strikes("t000"), standing(&world, "cc:opus").grades),
        ("ready", 0, 0)
    );
    world.pass("119m");
    assert_eq!(arms_granted(&mut world, &arm_only(&[])), ["codex:gpt".into()].into());
    world.pass("1m");
    world.try_select(&opus).unwrap();
}

#[test]
fn a_limit_on_one_model_leaves_its_siblings() {
    let mut world = World::plain(ARMS);
    let until = world.in_time("1h");
    assert_eq!(
        world.run(|fleet| fleet.set_cooldown(parse("arm:cc:claude-opus"), until, None)),
        Ok(parse("arm:cc:opus"))
    );
    assert_eq!(
        arms_granted(&mut world, &arm_only(&[])),
        ["cc:sonnet".into(), "codex:gpt".into()].into()
    );
}

#[test]
fn when_no_arm_can_run_select_gives_the_earliest_time_and_claims_no_work() {
    let mut world = World::plain(ARMS).with_tasks(1);
    for (key, period) in
        [("account:anthropic", "3h"), ("arm:codex:gpt", "2h"), ("arm:cc:opus", "1h")]
    {
        let until = world.in_time(period);
        world.run(|fleet| fleet.set_cooldown(parse(key), until, None)).unwrap();
    }
    assert_eq!((world.idle().retry_at, world.status("t000")), (world.in_time("2h"), "ready"));
}

#[test]
fn an_unknown_name_is_an_error_and_not_a_new_arm() {
    let mut world = World::plain(ARMS);
    assert!(
        world
            .fleet
            .peek(&arm_only(&["cc:opsu"]))
            .unwrap_err()
            .to_string()
            .contains("cc:opus, cc:sonnet")
    );
    let until = world.in_time("1h");
    for key in ["arm:cc:opsu", "account:antropic"] {
        assert!(world.run(|fleet| fleet.set_cooldown(parse(key), until, None)).is_err());
    }
}

#[test]
fn an_arm_runs_no_more_than_its_cap() {
    let mut world =
        World::plain("[arms.'h:a']\nmax_running = 2\n[arms.'h:b']\nmax_running = 3").with_tasks(9);
    let mut arms: Vec<String> = (0..9)
        .filter_map(|_| world.try_select(&bob()).ok())
        .map(|grant| grant.arm().into())
        .collect();
    arms.sort();
    assert_eq!(arms, ["h:a", "h:a", "h:b", "h:b", "h:b"]);
}

#[test]
fn no_exploration_is_spent_on_an_arm_in_a_category_that_it_is_barred_from() {
    let mut world = World::plain(
        "[arms.'h:good']\n[arms.'h:poor']\n[arms.'h:barred']\nexcept_categories = ['content']",
    );
    play(&mut world, "h:poor", 30, 0.2);
    let (content, mut forced) =
        (SelectAsk { category: Some(parse("content")), ..arm_only(&[]) }, 0);
    for n in 0..3000 {
        let grant = world.try_select(&content).unwrap();
        assert_ne!(grant.arm(), "h:barred");
        forced += usize::from(grant.signals("ts_convergence"));
        world.report(
            &grant.id,
            graded([0.0, 0.1][n % 2] + if grant.arm() == "h:good" { 0.7 } else { 0.2 }),
        );
    }
    assert!((1..150).contains(&forced), "{forced} forced");
}

#[test]
fn work_that_no_arm_may_run_is_passed_over_for_work_that_one_may() {
    let mut world = World::plain("[arms.'h:a']\ncategories = ['code']")
        .with([task("a").category("content"), task("b").category("code")]);
    assert_eq!(world.select().key(), "task:b");
    assert_eq!(world.idle().skipped["no_arm"], 1);
}

#[test]
fn an_arm_that_is_removed_or_renamed_keeps_its_history() {
    let mut world = World::plain(ARMS);
    play(&mut world, "codex:gpt", 30, 0.7);
    let before = standing(&world, "codex:gpt");
    world.reload("[arms.'cc:opus']");
    world.restart_after("1d");
    world.reload(ARMS);
    assert_eq!(standing(&world, "codex:gpt"), before);
    world.reload("[arms.'codex:gpt-5']\naliases = ['codex:gpt']");
    assert_eq!(standing(&world, "codex:gpt-5").grades, 30);
}

#[test]
fn a_sharp_drop_is_followed_and_opens_one_alert() {
    let mut world = World::plain(ARMS);
    play(&mut world, "codex:gpt", 15_000, 0.7);
    for _ in 0..20 {
        play(&mut world, "codex:gpt", 10, 0.3);
        world.pass("1m");
    }
    assert!(standing(&world, "codex:gpt").mean < 0.45);
    let opened = world.events(Kind::AlertOpened);
    assert_eq!(opened.iter().filter(|name| *name == "arm_regression:codex:gpt").count(), 1);
}

#[test]
fn an_arm_that_never_reports_back_is_counted_and_raises_an_alert() {
    let mut world = World::plain(ARMS);
    (0..6).for_each(|_| _ = world.try_select(&arm_only(&["cc:opus"])).unwrap());
    world.pass("2h");
    assert_eq!(standing(&world, "cc:opus").unreported, 6);
    assert!(world.fleet.alerts().contains_key("arm_silent:cc:opus"));
}

#[test]
fn a_grade_outside_zero_to_one_is_refused() {
    for value in [63.0, -1.0, f64::NAN, f64::INFINITY] {
        assert!(Grade::try_from(value).unwrap_err().to_string().contains("from 0 to 1"));
    }
}
