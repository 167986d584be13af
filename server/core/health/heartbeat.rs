//! The value heartbeat: are the latest sessions worth running?

use std::collections::BTreeMap;

use jiff::Timestamp;

use super::Grades;
use super::alerts::VALUE_DRIFT;
use crate::server::core::Fleet;
use crate::server::core::names::Category;
use crate::server::core::sessions::Session;

/// How many ended sessions are searched for grades, so that a fleet that never grades is cheap.
pub(super) const LOOK_BACK: usize = 2000;
const SHORT_WINDOW: usize = 7;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Pulse {
    WarmingUp,
    Healthy,
    /// Within noise of the threshold. This is shown, and raises no alert.
    Approaching,
    Drifting,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Heartbeat {
    pub pulse: Pulse,
    pub mean: Option<f64>,
    pub count: usize,
    pub last_seven: Option<f64>,
    pub low: usize,
    pub high: usize,
    /// By volume times shortfall.
    pub drag: Vec<Drag>,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Drag {
    pub category: Category,
    pub mean: f64,
    pub count: usize,
}

/// One grade, and the heartbeat's mean as it stood with it.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Beat {
    pub at: Timestamp,
    pub grade: f64,
    pub mean: f64,
}

fn mean(graded: &[(&Session, f64)]) -> Option<f64> {
    (!graded.is_empty())
        .then(|| graded.iter().map(|(_, grade)| grade).sum::<f64>() / graded.len() as f64)
}

impl Fleet {
    /// The latest `count` graded sessions, newest first.
    fn graded(&self, count: usize) -> Vec<(&Session, f64)> {
        let sessions = self.sessions.ended_selections().take(LOOK_BACK);
        sessions.filter_map(|session| Some((session, session.grade()?.get()))).take(count).collect()
    }

    pub fn heartbeat(&self) -> Heartbeat {
        let policy = &self.policy.health;
        let graded = self.graded(policy.window);
        let count_if =
            |test: &dyn Fn(f64) -> bool| graded.iter().filter(|(_, grade)| test(*grade)).count();

        let mut by_category: BTreeMap<&Category, Grades> = BTreeMap::new();
        for (session, category) in
            graded.iter().filter_map(|(session, _)| Some((session, session.category()?)))
        {
            by_category.entry(category).or_default().add(session);
        }
        let mut drag: Vec<Drag> = (by_category.into_iter())
            .filter_map(|(category, grades)| {
                let mean = grades.mean().filter(|mean| *mean < policy.threshold)?;
                Some(Drag { category: category.clone(), mean, count: grades.count })
            })
            .collect();
        let weight = |drag: &Drag| drag.count as f64 * (policy.threshold - drag.mean);
        drag.sort_by(|a, b| weight(b).total_cmp(&weight(a)));

        let is_drifting = self.monitor.alerts.contains_key(VALUE_DRIFT);
        let drifts_under = policy.threshold - if is_drifting { 0.0 } else { policy.drift_margin };
        Heartbeat {
            pulse: match mean(&graded).filter(|_| graded.len() == policy.window) {
                None => Pulse::WarmingUp,
                Some(mean) if mean < drifts_under => Pulse::Drifting,
                Some(mean) if mean < policy.threshold + policy.approach_margin => {
                    Pulse::Approaching
                }
                Some(_) => Pulse::Healthy,
            },
            mean: mean(&graded),
            count: graded.len(),
            last_seven: mean(&graded[..graded.len().min(SHORT_WINDOW)]),
            low: count_if(&|grade| grade < policy.threshold),
            high: count_if(&|grade| grade >= policy.high_grade),
            drag,
        }
    }

    /// The latest `count` beats, oldest first.
    pub fn beats(&self, count: usize) -> Vec<Beat> {
        let window = self.policy.health.window;
        let graded = self.graded(count + window - 1);
        let beat = |position: usize| {
            let (session, grade) = graded[position];
            let mean = mean(&graded[position..graded.len().min(position + window)])?;
            Some(Beat { at: session.end?.at, grade, mean })
        };
        (0..graded.len().min(count)).rev().filter_map(beat).collect()
    }
}
