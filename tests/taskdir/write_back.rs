//! Editing a task's file.

use std::fs::{self, Permissions};
use std::io::{self, ErrorKind};
use std::os::unix::fs::{PermissionsExt, symlink};

use fleetcoord::server::core::tasks::{Edit, WriteBack};
use fleetcoord::server::taskdir::write_back;

use crate::workspace::*;

fn plan(workspace: &Workspace, edit: Edit) -> WriteBack {
    let task = expect_task(workspace.load().pop());
    WriteBack { path: task.path, fingerprint: task.fingerprint, edit }
}

fn edited(text: &str, edit: Edit) -> io::Result<String> {
    let workspace = Workspace::new();
    workspace.write("tasks/t.md", text);
    let result = write_back(&plan(&workspace, edit));
    let now = fs::read_to_string(workspace.path("tasks/t.md")).unwrap();
    assert_eq!(fs::read_dir(workspace.path("tasks")).unwrap().count(), 1);
    assert!(result.as_ref().map_or(now == text, |written| *written));
    result.map(|_| now)
}

#[test]
fn finishing_changes_only_the_state() {
    for (before, after) in [
        ("state: todo\nnext_action: todo #12", "state: done\nnext_action: todo #12"),
        ("State:   'Active'  # Active since May", "State:   'done'  # Active since May"),
        ("state:  # unset\na: b", "state: done # unset\na: b"),
        ("state: null", "state: done"),
        ("state:\n  todo\n\na: b", "state: done\n\na: b"),
        ("# about\n  a:\n    state: x", "# about\n  state: done\n  a:\n    state: x"),
        ("state: Done", "state: Done"),
        ("", "\nstate: done"),
    ] {
        assert_eq!(edited(&file_with(before), Edit::Finished).unwrap(), file_with(after));
    }
}

#[test]
fn releasing_drops_the_wait_and_keeps_the_rest() {
    let before = "\u{feff}---\r\nstate: waiting\r\nwaiting_for:\r\n- PR #12 merged\r\n\r\n\
        - type: time\r\n  ref: 2026-06-25\r\n\r\n# Mine\r\nwait_kind: machine\nrequires: [a]\r\n\
        wait: 2026-06-25\r\nwaiting_since: 2026-06-01\r\n---\r\nwait: in the body";
    let after =
        "\u{feff}---\r\nstate: todo\r\n\r\n# Mine\r\nrequires: [a]\r\n---\r\nwait: in the body";
    assert_eq!(edited(before, Edit::Released).unwrap(), after);
}

#[test]
fn releasing_a_blocked_task_keeps_its_state() {
    let released = edited(&file_with("state: active\nwaiting_for: |\n  a\n  # b"), Edit::Released);
    assert_eq!(released.unwrap(), file_with("state: active"));
}

#[test]
fn an_edit_that_would_change_more_is_refused() {
    for fields in [
        "{state: waiting, wait: 2026-06-25, priority: high}",
        "state: waiting\nwait: &day 2026-06-25\ncreated: *day",
        "state: &was waiting\nexpired_from: *was",
    ] {
        let error = edited(&file_with(fields), Edit::Released).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::InvalidData, "{fields}");
    }
}

#[test]
fn a_file_that_changed_or_went_is_left_alone() {
    let workspace = Workspace::new();
    workspace.write("tasks/t.md", file_with("state: todo"));
    let (edit, path) = (plan(&workspace, Edit::Finished), workspace.path("tasks/t.md"));
    workspace.write("tasks/t.md", file_with("state: active"));
    assert!(!write_back(&edit).unwrap());
    assert_eq!(fs::read_to_string(&path).unwrap(), file_with("state: active"));
    fs::remove_file(&path).unwrap();
    assert!(!write_back(&edit).unwrap() && !path.exists());
}

#[test]
fn a_link_stays_a_link_and_the_mode_is_kept() {
    let workspace = Workspace::new();
    let (real, link) = (workspace.path("real.md"), workspace.path("tasks/t.md"));
    workspace.write("real.md", file_with("state: todo"));
    fs::set_permissions(&real, Permissions::from_mode(0o664)).unwrap();
    symlink(&real, &link).unwrap();
    assert!(write_back(&plan(&workspace, Edit::Finished)).unwrap());
    assert!(link.is_symlink());
    assert_eq!(fs::read_to_string(&real).unwrap(), file_with("state: done"));
    assert_eq!(real.metadata().unwrap().permissions().mode() & 0o7777, 0o664);
}
