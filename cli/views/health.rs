//! `health`.

use anyhow::Result;
use fleetcoord::proto::{GetHealthRequest, GetHealthResponse, Heartbeat};

use super::status::describe_alerts;
use crate::output::{Page, count, decimal, or_dash, percent, relative};
use crate::{Context, Exit};

/// Show whether the fleet's work is still worth its sessions
#[derive(clap::Args)]
#[command(after_help = "Example:\n  fleetcoord health --json | jq .heartbeat.mean")]
pub struct Health {}

impl Health {
    pub async fn run(self, cx: &Context) -> Result<Exit> {
        let health = cx.client()?.get_health(GetHealthRequest {}).await?;
        cx.show(&health, |page| describe(page, &health))?;
        Ok(Exit::DONE)
    }
}

fn describe(page: &mut Page, health: &GetHealthResponse) {
    let beat = health.heartbeat.clone().unwrap_or_default();
    let drag = beat.drag.iter().map(|d| format!("{} ({:.3} over {})", d.category, d.mean, d.n));
    let tiers =
        health.tier_shares.iter().map(|(n, share)| format!("{} in tier {n}", percent(*share)));
    let sessions = (health.sessions > 0).then(|| {
        let (noop, overridden) = (percent(health.noop_rate), percent(health.override_rate));
        format!(
            "of the last {}, {noop} did nothing and {overridden} were overridden",
            health.sessions
        )
    });
    let spread = format!("like {:.1} equally common categories", health.category_spread);
    page.facts([
        ("heartbeat", Some(heartbeat(&beat))),
        ("last 7", beat.w7.map(|mean| format!("{mean:.3}"))),
        ("extremes", beat.mean.map(|_| format!("{} low, {} high", beat.low, beat.high))),
        ("drag", joined(drag)),
        ("sessions", sessions),
        ("tiers", joined(tiers)),
        ("spread", (!health.categories.is_empty()).then_some(spread)),
    ]);
    if !health.categories.is_empty() {
        let rows = health.categories.iter().map(|row| {
            let mean = or_dash(row.mean.map(decimal));
            [row.category.clone(), row.sessions.to_string(), row.grades.to_string(), mean]
        });
        page.gap();
        page.table(["CATEGORY", "SESSIONS", "GRADES", "MEAN"], rows, "");
    }
    let droughts = health.droughts.iter().map(|drought| {
        format!("{} ran dry {}", drought.source, or_dash(drought.since.map(relative)))
    });
    page.section("Droughts", droughts);
    describe_alerts(page, &health.alerts);
}

fn heartbeat(beat: &Heartbeat) -> String {
    let Some(mean) = beat.mean else { return "no grades yet".into() };
    let (state, grades) = (beat.state().to_string().replace('_', " "), count(beat.n, "grade"));
    format!("{state}: {mean:.3} over the last {grades}, against {}", beat.threshold)
}

fn joined(parts: impl Iterator<Item = String>) -> Option<String> {
    parts.reduce(|all, part| format!("{all}, {part}"))
}
