//! Gates, with GitHub's answers handed in directly.

use fleetcoord::server::core::events::Kind;
use fleetcoord::server::core::gates::{Class, Fact, Item, Observation, Probe};
use fleetcoord::server::core::sessions::Outcome;
use fleetcoord::server::core::tasks::{Blocker, State};

use crate::world::*;

fn world(tasks: impl IntoIterator<Item = Draft>) -> World {
    World::plain("[github]\nrepo = 'acme/app'").with(tasks)
}

fn pull(number: u64) -> Probe {
    Probe::Pull(Item { repo: parse("acme/app"), number })
}

fn answer(world: &mut World, probe: Probe, fact: Fact) {
    world.pass("1s");
    let observation = Observation { fact, asked_at: world.now.wall };
    world.run(|fleet| fleet.observe(vec![(probe, observation)]));
}

fn queue(world: &mut World, repo: &str, authors: &[&str]) {
    answer(
        world,
        Probe::OpenPulls(parse(repo)),
        Fact::OpenPulls(authors.iter().map(|by| by.to_string()).collect()),
    );
}

fn stale(world: &World, task: &str) -> String {
    world.fleet.stale_blockers(world.fleet.tasks().get(task).unwrap()).join("; ")
}

fn classes(world: &World, task: &str) -> Vec<Class> {
    world
        .fleet
        .tasks()
        .get(task)
        .unwrap()
        .clauses
        .iter()
        .map(|clause| world.fleet.class_of(clause))
        .collect()
}

#[test]
fn a_queue_below_five_opens_at_four_and_shuts_again() {
    let mut world = world([task("a").waiting_for("PR queue below 5 open PRs")]);
    assert_eq!(world.status("a"), "waiting");
    for (open, status) in [(8, "waiting"), (5, "waiting"), (4, "ready"), (6, "waiting")] {
        queue(&mut world, "acme/app", &vec!["bot"; open]);
        assert_eq!(world.status("a"), status, "with {open} open");
    }
}

#[test]
fn with_room_for_one_pr_one_of_twenty_tasks_is_granted_until_github_has_been_asked_again() {
    let mut world =
        world((0..20).map(|n| task(&format!("t{n}")).waiting_for("PR queue below 5 open PRs")));
    queue(&mut world, "acme/app", &["bot"; 4]);
    let grants: Vec<Grant> = (0..8).filter_map(|_| world.try_select(&bob()).ok()).collect();
    assert_eq!(grants.len(), 1);

    world.restart_after("1s");
    queue(&mut world, "acme/app", &["bot"; 4]);
    world.idle();
    world.report(&grants[0].id, done());
    world.idle();
    queue(&mut world, "acme/app", &["bot"; 4]);
    let next = world.select();
    world.report(&next.id, outcome(Outcome::RateLimited));
    world.select();
}

#[test]
fn a_queue_can_span_repositories_and_count_one_author() {
    let mut world =
        world([task("a").waiting_for("fewer than 3 open PRs in acme/app and acme/lib by @bot")]);
    queue(&mut world, "acme/app", &["bot", "other", "other"]);
    assert_eq!(world.status("a"), "waiting");
    queue(&mut world, "acme/lib", &["bot", "bot"]);
    assert_eq!(world.status("a"), "waiting");
    queue(&mut world, "acme/lib", &["bot"]);
    assert_eq!(world.status("a"), "ready");
}

#[test]
fn an_old_answer_is_unknown() {
    let mut world = world([
        task("a").waiting_for("PR queue below 5"),
        task("b").waiting_for("issue #7 closed"),
    ]);
    answer(&mut world, Probe::Issue(Item { repo: parse("acme/app"), number: 7 }), Fact::Closed);
    queue(&mut world, "acme/app", &[]);
    assert_eq!((world.status("a"), world.status("b")), ("ready", "ready"));
    world.pass("3m");
    assert_eq!(world.idle().skipped["waiting"], 2);
}

#[test]
fn the_very_next_select_after_a_time_sees_the_task_and_it_stays_cleared() {
    let mut world = world([task("a").waiting_for("recheck after 2026-06-25")]);
    assert_eq!(world.idle().retry_at, parse("2026-06-25T00:00Z"));
    world.pass("4d 11h 59m 59s");
    world.idle();
    world.pass("1s");
    assert_eq!(world.events(Kind::GateCleared), ["task:a"]);
    world.now.wall = parse(START);
    assert_eq!(world.select().key(), "task:a");
}

#[test]
fn only_a_merge_clears_a_merge_gate_and_then_for_good() {
    let mut world = world([task("a").waiting_for("waiting on PR #2978 to merge")]);
    for fact in [Fact::Open, Fact::Unknown("HTTP 500".into()), Fact::Closed] {
        answer(&mut world, pull(2978), fact);
        world.idle();
    }
    assert_eq!(stale(&world, "a"), "PR acme/app#2978 was closed without being merged");
    answer(&mut world, pull(2978), Fact::Merged);
    world.restart_after("30d");
    assert!(world.fleet.wanted_probes().is_empty());
    assert_eq!(world.select().key(), "task:a");
}

#[test]
fn a_merge_does_not_release_a_review_a_right_to_merge_or_a_mention_elsewhere() {
    let mentions = task("d")
        .waiting_for("a decision")
        .with(|task| task.next_action = Some("PR #2988 merged".into()));
    let mut world = world([
        task("a").waiting_for("maintainer review of acme/app#2988"),
        task("b").waiting_for("self-merge eligibility for PR #2988"),
        task("c").waiting_for("PR #2988 to be eligible for auto-merge"),
        mentions.with(|task| task.body = "Waiting on PR #2988 to merge".into()),
    ]);
    answer(&mut world, pull(2988), Fact::Merged);
    assert_eq!(world.idle().skipped["waiting"], 4);
}

#[test]
fn a_passed_time_beside_an_approval_holds_until_both_have_cleared() {
    let mut world = world([
        task("list").waiting_for("after 2026-06-25").waiting_for("approval from the maintainer"),
        task("sentence").waiting_for("after 2026-06-25 and approval from the maintainer"),
    ]);
    world.run(|fleet| fleet.approve_gate("list")).unwrap();
    world.idle();
    world.pass("5d");
    assert_eq!(world.select().key(), "task:list");
    world.idle();
    world.run(|fleet| fleet.approve_gate("sentence")).unwrap();
    assert_eq!(world.select().key(), "task:sentence");
}

#[test]
fn editing_the_blocker_or_waiting_anew_voids_an_approval() {
    let review = task("a").waiting_for("maintainer review");
    let mut world = world([review.clone()]);
    for edits in [
        vec![task("a").waiting_for("security review")],
        vec![review.clone().state(State::Active), review.clone()],
    ] {
        world.write(review.clone());
        world.run(|fleet| fleet.approve_gate("a")).unwrap();
        world.write(review.clone().category("code"));
        assert_eq!(world.status("a"), "ready");
        edits.into_iter().for_each(|edit| world.write(edit));
        assert_eq!(world.status("a"), "waiting");
    }
}

#[test]
fn a_wait_on_one_task_is_not_cleared_by_another_with_a_shorter_name() {
    let mut world = world([
        task("a").waiting_for("task fix-auth done"),
        task("fix").state(State::Done),
        task("fix-auth"),
    ]);
    let grant = world.select();
    assert_eq!((grant.key(), world.status("a")), ("task:fix-auth", "waiting"));
    assert!(world.run(|fleet| fleet.approve_gate("a")).is_err());
    world.report(&grant.id, done());
    assert_eq!(world.select().key(), "task:a");
}

#[test]
fn a_word_that_names_no_task_is_unreadable_and_can_be_approved() {
    let mut world = world([task("a").waiting_for("api-key"), task("bare").state(State::Waiting)]);
    assert_eq!(
        (classes(&world, "a"), classes(&world, "bare")),
        (vec![Class::Unreadable], vec![Class::Human])
    );
    world.idle();
    world.run(|fleet| fleet.approve_gate("a")).unwrap();
    assert_eq!(world.select().key(), "task:a");
}

#[test]
fn a_gate_of_an_unknown_type_is_unreadable_and_the_others_are_judged() {
    let typed = |kind: &str| Blocker::Typed {
        kind: kind.into(),
        reference: "acme/app#1".into(),
        pattern: String::new(),
    };
    let mut world = world(
        ["pr_deployed", "pr_merged", "comment"].map(|kind| task(kind).blocked_by(typed(kind))),
    );
    answer(&mut world, pull(1), Fact::Merged);
    assert_eq!(
        (classes(&world, "pr_deployed"), classes(&world, "comment")),
        (vec![Class::Unreadable], vec![Class::Human])
    );
    assert_eq!(world.select().key(), "task:pr_merged");
    assert_eq!(world.idle().skipped["blocked"], 2);
}

#[test]
fn the_calm_window_opens_when_ten_running_sessions_fall_to_nine() {
    let mut world = world([]).with_tasks(10);
    let running: Vec<Grant> = (0..10).map(|_| world.select()).collect();
    world.write(task("deploy").waiting_for("Unblocked when calm window is open"));
    world.idle();
    world.report(&running[0].id, done());
    assert_eq!(world.select().key(), "task:deploy");
}

#[test]
fn a_lane_is_gated_on_the_pr_queue() {
    let mut world = World::new(
        "[github]\nrepo = 'acme/app'\n[lanes.upstream]\nmax_running = 5\ngate = 'PR queue below 5'",
    );
    assert_eq!(world.fleet.wanted_probes(), [Probe::OpenPulls(parse("acme/app"))].into());
    world.idle();
    queue(&mut world, "acme/app", &["bot"; 3]);
    assert_eq!((0..5).filter(|_| world.try_select(&bob()).is_ok()).count(), 2);
}

#[test]
fn a_dry_run_says_what_would_be_released_and_keeps_nothing() {
    let mut world = world([task("a").waiting_for("PR #1 merged")]);
    let answers = vec![(pull(1), Observation { fact: Fact::Merged, asked_at: world.now.wall })];
    assert_eq!(world.run(|fleet| fleet.rehearse(answers)), [parse("a")]);
    world.idle();
}

#[test]
fn stale_blockers_are_surfaced_with_how_much_each_holds_up() {
    let mut world = world([
        task("long").waiting_for("a decision"),
        task("child").requires("long"),
        task("grandchild").requires("child"),
        task("dated").waiting_for("after 2030-01-01"),
        task("unknown").waiting_for("PR #1 merged"),
        task("egg").requires("hen"),
        task("hen").requires("egg"),
        task("orphan").requires("missing"),
    ]);
    answer(&mut world, pull(1), Fact::Unknown("HTTP 404".into()));
    world.pass("13d");
    world.write(task("long").waiting_for("a decision on the design"));
    answer(&mut world, pull(1), Fact::Unknown("HTTP 404".into()));
    assert_eq!(stale(&world, "long"), "");
    assert!(stale(&world, "unknown").ends_with("unknown for over 1h: HTTP 404"));
    world.pass("1d");

    assert_eq!(stale(&world, "long"), "it has waited for 14 days");
    assert_eq!(stale(&world, "dated"), "");
    assert_eq!(stale(&world, "egg"), "it is in a cycle of dependencies");
    assert_eq!(stale(&world, "orphan"), "it waits for missing, which does not exist");
    assert_eq!(world.fleet.frees(world.fleet.tasks().get("long").unwrap()), 3);
}
