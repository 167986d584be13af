//! A scrape: what the process has counted, and the fleet as it stands.
//!
//! Arms and lanes are labels because the policy lists them. Agents, keys and categories are not,
//! as callers make those up.

use std::collections::BTreeMap;
use std::sync::atomic::AtomicU64;

use prometheus_client::encoding::text::encode_registry;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::{ConstGauge, Gauge};
use prometheus_client::registry::Registry;

use super::charts::Stock;
use super::source::{Gates, Holdup, Snapshot, Source, Trouble};
use crate::proto::{ArmStanding, HeartbeatState};

pub async fn scrape(source: &Source) -> String {
    let mut gauges = Gauges(Registry::with_prefix("fleetcoord"));
    source.metrics.register(&mut gauges.0);
    let fleet = source.snapshot().await;
    let leads = matches!(fleet, Ok(_) | Err(Trouble::Overloaded));
    gauges.one("leading", "1 while this server answers for the fleet", leads);
    let started = source.started_at.as_second() as f64;
    gauges.one("start_time_seconds", "When the process started, in Unix time", started);
    if let Ok(fleet) = fleet {
        gauges.sessions(&fleet);
        gauges.supply(&fleet);
        gauges.health(&fleet);
        gauges.arms(&fleet.arms);
        if let Ok(gates) = source.gates().await {
            gauges.gates(&gates);
        }
    }
    prometheus_text(&gauges.0)
}

/// The library writes OpenMetrics, which promtool cannot check. For what is written here,
/// Prometheus's own format differs only in describing a counter under its full name.
fn prometheus_text(registry: &Registry) -> String {
    let mut text = String::new();
    encode_registry(&mut text, registry).expect("a string can be written to");
    let counters =
        text.lines().filter_map(|it| it.strip_prefix("# TYPE ")?.strip_suffix(" counter"));
    counters.fold(text.clone(), |text, name| {
        text.replacen(&format!(" {name} "), &format!(" {name}_total "), 2)
    })
}

struct Gauges(Registry);

impl Gauges {
    fn one(&mut self, name: &str, help: &str, value: impl Into<f64>) {
        self.0.register(name, help, ConstGauge::new(value.into()));
    }

    fn each<const N: usize>(
        &mut self,
        name: &str,
        help: &str,
        labels: [&'static str; N],
        series: impl IntoIterator<Item = ([String; N], impl Into<f64>)>,
    ) {
        let family = Family::<Vec<(&str, String)>, Gauge<f64, AtomicU64>>::default();
        for (values, value) in series {
            family.get_or_create(&labels.into_iter().zip(values).collect()).set(value.into());
        }
        self.0.register(name, help, family);
    }

    fn sessions(&mut self, Snapshot { status, .. }: &Snapshot) {
        self.one("paused", "1 while selection is paused", status.paused);
        self.one("sessions_running", "Live sessions that Select opened", status.running);
        self.one("sessions_live", "Live sessions, those of direct claims too", status.sessions);
        self.one("claims", "Keys that are held", status.claims);
        self.one("waiters", "Claims that wait for a key", status.waiters);
        self.one("cooldowns", "Keys that are cooling down", status.cooldowns);
    }

    fn supply(&mut self, fleet: &Snapshot) {
        let tasks = fleet.status.tasks.iter().map(|(status, count)| ([status.clone()], *count));
        self.each("tasks", "Tasks by status", ["status"], tasks);
        let supply = fleet.tier_stocks().chain(fleet.lane_stocks()).flat_map(|stock| {
            let lane = if stock.tier == 3 { stock.name } else { String::new() };
            let labels = move |state: &str| [stock.tier.to_string(), lane.clone(), state.into()];
            Stock::STATES.map(labels).into_iter().zip(stock.counts)
        });
        self.each("supply", "Work in each tier and lane", ["tier", "lane", "state"], supply);
    }

    fn health(&mut self, Snapshot { health, heartbeat, .. }: &Snapshot) {
        use HeartbeatState::*;
        if let Some(mean) = heartbeat.mean {
            self.one("heartbeat_mean", "The mean of the latest grades", mean);
        }
        self.one("heartbeat_threshold", "What that mean should stay above", heartbeat.threshold);
        let states = [WarmingUp, Healthy, Approaching, Drifting]
            .map(|state| ([state.to_string()], state == heartbeat.state()));
        self.each("heartbeat_state", "1 for the heartbeat's present state", ["state"], states);
        self.one("noop_ratio", "The share of recent sessions that did nothing", health.noop_rate);
        self.one("override_ratio", "The share of recent picks overridden", health.override_rate);

        let mut alerts: BTreeMap<[String; 1], u32> = BTreeMap::new();
        for kind in health.alerts.iter().filter_map(|alert| alert.name.split(':').next()) {
            *alerts.entry([kind.into()]).or_default() += 1;
        }
        self.each("alerts", "Open alerts, by the first part of their name", ["kind"], alerts);
    }

    fn arms(&mut self, arms: &[ArmStanding]) {
        let mut each = |name, help, value: fn(&ArmStanding) -> f64| {
            self.each(name, help, ["arm"], arms.iter().map(|arm| ([arm.id.clone()], value(arm))));
        };
        each("arm_mean", "The grade to expect of an arm", |arm| arm.mean);
        each("arm_running", "Live sessions on an arm", |arm| arm.running.into());
        each("arm_available", "1 if an arm can be granted now", |arm| arm.available.into());
    }

    fn gates(&mut self, gates: &Gates) {
        let counts = Holdup::ALL.map(|holdup| ([holdup.word()], gates.count(holdup) as f64));
        self.each("gates", "Gates, by what holds them", ["state"], counts);
    }
}
