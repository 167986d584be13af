//! Learning from history that was made elsewhere, without counting any of it twice.
//!
//! It comes as [`records`] of single sessions, which are matched by id, and as [`summaries`] of
//! an arm's grades, which are matched by count: up to a summary's time, an arm has as many grades
//! as the summary or as the records, whichever is more. The [`ledger`] remembers both.

mod ledger;
mod records;
mod summaries;

use std::collections::BTreeMap;
use std::fmt;

use serde::Serialize;

pub(super) use self::ledger::Ledger;
pub use self::records::{Record, record_id};
pub use self::summaries::ArmHistory;
use super::names::ArmId;
use super::policy::Policy;

/// What became of the rows of an import.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Tally {
    pub taken: u32,
    /// Those of `taken` that share history with an earlier import.
    pub overlapping: u32,
    pub corrected: u32,
    pub skipped: BTreeMap<Skip, u32>,
    pub unknown_arms: BTreeMap<String, u32>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Skip {
    AlreadyCounted,
    Ungraded,
    /// A rate limit or an outage says nothing of an arm's quality.
    ProviderFault,
    NoModel,
    UnknownArm,
    /// Its grade has changed since it was imported, and can no longer be replaced.
    TooOldToRegrade,
}

impl fmt::Display for Skip {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

impl Tally {
    fn take(&mut self, rows: u32, overlaps: bool) {
        self.taken += rows;
        self.overlapping += if overlaps { rows } else { 0 };
    }

    fn skip(&mut self, rows: u32, reason: Skip) {
        *self.skipped.entry(reason).or_default() += rows;
    }

    fn skip_unknown(&mut self, name: &ArmId) {
        self.skip(1, Skip::UnknownArm);
        *self.unknown_arms.entry(name.to_string()).or_default() += 1;
    }
}

impl Policy {
    /// The arm that another tool's `name` means. Letter case decides only between equals.
    fn imported_arm(&self, name: &str) -> Option<&ArmId> {
        let find = |is_same: fn(&str, &str) -> bool| {
            let mut arms = self.arms.iter();
            arms.find(|(id, arm)| arm.aliases.iter().chain([*id]).any(|own| is_same(own, name)))
        };
        find(str::eq).or_else(|| find(str::eq_ignore_ascii_case)).map(|(id, _)| id)
    }
}
