//! A running fleet of one size, with a history and with gates on a stand-in for GitHub.

use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use fleetcoord::proto::GetStatusRequest;
use futures_util::future::try_join_all;
use jiff::{SignedDuration, Timestamp};

use crate::github::MockGitHub;
use crate::support::BURST;
use crate::support::harness::Fleet;
use crate::support::load::Worker;
use crate::support::measure::Times;
use crate::support::sessions::Selector;
use crate::support::workspace::{self, REPO};

/// A measurement is repeated until it has taken this long in all, and at least three times.
const ENOUGH: Duration = Duration::from_millis(500);

pub struct Site {
    pub fleet: Fleet,
    pub tasks: usize,
    /// How many different pull requests the tasks wait for.
    pub pulls: usize,
    _github: MockGitHub,
}

fn waits_for_a_pull(number: usize) -> bool {
    workspace::waits(number) && number.is_multiple_of(4)
}

fn blocker(number: usize) -> String {
    if waits_for_a_pull(number) {
        format!("PR #{number} to merge")
    } else {
        workspace::waits_for_people_or_time(number)
    }
}

impl Site {
    /// It has had about as many sessions as it has tasks.
    pub async fn new(tasks: usize) -> Result<Self> {
        let github = MockGitHub::start();
        github.limit_rate(u32::MAX, Timestamp::now() + SignedDuration::from_hours(1));
        let pulls = (0..tasks).filter(|number| waits_for_a_pull(*number));
        let pulls = pulls.map(|number| github.open_pull(REPO, number as u64, "bob")).count();
        let (policy, url) = (workspace::policy(), github.url());
        let policy = format!("{policy}[github]\nrepo = {REPO:?}\napi_url = {url:?}\npoll = \"1h\"");
        let fleet = workspace::write_tasks(Fleet::new().with_config(&policy), tasks, blocker)?;
        let site = Self { fleet: fleet.started(), tasks, pulls, _github: github };

        let sessions = async |mut selector: Selector| {
            for _ in 0..tasks.div_ceil(BURST) {
                selector.take().await?;
                selector.give_back().await?;
            }
            anyhow::Ok(())
        };
        try_join_all((0..BURST).map(|_| sessions(Selector::new(site.fleet.client())))).await?;
        site.sweep_gates().await?;
        Ok(site)
    }

    pub async fn sweep_gates(&self) -> Result<()> {
        let swept = self.fleet.client().check_gates(Default::default()).await?;
        // The cross-repo lane adds a question about the queue.
        ensure!(swept.asked as usize == self.pulls + 1 && swept.errors.is_empty(), "{swept:?}");
        Ok(())
    }

    /// The time from starting a server that was killed to its first answer. It is not repeated,
    /// since a second restart would have no journal to archive.
    pub async fn restart(&mut self) -> Result<Duration> {
        self.fleet.kill();
        let started = Instant::now();
        self.fleet.launch();
        let status = self.fleet.client().get_status(GetStatusRequest {}).await?;
        let time = started.elapsed();
        ensure!(status.tasks.values().sum::<u32>() as usize == self.tasks, "{status:?}");
        Ok(time)
    }
}

pub async fn median_time(mut action: impl AsyncFnMut() -> Result<()>) -> Result<Duration> {
    let (mut times, first) = (Times::default(), Instant::now());
    while wants_more(&times, first) {
        let started = Instant::now();
        action().await?;
        times.0.push(started.elapsed());
    }
    Ok(times.median())
}

pub fn wants_more(times: &Times, since: Instant) -> bool {
    times.0.len() < 3 || since.elapsed() < ENOUGH
}
