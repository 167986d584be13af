//! What the arms have in common, fitted to all their records: each category's effect, how much
//! arms specialise, how noisy grades are, and what to expect of a new arm.

use serde::{Deserialize, Serialize};

use super::normal::{Mean, Normal, square};
use super::record::Record;
use crate::server::core::limits;
use crate::server::core::names::Category;

// What is assumed before any grade, as standard deviations.
pub const NOISE: f32 = 0.2;
const EFFECT: f32 = 0.15;
const SPECIALISATION: f32 = 0.04;
/// How firmly `SPECIALISATION` is held, in well-measured cells.
const SPECIALISATION_CELLS: f32 = 0.5;

const LEAST_SPECIALISATION: f32 = 0.01;
const LEAST_SPREAD: f32 = 0.1;
const LEAST_NOISE: f32 = 0.03;
/// The noise of the level above counts as this many grades.
const BORROWED_NOISE: f32 = 20.0;

/// A category's place in every record. Work without a category has the first.
pub type Column = usize;
pub const NO_CATEGORY: Column = 0;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Fleet {
    categories: Vec<Category>,
    /// For each column, how much higher its work is graded.
    effects: Vec<Normal>,
    /// The variance of an arm's quality from one category to another.
    pub specialisation: f32,
    /// How many pairs of arm and category that is measured from.
    filled_cells: usize,
    /// The variance of a grade around its expected value.
    noise: f32,
    /// How quality is spread over the arms.
    pub typical: Normal,
    /// The highest quality that an arm credibly has.
    best: f32,
}

impl Default for Fleet {
    fn default() -> Self {
        Self {
            categories: Vec::new(),
            effects: Vec::new(),
            specialisation: square(SPECIALISATION),
            filled_cells: 0,
            noise: square(NOISE),
            typical: Normal::new(0.5, square(2.0 * LEAST_SPREAD)),
            best: 0.5,
        }
    }
}

impl Fleet {
    /// A category without grades has the next free column, in which every record is empty.
    pub fn column(&self, category: Option<&Category>) -> Column {
        let Some(category) = category else { return NO_CATEGORY };
        1 + self.categories.iter().position(|c| c == category).unwrap_or(self.categories.len())
    }

    /// The column that takes a category's grades. Past the limit they count as having none.
    pub fn admit(&mut self, category: Option<&Category>) -> Column {
        let column = self.column(category);
        if column > limits::CATEGORIES {
            return NO_CATEGORY;
        }
        if column > self.categories.len() {
            self.categories.extend(category.cloned());
        }
        column
    }

    pub fn categories(&self) -> impl Iterator<Item = (Column, &Category)> {
        (1..).zip(&self.categories)
    }

    pub fn columns(&self) -> std::ops::RangeInclusive<Column> {
        NO_CATEGORY..=self.categories.len()
    }

    pub fn effect(&self, column: Column) -> Normal {
        self.effects.get(column).copied().unwrap_or(Normal::new(0.0, square(EFFECT)))
    }

    /// The prior for a draw: an arm may be as good as the best, so none is written off untried.
    pub fn hopeful(&self) -> Normal {
        Normal::new(self.best, self.typical.var)
    }

    /// The chance that an arm is nothing like its estimate in `column`.
    /// It matters in small fleets, whose few cells can hide how much arms specialise.
    pub fn chance_of_exception(&self, record: &Record, column: Column) -> f32 {
        let grades = record.cell(column).1.weight;
        1.0 / square(self.filled_cells.max(2) as f32 * (1.0 + grades))
    }

    /// The variance of one arm's grades, given its own squared errors.
    pub fn noise(&self, errors: Mean) -> f32 {
        Mean::new(BORROWED_NOISE, self.noise).and(errors).value.max(square(LEAST_NOISE))
    }

    /// One round of coordinate descent from the last fit, which is never far off.
    pub fn refit(&mut self, records: &mut [&mut Record]) {
        let errors = records.iter().map(|record| record.errors).sum();
        self.noise = Mean::new(BORROWED_NOISE / 4.0, square(NOISE)).and(errors).value;
        self.effects = self.columns().map(|column| self.effect(column)).collect();
        self.filled_cells = records.iter().map(|record| record.filled_cells()).sum();
        records.iter_mut().for_each(|record| record.summarise(self));

        let assumed = square(SPECIALISATION);
        let firmness = SPECIALISATION_CELLS / square(assumed + self.specialisation);
        let mut specialisation = Mean::new(firmness, assumed);
        for column in self.columns() {
            specialisation = specialisation.and(self.refit_effect(column, records));
        }
        self.specialisation = specialisation.value.max(square(LEAST_SPECIALISATION));
        self.centre_effects();

        records.iter_mut().for_each(|record| record.summarise(self));
        self.refit_typical(records.iter().filter_map(|record| record.quality()));
    }

    /// Compares each arm in `column` with itself elsewhere, so that it does not matter which arms
    /// were given the work. Returns what their disagreement says of specialisation.
    fn refit_effect(&mut self, column: Column, records: &mut [&mut Record]) -> Mean {
        let contrasts: Vec<_> = records.iter().filter_map(|r| r.contrast(self, column)).collect();
        let unknown = Mean::from(Normal::new(0.0, square(EFFECT)));
        let effect = unknown.and(contrasts.iter().copied().map(Mean::from).sum());
        let step = effect.value - self.effects[column].mean;
        records.iter_mut().for_each(|record| record.discount(self, column, step));
        self.effects[column] = Normal::new(effect.value, 1.0 / effect.weight);

        let excess = |&contrast: &Normal| {
            let others = effect.without(contrast.into())?;
            let expected = contrast.var + others.var;
            let excess = square(contrast.mean - others.mean) - expected;
            Some(Mean::new(1.0 / square(expected), self.specialisation + excess))
        };
        contrasts.iter().filter_map(excess).sum()
    }

    /// Grades fix only the differences between effects; the measured ones are made to average zero.
    fn centre_effects(&mut self) {
        let measured = |effect: &&mut Normal| effect.var < 0.99 * square(EFFECT);
        let mut effects: Vec<_> = self.effects.iter_mut().filter(measured).collect();
        let centre: Mean = effects.iter().map(|effect| Mean::new(1.0, effect.mean)).sum();
        effects.iter_mut().for_each(|effect| effect.mean -= centre.value);
    }

    fn refit_typical(&mut self, qualities: impl Iterator<Item = Normal> + Clone) {
        let weight = |quality: Normal| 1.0 / (quality.var + self.typical.var);
        let centre: Mean = qualities.clone().map(|q| Mean::new(weight(q), q.mean)).sum();
        if centre.weight > 0.0 {
            let excess = |q: Normal| square(q.mean - centre.value) - q.var;
            let spread: Mean =
                qualities.clone().map(|q| Mean::new(square(weight(q)), excess(q))).sum();
            let var = spread.value.max(square(LEAST_SPREAD)) + 1.0 / centre.weight;
            self.typical = Normal::new(centre.value, var.min(0.25));
            self.best = qualities.map(|q| self.typical.given(q).mean).fold(centre.value, f32::max);
        }
    }
}
