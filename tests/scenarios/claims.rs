//! Claims, leases and waiters.

use fleetcoord::server::core::error::Error;
use fleetcoord::server::core::names::{SessionId, Token};
use fleetcoord::server::core::obstacle::Obstacle;
use fleetcoord::server::core::select::{SelectAsk, Selected};
use fleetcoord::server::core::sessions::{ClaimAsk, Claimed, EndCause, LeaseAsk, Ticket};

use crate::world::*;

#[track_caller]
fn token(claimed: Claimed) -> Token {
    let Claimed::Granted { token, .. } = claimed else { panic!("not granted: {claimed:?}") };
    token
}

#[track_caller]
fn wait(world: &mut World, session: &str, keys: &[&str], period: &str) -> Ticket {
    match world
        .run(|fleet| fleet.claim(ClaimAsk { wait: parse(period), ..claim_ask(session, keys) }))
    {
        Ok(Claimed::Waiting(ticket)) => ticket,
        other => panic!("not waiting: {other:?}"),
    }
}

fn holder(world: &World, key: &str) -> Option<String> {
    world.fleet.holder(&parse(key)).map(|session| session.id.to_string())
}

#[test]
fn of_two_overlapping_sets_one_gets_all_its_keys_and_the_other_none() {
    let mut world = World::plain("");
    token(world.claim("a", &["x", "y"]));
    let refused = world.claim("b", &["z", "y"]);
    assert!(matches!(refused, Claimed::Refused(Obstacle::Held { key, .. }) if &*key == "y"));
    assert_eq!(holder(&world, "z"), None);
    assert!(world.fleet.sessions().by_id("b").is_none());
}

#[test]
fn a_lapsed_session_cannot_touch_its_successor() {
    let mut world = World::plain("").with_tasks(1);
    let a = world.select();
    world.pass("1h");
    let b = world.select();
    assert!(b.selection.token > a.selection.token);

    assert!(!world.renew(&a.id));
    let released =
        world.run(|fleet| fleet.release(&a.id, &[parse("task:t000")], Some(parse("1h")))).unwrap();
    assert_eq!((released.end, released.keys), (Some(EndCause::Lapsed), vec![]));
    world.restart_after("1s");
    let effects = world.report(&a.id, graded(0.6)).effects;

    assert!(effects[0].contains("has been granted since"), "{effects:?}");
    assert_eq!(world.session(&a.id).grade(), Some(grade(0.6)));
    assert_eq!(holder(&world, "task:t000").as_deref(), Some(&*b.id));
    world.release(&b.id);
    assert_eq!(world.status("t000"), "ready");
}

#[test]
fn a_lapsed_sessions_done_counts_if_nobody_has_had_the_work_since() {
    let mut world = World::plain("").with_tasks(1);
    let a = world.select();
    world.pass("2h");
    world.report(&a.id, done());
    assert_eq!(world.status("t000"), "done");
}

#[test]
fn a_sessions_keys_come_free_together_and_not_before_its_ttl() {
    let mut world = World::plain("");
    token(world.claim("a", &["x", "y"]));
    world.pass("30m");
    token(world.claim("a", &["z"]));
    world.pass("59m 59s");
    assert_eq!(world.fleet.sessions().holds().len(), 3);
    world.pass("1s");
    assert_eq!(world.fleet.sessions().holds().len(), 0);
}

#[test]
fn the_work_of_a_long_job_that_keeps_renewing_is_never_offered() {
    let mut world = World::plain("").with_tasks(1);
    let job = world.try_select(&supervised()).unwrap();
    for _ in 0..270 {
        world.pass("20s");
        assert!(world.renew(&job.id));
        assert_eq!(world.idle().skipped["claimed"], 1);
    }
}

#[test]
fn a_hung_session_ends_at_its_maximum_runtime_however_often_it_renews() {
    let mut world = World::plain("").with_tasks(1);
    let hung = world.try_select(&SelectAsk { lease: at_most("10m"), ..bob() }).unwrap();
    world.pass("5m");
    world.restart_after("1m");
    world.pass("3m 59s");
    assert!(world.renew(&hung.id));
    world.pass("1s");
    assert_eq!(world.fleet.take_lost_leases(), [(hung.id, EndCause::TimedOut)]);
    assert_eq!((world.status("t000"), world.strikes("t000")), ("cooling", 1));
}

#[test]
fn a_sessions_name_can_cancel_it_but_is_no_credential() {
    let mut world = World::plain("").with_tasks(1);
    let grant = world.select();
    let name = world.session(&grant.id).name.to_string();
    assert!(!world.renew(&name));
    assert!(matches!(world.try_report(&name, done(), None), Err(Error::NotFound(_))));

    world.run(|fleet| fleet.cancel(&name).map(drop)).unwrap();
    assert_eq!(world.fleet.take_lost_leases(), [(grant.id, EndCause::Cancelled)]);
    assert_eq!(world.status("t000"), "ready");
}

#[test]
fn a_once_only_key_reported_done_says_so_until_it_is_reopened() {
    let mut world = World::plain("");
    world
        .run(|fleet| fleet.claim(ClaimAsk { once: true, ..claim_ask("a", &["post:launch"]) }))
        .unwrap();
    world.report("a", done());
    world.restart_after("30d");
    assert!(matches!(world.claim("b", &["post:launch"]), Claimed::Refused(Obstacle::Done { .. })));
    assert!(world.run(|fleet| fleet.reopen(parse("post:launch"))).unwrap().1);
    token(world.claim("b", &["post:launch"]));
}

#[test]
fn a_key_that_is_not_once_only_can_be_claimed_after_done() {
    let mut world = World::plain("");
    token(world.claim("a", &["x"]));
    world.report("a", done());
    token(world.claim("b", &["x"]));
}

#[test]
fn a_worker_that_is_handed_the_session_id_gets_the_same_work_on_its_own_terms() {
    let mut world = World::plain("").with_tasks(2);
    let dispatched = world.select();
    let serial = world.session(&dispatched.id).serial();
    assert_eq!(
        world.run(|fleet| fleet.select(&dispatched.id, &supervised())),
        Ok(Selected::Granted(serial))
    );
    assert_eq!(world.session(&dispatched.id).terms.ttl, parse("60s"));
    assert_eq!((world.status("t000"), world.status("t001")), ("claimed", "ready"));
}

#[test]
fn a_retry_gets_the_same_grant_or_word_that_it_lapsed() {
    let mut world = World::plain("").with_tasks(2);
    let (first, selected) = (token(world.claim("a", &["x"])), world.select());
    world.restart_after("1s");
    assert_eq!(token(world.claim("a", &["x"])), first);

    world.pass("2h");
    assert_eq!(world.claim("a", &["x"]), Claimed::Ended(EndCause::Lapsed));
    assert_eq!(
        world.run(|fleet| fleet.select(&selected.id, &bob())),
        Ok(Selected::Ended(EndCause::Lapsed))
    );
    assert_eq!(world.fleet.sessions().live_count(), 0);
}

#[test]
fn expired_claims_need_no_clean_up() {
    let mut world = World::plain("");
    (0..182).for_each(|n| _ = token(world.claim(&format!("s{n}"), &[&format!("k{n}")])));
    world.pass("1h");
    assert_eq!((world.fleet.sessions().holds().len(), world.fleet.sessions().live_count()), (0, 0));
}

#[test]
fn sessions_and_cooldowns_outlast_a_server_that_is_down_for_longer_than_the_ttl() {
    let mut world = World::plain("").with_tasks(40);
    let grants: Vec<Grant> = (0..40).map(|_| world.try_select(&supervised()).unwrap()).collect();
    let until = world.in_time("7d");
    world.run(|fleet| fleet.set_cooldown(parse("x"), until, None)).unwrap();

    world.restart_after("3h");
    world.pass("59s");
    assert!(grants.iter().all(|grant| world.renew(&grant.id)));
    assert_eq!(world.idle().skipped["claimed"], 40);
    assert!(
        matches!(world.claim("a", &["x"]), Claimed::Refused(Obstacle::Cooling { until: end, .. }) if end == until)
    );
}

#[test]
fn a_jump_of_the_wall_clock_ends_no_lease() {
    let mut world = World::plain("");
    token(world.claim("a", &["x"]));
    world.now.wall = world.in_time("30d");
    assert!(world.renew("a"));
}

#[test]
fn waiters_are_served_in_order_of_arrival() {
    let mut world = World::plain("");
    token(world.claim("a", &["x"]));
    let tickets = ["c", "b", "d"].map(|session| wait(&mut world, session, &["x"], "1h"));
    for (leaving, (next, ticket)) in
        ["a", "c", "b"].into_iter().zip(["c", "b", "d"].into_iter().zip(tickets))
    {
        world.release(leaving);
        assert_eq!(holder(&world, "x").as_deref(), Some(next));
        assert!(
            matches!(world.fleet.take_answers()[..], [(answered, Ok(Claimed::Granted { .. }))] if answered == ticket)
        );
    }
}

#[test]
fn a_waiter_for_several_keys_is_not_starved_by_later_waiters_for_one() {
    let mut world = World::plain("");
    token(world.claim("a", &["x"]));
    wait(&mut world, "both", &["x", "y"], "1h");
    wait(&mut world, "later", &["y"], "1h");
    world.release("a");
    assert_eq!(holder(&world, "y").as_deref(), Some("both"));
}

#[test]
fn a_holder_does_not_queue_behind_a_waiter_that_needs_its_key() {
    let mut world = World::plain("");
    token(world.claim("a", &["x"]));
    wait(&mut world, "both", &["x", "y"], "1h");
    token(
        world
            .run(|fleet| fleet.claim(ClaimAsk { wait: parse("1h"), ..claim_ask("a", &["y"]) }))
            .unwrap(),
    );
}

#[test]
fn a_waiter_waits_through_a_cooldown_and_gives_up_at_its_time() {
    let mut world = World::plain("");
    token(world.claim("a", &["x"]));
    let impatient = wait(&mut world, "b", &["x"], "5m");
    wait(&mut world, "c", &["x"], "1h");
    world.run(|fleet| fleet.release(&parse("a"), &[], Some(parse("10m")))).unwrap();
    assert_eq!(world.fleet.next_deadline(), Some(std::time::Duration::from_secs(300)));

    world.pass("5m");
    let answers = world.fleet.take_answers();
    assert!(
        matches!(answers[..], [(ticket, Ok(Claimed::Refused(Obstacle::Cooling { .. })))] if ticket == impatient)
    );
    world.pass("5m");
    assert_eq!(holder(&world, "x").as_deref(), Some("c"));
}

#[test]
fn a_waiter_that_has_gone_is_granted_nothing() {
    let mut world = World::plain("");
    token(world.claim("a", &["x"]));
    let ticket = wait(&mut world, "b", &["x"], "1h");
    world.run(|fleet| fleet.withdraw(ticket));
    world.release("a");
    assert_eq!(holder(&world, "x"), None);
}

#[test]
fn releasing_one_key_keeps_the_others() {
    let mut world = World::plain("");
    token(world.claim("a", &["x", "y"]));
    let released =
        world.run(|fleet| fleet.release(&parse("a"), &[parse("x"), parse("z")], None)).unwrap();
    assert_eq!((released.end, released.keys), (None, vec![parse("x")]));
    assert_eq!((holder(&world, "x"), holder(&world, "y").as_deref()), (None, Some("a")));
}

/// A dispatcher selects with `first`, and 55 minutes later a worker joins with `then`.
fn handed_over(first: LeaseAsk, then: LeaseAsk) -> (World, SessionId) {
    let mut world = World::plain("").with_tasks(1);
    let id = world.try_select(&SelectAsk { lease: first, ..bob() }).unwrap().id;
    world.pass("55m");
    world.run(|fleet| fleet.select(&id, &SelectAsk { lease: then, ..bob() })).unwrap();
    (world, id)
}

fn at_most(runtime: &str) -> LeaseAsk {
    LeaseAsk { max_runtime: Some(parse(runtime)), ..LeaseAsk::default() }
}

#[test]
fn the_wait_for_a_worker_is_no_part_of_its_maximum_runtime_but_a_retry_gains_nothing() {
    let (bare, wrapper) = (LeaseAsk::default(), supervised().lease);
    for (first, then, minutes_left) in [
        (bare, at_most("50m"), 50),
        (bare, LeaseAsk { supervised: true, ..at_most("50m") }, 50),
        (at_most("2h"), at_most("50m"), 50),
        (at_most("1h"), wrapper, 60),
        (at_most("1h"), at_most("1h"), 5),
        (at_most("1h"), LeaseAsk { ttl: Some(parse("2h")), ..bare }, 5),
    ] {
        let (mut world, id) = handed_over(first, then);
        world.restart_after("1m");
        world.run(|fleet| fleet.select(&id, &SelectAsk { lease: then, ..bob() })).unwrap();
        let left = world.fleet.runtime_left(world.session(&id)).unwrap();
        assert_eq!(left.as_secs(), (minutes_left - 1) * 60, "{first:?}, then {then:?}");
    }
}

#[test]
fn a_worker_that_joins_late_times_out_when_its_own_runtime_is_over() {
    let (mut world, id) = handed_over(LeaseAsk::default(), at_most("50m"));
    world.pass("49m 59s");
    assert!(world.renew(&id));
    world.pass("1s");
    assert_eq!(world.fleet.take_lost_leases(), [(id, EndCause::TimedOut)]);
}
