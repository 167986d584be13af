//! Alerts. Each opens once and resolves once: it takes more to open one than to keep it open.

use std::collections::BTreeMap;
use std::time::Duration;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::Pulse;
use crate::server::core::Fleet;
use crate::server::core::events::Kind;
use crate::server::core::names::LaneName;
use crate::server::core::obstacle::Obstacle;
use crate::server::core::rows::Table;
use crate::server::core::tasks::Asker;
use crate::server::core::time::after;

pub(super) const VALUE_DRIFT: &str = "value_drift";
const NOOP_RATE: &str = "noop_rate";

const REVIEW_EVERY: Duration = Duration::from_secs(1);
const TIDY_EVERY: Duration = Duration::from_secs(600);
/// A rate over fewer sessions than this says little.
const FEWEST_SESSIONS: usize = 20;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Alert {
    pub message: String,
    pub since: Timestamp,
}

#[derive(Debug, Default)]
pub struct Monitor {
    pub(in crate::server::core) alerts: Table<String, Alert>,
    next_review: Duration,
    last_tidied: Duration,
}

/// An alert's name, and its message.
type Finding = (String, String);

impl Fleet {
    pub fn alerts(&self) -> &BTreeMap<String, Alert> {
        &self.monitor.alerts
    }

    pub(in crate::server::core) fn review_when_due(&mut self) {
        let now = self.now.monotonic;
        if self.monitor.next_review == Duration::ZERO {
            // The first command loads the task files, and a review without them would be wrong.
            self.monitor = Monitor {
                next_review: now + REVIEW_EVERY,
                last_tidied: now,
                ..std::mem::take(&mut self.monitor)
            };
        }
        if now >= self.monitor.next_review {
            self.review();
        }
        if now >= self.monitor.last_tidied + TIDY_EVERY {
            self.monitor.last_tidied = now;
            self.forget_missing_tasks();
            self.forget_old_suspects();
            self.forget_old_observations();
            self.refresh_tasks();
        }
    }

    /// Opens and resolves alerts. This happens every second; call it for an answer as of now.
    pub fn review(&mut self) {
        self.monitor.next_review = self.now.monotonic + REVIEW_EVERY;
        self.note_dry_lanes();
        let findings: BTreeMap<String, String> = (self.drift().into_iter())
            .chain(self.noops())
            .chain(self.fatigue())
            .chain(self.long_droughts())
            .chain(self.arm_troubles())
            .collect();

        let resolved = self.alerts().keys().filter(|name| !findings.contains_key(*name));
        for name in resolved.cloned().collect::<Vec<_>>() {
            self.monitor.alerts.remove(&name);
            self.emit(Kind::AlertResolved, &name, "");
        }
        for (name, message) in findings {
            let since = match self.alerts().get(&name) {
                Some(open) if open.message == message => continue,
                Some(open) => open.since,
                None => {
                    self.emit(Kind::AlertOpened, &name, &message);
                    self.now.wall
                }
            };
            self.monitor.alerts.insert(name, Alert { message, since });
        }
    }

    fn drift(&self) -> Option<Finding> {
        let heartbeat = self.heartbeat();
        let mean = heartbeat.mean.filter(|_| heartbeat.pulse == Pulse::Drifting)?;
        let (count, threshold) = (heartbeat.count, self.policy.health.threshold);
        let drag = (heartbeat.drag.first()).map(|drag| {
            format!("; {} drags most ({:.2} over {})", drag.category, drag.mean, drag.count)
        });
        let message = format!("the last {count} grades average {mean:.2}, under {threshold}");
        Some((VALUE_DRIFT.into(), message + &drag.unwrap_or_default()))
    }

    fn noops(&self) -> Option<Finding> {
        let mix = self.mix();
        let limit = self.policy.health.noop_above
            * if self.alerts().contains_key(NOOP_RATE) { 0.75 } else { 1.0 };
        (mix.sessions >= FEWEST_SESSIONS && mix.noop_rate() > limit).then(|| {
            let (percent, sessions) = (mix.noop_rate() * 100.0, mix.sessions);
            (NOOP_RATE.into(), format!("{percent:.0}% of the last {sessions} sessions did nothing"))
        })
    }

    fn fatigue(&self) -> impl Iterator<Item = Finding> {
        self.histories.agents.iter().filter(|(_, history)| history.fatigued).map(
            |(agent, history)| {
                let message = format!(
                    "overrides changed {} of {agent}'s last {} picks, so the sequence override is \
                 suspended; raise selection.monotony_above or selection.sequence_margin",
                    history.recent_overrides(),
                    self.policy.selection_for(agent).fatigue_window,
                );
                (format!("override_fatigue:{agent}"), message)
            },
        )
    }

    fn long_droughts(&self) -> impl Iterator<Item = Finding> {
        let policy = &self.policy.health;
        self.droughts().filter_map(|(lane, since)| {
            let (limit, source) = match lane {
                Some(lane) => (policy.lane_drought_after, &**lane),
                None => (policy.drought_after, "fleet"),
            };
            (after(since, limit) <= self.now.wall).then(|| {
                (
                    format!("drought:{source}"),
                    format!("{source} has had nothing to grant since {since:.0}"),
                )
            })
        })
    }

    fn arm_troubles(&self) -> impl Iterator<Item = Finding> {
        self.policy.arms.keys().flat_map(|arm| {
            let regression =
                (self.bandit.regression(arm)).map(|what| (format!("arm_regression:{arm}"), what));
            let silence = self.bandit.is_silent(arm).then(|| {
                (format!("arm_silent:{arm}"), format!("sessions on {arm} lapse without reporting"))
            });
            regression.into_iter().chain(silence)
        })
    }

    /// A lane is dry when it has been given a supply before, and lacks only that now.
    fn note_dry_lanes(&mut self) {
        let lanes = self.lanes().filter_map(|lane| {
            let is_dry = match lane.stock(&Asker::default()) {
                Ok(_) => false,
                Err(
                    Obstacle::NoSupply
                    | Obstacle::StaleSupply { .. }
                    | Obstacle::SupplyCooling { .. },
                ) => lane.listed_at().is_some(),
                Err(_) => return None,
            };
            Some((lane.name.clone(), is_dry))
        });
        for (name, is_dry) in lanes.collect::<Vec<(LaneName, bool)>>() {
            self.lanes.records.edit(&name, |record| {
                record.dry_since = is_dry.then(|| record.dry_since.unwrap_or(self.now.wall));
            });
        }
    }
}
