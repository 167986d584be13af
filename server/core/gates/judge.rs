//! Whether a condition holds now. Any doubt is *unknown*, and unknown never releases.

use std::time::Duration;

use jiff::Timestamp;

use super::{Clause, Condition, Fact, Probe, Repo};
use crate::server::core::Fleet;
use crate::server::core::obstacle::Obstacle;
use crate::server::core::tasks::State;
use crate::server::core::time::after;

/// An answer is trusted for this many polls, so that one slow round shuts no gate.
const POLLS_TRUSTED: u32 = 3;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Verdict {
    Cleared,
    NotCleared,
    Unknown,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Judgement {
    pub verdict: Verdict,
    pub detail: String,
    pub observed_at: Option<Timestamp>,
    /// When the verdict changes if nothing else does.
    pub changes_at: Option<Timestamp>,
}

impl Judgement {
    pub(super) fn new(verdict: Verdict, detail: impl Into<String>) -> Self {
        Self { verdict, detail: detail.into(), observed_at: None, changes_at: None }
    }

    fn of(cleared: bool, detail: impl Into<String>) -> Self {
        Self::new(if cleared { Verdict::Cleared } else { Verdict::NotCleared }, detail)
    }

    pub fn is_cleared(&self) -> bool {
        self.verdict == Verdict::Cleared
    }

    pub(in crate::server::core) fn obstacle(
        self,
        clause: &Clause,
        waiting: bool,
    ) -> Option<Obstacle> {
        let is_time = matches!(clause, Clause::Machine(Condition::TimePassed(_)));
        (!self.is_cleared()).then(|| Obstacle::Blocker {
            waiting,
            what: format!("{} ({})", clause.text(), self.detail),
            until: self.changes_at.filter(|_| is_time),
        })
    }
}

impl Condition {
    /// Other sessions open and shut it, so it is judged at each selection.
    pub fn is_momentary(&self) -> bool {
        matches!(self, Self::QueueBelow { .. } | Self::Calm { .. })
    }

    /// Once it has cleared, it stays so.
    pub(super) fn latches(&self) -> bool {
        matches!(self, Self::TimePassed(_) | Self::PrMerged(_) | Self::TaskDone(_))
    }

    /// The repositories whose queue a session joins by passing this.
    pub(in crate::server::core) fn queues(&self) -> &[Repo] {
        match self {
            Self::QueueBelow { repos, .. } => repos,
            _ => &[],
        }
    }
}

impl Clause {
    pub fn text(&self) -> String {
        match self {
            Self::Machine(condition) => condition.to_string(),
            Self::Human { text } | Self::Unreadable { text, .. } => text.clone(),
        }
    }

    pub(in crate::server::core) fn is_momentary(&self) -> bool {
        matches!(self, Self::Machine(condition) if condition.is_momentary())
    }
}

impl Fleet {
    pub fn is_calm(&self) -> bool {
        self.judge(&Condition::Calm { limit: None }).is_cleared()
    }

    /// Judges a clause that nobody has approved and that nothing is remembered of.
    pub(in crate::server::core) fn judge_clause(&self, clause: &Clause) -> Judgement {
        match clause {
            Clause::Machine(condition) => self.judge(condition),
            Clause::Human { .. } => {
                Judgement::of(false, "a person must clear it, with `gate approve`")
            }
            Clause::Unreadable { why, .. } => Judgement::new(Verdict::Unknown, why),
        }
    }

    pub(in crate::server::core) fn judge(&self, condition: &Condition) -> Judgement {
        match condition {
            Condition::TimePassed(at) if *at <= self.now.wall => Judgement::of(true, "passed"),
            Condition::TimePassed(at) => {
                Judgement { changes_at: Some(*at), ..Judgement::of(false, "not yet") }
            }
            Condition::PrMerged(pr) => {
                self.judge_fact(&Probe::Pull(pr.clone()), |fact| match fact {
                    Fact::Merged => (true, "merged"),
                    Fact::Closed => (false, "closed without being merged"),
                    _ => (false, "open"),
                })
            }
            Condition::ChecksPassed(pr) => {
                self.judge_fact(&Probe::Checks(pr.clone()), |fact| match fact {
                    Fact::ChecksPassed => (true, "passed"),
                    Fact::ChecksNotPassed(how) => (false, how),
                    Fact::Closed => (false, "closed without being merged"),
                    _ => (false, "not passed"),
                })
            }
            Condition::IssueClosed(issue) => {
                self.judge_fact(&Probe::Issue(issue.clone()), |fact| match fact {
                    Fact::Closed | Fact::Merged => (true, "closed"),
                    _ => (false, "open"),
                })
            }
            Condition::QueueBelow { repos, author, limit } => {
                self.judge_queue(repos, author.as_deref(), *limit).unwrap_or_else(|unknown| unknown)
            }
            Condition::Calm { limit } => {
                let (running, limit) =
                    (self.sessions.running(), limit.unwrap_or(self.policy.sessions.calm_below));
                Judgement::of(running < limit, format!("{running} running"))
            }
            Condition::TaskDone(id) => match self.prerequisite_state(id) {
                Ok(state) => Judgement::of(state == State::Done, format!("it is {state}")),
                Err(why) => Judgement::new(Verdict::Unknown, format!("it {why}")),
            },
        }
    }

    fn judge_fact(&self, probe: &Probe, read: impl Fn(&Fact) -> (bool, &str)) -> Judgement {
        match self.trusted(probe) {
            Ok((fact, asked_at)) => {
                let (cleared, detail) = read(fact);
                let changes_at = Some(self.trusted_until(asked_at));
                Judgement {
                    observed_at: Some(asked_at),
                    changes_at,
                    ..Judgement::of(cleared, detail)
                }
            }
            Err(unknown) => unknown,
        }
    }

    /// Each session that has passed the gate may open a PR that the count does not show yet.
    fn judge_queue(
        &self,
        repos: &[Repo],
        author: Option<&str>,
        limit: u32,
    ) -> Result<Judgement, Judgement> {
        let (mut open, mut oldest) = (0, self.now.wall);
        for repo in repos {
            let (Fact::OpenPulls(authors), asked_at) =
                self.trusted(&Probe::OpenPulls(repo.clone()))?
            else {
                return Err(Judgement::new(Verdict::Unknown, "GitHub gave no list"));
            };
            open += authors
                .iter()
                .filter(|by| author.is_none_or(|author| by.eq_ignore_ascii_case(author)))
                .count();
            oldest = oldest.min(asked_at);
        }
        let under_way = self.gates.under_way_in(repos, oldest);
        let detail = match under_way {
            0 => format!("{open} open"),
            _ => format!("{open} open, and {under_way} more that sessions may have opened"),
        };
        let cleared = open + under_way < limit as usize;
        Ok(Judgement { observed_at: Some(oldest), ..Judgement::of(cleared, detail) })
    }

    /// GitHub's latest answer and when it was asked, if that is recent enough to act on.
    fn trusted(&self, probe: &Probe) -> Result<(&Fact, Timestamp), Judgement> {
        let Some(observation) = self.gates.observation(probe) else {
            return Err(Judgement::new(Verdict::Unknown, "not checked yet"));
        };
        let asked_at = observation.asked_at;
        let unknown = |detail| Judgement {
            observed_at: Some(asked_at),
            ..Judgement::new(Verdict::Unknown, detail)
        };
        match &observation.fact {
            Fact::Unknown(cause) => Err(unknown(cause.as_str())),
            Fact::Merged => Ok((&Fact::Merged, asked_at)),
            fact if (asked_at..self.trusted_until(asked_at)).contains(&self.now.wall) => {
                Ok((fact, asked_at))
            }
            // If the clock was set back, it comes to be trusted again.
            _ => Err(Judgement {
                changes_at: Some(asked_at).filter(|at| *at > self.now.wall),
                ..unknown("the last answer is too old")
            }),
        }
    }

    fn trusted_until(&self, asked_at: Timestamp) -> Timestamp {
        after(asked_at, self.policy.github.poll.get().max(Duration::from_secs(1)) * POLLS_TRUSTED)
    }
}
