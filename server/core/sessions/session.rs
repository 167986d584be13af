//! A session as it is stored.

use std::fmt;
use std::str::FromStr;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{Outcome, Report};
use crate::server::core::bandit::Receipt;
use crate::server::core::names::{Agent, ArmId, Category, Grade, Key, SessionId, Token};
use crate::server::core::rows::is_default;
use crate::server::core::select::{Selection, Work};
use crate::server::core::time::Period;

/// A session's number: the token of its first grant.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Serial(pub u64);

impl fmt::Display for Serial {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl FromStr for Serial {
    type Err = std::num::ParseIntError;
    fn from_str(text: &str) -> Result<Self, Self::Err> {
        text.parse().map(Self)
    }
}

/// How others see a session, as in `bob#17`. Knowing it gives no power over the session.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct SessionName(pub Agent, pub Serial);

impl fmt::Display for SessionName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}#{}", self.0, self.1)
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Session {
    pub id: SessionId,
    pub name: SessionName,
    pub started_at: Timestamp,
    pub terms: Terms,
    /// What it holds, or held when it ended.
    pub claims: Vec<Claim>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub selection: Option<Box<Selection>>,
    /// What is known of how it went. While it is live, this is being held for its wrapper.
    #[serde(default, skip_serializing_if = "is_default")]
    pub report: Option<Box<Report>>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub graded: Option<Box<Graded>>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub end: Option<End>,
}

/// The TTL is stored, and not a deadline: after a restart each lease has all of it again.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Terms {
    pub ttl: Period,
    #[serde(default, skip_serializing_if = "is_default")]
    pub max_runtime: Option<Period>,
    /// When the maximum runtime began to count, if that was after the session's start.
    #[serde(default, skip_serializing_if = "is_default")]
    pub timed_from: Option<Timestamp>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub renewing: bool,
    #[serde(default, skip_serializing_if = "is_default")]
    pub supervised: bool,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Claim {
    pub key: Key,
    pub token: Token,
    #[serde(default, skip_serializing_if = "is_default")]
    pub once: bool,
    /// The key was granted again after this session ended, so its "done" comes too late.
    #[serde(default, skip_serializing_if = "is_default")]
    pub passed_on: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct End {
    pub cause: EndCause,
    pub at: Timestamp,
    /// Its place among all endings, which the wall clock cannot be trusted to give.
    pub order: u64,
    /// Its holder's last report has arrived.
    #[serde(default, skip_serializing_if = "is_default")]
    pub reported: bool,
    /// Its "done" was accepted.
    #[serde(default, skip_serializing_if = "is_default")]
    pub done: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum EndCause {
    Reported,
    Released,
    Lapsed,
    Cancelled,
    TimedOut,
}

impl fmt::Display for EndCause {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Reported => "it was reported",
            Self::Released => "it was released",
            Self::Lapsed => "its lease lapsed",
            Self::Cancelled => "it was cancelled",
            Self::TimedOut => "its maximum runtime passed",
        })
    }
}

/// A grade as it was given, with what is needed to correct it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Graded {
    pub grade: Grade,
    pub taught: Option<(ArmId, Receipt)>,
}

impl Session {
    pub fn agent(&self) -> &Agent {
        &self.name.0
    }

    pub fn serial(&self) -> Serial {
        self.name.1
    }

    pub fn is_live(&self) -> bool {
        self.end.is_none()
    }

    pub fn work(&self) -> Option<&Work> {
        self.selection.as_ref()?.work.as_ref()
    }

    pub fn category(&self) -> Option<&Category> {
        self.selection.as_ref()?.category.as_ref()
    }

    pub fn granted_arm(&self) -> Option<&ArmId> {
        self.selection.as_ref()?.arm.as_ref()
    }

    /// The arm that ran: the one that was granted, unless the report names another.
    pub fn arm(&self) -> Option<&ArmId> {
        self.report.as_ref().and_then(|report| report.ran.as_ref()).or(self.granted_arm())
    }

    pub fn outcome(&self) -> Option<Outcome> {
        self.report.as_ref()?.outcome
    }

    /// The outcome, if it is one that takes no grade.
    pub(super) fn providers_fault(&self) -> Option<Outcome> {
        self.outcome().filter(|outcome| outcome.is_providers_fault())
    }

    pub fn grade(&self) -> Option<Grade> {
        self.graded.as_ref().map(|graded| graded.grade)
    }

    pub fn claim(&self, key: &Key) -> Option<&Claim> {
        self.claims.iter().find(|claim| claim.key == *key)
    }

    /// What to call it in an event: its work, or else its first key.
    pub fn subject(&self) -> Option<&Key> {
        self.work().map(|work| &work.key).or(self.claims.first().map(|claim| &claim.key))
    }

    /// The keys that a report of "done" would finish: its work, its once-only keys and, if the
    /// selector gave it no work, the tasks that it claimed directly.
    pub(super) fn finishable(&self) -> impl Iterator<Item = &Key> {
        let is_work = |key: &Key| match self.work() {
            Some(work) => work.key == *key,
            None => key.of_kind("task").is_some(),
        };
        (self.claims.iter())
            .filter(move |claim| !claim.passed_on && (claim.once || is_work(&claim.key)))
            .map(|claim| &claim.key)
    }
}
