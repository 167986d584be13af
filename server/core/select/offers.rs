//! The best eligible work of every kind, in the order of the cascade.

use std::cmp::Reverse;
use std::fmt;

use jiff::Timestamp;

use super::diversity::Variety;
use super::{Decision, Rival, Selection, Source, Work};
use crate::server::core::Fleet;
use crate::server::core::arms::Roster;
use crate::server::core::gates::Condition;
use crate::server::core::lanes::{Item, ItemKind, Lane};
use crate::server::core::names::{Category, Key};
use crate::server::core::obstacle::Obstacle;
use crate::server::core::tasks::{Asker, Entry, Tally};
use crate::server::core::time::between;

/// How many alternatives a decision records.
pub const RUNNERS_UP: usize = 3;

pub struct Offer<'a> {
    pub key: Key,
    pub tier: u8,
    pub score: u32,
    pub category: Option<&'a Category>,
    /// It keeps crashing, so everything else comes first.
    pub goes_last: bool,
    /// Of two equal offers, the one that has waited longer wins.
    waiting_since: Timestamp,
    origin: Origin<'a>,
}

enum Origin<'a> {
    Task,
    Lane(Lane<'a>, ItemKind<'a>),
}

pub struct Offers<'a> {
    /// Best first. Every category with eligible work has at least its best here.
    pub ranked: Vec<Offer<'a>>,
    pub tally: Tally,
    /// Why lanes with a supply were passed over, as signals and in words.
    pub signals: Vec<String>,
    pub passed_over: Vec<(Lane<'a>, Obstacle)>,
}

impl Offer<'_> {
    pub fn rival(&self) -> Rival {
        let Self { tier, score, .. } = *self;
        Rival { key: self.key.clone(), tier, score, category: self.category.cloned() }
    }

    /// The category that it is, or that it makes possible by refilling a lane.
    pub fn serves(&self) -> Option<&Category> {
        match self.origin {
            Origin::Task => self.category,
            Origin::Lane(lane, _) => Some(lane.category()),
        }
    }

    fn order(&self) -> impl Ord {
        (self.goes_last, self.tier, Reverse(self.score), self.waiting_since, &self.key)
    }
}

impl fmt::Display for Offer<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.category {
            Some(category) => write!(f, "{} ({category}, score {})", self.key, self.score),
            None => write!(f, "{} (score {})", self.key, self.score),
        }
    }
}

impl Fleet {
    pub(super) fn offers(&self, asker: &Asker, roster: &Roster, variety: &Variety) -> Offers<'_> {
        let (mut shelves, tally) =
            self.open_shelves(asker, |shelf| roster.obstacle_in(shelf.category.as_ref()));
        let mut offers =
            Offers { ranked: Vec::new(), tally, signals: Vec::new(), passed_over: Vec::new() };
        shelves
            .sort_unstable_by_key(|&(shelf, ranks)| (shelf.goes_last, shelf.tier, ranks.first()));
        for (better_shelves, (shelf, ranks)) in shelves.into_iter().enumerate() {
            // Past a shelf's best, only what could be a runner-up matters.
            let depth = 1 + RUNNERS_UP.saturating_sub(better_shelves);
            offers.ranked.extend(ranks.iter().take(depth).map(|rank| Offer {
                key: rank.key.clone(),
                tier: shelf.tier,
                score: rank.score.0,
                category: shelf.category.as_ref(),
                goes_last: shelf.goes_last,
                waiting_since: rank.created,
                origin: Origin::Task,
            }));
        }

        for lane in self.lanes() {
            let item = match lane.stock(asker) {
                Ok(mut items) => Ok(items.next().expect("a stock is never empty")),
                Err(obstacle) => {
                    if let Some(signal) = lane.signal(&obstacle) {
                        offers.signals.push(signal);
                        offers.passed_over.push((lane, obstacle.clone()));
                    }
                    lane.refill(Some(&obstacle), asker).map_err(|_| obstacle)
                }
            };
            let offer = item.map(|item| self.lane_offer(lane, item, variety));
            match offer.and_then(|offer| roster.obstacle_in(offer.category).map_or(Ok(offer), Err))
            {
                Ok(offer) => {
                    *offers.tally.ready.entry(3).or_default() += 1;
                    offers.ranked.push(offer);
                }
                Err(obstacle) => offers.tally.skip(3, &obstacle, 1),
            }
        }
        offers.ranked.sort_unstable_by(|a, b| a.order().cmp(&b.order()));
        offers
    }

    /// A lane's own score, moved by what its category has been worth, by how much of the recent
    /// work was of that category, and by how long the lane has gone without a session.
    fn lane_offer<'a>(&'a self, lane: Lane<'a>, item: Item<'a>, variety: &Variety) -> Offer<'a> {
        let is_refill = matches!(item.kind, ItemKind::Refill);
        let waiting_since = lane.last_start().unwrap_or(Timestamp::MIN);
        let value = 50.0 * (variety.value(lane.category()) - 0.6);
        let crowding = 3.0 * variety.count(lane.category()).min(8) as f64;
        let neglect = (between(waiting_since, self.now.wall).as_secs_f64() / 7200.0).min(20.0);
        let preparation = if is_refill { 12.0 } else { 0.0 };
        let score = f64::from(lane.policy.score) + value - crowding + neglect - preparation;
        Offer {
            tier: 3,
            score: score.round().clamp(0.0, 100.0) as u32,
            category: (!is_refill).then(|| lane.category()),
            goes_last: self.breaker.goes_last(&item.key),
            key: item.key,
            waiting_since,
            origin: Origin::Lane(lane, item.kind),
        }
    }

    /// The offer for a task that an operator named.
    pub(super) fn offer_of<'a>(&self, entry: &'a Entry) -> Offer<'a> {
        Offer {
            key: entry.key.clone(),
            tier: self.task_tier(entry),
            score: self.task_score(entry).total(),
            category: entry.category.as_ref(),
            goes_last: false,
            waiting_since: self.now.wall,
            origin: Origin::Task,
        }
    }

    /// Turns an offer into a decision that has no arm and no explanation yet.
    pub(super) fn take(&self, offer: &Offer) -> Decision {
        let (title, source, keys, queues) = match offer.origin {
            Origin::Task => {
                let entry = self.tasks.get(&offer.key).expect("only readable tasks are offered");
                (
                    entry.task.title.clone(),
                    Source::Task { id: entry.task.id.clone(), fingerprint: entry.task.fingerprint },
                    entry.keys().cloned().collect(),
                    entry.conditions().flat_map(Condition::queues).cloned().collect(),
                )
            }
            Origin::Lane(lane, kind) => {
                let (title, source) = lane_work(lane, &offer.key, kind);
                let queues = lane.queues().filter(|_| source.lane().is_some()).cloned().collect();
                (title, source, vec![offer.key.clone()], queues)
            }
        };
        let work =
            Work { key: offer.key.clone(), tier: offer.tier, title, score: offer.score, source };
        let category = offer.category.cloned();
        let selection = Selection { work: Some(work), category, queues, ..Selection::default() };
        Decision { selection, keys, choice: None }
    }
}

fn lane_work(lane: Lane, key: &Key, kind: ItemKind) -> (String, Source) {
    let (name, title) = (lane.name.clone(), lane.policy.title.as_deref().unwrap_or(lane.name));
    match kind {
        ItemKind::Slot => (title.into(), Source::Lane(name)),
        ItemKind::Suggestion => {
            (format!("{title}: {}", key.of_kind(&name).unwrap_or(key)), Source::Lane(name))
        }
        ItemKind::Idea(idea, phase) => (
            format!("{} ({})", idea.title, phase.artifact()),
            Source::Idea { lane: name, id: idea.id.clone(), phase },
        ),
        ItemKind::Refill => (format!("Refill the {name} lane"), Source::Refill(name)),
    }
}
