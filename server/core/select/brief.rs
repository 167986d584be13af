//! The text that an agent gets for its prompt.

use std::fmt::Write;
use std::path::PathBuf;

use super::{Selection, Source, Work};
use crate::server::core::Fleet;

const HOW_TO_REPORT: &str = "\
This work is claimed for you, and no other session has it. When it is finished, run \
`fleetcoord report --outcome productive --done`. If there is nothing worth doing, run \
`fleetcoord report --outcome noop` and stop. If you have fleetcoord's `report` tool, use that.";

impl Fleet {
    /// The file of a task or an idea.
    pub fn file_of(&self, work: &Work) -> Option<&str> {
        match &work.source {
            Source::Task { id, .. } => Some(match self.tasks.file(id)? {
                Ok(entry) => &entry.task.path,
                Err(broken) => &broken.path,
            }),
            Source::Idea { id, .. } => Some(&self.lanes.ideas.get(id)?.path),
            Source::Lane(_) | Source::Refill(_) => None,
        }
    }

    pub fn lessons_of(&self, work: &Work) -> &[PathBuf] {
        let lane = work.source.lane().and_then(|lane| self.policy.lanes.get(lane));
        lane.map_or(&[], |lane| &lane.lessons)
    }

    /// It carries the task's own text, as a remote agent cannot read the server's files.
    pub fn brief(&self, selection: &Selection) -> String {
        let Some(work) = &selection.work else { return String::new() };
        let mut brief = format!("# {}\n\nWork: {} (Tier {}", work.title, work.key, work.tier);
        if let Some(category) = &selection.category {
            _ = write!(brief, ", {category}");
        }
        brief.push_str(")\n");
        let mut field = |name: &str, value: Option<&str>| {
            value.into_iter().for_each(|value| _ = writeln!(brief, "{name}: {value}"));
        };
        field("File", self.file_of(work));
        for lesson in self.lessons_of(work) {
            field("Read first", lesson.to_str());
        }

        let lane_brief = |lane| self.policy.lanes.get(lane).map(|lane| lane.brief.as_str());
        let texts = match &work.source {
            Source::Task { id, .. } => {
                let task = self.tasks.entry(id).map(|entry| &entry.task);
                field("Next action", task.and_then(|task| task.next_action.as_deref()));
                field("Done when", task.and_then(|task| task.success_criterion.as_deref()));
                [None, task.map(|task| task.body.as_str())]
            }
            Source::Idea { lane, id, phase } => {
                field("Make", Some(phase.artifact()));
                [lane_brief(lane), self.lanes.ideas.get(id).map(|idea| idea.body.as_str())]
            }
            Source::Lane(lane) => [lane_brief(lane), None],
            Source::Refill(lane) => {
                [self.policy.lanes.get(lane).and_then(|lane| lane.refill.as_deref()), None]
            }
        };
        if !selection.signals.is_empty() {
            field("Signals", Some(&selection.signals.join(", ")));
            field("Why this", Some(&selection.reasons.join(" ")));
        }
        let texts = texts.into_iter().flatten().map(str::trim).filter(|text| !text.is_empty());
        texts.chain([HOW_TO_REPORT]).for_each(|text| _ = writeln!(brief, "\n{text}"));
        brief
    }
}
