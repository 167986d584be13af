//! The monitor. It reads outcomes and not the selector's beliefs, so it can catch the selector's
//! mistakes.

mod alerts;
mod heartbeat;

use std::collections::BTreeMap;

use jiff::Timestamp;

pub use self::alerts::{Alert, Monitor};
pub use self::heartbeat::{Beat, Drag, Heartbeat, Pulse};
use super::Fleet;
use super::names::{Category, Key};
use super::sessions::{Outcome, Session};

/// How many of the latest sessions the rates and shares cover.
const SESSIONS_COVERED: usize = 100;

/// How the latest sessions with work went.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Mix {
    pub sessions: usize,
    noops: usize,
    overrides: usize,
    tiers: BTreeMap<u8, usize>,
    pub categories: BTreeMap<Category, Grades>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Grades {
    pub sessions: usize,
    pub count: usize,
    sum: f64,
}

impl Grades {
    fn add(&mut self, session: &Session) {
        self.sessions += 1;
        if let Some(grade) = session.grade() {
            self.count += 1;
            self.sum += grade.get();
        }
    }

    pub fn mean(&self) -> Option<f64> {
        (self.count > 0).then(|| self.sum / self.count as f64)
    }
}

impl Mix {
    fn share(&self, count: usize) -> f64 {
        count as f64 / self.sessions.max(1) as f64
    }

    pub fn noop_rate(&self) -> f64 {
        self.share(self.noops)
    }

    pub fn override_rate(&self) -> f64 {
        self.share(self.overrides)
    }

    pub fn tier_shares(&self) -> impl Iterator<Item = (u8, f64)> {
        self.tiers.iter().map(|(tier, count)| (*tier, self.share(*count)))
    }

    /// How many equally common categories would be as varied: the exponential of the entropy.
    pub fn spread(&self) -> f64 {
        let total: usize = self.categories.values().map(|grades| grades.sessions).sum();
        let shares = self.categories.values().map(|grades| grades.sessions as f64 / total as f64);
        if total == 0 { 0.0 } else { shares.map(|share| -share * share.ln()).sum::<f64>().exp() }
    }
}

impl Fleet {
    pub fn mix(&self) -> Mix {
        let mut mix = Mix::default();
        let sessions = self.sessions.ended_selections().take(heartbeat::LOOK_BACK);
        let with_work = sessions.filter_map(|session| Some((session, session.work()?)));
        for (session, work) in with_work.take(SESSIONS_COVERED) {
            mix.sessions += 1;
            mix.noops += usize::from(session.outcome() == Some(Outcome::Noop));
            mix.overrides += usize::from(session.selection.as_ref().is_some_and(|s| s.overridden));
            *mix.tiers.entry(work.tier).or_default() += 1;
            if let Some(category) = session.category() {
                mix.categories.entry(category.clone()).or_default().add(session);
            }
        }
        mix
    }

    /// What has had nothing to grant and since when: the whole fleet, or the lane with this key.
    pub fn droughts(&self) -> impl Iterator<Item = (Option<&Key>, Timestamp)> {
        let lanes =
            self.lanes().filter_map(|lane| Some((Some(lane.key()), lane.record()?.dry_since?)));
        self.meta.idle_since.map(|since| (None, since)).into_iter().chain(lanes)
    }
}
