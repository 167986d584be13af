//! Lanes and their supply.

use super::text;
use crate::proto::*;
use crate::server::core::Fleet;
use crate::server::core::error::Result;
use crate::server::core::lanes::Lane;
use crate::server::core::obstacle::Obstacle;
use crate::server::core::tasks::Asker;

/// How many of a lane's items are named. All of them are counted.
const ITEMS_NAMED: usize = 100;

pub fn supply(fleet: &mut Fleet, _: ListSupplyRequest) -> Result<ListSupplyResponse> {
    Ok(ListSupplyResponse { lanes: fleet.lanes().map(|lane| supply_of(fleet, lane)).collect() })
}

pub fn supply_of(fleet: &Fleet, lane: Lane) -> Supply {
    let anyone = Asker::default();
    let (available, obstacle) = match lane.stock(&anyone) {
        Ok(items) => (items.count(), None),
        Err(obstacle) => (0, Some(obstacle)),
    };
    let own: Vec<_> = lane.items().map(|item| (fleet.key_obstacle(&item.key), item.key)).collect();
    let count = |label| {
        own.iter().filter(|(own, _)| own.as_ref().map(Obstacle::label) == Some(label)).count()
            as u32
    };
    let named = own.iter().take(if lane.policy.has_items() { ITEMS_NAMED } else { 0 });
    Supply {
        lane: lane.name.to_string(),
        category: lane.category().to_string(),
        total: own.len() as u32,
        available: available as u32,
        claimed: count("claimed"),
        cooling: count("cooling"),
        running: lane.running(),
        why_not: text(obstacle.as_ref()),
        until: obstacle.as_ref().and_then(|obstacle| obstacle.ending().time()).map(Into::into),
        listed_at: lane.listed_at().map(Into::into),
        value: lane.value(),
        items: named
            .map(|(own, key)| {
                let why_not = text(own.as_ref().or(obstacle.as_ref()));
                SupplyItem { key: key.to_string(), available: why_not.is_none(), why_not }
            })
            .collect(),
    }
}
