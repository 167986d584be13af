//! What happens to a server: edits, sweeps, reloads, restarts and transfers.

use std::thread;
use std::time::{Duration, Instant};

use anyhow::Result;
use fleetcoord::proto::WhyRequest;
use jiff::{SignedDuration, Timestamp};
use serde_json::json;
use tokio::time::sleep;

use crate::Column;
use crate::interfaces::Cli;
use crate::site::{Site, median_time};
use crate::support::load::Worker;
use crate::support::measure::{Times, timed};
use crate::support::sessions::{Selector, grade};
use crate::support::workspace::{self, CATEGORIES};

pub async fn time_all(site: &mut Site) -> Result<Column> {
    let mut column = Column::new();
    let cli = Cli(&site.fleet);
    for line in ["status", "gates", "arms", "sessions"] {
        column.push((format!("CLI: {line}"), median_time(async || cli.run(line).map(drop)).await?));
    }
    let others = [
        ("Select's p99 during listings", select_during_listings(site).await?),
        ("a gate sweep", median_time(async || site.sweep_gates().await).await?),
        ("a file edit, until it shows", file_edit(site).await?),
        ("a changed policy", reload(site).await?),
        ("a backup", median_time(async || cli.run("backup fleet.jsonl").map(drop)).await?),
        ("an import of as many sessions", import(site)?),
        ("a restart", site.restart().await?),
    ];
    column.extend(others.map(|(name, time)| (name.into(), time)));
    Ok(column)
}

async fn select_during_listings(site: &Site) -> Result<Duration> {
    let mut list = site.fleet.command("tasks --json");
    let listings = thread::spawn(move || {
        let started = Instant::now();
        while started.elapsed() < Duration::from_secs(2) {
            timed(&mut list)?;
        }
        anyhow::Ok(())
    });
    let (mut selector, mut times) = (Selector::new(site.fleet.client()), Times::default());
    while !listings.is_finished() {
        let started = Instant::now();
        selector.take().await?;
        times.0.push(started.elapsed());
        selector.give_back().await?;
    }
    listings.join().expect("listing does not panic")?;
    Ok(times.percentile(0.99))
}

async fn file_edit(site: &Site) -> Result<Duration> {
    let (client, id) = (site.fleet.client(), workspace::id(0));
    let mut edits = 0;
    median_time(async || {
        edits += 1;
        let title = format!("Edit {edits}");
        site.fleet.write_task(&id, &format!("state: todo\ntitle: {title}"));
        let request = WhyRequest { subject: id.clone(), ..Default::default() };
        while client.why(request.clone()).await?.task.is_none_or(|task| task.title != title) {
            sleep(Duration::from_millis(1)).await;
        }
        Ok(())
    })
    .await
}

async fn reload(site: &Site) -> Result<Duration> {
    let policy = std::fs::read_to_string(site.fleet.path("fleet.toml"))?;
    let mut cap = 1000;
    median_time(async || {
        cap += 1;
        site.fleet.write("fleet.toml", &format!("max_running = {cap}\n{policy}"));
        Cli(&site.fleet).run("reload").map(drop)
    })
    .await
}

fn import(site: &Site) -> Result<Duration> {
    let (arms, now) = (workspace::arms().collect::<Vec<_>>(), Timestamp::now());
    let record = |number: usize| {
        let (harness, model) = arms[number % arms.len()].split_once(':').unwrap_or_default();
        let record = json!({
            "session_id": format!("{number:08x}"),
            "timestamp": now - SignedDuration::from_mins((site.tasks - number) as i64),
            "harness": harness,
            "model": model,
            "category": CATEGORIES[number % CATEGORIES.len()],
            "outcome": "productive",
            "trajectory_grade": grade(),
        });
        format!("{record}\n")
    };
    site.fleet.write("records.jsonl", &(0..site.tasks).map(record).collect::<String>());
    Ok(timed(&mut site.fleet.command("import sessions records.jsonl --agent bob"))?.0)
}
