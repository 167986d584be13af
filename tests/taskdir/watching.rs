//! Following a directory as people, editors and git change it.

use std::collections::BTreeMap;
use std::fs;
use std::ops::Deref;
use std::os::unix::fs::symlink;
use std::time::Duration;

use fleetcoord::server::core::tasks::FileChange;
use fleetcoord::server::taskdir::TaskDir;
use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};
use tokio::time::timeout;

use crate::workspace::*;

const PATIENCE: Duration = Duration::from_secs(90);
const IDEA: &str = "impact: 2\nfeasibility: 3\nalignment: 4";

/// What the core would know: a word for each id, and how it came to be.
struct Follower {
    workspace: Workspace,
    dir: TaskDir,
    known: BTreeMap<String, String>,
    history: Vec<String>,
}

impl Deref for Follower {
    type Target = Workspace;
    fn deref(&self) -> &Workspace {
        &self.workspace
    }
}

fn summary(change: FileChange) -> (String, String) {
    match change {
        FileChange::Task(task) if task.archived => (task.id.to_string(), "archived".into()),
        FileChange::Task(task) => (task.id.to_string(), task.state.to_string()),
        FileChange::BrokenTask(file) => (file.id.to_string(), "broken".into()),
        FileChange::TaskRemoved(id) => (id.to_string(), "removed".into()),
        FileChange::Idea(idea) => (format!("idea {}", idea.id), idea.score.to_string()),
        FileChange::BrokenIdea(file) => (format!("idea {}", file.id), "broken".into()),
        FileChange::IdeaRemoved(id) => (format!("idea {id}"), "removed".into()),
    }
}

impl Follower {
    fn of(workspace: Workspace) -> Self {
        let (dir, loaded) = workspace.open();
        Self { workspace, dir, known: loaded.into_iter().map(summary).collect(), history: vec![] }
    }

    fn of_tasks(files: &[&str]) -> Self {
        let workspace = Workspace::new();
        files.iter().for_each(|file| workspace.write(file, file_with("state: todo")));
        Self::of(workspace)
    }

    /// Saves as editors do, so that no half-written file can be seen.
    fn save(&self, file: &str, fields: &str) {
        self.write("saving", file_with(fields));
        fs::create_dir_all(self.path(file).parent().unwrap()).unwrap();
        self.rename("saving", file);
    }

    fn rename(&self, from: &str, to: &str) {
        fs::rename(self.path(from), self.path(to)).unwrap();
    }

    async fn until_all(&mut self, holds: impl Fn(&BTreeMap<String, String>) -> bool) {
        while !holds(&self.known) {
            let Ok(batch) = timeout(PATIENCE, self.dir.changes()).await else {
                panic!("stuck at {:?} after {:?}", self.known, self.history);
            };
            assert!(!batch.is_empty());
            for (id, word) in batch.into_iter().map(summary) {
                self.history.push(format!("{id} {word}"));
                match word.as_str() {
                    "removed" => assert!(self.known.remove(&id).is_some(), "{id} was unknown"),
                    _ => drop(self.known.insert(id, word)),
                }
            }
        }
    }

    async fn until(&mut self, id: &str, word: &str) {
        self.until_all(|known| known.get(id).map_or("removed", String::as_str) == word).await;
    }
}

#[tokio::test]
async fn an_edit_tells_of_that_file_alone_and_once() {
    let mut follower = Follower::of_tasks(&["tasks/a.md", "tasks/b.md", "tasks/c.md"]);
    follower.save("tasks/b.md", "state: todo");
    follower.save("tasks/a.md", "state: done");
    follower.until("a", "done").await;
    // A removal takes a sweep, which must find nothing else to say.
    fs::remove_file(follower.path("tasks/c.md")).unwrap();
    follower.until("c", "removed").await;
    assert_eq!(follower.history, ["a done", "c removed"]);
}

#[tokio::test]
async fn a_file_is_followed_through_breaking_mending_and_renaming() {
    let mut follower = Follower::of_tasks(&[]);
    follower.write("tasks/a.md", "---\nstate: to");
    follower.until("a", "broken").await;
    follower.write("tasks/a.md", file_with("state: todo"));
    follower.until("a", "todo").await;
    follower.rename("tasks/a.md", "tasks/b.md");
    follower.until("b", "todo").await;
    follower.until("a", "removed").await;
    follower.write("tasks/b.md", "# Now a note");
    follower.until("b", "removed").await;
}

#[tokio::test]
async fn a_save_by_way_of_a_backup_neither_removes_a_task_nor_uncovers_its_archived_twin() {
    let mut follower = Follower::of_tasks(&["tasks/a.md", "tasks/archive/a.md"]);
    follower.write("tasks/.a.md.swp", file_with("state: active"));
    follower.rename("tasks/a.md", "tasks/a.md~");
    follower.rename("tasks/.a.md.swp", "tasks/a.md");
    follower.until("a", "active").await;
    assert_eq!(follower.history, ["a active"]);
}

#[tokio::test]
async fn moves_into_around_and_out_of_the_archive_are_never_removals() {
    let mut follower = Follower::of_tasks(&["tasks/a.md"]);
    fs::create_dir_all(follower.path("tasks/archive/2026/06")).unwrap();
    follower.rename("tasks/a.md", "tasks/archive/2026/06/a.md");
    follower.until("a", "archived").await;
    follower.rename("tasks/archive/2026", "tasks/archive/old");
    let moved = expect_task(timeout(PATIENCE, follower.dir.changes()).await.unwrap().pop());
    assert!(moved.path.ends_with("archive/old/06/a.md"));
    follower.rename("tasks/archive/old/06/a.md", "tasks/a.md");
    follower.until("a", "todo").await;
    assert_eq!(follower.history, ["a archived", "a todo"]);
}

#[tokio::test]
async fn ideas_may_appear_and_go_later() {
    let mut follower = Follower::of_tasks(&[]);
    follower.save("ideas/i.md", IDEA);
    follower.until("idea i", "24").await;
    fs::remove_dir_all(follower.path("ideas")).unwrap();
    follower.until("idea i", "removed").await;
}

#[tokio::test]
async fn a_replaced_directory_is_compared_and_followed() {
    let mut follower = Follower::of_tasks(&["tasks/kept.md", "tasks/gone.md"]);
    follower.save("next/kept.md", "state: todo");
    follower.rename("tasks", "old");
    follower.rename("next", "tasks");
    follower.until("gone", "removed").await;
    follower.save("old/stray.md", "state: todo");
    follower.save("tasks/new.md", "state: todo");
    follower.until("new", "todo").await;
    assert_eq!(follower.history, ["gone removed", "new todo"]);
}

#[tokio::test]
async fn a_directory_that_stays_away_withdraws_its_tasks_and_removes_none() {
    let mut follower = Follower::of_tasks(&["tasks/a.md", "tasks/archive/b.md"]);
    follower.rename("tasks", "away");
    follower.until("a", "broken").await;
    follower.rename("away", "tasks");
    follower.until("a", "todo").await;
    assert_eq!(follower.history, ["a broken", "a todo"]);
}

#[tokio::test]
async fn links_are_followed_wherever_they_come_to_point() {
    let workspace = Workspace::new();
    workspace.write("elsewhere.md", file_with("state: todo"));
    workspace.write("second/b.md", file_with("state: todo"));
    workspace.write("first/notes.txt", "");
    symlink("../elsewhere.md", workspace.path("first/a.md")).unwrap();
    fs::remove_dir(workspace.path("tasks")).unwrap();
    symlink("first", workspace.path("tasks")).unwrap();

    let mut follower = Follower::of(workspace);
    follower.save("elsewhere.md", "state: done");
    follower.until("a", "done").await;
    symlink("second", follower.path("link")).unwrap();
    follower.rename("link", "tasks");
    follower.until("b", "todo").await;
    follower.until("a", "removed").await;
}

#[tokio::test]
async fn an_edit_with_no_event_and_the_same_size_and_time_is_found() {
    let mut follower = Follower::of_tasks(&["tasks/a.md"]);
    // A write through a hard link in another directory sends no event to this one.
    let hidden = follower.path("hidden");
    fs::hard_link(follower.path("tasks/a.md"), &hidden).unwrap();
    let modified = hidden.metadata().unwrap().modified().unwrap();
    fs::write(&hidden, file_with("state: done")).unwrap();
    fs::File::open(&hidden).unwrap().set_modified(modified).unwrap();
    follower.until("a", "done").await;
}

#[tokio::test]
async fn a_flood_of_events_loses_no_change() {
    let mut follower = Follower::of_tasks(&[]);
    follower.write("tasks/0.tmp", "");
    for n in 0..20_000 {
        follower.rename(&format!("tasks/{n}.tmp"), &format!("tasks/{}.tmp", n + 1));
        if n % 20 == 0 {
            follower.write(&format!("tasks/{n}.md"), file_with("state: todo"));
        }
    }
    follower.until_all(|known| known.values().filter(|it| *it == "todo").count() == 1000).await;
}

#[tokio::test]
async fn after_any_churn_what_is_known_is_what_a_fresh_load_finds() {
    let mut follower = Follower::of_tasks(&[]);
    let mut rng = StdRng::seed_from_u64(7);
    for round in 0..3 {
        for _ in 0..400 {
            let mut any_file = || {
                let dirs = ["tasks", "tasks", "tasks/archive", "tasks/archive/x", "ideas"];
                format!("{}/{}.md", dirs[rng.random_range(0..5)], rng.random_range(0..12))
            };
            let (file, other) = (any_file(), any_file());
            let (path, other) = (follower.path(&file), follower.path(&other));
            // A step on a file that is not there fails, and is then no step.
            match rng.random_range(0..20) {
                0 if !path.parent().unwrap().ends_with("tasks") => {
                    drop(fs::remove_dir_all(path.parent().unwrap()));
                }
                0..5 => drop(fs::remove_file(path)),
                5..9 => drop(fs::rename(path, other)),
                9 => follower.write(&file, "---\nstate:"),
                10 => follower.write(&file, "a note"),
                11..15 => follower.write(&file, file_with(&format!("state: todo\n{IDEA}"))),
                _ => follower.save(&file, "state: done"),
            }
        }
        follower.save(&format!("tasks/round-{round}.md"), "");
        let fresh: BTreeMap<_, _> = follower.load().into_iter().map(summary).collect();
        follower.until_all(|known| *known == fresh).await;
    }
}
