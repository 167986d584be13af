//! What holds for any file. Each case is a file in one workspace, made from a fixed seed.

use std::fs;

use fleetcoord::server::core::limits;
use fleetcoord::server::core::tasks::{Edit, FileChange, Recurrence, State, Task, WriteBack};
use fleetcoord::server::core::time::parse_time;
use fleetcoord::server::taskdir::write_back;
use jiff::Timestamp;
use jiff::tz::{Offset, TimeZone};
use rand::rngs::StdRng;
use rand::seq::{IndexedRandom, SliceRandom};
use rand::{RngExt, SeedableRng};

use crate::workspace::*;

const WAITS: [&str; 7] = [
    "wait: 2026-06-25\n",
    "Waiting_Since: '2026-06-01'  # long ago\n",
    "wait_kind: machine\n",
    "waiting_for: PR #12 merged\n",
    "waiting_for:\n- #12\n\n- type: time\n  ref: 2026-06-25\n",
    "waiting_for: >\n  état: waiting\n  # more\n",
    "waiting_for: [a,\n  \"b\"\n]\n",
];
const OTHERS: [&str; 10] = [
    "title: Été #1\n",
    "priority: high\n",
    "# state: waiting\n",
    "next_action: |\n  wait: 1\n  state: waiting\n",
    "meta:\n  state: waiting\n  wait: [1, {a: b}]\n",
    "requires:\n  - a\n  - https://github.com/o/r/pull/1\n",
    "tags: [a, b]\ncreated: &day 2026-06-01\nseen: *day\n",
    "recur: 0 9 * * 1\n",
    "assigned_to: bob@host\ncoordination_family: auth\n",
    "impact: 1\nfeasibility: 2\nalignment: 3\n",
];
const SPLINTERS: [&str; 32] = [
    "#", " #", " # ", ":", ": ", "- ", "\n", "\r", "\r\n", "\t", "  ", "[", "]", "{", "}", ",",
    "'", "\"", "&a ", "*a", "!!", "|", ">", "? ", "---\n", "...\n", "\0", "\x1b", "é", "\u{feff}",
    "\u{85}", "\\",
];

/// The fields of a waiting task, in any order.
fn fields(rng: &mut StdRng) -> Vec<&'static str> {
    let count = rng.random_range(0..=OTHERS.len());
    let mut fields: Vec<&str> = OTHERS.sample(rng, count).copied().collect();
    fields.extend(WAITS[..3].iter().filter(|_| rng.random()));
    fields.extend([*WAITS[3..].choose(rng).unwrap(), "state: waiting\n"]);
    fields.shuffle(rng);
    fields
}

fn mangled(text: &str, rng: &mut StdRng) -> String {
    let mut text = text.to_owned();
    for _ in 0..rng.random_range(1..4) {
        let start = text.floor_char_boundary(rng.random_range(0..=text.len()));
        let end = text.floor_char_boundary(start + rng.random_range(0..3));
        text.replace_range(start..end, SPLINTERS.choose(rng).unwrap());
    }
    text
}

fn mangled_files(workspace: &Workspace, dir: &str, count: usize, rng: &mut StdRng) {
    for n in 0..count {
        let file = mangled(&file_with(&fields(rng).concat()), rng);
        workspace.write(&format!("{dir}/{n}.md"), file);
    }
}

fn tasks(workspace: &Workspace) -> Vec<Task> {
    let task = |change| if let FileChange::Task(task) = change { Some(*task) } else { None };
    workspace.load().into_iter().filter_map(task).collect()
}

fn apply(task: &Task, edit: Edit) -> std::io::Result<bool> {
    write_back(&WriteBack { path: task.path.clone(), fingerprint: task.fingerprint, edit })
}

#[test]
fn no_file_panics_the_reader_or_gets_control_characters_past_it() {
    let (workspace, mut rng) = (Workspace::new(), StdRng::seed_from_u64(1));
    mangled_files(&workspace, "tasks", 3000, &mut rng);
    mangled_files(&workspace, "ideas", 300, &mut rng);
    let (mut read, mut refused) = (0, 0);
    for change in workspace.load() {
        match change {
            FileChange::Task(task) => {
                read += 1;
                assert!(!task.title.contains(char::is_control), "{task:?}");
                assert!((1..=limits::TITLE_BYTES).contains(&task.title.len()));
                let text = task.body + &task.next_action.unwrap_or_default();
                assert!(!text.contains(['\0', '\r', '\x1b']), "{text:?}");
            }
            FileChange::BrokenTask(file) | FileChange::BrokenIdea(file) => {
                refused += 1;
                assert!(file.line.is_some() && !file.cause.contains(char::is_control), "{file:?}");
            }
            _ => {}
        }
    }
    assert!(read > 500 && refused > 500, "{read} read and {refused} refused");
}

#[test]
fn whatever_is_typed_after_waiting_for_holds_the_task() {
    let (workspace, mut rng) = (Workspace::new(), StdRng::seed_from_u64(2));
    let marks = ["", "#", " #", "# ", "- ", "\n  ", "\n- ", "\t", ": ", "!", "'", "[", "]", "é"];
    for n in 0..1500 {
        let mut noise = || marks.sample(&mut rng, n % 3).copied().collect::<String>();
        let blocker = format!("{}#12{}", noise(), noise());
        workspace.write(&format!("tasks/{n}.md"), file_with(&format!("waiting_for: {blocker}")));
    }
    let tasks = tasks(&workspace);
    assert!(tasks.len() > 500);
    for task in tasks {
        assert!(!task.blockers.is_empty(), "{:?}", fs::read_to_string(task.path));
    }
}

#[test]
fn write_back_gives_the_file_that_a_person_would_have_written() {
    let (workspace, mut rng) = (Workspace::new(), StdRng::seed_from_u64(3));
    let mut cases = Vec::new();
    for n in 0..100 {
        let (fields, edit) = (fields(&mut rng), [Edit::Finished, Edit::Released][n % 2]);
        let (start, ending) = (["", "\u{feff}", "\n"][n % 3], ["\n", "\r\n", "\r"][n / 3 % 3]);
        let file = |fields: &[&str]| {
            format!("{start}---\n{}---\nstate: waiting\n", fields.concat()).replace('\n', ending)
        };
        let intended = fields.iter().filter_map(|field| match (edit, *field) {
            (Edit::Finished, "state: waiting\n") => Some("state: done\n"),
            (Edit::Released, "state: waiting\n") => Some("state: todo\n"),
            (Edit::Released, field) if WAITS.contains(&field) => None,
            (_, field) => Some(field),
        });
        workspace.write(&format!("tasks/{n:03}.md"), file(&fields));
        cases.push((edit, file(&intended.collect::<Vec<_>>())));
    }
    let tasks = tasks(&workspace);
    assert_eq!(tasks.len(), cases.len());
    for (task, (edit, intended)) in tasks.iter().zip(cases) {
        assert!(apply(task, edit).unwrap());
        assert_eq!(fs::read_to_string(&task.path).unwrap(), intended);
    }
}

#[test]
fn write_back_on_any_readable_file_changes_nothing_else_or_nothing_at_all() {
    let (workspace, mut rng) = (Workspace::new(), StdRng::seed_from_u64(4));
    mangled_files(&workspace, "tasks", 400, &mut rng);
    let before = tasks(&workspace);
    let edit = |n: usize| [Edit::Finished, Edit::Released][n % 2];
    let written: Vec<_> = before.iter().enumerate().map(|(n, it)| apply(it, edit(n))).collect();
    let after = tasks(&workspace);
    assert!(after.len() == before.len() && written.iter().flatten().count() > 100);

    for (n, (before, after)) in before.into_iter().zip(after).enumerate() {
        if written[n].is_err() {
            assert_eq!(after, before);
            continue;
        }
        let (state, waiting_since) = match (edit(n), before.state) {
            (Edit::Finished, _) => (State::Done, before.waiting_since),
            (Edit::Released, State::Waiting) => (State::Todo, None),
            (Edit::Released, state) => (state, None),
        };
        assert!(
            after.blockers.iter().all(|blocker| before.blockers.contains(blocker)),
            "{after:?}"
        );
        let intended = Task { state, waiting_since, blockers: after.blockers.clone(), ..before };
        assert_eq!(meaning(after), meaning(intended));
    }
}

#[test]
fn any_instant_reads_back_from_each_spelling() {
    let mut rng = StdRng::seed_from_u64(5);
    for _ in 0..300 {
        let instant = Timestamp::from_second(rng.random_range(0..8_000_000_000)).unwrap();
        let zone = Offset::from_seconds(rng.random_range(-48..=56) * 900).unwrap().to_time_zone();
        for format in ["%FT%T%:z", "%Y/%-m/%-d %T", "%a, %d %b %Y %T %z", "%B %-d, %Y %-I:%M:%S %p"]
        {
            let text = instant.to_zoned_datetime(zone.clone()).strftime(format).to_string();
            assert_eq!(parse_time(&text, &zone), Ok(instant), "{text}");
            assert!(parse_time(&format!("{text} or so"), &zone).is_err());
            // Whatever else it is, a damaged time is no panic.
            let _ = parse_time(&mangled(&text, &mut rng), &zone);
        }
    }
}

#[test]
fn whatever_is_taken_for_a_recurrence_comes_back_later_or_never() {
    let mut rng = StdRng::seed_from_u64(6);
    let parts =
        ["*", "*", "*", "0", "1", "7", "*/5", "1-3", "L", "5#2", "?", "*/0", "é", "1W", "-"];
    let done = Timestamp::from_second(1_800_000_000).unwrap();
    let mut understood = 0;
    for _ in 0..2000 {
        let line: Vec<_> = (0..5).map(|_| *parts.choose(&mut rng).unwrap()).collect();
        if let Ok(recurrence) = line.join(" ").parse::<Recurrence>() {
            understood += 1;
            assert!(recurrence.next(done, &TimeZone::UTC).is_none_or(|next| next > done));
        }
    }
    assert!(understood > 50);
}
