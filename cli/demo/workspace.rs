//! The made-up workspace: a chore for each part of an imaginary product, and a few gated tasks.

use std::path::{Path, PathBuf};
use std::{fs, io};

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
    let tasks = dir.join("tasks");
    fs::create_dir_all(&tasks)?;
    let write_task = |id: &str, fields: String, title: &str| {
        fs::write(tasks.join(format!("{id}.md")), format!("---\n{fields}\n---\n# {title}\n"))
    };
    for (part, priority) in PARTS.iter().zip(PRIORITIES.iter().cycle()) {
        for (verb, category, title) in CHORES {
            let fields = format!("state: todo\npriority: {priority}\ncategory: {category}");
            write_task(&format!("{verb}-{part}"), fields, &format!("{title} the {part}"))?;
        }
    }
    for (id, blocker) in GATED {
        let fields = format!("state: waiting\npriority: urgent\nwaiting_for: {blocker}");
        write_task(id, fields, &id.replace('-', " "))?;
    }
    let config = dir.join("fleet.toml");
    fs::write(&config, include_str!("fleet.toml"))?;
    Ok(config)
}
