//! The diversity signals, and the one override that they may make.

use std::collections::{BTreeMap, VecDeque};

use super::history::{Followers, History};
use super::offers::Offer;
use crate::server::core::Fleet;
use crate::server::core::average::Average;
use crate::server::core::names::{Agent, Category};
use crate::server::core::policy::SelectionPolicy;

/// An agent's recent work, as the diversity rules see it.
pub struct Variety<'a> {
    pub policy: &'a SelectionPolicy,
    pub trail: &'a VecDeque<Option<Category>>,
    /// The category of its latest sessions and how many they are, if that raises the alert.
    pub streak: Option<(&'a Category, usize)>,
    /// How often each category is in the monotony window.
    counts: BTreeMap<&'a Category, usize>,
    pub self_reviewed: bool,
    pub fatigued: bool,
    history: Option<&'a History>,
    /// Two steps back, one step back and overall.
    followers: [Option<&'a Followers>; 3],
    lane_categories: Vec<&'a Category>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Override {
    Monotony,
    Sequence,
}

pub struct Pick<'o, 'a> {
    pub offer: &'o Offer<'a>,
    pub changed_by: Option<Override>,
    /// It is of a dominant category, because nothing else is eligible.
    pub is_fallback: bool,
}

impl Fleet {
    pub(super) fn variety<'a>(&'a self, agent: &Agent) -> Variety<'a> {
        static NO_TRAIL: VecDeque<Option<Category>> = VecDeque::new();
        let (policy, history) =
            (self.policy.selection_for(agent), self.histories.agents.get(agent));
        let trail = history.map_or(&NO_TRAIL, |history| &history.trail);
        let latest = |sessions| trail.iter().rev().take(sessions).flatten();

        let streak = trail.back().and_then(Option::as_ref).map(|last| {
            (
                last,
                trail.iter().rev().take_while(|category| category.as_ref() == Some(last)).count(),
            )
        });
        let mut counts = BTreeMap::new();
        latest(policy.monotony_window)
            .for_each(|category| *counts.entry(category).or_default() += 1);
        let lanes = self.lanes().filter(|lane| self.policy.offers_lane(agent, lane.name));
        Variety {
            policy,
            trail,
            streak: streak.filter(|(_, length)| *length >= policy.streak),
            counts,
            self_reviewed: latest(policy.self_review_within)
                .any(|c| *c == policy.self_review_category),
            fatigued: history.is_some_and(|history| history.fatigued),
            history,
            followers: self.histories.followers(agent, &self.histories.before_next(agent)),
            lane_categories: lanes.map(|lane| lane.category()).collect(),
        }
    }
}

impl<'a> Variety<'a> {
    pub fn count(&self, category: &Category) -> usize {
        self.counts.get(category).copied().unwrap_or(0)
    }

    /// What this agent's sessions of a category have been worth.
    pub fn value(&self, category: &Category) -> f64 {
        self.followers[2]
            .and_then(|overall| overall.get(category))
            .copied()
            .unwrap_or_default()
            .value()
    }

    /// The categories that hold too much of the window, with how much.
    pub fn dominant(&self) -> impl Iterator<Item = (&'a Category, usize)> {
        let counts = self.counts.iter().map(|(category, count)| (*category, *count));
        counts.filter(|(_, count)| *count > self.policy.monotony_above)
    }

    pub fn is_monotonous(&self) -> bool {
        !self.self_reviewed && self.dominant().next().is_some()
    }

    fn is_forbidden(&self, offer: &Offer) -> bool {
        let is_dominant = |category| self.count(category) > self.policy.monotony_above;
        offer.tier > 1 && self.is_monotonous() && offer.category.is_some_and(is_dominant)
    }

    /// The categories that have had no session in the window, each with whether it has work.
    pub fn neglected<'o>(&'o self, offers: &'o [Offer]) -> BTreeMap<&'o Category, bool> {
        let known = self.followers[2]
            .into_iter()
            .flat_map(BTreeMap::keys)
            .chain(self.lane_categories.clone());
        let offered = offers.iter().filter_map(|offer| offer.category);
        (known.map(|category| (category, false)).chain(offered.map(|category| (category, true))))
            .filter(|(category, _)| self.count(category) == 0)
            .collect()
    }

    /// How a category has done when it came next, from the longest context with enough cases.
    fn predicted(&self, category: &Category) -> Option<Average> {
        (self.followers[..2].iter().flatten())
            .filter_map(|followers| followers.get(category).copied())
            .find(|grades| grades.count >= self.policy.sequence_cases)
    }

    /// The category that is predicted to do best next.
    pub fn prediction(&self) -> Option<(&'a Category, Average)> {
        (self.followers[1].into_iter().flat_map(BTreeMap::keys))
            .filter_map(|category| Some((category, self.predicted(category)?)))
            .max_by(|(_, a), (_, b)| a.mean.total_cmp(&b.mean))
    }

    /// Takes the best offer, unless the monotony guard or the sequence says otherwise.
    pub fn pick<'o, 'f>(&self, offers: &'o [Offer<'f>], may_override: bool) -> Pick<'o, 'f> {
        let best = &offers[0];
        let kept = Pick { offer: best, changed_by: None, is_fallback: false };
        if !may_override || !self.policy.overrides {
            return kept;
        }
        let others = offers.iter().filter(|offer| !offer.goes_last && !self.is_forbidden(offer));
        let changed = |by| move |offer| Pick { offer, changed_by: Some(by), is_fallback: false };
        if self.is_forbidden(best) {
            let way_out = self.most_neglected(others.clone()).or_else(|| others.clone().next());
            return way_out.map_or(Pick { is_fallback: true, ..kept }, changed(Override::Monotony));
        }
        self.better_in_sequence(best, others).map_or(kept, changed(Override::Sequence))
    }

    /// The best offer of the category that has gone longest without a session, so that each gets
    /// its turn however deep the backlog is.
    fn most_neglected<'o, 'f>(
        &self,
        offers: impl Iterator<Item = &'o Offer<'f>>,
    ) -> Option<&'o Offer<'f>> {
        let neglected = offers.filter(|offer| offer.serves().is_some_and(|it| self.count(it) == 0));
        neglected.min_by_key(|offer| offer.serves().and_then(|it| self.history?.last_given.get(it)))
    }

    /// Work that history says will go clearly better than one more Tier 2 task of the streak.
    fn better_in_sequence<'o, 'f>(
        &self,
        best: &Offer,
        others: impl Iterator<Item = &'o Offer<'f>>,
    ) -> Option<&'o Offer<'f>> {
        let (streak, _) = self.streak.filter(|(streak, _)| best.category == Some(streak))?;
        if best.tier != 2 || self.fatigued {
            return None;
        }
        let staying =
            self.predicted(streak).map_or_else(|| self.value(streak), |grades| grades.mean);
        others
            .filter_map(|offer| Some((offer, self.predicted(offer.category?)?.mean)))
            .filter(|(offer, grade)| {
                offer.category != Some(streak) && *grade >= staying + self.policy.sequence_margin
            })
            // Of equals `min_by` keeps the first, which is the category's best offer.
            .min_by(|(_, a), (_, b)| b.total_cmp(a))
            .map(|(offer, _)| offer)
    }

    pub fn signals(&self, pick: &Pick) -> impl Iterator<Item = &'static str> {
        let signals = [
            (self.streak.is_some(), "diversity_alert"),
            (self.is_monotonous(), "category_monotony"),
            (pick.is_fallback, "monotony_fallback"),
            (pick.changed_by == Some(Override::Sequence), "sequence_override"),
            (self.fatigued, "override_fatigue"),
        ];
        signals.into_iter().filter(|(fires, _)| *fires).map(|(_, signal)| signal)
    }
}
