//! Tasks kept in order of selection, so that Select looks at shelves and never at every task.
//!
//! This is only a cache of eligibility and score. A task is placed again when anything that it
//! depends on changes, or when a time that it was waiting for comes.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, HashMap};

use jiff::Timestamp;

use super::{Asker, Entry, Shelf, State};
use crate::server::core::Fleet;
use crate::server::core::names::{Key, TaskId};
use crate::server::core::obstacle::{Ending, Obstacle};

/// A task's order on its shelf: the best is the least.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Rank {
    pub score: Reverse<u32>,
    pub created: Timestamp,
    pub key: Key,
}

/// What tasks that are not ready have in common.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Pile {
    tier: u8,
    label: &'static str,
    finished: bool,
    may_open_any_moment: bool,
}

#[derive(Debug, Clone, PartialEq)]
enum Spot {
    Ready(Shelf, Rank),
    NotReady(Pile, Ending),
    Archived,
}

#[derive(Debug, Clone, PartialEq)]
struct Place {
    spot: Spot,
    state: Option<State>,
    recheck_at: Option<Timestamp>,
}

#[derive(Debug, Default)]
pub(super) struct Queue {
    places: HashMap<TaskId, Place>,
    shelves: BTreeMap<Shelf, BTreeSet<Rank>>,
    piles: BTreeMap<Pile, u32>,
    openings: BTreeSet<(Timestamp, TaskId)>,
    rechecks: BTreeSet<(Timestamp, TaskId)>,
}

impl Queue {
    fn insert(&mut self, id: &TaskId, place: Place) {
        match &place.spot {
            Spot::Ready(shelf, rank) => {
                self.shelves.entry(shelf.clone()).or_default().insert(rank.clone());
            }
            Spot::NotReady(pile, ending) => {
                *self.piles.entry(*pile).or_default() += 1;
                self.openings.extend(ending.time().map(|at| (at, id.clone())));
            }
            Spot::Archived => {}
        }
        self.rechecks.extend(place.recheck_at.map(|at| (at, id.clone())));
        self.places.insert(id.clone(), place);
    }

    fn remove(&mut self, id: &TaskId) -> Option<Place> {
        let place = self.places.remove(id)?;
        match &place.spot {
            Spot::Ready(shelf, rank) => {
                let ranks = self.shelves.get_mut(shelf).expect("it was shelved");
                ranks.remove(rank);
                if ranks.is_empty() {
                    self.shelves.remove(shelf);
                }
            }
            Spot::NotReady(pile, ending) => {
                *self.piles.get_mut(pile).expect("it was counted") -= 1;
                ending.time().map(|at| self.openings.remove(&(at, id.clone())));
            }
            Spot::Archived => {}
        }
        place.recheck_at.map(|at| self.rechecks.remove(&(at, id.clone())));
        Some(place)
    }
}

/// How much work is ready, and how much is passed over for each reason.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Tally {
    /// For each tier.
    pub ready: BTreeMap<u8, u32>,
    /// For each tier and label.
    pub skipped: BTreeMap<(u8, &'static str), u32>,
    /// For each label. Finished tasks are not work, so they are not among the skipped.
    pub finished: BTreeMap<&'static str, u32>,
    /// The earliest time at which some of the skipped work is known to come free.
    pub next_opening: Option<Timestamp>,
    pub may_open_any_moment: bool,
}

impl Tally {
    pub(in crate::server::core) fn skip(&mut self, tier: u8, obstacle: &Obstacle, count: u32) {
        *self.skipped.entry((tier, obstacle.label())).or_default() += count;
        match obstacle.ending() {
            Ending::At(at) => self.next_opening = self.next_opening.into_iter().chain([at]).min(),
            Ending::AnyMoment => self.may_open_any_moment = true,
            Ending::Never => {}
        }
    }

    pub fn skipped_by_label(&self) -> BTreeMap<&'static str, u32> {
        let mut counts = BTreeMap::new();
        self.skipped.iter().for_each(|((_, label), n)| *counts.entry(*label).or_default() += n);
        counts
    }
}

impl Fleet {
    /// Counts all tasks as they stand for `asker`.
    pub fn tally_tasks(&self, asker: &Asker) -> Tally {
        self.open_shelves(asker, |_| None).1
    }

    /// The shelves that `asker` can take from and that `also` has nothing against, with the
    /// count of all tasks.
    pub(in crate::server::core) fn open_shelves(
        &self,
        asker: &Asker,
        also: impl Fn(&Shelf) -> Option<Obstacle>,
    ) -> (Vec<(&Shelf, &BTreeSet<Rank>)>, Tally) {
        let queue = &self.tasks.queue;
        let next_opening = queue.openings.first().map(|(at, _)| *at);
        let mut tally = Tally { next_opening, ..Tally::default() };
        for (pile, &count) in queue.piles.iter().filter(|(_, count)| **count > 0) {
            if pile.finished {
                *tally.finished.entry(pile.label).or_default() += count;
            } else {
                *tally.skipped.entry((pile.tier, pile.label)).or_default() += count;
                tally.may_open_any_moment |= pile.may_open_any_moment;
            }
        }
        let mut open = Vec::new();
        for (shelf, ranks) in &queue.shelves {
            let count = ranks.len() as u32;
            match self.shelf_obstacles(shelf, asker).next().or_else(|| also(shelf)) {
                Some(obstacle) => tally.skip(shelf.tier, &obstacle, count),
                None => {
                    *tally.ready.entry(shelf.tier).or_default() += count;
                    open.push((shelf, ranks));
                }
            }
        }
        (open, tally)
    }

    /// Places again every task for which something has changed or come due.
    pub(in crate::server::core) fn refresh_tasks(&mut self) {
        let due = self.tasks.queue.rechecks.iter().take_while(|(at, _)| *at <= self.now.wall);
        self.tasks.stale.extend(due.map(|(_, id)| id.clone()));

        while let Some(id) = self.tasks.stale.pop_first() {
            self.update_gate_record(&id);
            let place = self.tasks.files.get(&id).map(|file| match file {
                Ok(entry) => self.place_of(entry),
                Err(broken) => {
                    let obstacle = Obstacle::Unreadable { cause: broken.to_string() };
                    Place { spot: pile_for(2, &[obstacle], false), state: None, recheck_at: None }
                }
            });
            let old = self.tasks.queue.remove(&id);
            if let Some(place) = place {
                if old.is_some_and(|old| old.state != place.state) {
                    self.tasks.recheck_neighbours(&id);
                }
                self.tasks.queue.insert(&id, place);
            }
        }
    }

    fn place_of(&self, entry: &Entry) -> Place {
        let (task, state) = (&entry.task, self.task_state(entry));
        let obstacles = self.own_obstacles(entry);
        let mut rises_at = None;
        let spot = if task.archived {
            Spot::Archived
        } else if obstacles.is_empty() {
            let score = self.task_score(entry);
            rises_at = score.rises_at;
            let created = task.created.unwrap_or(Timestamp::MAX);
            let rank = Rank { score: Reverse(score.total()), created, key: entry.key.clone() };
            Spot::Ready(self.shelf_of(entry), rank)
        } else {
            pile_for(self.task_tier(entry), &obstacles, state.is_finished())
        };
        let gate = (entry.clauses.iter().filter(|clause| !clause.is_momentary()))
            .map(|clause| self.judge_for(entry, clause).changes_at);
        let times = gate.chain([rises_at, self.recurs_at(entry)]).flatten();
        Place { spot, state: Some(state), recheck_at: times.filter(|at| *at > self.now.wall).min() }
    }
}

fn pile_for(tier: u8, obstacles: &[Obstacle], finished: bool) -> Spot {
    let ending = Ending::of_all(obstacles);
    let pile = Pile {
        tier,
        label: obstacles[0].label(),
        finished: finished && ending == Ending::Never,
        may_open_any_moment: ending == Ending::AnyMoment,
    };
    Spot::NotReady(pile, ending)
}
