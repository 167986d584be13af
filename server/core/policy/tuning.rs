//! The policy's thresholds and periods. `docs/config.md` explains each to users.

use serde::Deserialize;

use super::require;
use crate::server::core::limits;
use crate::server::core::names::{Category, Invalid};
use crate::server::core::time::Period;

#[derive(Debug, Clone, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct SessionPolicy {
    pub ttl: Period,
    /// The TTL for clients that renew in the background.
    pub renewed_ttl: Period,
    /// For sessions opened by Select that ask for none.
    pub max_runtime: Option<Period>,
    /// The calm window is open while fewer than this many sessions are running.
    pub calm_below: u32,
    /// How many ended sessions are kept: this many selected ones, and as many direct claims.
    pub keep: usize,
    pub keep_events: u64,
}

impl Default for SessionPolicy {
    fn default() -> Self {
        Self {
            ttl: Period::hours(1),
            renewed_ttl: Period::minutes(1),
            max_runtime: None,
            calm_below: 10,
            keep: 10_000,
            keep_events: 20_000,
        }
    }
}

impl SessionPolicy {
    pub(super) fn validate(&self) -> Result<(), Invalid> {
        let shortest = self.ttl.min(self.renewed_ttl).min(self.max_runtime.unwrap_or(self.ttl));
        require(
            shortest.get() >= limits::SHORTEST_TTL,
            "sessions.ttl, renewed_ttl and max_runtime must be at least 100ms",
        )?;
        require(self.keep >= 100, "sessions.keep must be at least 100, or retries would be unsafe")
    }
}

#[derive(Debug, Clone, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct FailurePolicy {
    /// How long a task rests after a session that leaves it unfinished.
    pub rest: Period,
    pub longest_rest: Period,
    pub park_after: u32,
    /// A process that fails sooner than this never got to its work.
    pub crash_window: Period,
    pub block_after: usize,
    pub block_for: Period,
    /// These two apply when a report gives no `retry_after`.
    pub rate_limit_for: Period,
    pub outage_for: Period,
    pub rate_limit_exit_codes: Vec<i32>,
    pub outage_exit_codes: Vec<i32>,
}

impl Default for FailurePolicy {
    fn default() -> Self {
        Self {
            rest: Period::minutes(15),
            longest_rest: Period::days(1),
            park_after: 3,
            crash_window: Period::seconds(10),
            block_after: 3,
            block_for: Period::minutes(30),
            rate_limit_for: Period::minutes(15),
            outage_for: Period::minutes(5),
            rate_limit_exit_codes: Vec::new(),
            outage_exit_codes: Vec::new(),
        }
    }
}

impl FailurePolicy {
    pub(super) fn validate(&self) -> Result<(), Invalid> {
        require(self.park_after >= 1, "failures.park_after must be at least 1")?;
        require((1..=1000).contains(&self.block_after), "failures.block_after must be 1 to 1000")
    }
}

#[derive(Debug, Clone, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct SelectionPolicy {
    /// Whether the monotony guard and the sequence override may change a pick.
    pub overrides: bool,
    /// This many sessions in a row of one category raise `diversity_alert`.
    pub streak: usize,
    pub monotony_window: usize,
    /// A category with more than this many sessions in the window is dominant.
    pub monotony_above: usize,
    pub self_review_category: Category,
    /// A self-review among this many of the latest sessions suspends the monotony guard.
    pub self_review_within: usize,
    pub sequence_cases: u64,
    /// How much better a predicted grade must be to override a pick.
    pub sequence_margin: f64,
    pub fatigue_window: u64,
    pub fatigue_above: f64,
    pub value_floor: f64,
    /// How often a lane under the floor is tried again.
    pub floor_retry: Period,
    pub noop_cooldown: Period,
    /// When an idle caller should try again, if work could come free at any moment.
    pub retry: Period,
}

impl Default for SelectionPolicy {
    fn default() -> Self {
        Self {
            overrides: true,
            streak: 3,
            monotony_window: 20,
            monotony_above: 8,
            self_review_category: "self-review".parse().expect("a valid name"),
            self_review_within: 5,
            sequence_cases: 10,
            sequence_margin: 0.08,
            fatigue_window: 100,
            fatigue_above: 1.0 / 3.0,
            value_floor: 0.35,
            floor_retry: Period::days(1),
            noop_cooldown: Period::minutes(30),
            retry: Period::minutes(1),
        }
    }
}

impl SelectionPolicy {
    /// How many of an agent's latest sessions these rules look at.
    pub(in crate::server::core) fn trail_length(&self) -> usize {
        self.monotony_window.max(self.streak).max(self.self_review_within)
    }

    pub(super) fn validate(&self) -> Result<(), Invalid> {
        require(self.streak >= 2, "selection.streak must be at least 2")?;
        require(
            self.monotony_above < self.monotony_window,
            "selection.monotony_above must be less than monotony_window",
        )?;
        require(
            self.trail_length() <= 1000 && (1..=1000).contains(&self.fatigue_window),
            "selection's windows can span 1 to 1000 sessions",
        )?;
        require(
            are_fractions([self.sequence_margin, self.fatigue_above, self.value_floor]),
            "selection.sequence_margin, fatigue_above and value_floor must be from 0 to 1",
        )
    }
}

#[derive(Debug, Clone, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct HealthPolicy {
    /// How many grades the heartbeat averages.
    pub window: usize,
    pub threshold: f64,
    /// The mean is *approaching* from this far above the threshold.
    pub approach_margin: f64,
    /// The mean is *drifting* from this far under the threshold, until it is back above it.
    pub drift_margin: f64,
    /// A grade is low under the threshold, and high from this.
    pub high_grade: f64,
    pub noop_above: f64,
    /// How long Select must have had nothing to grant for an alert to open.
    pub drought_after: Period,
    pub lane_drought_after: Period,
    /// A wait this long is a stale blocker.
    pub stale_after: Period,
}

impl Default for HealthPolicy {
    fn default() -> Self {
        Self {
            window: 20,
            threshold: 0.55,
            approach_margin: 0.02,
            drift_margin: 0.06,
            high_grade: 0.7,
            noop_above: 0.25,
            drought_after: Period::hours(1),
            lane_drought_after: Period::days(1),
            stale_after: Period::days(14),
        }
    }
}

impl HealthPolicy {
    pub(super) fn validate(&self) -> Result<(), Invalid> {
        require((2..=500).contains(&self.window), "health.window must be 2 to 500")?;
        let Self { threshold, approach_margin, drift_margin, high_grade, noop_above, .. } = *self;
        require(
            are_fractions([threshold, approach_margin, drift_margin, high_grade, noop_above]),
            "health.threshold, its margins, high_grade and noop_above must be from 0 to 1",
        )
    }
}

fn are_fractions<const N: usize>(values: [f64; N]) -> bool {
    values.iter().all(|value| (0.0..=1.0).contains(value))
}
