//! The fields that hold a task back.

use fleetcoord::server::core::limits;
use fleetcoord::server::core::tasks::Blocker;

use crate::workspace::*;

fn blockers(fields: &str) -> Vec<Blocker> {
    task_with(fields).blockers
}

fn prose(text: &str) -> Blocker {
    Blocker::Prose(text.into())
}

fn wait(time: &str) -> Blocker {
    Blocker::Wait(time.into())
}

fn typed(kind: &str, reference: &str, pattern: &str) -> Blocker {
    Blocker::Typed { kind: kind.into(), reference: reference.into(), pattern: pattern.into() }
}

#[track_caller]
fn assert_unclear(fields: &str, shown: &str) {
    let found = blockers(fields);
    let shows = |it: &Blocker| matches!(it, Blocker::Unclear { text, .. } if text.contains(shown));
    assert!(found.iter().any(shows), "{fields:?} gave {found:?}");
}

#[test]
fn an_unquoted_hash_is_the_authors_text() {
    for text in [
        "waiting on PR #2978 to merge",
        "#2978 to merge",
        "#design-review",
        "PR #12: needs \"review\", and #13",
        "été #12 fusionné",
    ] {
        for layout in [": ", ":\n  - ", ":\n- ", ":\n  -\n  -   "] {
            for next in ["", "\nstate: waiting"] {
                let fields = format!("title: é\nwaiting_for{layout}{text}{next}");
                assert_eq!(blockers(&fields), [prose(text)], "{fields:?}");
            }
        }
    }
    assert_eq!(blockers("waiting_for: wait on\n  PR #12"), [prose("wait on PR #12")]);
    assert_eq!(blockers("waiting_for:\n- #1\n- #2\n- c"), [prose("#1"), prose("#2"), prose("c")]);
    assert_eq!(blockers("waiting_for:\n  type: pr_ci\n  ref: #12"), [typed("pr_ci", "#12", "")]);
    assert_eq!(blockers("wait: #12"), [wait("#12")]);
}

#[test]
fn a_hash_in_doubt_holds_the_task() {
    assert_unclear("waiting_for: after 2026-06-25 # if Ada agrees", "if Ada agrees");
    assert_unclear("waiting_for: # Ada", "# Ada");
    assert_unclear("waiting_for:\n  # Ada", "# Ada");
    assert_unclear("waiting_for: # Ada\n  -", "# Ada");
    assert_unclear("waiting_for:\n  #12 to merge\nstate: todo", "#12 to merge");
    assert_unclear("waiting_for: #12 merged\n  and 2026-06-25", "#12 merged");
    assert_unclear("waiting_for: #review\n  - after 2026-06-25", "#review");
    assert_unclear("waiting_for: \"PR\" #12", "#12");
    assert_unclear("requires: #12", "#12");
    assert_unclear("requires:\n  - PR #12", "PR #12");
}

#[test]
fn a_plain_comment_is_a_comment() {
    assert_eq!(blockers("waiting_for: \"Ada's reply\"  # asked twice"), [prose("Ada's reply")]);
    assert_eq!(blockers("waiting_for:  # all of\n  - a\n  # - b\n#12 is old"), [prose("a")]);
    assert_eq!(blockers("wait: 2026-06-25  # after the release"), [wait("2026-06-25")]);
    assert_eq!(blockers("waiting_for:\n  # - cleared last week"), []);
    assert_eq!(blockers("requires:  # none yet\n# waiting_for: PR #12"), []);
    assert_eq!(names(&task_with("requires:\n  - a  # for its API").requires), ["a"]);
}

#[test]
fn waiting_for_mixes_prose_and_conditions() {
    let fields = "waiting_for:
  - Ada: is it safe?
  - {type: pr_merged, ref: 'o/r#1', note: the fix}
  - type: comment
    ref: o/r#2
    pattern: LGTM
  - ref: other-task
wait: next week";
    assert_eq!(
        blockers(fields),
        [
            wait("next week"),
            prose("Ada: is it safe?"),
            typed("pr_merged", "o/r#1", ""),
            typed("comment", "o/r#2", "LGTM"),
            typed("", "other-task", ""),
        ]
    );
}

#[test]
fn no_part_of_a_condition_is_dropped() {
    assert_unclear("waiting_for:\n  type: task\n  ref: a\n  type: task\n  ref: b", "ref: b");
    assert_unclear("waiting_for: {type: task, ref: a, unless: Ada objects}", "Ada objects");
    assert_unclear("waiting_for: {type: , ref: }", "type");
    assert_unclear(&format!("waiting_for: a{} and Ada", " b".repeat(limits::BLOCKER_BYTES)), "a b");
}

#[test]
fn a_task_that_gptodo_parked_until_its_recurrence_waits_only_for_that_time() {
    let parked = |time: &str| {
        blockers(&format!(
            "state: waiting\nrecur: 7d\nwait: '{time}'\nwait_kind: machine\n\
             waiting_for: 'next recurrence gate (wait: 2026-06-25)'"
        ))
    };
    assert_eq!(parked("2026-06-25"), [wait("2026-06-25")]);
    assert_eq!(parked("2026-07-01"), [wait("2026-07-01"), wait("2026-06-25")]);
}

#[test]
fn a_date_does_not_release_a_task_that_waits_on_a_probe_or_a_person() {
    let workspace = Workspace::new();
    let ran = workspace.path("ran");
    let probe = format!("probe: touch {}", ran.display());
    assert_unclear(&format!("state: waiting\nwait: 2020-01-01\n{probe}"), "probe: touch");
    assert_unclear("state: waiting\nwait: 2020-01-01\nwait_kind: human", "human");
    assert_eq!(blockers(&format!("state: waiting\nwaiting_for: a\n{probe}")), [prose("a")]);
    assert_eq!(blockers(&format!("state: todo\n{probe}")), []);
    assert!(!ran.exists());
}

#[test]
fn a_gate_block_holds_a_waiting_task() {
    let gate = |gate: &str| format!("state: waiting\ngate: {{{gate}}}");
    assert_eq!(blockers(&gate("kind: pr, ref: o/r#1")), [typed("pr_merged", "o/r#1", "")]);
    assert_eq!(
        blockers(&gate("kind: time, deadline: 2026-06-25")),
        [typed("time", "2026-06-25T00:00:00Z", "")]
    );
    assert_unclear(&gate("kind: decision, question: Rotate it?, deadline: 2020-01-01"), "Rotate");
    assert_eq!(blockers("state: todo\ngate: {kind: decision}"), []);
}

#[test]
fn requirements_are_ids_paths_or_urls() {
    let url = "https://github.com/o/r/issues/1#issuecomment-2";
    let task = task_with(&format!("requires: [a, 007, tasks/b.md, [[c]], a, {url}]"));
    assert_eq!(names(&task.requires), ["a", "007", "b", "c"]);
    assert_eq!(task.blockers, [Blocker::Url(url.into())]);
    assert_eq!(names(&task_with("requires: a, b").requires), ["a", "b"]);
    assert_unclear("requires:\n  - task: a", "task: a");
}

#[test]
fn depends_is_read_only_when_requires_is_empty() {
    assert_eq!(names(&task_with("requires: []\ndepends: old").requires), ["old"]);
    assert_eq!(names(&task_with("requires: new\ndepends: old").requires), ["new"]);
}
