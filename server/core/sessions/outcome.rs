//! What a holder says about how its session went.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::server::core::names::{ArmId, Grade};
use crate::server::core::policy::FailurePolicy;
use crate::server::core::rows::is_default;
use crate::server::core::time::Period;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Outcome {
    Productive,
    Noop,
    Failed,
    RateLimited,
    Outage,
}

impl Outcome {
    /// The provider let the session down. That says nothing of the work, or of the arm's quality.
    pub fn is_providers_fault(self) -> bool {
        matches!(self, Self::RateLimited | Self::Outage)
    }
}

impl fmt::Display for Outcome {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Report {
    #[serde(skip_serializing_if = "is_default")]
    pub outcome: Option<Outcome>,
    #[serde(skip_serializing_if = "is_default")]
    pub grade: Option<Grade>,
    #[serde(skip_serializing_if = "is_default")]
    pub done: Option<bool>,
    #[serde(skip_serializing_if = "is_default")]
    pub ran: Option<ArmId>,
    #[serde(skip_serializing_if = "is_default")]
    pub cost: Option<f64>,
    #[serde(skip_serializing_if = "is_default")]
    pub retry_after: Option<Period>,
}

impl Report {
    /// This report, with what it leaves out taken from an earlier one.
    pub(super) fn over(self, earlier: Option<&Self>) -> Self {
        let Some(earlier) = earlier else { return self };
        Self {
            outcome: self.outcome.or(earlier.outcome),
            grade: self.grade.or(earlier.grade),
            done: self.done.or(earlier.done),
            ran: self.ran.or_else(|| earlier.ran.clone()),
            cost: self.cost.or(earlier.cost),
            retry_after: self.retry_after.or(earlier.retry_after),
        }
    }
}

/// How a supervised session's process ended.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Exit {
    pub kind: ExitKind,
    pub code: i32,
    pub runtime: Period,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ExitKind {
    Exited,
    TimedOut,
    Interrupted,
}

impl Exit {
    /// The outcome when nobody has reported one.
    pub(super) fn outcome(&self, policy: &FailurePolicy) -> Option<Outcome> {
        Some(match (self.kind, self.code) {
            (ExitKind::Interrupted, _) => return None,
            (ExitKind::TimedOut, _) => Outcome::Failed,
            (_, 0) => Outcome::Productive,
            (_, code) if policy.rate_limit_exit_codes.contains(&code) => Outcome::RateLimited,
            (_, code) if policy.outage_exit_codes.contains(&code) => Outcome::Outage,
            _ => Outcome::Failed,
        })
    }
}
