//! What each agent has been given lately, and how well each category has followed the others.

use std::collections::{BTreeMap, VecDeque};

use serde::{Deserialize, Serialize};

use super::{Before, Selection};
use crate::server::core::average::Average;
use crate::server::core::limits;
use crate::server::core::names::{Agent, Category, Grade, Token};
use crate::server::core::policy::SelectionPolicy;
use crate::server::core::rows::Table;

/// Fatigue ends once the rate is this far down its threshold, so that it does not flap.
const RESTED: f64 = 0.75;

/// The grades of each category in one context.
pub type Followers = BTreeMap<Category, Average>;

#[derive(Debug, Default)]
pub struct Histories {
    pub(in crate::server::core) agents: Table<Agent, History>,
    /// Keyed by the agent and then the categories that came before, none to two of them.
    pub(in crate::server::core) transitions: Table<String, Followers>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct History {
    /// The categories of its latest sessions, running ones too, oldest first.
    pub trail: VecDeque<Option<Category>>,
    selections: u64,
    /// The number of each category's latest selection.
    pub last_given: BTreeMap<Category, u64>,
    /// Which of the latest selections an override changed, by their number.
    overrides: VecDeque<u64>,
    pub fatigued: bool,
    last_token: Token,
}

impl History {
    pub fn recent_overrides(&self) -> usize {
        self.overrides.len()
    }
}

/// No name has a tab in it, so the joined key is unambiguous.
fn context(agent: &Agent, before: &[&Category]) -> String {
    before.iter().fold(agent.to_string(), |key, category| key + "\t" + category)
}

/// The contexts that `before` gives, the most specific first and the empty one last.
fn contexts(before: &Before) -> impl Iterator<Item = Vec<&Category>> {
    let [earlier, last] = before.each_ref().map(Option::as_ref);
    let two = earlier.zip(last).map(|(earlier, last)| vec![earlier, last]);
    two.into_iter().chain(last.map(|last| vec![last])).chain([Vec::new()])
}

impl Histories {
    pub(super) fn before_next(&self, agent: &Agent) -> Before {
        let back = |steps| self.agents.get(agent)?.trail.iter().nth_back(steps)?.clone();
        [back(1), back(0)]
    }

    /// How each category has done after `before`, two steps back, one step back and overall.
    pub(super) fn followers<'a>(
        &'a self,
        agent: &Agent,
        before: &Before,
    ) -> [Option<&'a Followers>; 3] {
        let mut found = [None; 3];
        for steps in contexts(before) {
            found[2 - steps.len()] = self.transitions.get(&context(agent, &steps));
        }
        found
    }

    pub(super) fn record(
        &mut self,
        agent: &Agent,
        selection: &Selection,
        policy: &SelectionPolicy,
    ) {
        if self.agents.len() >= limits::AGENTS && !self.agents.contains_key(agent) {
            self.forget_idlest();
        }
        let history = self.agents.or_default(agent);
        history.last_token = selection.token;
        history.trail.push_back(selection.category.clone());
        history.trail.drain(..history.trail.len().saturating_sub(policy.trail_length()));

        history.selections += 1;
        history.last_given.extend(selection.category.clone().map(|it| (it, history.selections)));
        if history.last_given.len() > limits::CATEGORIES {
            let oldest = history.last_given.values().min().copied();
            history.last_given.retain(|_, number| Some(*number) != oldest);
        }
        history.overrides.extend(selection.overridden.then_some(history.selections));
        history.overrides.retain(|number| history.selections - number < policy.fatigue_window);
        let rate = history.overrides.len() as f64 / policy.fatigue_window as f64;
        history.fatigued =
            rate > policy.fatigue_above * if history.fatigued { RESTED } else { 1.0 };
    }

    /// Learns the grade of a session of `category` that came after `before`.
    pub(in crate::server::core) fn learn(
        &mut self,
        agent: &Agent,
        before: &Before,
        category: Option<&Category>,
        grade: Grade,
        replaces: Option<Grade>,
    ) {
        let Some(category) = category else { return };
        for key in contexts(before).map(|steps| context(agent, &steps)) {
            if self.transitions.len() < limits::TRANSITIONS || self.transitions.contains_key(&key) {
                let followers = self.transitions.or_default(&key);
                if followers.len() < limits::CATEGORIES || followers.contains_key(category) {
                    followers.entry(category.clone()).or_default().learn(grade, replaces);
                }
            }
        }
    }

    fn forget_idlest(&mut self) {
        let idlest = self.agents.iter().min_by_key(|(_, history)| history.last_token);
        let Some(agent) = idlest.map(|(agent, _)| agent.clone()) else { return };
        self.agents.remove(&agent);
        let its_own = self.transitions.range(agent.to_string()..format!("{agent}\n"));
        for key in its_own.map(|(key, _)| key.clone()).collect::<Vec<_>>() {
            self.transitions.remove(&key);
        }
    }
}
