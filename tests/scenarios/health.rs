//! The monitor and its alerts.

use fleetcoord::server::core::events::Kind;
use fleetcoord::server::core::health::Pulse;
use fleetcoord::server::core::select::SelectAsk;
use fleetcoord::server::core::sessions::Outcome;

use crate::world::*;

fn session(world: &mut World, category: &str, value: f64) {
    let grant = world
        .try_select(&SelectAsk { arm_only: true, category: Some(parse(category)), ..bob() })
        .unwrap();
    world.report(&grant.id, graded(value));
    world.pass("20m");
}

#[test]
fn a_mean_just_above_the_threshold_is_approaching_and_research_is_the_drag() {
    let mut world = World::plain("");
    let rest = (0.561 * 20.0 - 0.491 * 11.0 - 0.3) / 8.0;
    let grades =
        [("research", 0.491); 11].into_iter().chain([("triage", 0.3)]).chain([("code", rest); 8]);
    grades.for_each(|(category, value)| session(&mut world, category, value));

    let heartbeat = world.fleet.heartbeat();
    assert_eq!(
        (heartbeat.pulse, heartbeat.count, heartbeat.low, heartbeat.high),
        (Pulse::Approaching, 20, 12, 0)
    );
    assert!(
        (heartbeat.mean.unwrap() - 0.561).abs() < 1e-9
            && (heartbeat.last_seven.unwrap() - rest).abs() < 1e-9
    );
    let drag: Vec<_> = heartbeat.drag.iter().map(|drag| (&*drag.category, drag.count)).collect();
    assert_eq!(drag, [("research", 11), ("triage", 1)]);
    assert!(world.fleet.alerts().is_empty());
}

#[test]
fn a_condition_that_lasts_four_days_opens_one_alert_and_resolves_one() {
    let mut world = World::plain("");
    (0..20).for_each(|_| session(&mut world, "code", 0.7));
    // The mean of 20 swings across the level at which the alert opens, again and again.
    for n in 0..288 {
        session(&mut world, "code", if n / 20 % 2 == 0 { 0.44 } else { 0.54 });
        if n == 100 {
            world.restart_after("1m");
        }
    }
    assert_eq!(world.fleet.heartbeat().pulse, Pulse::Drifting);
    (0..20).for_each(|_| session(&mut world, "code", 0.7));
    assert_eq!(world.events(Kind::AlertOpened), ["value_drift"]);
    assert_eq!(world.events(Kind::AlertResolved), ["value_drift"]);
}

#[test]
fn a_few_bad_grades_are_not_yet_a_drift() {
    let mut world = World::plain("");
    (0..19).for_each(|_| session(&mut world, "code", 0.1));
    assert_eq!(world.fleet.heartbeat().pulse, Pulse::WarmingUp);
}

#[test]
fn rates_and_shares_are_counted_from_outcomes() {
    let categories = (0..30).map(|n| task(&format!("t{n:02}")).category(["a", "b", "c"][n % 3]));
    let mut world = World::new("[lanes.d]\n[selection]\noverrides = false").with(categories);
    for n in 0..40 {
        let grant = world.select();
        world.report(&grant.id, if n < 12 { outcome(Outcome::Noop) } else { done() });
    }
    world.pass("1s");
    let mix = world.fleet.mix();
    assert_eq!((mix.noop_rate(), mix.override_rate()), (0.3, 0.0));
    assert_eq!(mix.tier_shares().collect::<Vec<_>>(), [(2, 0.75), (3, 0.25)]);
    assert!((mix.spread() - 4.0).abs() < 1e-9);
    assert!(world.fleet.alerts().contains_key("noop_rate"));
}

#[test]
fn a_drought_is_an_alert_until_work_is_granted_again() {
    let mut world = World::new("[lanes.research]\nsupply = true");
    world.run(|fleet| fleet.set_supply("research", &[])).unwrap();
    world.idle();
    world.pass("59m");
    assert_eq!((world.fleet.droughts().count(), world.fleet.alerts().len()), (2, 0));
    world.pass("1d");
    assert_eq!(world.events(Kind::AlertOpened), ["drought:fleet", "drought:lane:research"]);

    world.run(|fleet| fleet.set_supply("research", &["a".into(), "b".into()])).unwrap();
    world.select();
    world.pass("1s");
    assert!(world.fleet.alerts().is_empty());
}
