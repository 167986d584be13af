//! The made-up fleet. It keeps books of its own, to check the selector against.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use fleetcoord::server::core::gates::{Fact, Observation, Probe};
use fleetcoord::server::core::sessions::Report;
use fleetcoord::server::core::tasks::{Asker, FileChange, Idea, Phase, Priority, State};
use rand::rngs::Xoshiro256PlusPlus;
use rand::seq::{IndexedRandom, index};
use rand::{RngExt, SeedableRng};
use rand_distr::{Distribution, Normal};

use crate::tally::Tally;
use crate::world::*;

const HOUR: u32 = 60;
const DAY: u32 = 24 * HOUR;
const SESSIONS_A_DAY: u32 = 250;
const LARGEST_BURST: u32 = 43;
const TOPICS: usize = 40;
/// The built-in research lane's cooldown.
const TOPIC_COOLDOWN: u32 = 6 * HOUR;

/// Each category of task, with its share of arrivals and its mean grade.
const TASKS: [(&str, f64, f64); 6] = [
    ("infrastructure", 0.34, 0.56),
    ("code", 0.32, 0.62),
    ("triage", 0.14, 0.52),
    ("cleanup", 0.12, 0.54),
    ("content", 0.06, 0.58),
    ("social", 0.02, 0.55),
];
const LANE_GRADE: f64 = 0.57;

#[derive(Clone, Copy)]
pub struct Conditions {
    pub tasks_a_day: f64,
    /// How much worse a session goes when the three before it were of its category.
    pub streak_cost: f64,
}

enum Happening {
    Burst(u32),
    Ends(Box<Grant>, f64),
    Unblocked(Box<Draft>),
}

struct Month<'a> {
    world: World,
    conditions: Conditions,
    tally: &'a mut Tally,
    /// Arrivals draw from a stream of their own, so that every selector meets the same ones.
    arrivals: Xoshiro256PlusPlus,
    luck: Xoshiro256PlusPlus,
    minute: u32,
    agenda: BTreeMap<u32, Vec<Happening>>,
    drafts: BTreeMap<String, Draft>,
    /// The tasks that nothing holds, each with the minute at which its rest ends.
    ready: BTreeMap<String, u32>,
    researched_at: BTreeMap<String, u32>,
    trail: Vec<String>,
    supplied_this_week: BTreeSet<String>,
    worked_this_week: BTreeSet<String>,
}

pub fn run(config: &str, conditions: Conditions, seed: u64, tally: &mut Tally) {
    let mut month = Month {
        world: World::seeded(config, seed),
        conditions,
        tally,
        arrivals: SeedableRng::seed_from_u64(seed),
        luck: SeedableRng::seed_from_u64(!seed),
        minute: 0,
        agenda: BTreeMap::new(),
        drafts: BTreeMap::new(),
        ready: BTreeMap::new(),
        researched_at: BTreeMap::new(),
        trail: Vec::new(),
        supplied_this_week: BTreeSet::new(),
        worked_this_week: BTreeSet::new(),
    };
    (0..30 * DAY).for_each(|minute| month.live(minute));
}

impl Month<'_> {
    fn live(&mut self, minute: u32) {
        self.minute = minute;
        if minute.is_multiple_of(DAY) {
            self.plan_day();
        }
        let arrives = self.arrivals.random_bool(self.conditions.tasks_a_day / f64::from(DAY));
        if arrives || minute.is_multiple_of(HOUR) || self.agenda.contains_key(&minute) {
            let elapsed = Duration::from_mins(minute.into()) - self.world.now.monotonic;
            self.world.advance(elapsed);
        }
        if arrives {
            self.task_arrives();
        }
        if minute.is_multiple_of(HOUR) {
            self.poll_github();
        }
        for happening in self.agenda.remove(&minute).unwrap_or_default() {
            match happening {
                Happening::Burst(size) => (0..size).for_each(|_| self.session_starts()),
                Happening::Ends(grant, value) => self.session_ends(&grant, value),
                Happening::Unblocked(draft) => self.file_ready(*draft),
            }
        }
        if (minute + 1).is_multiple_of(7 * DAY) {
            let starved = self.supplied_this_week.difference(&self.worked_this_week);
            self.tally.starved_weeks += starved.count() as u32;
            (self.supplied_this_week, self.worked_this_week) = Default::default();
        }
    }

    fn later(&mut self, minutes: u32, happening: Happening) {
        self.agenda.entry(self.minute + minutes).or_default().push(happening);
    }

    /// Most timers fire alone or in small groups, and now and then a great many together.
    fn plan_day(&mut self) {
        let mut left = SESSIONS_A_DAY;
        while left > 0 {
            let most = if self.arrivals.random_bool(0.05) { LARGEST_BURST } else { 5 };
            let size = self.arrivals.random_range(1..=most).min(left);
            let start = self.arrivals.random_range(0..DAY);
            self.later(start, Happening::Burst(size));
            left -= size;
        }
        for n in 0..3 {
            let (id, score) =
                (format!("idea-{}-{n}", self.minute), self.arrivals.random_range(50..1000));
            let (path, title, body) = (id.clone(), id.clone(), String::new());
            let idea = Idea { id: parse(&id), path, title, score, phase: Phase::Research, body };
            self.world.change(&id, FileChange::Idea(idea));
        }
        self.world.commit();
    }

    /// A quarter of the tasks wait for a person first, for up to five days.
    fn task_arrives(&mut self) {
        let (category, ..) =
            TASKS.choose_weighted(&mut self.arrivals, |(_, share, _)| *share).unwrap();
        let priorities =
            [Priority::None, Priority::Low, Priority::Medium, Priority::Medium, Priority::High];
        let draft = (task(&format!("t{}", self.minute)).category(category))
            .priority(*priorities.choose(&mut self.arrivals).unwrap())
            .with(|task| task.created = Some(self.world.now.wall));
        if self.arrivals.random_bool(0.25) {
            self.world.write(draft.clone().waiting_for("a review"));
            let wait = self.arrivals.random_range(HOUR..5 * DAY);
            self.later(wait, Happening::Unblocked(Box::new(draft)));
        } else {
            self.file_ready(draft);
        }
    }

    fn file_ready(&mut self, draft: Draft) {
        let key = format!("task:{}", draft.0.id);
        self.supplied_this_week.extend(draft.0.category.as_deref().map(String::from));
        self.world.write(draft.clone());
        self.ready.insert(key.clone(), self.minute);
        self.drafts.insert(key, draft);
    }

    fn poll_github(&mut self) {
        let open = vec!["bot".to_owned(); self.arrivals.random_range(2..9)];
        let observation =
            Observation { fact: Fact::OpenPulls(open), asked_at: self.world.now.wall };
        self.world
            .run(|fleet| fleet.observe(vec![(Probe::OpenPulls(parse("acme/app")), observation)]));
        // A lane that only lacks a refill has supply too, or never refilling it would look fine.
        let anyone = Asker::default();
        let stocked = self.world.fleet.lanes().filter(|lane| {
            let lack = lane.stock(&anyone).err();
            lack.is_none() || lane.refill(lack.as_ref(), &anyone).is_ok()
        });
        self.supplied_this_week.extend(stocked.map(|lane| lane.category().to_string()));
    }

    fn session_starts(&mut self) {
        let Ok(grant) = self.world.try_select(&bob()) else {
            self.tally.idle += 1;
            self.tally.idle_with_work +=
                u32::from(self.ready.values().any(|from| *from <= self.minute));
            return;
        };
        self.ready.remove(grant.key());
        self.tally.grants += 1;
        self.tally.overrides += u32::from(grant.selection.overridden);
        let category = grant.category().to_owned();
        if !category.is_empty() {
            *self.tally.categories.entry(category.clone()).or_default() += 1;
            self.worked_this_week.insert(category.clone());
        }

        let usual = TASKS
            .iter()
            .find(|(name, ..)| *name == category)
            .map_or(LANE_GRADE, |(.., mean)| *mean);
        let in_streak =
            self.trail.ends_with(&[category.clone(), category.clone(), category.clone()]);
        let mut mean = usual - if in_streak { self.conditions.streak_cost } else { 0.0 };
        if let Some(last) = self.researched_at.get(grant.key()) {
            let since = self.minute - last;
            self.tally.cooling_topics_granted += u32::from(since < TOPIC_COOLDOWN);
            // A topic's value falls when it is repeated, and comes back over two days.
            mean -= 0.3 * (1.0 - f64::from(since) / f64::from(2 * DAY)).max(0.0);
        }
        self.trail.push(category);
        let value = Normal::new(mean, 0.18).unwrap().sample(&mut self.luck).clamp(0.0, 1.0);
        let minutes = self.luck.random_range(10..50);
        self.later(minutes, Happening::Ends(Box::new(grant), value));
    }

    /// Three sessions in ten leave their task unfinished, with a note in its file.
    fn session_ends(&mut self, grant: &Grant, value: f64) {
        let mut report = graded(value);
        if let Some(draft) = self.drafts.get(grant.key()).cloned() {
            if self.luck.random_bool(0.3) {
                self.world.write(draft.state(State::Active));
                self.ready.insert(grant.key().into(), self.minute + 15);
                report = Report { done: None, ..report };
            }
        } else if grant.key() == "refill:research" {
            let topics: Vec<String> = index::sample(&mut self.luck, TOPICS, 5)
                .iter()
                .map(|n| format!("topic-{n}"))
                .collect();
            self.world.run(|fleet| fleet.set_supply("research", &topics)).unwrap();
        } else if grant.key().starts_with("research:") {
            self.researched_at.insert(grant.key().into(), self.minute);
        }
        self.world.report(&grant.id, report);
        self.tally.grades += 1;
        self.tally.grade_sum += value;
    }
}
