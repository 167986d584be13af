//! What the latest sessions that Select opened add up to.

use std::collections::BTreeMap;

use super::session;
use crate::proto::{Session, Timestamp};
use crate::server::core::Fleet;

const SESSIONS_COVERED: usize = 1000;
const MOST_SLICES: usize = 30;
/// A share of fewer sessions than this is mostly noise.
const SMALLEST_SLICE: usize = 20;

/// The sessions that ended last, the latest first.
pub fn ended(fleet: &Fleet, count: usize) -> Vec<Session> {
    fleet.sessions().ended_selections().take(count).map(|it| session(fleet, it)).collect()
}

#[derive(Debug, Default)]
pub struct ArmShares {
    pub sessions: usize,
    pub since: Option<Timestamp>,
    /// Each arm's share of equally long runs of those sessions, oldest first.
    pub by_arm: BTreeMap<String, Vec<f64>>,
}

pub fn arm_shares(fleet: &Fleet) -> ArmShares {
    let ended = fleet.sessions().ended_selections().take(SESSIONS_COVERED);
    let ran: Vec<_> = ended.filter_map(|it| Some((it.arm()?, it.started_at))).collect();
    let count = (ran.len() / SMALLEST_SLICE).clamp(1, MOST_SLICES);
    let slices = ran.chunks_exact((ran.len() / count).max(1)).take(count).rev();
    let shares = |id| {
        let on_it = |slice: &[_]| slice.iter().filter(|(arm, _)| *arm == id).count();
        slices.clone().map(|slice| on_it(slice) as f64 / slice.len() as f64).collect()
    };
    ArmShares {
        sessions: slices.clone().flatten().count(),
        since: slices.clone().flatten().map(|(_, started)| *started).min().map(Into::into),
        by_arm: fleet.policy().arms.keys().map(|id| (id.to_string(), shares(id))).collect(),
    }
}
