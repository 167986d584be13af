//! Where two rules meet in a way that is rare in a real fleet, and common in the simulation.

use fleetcoord::server::core::gates::{Fact, Item, Observation, Probe};
use fleetcoord::server::core::obstacle::Obstacle;
use fleetcoord::server::core::select::{SelectAsk, Selected};
use fleetcoord::server::core::sessions::{ClaimAsk, Outcome};
use jiff::SignedDuration;

use crate::world::{World, bob, claim_ask, done, outcome, parse, task};

#[test]
fn a_cooldown_that_was_asked_for_outlasts_a_longer_rest_that_ends_early() {
    let mut world = World::plain("failures = { rest = '1h', park_after = 2 }").with([task("a")]);
    let named = SelectAsk { task: Some("a".into()), ..bob() };
    let until = world.in_time("10m");
    world.run(|fleet| fleet.set_cooldown(parse("task:a"), until, None)).unwrap();
    for _ in 0..2 {
        let grant = world.try_select(&named).unwrap();
        world.report(&grant.id, outcome(Outcome::Noop));
    }
    world.restart_after("1s");
    world.run(|fleet| fleet.reopen(parse("task:a"))).unwrap();
    assert_eq!(world.idle().retry_at, until);
}

#[test]
fn a_task_whose_key_was_finished_before_it_had_a_file_cannot_be_asked_for() {
    let mut world = World::plain("");
    world.run(|it| it.claim(ClaimAsk { once: true, ..claim_ask("s", &["task:a"]) })).unwrap();
    world.report("s", done());
    world.write(task("a"));
    let answer = world.try_select(&SelectAsk { task: Some("a".into()), ..bob() });
    assert!(matches!(answer, Err(Selected::Refused(Obstacle::Done { .. }))), "{answer:?}");
}

#[test]
fn a_rate_limit_cools_the_arm_under_the_name_that_it_has_now() {
    let mut world = World::plain("arms.'old:1' = {}").with([task("a")]);
    let grant = world.select();
    world.reload("lanes = {}\narms.'new:1'.aliases = ['old:1']");
    world.report(&grant.id, outcome(Outcome::RateLimited));
    assert_eq!(world.fleet.cooldowns().keys().collect::<Vec<_>>(), [&parse("arm:new:1")]);
}

#[test]
fn sessions_under_an_arms_old_name_count_towards_its_cap() {
    let mut world = World::plain("arms.'old:1' = {}").with_tasks(2);
    let grant = world.select();
    world.reload("lanes = {}\narms.'new:1' = { aliases = ['old:1'], max_running = 1 }");
    world.idle();
    world.report(&grant.id, done());
    assert_eq!(world.select().arm(), "new:1");
}

#[test]
fn a_reload_that_shortens_the_poll_stops_trusting_an_old_answer() {
    let gated = task("a").waiting_for("PR o/r#1 checks passed");
    let mut world = World::plain("github.poll = '1h'").with([gated]);
    let probe = Probe::Checks(Item { repo: parse("o/r"), number: 1 });
    let answer = Observation { fact: Fact::ChecksPassed, asked_at: world.now.wall };
    world.run(|fleet| fleet.observe(vec![(probe, answer)]));
    world.pass("10m");
    world.reload("lanes = {}\ngithub.poll = '1m'");
    world.idle();
    world.reload("lanes = {}\ngithub.poll = '1h'");
    assert_eq!(world.select().key(), "task:a");
}

#[test]
fn an_answer_is_trusted_again_once_a_clock_that_was_set_back_has_caught_up() {
    let mut world = World::plain("").with([task("a").waiting_for("PR o/r#1 checks passed")]);
    let probe = Probe::Checks(Item { repo: parse("o/r"), number: 1 });
    let answer = Observation { fact: Fact::ChecksPassed, asked_at: world.now.wall };
    world.run(|fleet| fleet.observe(vec![(probe, answer)]));
    world.now.wall = world.now.wall.checked_sub(SignedDuration::from_secs(1)).unwrap();
    world.idle();
    world.pass("1s");
    assert_eq!(world.select().key(), "task:a");
}
