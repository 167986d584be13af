//! The arithmetic of normal beliefs and weighted means.
//!
//! Everything is `f32`, which is ample for grades and halves the stored row.

use std::f64::consts::SQRT_2;

use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(from = "(f32, f32)", into = "(f32, f32)")]
pub struct Normal {
    pub mean: f32,
    pub var: f32,
}

impl Normal {
    pub const fn new(mean: f32, var: f32) -> Self {
        Self { mean, var }
    }

    /// The sum of two independent quantities.
    pub fn plus(self, other: Self) -> Self {
        Self::new(self.mean + other.mean, self.var + other.var)
    }

    pub fn widened(self, var: f32) -> Self {
        Self::new(self.mean, self.var + var)
    }

    /// This belief after an independent measurement of the same quantity.
    pub fn given(self, measurement: Self) -> Self {
        let gain = self.var / (self.var + measurement.var);
        Self::new(self.mean + gain * (measurement.mean - self.mean), gain * measurement.var)
    }

    /// The normal with the mean and variance of a weighted mixture.
    pub fn blend(parts: impl Iterator<Item = (f32, Self)> + Clone) -> Self {
        let total: f32 = parts.clone().map(|(weight, _)| weight).sum();
        let mean = parts.clone().map(|(weight, part)| weight / total * part.mean).sum();
        let spread = |part: Self| part.var + square(part.mean - mean);
        Self::new(mean, parts.map(|(weight, part)| weight / total * spread(part)).sum())
    }

    /// Up to a constant.
    pub fn log_density(self, x: f32) -> f32 {
        -0.5 * (square(x - self.mean) / self.var + self.var.ln())
    }

    /// The value `z` standard deviations above the mean.
    pub fn at(self, z: f32) -> f32 {
        self.mean + z * self.var.sqrt()
    }

    pub fn log_chance_below(self, x: f32) -> f64 {
        let z = f64::from((x - self.mean) / self.var.sqrt());
        (libm::erfc(-z / SQRT_2) / 2.0).max(f64::MIN_POSITIVE).ln()
    }
}

pub fn square(x: f32) -> f32 {
    x * x
}

/// For each belief, the probability that its quantity is the largest.
pub fn chances_of_being_largest(beliefs: &[Normal]) -> Vec<f64> {
    let marks = |belief: Normal| (-10..=10).map(move |step| belief.at(step as f32 / 2.0));
    let mut grid: Vec<f32> = beliefs.iter().copied().flat_map(marks).collect();
    grid.sort_by(f32::total_cmp);

    // The chance that the largest lies in a step of the grid is shared out in proportion to
    // each belief's part in the rise of the joint log-probability.
    let mut chances = vec![0.0; beliefs.len()];
    let mut before = vec![f64::MIN_POSITIVE.ln(); beliefs.len()];
    for x in grid {
        let after: Vec<f64> = beliefs.iter().map(|belief| belief.log_chance_below(x)).collect();
        let (from, to): (f64, f64) = (before.iter().sum(), after.iter().sum());
        if to > from {
            let per_rise = (to.exp() - from.exp()) / (to - from);
            for (chance, (after, before)) in chances.iter_mut().zip(after.iter().zip(&before)) {
                *chance += per_rise * (after - before);
            }
        }
        before = after;
    }
    let total: f64 = chances.iter().sum();
    chances.into_iter().map(|chance| chance / total).collect()
}

/// A weighted mean. When the weights are precisions, it is also a belief.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(from = "(f32, f32)", into = "(f32, f32)")]
pub struct Mean {
    pub weight: f32,
    pub value: f32,
}

impl Mean {
    pub const fn new(weight: f32, value: f32) -> Self {
        Self { weight, value }
    }

    pub fn and(self, other: Self) -> Self {
        let weight = self.weight + other.weight;
        if weight <= 0.0 {
            return self;
        }
        Self::new(weight, self.value + other.weight / weight * (other.value - self.value))
    }

    /// Adds a value, fading the earlier ones so that the weight stays within `window`.
    pub fn push(&mut self, value: f32, window: f32) {
        *self = Self::new(self.weight.min(window - 1.0), self.value).and(Self::new(1.0, value));
    }

    /// What the other parts of a precision-weighted mean say, unless that is next to nothing.
    pub fn without(self, part: Self) -> Option<Normal> {
        let rest = self.weight - part.weight;
        let pull = part.weight * (part.value - self.value);
        (rest > 1.0).then(|| Normal::new(self.value - pull / rest, 1.0 / rest))
    }
}

impl From<Normal> for Mean {
    fn from(belief: Normal) -> Self {
        Self::new(1.0 / belief.var, belief.mean)
    }
}

impl std::iter::Sum for Mean {
    fn sum<I: Iterator<Item = Self>>(parts: I) -> Self {
        parts.fold(Self::default(), Self::and)
    }
}

// Both are stored as pairs: the names of their fields would be most of the row.

impl From<(f32, f32)> for Normal {
    fn from((mean, var): (f32, f32)) -> Self {
        Self::new(mean, var)
    }
}

impl From<Normal> for (f32, f32) {
    fn from(belief: Normal) -> Self {
        (belief.mean, belief.var)
    }
}

impl From<(f32, f32)> for Mean {
    fn from((weight, value): (f32, f32)) -> Self {
        Self::new(weight, value)
    }
}

impl From<Mean> for (f32, f32) {
    fn from(mean: Mean) -> Self {
        (mean.weight, mean.value)
    }
}
