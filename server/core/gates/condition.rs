//! What a gate can ask for, and what GitHub can be asked about it.

use std::fmt;
use std::str::FromStr;
use std::sync::Arc;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::server::core::names::{Invalid, TaskId};

/// One part of a gate. A gate opens when all of its clauses have cleared.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Clause {
    Machine(Condition),
    /// A person's judgement. Only `gate approve` clears it.
    Human {
        text: String,
    },
    /// Not understood. It holds the task until it is reworded or approved.
    Unreadable {
        text: String,
        why: String,
        rewording: Option<String>,
    },
}

/// A fact that the server can check by itself.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Condition {
    TimePassed(Timestamp),
    PrMerged(Item),
    ChecksPassed(Item),
    IssueClosed(Item),
    /// Fewer than `limit` open PRs in all of `repos` together.
    QueueBelow {
        repos: Vec<Repo>,
        author: Option<String>,
        limit: u32,
    },
    /// Fewer than `limit` running sessions, or than the policy's calm window.
    Calm {
        limit: Option<u32>,
    },
    TaskDone(TaskId),
}

impl Condition {
    /// What must be observed on GitHub to judge this.
    pub fn probes(&self) -> Vec<Probe> {
        match self {
            Self::PrMerged(pr) => vec![Probe::Pull(pr.clone())],
            Self::ChecksPassed(pr) => vec![Probe::Checks(pr.clone())],
            Self::IssueClosed(issue) => vec![Probe::Issue(issue.clone())],
            Self::QueueBelow { repos, .. } => repos.iter().cloned().map(Probe::OpenPulls).collect(),
            Self::TimePassed(_) | Self::Calm { .. } | Self::TaskDone(_) => Vec::new(),
        }
    }
}

impl fmt::Display for Condition {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::TimePassed(time) => write!(f, "after {time}"),
            Self::PrMerged(pr) => write!(f, "PR {pr} merged"),
            Self::ChecksPassed(pr) => write!(f, "PR {pr} checks passed"),
            Self::IssueClosed(issue) => write!(f, "issue {issue} closed"),
            Self::QueueBelow { repos, author, limit } => {
                let repos: Vec<&str> = repos.iter().map(|repo| &*repo.0).collect();
                write!(f, "fewer than {limit} open PRs in {}", repos.join(", "))?;
                author.iter().try_for_each(|author| write!(f, " by {author}"))
            }
            Self::Calm { limit: None } => write!(f, "calm window open"),
            Self::Calm { limit: Some(limit) } => write!(f, "fewer than {limit} running sessions"),
            Self::TaskDone(task) => write!(f, "task {task} done"),
        }
    }
}

/// `owner/name` in lower case, as GitHub ignores case. It is safe to put in a URL's path.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(try_from = "String")]
pub struct Repo(Arc<str>);

impl FromStr for Repo {
    type Err = Invalid;
    fn from_str(text: &str) -> Result<Self, Invalid> {
        let is_name = |part: &str| {
            (1..=100).contains(&part.len())
                && !part.bytes().all(|byte| byte == b'.')
                && part.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_.".contains(&byte))
        };
        match text.split_once('/') {
            Some((owner, name)) if is_name(owner) && is_name(name) => {
                Ok(Self(text.to_ascii_lowercase().into()))
            }
            _ => Err(Invalid(format!("a repository is written owner/name, not {text:?}"))),
        }
    }
}

impl TryFrom<String> for Repo {
    type Error = Invalid;
    fn try_from(text: String) -> Result<Self, Invalid> {
        text.parse()
    }
}

impl fmt::Display for Repo {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// A pull request or an issue.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Item {
    pub repo: Repo,
    pub number: u64,
}

impl fmt::Display for Item {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}#{}", self.repo, self.number)
    }
}

/// One question for GitHub, however many gates want its answer.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Probe {
    Pull(Item),
    Checks(Item),
    Issue(Item),
    OpenPulls(Repo),
}

impl fmt::Display for Probe {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Pull(pr) => write!(f, "PR {pr}"),
            Self::Checks(pr) => write!(f, "the checks of PR {pr}"),
            Self::Issue(issue) => write!(f, "issue {issue}"),
            Self::OpenPulls(repo) => write!(f, "the open PRs of {repo}"),
        }
    }
}

/// GitHub's answer to a [`Probe`].
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Fact {
    Open,
    Merged,
    /// A closed issue, or a pull request that was closed without being merged.
    Closed,
    ChecksPassed,
    /// The checks have not passed, with how they stand: "2 of 5 failed", "no checks".
    ChecksNotPassed(String),
    /// The author of each open pull request, in lower case.
    OpenPulls(Vec<String>),
    /// No answer that can be trusted, with the cause. This never releases anything.
    Unknown(String),
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Observation {
    pub fact: Fact,
    /// When the question was sent. The answer reflects nothing that happened later.
    pub asked_at: Timestamp,
}
