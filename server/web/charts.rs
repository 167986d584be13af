//! The geometry of the charts. Positions are percentages, so a chart fits any width and its text
//! keeps its size.

use std::collections::BTreeMap;

use super::format::Subject;
use super::source::Snapshot;
use crate::proto::{ArmStanding, Heartbeat, Supply};
use crate::server::words;

/// A range of values, spread over 0 to 100.
#[derive(Debug, Clone, Copy)]
pub struct Scale {
    pub low: f64,
    pub high: f64,
}

impl Scale {
    /// The narrowest range of whole tenths that holds all of `grades`.
    fn around(grades: impl Iterator<Item = f64>) -> Self {
        let (low, high) = grades.fold((1.0, 0.0), |(low, high), it| (it.min(low), it.max(high)));
        let low = ((low * 10.0).floor() / 10.0).min(0.9);
        Self { low, high: ((high * 10.0).ceil() / 10.0).max(low + 0.1) }
    }

    pub fn at(self, value: f64) -> f64 {
        let share = ((value - self.low) / (self.high - self.low)).clamp(0.0, 1.0);
        (share * 10_000.0).round() / 100.0
    }

    /// As `at`, for a vertical axis, where SVG counts from the top.
    fn down(self, value: f64) -> f64 {
        self.at(self.high + self.low - value)
    }

    /// Spreads `count` things evenly.
    fn of_positions(count: usize) -> Self {
        Self { low: 0.0, high: (count.max(2) - 1) as f64 }
    }
}

pub const GRADES: Scale = Scale { low: 0.0, high: 1.0 };

fn polyline(values: &[f64], y: Scale) -> String {
    let x = Scale::of_positions(values.len());
    let point = |(n, value): (usize, &f64)| format!("{},{} ", x.at(n as f64), y.down(*value));
    values.iter().enumerate().map(point).collect()
}

pub struct Pulse {
    pub scale: Scale,
    pub threshold: f64,
    pub means: String,
    pub grades: Vec<(f64, f64)>,
}

impl Pulse {
    pub fn of(heartbeat: &Heartbeat) -> Self {
        let grades = heartbeat.history.iter().map(|beat| beat.grade);
        let means: Vec<f64> = heartbeat.history.iter().map(|beat| beat.mean).collect();
        let around = [heartbeat.threshold - 0.1, heartbeat.threshold + 0.1];
        let scale = Scale::around(grades.clone().chain(means.iter().copied()).chain(around));
        let x = Scale::of_positions(means.len());
        Self {
            scale,
            threshold: scale.down(heartbeat.threshold),
            means: polyline(&means, scale),
            grades: grades.enumerate().map(|(n, it)| (x.at(n as f64), scale.down(it))).collect(),
        }
    }
}

/// An arm's estimate on the scale that all arms share, and its share over time.
pub struct ArmRow<'a> {
    pub arm: &'a ArmStanding,
    pub low: f64,
    pub mean: f64,
    pub high: f64,
    pub share: Option<f64>,
    pub shares: String,
}

impl Snapshot {
    pub fn arm_scale(&self) -> Scale {
        Scale::around(self.arms.iter().flat_map(|arm| [arm.low, arm.high]))
    }

    pub fn arm_rows(&self) -> impl Iterator<Item = ArmRow<'_>> {
        let scale = self.arm_scale();
        self.arms.iter().map(move |arm| {
            let shares = self.shares.by_arm.get(&arm.id).map_or(&[][..], Vec::as_slice);
            ArmRow {
                arm,
                low: scale.at(arm.low),
                mean: scale.at(arm.mean),
                high: scale.at(arm.high),
                share: shares.last().copied(),
                // A line needs two ends.
                shares: polyline(&shares.repeat(if shares.len() == 1 { 2 } else { 1 }), GRADES),
            }
        })
    }

    pub fn tier_stocks(&self) -> impl Iterator<Item = Stock> {
        self.tiers.iter().map(|(tier, tasks)| Stock::of_tier(*tier, tasks.clone()))
    }

    pub fn lane_stocks(&self) -> impl Iterator<Item = Stock> {
        self.lanes.iter().map(Stock::of_lane)
    }

    pub fn available(&self) -> u32 {
        self.tier_stocks().chain(self.lane_stocks()).map(|stock| stock.counts[0]).sum()
    }
}

/// The work of a tier or a lane.
pub struct Stock {
    pub name: String,
    pub link: String,
    pub tier: u8,
    /// One for each of [`Stock::STATES`].
    pub counts: [u32; 5],
    pub note: String,
}

/// A part of a stacked bar.
pub struct Segment {
    pub state: &'static str,
    pub count: u32,
    pub from: f64,
    pub width: f64,
}

impl Stock {
    pub const STATES: [&str; 5] = ["available", "claimed", "cooling", "waiting", "other"];

    fn of_tier(tier: u8, mut tasks: BTreeMap<String, u32>) -> Self {
        let [available, claimed, cooling, waiting] =
            ["ready", "claimed", "cooling", "waiting"].map(|it| tasks.remove(it).unwrap_or(0));
        Self {
            name: if tier == 1 { "in flight" } else { "backlog" }.into(),
            link: "/tasks".into(),
            tier,
            counts: [available, claimed, cooling, waiting, tasks.values().sum()],
            note: words::tally(&tasks).unwrap_or_default(),
        }
    }

    /// An item is waiting when nothing is wrong with it, and its lane is shut.
    fn of_lane(lane: &Supply) -> Self {
        let waiting = lane.total.saturating_sub(lane.available + lane.claimed + lane.cooling);
        Self {
            name: lane.lane.clone(),
            link: format!("lane:{}", lane.lane).why(),
            tier: 3,
            counts: [lane.available, lane.claimed, lane.cooling, waiting, 0],
            note: lane.why_not.clone().unwrap_or_default(),
        }
    }

    pub fn segments(&self) -> Vec<Segment> {
        let scale = Scale { low: 0.0, high: self.counts.iter().sum::<u32>().into() };
        let (mut segments, mut before) = (Vec::new(), 0);
        for (state, count) in Self::STATES.into_iter().zip(self.counts).filter(|(_, n)| *n > 0) {
            let (from, width) = (scale.at(before.into()), scale.at(count.into()));
            segments.push(Segment { state, count, from, width });
            before += count;
        }
        segments
    }
}
