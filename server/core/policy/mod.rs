//! The policy: everything that `fleet.toml` can set, with its defaults.

mod lanes;
mod listen;
mod tuning;

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use jiff::tz::TimeZone;
use serde::Deserialize;

pub use self::lanes::{BUILT_IN_LANES, LanePolicy, RollingCap};
pub use self::listen::{ListenPolicy, Role, TokenPolicy};
pub use self::tuning::{FailurePolicy, HealthPolicy, SelectionPolicy, SessionPolicy};
use super::bandit::BanditPolicy;
use super::error::{Error, Result};
use super::gates::{Context, Repo};
use super::limits;
use super::names::{Account, Agent, ArmId, Category, Invalid, Key, LaneName};
use super::tasks::Task;
use super::time::Period;

/// Tags that imply a category without being one. `[tags]` adds to these.
const TAGS: [(&str, &str); 12] = [
    ("bug", "code"),
    ("bugfix", "code"),
    ("feature", "code"),
    ("refactor", "code"),
    ("testing", "code"),
    ("infra", "infrastructure"),
    ("ci", "infrastructure"),
    ("devops", "infrastructure"),
    ("docs", "knowledge"),
    ("documentation", "knowledge"),
    ("blog", "content"),
    ("writing", "content"),
];

/// Categories that a tag can name in any fleet, beside those that its policy mentions.
const CATEGORIES: [&str; 13] = [
    "cleanup",
    "code",
    "content",
    "cross-repo",
    "infrastructure",
    "knowledge",
    "monitoring",
    "novelty",
    "research",
    "self-review",
    "social",
    "strategic",
    "triage",
];

#[derive(Debug, Clone, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Policy {
    /// A short hash of the settings, which each decision records.
    #[serde(skip)]
    pub id: Arc<str>,
    /// The directory of the policy's file.
    #[serde(skip)]
    pub root: Option<PathBuf>,
    pub tasks: Option<PathBuf>,
    /// Edit the files of released and finished tasks.
    pub write_back: bool,
    /// The fleet cap.
    pub max_running: Option<u32>,
    pub sessions: SessionPolicy,
    pub failures: FailurePolicy,
    pub selection: SelectionPolicy,
    pub health: HealthPolicy,
    pub bandit: BanditPolicy,
    pub github: GitHubPolicy,
    pub listen: ListenPolicy,
    pub tags: BTreeMap<Category, Category>,
    pub arms: BTreeMap<ArmId, ArmPolicy>,
    pub lanes: BTreeMap<LaneName, LanePolicy>,
    pub agents: BTreeMap<Agent, AgentPolicy>,
}

impl Default for Policy {
    fn default() -> Self {
        Self {
            id: Arc::default(),
            root: None,
            tasks: None,
            write_back: false,
            max_running: None,
            sessions: SessionPolicy::default(),
            failures: FailurePolicy::default(),
            selection: SelectionPolicy::default(),
            health: HealthPolicy::default(),
            bandit: BanditPolicy::default(),
            github: GitHubPolicy::default(),
            listen: ListenPolicy::default(),
            tags: BTreeMap::new(),
            arms: BTreeMap::new(),
            lanes: lanes::built_in(),
            agents: BTreeMap::new(),
        }
    }
}

#[derive(Debug, Clone, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ArmPolicy {
    /// Arms that share an account share its rate limits and outages.
    pub account: Option<Account>,
    pub aliases: Vec<ArmId>,
    pub max_running: Option<u32>,
    /// If given, it runs only work of these categories.
    pub categories: Option<Vec<Category>>,
    pub except_categories: Vec<Category>,
}

#[derive(Debug, Clone, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct AgentPolicy {
    /// If given, the agent is offered only these lanes.
    pub lanes: Option<Vec<LaneName>>,
    pub selection: Option<SelectionPolicy>,
}

#[derive(Debug, Clone, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct GitHubPolicy {
    /// What a bare `#12` and "the PR queue" mean.
    pub repo: Option<Repo>,
    pub api_url: String,
    pub poll: Period,
}

impl Default for GitHubPolicy {
    fn default() -> Self {
        Self { repo: None, api_url: "https://api.github.com".into(), poll: Period::minutes(1) }
    }
}

impl GitHubPolicy {
    /// The host in links to pull requests. Only an `https` API can speak for another than GitHub's.
    fn web_host(&self) -> &str {
        let host = self.api_url.strip_prefix("https://").and_then(|rest| rest.split('/').next());
        host.map_or("github.com", |host| host.strip_prefix("api.").unwrap_or(host))
    }
}

/// Fails with `message` unless a setting is as it should be.
fn require(holds: bool, message: impl Into<String>) -> std::result::Result<(), Invalid> {
    if holds { Ok(()) } else { Err(Invalid(message.into())) }
}

impl Policy {
    /// Checks what no single field's type can.
    pub fn validate(&self) -> std::result::Result<(), Invalid> {
        self.sessions.validate()?;
        self.failures.validate()?;
        self.selection.validate()?;
        self.health.validate()?;
        self.bandit.validate()?;
        self.listen.validate()?;
        require(self.github.poll.get().as_millis() >= 100, "github.poll must be at least 100ms")?;

        let aliases: usize = self.arms.values().map(|arm| arm.aliases.len()).sum();
        for (count, most, what) in [
            (self.arms.len() + aliases, limits::ARMS, "arms and aliases"),
            (self.lanes.len(), limits::LANES, "lanes"),
            (self.agents.len(), limits::AGENTS, "agents"),
        ] {
            require(count <= most, format!("a policy can have at most {most} {what}"))?;
        }
        let mut names: Vec<&ArmId> = self.arms.keys().collect();
        for alias in self.arms.values().flat_map(|arm| &arm.aliases) {
            require(!names.contains(&alias), format!("the alias {alias} already names an arm"))?;
            names.push(alias);
        }
        for (name, lane) in &self.lanes {
            lane.validate(name, self).map_err(|error| Invalid(format!("lanes.{name}: {error}")))?;
        }
        for (name, agent) in &self.agents {
            for lane in agent.lanes.iter().flatten() {
                let message = format!("agents.{name}.lanes: there is no lane named {lane}");
                require(self.lanes.contains_key(lane), message)?;
            }
            (agent.selection.iter().try_for_each(SelectionPolicy::validate))
                .map_err(|error| Invalid(format!("agents.{name}.{error}")))?;
        }
        Ok(())
    }

    pub(super) fn gate_context(&self, zone: TimeZone) -> Context {
        let host = self.github.web_host().to_lowercase();
        Context { repo: self.github.repo.clone(), host, zone }
    }

    pub(super) fn selection_for(&self, agent: &Agent) -> &SelectionPolicy {
        self.agents.get(agent).and_then(|agent| agent.selection.as_ref()).unwrap_or(&self.selection)
    }

    pub(super) fn offers_lane(&self, agent: &Agent, lane: &LaneName) -> bool {
        let lanes = self.agents.get(agent).and_then(|agent| agent.lanes.as_ref());
        lanes.is_none_or(|lanes| lanes.contains(lane))
    }

    /// The arm that `name` is or is an alias of.
    pub fn arm(&self, name: &str) -> Result<&ArmId> {
        let mut arms = self.arms.iter();
        arms.find(|(id, arm)| ***id == *name || arm.aliases.iter().any(|alias| **alias == *name))
            .map(|(id, _)| id)
            .ok_or_else(|| unknown("arm", name, self.arms.keys().map(|id| &**id)))
    }

    /// What a session's arm is called now: its name may have become an alias since it began.
    pub(super) fn present_name<'a>(&'a self, arm: &'a ArmId) -> &'a ArmId {
        self.arm(arm).unwrap_or(arm)
    }

    pub fn lane(&self, name: &str) -> Result<(&LaneName, &LanePolicy)> {
        (self.lanes.get_key_value(name.to_lowercase().as_str()))
            .ok_or_else(|| unknown("lane", name, self.lanes.keys().map(|name| &**name)))
    }

    /// Resolves an alias in `arm:ID`, and refuses an arm or account that does not exist.
    pub(super) fn proper_key(&self, key: Key) -> Result<Key> {
        let accounts = || self.arms.values().filter_map(|arm| arm.account.as_deref());
        if let Some(name) = key.of_kind("arm") {
            return self.arm(name).map(Key::arm);
        }
        match key.of_kind("account") {
            Some(name) if !accounts().any(|account| account == name) => {
                Err(unknown("account", name, accounts()))
            }
            _ => Ok(key),
        }
    }

    /// A task's `category`, else its first tag that names a category, else the first mapped one.
    pub(super) fn category_of(&self, task: &Task) -> Option<Category> {
        let is_known = |tag: &str| {
            let of_lanes = self.lanes.iter().map(|(name, lane)| lane.category_name(name));
            let of_arms = (self.arms.values())
                .flat_map(|arm| arm.categories.iter().flatten().chain(&arm.except_categories));
            let configured = self.tags.values().chain(of_arms).map(|category| &**category);
            CATEGORIES.into_iter().chain(of_lanes).chain(configured).any(|known| known == tag)
        };
        let tags = || task.tags.iter().map(String::as_str);
        let by_default = |tag| TAGS.iter().find(|(from, _)| *from == tag).map(|(_, to)| *to);
        task.category.clone().or_else(|| {
            (tags().find_map(|tag| {
                self.tags.get(tag).map(|to| &**to).or(is_known(tag).then_some(tag))
            }))
            .or_else(|| tags().find_map(by_default))
            .and_then(|name| name.parse().ok())
        })
    }
}

fn unknown<'a>(what: &str, name: &str, known: impl Iterator<Item = &'a str>) -> Error {
    let mut known: Vec<&str> = known.collect();
    known.sort_unstable();
    known.dedup();
    let known = if known.is_empty() { "none".into() } else { known.join(", ") };
    Error::NotFound(format!("there is no {what} named {name:?}; the policy has {known}"))
}
