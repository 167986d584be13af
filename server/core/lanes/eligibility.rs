//! What a lane can grant now. Select, `why` and every count of supply go through
//! [`Lane::stock`], so nothing can count as supply that Select would not grant.

use std::ops::Bound;

use jiff::Timestamp;

use super::{Compiled, LaneRecord, Supply};
use crate::server::core::Fleet;
use crate::server::core::gates::{Clause, Repo};
use crate::server::core::names::{Category, Key, LaneName, Pool};
use crate::server::core::obstacle::Obstacle;
use crate::server::core::policy::LanePolicy;
use crate::server::core::tasks::{Asker, Idea, Phase};
use crate::server::core::time::after;

/// One lane as it stands now.
#[derive(Clone, Copy)]
pub struct Lane<'a> {
    fleet: &'a Fleet,
    pub name: &'a LaneName,
    pub policy: &'a LanePolicy,
    pub(super) compiled: &'a Compiled,
}

/// One piece of a lane's work.
#[derive(Debug, Clone)]
pub struct Item<'a> {
    pub key: Key,
    pub kind: ItemKind<'a>,
}

#[derive(Debug, Clone, Copy)]
pub enum ItemKind<'a> {
    Slot,
    Suggestion,
    Idea(&'a Idea, Phase),
    Refill,
}

/// A lane's supply: if it has any, the items that could be granted now, best first.
pub type Stock<I> = Result<I, Obstacle>;

impl Fleet {
    pub fn lanes(&self) -> impl Iterator<Item = Lane<'_>> {
        (self.policy.lanes.iter().zip(self.lanes.compiled.values()))
            .map(|((name, policy), compiled)| Lane { fleet: self, name, policy, compiled })
    }

    pub fn lane(&self, name: &str) -> Option<Lane<'_>> {
        let (name, policy) = self.policy.lanes.get_key_value(name)?;
        Some(Lane { fleet: self, name, policy, compiled: &self.lanes.compiled[name] })
    }

    /// The lane that a key stands for or belongs to.
    pub fn lane_of(&self, key: &Key) -> Option<Lane<'_>> {
        match key.split_once(':')? {
            ("lane" | "refill", rest) => self.lane(rest.split('/').next()?),
            (name, _) => self.lane(name),
        }
    }
}

impl<'a> Lane<'a> {
    pub fn key(self) -> &'a Key {
        &self.compiled.key
    }

    pub fn category(self) -> &'a Category {
        &self.compiled.category
    }

    pub fn record(self) -> Option<&'a LaneRecord> {
        self.fleet.lanes.records.get(self.name)
    }

    /// What its sessions have been worth lately.
    pub fn value(self) -> f64 {
        self.record().map(|record| record.grades).unwrap_or_default().value()
    }

    pub fn last_start(self) -> Option<Timestamp> {
        self.record()?.starts.back().copied()
    }

    pub fn listed_at(self) -> Option<Timestamp> {
        self.supply().map(|supply| supply.listed_at)
    }

    fn supply(self) -> Option<&'a Supply> {
        self.fleet.lanes.supplies.get(self.name).filter(|_| self.policy.supply)
    }

    pub(in crate::server::core) fn queues(self) -> impl Iterator<Item = &'a Repo> {
        self.compiled.gate.iter().flat_map(|clause| match clause {
            Clause::Machine(condition) => condition.queues(),
            _ => &[],
        })
    }

    /// The live claims that count towards its cap, whether Select or a direct claim made them.
    pub fn running(self) -> u32 {
        let holds = self.fleet.sessions.holds();
        let under = |prefix: &'a String| {
            (holds.range::<str, _>((Bound::Included(prefix.as_str()), Bound::Unbounded)))
                .take_while(move |(key, _)| key.starts_with(prefix))
        };
        let claims = self.compiled.prefixes.iter().flat_map(under).count();
        claims as u32 + u32::from(holds.contains_key(self.key()))
    }

    /// All of its work, best first, whether it can be granted or not.
    pub fn items(self) -> impl Iterator<Item = Item<'a>> {
        let slots = self.compiled.slots.iter().take_while(move |_| !self.policy.has_items());
        let suggestions = self.supply().into_iter().flat_map(|supply| &supply.items);
        let ideas = self.fleet.lanes.ideas.open().take_while(move |_| self.policy.ideas);
        let item = |kind| move |key: &Key| Item { key: key.clone(), kind };
        slots.map(item(ItemKind::Slot)).chain(suggestions.map(item(ItemKind::Suggestion))).chain(
            ideas.filter_map(move |(idea, phase)| {
                Some(Item {
                    key: Key::item(self.name, &idea.id).ok()?,
                    kind: ItemKind::Idea(idea, phase),
                })
            }),
        )
    }

    /// The items that could be granted to `asker` now, or why there are none.
    pub fn stock(self, asker: &Asker) -> Stock<impl Iterator<Item = Item<'a>> + use<'a>> {
        let shut =
            self.asker_obstacle(asker, Some(self.category())).or_else(|| self.obstacle(asker));
        if let Some(obstacle) = shut.or_else(|| self.staleness()) {
            return Err(obstacle);
        }
        let fleet = self.fleet;
        let mut free =
            self.items().filter(move |item| fleet.key_obstacle(&item.key).is_none()).peekable();
        if free.peek().is_none() {
            return Err(self.why_used_up());
        }
        Ok(free)
    }

    /// Why one of its keys cannot be granted to `asker` now.
    pub fn item_obstacle(self, key: &Key, asker: &Asker) -> Option<Obstacle> {
        if *key == self.compiled.refill {
            return self.refill(self.stock(asker).err().as_ref(), asker).err();
        }
        let is_listed = key == self.key() || self.items().any(|item| item.key == *key);
        (self.fleet.key_obstacle(key))
            .or_else(|| (!is_listed).then_some(Obstacle::NotListed))
            .or_else(|| self.stock(asker).err())
    }

    /// Refilling a supply is work too, when the list is all that the lane lacks. `lack` is why it
    /// has no [`stock`](Self::stock) for `asker`, if it has none.
    pub fn refill(self, lack: Option<&Obstacle>, asker: &Asker) -> Result<Item<'a>, Obstacle> {
        if self.policy.refill.is_none() {
            return Err(Obstacle::NotListed);
        }
        match lack.ok_or(Obstacle::Stocked)? {
            Obstacle::NoSupply | Obstacle::StaleSupply { .. } => {}
            Obstacle::SupplyCooling { .. } | Obstacle::SupplyClaimed => {}
            obstacle => return Err(obstacle.clone()),
        }
        let key = &self.compiled.refill;
        match self.asker_obstacle(asker, None).or_else(|| self.fleet.key_obstacle(key)) {
            Some(obstacle) => Err(obstacle),
            None => Ok(Item { key: key.clone(), kind: ItemKind::Refill }),
        }
    }

    fn asker_obstacle(self, asker: &Asker, category: Option<&Category>) -> Option<Obstacle> {
        if asker
            .agent
            .as_ref()
            .is_some_and(|agent| !self.fleet.policy.offers_lane(agent, self.name))
        {
            return Some(Obstacle::NotThisAgentsLane);
        }
        if asker.pool.as_ref().is_some_and(|pool| !pool.is_general()) {
            return Some(Obstacle::OtherPool { pool: Pool::default() });
        }
        asker.category_obstacle(category)
    }

    /// What shuts the whole lane, whatever its items are.
    fn obstacle(self, asker: &Asker) -> Option<Obstacle> {
        let fleet = self.fleet;
        let gate = || {
            let mut clauses = self.compiled.gate.iter();
            clauses.find_map(|clause| fleet.judge_clause(clause).obstacle(clause, true))
        };
        (fleet.key_obstacle(self.key()))
            .or_else(|| self.fullness())
            .or_else(|| self.rolling_cap())
            .or_else(gate)
            .or_else(|| self.low_value(asker))
    }

    fn fullness(self) -> Option<Obstacle> {
        let (cap, running) = (self.policy.cap()?, self.running());
        (running >= cap).then_some(Obstacle::LaneFull { running })
    }

    fn rolling_cap(self) -> Option<Obstacle> {
        let cap = self.policy.rolling_cap?;
        let until = after(*self.record()?.starts.iter().nth_back(cap.max as usize - 1)?, cap.per);
        (until > self.fleet.now.wall).then_some(Obstacle::RollingCap {
            max: cap.max,
            per: cap.per,
            until,
        })
    }

    fn low_value(self, asker: &Asker) -> Option<Obstacle> {
        let policy = &self.fleet.policy;
        let selection =
            asker.agent.as_ref().map_or(&policy.selection, |agent| policy.selection_for(agent));
        let (value, until) = (self.value(), after(self.last_start()?, selection.floor_retry));
        (value < selection.value_floor && until > self.fleet.now.wall)
            .then_some(Obstacle::BelowFloor { value, until })
    }

    fn staleness(self) -> Option<Obstacle> {
        let listed_at = self.supply().filter(|supply| !supply.items.is_empty())?.listed_at;
        (after(listed_at, self.policy.fresh_for) < self.fleet.now.wall)
            .then_some(Obstacle::StaleSupply { listed_at })
    }

    fn why_used_up(self) -> Obstacle {
        let obstacles = || self.items().filter_map(|item| self.fleet.key_obstacle(&item.key));
        if let Some(until) = obstacles().filter_map(|obstacle| obstacle.ending().time()).min() {
            Obstacle::SupplyCooling { until }
        } else if obstacles().any(|obstacle| matches!(obstacle, Obstacle::Held { .. })) {
            Obstacle::SupplyClaimed
        } else {
            Obstacle::NoSupply
        }
    }

    /// The signal that says why a lane with a supply was passed over.
    pub(in crate::server::core) fn signal(self, obstacle: &Obstacle) -> Option<String> {
        let cause = match obstacle {
            _ if !self.policy.supply => return None,
            Obstacle::SupplyCooling { .. } => "cooldown_exhausted",
            Obstacle::StaleSupply { .. } => "stale_supply",
            Obstacle::LaneFull { .. } | Obstacle::SupplyClaimed | Obstacle::Held { .. } => {
                "lane_occupied"
            }
            _ => return None,
        };
        Some(format!("{}_{cause}_override", self.name))
    }
}
