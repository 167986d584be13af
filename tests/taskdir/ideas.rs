//! Idea files.

use fleetcoord::server::core::tasks::{FileChange, Idea, Phase};

use crate::workspace::*;

fn idea(fields: &str) -> Result<Idea, String> {
    match read("ideas/i.md", file_with(fields)) {
        Some(FileChange::Idea(idea)) => Ok(idea),
        Some(FileChange::BrokenIdea(broken)) => Err(broken.to_string()),
        other => panic!("not an idea: {other:?}"),
    }
}

#[test]
fn the_score_is_the_product_of_the_ratings() {
    let found = idea("impact: 8/10\nFeasibility: '7.5'\nalignment: 10 # a sure fit").unwrap();
    assert_eq!((&*found.id, found.score, found.phase), ("i", 600, Phase::Research));
    assert_eq!(found.title, "A task");
}

#[test]
fn the_phase_is_read_in_any_case() {
    let phase = |phase| idea(&format!("impact: 1\nfeasibility: 1\nalignment: 1\nphase: {phase}"));
    assert_eq!(phase("PR").unwrap().phase, Phase::Pr);
    assert_eq!(phase("Research note").unwrap().phase, Phase::Research);
    assert!(phase("2").unwrap_err().contains("i.md:5: unknown phase \"2\""));
}

#[test]
fn a_missing_or_impossible_rating_is_named() {
    assert!(idea("impact: 5\nalignment: 5").unwrap_err().contains("needs `feasibility`"));
    for rating in ["0", "11", "high", "NaN", "4/5", ""] {
        let why = idea(&format!("impact: {rating}\nfeasibility: 5\nalignment: 5")).unwrap_err();
        assert!(why.contains("i.md:2: an idea needs `impact`"), "{why}");
    }
}

#[test]
fn an_idea_and_a_task_may_share_a_name() {
    let workspace = Workspace::new();
    workspace.write("tasks/a.md", file_with(""));
    workspace.write("ideas/a.md", file_with("impact: 1\nfeasibility: 1\nalignment: 1"));
    assert!(matches!(workspace.load()[..], [FileChange::Task(_), FileChange::Idea(_)]));
}
