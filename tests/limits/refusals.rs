//! At a limit, the next request is refused with the limit in its message, and the rest go on.

use std::fmt::Debug;

use fleetcoord::server::config;
use fleetcoord::server::core::error::{Error, Result};
use fleetcoord::server::core::limits;
use fleetcoord::server::core::names::{Agent, Key, SessionId};
use fleetcoord::server::core::select::SelectAsk;
use fleetcoord::server::core::sessions::{ClaimAsk, Claimed};
use fleetcoord::server::writer::{self, Unavailable, Urgency};
use futures_util::FutureExt;

use crate::world::{World, bob, claim_ask, parse};

#[track_caller]
fn assert_refused<T: Debug>(result: Result<T>, limit: usize) {
    let is_named = matches!(&result, Err(Error::Limit(text)) if text.contains(&limit.to_string()));
    assert!(is_named, "{result:?}");
}

#[test]
fn a_text_can_be_as_long_as_its_limit_and_no_longer() {
    let fits = |length| {
        let text = "k".repeat(length);
        [
            text.parse::<Key>().is_ok(),
            text.parse::<Agent>().is_ok(),
            text.parse::<SessionId>().is_ok(),
        ]
    };
    assert_eq!(fits(limits::NAME_BYTES), [true; 3]);
    assert_eq!(fits(limits::NAME_BYTES + 1), [true, false, false]);
    assert_eq!(fits(limits::KEY_BYTES), [true, false, false]);
    assert_eq!(fits(limits::KEY_BYTES + 1), [false; 3]);
}

#[test]
fn a_session_cannot_gather_more_keys_than_its_limit() {
    let mut world = World::plain("");
    (0..limits::KEYS_PER_SESSION).for_each(|n| drop(world.claim("s", &[&format!("k{n}")])));
    assert_refused(world.run(|it| it.claim(claim_ask("s", &["more"]))), limits::KEYS_PER_SESSION);
    assert!(world.renew("s"));
}

#[test]
fn with_the_most_sessions_live_new_ones_are_refused_and_the_others_go_on() {
    let mut world = World::plain("").with_tasks(1);
    (0..limits::LIVE_SESSIONS)
        .for_each(|n| drop(world.claim(&format!("s{n}"), &[&format!("k{n}")])));
    assert_refused(world.run(|fleet| fleet.claim(claim_ask("new", &["k"]))), limits::LIVE_SESSIONS);
    assert_refused(world.run(|fleet| fleet.select(&parse("new"), &bob())), limits::LIVE_SESSIONS);
    assert!(world.renew("s0"));
    world.release("s0");
    assert_eq!(world.select().key(), "task:t000");
}

#[test]
fn waiters_past_the_limit_are_refused() {
    let mut world = World::plain("");
    world.claim("holder", &["k"]);
    let mut wait = |n| {
        let ask = ClaimAsk { wait: parse("1h"), ..claim_ask(&format!("s{n}"), &["k"]) };
        world.run(|fleet| fleet.claim(ask))
    };
    assert!((0..limits::WAITERS).all(|n| matches!(wait(n), Ok(Claimed::Waiting(_)))));
    assert_refused(wait(limits::WAITERS), limits::WAITERS);
}

#[test]
fn with_the_most_cooldowns_nothing_is_accepted_that_would_add_one() {
    let mut world = World::new("");
    let (until, most) = (world.in_time("1h"), limits::COOLDOWNS);
    world.run(|fleet| {
        let mut cool = |n| fleet.set_cooldown(parse(&format!("{n}")), until, None);
        assert!((0..most).all(|n| cool(n).is_ok()));
        assert_refused(cool(most), most);
        assert_refused(fleet.claim(claim_ask("s", &["research:topic"])), most);
        fleet.claim(claim_ask("s", &["plain"])).unwrap();
        assert_refused(fleet.release(&parse("s"), &[], Some(parse("1h"))), most);
    });
}

#[test]
fn lists_in_a_request_or_a_policy_have_limits() {
    let mut world = World::new("arms.'a:1' = {}");
    let items = vec!["x".to_owned(); limits::SUPPLY_ITEMS + 1];
    assert_refused(world.run(|fleet| fleet.set_supply("research", &items)), limits::SUPPLY_ITEMS);
    let ask = SelectAsk { arms: vec!["a:1".into(); limits::ARMS + 1], ..bob() };
    assert_refused(world.fleet.peek(&ask), limits::ARMS);

    for (table, most) in [("arms.'a:", limits::ARMS), ("lanes.'l", limits::LANES)] {
        let text: String = (0..=most).map(|n| format!("[{table}{n}']\n")).collect();
        assert!(config::parse(&text).unwrap_err().to_string().contains(&most.to_string()));
    }
}

#[test]
fn overload_sheds_new_work_while_there_is_still_room_for_renewals() {
    let (writer, _not_running) = writer::channel();
    let room_for = |urgency| {
        let answers = std::iter::repeat_with(|| writer.call(urgency, |_| ()).now_or_never());
        answers.take_while(|answer| *answer != Some(Err(Unavailable::Overloaded))).count()
    };
    let (usual, vital) = (room_for(Urgency::Usual), room_for(Urgency::Vital));
    assert_eq!(usual + vital, limits::QUEUED_REQUESTS);
    assert!(usual.abs_diff(vital) <= 2, "{usual} and {vital}");
}

#[test]
fn the_manual_names_every_limit() {
    let manual = include_str!("../../docs/limits.md");
    let lines = include_str!("../../server/core/limits.rs").lines();
    let names = lines.filter_map(|line| Some(line.strip_prefix("pub const ")?.split_once(':')?.0));
    let missing: Vec<_> = names.filter(|name| !manual.contains(&format!("`{name}`"))).collect();
    assert!(missing.is_empty(), "docs/limits.md lacks {missing:?}");
}
