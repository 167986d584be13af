//! Months of sessions in virtual time leave no more rows than a week does.

use fleetcoord::server::core::sessions::{ClaimAsk, Claimed, Report};

use crate::world::{World, claim_ask, graded, parse};

const POLICY: &str = "sessions = { keep = 100, keep_events = 200 }\nfailures.rest = '1m'\n\
    failures.longest_rest = '1m'\narms.'a:1' = {}\narms.'b:1' = {}";

/// Each round has a graded selection, a claim that leaves a cooldown, and one that lapses.
fn run(world: &mut World, rounds: std::ops::Range<usize>) {
    for round in rounds {
        let grant = world.select();
        let grade = if grant.arm() == "a:1" { 0.8 } else { 0.4 };
        world.report(&grant.id, Report { done: None, ..graded(grade) });
        let (session, key) = (format!("released-{round}"), format!("key-{round}"));
        world.claim(&session, &[&key]);
        world.run(|fleet| fleet.release(&parse(&session), &[], Some(parse("3h")))).unwrap();
        let lapsing = claim_ask(&format!("lapsed-{round}"), &[&format!("once-{round}")]);
        world.run(|fleet| fleet.claim(ClaimAsk { once: true, ..lapsing })).unwrap();
        world.pass("1h");
        world.commit();
    }
}

fn stored_bytes(world: &mut World) -> usize {
    world.fleet.rows().iter().map(|row| row.key.len() + row.value.len()).sum()
}

#[test]
fn the_rows_level_off_and_what_the_bandit_learned_is_kept() {
    let mut world = World::plain(POLICY).with_tasks(3);
    run(&mut world, 0..200);
    let after_a_week = stored_bytes(&mut world);
    run(&mut world, 200..2000);
    world.restart_after("1m");
    // Serial numbers have grown by a digit.
    assert!(stored_bytes(&mut world) < after_a_week * 21 / 20);
    assert_eq!(world.fleet.sessions().all().len(), 200);

    let policy = world.fleet.policy();
    let arms: Vec<_> = policy.arms.keys().collect();
    let standings = world.fleet.bandit().standings(&policy.bandit, &arms, None);
    assert_eq!(standings[0].grades + standings[1].grades, 2000);
    assert!(standings[0].p_best > 0.9, "{standings:?}");
}

#[test]
fn a_flood_of_claims_pushes_out_no_live_session_and_none_that_awaits_its_grade() {
    let mut world = World::plain(POLICY).with_tasks(1);
    let grant = world.select();
    world.report(&grant.id, Report { grade: None, ..graded(0.0) });
    world.claim("live", &["held"]);
    for n in 0..500 {
        world.claim(&format!("s{n}"), &["k"]);
        world.release(&format!("s{n}"));
    }
    assert!(world.renew("live"));
    world.run(|fleet| fleet.grade(&grant.id, crate::world::grade(0.7))).unwrap();
    assert!(matches!(world.claim("s499", &["k"]), Claimed::Ended(_)));
    assert!(world.fleet.sessions().by_id("s0").is_none());
    assert_eq!(world.status("t000"), "done");
}
