//! What a session or an operator asks, timed through each interface.

use std::time::Instant;

use anyhow::{Context, Result, ensure};
use fleetcoord::client::Client;
use fleetcoord::proto::*;
use serde::de::IgnoredAny;
use serde_json::Value;

use crate::Column;
use crate::piped::{Mcp, Python};
use crate::site::{Site, median_time, wants_more};
use crate::support::harness::Fleet;
use crate::support::measure::{Times, timed};
use crate::support::{sessions, workspace};

/// Each call fails unless its answer is the right one.
pub trait Interface {
    const NAME: &'static str;
    const HAS_HEALTH: bool = true;

    /// Gives the session.
    async fn select(&mut self) -> Result<String>;
    async fn report(&mut self, session: String) -> Result<()>;
    /// Gives how many were listed.
    async fn tasks(&mut self) -> Result<usize>;
    async fn why(&mut self, task: &str) -> Result<()>;
    async fn health(&mut self) -> Result<()>;
}

pub async fn time_all(site: &Site) -> Result<Column> {
    let mut column = time(site, site.fleet.client()).await?;
    column.extend(time(site, Cli(&site.fleet)).await?);
    column.extend(time(site, Python::start(&site.fleet)?).await?);
    column.extend(time(site, Mcp::start(&site.fleet)?).await?);
    Ok(column)
}

async fn time<I: Interface>(site: &Site, mut interface: I) -> Result<Column> {
    let (mut selects, mut reports, first) = (Times::default(), Times::default(), Instant::now());
    while wants_more(&selects, first) {
        let started = Instant::now();
        let session = interface.select().await?;
        let selected = Instant::now();
        interface.report(session).await?;
        selects.0.push(selected - started);
        reports.0.push(selected.elapsed());
    }
    let listing = median_time(async || {
        let listed = interface.tasks().await?;
        ensure!(listed == site.tasks, "{} listed {listed} tasks", I::NAME);
        Ok(())
    });
    let mut times = vec![
        ("select", selects.median()),
        ("report", reports.median()),
        ("tasks", listing.await?),
        ("why", median_time(async || interface.why(&workspace::id(site.tasks / 2)).await).await?),
    ];
    if I::HAS_HEALTH {
        times.push(("health", median_time(async || interface.health().await).await?));
    }
    Ok(times.into_iter().map(|(name, time)| (format!("{}: {name}", I::NAME), time)).collect())
}

impl Interface for Client {
    const NAME: &'static str = "Rust";

    async fn select(&mut self) -> Result<String> {
        let request = SelectRequest { agent: "bob".into(), ..Default::default() };
        Client::select(self, request).await?.session.context("no work")
    }

    async fn report(&mut self, session: String) -> Result<()> {
        sessions::report(self, session).await
    }

    async fn tasks(&mut self) -> Result<usize> {
        Ok(self.list_tasks(ListTasksRequest::default(), None).await?.len())
    }

    async fn why(&mut self, task: &str) -> Result<()> {
        let request = WhyRequest { subject: task.into(), ..Default::default() };
        Client::why(self, request).await?.task.map(drop).context("no task was explained")
    }

    async fn health(&mut self) -> Result<()> {
        self.get_health(GetHealthRequest {}).await?.heartbeat.map(drop).context("no heartbeat")
    }
}

pub struct Cli<'a>(pub &'a Fleet);

impl Cli<'_> {
    pub fn run(&self, line: &str) -> Result<Vec<u8>> {
        Ok(timed(self.0.command(line).arg("--json"))?.1)
    }

    fn text(&self, line: &str, pointer: &str) -> Result<String> {
        text_at(&serde_json::from_slice(&self.run(line)?)?, pointer)
    }
}

impl Interface for Cli<'_> {
    const NAME: &'static str = "CLI";

    async fn select(&mut self) -> Result<String> {
        self.text("select --agent bob", "/session")
    }

    async fn report(&mut self, session: String) -> Result<()> {
        let line = format!("report {session} --outcome productive --reward {}", sessions::grade());
        self.text(&line, "/name").map(drop)
    }

    async fn tasks(&mut self) -> Result<usize> {
        Ok(serde_json::from_slice::<Vec<IgnoredAny>>(&self.run("tasks")?)?.len())
    }

    async fn why(&mut self, task: &str) -> Result<()> {
        self.text(&format!("why {task}"), "/task/id").map(drop)
    }

    async fn health(&mut self) -> Result<()> {
        self.text("health", "/heartbeat/state").map(drop)
    }
}

pub fn text_at(reply: &Value, pointer: &str) -> Result<String> {
    let text = reply.pointer(pointer).and_then(Value::as_str);
    Ok(text.with_context(|| format!("no {pointer} in {reply}"))?.into())
}
