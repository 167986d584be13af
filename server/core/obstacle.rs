//! The typed reasons why something cannot be granted.

use std::fmt;

use jiff::Timestamp;

use super::names::{Agent, Category, Key, Pool};
use super::sessions::SessionName;
use super::tasks::State;
use super::time::Period;

#[derive(Debug, Clone, PartialEq)]
pub enum Obstacle {
    // Any key.
    Held {
        key: Key,
        holder: SessionName,
    },
    Cooling {
        key: Key,
        until: Timestamp,
        reason: String,
    },
    Done {
        key: Key,
    },

    // Tasks.
    Unreadable {
        cause: String,
    },
    NotSelectable {
        state: State,
    },
    Recurs {
        at: Timestamp,
    },
    Parked {
        strikes: u32,
    },
    /// A gate or a dependency. It is *waiting* if the task's state says so, else *blocked*.
    Blocker {
        waiting: bool,
        what: String,
        until: Option<Timestamp>,
    },

    // Lanes.
    LaneFull {
        running: u32,
    },
    RollingCap {
        max: u32,
        per: Period,
        until: Timestamp,
    },
    BelowFloor {
        value: f64,
        until: Timestamp,
    },
    NoSupply,
    StaleSupply {
        listed_at: Timestamp,
    },
    SupplyCooling {
        until: Timestamp,
    },
    SupplyClaimed,
    NotListed,
    /// There is nothing to refill.
    Stocked,

    // Arms.
    ArmFull {
        running: u32,
    },
    NoArm {
        until: Option<Timestamp>,
    },

    // Who is asking, and for what.
    OtherPool {
        pool: Pool,
    },
    Assigned {
        to: Agent,
    },
    OtherCategory {
        wanted: Category,
    },
    NotThisAgentsLane,

    // The whole fleet.
    Paused,
    FleetFull {
        running: u32,
    },
}

impl Obstacle {
    /// The word under which an idle answer and `tasks` count it.
    pub fn label(&self) -> &'static str {
        match self {
            Self::Held { .. } | Self::SupplyClaimed => "claimed",
            Self::Cooling { .. } | Self::SupplyCooling { .. } => "cooling",
            Self::Done { .. } => "done",
            Self::Unreadable { .. } => "unreadable",
            Self::NotSelectable { state: State::Someday } => "someday",
            Self::NotSelectable { state: State::Cancelled } => "cancelled",
            Self::NotSelectable { state: State::Expired } => "expired",
            Self::NotSelectable { .. } => "done",
            Self::Recurs { .. } => "recurring",
            Self::Parked { .. } => "parked",
            Self::Blocker { waiting: true, .. } => "waiting",
            Self::Blocker { waiting: false, .. } => "blocked",
            Self::LaneFull { .. } => "lane_full",
            Self::RollingCap { .. } => "rolling_cap",
            Self::BelowFloor { .. } => "below_floor",
            Self::NoSupply | Self::NotListed | Self::Stocked => "no_supply",
            Self::StaleSupply { .. } => "stale_supply",
            Self::ArmFull { .. } | Self::NoArm { .. } => "no_arm",
            Self::OtherPool { .. } => "other_pool",
            Self::Assigned { .. } | Self::NotThisAgentsLane => "assigned",
            Self::OtherCategory { .. } => "other_category",
            Self::Paused => "paused",
            Self::FleetFull { .. } => "fleet_full",
        }
    }

    pub fn ending(&self) -> Ending {
        match self {
            Self::Cooling { until, .. }
            | Self::Recurs { at: until }
            | Self::RollingCap { until, .. }
            | Self::SupplyCooling { until }
            | Self::BelowFloor { until, .. } => Ending::At(*until),
            Self::Blocker { until, .. } | Self::NoArm { until } => {
                until.map_or(Ending::AnyMoment, Ending::At)
            }
            Self::Held { .. }
            | Self::LaneFull { .. }
            | Self::SupplyClaimed
            | Self::ArmFull { .. }
            | Self::Paused
            | Self::FleetFull { .. } => Ending::AnyMoment,
            _ => Ending::Never,
        }
    }
}

/// When an obstacle goes away with nobody editing anything.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Ending {
    /// It depends on other sessions or on the outside world.
    AnyMoment,
    At(Timestamp),
    Never,
}

impl Ending {
    /// The earliest that all of `obstacles` can be gone.
    pub fn of_all<'a>(obstacles: impl IntoIterator<Item = &'a Obstacle>) -> Self {
        obstacles.into_iter().map(Obstacle::ending).max().unwrap_or(Self::Never)
    }

    /// When all of `obstacles` will be gone, if each has a time.
    pub fn known_for<'a>(obstacles: impl IntoIterator<Item = &'a Obstacle>) -> Option<Timestamp> {
        let times: Option<Vec<_>> = obstacles.into_iter().map(|it| it.ending().time()).collect();
        times?.into_iter().max()
    }

    pub fn time(self) -> Option<Timestamp> {
        match self {
            Self::At(time) => Some(time),
            Self::AnyMoment | Self::Never => None,
        }
    }
}

impl fmt::Display for Obstacle {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Held { key, holder } => write!(f, "{key} is held by {holder}"),
            Self::Cooling { key, until, reason } => {
                write!(f, "{key} is cooling down until {until:.0} ({reason})")
            }
            Self::Done { key } => write!(f, "{key} was reported done; `reopen` revives it"),
            Self::Unreadable { cause } => write!(f, "its file cannot be read: {cause}"),
            Self::NotSelectable { state } => write!(f, "its state is {state}"),
            Self::Recurs { at } => write!(f, "it is done, and comes back at {at:.0}"),
            Self::Parked { strikes } => write!(
                f,
                "it is parked after {strikes} sessions in a row that failed or did nothing; \
                 edit its file or `reopen` it"
            ),
            Self::Blocker { waiting: true, what, .. } => write!(f, "waiting: {what}"),
            Self::Blocker { waiting: false, what, .. } => write!(f, "blocked: {what}"),
            Self::LaneFull { running } => {
                write!(f, "the lane is at its cap, with {running} running")
            }
            Self::RollingCap { max, per, until } => {
                write!(f, "the lane's {max} sessions per {per} are used up until {until:.0}")
            }
            Self::BelowFloor { value, until } => write!(
                f,
                "the lane's learned value, {value:.2}, is under the floor; \
                 it is tried again at {until:.0}"
            ),
            Self::NoSupply => write!(f, "the lane has no items"),
            Self::StaleSupply { listed_at } => {
                write!(f, "the lane's list is stale: it was set at {listed_at:.0}")
            }
            Self::SupplyCooling { until } => {
                write!(f, "the lane's items are used up: the first cooldown ends at {until:.0}")
            }
            Self::NotListed => write!(f, "the lane does not list it"),
            Self::Stocked => write!(f, "the lane still has supply"),
            Self::SupplyClaimed => write!(f, "the lane's items are all claimed"),
            Self::ArmFull { running } => write!(f, "it is at its cap, with {running} running"),
            Self::NoArm { until: Some(until) } => write!(f, "no arm can run until {until:.0}"),
            Self::NoArm { until: None } => write!(f, "no arm can run it now"),
            Self::OtherPool { pool } => write!(f, "it is in the {pool} pool"),
            Self::Assigned { to } => write!(f, "it is assigned to {to}"),
            Self::OtherCategory { wanted } => write!(f, "it is not {wanted} work"),
            Self::NotThisAgentsLane => write!(f, "the lane is not one of this agent's"),
            Self::Paused => write!(f, "the fleet is paused; `resume` starts selection again"),
            Self::FleetFull { running } => {
                write!(f, "the fleet is at its cap, with {running} running")
            }
        }
    }
}
