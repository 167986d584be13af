//! The `[bandit]` table of `fleet.toml`.

use std::ops::RangeInclusive;

use serde::{Deserialize, Serialize};

use crate::server::core::names::Invalid;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct BanditPolicy {
    /// Scales how far a draw strays from its mean. 1 is textbook Thompson sampling.
    pub exploration: f64,
    /// A grade counts half once the fleet has had this many more.
    pub half_life: u32,
    /// The largest share of sessions that `ts_convergence` may take.
    pub forced_share: f64,
    /// How much better the dearest arm must be graded to be preferred to a free one.
    pub cost_weight: f64,
}

impl Default for BanditPolicy {
    fn default() -> Self {
        Self { exploration: 0.45, half_life: 5000, forced_share: 0.02, cost_weight: 0.0 }
    }
}

impl BanditPolicy {
    pub fn validate(&self) -> Result<(), Invalid> {
        within("exploration", self.exploration, 0.1..=3.0)?;
        within("half_life", self.half_life.into(), 100.0..=100_000.0)?;
        within("forced_share", self.forced_share, 0.0..=0.5)?;
        within("cost_weight", self.cost_weight, 0.0..=1.0)
    }

    /// What is left of a grade's weight after `age` more grades. It never quite reaches zero.
    pub(super) fn retained(&self, age: u64) -> f32 {
        (-(age as f32 / self.half_life as f32).min(20.0)).exp2()
    }
}

fn within(name: &str, value: f64, range: RangeInclusive<f64>) -> Result<(), Invalid> {
    if range.contains(&value) {
        return Ok(());
    }
    let (least, most) = range.into_inner();
    Err(Invalid(format!("bandit.{name} is a number from {least} to {most}, not {value}")))
}
