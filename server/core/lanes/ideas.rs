//! The idea backlog: the best idea is advanced one phase at a time.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use crate::server::core::Fleet;
use crate::server::core::names::{Key, TaskId};
use crate::server::core::rows::Table;
use crate::server::core::tasks::{BrokenFile, Idea, Phase};

#[derive(Debug, Default)]
pub struct Ideas {
    pub(in crate::server::core) progress: Table<TaskId, Progress>,
    files: BTreeMap<TaskId, Result<Idea, BrokenFile>>,
    best_first: BTreeSet<(Reverse<u32>, TaskId)>,
}

/// An idea that has got further than its file says.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Progress {
    reached: Phase,
    in_file: Phase,
}

impl Phase {
    fn next(self) -> Self {
        match self {
            Self::Research => Self::Design,
            Self::Design => Self::Prototype,
            Self::Prototype => Self::Pr,
            Self::Pr | Self::Done => Self::Done,
        }
    }

    /// What a session in this phase is to make.
    pub fn artifact(self) -> &'static str {
        match self {
            Self::Research => "research note",
            Self::Design => "design",
            Self::Prototype => "prototype",
            Self::Pr | Self::Done => "pull request",
        }
    }
}

impl Ideas {
    pub fn get(&self, id: &str) -> Option<&Idea> {
        self.files.get(id)?.as_ref().ok()
    }

    pub fn broken(&self) -> impl Iterator<Item = &BrokenFile> {
        self.files.values().filter_map(|file| file.as_ref().err())
    }

    /// The unfinished ideas, best first, each with the phase that is to come.
    pub(super) fn open(&self) -> impl Iterator<Item = (&Idea, Phase)> {
        (self.best_first.iter().filter_map(|(_, id)| self.get(id)))
            .map(|idea| {
                (idea, self.progress.get(&idea.id).map_or(idea.phase, |progress| progress.reached))
            })
            .filter(|(_, phase)| *phase != Phase::Done)
    }

    pub(in crate::server::core) fn set(
        &mut self,
        id: TaskId,
        file: Option<Result<Idea, BrokenFile>>,
    ) {
        if let Some(Ok(old)) = self.files.remove(&id) {
            self.best_first.remove(&(Reverse(old.score), id.clone()));
        }
        if let Some(Ok(idea)) = &file {
            self.best_first.insert((Reverse(idea.score), id.clone()));
            match self.progress.get(&id).copied() {
                Some(progress) if idea.phase == progress.in_file => {}
                Some(progress) if (progress.in_file..progress.reached).contains(&idea.phase) => {
                    self.progress.insert(id.clone(), Progress { in_file: idea.phase, ..progress });
                }
                // The file has caught up, or its author has sent the idea back.
                _ => _ = self.progress.remove(&id),
            }
        }
        self.files.extend(file.map(|file| (id, file)));
    }

    /// Remembers that a session finished this phase of an idea.
    pub(in crate::server::core) fn advance(&mut self, id: &TaskId, finished: Phase) {
        let in_file = self.get(id).map_or(finished, |idea| idea.phase);
        if in_file <= finished {
            self.progress.insert(id.clone(), Progress { reached: finished.next(), in_file });
        }
    }
}

impl Fleet {
    /// Sends an idea back to the phase in its file. Returns whether it had got further.
    pub(in crate::server::core) fn reopen_idea(&mut self, key: &Key) -> bool {
        let lane = self.lane_of(key).filter(|lane| lane.policy.ideas);
        let id = lane.and_then(|lane| key.of_kind(lane.name)?.parse().ok());
        id.is_some_and(|id| self.lanes.ideas.progress.remove(&id).is_some())
    }
}
