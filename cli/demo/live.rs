//! `demo --web`: a made-up fleet that works on until it is stopped, through the real client.

use std::cell::{Cell, RefCell};
use std::collections::VecDeque;
use std::convert::Infallible;
use std::ffi::OsString;
use std::time::Duration;

use anyhow::{Context as _, Result};
use fleetcoord::client::Client;
use fleetcoord::proto::*;
use fleetcoord::server::web::ANNOUNCEMENT;
use futures_util::future::try_join_all;
use rand::seq::IndexedRandom;
use rand_distr::{Distribution, Normal};
use serde_json::json;
use tokio::time::{Instant, sleep};

use super::sandbox::Sandbox;
use super::workspace;
use crate::Context;

/// Each agent's name, and how many sessions it runs at once.
const AGENTS: [(&str, usize); 3] = [("bob", 6), ("scout", 4), ("nightly", 2)];
/// Each arm's mean grade, and what a session on it costs.
const ARMS: [(&str, f64, f64); 4] = [
    ("claude-code:opus", 0.70, 1.9),
    ("codex:gpt-5.5", 0.68, 1.2),
    ("claude-code:sonnet", 0.63, 0.6),
    ("gptme:local", 0.49, 0.05),
];
/// How much better than usual a category's grades are.
const CATEGORIES: [(&str, f64); 4] =
    [("code", 0.07), ("infrastructure", 0.03), ("content", -0.06), ("research", -0.17)];
const LANE_CATEGORIES: [&str; 4] = ["research", "research", "self-review", "cleanup"];
const TOPICS: [&str; 6] =
    ["agent-memory", "eval-noise", "flaky-tests", "long-context", "sandboxing", "tool-retries"];

/// The first sessions take moments and later ones longer, so that there is a past to show at once.
const SESSIONS_BEFORE_SHOWING: usize = 200;
const LONGEST_SESSION: Duration = Duration::from_secs(30);
/// A finished task comes back once this many others have been finished.
const KEPT_DONE: usize = 30;
/// The research list is set this seldom, so its going stale opens an alert now and then.
const RESTOCK_EVERY: Duration = Duration::from_secs(150);

pub async fn play(sandbox: &mut Sandbox, flags: Vec<OsString>, cx: &Context) -> Result<Infallible> {
    workspace::enliven(sandbox.directory())?;
    sandbox.start_server(&flags).await?;
    let log = sandbox.log();
    let url = log.lines().find_map(|line| Some(line.split_once(ANNOUNCEMENT)?.1));
    let url = url.context("the server did not say where its dashboard is")?;

    let fleet = Simulation::new(&sandbox.client);
    let slots = AGENTS.iter().flat_map(|(agent, slots)| std::iter::repeat_n(*agent, *slots));
    let working = try_join_all(slots.map(|agent| fleet.work_as(agent)));
    let announcing = async {
        while !fleet.has_a_past() {
            sleep(Duration::from_millis(10)).await;
        }
        let home = sandbox.client.home().path();
        cx.show(&json!({ "url": url, "home": home }), |page| {
            page.line(format!("A made-up fleet is at work: {url}"));
            page.line(format!("Commands reach it too: fleetcoord --home {} pause", home.display()));
            page.line("Ctrl-C stops it, and removes its files.");
        })
    };
    let (never, ..) = tokio::try_join!(fleet.operate(), working, announcing)?;
    Ok(never)
}

struct Simulation<'a> {
    client: &'a Client,
    began: Instant,
    sessions: Cell<usize>,
    done: RefCell<VecDeque<String>>,
}

impl<'a> Simulation<'a> {
    fn new(client: &'a Client) -> Self {
        Self { client, began: Instant::now(), sessions: Cell::new(0), done: RefCell::default() }
    }

    /// What an operator does from time to time.
    async fn operate(&self) -> Result<Infallible> {
        loop {
            let items = TOPICS.map(Into::into).into();
            self.client.set_supply(SetSupplyRequest { lane: "research".into(), items }).await?;
            let parked = ListTasksRequest { only: vec!["parked".into()], ..Default::default() };
            for task in self.client.list_tasks(parked, None).await? {
                self.reopen(format!("task:{}", task.id)).await;
            }
            sleep(RESTOCK_EVERY).await;
        }
    }

    async fn work_as(&self, agent: &str) -> Result<Infallible> {
        loop {
            let length = self.session_length();
            let lane = LANE_CATEGORIES.choose(&mut rand::rng()).filter(|_| rand::random_bool(0.3));
            let request = SelectRequest {
                agent: agent.into(),
                category: lane.map(ToString::to_string),
                lease: Some(Lease { renewing: true, ..Default::default() }),
                ..Default::default()
            };
            let grant = self.client.select(request).await?;
            if grant.result() == SelectResult::Granted {
                // No session outlasts its lease, so none renews.
                sleep(length).await;
                self.finish(grant).await?;
            }
            sleep(length / 10).await;
        }
    }

    fn has_a_past(&self) -> bool {
        self.sessions.get() >= SESSIONS_BEFORE_SHOWING
    }

    fn session_length(&self) -> Duration {
        let usual =
            if self.has_a_past() { self.began.elapsed() / 3 } else { Duration::from_millis(10) };
        usual.min(LONGEST_SESSION).mul_f64(rand::random_range(0.25..1.0))
    }

    async fn finish(&self, grant: SelectResponse) -> Result<()> {
        let (work, arm) = (grant.work.unwrap_or_default(), grant.arm.unwrap_or_default());
        let report = ReportRequest {
            session: grant.session.unwrap_or_default(),
            ..self.make_up_report(&work, &arm)
        };
        let is_done = report.done();
        self.client.report(report).await?;
        if !self.has_a_past() {
            // At this pace everything would soon be resting. A key that is not is refused.
            _ = self.client.clear_cooldown(ClearCooldownRequest { key: work.key.clone() }).await;
        }
        self.sessions.update(|count| count + 1);

        let revived = {
            let mut done = self.done.borrow_mut();
            done.extend(is_done.then_some(work.key));
            if done.len() > KEPT_DONE { done.pop_front() } else { None }
        };
        if let Some(key) = revived {
            self.reopen(key).await;
        }
        Ok(())
    }

    async fn reopen(&self, key: String) {
        // It is refused if whoever is watching has done it first.
        _ = self.client.reopen(ReopenRequest { key }).await;
    }

    fn make_up_report(&self, work: &Work, arm: &Arm) -> ReportRequest {
        let (_, skill, cost) = ARMS.into_iter().find(|it| it.0 == arm.id).unwrap_or(ARMS[0]);
        let (_, ease) =
            CATEGORIES.into_iter().find(|it| it.0 == work.category()).unwrap_or_default();
        let grade = Normal::new(skill + ease, 0.11).expect("it is finite").sample(&mut rand::rng());
        let (outcome, grade) = match rand::random_range(0..100) {
            0..3 => (Outcome::Failed, None),
            3..8 => (Outcome::Noop, None),
            8..10 if self.has_a_past() && arm.harness == "codex" => (Outcome::RateLimited, None),
            _ => (Outcome::Productive, Some((grade.clamp(0.0, 1.0) * 100.0).round() / 100.0)),
        };
        ReportRequest {
            outcome: outcome.into(),
            reward: grade,
            done: Some(grade.is_some() && work.tier < 3 && rand::random_bool(0.93)),
            cost: Some(cost * rand::random_range(0.5..1.5)),
            retry_after: (outcome == Outcome::RateLimited).then(|| LONGEST_SESSION.into()),
            ..Default::default()
        }
    }
}
