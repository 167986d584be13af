//! What clients and operators ask for, sensibly or not.

use fleetcoord::server::core::names::{Grade, Key, SessionId};
use fleetcoord::server::core::select::SelectAsk;
use fleetcoord::server::core::sessions::{ClaimAsk, Exit, ExitKind, LeaseAsk, Outcome, Report};
use fleetcoord::server::core::time::Period;

use crate::dice::Dice;
use crate::model::Model;
use crate::world::{AGENTS, ARMS, CATEGORIES, TASKS};

/// No task or lane gives these a meaning.
pub const PLAIN_KEYS: [&str; 6] = ["k0", "k1", "k2", "k3", "k4", "k5"];
const LANE_KEYS: [&str; 7] = [
    "lane:chores",
    "lane:chores/1",
    "lane:research",
    "research:x",
    "research:y",
    "refill:research",
    "ideas:i0",
];

#[derive(Debug, Clone)]
pub enum Request {
    Select(SessionId, SelectAsk),
    Claim(ClaimAsk),
    Renew(SessionId),
    Release(SessionId, Vec<Key>, Option<Period>),
    Report(SessionId, Report, Option<Exit>),
    Grade(SessionId, Grade),
    Cancel(SessionId),
    SetCooldown(Key, Period),
    ClearCooldown(Key),
    SetSupply(Vec<String>),
    Reopen(Key),
    Approve(&'static str),
    SetPaused(bool),
}

impl Request {
    pub fn session(&self) -> Option<&SessionId> {
        match self {
            Self::Select(id, _) | Self::Claim(ClaimAsk { session: id, .. }) => Some(id),
            Self::Renew(id) | Self::Cancel(id) | Self::Grade(id, _) => Some(id),
            Self::Release(id, ..) | Self::Report(id, ..) => Some(id),
            _ => None,
        }
    }

    pub fn any(dice: &mut Dice, model: &Model) -> Self {
        let new: SessionId = format!("{:x}", dice.below(u64::MAX)).parse().unwrap();
        let known = if dice.one_in(4) {
            dice.among(model.ended.iter().rev().take(8))
        } else {
            dice.among(model.live.iter())
        };
        let known = known.map_or_else(|| new.clone(), |session| session.id.clone());
        let opener = if dice.one_in(8) { known.clone() } else { new };
        match dice.below(100) {
            0..22 => Self::Select(opener, select(dice)),
            22..38 => Self::Claim(ClaimAsk {
                session: opener,
                agent: dice.name(&AGENTS),
                keys: (0..=dice.below(3)).map(|_| key(dice)).collect(),
                lease: lease(dice),
                wait: dice.maybe(3, |dice| dice.period(90)).unwrap_or_default(),
                once: dice.one_in(8),
            }),
            38..48 => Self::Renew(known),
            48..56 => {
                let held = model.session(&known).and_then(|it| dice.among(it.claims.iter()));
                let key = held.map_or_else(|| key(dice), |claim| claim.key.clone());
                let keys = Vec::from_iter(dice.one_in(2).then_some(key));
                Self::Release(known, keys, dice.maybe(5, |dice| dice.period(120)))
            }
            56..80 => Self::Report(known, report(dice), dice.maybe(2, exit)),
            80..85 => Self::Grade(known, grade(dice)),
            85 => Self::Cancel(known),
            86..88 => Self::SetCooldown(coolable(dice), dice.period(120)),
            88..90 => Self::ClearCooldown(coolable(dice)),
            90..92 => {
                let items = (0..dice.below(4)).map(|_| dice.name(&["x", "y", "z"]));
                Self::SetSupply(items.collect())
            }
            92..97 => Self::Reopen(key(dice)),
            97 => Self::Approve(dice.pick(&TASKS)),
            _ => Self::SetPaused(dice.one_in(10)),
        }
    }
}

fn key(dice: &mut Dice) -> Key {
    match dice.below(5) {
        0 | 1 => Key::task(&dice.name(&TASKS)),
        2 => dice.name(&LANE_KEYS),
        _ => dice.name(&PLAIN_KEYS),
    }
}

fn coolable(dice: &mut Dice) -> Key {
    dice.maybe(4, |dice| dice.name(&["arm:a:1", "arm:b:1", "account:x"]))
        .unwrap_or_else(|| key(dice))
}

fn lease(dice: &mut Dice) -> LeaseAsk {
    LeaseAsk {
        ttl: Some(dice.period(120)),
        max_runtime: dice.maybe(6, |dice| dice.period(60)),
        renewing: dice.one_in(2),
        supervised: dice.one_in(3),
    }
}

fn select(dice: &mut Dice) -> SelectAsk {
    SelectAsk {
        agent: dice.name(&AGENTS),
        category: dice.maybe(8, |dice| dice.name(&CATEGORIES)),
        arms: Vec::from_iter(dice.maybe(8, |dice| dice.name(&ARMS))),
        pool: dice.maybe(15, |dice| dice.name(&["frontier"])).unwrap_or_default(),
        task: dice.maybe(12, |dice| dice.name(&TASKS)),
        arm_only: dice.one_in(12),
        work_only: dice.one_in(12),
        lease: lease(dice),
    }
}

fn grade(dice: &mut Dice) -> Grade {
    (dice.below(11) as f64 / 10.0).try_into().unwrap()
}

fn report(dice: &mut Dice) -> Report {
    use Outcome::*;
    let rare = dice.pick(&[Noop, Failed, Failed, RateLimited, Outage]);
    Report {
        outcome: dice.pick(&[None, Some(Productive), Some(Productive), Some(rare)]),
        grade: dice.maybe(2, grade),
        done: dice.maybe(3, |dice| !dice.one_in(3)),
        ran: dice.maybe(15, |dice| dice.name(&ARMS)),
        cost: dice.maybe(4, |dice| dice.below(500) as f64 / 100.0),
        retry_after: dice.maybe(8, |dice| dice.period(30)),
    }
}

/// How a child ended. Many crash in their first seconds.
fn exit(dice: &mut Dice) -> Exit {
    use ExitKind::*;
    let kind = dice.pick(&[Exited, Exited, Exited, Exited, TimedOut, Interrupted]);
    Exit { kind, code: dice.pick(&[0, 1, 1, 1, 75]), runtime: dice.period(15) }
}
