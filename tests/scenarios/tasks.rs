//! What the server remembers of a task beside its file.

use fleetcoord::server::core::sessions::{Claimed, Outcome};
use fleetcoord::server::core::tasks::{Blocker, BrokenFile, Edit, FileChange, Priority, State};

use crate::world::*;

fn work(world: &mut World, result: Outcome) {
    let grant = world.select();
    world.report(&grant.id, outcome(result));
}

fn finish(world: &mut World) {
    let grant = world.select();
    world.report(&grant.id, done());
}

#[test]
fn a_task_reported_done_stays_done_whatever_happens_to_its_file() {
    let mut world = World::plain("").with([task("a")]);
    finish(&mut world);
    let broken = BrokenFile {
        id: parse("a"),
        path: "/tasks/a.md".into(),
        line: Some(2),
        cause: "half written".into(),
    };
    for change in [FileChange::BrokenTask(broken), FileChange::TaskRemoved(parse("a"))] {
        world.change("/tasks/a.md", change);
        world.pass("1h");
        world.write(task("a").state(State::Active).priority(Priority::High));
        world.restart_after("1d");
        assert_eq!(world.status("a"), "done");
    }
    assert!(matches!(world.claim("direct", &["task:a"]), Claimed::Refused(_)));
}

#[test]
fn a_done_task_is_revived_by_reopen_or_by_its_state_going_back() {
    let mut world = World::plain("").with([task("a")]);
    finish(&mut world);
    assert!(world.run(|fleet| fleet.reopen(parse("a"))).unwrap().1);
    finish(&mut world);
    world.write(task("a").state(State::Done));
    assert!(world.run(|fleet| fleet.reopen(parse("a"))).is_err());
    world.write(task("a"));
    assert_eq!(world.select().key(), "task:a");
}

#[test]
fn a_dependency_is_met_when_done_cancelled_or_archived_in_any_letter_case() {
    let mut world = World::plain("").with([
        task("after").requires("First").requires("dropped").requires("old"),
        task("first"),
        task("dropped").state(State::Cancelled),
        task("old").with(|task| task.archived = true),
        task("orphan").requires("missing"),
    ]);
    assert_eq!(world.status("after"), "blocked");
    finish(&mut world);
    assert_eq!(world.select().key(), "task:after");
    assert_eq!(world.idle().skipped["blocked"], 1);
}

#[test]
fn a_recurring_task_comes_back_whether_a_report_or_its_file_said_done() {
    let weekly = task("digest").with(|task| task.recur = Some(parse("weekly")));
    let mut world = World::plain("").with([weekly.clone()]);
    finish(&mut world);
    assert_eq!(world.idle().retry_at, world.in_time("7d"));
    world.pass("7d");

    let grant = world.select();
    world.write(weekly.state(State::Done));
    world.release(&grant.id);
    world.restart_after("6d");
    assert_eq!(world.idle().skipped["recurring"], 1);
    world.pass("1d");
    finish(&mut world);
    assert_eq!(world.status("digest"), "recurring");
}

#[test]
fn a_productive_session_rests_its_task_which_is_then_work_in_flight() {
    let mut world = World::plain("").with([task("begun")]);
    work(&mut world, Outcome::Productive);
    world.write(task("urgent").priority(Priority::Urgent));
    assert_eq!(world.status("begun"), "cooling");
    world.pass("15m");
    let grant = world.select();
    assert_eq!((grant.key(), grant.selection.work.as_ref().unwrap().tier), ("task:begun", 1));
}

#[test]
fn the_rest_doubles_while_the_file_is_unchanged_and_starts_over_when_it_changes() {
    let mut world = World::plain("").with([task("a")]);
    for rest in ["15m", "30m", "1h", "2h", "4h", "8h", "16h", "24h", "24h"] {
        work(&mut world, Outcome::Productive);
        assert_eq!(world.idle().retry_at, world.in_time(rest));
        world.pass(rest);
    }
    world.write(task("a"));
    work(&mut world, Outcome::Productive);
    assert_eq!(world.idle().retry_at, world.in_time("15m"));
}

#[test]
fn a_review_on_which_every_session_does_nothing_uses_three_sessions_a_day_not_96() {
    let mut world = World::plain("").with([task("review").state(State::ReadyForReview)]);
    let mut sessions = 0;
    for _ in 0..96 {
        if let Ok(grant) = world.try_select(&bob()) {
            world.report(&grant.id, outcome(Outcome::Noop));
            sessions += 1;
        }
        world.pass("15m");
    }
    assert_eq!(sessions, 3);
    world.write(task("review").state(State::ReadyForReview));
    assert_eq!(world.status("review"), "ready");
}

#[test]
fn a_task_that_failed_three_times_stays_parked_until_reopened_though_each_left_a_note() {
    let mut world = World::plain("[arms.'h:m']").with([task("a")]);
    for _ in 0..3 {
        let grant = world.select();
        world.write(task("a"));
        world.report(&grant.id, outcome(Outcome::Failed));
        world.pass("1h");
    }
    world.restart_after("30d");
    assert_eq!(world.idle().skipped["parked"], 1);
    world.run(|fleet| fleet.reopen(parse("task:a"))).unwrap();
    assert_eq!(world.select().key(), "task:a");
}

#[test]
fn a_broken_file_is_counted_and_disturbs_no_other() {
    let mut world = World::plain("").with([task("a"), task("b")]);
    let broken = BrokenFile {
        id: parse("a"),
        path: "/tasks/a.md".into(),
        line: Some(3),
        cause: "bad".into(),
    };
    world.change("/tasks/a.md", FileChange::BrokenTask(broken));
    assert_eq!(world.select().key(), "task:b");
    assert_eq!(world.idle().skipped["unreadable"], 1);
}

#[test]
fn only_what_is_finished_or_released_for_good_is_written_back_and_only_if_asked() {
    let mut world = World::plain("").with([
        task("a-finished"),
        task("b-recurring").with(|task| task.recur = Some(parse("7d"))),
        task("calm").waiting_for("calm window open"),
        task("later").state(State::Waiting).blocked_by(Blocker::Wait("2030-01-01".into())),
        task("released").state(State::Waiting).blocked_by(Blocker::Wait("2026-06-21".into())),
    ]);
    finish(&mut world);
    finish(&mut world);
    world.pass("1d");
    assert_eq!(world.fleet.write_backs(), []);

    world.reload("lanes = {}\nwrite_back = true");
    let edits: Vec<_> =
        world.fleet.write_backs().into_iter().map(|edit| (edit.path, edit.edit)).collect();
    assert_eq!(
        edits,
        [
            ("/tasks/a-finished.md".into(), Edit::Finished),
            ("/tasks/released.md".into(), Edit::Released)
        ]
    );
}

#[test]
fn a_home_belongs_to_one_workspace_until_it_is_moved() {
    let mut world = World::plain("");
    world.fleet.bind_workspace("/one", false).unwrap();
    world.restart_after("1s");
    assert!(world.fleet.bind_workspace("/two", false).unwrap_err().to_string().contains("--moved"));
    world.fleet.bind_workspace("/two", true).unwrap();
    world.fleet.bind_workspace("/two", false).unwrap();
}

#[test]
fn a_reload_gives_tasks_the_category_and_the_repository_of_the_new_policy() {
    let tagged = task("tagged").with(|task| task.tags = vec!["frontend".into()]);
    let mut world = World::new("lanes = {}").with([tagged, task("gated").waiting_for("#7 merged")]);
    let conditions = |world: &World| world.fleet.tasks().get("gated").unwrap().conditions().count();
    assert_eq!(conditions(&world), 0);

    world.reload("lanes = {}\ntags.frontend = 'design'\ngithub.repo = 'gptme/gptme'");
    assert_eq!(conditions(&world), 1);
    assert_eq!(world.select().category(), "design");
}

#[test]
fn a_reload_that_changes_only_tags_or_only_strikes_reaches_the_queue() {
    let tagged = task("a").with(|task| task.tags = vec!["frontend".into()]);
    let mut world = World::plain("").with([tagged]);
    world.reload("lanes = {}\ntags.frontend = 'design'");
    let grant = world.select();
    assert_eq!(grant.category(), "design");

    world.report(&grant.id, outcome(Outcome::Noop));
    world.pass("1d");
    world.reload("lanes = {}\ntags.frontend = 'design'\nfailures.park_after = 1");
    assert_eq!(world.idle().skipped["parked"], 1);
}
