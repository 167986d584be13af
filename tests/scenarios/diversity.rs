//! The diversity signals and their overrides.

use fleetcoord::server::core::events::Kind;
use fleetcoord::server::core::select::SelectAsk;
use fleetcoord::server::core::tasks::{Blocker, Priority, State};

use crate::world::*;

fn backlog(category: &str, count: usize, priority: Priority) -> impl Iterator<Item = Draft> {
    (0..count)
        .map(move |n| task(&format!("{category}-{n:03}")).category(category).priority(priority))
}

/// Runs a session of this category to its end, as if the selector had chosen it.
fn past_session(world: &mut World, category: &str, value: f64) {
    world.write(task("past").state(State::Done));
    world.write(task("past").category(category));
    let grant = world.try_select(&SelectAsk { task: Some("past".into()), ..bob() }).unwrap();
    world.report(&grant.id, graded(value));
}

/// After two infrastructure sessions, novelty has done best.
fn with_history(config: &str) -> World {
    let mut world = World::new(config);
    for _ in 0..12 {
        let round = [
            ("infrastructure", 0.5),
            ("infrastructure", 0.5),
            ("infrastructure", 0.5),
            ("novelty", 0.68),
        ];
        let filler =
            [("code", 0.6), ("content", 0.6), ("triage", 0.6), ("code", 0.6), ("social", 0.6)];
        round
            .into_iter()
            .chain(filler)
            .for_each(|(category, value)| past_session(&mut world, category, value));
    }
    world
}

#[test]
fn the_worked_example_overrides_the_backlog_for_novelty_and_shows_each_step() {
    let mut world = with_history("[lanes.novelty]\n[lanes.knowledge]\nscore = 70");
    for category in ["self-review", "infrastructure", "infrastructure", "infrastructure"] {
        past_session(&mut world, category, 0.5);
    }
    let in_flight = |n| {
        task(&format!("active-{n}"))
            .state(State::Active)
            .blocked_by(Blocker::Prose("a review".into()))
    };
    let mut world = world
        .with((0..12).map(in_flight))
        .with([task("daily-briefing").category("infrastructure").priority(Priority::High)]);

    let grant = world.select();
    assert_eq!(grant.selection.signals, ["diversity_alert", "sequence_override"]);
    assert_eq!(
        grant.selection.reasons,
        [
            "Tier 1: nothing ready; passed over 12 blocked.",
            "Tier 2: 1 ready, led by task:daily-briefing (infrastructure, score 42).",
            "Tier 3: 2 ready, led by lane:knowledge (knowledge, score 90).",
            "Diversity: infrastructure → infrastructure → infrastructure. Alert: 3 in a row were infrastructure.",
            "Plateau: category_monotony is not firing.",
            "Sequence: novelty is predicted to follow best (0.68 over 12 cases).",
            "Decision: lane:novelty from Tier 3 instead of task:daily-briefing, as the sequence predicts a better grade.",
        ]
    );
}

#[test]
fn the_sequence_needs_the_alert_and_enough_cases_but_its_prediction_is_shown_either_way() {
    let mut world =
        with_history("[lanes.novelty]").with(backlog("infrastructure", 9, Priority::High));
    world.select();
    world.select();
    let third = world.select();
    assert_eq!(third.category(), "infrastructure");
    assert!(third.walk().contains("novelty is predicted"), "{}", third.walk());

    world.reload("[lanes.novelty]\n[selection]\nsequence_cases = 13\nmonotony_above = 19");
    let fourth = world.select();
    assert_eq!((fourth.category(), fourth.signals("diversity_alert")), ("infrastructure", true));
}

#[test]
fn running_sessions_count_so_a_burst_cannot_flood_one_category() {
    let mut world = World::plain("")
        .with(backlog("infrastructure", 30, Priority::High))
        .with(backlog("code", 30, Priority::Low));
    let grants: Vec<Grant> = (0..12).map(|_| world.select()).collect();
    let categories: Vec<&str> = grants.iter().map(Grant::category).collect();
    assert_eq!(categories, [["infrastructure"; 9].as_slice(), &["code"; 3]].concat());
    assert!(!grants[2].signals("diversity_alert") && grants[3].signals("diversity_alert"));
    assert!(!grants[8].signals("category_monotony") && grants[9].signals("category_monotony"));
}

#[test]
fn the_way_out_of_monotony_is_a_neglected_category_with_work_and_never_the_dominant_one() {
    let lanes = "[lanes.tooling]\ncategory = 'infrastructure'\nscore = 100\n[lanes.content]\nscore = 1\n[lanes.research]\nsupply = true";
    let mut world = World::new(lanes).with(backlog("code", 1, Priority::Low)).with(backlog(
        "infrastructure",
        30,
        Priority::High,
    ));
    past_session(&mut world, "code", 0.6);
    (0..9).for_each(|_| _ = world.select());

    let grant = world.select();
    assert_eq!(grant.key(), "lane:content");
    assert!(
        grant.walk().contains("Neglected: content. Neglected but short of supply: research."),
        "{}",
        grant.walk()
    );
    assert_eq!(world.select().category(), "code");
}

#[test]
fn when_every_other_category_is_blocked_the_dominant_one_is_granted_as_a_fallback() {
    let mut world = World::plain("")
        .with(backlog("code", 10, Priority::High))
        .with([task("post").category("content").waiting_for("a review")]);
    let last = (0..10).map(|_| world.select()).last().unwrap();
    assert!(last.signals("monotony_fallback") && last.walk().contains("as a fallback"));
    assert!(!last.selection.overridden);
}

#[test]
fn diversity_never_displaces_work_in_flight() {
    let active = backlog("code", 12, Priority::Low).map(|task| task.state(State::Active));
    let mut world = World::new("").with(active);
    assert!((0..12).all(|_| world.select().category() == "code"));
}

#[test]
fn work_with_no_category_is_not_monotony() {
    let mut world = World::new("").with_tasks(30);
    assert!((0..30).all(|_| world.select().selection.signals.is_empty()));
}

#[test]
fn a_recent_self_review_suspends_the_monotony_guard() {
    let mut world = World::new("[lanes.content]").with(backlog("code", 30, Priority::High));
    (0..9).for_each(|_| _ = world.select());
    past_session(&mut world, "self-review", 0.6);
    let next: Vec<Grant> = (0..6).map(|_| world.select()).collect();
    assert!(next[0].walk().contains("a self-review has just run"));
    assert_eq!(
        next.iter().map(Grant::category).collect::<Vec<_>>(),
        ["code", "code", "code", "code", "code", "content"]
    );
}

#[test]
fn each_agent_has_its_own_history_and_parameters() {
    let config =
        "[selection]\nstreak = 2\n[agents.alice.selection]\nmonotony_above = 2\n[lanes.content]";
    let mut world = World::new(config).with(backlog("code", 30, Priority::High));
    (0..5).for_each(|_| assert_eq!(world.select().category(), "code"));
    let alice = SelectAsk { agent: parse("alice"), ..bob() };
    let hers: Vec<Grant> = (0..4).map(|_| world.try_select(&alice).unwrap()).collect();
    assert_eq!(
        hers.iter().map(Grant::category).collect::<Vec<_>>(),
        ["code", "code", "code", "content"]
    );
    assert!(!hers[1].signals("diversity_alert") && hers[2].signals("diversity_alert"));
}

#[test]
fn fatigue_raises_one_alert_and_suspends_the_sequence_override_but_not_the_guard() {
    let config = "[lanes.novelty]\n[selection]\nfatigue_above = 0.005";
    let mut world = with_history(config).with(backlog("infrastructure", 30, Priority::High));
    let mut next = || {
        let grant = world.select();
        world.report(&grant.id, done());
        world.pass("1m");
        grant
    };
    let grants: Vec<Grant> = (0..16).map(|_| next()).collect();
    assert!(grants[3].signals("sequence_override"));
    assert!(
        grants[4..]
            .iter()
            .all(|grant| grant.signals("override_fatigue") && !grant.signals("sequence_override"))
    );
    assert!(grants[4..].iter().any(|grant| grant.selection.overridden));
    assert!(
        world.fleet.alerts()["override_fatigue:bob"].message.contains("selection.monotony_above")
    );

    (0..100).for_each(|_| past_session(&mut world, "code", 0.6));
    world.pass("1m");
    assert_eq!(world.events(Kind::AlertResolved), ["override_fatigue:bob"]);
}

#[test]
fn under_a_deep_backlog_every_lane_gets_its_turn_even_one_that_needs_a_refill_first() {
    let lanes = "[lanes.a]\nscore = 100\n[lanes.b]\nscore = 1\n[lanes.c]\nscore = 1\nsupply = true\nrefill = 'x'";
    let config = format!("{lanes}\n[selection]\nmonotony_window = 2\nmonotony_above = 1");
    let mut world = World::new(&config).with(backlog("code", 30, Priority::High));
    let mut lane_work = Vec::new();
    for _ in 0..15 {
        let grant = world.select();
        if grant.key() == "refill:c" {
            world.run(|fleet| fleet.set_supply("c", &["topic".into()])).unwrap();
        }
        world.report(&grant.id, done());
        lane_work.extend(grant.selection.overridden.then(|| grant.key().to_owned()));
    }
    assert_eq!(lane_work, ["lane:a", "lane:b", "refill:c", "c:topic", "lane:a"]);
}
