//! What reaches stdout, a pipe and a terminal.

use std::io;

use crate::support::Fleet;
use crate::{ONE_ARM, small_fleet};

const VIEWS: [&str; 12] = [
    "status",
    "tasks",
    "gates",
    "claims",
    "sessions",
    "arms --by-category",
    "health",
    "why t000",
    "supply list",
    "cooldown list",
    "select --peek",
    "calm",
];

#[test]
fn every_view_has_a_form_for_people_and_one_for_programs() {
    let fleet = Fleet::new().with_config(ONE_ARM).with_tasks(2).started();
    for _ in 0..2 {
        for view in VIEWS {
            assert!(!fleet.json(view).is_null());
            let output = fleet.cli(view).expect(0);
            assert!(
                output.stdout.ends_with('\n') && output.stderr.is_empty(),
                "{view}: {output:?}"
            );
        }
        fleet.cli("run --grade 'echo 0.5' -- true").expect(0);
    }
}

#[test]
fn control_characters_in_a_task_never_come_out_raw() {
    let title = r#"title: "a\e[2Jb\x9bc""#;
    let fleet = Fleet::new()
        .with_task("t000", &format!("state: todo\n{title}\nnext_action: \"\\e]0;x\\a\""))
        .with_task("gated", &format!("state: waiting\n{title}\nwaiting_for: \"\\e[31m\""))
        .started();
    let lines = VIEWS.iter().flat_map(|view| [view.to_string(), format!("{view} --json")]);
    for line in lines.chain(["select --peek --context", "run -- true", "events"].map(String::from))
    {
        let output = fleet.cli(&line).expect(0);
        let printed = output.stdout + &output.stderr;
        assert!(!printed.contains(['\x1b', '\u{9b}', '\x07']), "{line}: {printed:?}");
    }
}

#[test]
fn a_list_is_complete_however_long() {
    let fleet = Fleet::new().with_tasks(2500).started();
    assert_eq!(fleet.list("tasks").len(), 2500);
    assert_eq!(fleet.cli("tasks").stdout.lines().count(), 2501);
}

#[test]
fn a_closed_pipe_is_quiet_and_keeps_the_exit_code() {
    let fleet = small_fleet();
    fleet.json("claim k");
    for (line, code) in [("tasks", 0), ("events -f", 0), ("completions zsh", 0), ("claim k", 75)] {
        let (_, closed) = io::pipe().unwrap();
        let output = fleet.command(line).stdout(closed).output().unwrap();
        assert_eq!((output.status.code(), &*output.stderr), (Some(code), &[][..]), "{line}");
    }
}

#[test]
fn completions_need_no_server() {
    for shell in ["bash", "zsh", "fish"] {
        Fleet::new().cli(&format!("completions {shell}")).expect(0).prints("max-runtime");
    }
}
