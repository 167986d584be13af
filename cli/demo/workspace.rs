//! The made-up workspace: a chore for each part of an imaginary product, and a few gated tasks.

use std::path::{Path, PathBuf};
use std::{fs, io};

use jiff::{SignedDuration, Timestamp};

const PARTS: [&str; 15] = [
    "api",
    "auth",
    "billing",
    "cache",
    "cli",
    "editor",
    "importer",
    "indexer",
    "mailer",
    "parser",
    "queue",
    "router",
    "scheduler",
    "search",
    "storage",
];

/// The start of an id, a category, and the start of a title.
const CHORES: [(&str, &str, &str); 6] = [
    ("fix", "code", "Fix the flaky test in"),
    ("deploy", "infrastructure", "Automate the release of"),
    ("document", "knowledge", "Write the guide to"),
    ("study", "research", "Compare alternatives to"),
    ("announce", "content", "Draft the release notes for"),
    ("watch", "monitoring", "Add an alert for"),
];

const PRIORITIES: [&str; 4] = ["urgent", "high", "medium", "low"];

/// Urgent tasks and their blockers. None of these clears in the demo, and none names GitHub.
pub const GATED: [(&str, &str); 3] = [
    ("rotate-keys", "maintainer's approval of the new key policy"),
    ("renew-certificate", "recheck after 2999-01-01"),
    ("revoke-old-keys", "{type: task, ref: rotate-keys}"),
];

pub const READY_TASKS: usize = PARTS.len() * CHORES.len();

/// Writes the workspace, and tells where its `fleet.toml` is.
pub fn write(dir: &Path) -> io::Result<PathBuf> {
    fs::create_dir_all(dir.join("tasks"))?;
    for (part, priority) in PARTS.iter().zip(PRIORITIES.iter().cycle()) {
        for (verb, category, title) in CHORES {
            let fields = format!("state: todo\npriority: {priority}\ncategory: {category}");
            write_task(dir, &format!("{verb}-{part}"), fields, &format!("{title} the {part}"))?;
        }
    }
    for (id, blocker) in GATED {
        let fields = format!("state: waiting\npriority: urgent\nwaiting_for: {blocker}");
        write_task(dir, id, fields, &title_of(id))?;
    }
    let config = dir.join("fleet.toml");
    fs::write(&config, include_str!("fleet.toml"))?;
    Ok(config)
}

/// Gives a written workspace lanes, short periods and a gate of every kind.
pub fn enliven(dir: &Path) -> io::Result<()> {
    let soon = Timestamp::now() + SignedDuration::from_mins(3);
    let blockers = [
        ("move-to-new-runners", "the vendor to fix their arm64 image".into()),
        ("compact-the-journal", "calm window open".into()),
        ("publish-the-changelog", format!("recheck after {soon:.0}")),
    ];
    for (id, blocker) in blockers {
        write_task(
            dir,
            id,
            format!("state: waiting\ncategory: infrastructure\nwaiting_for: {blocker}"),
            &title_of(id),
        )?;
    }
    let dependent = "state: todo\nrequires: [rotate-keys]".into();
    write_task(dir, "audit-key-use", dependent, "Audit the use of the new keys")?;
    fs::write(dir.join("fleet.toml"), include_str!("live.toml"))
}

fn write_task(dir: &Path, id: &str, fields: String, title: &str) -> io::Result<()> {
    fs::write(dir.join(format!("tasks/{id}.md")), format!("---\n{fields}\n---\n# {title}\n"))
}

fn title_of(id: &str) -> String {
    id[..1].to_uppercase() + &id[1..].replace('-', " ")
}
