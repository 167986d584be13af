//! A mean of grades that follows change.

use serde::{Deserialize, Serialize};

use super::names::Grade;

/// The plain mean of the first [`Average::MEMORY`] grades, and an exponential one from then on.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub struct Average {
    pub mean: f64,
    pub count: u64,
}

impl Average {
    const MEMORY: u64 = 30;
    /// What is assumed of untried work, and how many grades that assumption is worth.
    const PRIOR: (f64, f64) = (0.6, 3.0);

    /// Adds a grade, or corrects the one that it `replaces`.
    pub fn learn(&mut self, grade: Grade, replaces: Option<Grade>) {
        if replaces.is_none() || self.count == 0 {
            self.count += 1;
        }
        let error = grade.get() - replaces.map_or(self.mean, Grade::get);
        self.mean = (self.mean + error / self.weight()).clamp(0.0, 1.0);
    }

    /// The mean, drawn towards a hopeful prior while there are few grades.
    pub fn value(&self) -> f64 {
        let (prior, prior_weight) = Self::PRIOR;
        (prior * prior_weight + self.mean * self.weight()) / (prior_weight + self.weight())
    }

    fn weight(&self) -> f64 {
        self.count.min(Self::MEMORY) as f64
    }
}
