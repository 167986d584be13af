//! Which files are tasks, and the fields that describe them.

use std::time::Duration;

use fleetcoord::server::core::limits;
use fleetcoord::server::core::tasks::{Blocker, FileChange, Priority, Recurrence, State};

use crate::workspace::*;

const FULL: &str = "---
state: todo
priority: high
created: 2026-06-01
waiting_since: '2026-06-02T08:00:00+00:00'
requires: [schema]
recur: 7d
next_action: Review PR #12
success_criterion: >
  CI is green
  on main
category: code
tags: [bug, ci]
assigned_to: bob@laptop
coordination_family: auth
upstream_coordination_id: github:Owner/repo#5
unheard_of: {nested: [1, 2]}
---

# Fix CI

Some text.
";

#[test]
fn every_field_is_read() {
    let task = task_in(FULL);
    assert_eq!((&*task.id, task.title.as_str()), ("t", "Fix CI"));
    assert!(task.path.starts_with('/') && task.path.ends_with("/tasks/t.md"));
    assert_eq!((task.state, task.priority, task.archived), (State::Todo, Priority::High, false));
    assert_eq!(task.created, "2026-05-31T22:00:00Z".parse().ok());
    assert_eq!(task.waiting_since, "2026-06-02T08:00:00Z".parse().ok());
    assert_eq!((names(&task.requires), task.blockers), (names(&["schema"]), vec![]));
    assert_eq!(task.recur, Some(Recurrence::Every(Duration::from_secs(7 * 86_400))));
    assert_eq!(task.next_action.unwrap(), "Review PR #12");
    assert_eq!(task.success_criterion.unwrap(), "CI is green on main");
    assert_eq!((&*task.category.unwrap(), &*task.pool), ("code", "general"));
    assert_eq!(task.tags, ["bug", "ci"]);
    assert_eq!(&*task.assigned_to.unwrap(), "bob");
    assert_eq!(names(&task.also_claims), ["auth", "github:Owner/repo#5"]);
    assert_eq!(task.body, "# Fix CI\n\nSome text.");
}

#[test]
fn how_a_file_was_saved_or_typed_makes_no_difference() {
    let variants = [
        FULL.replace('\n', "\r\n"),
        FULL.replace('\n', "\r"),
        format!("\u{feff}{FULL}"),
        format!("\n\n{FULL}\n\n"),
        FULL.trim_end().to_owned(),
        FULL.replace("---\n", "--- \n"),
        FULL.replace("todo", "\"TODO\"").replace("high", "High  # for now").replace("bob", "Bob"),
        FULL.replace("bug", "BUG").replace("auth", "Auth").replace("code", "Code"),
        FULL.replace("state", "State").replace("next_action", "Next-Action"),
        FULL.replace("[bug, ci]", "\n- bug\n- ci"),
        FULL.replace("[bug, ci]", "bug, ci"),
        FULL.replace("[bug, ci]", "#bug #ci"),
        FULL.replace("2026-06-01", "June 1, 2026"),
    ];
    for variant in variants {
        assert_eq!(meaning(task_in(&variant)), meaning(task_in(FULL)), "{variant:?}");
    }
}

#[test]
fn blank_and_null_fields_are_absent() {
    let names = "state priority created waiting_since requires depends waiting_for wait recur \
        next_action success_criterion tags pool assigned_to category title coordination_family";
    let absent = meaning(task_with(""));
    for blank in ["", "~", "null", "NULL", "''", "\" \"", "[]", "null  # not yet"] {
        let fields: Vec<_> = names.split(' ').map(|name| format!("{name}: {blank}")).collect();
        assert_eq!(meaning(task_with(&fields.join("\n"))), absent, "{blank:?}");
    }
}

#[test]
fn old_and_new_state_names_are_known() {
    for (written, state) in [
        ("new", State::Backlog),
        ("paused", State::Backlog),
        ("Ready for review", State::ReadyForReview),
        ("someday", State::Someday),
        ("draft", State::Someday),
        ("canceled", State::Cancelled),
        ("expired", State::Expired),
        ("done #12", State::Done),
    ] {
        assert_eq!(task_with(&format!("state: {written}")).state, state, "{written}");
    }
}

#[test]
fn an_odd_description_does_not_cost_the_task() {
    let task = task_with("state: todo\npriority: P1\ncreated: yesterday\nrecur: weakly");
    assert_eq!((task.state, task.priority), (State::Todo, Priority::None));
    assert_eq!((task.created, task.recur, task.blockers), (None, None, vec![]));
}

#[test]
fn a_declared_pool_wins_over_an_implied_one() {
    let pool = |file, fields| expect_task(read(file, file_with(fields))).pool.to_string();
    assert_eq!(pool("tasks/t.md", "pool: Frontier"), "frontier");
    assert_eq!(pool("tasks/t.md", "tags: [frontier]"), "frontier");
    assert_eq!(pool("tasks/Frontier-design.md", ""), "frontier");
    assert_eq!(pool("tasks/frontier-design.md", "pool: general\ntags: [frontier]"), "general");
    assert_eq!(pool("tasks/frontiers.md", "tags: [frontier-routing]"), "general");
}

#[test]
fn an_assignment_in_doubt_holds_the_task() {
    assert_eq!(task_with("assigned_to: '@Ada'").assigned_to.as_deref(), Some("ada"));
    assert_eq!(task_with("assigned_to: both").assigned_to, None);
    for fields in ["assigned_to: [ada, bob]", "pool: {a: b}", "coordination_family: \"a\\e\""] {
        assert!(matches!(task_with(fields).blockers[..], [Blocker::Unclear { .. }]), "{fields}");
    }
}

#[test]
fn the_title_is_the_field_then_the_first_heading_then_the_id() {
    let title = |text: &str| task_in(text).title;
    assert_eq!(title("---\ntitle: Fix #12 in C#\n---\n# Other"), "Fix #12 in C#");
    assert_eq!(
        title("---\n---\n```sh\n# comment\n```\n#12 is bad\n## Port to C# ##"),
        "Port to C#"
    );
    assert_eq!(title("---\n---\nUnderlined\n=====\n# Later"), "Underlined");
    assert_eq!(title("---\n---\nNo heading"), "t");
}

#[test]
fn text_is_bounded_and_safe_for_a_terminal() {
    let long = "é".repeat(100_000);
    let task = task_in(format!(
        "---\ntitle: \"a\\nb\\e[2J{long}\"\nnext_action: \"c\\0d{long}\"\n---\ne\0\x1b\r\nf{long}"
    ));
    assert!(task.title.starts_with("a b\u{fffd}[2J") && task.title.len() <= limits::TITLE_BYTES);
    let next_action = task.next_action.unwrap();
    assert!(next_action.starts_with("cdé") && next_action.len() <= limits::FIELD_BYTES);
    assert!(task.body.starts_with("e\nfé") && task.body.len() <= limits::BODY_BYTES);
}

#[test]
fn the_aliases_that_python_writes_for_equal_dates_are_followed() {
    let task = task_with("created: &id001 2026-06-01\nwait: *id001");
    assert_eq!(task.blockers, [Blocker::Wait("2026-06-01".into())]);
}

#[test]
fn other_files_are_not_tasks() {
    let workspace = Workspace::new();
    workspace.write("tasks/notes.md", "# Notes\n\n---\nstate: todo\n---\n");
    for name in [
        "README.md",
        ".hidden.md",
        ".#t.md",
        "#t.md#",
        "t.md~",
        "t.md.orig",
        "~$t.md",
        "t_REMOTE_4242.md",
        "templates/t.md",
        "folder.md/t.md",
        "archive/.trash/t.md",
    ] {
        workspace.write(&format!("tasks/{name}"), file_with("state: todo"));
    }
    assert_eq!(workspace.load(), []);
}

#[test]
fn an_archived_task_is_finished_even_if_its_file_is_broken() {
    for contents in [file_with("state: todo"), file_with("state: [")] {
        assert!(expect_task(read("tasks/archive/2026/06/t.md", contents)).archived);
    }
}

#[test]
fn a_live_file_wins_over_an_archived_one_even_if_broken() {
    let workspace = Workspace::new();
    for id in ["a", "b"] {
        workspace.write(&format!("tasks/archive/{id}.md"), file_with("state: done"));
    }
    workspace.write("tasks/a.md", file_with("state: todo"));
    workspace.write("tasks/b.md", "---\nstate: to");
    let loaded = workspace.load();
    assert!(matches!(&loaded[..], [FileChange::Task(a), FileChange::BrokenTask(_)] if !a.archived));
}

/// Stored fingerprints are compared after an upgrade.
#[test]
fn the_fingerprint_is_a_fixed_function_of_the_bytes() {
    assert_eq!(task_in(FULL).fingerprint, xxhash_rust::xxh3::xxh3_64(FULL.as_bytes()));
}
