//! Tier 3: lanes, their supply and the idea backlog.

use std::collections::BTreeSet;

use fleetcoord::server::core::select::SelectAsk;
use fleetcoord::server::core::sessions::{Claimed, Outcome, Report};
use fleetcoord::server::core::tasks::{FileChange, Idea, Phase};
use fleetcoord::server::views;

use crate::world::*;

const RESEARCH: &str =
    "[lanes.research]\nsupply = true\nmax_running = 2\ncooldown = '6h'\nscore = 90\n";
const TOPICS: [&str; 5] = ["memory", "evals", "tools", "costs", "safety"];

fn list(world: &mut World, topics: &[&str]) {
    let topics: Vec<String> = topics.iter().map(|topic| topic.to_string()).collect();
    world.run(|fleet| fleet.set_supply("research", &topics)).unwrap();
}

fn research(more: &str) -> World {
    let mut world = World::new(&format!("{RESEARCH}{more}"));
    list(&mut world, &TOPICS);
    world
}

/// The total, and how many are available.
fn supply(world: &World) -> (u32, u32) {
    let supply = views::supply_of(&world.fleet, world.fleet.lane("research").unwrap());
    (supply.total, supply.available)
}

fn work(world: &mut World, report: Report) -> Grant {
    let grant = world.select();
    world.report(&grant.id, report);
    grant
}

#[test]
fn five_topics_that_are_all_cooling_down_are_no_supply() {
    let mut world = research("[lanes.knowledge]");
    for (topic, left) in TOPICS.into_iter().zip((1..=5).rev()) {
        assert_eq!(supply(&world), (5, left));
        assert_eq!(work(&mut world, done()).key(), format!("research:{topic}"));
    }
    list(&mut world, &TOPICS);
    let grant = world.select();
    assert_eq!((grant.key(), supply(&world)), ("lane:knowledge", (5, 0)));
    assert!(grant.signals("research_cooldown_exhausted_override"));
    assert_eq!(world.idle().signals, ["research_cooldown_exhausted_override"]);
}

#[test]
fn a_list_over_three_hours_old_is_no_supply() {
    let mut world = research("").with_tasks(1);
    world.pass("3h 1s");
    assert!(world.select().signals("research_stale_supply_override"));
    assert_eq!((world.idle().skipped["stale_supply"], supply(&world)), (1, (5, 0)));
}

#[test]
fn a_topic_dropped_by_a_newer_list_is_not_offered() {
    let mut world = research("");
    list(&mut world, &[" research:evals", "evals", ""]);
    assert_eq!((supply(&world), world.select().key()), ((1, 1), "research:evals"));
    assert_eq!(world.idle().signals, ["research_lane_occupied_override"]);
}

#[test]
fn direct_claims_fill_a_lane_and_cool_their_items_but_are_not_refused_by_its_cap() {
    let mut world = research("");
    for (session, key) in
        [("a", "research:memory"), ("b", "research:unlisted"), ("c", "research:more")]
    {
        assert!(matches!(world.claim(session, &[key]), Claimed::Granted { .. }));
    }
    assert_eq!(
        (world.idle().signals, supply(&world)),
        (vec!["research_lane_occupied_override".into()], (5, 0))
    );
    world.release("a");
    world.release("b");
    assert_eq!(world.select().key(), "research:evals");
    assert!(matches!(world.claim("d", &["research:unlisted"]), Claimed::Refused(_)));
}

#[test]
fn a_session_that_lapsed_or_was_rate_limited_does_not_cool_its_item() {
    let mut world = research("");
    world.select();
    world.pass("1h");
    assert_eq!(work(&mut world, outcome(Outcome::RateLimited)).key(), "research:memory");
    assert_eq!(supply(&world), (5, 5));
}

#[test]
fn a_noop_cools_the_whole_lane_briefly() {
    let mut world = research("");
    work(&mut world, outcome(Outcome::Noop));
    assert_eq!(world.idle().retry_at, world.in_time("30m"));
    world.pass("30m");
    assert_eq!(world.select().key(), "research:evals");
}

#[test]
fn refilling_is_offered_to_one_session_and_only_when_the_supply_has_run_out() {
    let mut world = research("refill = 'List new topics.'");
    assert_eq!(work(&mut world, done()).key(), "research:memory");
    world.pass("4h");
    let refill = world.select();
    assert_eq!(refill.key(), "refill:research");
    assert!(world.fleet.brief(&refill.selection).contains("List new topics."));
    world.idle();
    world.report(&refill.id, done());
    world.idle();
    world.pass("1h");
    assert_eq!(world.select().key(), "refill:research");
}

#[test]
fn a_lane_with_a_cap_of_one_goes_to_one_of_thirteen_and_a_higher_cap_numbers_its_slots() {
    let mut world = World::new("[lanes.first]\nscore = 90\n[lanes.wide]\nmax_running = 2");
    let keys: Vec<String> = (0..13)
        .filter_map(|_| world.try_select(&bob()).ok())
        .map(|grant| grant.key().into())
        .collect();
    assert_eq!(keys, ["lane:first", "lane:wide/1", "lane:wide/2"]);
}

#[test]
fn a_direct_claim_on_a_lane_takes_all_of_it_out_of_selection() {
    let mut world = research("[lanes.wide]\nmax_running = 5\ncooldown = '1h'");
    world.claim("operator", &["lane:wide", "lane:research"]);
    assert_eq!(world.idle().skipped["claimed"], 2);
    world.release("operator");
    assert_eq!((0..9).filter(|_| world.try_select(&bob()).is_ok()).count(), 7);
}

#[test]
fn a_rolling_daily_cap_does_not_reset_at_midnight() {
    let mut world = World::new("[lanes.content]\nrolling_cap = { max = 2, per = '24h' }");
    world.pass("11h");
    work(&mut world, done());
    world.pass("50m");
    work(&mut world, done());
    world.restart_after("20m");
    assert_eq!(world.idle().retry_at, world.in_time("22h 50m"));
    world.pass("22h 50m");
    work(&mut world, done());
    assert_eq!(world.idle().skipped["rolling_cap"], 1);
}

#[test]
fn a_lane_of_little_value_is_offered_only_now_and_then_until_it_recovers() {
    let mut world = World::new("[lanes.filler]");
    let mut sessions = 0;
    while let Ok(grant) = world.try_select(&bob()) {
        world.report(&grant.id, graded(0.05));
        sessions += 1;
    }
    assert_eq!((sessions, world.idle().skipped["below_floor"]), (3, 1));
    world.pass("1d");
    work(&mut world, graded(0.05));
    world.idle();
    world.pass("1d");
    work(&mut world, graded(1.0));
    world.select();
}

#[test]
fn the_best_idea_is_advanced_a_phase_at_a_time_and_the_server_remembers_it() {
    let mut world = World::new("[lanes.ideas]\nideas = true");
    let write = |world: &mut World, id: &str, score, phase| {
        let idea = Idea {
            id: parse(id),
            path: id.into(),
            title: id.into(),
            score,
            phase,
            body: String::new(),
        };
        world.change(id, FileChange::Idea(idea));
    };
    write(&mut world, "fair", 200, Phase::Pr);
    write(&mut world, "great", 720, Phase::Research);
    let next = |world: &mut World, report| work(world, report).selection.work.unwrap().title;

    assert_eq!(next(&mut world, outcome(Outcome::Productive)), "great (research note)");
    assert_eq!(next(&mut world, done()), "great (research note)");
    world.restart_after("1h");
    assert_eq!(next(&mut world, done()), "great (design)");
    write(&mut world, "great", 720, Phase::Design);
    assert_eq!(next(&mut world, done()), "great (prototype)");
    assert_eq!(next(&mut world, done()), "great (pull request)");
    assert_eq!(next(&mut world, done()), "fair (pull request)");
    world.idle();
    world.run(|fleet| fleet.reopen(parse("ideas:great"))).unwrap();
    assert_eq!(next(&mut world, done()), "great (design)");
}

#[test]
fn with_no_config_the_built_in_lanes_give_briefed_work() {
    let mut world = World::new("");
    let grants: Vec<Grant> = std::iter::from_fn(|| world.try_select(&bob()).ok()).collect();
    let keys: BTreeSet<&str> = grants.iter().map(Grant::key).collect();
    let lanes = [
        "lane:content",
        "lane:friction",
        "lane:knowledge",
        "lane:lessons",
        "lane:monitoring",
        "lane:novelty",
    ];
    assert_eq!(keys, lanes.into_iter().chain(["refill:research"]).collect());
    assert!(world.fleet.policy().lanes.values().all(|lane| lane.brief.len() > 100));
}

#[test]
fn a_grant_names_its_lanes_lessons() {
    let mut world =
        World::new("[lanes.review]\nbrief = 'Review it.'\nlessons = ['/lessons/review.md']");
    let grant = world.select();
    assert!(
        world
            .fleet
            .brief(&grant.selection)
            .contains("Read first: /lessons/review.md\n\nReview it.")
    );
}

#[test]
fn an_agent_is_offered_only_its_own_lanes() {
    let mut world = World::new("[lanes.a]\nscore = 90\n[lanes.b]\n[agents.bob]\nlanes = ['b']");
    assert_eq!(world.select().key(), "lane:b");
    world.idle();
    assert_eq!(
        world.try_select(&SelectAsk { agent: parse("alice"), ..bob() }).unwrap().key(),
        "lane:a"
    );
}
