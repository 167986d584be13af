//! Tier 3: lanes of self-improvement work, and what the server remembers of each.

mod eligibility;
mod ideas;

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

pub use self::eligibility::{Item, ItemKind, Lane, Stock};
pub use self::ideas::Ideas;
use super::average::Average;
use super::cooldowns::Cause;
use super::error::{Error, Result, within};
use super::events::Kind;
use super::gates::{Clause, Context};
use super::names::{Category, Grade, Key, LaneName};
use super::policy::Policy;
use super::rows::Table;
use super::select::{Source, Work};
use super::sessions::{Outcome, Serial};
use super::{Fleet, limits};

#[derive(Debug, Default)]
pub struct Lanes {
    pub(super) records: Table<LaneName, LaneRecord>,
    pub(super) supplies: Table<LaneName, Supply>,
    pub(super) ideas: Ideas,
    compiled: BTreeMap<LaneName, Compiled>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct LaneRecord {
    /// Its latest grants, oldest first: as many as its rolling cap needs, and at least one.
    starts: VecDeque<Timestamp>,
    grades: Average,
    /// Since when its supply has had nothing to grant.
    pub dry_since: Option<Timestamp>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Supply {
    items: Vec<Key>,
    listed_at: Timestamp,
}

/// What a lane's settings come to, worked out once for each policy.
#[derive(Debug)]
struct Compiled {
    category: Category,
    key: Key,
    refill: Key,
    /// The keys that it grants if it has no items.
    slots: Vec<Key>,
    /// How the keys that count towards its cap begin.
    prefixes: [String; 2],
    gate: Vec<Clause>,
}

impl Lanes {
    pub(super) fn configure(&mut self, policy: &Policy, context: &Context) {
        self.compiled.clear();
        for (name, lane) in &policy.lanes {
            let key = Key::lane(name);
            let compiled = Compiled {
                category: lane
                    .category_name(name)
                    .parse()
                    .expect("a lane's name is a category's too"),
                refill: Key::refill(name),
                slots: match lane.cap() {
                    Some(cap) if cap != 1 => (1..=cap).map(|slot| Key::slot(name, slot)).collect(),
                    _ => vec![key.clone()],
                },
                prefixes: [format!("{key}/"), format!("{name}:")],
                gate: lane.clauses(context),
                key,
            };
            self.compiled.insert(name.clone(), compiled);
        }
    }

    pub(super) fn gate_clauses(&self) -> impl Iterator<Item = &Clause> {
        self.compiled.values().flat_map(|lane| &lane.gate)
    }

    pub(super) fn record_start(&mut self, name: &LaneName, policy: &Policy, now: Timestamp) {
        let keep = policy.lanes[name].rolling_cap.map_or(1, |cap| cap.max as usize);
        let starts = &mut self.records.or_default(name).starts;
        starts.push_back(now);
        starts.drain(..starts.len().saturating_sub(keep));
    }

    pub(super) fn learn(&mut self, work: &Work, grade: Grade, replaces: Option<Grade>) {
        if let Some(lane) = work.source.lane() {
            self.records.or_default(lane).grades.learn(grade, replaces);
        }
    }
}

impl Fleet {
    pub fn ideas(&self) -> &Ideas {
        &self.lanes.ideas
    }

    /// Replaces a lane's suggestions, best first, and stamps them fresh.
    pub fn set_supply(&mut self, lane: &str, items: &[String]) -> Result<LaneName> {
        within(items.len(), limits::SUPPLY_ITEMS, "items in a supply")?;
        let (name, policy) = self.policy.lane(lane)?;
        if !policy.supply {
            return Err(Error::Conflict(format!(
                "the {name} lane takes no supply; set `supply = true` in [lanes.{name}]"
            )));
        }
        let (name, prefix, mut seen) = (name.clone(), format!("{name}:"), BTreeSet::new());
        let items = (items.iter().map(|item| item.trim()))
            .map(|item| item.strip_prefix(&prefix).unwrap_or(item))
            .filter(|item| !item.is_empty() && seen.insert(*item))
            .map(|item| Key::item(&name, item))
            .collect::<std::result::Result<Vec<_>, _>>()?;
        self.emit(Kind::SupplySet, &Key::lane(&name), format!("{} items", items.len()));
        self.lanes.supplies.insert(name.clone(), Supply { items, listed_at: self.now.wall });
        Ok(name)
    }

    /// Starts the cooldown that a lane sets for a key that a session is giving up.
    pub(super) fn cool_lane_key(&mut self, serial: Serial, key: &Key) {
        let Some(lane) = self.lane_of(key) else { return };
        let was_selected = self.sessions[serial].work().is_some_and(|work| work.key == *key);
        let (cooled, period) = if *key == lane.compiled.refill {
            (key.clone(), lane.policy.refill_cooldown)
        } else if lane.policy.has_items() && key.of_kind(lane.name).is_some() {
            (key.clone(), lane.policy.cooldown)
        } else if was_selected {
            (lane.key().clone(), lane.policy.cooldown)
        } else {
            return;
        };
        self.cool(&cooled, period, Cause::Rest, "worked on lately");
    }

    /// Keeps the next session from lane work that this one found empty, or failed at.
    pub(super) fn rest_lane(
        &mut self,
        serial: Serial,
        work: &Work,
        outcome: Outcome,
    ) -> Option<String> {
        let noop_cooldown = self.policy.selection_for(self.sessions[serial].agent()).noop_cooldown;
        let (key, period) = match (&work.source, outcome) {
            (Source::Task { .. }, _) => return None,
            (_, Outcome::Failed) => (work.key.clone(), self.policy.failures.rest),
            (source, Outcome::Noop) => (Key::lane(source.lane()?), noop_cooldown),
            _ => return None,
        };
        self.cool(&key, period, Cause::Rest, &format!("resting after a {outcome} session"));
        Some(format!("{key} rests for at least {period}"))
    }
}
