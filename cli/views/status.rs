//! `status`.

use anyhow::Result;
use fleetcoord::proto::{Alert, GetStatusRequest, GetStatusResponse};

use crate::output::{Page, or_dash, relative, tally};
use crate::{Context, Exit};

/// Count what the fleet is doing
#[derive(clap::Args)]
#[command(after_help = "Example:\n  fleetcoord status")]
pub struct Status {}

impl Status {
    pub async fn run(self, cx: &Context) -> Result<Exit> {
        let status = cx.client()?.get_status(GetStatusRequest {}).await?;
        cx.show(&status, |page| describe(page, &status))?;
        Ok(Exit::DONE)
    }
}

fn describe(page: &mut Page, status: &GetStatusResponse) {
    let GetStatusResponse {
        version, policy, running, sessions, claims, waiters, cooldowns, ..
    } = status;
    let started = or_dash(status.started_at.map(relative));
    let cap = status.max_running.map(|cap| format!(" of at most {cap}")).unwrap_or_default();
    let calm = if status.calm { "open" } else { "shut" };
    let direct = sessions.saturating_sub(*running);
    let ready = status.ready_by_tier.iter().map(|(tier, n)| (format!("in tier {tier}"), *n));
    let no_directory = "none: start the server with --tasks DIR";
    page.facts([
        ("server", Some(format!("{version}, started {started}, policy {policy}"))),
        ("selection", status.paused.then(|| "paused: `fleetcoord resume` starts it".into())),
        ("sessions", Some(format!("{running} running{cap}, {direct} with direct claims"))),
        ("calm window", Some(calm.into())),
        ("keys", Some(format!("{claims} claimed, {cooldowns} cooling, {waiters} waited for"))),
        ("directory", Some(status.tasks_dir.as_deref().unwrap_or(no_directory).into())),
        ("tasks", tally(&status.tasks)),
        ("ready", tally(&ready.collect())),
    ]);
    page.section("Unreadable files", &status.broken_files);
    describe_alerts(page, &status.alerts);
}

pub fn describe_alerts(page: &mut Page, alerts: &[Alert]) {
    let lines = alerts.iter().map(|Alert { name, message, since }| {
        format!("{name}, opened {}: {message}", or_dash(since.map(relative)))
    });
    page.section("Alerts", lines);
}
