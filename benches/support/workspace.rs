//! A workspace of any size in the proportions of a real one: 12 arms, 15 categories, the built-in
//! lanes, and nearly a quarter of the tasks waiting.

use std::fmt::Write;
use std::fs;

use anyhow::Result;

use super::harness::Fleet;

pub const REPO: &str = "gptme/gptme";
pub const CATEGORIES: [&str; 15] = [
    "code",
    "infrastructure",
    "knowledge",
    "content",
    "research",
    "triage",
    "cleanup",
    "strategic",
    "social",
    "news",
    "monitoring",
    "cross-repo",
    "self-review",
    "novelty",
    "coordination",
];
const PRIORITIES: [&str; 4] = ["low", "medium", "high", "medium"];
const PARAGRAPH: &str = "The nightly job fails about once a week, and nobody has yet found out \
    why. Read the logs of the last three failures, say what they share, and propose a change.\n\n";

/// A workspace with no server yet, whose gates ask no GitHub.
pub fn fleet(tasks: usize) -> Result<Fleet> {
    write_tasks(Fleet::new().with_config(&policy()), tasks, waits_for_people_or_time)
}

/// A task never rests here, so that a load can select the same ones again and again.
pub fn policy() -> String {
    let mut policy = String::from("[failures]\nrest = \"0s\"\n");
    for arm in arms() {
        let (account, _) = arm.split_once(':').expect("an arm has a colon");
        _ = writeln!(policy, "[arms.\"{arm}\"]\naccount = \"{account}\"");
    }
    policy
}

pub fn arms() -> impl Iterator<Item = String> {
    let models = |harness| ["tiny", "small", "medium", "large"].map(|it| format!("{harness}:{it}"));
    ["claude-code", "codex", "gptme"].into_iter().flat_map(models)
}

/// `blocker` words what the task with a number waits for, if it is one that waits.
pub fn write_tasks(fleet: Fleet, tasks: usize, blocker: fn(usize) -> String) -> Result<Fleet> {
    for number in 0..tasks {
        fs::write(fleet.path(&format!("tasks/{}.md", id(number))), task(number, blocker))?;
    }
    Ok(fleet)
}

pub fn id(number: usize) -> String {
    format!("task-{number:05}")
}

pub fn waits(number: usize) -> bool {
    number % 9 >= 7
}

pub fn waits_for_people_or_time(number: usize) -> String {
    match number % 3 {
        0 => format!("the maintainer's review of design {number}"),
        1 => format!("after 2099-{:02}-{:02}", 1 + number % 12, 1 + number % 28),
        _ => format!("task {} to be done", id(number - 1)),
    }
}

pub fn task(number: usize, blocker: fn(usize) -> String) -> String {
    let state = match number % 9 {
        _ if waits(number) => format!("waiting\nwaiting_for: \"{}\"", blocker(number)),
        6 => format!("todo\nrequires: [{}]", id(number - 1)),
        0..=2 => "todo".into(),
        _ => "backlog".into(),
    };
    format!(
        "---\nstate: {state}\ncreated: 2025-{:02}-{:02}\npriority: {}\ncategory: {}\n\
         tags: [agents, ci]\nnext_action: Read the logs of run {number}\n---\n\
         # Find out why job {number} fails\n\n{}",
        1 + number % 12,
        1 + number % 28,
        PRIORITIES[number % PRIORITIES.len()],
        CATEGORIES[number / 9 % CATEGORIES.len()],
        PARAGRAPH.repeat(1 + number % 8),
    )
}
