//! CASCADE: choosing work and an arm, and claiming them, in one step.
//!
//! A selection filters ([`offers`]), ranks, applies at most one override ([`diversity`]) and
//! samples an arm. Deciding changes nothing, so a peek is a selection that is not granted.

mod brief;
mod diversity;
mod explain;
mod history;
mod offers;
mod selection;

use std::collections::BTreeMap;

use jiff::Timestamp;
use rand::Rng;

pub use self::history::Histories;
use self::offers::{Offer, Offers};
pub use self::selection::{Before, Rival, Selection, Source, Work};
use super::arms::Roster;
use super::bandit::Choice;
use super::error::{Result, within};
use super::events::Kind;
use super::names::{Agent, ArmId, Category, Invalid, Key, Pool, SessionId};
use super::obstacle::Obstacle;
use super::sessions::{EndCause, LeaseAsk, Serial};
use super::tasks::{Asker, State, Tally};
use super::time::after;
use super::{Fleet, limits};

#[derive(Debug, Clone, Default, PartialEq)]
pub struct SelectAsk {
    pub agent: Agent,
    pub category: Option<Category>,
    /// Ids or aliases. If there are any, only these arms.
    pub arms: Vec<String>,
    pub pool: Pool,
    pub task: Option<String>,
    pub arm_only: bool,
    pub work_only: bool,
    pub lease: LeaseAsk,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Selected {
    Granted(Serial),
    Preview(Box<Selection>),
    Idle(Idle),
    /// The task that was asked for is held or done.
    Refused(Obstacle),
    Ended(EndCause),
}

#[derive(Debug, Clone, PartialEq)]
pub struct Idle {
    pub retry_at: Timestamp,
    pub skipped: BTreeMap<&'static str, u32>,
    pub signals: Vec<String>,
    pub reasons: Vec<String>,
    /// The fleet could have taken a session, and the caller any work.
    for_want_of_work: bool,
}

/// A selection that is ready to be granted.
struct Decision {
    selection: Selection,
    keys: Vec<Key>,
    choice: Option<Choice>,
}

impl Fleet {
    /// What [`Fleet::select`] would grant now. Not even the random stream moves.
    pub fn peek(&self, ask: &SelectAsk) -> Result<Selected> {
        let decision = self.decide(ask, &mut self.rng.clone())?;
        Ok(decision.map_or_else(
            |answer| answer,
            |decision| Selected::Preview(Box::new(decision.selection)),
        ))
    }

    /// Picks work and an arm for a session. A session is given work once, however often it asks.
    pub fn select(&mut self, id: &SessionId, ask: &SelectAsk) -> Result<Selected> {
        ask.lease.validate()?;
        self.end_if_void(id);
        match self
            .sessions
            .by_id(id)
            .map(|session| (session.serial(), session.end, &session.selection))
        {
            Some((_, Some(end), _)) => return Ok(Selected::Ended(end.cause)),
            Some((serial, None, Some(_))) => {
                self.rejoin(serial, ask.lease);
                return Ok(Selected::Granted(serial));
            }
            Some(_) => {}
            None => self.room_for_session()?,
        }

        let mut rng = self.rng.clone();
        match self.decide(ask, &mut rng)? {
            Ok(decision) => {
                self.rng = rng;
                Ok(Selected::Granted(self.grant(id, ask, decision)))
            }
            Err(answer) => {
                let is_drought = matches!(&answer, Selected::Idle(idle) if idle.for_want_of_work);
                if is_drought && self.meta.idle_since.is_none() {
                    self.meta.idle_since = Some(self.now.wall);
                }
                Ok(answer)
            }
        }
    }

    fn decide(
        &self,
        ask: &SelectAsk,
        rng: &mut impl Rng,
    ) -> Result<std::result::Result<Decision, Selected>> {
        if ask.arm_only && ask.task.is_some() {
            return Err(Invalid("ask for a task or for an arm only, not both".into()).into());
        }
        if ask.work_only && (ask.arm_only || !ask.arms.is_empty()) {
            return Err(Invalid("ask for work only or for an arm, not both".into()).into());
        }
        within(ask.arms.len(), limits::ARMS, "arms in a request")?;
        let only = ask.arms.iter().map(|name| self.policy.arm(name).cloned());
        let only = only.collect::<Result<Vec<ArmId>>>()?;
        let roster = if ask.work_only { Roster::default() } else { self.roster(&only) };
        let named = ask.task.as_deref().map(|id| self.tasks.get(id)).transpose()?;

        if let Some(entry) = named {
            // Its key was finished as a once-only one if that happened while it had no file.
            let done = (self.task_state(entry) == State::Done
                || self.sessions.done_keys.contains_key(&entry.key))
            .then(|| Obstacle::Done { key: entry.key.clone() });
            if let Some(obstacle) = done.or_else(|| entry.keys().find_map(|key| self.held(key))) {
                return Ok(Err(Selected::Refused(obstacle)));
            }
        }
        let category = named.map_or(ask.category.as_ref(), |entry| entry.category.as_ref());
        let is_fixed = named.is_some() || ask.arm_only;
        let no_arm = || if is_fixed { roster.obstacle_in(category) } else { roster.obstacle() };
        if let Some(obstacle) = self.fleet_obstacle().or_else(no_arm) {
            let mut tally = Tally::default();
            tally.skip(0, &obstacle, 1);
            let reasons = vec![format!("Idle: {obstacle}.")];
            return Ok(Err(self.idle(ask, &tally, Vec::new(), reasons, false)));
        }

        let mut decision = match named {
            Some(entry) => {
                let mut decision = self.take(&self.offer_of(entry));
                decision.selection.reasons.push(format!("Decision: {}, as asked for.", entry.key));
                decision
            }
            None if ask.arm_only => {
                let selection = Selection { category: category.cloned(), ..Selection::default() };
                Decision { selection, keys: Vec::new(), choice: None }
            }
            None => match self.cascade(ask, &roster) {
                Ok(decision) => decision,
                Err(idle) => return Ok(Err(idle)),
            },
        };
        decision.selection.policy = self.policy.id.clone();
        decision.selection.after = self.histories.before_next(&ask.agent);
        self.choose_arm(&mut decision, &roster, rng);
        Ok(Ok(decision))
    }

    /// Why no session at all can be opened by Select.
    pub fn fleet_obstacle(&self) -> Option<Obstacle> {
        let running = self.sessions.running();
        let is_full = self.policy.max_running.is_some_and(|cap| running >= cap);
        self.meta
            .paused
            .then_some(Obstacle::Paused)
            .or(is_full.then_some(Obstacle::FleetFull { running }))
    }

    /// Walks the tiers.
    fn cascade(&self, ask: &SelectAsk, roster: &Roster) -> std::result::Result<Decision, Selected> {
        let asker = Asker {
            agent: Some(ask.agent.clone()),
            pool: Some(ask.pool.clone()),
            category: ask.category.clone(),
        };
        let variety = self.variety(&ask.agent);
        let offers = self.offers(&asker, roster, &variety);
        if offers.ranked.is_empty() {
            let Offers { tally, signals, .. } = &offers;
            let unchoosy = ask.category.is_none() && ask.pool.is_general() && ask.arms.is_empty();
            return Err(self.idle(ask, tally, signals.clone(), explain::idle(&offers), unchoosy));
        }

        // A caller who names the category has chosen it.
        let pick = variety.pick(&offers.ranked, ask.category.is_none());
        let mut decision = self.take(pick.offer);
        let selection = &mut decision.selection;
        selection.reasons = explain::walk(&offers, &variety, &pick);
        selection.signals =
            variety.signals(&pick).map(String::from).chain(offers.signals.clone()).collect();
        selection.overridden = pick.changed_by.is_some();
        let others = offers.ranked.iter().filter(|offer| offer.key != pick.offer.key);
        selection.runners_up = others.take(offers::RUNNERS_UP).map(Offer::rival).collect();
        Ok(decision)
    }

    fn idle(
        &self,
        ask: &SelectAsk,
        tally: &Tally,
        signals: Vec<String>,
        reasons: Vec<String>,
        for_want_of_work: bool,
    ) -> Selected {
        let soon = after(self.now.wall, self.policy.selection_for(&ask.agent).retry);
        let retry_at = match tally.next_opening {
            Some(opening) if opening < soon || !tally.may_open_any_moment => opening,
            _ => soon,
        };
        let skipped = tally.skipped_by_label();
        Selected::Idle(Idle { retry_at, skipped, signals, reasons, for_want_of_work })
    }

    fn choose_arm(&self, decision: &mut Decision, roster: &Roster, rng: &mut impl Rng) {
        let selection = &mut decision.selection;
        let category = selection.category.as_ref();
        let mut candidates = roster.candidates(self, category);
        if let Some(work) = &selection.work {
            self.breaker.prefer_untried(&work.key, &mut candidates);
        }
        decision.choice = self.bandit.choose(&self.policy.bandit, &candidates, category, rng);
        if let Some(Choice { arm, forced, reason }) = &decision.choice {
            selection.arm = Some(arm.clone());
            selection.signals.extend(forced.then(|| "ts_convergence".into()));
            selection.reasons.push(format!("Arm: {arm}, {reason}."));
        }
    }

    fn grant(&mut self, id: &SessionId, ask: &SelectAsk, decision: Decision) -> Serial {
        let Decision { mut selection, keys, choice } = decision;
        let max_runtime = ask.lease.max_runtime.or(self.policy.sessions.max_runtime);
        selection.token = self.next_token();
        let serial = self.open_session(
            id,
            &ask.agent,
            LeaseAsk { max_runtime, ..ask.lease },
            selection.token,
        );
        for key in keys {
            self.grant_key(serial, key, selection.token, false);
        }
        self.gates.enter_queues(serial, &selection.queues);
        if let Some(choice) = &choice {
            self.bandit.start(choice);
        }
        if let Some(work) = &selection.work {
            self.meta.idle_since = None;
            self.histories.record(&ask.agent, &selection, self.policy.selection_for(&ask.agent));
            if let Some(lane) = work.source.lane() {
                self.lanes.record_start(lane, &self.policy, self.now.wall);
            }
        }
        let detail = selection.arm.as_ref().map(ArmId::to_string).unwrap_or_default();
        self.sessions.attach(serial, Box::new(selection));
        self.emit_about(serial, Kind::Selected, detail);
        serial
    }
}
