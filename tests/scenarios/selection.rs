//! The tiers, their order and the idle answer.

use std::collections::{BTreeMap, BTreeSet};

use fleetcoord::server::core::obstacle::Obstacle;
use fleetcoord::server::core::select::{SelectAsk, Selected};
use fleetcoord::server::core::sessions::Outcome;
use fleetcoord::server::core::tasks::{Blocker, Priority, State};

use crate::world::*;

fn order(world: &mut World) -> Vec<String> {
    std::iter::from_fn(|| world.try_select(&bob()).ok())
        .map(|grant| grant.key().replace("task:", ""))
        .collect()
}

#[test]
fn forty_three_sessions_with_one_name_get_the_best_forty_three() {
    let is_best = |n: usize| (n * 37) % 200 < 43;
    let priority = |n| if is_best(n) { Priority::High } else { Priority::Medium };
    let mut world =
        World::new("").with((0..200).map(|n| task(&format!("t{n}")).priority(priority(n))));
    let granted: BTreeSet<String> = (0..43).map(|_| world.select().key().into()).collect();
    assert_eq!(granted, (0..200).filter(|n| is_best(*n)).map(|n| format!("task:t{n}")).collect());
}

#[test]
fn with_three_tasks_thirty_seven_of_forty_are_told_why_there_is_no_work() {
    let mut world = World::plain("").with_tasks(3);
    assert_eq!(order(&mut world), ["t000", "t001", "t002"]);
    for _ in 0..37 {
        let idle = world.idle();
        assert_eq!(
            (idle.skipped, idle.retry_at),
            (BTreeMap::from([("claimed", 3)]), world.in_time("1m"))
        );
        assert_eq!(idle.reasons[1], "Tier 2: nothing ready; passed over 3 claimed.");
    }
}

#[test]
fn a_fleet_cap_of_ten_admits_ten_and_counts_no_direct_claim() {
    let mut world = World::plain("max_running = 10").with_tasks(20);
    world.claim("direct", &["x"]);
    let admitted: Vec<Grant> = (0..20).filter_map(|_| world.try_select(&bob()).ok()).collect();
    assert_eq!(admitted.len(), 10);
    let idle = world.idle();
    assert_eq!((idle.skipped["fleet_full"], idle.retry_at), (1, world.in_time("1m")));
    world.release(&admitted[0].id);
    world.select();
}

#[test]
fn work_in_flight_comes_first_by_priority_and_then_age() {
    let created = |id: &str, date: &str| {
        task(id).state(State::Active).with(|task| task.created = Some(parse(date)))
    };
    let mut world = World::plain("").with([
        task("urgent-backlog").priority(Priority::Urgent),
        created("a-young", "2026-06-01T00:00Z")
            .with(|task| task.next_action = Some("Run the tests".into())),
        created("b-old", "2026-05-31T00:00Z"),
        task("review").state(State::ReadyForReview).priority(Priority::Low),
    ]);
    assert_eq!(order(&mut world), ["review", "b-old", "a-young", "urgent-backlog"]);
}

#[test]
fn the_backlog_is_scored_by_priority_tasks_unblocked_age_and_next_action() {
    let mut world = World::plain("").with([
        task("a-plain"),
        task("b-placeholder").with(|task| task.next_action = Some("TBD".into())),
        task("concrete").with(|task| task.next_action = Some("Run the tests".into())),
        task("old").with(|task| task.created = Some(parse("2025-01-01T00:00Z"))),
        task("unblocks"),
        task("dependent").requires("unblocks"),
        task("low").priority(Priority::Low),
    ]);
    assert_eq!(
        order(&mut world),
        ["low", "old", "concrete", "unblocks", "a-plain", "b-placeholder"]
    );
}

#[test]
fn a_task_rises_as_it_ages_with_nobody_touching_it() {
    let mut world = World::plain("").with([
        task("concrete").with(|task| task.next_action = Some("Run the tests".into())),
        task("ageing").with(|task| task.created = Some(parse(START))),
    ]);
    world.pass("50d");
    assert_eq!(world.select().key(), "task:ageing");
}

#[test]
fn waiting_blocked_and_ready_for_review_are_three_things() {
    let mut world = World::plain("").with([
        task("waits").waiting_for("a maintainer's decision"),
        task("blocked").blocked_by(Blocker::Prose("a maintainer's decision".into())),
        task("dependent").requires("waits"),
        task("review").state(State::ReadyForReview),
        task("finished").state(State::Done),
    ]);
    assert_eq!(order(&mut world), ["review"]);
    assert_eq!(
        world.idle().skipped,
        BTreeMap::from([("blocked", 2), ("claimed", 1), ("waiting", 1)])
    );
}

#[test]
fn an_idle_answer_gives_the_time_at_which_work_is_known_to_come_free() {
    let mut world = World::plain("").with_tasks(1);
    let grant = world.select();
    world.report(&grant.id, outcome(Outcome::Productive));
    assert_eq!(world.idle().retry_at, world.in_time("15m"));
}

#[test]
fn a_select_sees_one_pool_and_nobody_elses_tasks() {
    let mut world = World::plain("").with([
        task("hard").with(|task| task.pool = parse("frontier")),
        task("hers").with(|task| task.assigned_to = Some(parse("alice"))),
    ]);
    assert_eq!(world.idle().skipped, BTreeMap::from([("assigned", 1), ("other_pool", 1)]));
    assert_eq!(
        world.try_select(&SelectAsk { pool: parse("Frontier"), ..bob() }).unwrap().key(),
        "task:hard"
    );
    assert_eq!(
        world.try_select(&SelectAsk { agent: parse("Alice"), ..bob() }).unwrap().key(),
        "task:hers"
    );
}

#[test]
fn tasks_of_one_family_never_run_together() {
    let member = |id| task(id).with(|task| task.also_claims = vec![parse("auth")]);
    let mut world = World::plain("").with([member("a"), member("b")]);
    let first = world.select();
    assert_eq!(world.idle().skipped["claimed"], 2);
    world.report(&first.id, done());
    assert_eq!(world.select().key(), "task:b");
}

#[test]
fn a_category_comes_from_the_field_then_a_tag_that_names_one_then_a_mapped_tag() {
    let tagged = |id: &str, tags: &[&str]| {
        task(id).with(|task| task.tags = tags.iter().map(|tag| tag.to_string()).collect())
    };
    let mut world = World::plain("[tags]\nfrontend = 'design'").with([
        tagged("a", &["bug"]).category("Anything"),
        tagged("b", &["bug", "research"]),
        tagged("c", &["misc", "infra"]),
        tagged("d", &["frontend"]),
        tagged("e", &["misc"]),
    ]);
    let categories = [(); 5].map(|()| world.select().category().to_owned());
    assert_eq!(categories, ["anything", "research", "infrastructure", "design", ""]);
}

#[test]
fn naming_a_task_bypasses_the_selector_but_not_a_claim() {
    let mut world = World::plain("")
        .with([task("gated").waiting_for("a review"), task("finished").state(State::Done)]);
    let named = |id: &str| SelectAsk { task: Some(id.into()), ..bob() };
    assert_eq!(world.try_select(&named("gated")).unwrap().key(), "task:gated");
    assert!(matches!(
        world.try_select(&named("gated")),
        Err(Selected::Refused(Obstacle::Held { .. }))
    ));
    assert!(matches!(
        world.try_select(&named("finished")),
        Err(Selected::Refused(Obstacle::Done { .. }))
    ));
    assert!(world.fleet.peek(&named("missing")).is_err());
}

#[test]
fn peeks_change_neither_the_next_pick_nor_the_counters_nor_the_random_stream() {
    let worlds = [0, 100].map(|peeks| {
        let mut world = World::new("[arms.'h:a']\n[arms.'h:b']\n[arms.'h:c']").with_tasks(10);
        for _ in 0..15 {
            let previews: Vec<_> =
                (0..peeks).map(|_| world.run(|fleet| fleet.peek(&bob())).unwrap()).collect();
            let grant = world.select();
            for preview in previews {
                let Selected::Preview(preview) = preview else { panic!("{preview:?}") };
                assert_eq!(
                    (&preview.work, &preview.arm),
                    (&grant.selection.work, &grant.selection.arm)
                );
            }
            world.report(&grant.id, graded(0.6));
        }
        world.commit();
        world.fleet.rows()
    });
    assert_eq!(worlds[0], worlds[1]);
}

#[test]
fn a_pause_outlasts_a_restart_and_stops_only_selection() {
    let mut world = World::plain("").with_tasks(2);
    let running = world.select();
    world.run(|fleet| fleet.set_paused(true));
    world.restart_after("1s");
    assert_eq!(world.idle().skipped["paused"], 1);
    assert!(world.renew(&running.id));
    world.run(|fleet| fleet.set_paused(false));
    assert_eq!(world.select().key(), "task:t001");
}

#[test]
fn a_decision_records_its_runners_up_and_its_policy() {
    let mut world = World::plain("").with_tasks(9);
    let first = world.select().selection;
    let rivals: Vec<&str> = first.runners_up.iter().map(|rival| &*rival.key).collect();
    assert_eq!(rivals, ["task:t001", "task:t002", "task:t003"]);
    world.reload("lanes = {}\nmax_running = 5");
    assert_ne!(world.select().selection.policy, first.policy);
}

#[test]
fn the_runners_up_are_the_next_best_however_they_are_spread_over_categories() {
    for spread in ["aaaabcde", "abbbacde", "abcdeabc", "abacdeaa", "abccdeab"] {
        let tasks = spread.chars().enumerate();
        let mut world = World::plain("").with(
            tasks.map(|(n, category)| task(&format!("t{n}")).category(&category.to_string())),
        );
        let selection = world.select().selection;
        let rivals: Vec<&str> = selection.runners_up.iter().map(|rival| &*rival.key).collect();
        assert_eq!(rivals, ["task:t1", "task:t2", "task:t3"], "{spread}");
    }
}
