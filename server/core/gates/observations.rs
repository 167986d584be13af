//! What GitHub last said, and who has passed a queue gate since. None of it is stored: after a
//! restart everything is unknown until it has been asked again.

use std::collections::{BTreeMap, BTreeSet};

use jiff::Timestamp;

use super::{Clause, Condition, Fact, Observation, Probe, Repo};
use crate::server::core::Fleet;
use crate::server::core::names::TaskId;
use crate::server::core::sessions::Serial;
use crate::server::core::tasks::{Entry, State};

#[derive(Debug, Clone)]
struct Seen {
    observation: Observation,
    unknown_since: Option<Timestamp>,
}

#[derive(Debug)]
struct Passer {
    repos: Vec<Repo>,
    ended_at: Option<Timestamp>,
}

#[derive(Debug, Default)]
pub struct Gates {
    seen: BTreeMap<Probe, Seen>,
    passers: BTreeMap<Serial, Passer>,
}

impl Gates {
    pub(super) fn observation(&self, probe: &Probe) -> Option<&Observation> {
        self.seen.get(probe).map(|seen| &seen.observation)
    }

    pub(super) fn unknown_since(&self, probe: &Probe) -> Option<Timestamp> {
        self.seen.get(probe)?.unknown_since
    }

    pub(in crate::server::core) fn enter_queues(&mut self, session: Serial, repos: &[Repo]) {
        if !repos.is_empty() {
            self.passers.insert(session, Passer { repos: repos.to_vec(), ended_at: None });
        }
    }

    /// An ended session still counts until GitHub has been asked again.
    pub(in crate::server::core) fn leave_queues(&mut self, session: Serial, now: Timestamp) {
        if let Some(passer) = self.passers.get_mut(&session) {
            passer.ended_at = Some(now);
        }
    }

    /// The session never got to its work, so it opened nothing.
    pub(in crate::server::core) fn forget_queues(&mut self, session: Serial) {
        self.passers.remove(&session);
    }

    /// How many sessions may have opened a PR in `repos` that a count from `asked_at` misses.
    pub(super) fn under_way_in(&self, repos: &[Repo], asked_at: Timestamp) -> usize {
        (self.passers.values())
            .filter(|passer| passer.ended_at.is_none_or(|ended_at| ended_at >= asked_at))
            .filter(|passer| passer.repos.iter().any(|repo| repos.contains(repo)))
            .count()
    }

    fn record(&mut self, probe: &Probe, observation: Observation, now: Timestamp) {
        let old = self.seen.get(probe);
        // A check by hand and a poll can overtake each other.
        if old.is_some_and(|old| {
            observation.asked_at < old.observation.asked_at && old.observation.asked_at <= now
        }) {
            return;
        }
        let unknown_since = matches!(observation.fact, Fact::Unknown(_))
            .then(|| old.and_then(|old| old.unknown_since).unwrap_or(observation.asked_at));
        self.seen.insert(probe.clone(), Seen { observation, unknown_since });
    }
}

impl Fleet {
    /// The questions whose answers could still change what is granted.
    pub fn wanted_probes(&self) -> BTreeSet<Probe> {
        let wants = |entry: &Entry, probe: &Probe| {
            let state = self.task_state(entry);
            let open = |condition: &&Condition| !self.is_latched(entry, condition);
            !state.is_finished()
                && state != State::Someday
                && entry
                    .conditions()
                    .filter(open)
                    .any(|condition| condition.probes().contains(probe))
        };
        let of_tasks = (self.tasks.probes())
            .filter(|probe| self.tasks.observers(probe).any(|entry| wants(entry, probe)));
        let of_lanes = self.lanes.gate_clauses().flat_map(|clause| match clause {
            Clause::Machine(condition) => condition.probes(),
            _ => Vec::new(),
        });
        of_tasks.cloned().chain(of_lanes).collect()
    }

    /// Takes in GitHub's answers. Returns the tasks whose gates they clear.
    pub fn observe(&mut self, answers: Vec<(Probe, Observation)>) -> Vec<TaskId> {
        answers.iter().for_each(|(probe, _)| self.tasks.probe_changed(probe));
        self.record_answers(answers)
    }

    /// The tasks whose gates these answers would clear. Nothing is kept.
    pub fn rehearse(&mut self, answers: Vec<(Probe, Observation)>) -> Vec<TaskId> {
        let kept = self.gates.seen.clone();
        let cleared = self.record_answers(answers);
        self.gates.seen = kept;
        cleared
    }

    fn record_answers(&mut self, answers: Vec<(Probe, Observation)>) -> Vec<TaskId> {
        let concerned = answers.iter().flat_map(|(probe, _)| self.tasks.observers(probe));
        let shut = concerned
            .filter(|entry| !self.task_state(entry).is_finished() && !self.is_gate_cleared(entry));
        let shut: BTreeSet<TaskId> = shut.map(|entry| entry.task.id.clone()).collect();
        for (probe, observation) in answers {
            self.gates.record(&probe, observation, self.now.wall);
        }
        let is_cleared =
            |id: &TaskId| self.tasks.entry(id).is_some_and(|entry| self.is_gate_cleared(entry));
        shut.into_iter().filter(is_cleared).collect()
    }

    /// Forgets the answers that no gate needs, and the sessions that every count now includes.
    pub(in crate::server::core) fn forget_old_observations(&mut self) {
        let wanted = self.wanted_probes();
        let Gates { seen, passers } = &mut self.gates;
        seen.retain(|probe, _| {
            wanted.contains(probe) || {
                self.tasks.probe_changed(probe);
                false
            }
        });
        let asked_at =
            |repo: &Repo| Some(seen.get(&Probe::OpenPulls(repo.clone()))?.observation.asked_at);
        passers.retain(|_, Passer { repos, ended_at }| {
            ended_at
                .is_none_or(|ended_at| repos.iter().filter_map(asked_at).any(|at| at <= ended_at))
        });
    }
}
