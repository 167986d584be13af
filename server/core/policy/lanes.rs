//! A lane's settings, and the lanes that apply when a policy names none.

use std::collections::BTreeMap;
use std::path::PathBuf;

use jiff::tz::TimeZone;
use serde::Deserialize;

use super::{Policy, require};
use crate::server::core::gates::{self, Clause, Context};
use crate::server::core::limits;
use crate::server::core::names::{Category, Invalid, LaneName};
use crate::server::core::tasks::Blocker;
use crate::server::core::time::Period;

/// The built-in lanes, as the `[lanes]` tables that a user would write.
pub const BUILT_IN_LANES: &str = include_str!("lanes.toml");

pub(super) fn built_in() -> BTreeMap<LaneName, LanePolicy> {
    #[derive(Deserialize)]
    struct File {
        lanes: BTreeMap<LaneName, LanePolicy>,
    }
    toml::from_str::<File>(BUILT_IN_LANES).expect("every test parses this").lanes
}

#[derive(Debug, Clone, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct LanePolicy {
    /// Defaults to the lane's name.
    pub category: Option<Category>,
    pub title: Option<String>,
    pub brief: String,
    pub lessons: Vec<PathBuf>,
    pub score: u32,
    pub max_running: Option<u32>,
    /// For each item if the lane has items, else for the lane.
    pub cooldown: Period,
    pub rolling_cap: Option<RollingCap>,
    pub gate: Option<String>,
    /// Its items are what `supply set` last listed.
    pub supply: bool,
    pub fresh_for: Period,
    /// The brief for refilling a supply that is stale or used up.
    pub refill: Option<String>,
    pub refill_cooldown: Period,
    /// Its items are the files in `ideas/`.
    pub ideas: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct RollingCap {
    pub max: u32,
    pub per: Period,
}

impl Default for LanePolicy {
    fn default() -> Self {
        Self {
            category: None,
            title: None,
            brief: String::new(),
            lessons: Vec::new(),
            score: 50,
            max_running: None,
            cooldown: Period::default(),
            rolling_cap: None,
            gate: None,
            supply: false,
            fresh_for: Period::hours(3),
            refill: None,
            refill_cooldown: Period::hours(1),
            ideas: false,
        }
    }
}

impl LanePolicy {
    pub fn category_name<'a>(&'a self, name: &'a LaneName) -> &'a str {
        self.category.as_deref().unwrap_or(name)
    }

    pub fn has_items(&self) -> bool {
        self.supply || self.ideas
    }

    /// A lane without items admits one session unless it says otherwise.
    pub fn cap(&self) -> Option<u32> {
        self.max_running.or((!self.has_items()).then_some(1))
    }

    pub(in crate::server::core) fn clauses(&self, context: &Context) -> Vec<Clause> {
        self.gate
            .iter()
            .flat_map(|text| gates::read(&Blocker::Prose(text.clone()), context))
            .collect()
    }

    pub(super) fn validate(&self, name: &LaneName, policy: &Policy) -> Result<(), Invalid> {
        require(self.score <= 100, "score must be from 0 to 100")?;
        require(!(self.supply && self.ideas), "set `supply` or `ideas`, not both")?;
        require(self.refill.is_none() || self.supply, "`refill` needs `supply = true`")?;
        let most = limits::SUPPLY_ITEMS as u32;
        require(self.cap().unwrap_or(0) <= most, format!("max_running can be at most {most}"))?;
        require(
            self.rolling_cap.is_none_or(|cap| (1..=most).contains(&cap.max)),
            format!("rolling_cap.max must be from 1 to {most}"),
        )?;
        let texts = [Some(&self.brief), self.refill.as_ref(), self.title.as_ref()];
        require(
            texts
                .iter()
                .flatten()
                .all(|text| text.len() <= limits::BODY_BYTES && !text.contains('\0')),
            format!("a brief is text of at most {} bytes", limits::BODY_BYTES),
        )?;

        // The built-in cross-repo lane is simply shut until `github.repo` is set.
        let is_built_in = || built_in().get(name).is_some_and(|lane| lane.gate == self.gate);
        for clause in self.clauses(&policy.gate_context(TimeZone::UTC)) {
            let why = match clause {
                Clause::Machine(_) => continue,
                Clause::Human { text } => format!("{text:?} needs a person"),
                Clause::Unreadable { text, why, .. } => format!("{text:?}: {why}"),
            };
            require(is_built_in(), format!("the server cannot check its gate: {why}"))?;
        }
        Ok(())
    }
}
