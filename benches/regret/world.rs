//! Simulated fleets whose true means are known.

use std::collections::VecDeque;

use rand::rngs::Xoshiro256PlusPlus;
use rand::seq::SliceRandom;
use rand::{RngExt, SeedableRng};
use rand_distr::StandardNormal;

use crate::players::Player;

pub type Random = Xoshiro256PlusPlus;

#[derive(Clone, Copy, PartialEq)]
pub enum Event {
    None,
    // Half way through:
    BestDrops(f64),
    /// The worst arm comes to lead by this much.
    Comeback(f64),
    /// An arm is added that leads by this much.
    Newcomer(f64),
    AllDrop(f64),
    /// The best arm is graded lower by this much, for a fortieth of the sessions.
    BadSpell(f64),
    /// The commonest category gets harder by this much.
    CategoryDrops(f64),
    // Throughout:
    /// Each arm slides to the mean of another.
    Drift,
    /// This many times, an arm gets a new mean.
    Upheavals(usize),
}

#[derive(Clone, Copy, PartialEq)]
pub enum Grades {
    /// Normal noise of this standard deviation, and this share of zeros.
    Noisy(f64, f64),
    ZeroOrOne,
}

#[derive(Clone, Copy)]
pub struct World {
    pub arms: usize,
    /// The worst and the best arm. The others lie between them, at random unless evenly spaced.
    pub means: (f64, f64),
    pub evenly_spaced: bool,
    pub categories: usize,
    /// From the hardest category to the easiest.
    pub category_range: f64,
    /// The standard deviation of an arm's mean from one category to another.
    pub specialisation: f64,
    pub grades: Grades,
    /// The share of sessions that get a grade.
    pub graded: f64,
    pub sessions: usize,
    pub in_flight: usize,
    pub event: Event,
}

pub const STEADY: World = World {
    arms: 12,
    means: (0.38, 0.62),
    evenly_spaced: false,
    categories: 6,
    category_range: 0.25,
    specialisation: 0.0,
    grades: Grades::Noisy(0.15, 0.04),
    graded: 1.0,
    sessions: 6000,
    in_flight: 43,
    event: Event::None,
};

impl World {
    /// The expected grade lost, over all sessions, against always taking the best arm for the
    /// category. A seed gives every player the same arms, work and noise.
    pub fn regret(&self, player: &mut dyn Player, seed: u64) -> f64 {
        let mut nature = Random::seed_from_u64(2 * seed);
        let mut luck = Random::seed_from_u64(2 * seed + 1);
        let mut truth = Truth::new(self, &mut nature);
        let mut in_flight = VecDeque::new();
        let mut running = vec![0; self.arms];
        let mut regret = 0.0;
        for session in 0..self.sessions {
            truth.advance(self, session, &mut nature);
            // Low-numbered categories are commoner.
            let category = (nature.random::<f64>().powf(1.5) * self.categories as f64) as usize;
            let arm = player.choose(&running[..truth.present], category, &mut luck);
            let mean = truth.mean(arm, category);
            let best = (0..truth.present).map(|arm| truth.mean(arm, category)).fold(0.0, f64::max);
            regret += best - mean;

            running[arm] += 1;
            in_flight.push_back((arm, category, self.grade(mean, &mut nature)));
            if in_flight.len() == self.in_flight {
                let (arm, category, grade) = in_flight.pop_front().expect("at least one");
                running[arm] -= 1;
                player.finish(arm, category, grade);
            }
        }
        regret
    }

    /// Its expectation is `mean`, but for the clipping to 0 and 1.
    fn grade(&self, mean: f64, nature: &mut Random) -> Option<f64> {
        let (chance, noise): (f64, f64) = (nature.random(), nature.sample(StandardNormal));
        let grade = match self.grades {
            Grades::ZeroOrOne => f64::from(chance < mean),
            Grades::Noisy(_, zeros) if chance < zeros => 0.0,
            Grades::Noisy(sd, zeros) => (mean / (1.0 - zeros) + sd * noise).clamp(0.0, 1.0),
        };
        (nature.random::<f64>() < self.graded).then_some(grade)
    }
}

struct Truth {
    /// Arms past this many have not been added yet.
    present: usize,
    qualities: Vec<f64>,
    at_first: Vec<f64>,
    slopes: Vec<f64>,
    effects: Vec<f64>,
    knacks: Vec<Vec<f64>>,
}

impl Truth {
    fn new(world: &World, nature: &mut Random) -> Self {
        let (worst, best) = world.means;
        let last = world.arms - 1;
        let place = |arm| match world.evenly_spaced || arm == 0 || arm == last {
            true => arm as f64 / last as f64,
            false => nature.random(),
        };
        let mut qualities: Vec<_> =
            (0..=last).map(place).map(|p| worst + p * (best - worst)).collect();
        qualities.shuffle(nature);
        let mut ends = qualities.clone();
        ends.shuffle(nature);
        let slope = |(end, start): (&f64, &f64)| (end - start) / world.sessions as f64;
        let slopes = ends.iter().zip(&qualities).map(slope).collect();

        let step = world.category_range / (world.categories - 1).max(1) as f64;
        let effect = |category| category as f64 * step - world.category_range / 2.0;
        let mut effects: Vec<_> = (0..world.categories).map(effect).collect();
        effects.shuffle(nature);
        let mut knack = |_| world.specialisation * nature.sample::<f64, _>(StandardNormal);
        let knacks = (0..world.arms).map(|_| effects.iter().map(&mut knack).collect()).collect();

        let present = world.arms - usize::from(matches!(world.event, Event::Newcomer(_)));
        Self { present, at_first: qualities.clone(), qualities, slopes, effects, knacks }
    }

    fn mean(&self, arm: usize, category: usize) -> f64 {
        (self.qualities[arm] + self.effects[category] + self.knacks[arm][category])
            .clamp(0.02, 0.95)
    }

    fn advance(&mut self, world: &World, session: usize, nature: &mut Random) {
        match world.event {
            Event::Drift => self.qualities.iter_mut().zip(&self.slopes).for_each(|(q, s)| *q += s),
            Event::Upheavals(times)
                if (session + 1).is_multiple_of(world.sessions / (times + 1)) =>
            {
                let arm = nature.random_range(0..world.arms);
                self.qualities[arm] = nature.random_range(world.means.0..=world.means.1 + 0.1);
            }
            Event::BadSpell(_) if session == world.sessions / 2 + world.sessions / 40 => {
                self.qualities.clone_from(&self.at_first);
            }
            event if session == world.sessions / 2 => self.undergo(event),
            _ => {}
        }
    }

    fn undergo(&mut self, event: Event) {
        let qualities = &mut self.qualities;
        let mut ranked: Vec<_> = (0..self.present).collect();
        ranked.sort_by(|&a, &b| qualities[a].total_cmp(&qualities[b]));
        let (worst, best) = (ranked[0], ranked[self.present - 1]);
        match event {
            Event::BestDrops(by) | Event::BadSpell(by) => qualities[best] -= by,
            Event::Comeback(lead) => qualities[worst] = qualities[best] + lead,
            Event::Newcomer(lead) => {
                qualities[self.present] = qualities[best] + lead;
                self.present += 1;
            }
            Event::AllDrop(by) => qualities.iter_mut().for_each(|quality| *quality -= by),
            Event::CategoryDrops(by) => self.effects[0] -= by,
            Event::None | Event::Drift | Event::Upheavals(_) => {}
        }
    }
}
