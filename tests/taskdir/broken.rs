//! Files that cannot be read.

use std::os::unix::fs::symlink;
use std::process::Command;

use fleetcoord::server::core::limits;
use fleetcoord::server::core::tasks::FileChange;
use fleetcoord::server::taskdir::TaskDir;
use jiff::tz::TimeZone;

use crate::workspace::*;

#[track_caller]
fn assert_broken(contents: impl AsRef<[u8]>, line: Option<u32>, cause: &str) {
    let broken = broken(contents);
    assert!(broken.line == line && broken.cause.contains(cause), "{broken}");
}

#[test]
fn a_bad_file_names_its_line_and_cause() {
    assert_broken("---\nstate: todo\nnext_action: Ask Ada: why\n---\n", Some(3), "bad YAML");
    assert_broken("\r\n---\r\na: b\r\nstate: blocked\r\n---\r\n", Some(4), "state \"blocked\"");
    assert_broken("---\nstate: #done\n---\n", Some(2), "unknown state");
    assert_broken("---\nstate: todo\n# Title\n", Some(1), "no closing");
    assert_broken("---\nstate: todo\nstate: done\n---\n", Some(3), "also given on line 2");
    assert_broken("---\nwait: !!str a\nwaiting_for: !important\n---\n", Some(3), "tag");
    assert_broken("---\n---\nstate: waiting\n---\n", Some(2), "before its fields");
    assert_broken("---\nJust a rule\n---\n", Some(2), "name: value");
    assert_broken("---\na: &a {wait: 2099-01-01}\n<<: *a\n---\n", Some(3), "`<<`");
    assert_broken("---\nstate: todo\n...\nwait: 2099-01-01\n---\n", Some(4), "more than one");
    assert_broken("---\nstate: todo\n\0\0\nwait: 2099-01-01\n---\n", Some(3), "NUL");
    assert_broken(b"---\ntitle: caf\xe9\n---\n", Some(2), "not UTF-8");
    assert_broken(b"\xff\xfe-\0-\0-\0\n\0", Some(1), "not UTF-8");
}

#[test]
fn conflict_markers_break_a_file_unless_they_are_an_example() {
    let conflict = "<<<<<<< HEAD\nstate: todo\n=======\nstate: done\n>>>>>>> theirs\n";
    assert_broken(format!("---\n{conflict}---\n"), Some(2), "conflict");
    assert_broken(format!("---\n---\n{conflict}"), Some(3), "conflict");
    assert_broken("<<<<<<< HEAD\n---\n---\n=======\n>>>>>>> theirs\n", Some(1), "conflict");
    assert_eq!(task_in(format!("---\n---\n```\n{conflict}```\n# Merge")).title, "Merge");
}

#[test]
fn a_file_cut_off_anywhere_is_broken_or_still_blocked() {
    let whole = "\u{feff}---\r\nstate: todo\r\ntitle: été\r\nwaiting_for: PR #12\r\n---\r\n# T\r\n";
    let workspace = Workspace::new();
    for length in 0..whole.len() {
        workspace.write(&format!("tasks/{length}.md"), &whole.as_bytes()[..length]);
    }
    let loaded = workspace.load();
    assert_eq!(loaded.len(), whole.len());
    for change in loaded {
        if let FileChange::Task(task) = change {
            assert_eq!(task.blockers, task_in(whole).blockers, "cut at {}", task.id);
        }
    }
}

#[test]
fn input_past_a_limit_is_refused() {
    let padding = "x".repeat(limits::FILE_BYTES as usize);
    assert_broken(format!("---\n---\n{padding}"), None, "too large");
    assert_broken(file_with(&format!("a: {}{}", "[".repeat(99), "]".repeat(99))), Some(2), "nest");
    assert!(broken(file_with(&format!("a: {}", "[".repeat(500_000)))).line.is_some());
    assert_broken(file_with("a: &a [*a]"), Some(2), "itself");

    let doubling = (1..30).map(|n| format!("a{n}: &a{n} [*a{0}, *a{0}]\n", n - 1));
    let bomb = format!("a0: &a0 x\n{}", doubling.collect::<String>());
    assert!(broken(file_with(&bomb)).cause.contains("aliases"));

    let list = |length| (0..=length).map(|n| format!("\n- t{n}")).collect::<String>();
    for (field, most) in [
        ("waiting_for", limits::BLOCKERS_PER_TASK),
        ("requires", limits::REQUIREMENTS_PER_TASK),
        ("coordination_family", limits::KEYS_PER_SESSION),
    ] {
        assert_broken(file_with(&format!("{field}:{}", list(most))), Some(2), "at most");
    }
}

#[test]
fn odd_directory_entries_are_listed_and_disturb_no_task() {
    let workspace = Workspace::new();
    workspace.write("tasks/task.md", file_with("state: todo"));
    workspace.write("tasks/e\x1bscape.md", file_with("state: todo"));
    symlink("nowhere", workspace.path("tasks/dangling.md")).unwrap();
    symlink("loop.md", workspace.path("tasks/loop.md")).unwrap();
    assert!(
        Command::new("mkfifo").arg(workspace.path("tasks/fifo.md")).status().unwrap().success()
    );

    let mut loaded = workspace.load();
    assert_eq!(&*expect_task(loaded.pop()).id, "task");
    let causes = ["does not exist", "rename it", "not a regular file", "symbolic links"];
    assert_eq!(loaded.len(), causes.len());
    for (change, cause) in loaded.iter().zip(causes) {
        assert!(
            matches!(change, FileChange::BrokenTask(it) if it.cause.contains(cause)),
            "{change:?}"
        );
    }
}

#[test]
fn a_missing_directory_is_an_error_that_names_it() {
    let error = TaskDir::open(&Workspace::new().path("taks"), TimeZone::UTC).err().unwrap();
    assert!(format!("{error:#}").contains("taks: No such file"), "{error:#}");
}
