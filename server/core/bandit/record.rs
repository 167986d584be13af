//! One arm's grades, summed up by category, and what they say of its quality.

use serde::{Deserialize, Serialize};

use super::change::{Change, Suspicions, after_change, chance_of_change};
use super::fleet::{Column, Fleet};
use super::normal::{Mean, Normal, square};
use super::policy::BanditPolicy;

/// How many grades the noise is measured over.
const NOISE_WINDOW: f32 = 500.0;
/// How many of the fleet's grades an arm's share is measured over.
const SHARE_WINDOW: f32 = 100.0;
/// An arm should have this many grades among the fleet's last `RECENT`.
pub const ENOUGH_RECENT: usize = 5;
const RECENT: u64 = 4000;
/// The smallest confirmed drop that is a regression.
const REGRESSION: f32 = 0.1;
/// Of grades that weigh less than this together, rounding leaves no mean to recover.
const FORGOTTEN: f32 = 0.01;

/// How many grades there ever were, and the mean of those that are remembered.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub struct Cell(pub u64, pub Mean);

/// A confirmed drop in the arm's average grade.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Regression {
    pub from: f32,
    pub to: f32,
    /// The number of the grade that confirmed it.
    pub at: u64,
    /// How many grades the arm had by then.
    pub grades: u64,
}

/// Grades are numbered across the fleet, and those numbers are the only clock.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Record {
    /// By column. Weights are as of its latest grade: they fade when the next grade comes.
    cells: Vec<Cell>,
    /// The cells pooled by precision, with the categories' effects taken out.
    pooled: Mean,
    /// Squared errors of prediction.
    pub errors: Mean,
    /// The numbers of its latest `ENOUGH_RECENT` grades, newest first.
    latest: Vec<u64>,
    /// Its grades counted with weights that fade over `SHARE_WINDOW`.
    lately: f32,
    pub suspicions: Suspicions,
    /// The first grade after the latest confirmed change, and the one that confirmed it.
    #[serde(skip_serializing_if = "Option::is_none")]
    changed: Option<(u64, u64)>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub regression: Option<Regression>,
}

/// An arm's quality in one column, split by where the knowledge comes from.
#[derive(Debug, Clone, Copy)]
pub struct Estimate {
    /// What the column's own grades contribute.
    pub own: Normal,
    /// The weight that is left for the arm's overall quality.
    pub borrowed: f32,
}

impl Estimate {
    pub fn with(self, overall: Normal) -> Normal {
        let Self { own, borrowed } = self;
        own.plus(Normal::new(borrowed * overall.mean, square(borrowed) * overall.var))
    }
}

impl Record {
    pub fn cell(&self, column: Column) -> Cell {
        self.cells.get(column).copied().unwrap_or_default()
    }

    pub fn grades(&self) -> u64 {
        self.cells.iter().fold(0, |sum, cell| sum.saturating_add(cell.0))
    }

    pub fn filled_cells(&self) -> usize {
        self.cells.iter().filter(|cell| cell.1.weight > 0.0).count()
    }

    /// The remembered grades, whatever their category.
    pub fn average(&self) -> Mean {
        self.cells.iter().map(|cell| cell.1).sum()
    }

    /// How many grades the fleet has had since this arm's last.
    pub fn idle(&self, now: u64) -> u64 {
        now.saturating_sub(self.last())
    }

    /// The chance that it has changed since its last grade.
    pub fn unseen_change(&self, now: u64) -> f32 {
        chance_of_change(self.last(), now, self.changed.map(|(_, confirmed)| confirmed))
    }

    fn last(&self) -> u64 {
        self.latest.first().copied().unwrap_or(0)
    }

    /// How many recent grades it has, up to enough.
    pub fn recent(&self, now: u64) -> usize {
        self.latest.iter().filter(|&&number| now - number < RECENT).count()
    }

    /// Its share of the fleet's latest grades. While those are few, the first count for less.
    pub fn share(&self, now: u64) -> f32 {
        let fade = |grades: u64| (-(grades as f32) / SHARE_WINDOW).exp();
        self.lately * fade(self.idle(now)) / (SHARE_WINDOW * (1.0 - fade(now + 10)))
    }

    /// Overall quality on the arm's own evidence, if it has any.
    pub fn quality(&self) -> Option<Normal> {
        self.pooled.without(Mean::default())
    }

    /// Forgetting: the same mean, less sure for every grade that has gone to other arms.
    pub fn faded(&self, policy: &BanditPolicy, fleet: &Fleet, quality: Normal, now: u64) -> Normal {
        let var = quality.var / policy.retained(self.idle(now));
        Normal::new(quality.mean, var.min(fleet.typical.var).max(quality.var))
    }

    /// What one cell says of overall quality. However full, it is one category among many.
    fn evidence(&self, fleet: &Fleet, column: Column) -> Mean {
        let Mean { weight, value } = self.cell(column).1;
        let precision = weight / (fleet.noise(self.errors) + weight * fleet.specialisation);
        Mean::new(precision, value - fleet.effect(column).mean)
    }

    pub fn estimate(&self, fleet: &Fleet, column: Column) -> Estimate {
        let evidence = self.evidence(fleet, column);
        let trust = (evidence.weight * fleet.specialisation).min(1.0);
        let own = Normal::new(trust * evidence.value, (1.0 - trust) * fleet.specialisation);
        Estimate { own, borrowed: 1.0 - trust }
    }

    /// How much higher the arm is graded in `column` than its other categories suggest.
    pub fn contrast(&self, fleet: &Fleet, column: Column) -> Option<Normal> {
        let here = Some(self.evidence(fleet, column)).filter(|here| here.weight > 1.0)?;
        let elsewhere = self.pooled.without(here)?;
        let difference = self.cell(column).1.value - elsewhere.mean;
        Some(Normal::new(difference, 1.0 / here.weight + elsewhere.var))
    }

    /// Allows for the effect of `column` rising by `step`.
    pub fn discount(&mut self, fleet: &Fleet, column: Column, step: f32) {
        if self.pooled.weight > 0.0 {
            self.pooled.value -= step * self.evidence(fleet, column).weight / self.pooled.weight;
        }
    }

    pub fn summarise(&mut self, fleet: &Fleet) {
        self.pooled = (0..self.cells.len()).map(|column| self.evidence(fleet, column)).sum();
    }

    pub fn add(&mut self, column: Column, Cell(grades, mean): Cell) {
        if self.cells.len() <= column {
            self.cells.resize(column + 1, Cell::default());
        }
        let cell = &mut self.cells[column];
        *cell = Cell(cell.0.saturating_add(grades), cell.1.and(mean));
    }

    /// Brings the weights up to grade number `now`, at which `grades` new ones come.
    pub fn age(&mut self, policy: &BanditPolicy, now: u64, grades: usize) {
        let idle = self.idle(now);
        self.rescale(policy.retained(idle), 0.0);
        self.lately *= (-(idle as f32) / SHARE_WINDOW).exp();
        self.latest.splice(..0, std::iter::repeat_n(now, grades.clamp(1, ENOUGH_RECENT)));
        self.latest.truncate(ENOUGH_RECENT);
    }

    fn rescale(&mut self, kept: f32, shift: f32) {
        for Cell(_, mean) in self.cells.iter_mut().filter(|cell| cell.1.weight > 0.0) {
            *mean = Mean::new(mean.weight * kept, mean.value + shift);
        }
    }

    /// Learns grade number `now`. Returns the grade that was expected, if there was a record.
    pub fn learn(
        &mut self,
        policy: &BanditPolicy,
        fleet: &Fleet,
        column: Column,
        grade: f32,
        now: u64,
    ) -> Option<f32> {
        let before = self.quality();
        let expected = before.map(|quality| self.compare(fleet, quality, column, grade, now));
        self.age(policy, now, 1);
        self.lately += 1.0;
        self.add(column, Cell(1, Mean::new(1.0, grade)));
        self.summarise(fleet);
        if let Some(before) = before {
            self.suspicions.rebase(self.pooled.value - before.mean);
        }
        if let Some(change) = self.suspicions.confirm() {
            self.follow(fleet, change, now);
        }
        self.review_regression();
        expected
    }

    /// Learns from the gap between a grade and its forecast: of the noise, and of a change.
    fn compare(
        &mut self,
        fleet: &Fleet,
        quality: Normal,
        column: Column,
        grade: f32,
        now: u64,
    ) -> f32 {
        let estimate = self.estimate(fleet, column);
        // An error in the effect cancels out as far as the estimate rests on this very column.
        let here = self.evidence(fleet, column).weight * quality.var;
        let Normal { mean: effect, var } = fleet.effect(column);
        let effect = Normal::new(effect, var * square(estimate.borrowed * (1.0 - here)));
        let forecast = estimate.with(quality).plus(effect);
        let (noise, surprise) = (fleet.noise(self.errors), grade - forecast.mean);
        self.errors.push(square(surprise) * noise / (noise + forecast.var), NOISE_WINDOW);

        let doubt = square(estimate.borrowed) * quality.var;
        let shift = after_change(fleet.typical.mean - quality.mean);
        self.suspicions.suspect(shift, self.unseen_change(now), now);
        self.suspicions.weigh(doubt, Normal::new(surprise, noise + forecast.var - doubt));
        forecast.mean
    }

    /// Moves the record to the new level, with only the weight of the grades that showed it.
    fn follow(&mut self, fleet: &Fleet, change: Change, now: u64) {
        let before = self.average();
        let weight = 1.0 / change.gain;
        self.rescale((weight / before.weight).min(1.0), change.shift.mean);
        self.summarise(fleet);
        self.changed = Some((change.since, now));
        if change.shift.mean <= -REGRESSION {
            let from = self.regression.map_or(before.value, |open| open.from.max(before.value));
            let to = before.value + change.shift.mean;
            self.regression = Some(Regression { from, to, at: now, grades: self.grades() });
        }
    }

    /// A regression is over once the arm has made up all but half of the smallest one.
    fn review_regression(&mut self) {
        if self.regression.is_some_and(|r| self.average().value > r.from - REGRESSION / 2.0) {
            self.regression = None;
        }
    }

    /// Replaces grade `number`, at the weight that it still has.
    pub fn correct(
        &mut self,
        policy: &BanditPolicy,
        fleet: &Fleet,
        column: Column,
        super::Receipt { number, expected }: super::Receipt,
        (old, new): (f32, f32),
    ) {
        let before = self.pooled.value;
        let step = (new - old) * policy.retained(self.last().saturating_sub(number));
        match (self.changed, self.cells.get_mut(column)) {
            // It graded the arm as it was before a change, and is forgotten.
            (Some((since, _)), _) if number < since => return,
            // It is one of those that set the new level of every cell.
            (Some((_, confirmed)), _) if number <= confirmed => {
                self.rescale(1.0, step / self.average().weight.max(1.0));
            }
            (_, Some(Cell(_, mean))) if mean.weight > 0.0 => mean.value += step / mean.weight,
            _ => return,
        }
        self.summarise(fleet);
        self.suspicions.rebase(self.pooled.value - before);
        self.suspicions.correct(number, new - old);
        if let Some(expected) = expected {
            let more = square(new - expected) - square(old - expected);
            self.errors.value = (self.errors.value + more / self.errors.weight.max(1.0)).max(0.0);
        }
        self.review_regression();
    }

    /// Takes grade `number` out again.
    pub fn withdraw(
        &mut self,
        policy: &BanditPolicy,
        fleet: &Fleet,
        column: Column,
        receipt: super::Receipt,
        grade: f32,
    ) {
        // As the grade that was expected, it no longer suggests a change or more noise.
        let expected = receipt.expected.unwrap_or(grade);
        self.correct(policy, fleet, column, receipt, (grade, expected));

        let before = self.pooled.value;
        // A confirmed change has replaced the weights of the grades up to it.
        let still_weighs = self.changed.is_none_or(|(_, confirmed)| receipt.number > confirmed);
        let weight = policy.retained(self.last().saturating_sub(receipt.number));
        let Some(Cell(grades, mean)) = self.cells.get_mut(column) else { return };
        *grades = grades.saturating_sub(1);
        if *grades == 0 {
            *mean = Mean::default();
        } else if still_weighs && mean.weight - weight > FORGOTTEN {
            *mean = mean.and(Mean::new(-weight, expected));
        }
        self.summarise(fleet);
        self.suspicions.rebase(self.pooled.value - before);
    }

    /// Takes in the grades of another name for the same arm.
    pub fn absorb(&mut self, mut other: Self) {
        if other.last() > self.last() {
            std::mem::swap(self, &mut other);
        }
        self.errors = self.errors.and(other.errors);
        other.cells.into_iter().enumerate().for_each(|(column, cell)| self.add(column, cell));
    }
}
