//! Closed-loop load: each client sends its next request when the last one is answered.

use std::time::{Duration, Instant};

use anyhow::Result;
use futures_util::future::{LocalBoxFuture, try_join_all};

use super::measure::{Times, cpu_time, median, milliseconds};

/// One client, on a connection of its own. It fails on any reply but the one that it expects.
pub trait Worker {
    async fn take(&mut self) -> Result<()>;
    async fn give_back(&mut self) -> Result<()>;
}

/// Workers of one kind, against one server.
pub trait Load {
    /// Keeps every worker busy for about `length`.
    fn round(&mut self, length: Duration) -> LocalBoxFuture<'_, Result<Round>>;
}

pub struct Crowd<W> {
    pub server: u32,
    pub workers: Vec<W>,
}

impl<W: Worker> Crowd<W> {
    pub async fn of(
        size: usize,
        server: u32,
        mut connect: impl AsyncFnMut(usize) -> Result<W>,
    ) -> Result<Self> {
        let mut workers = Vec::new();
        for number in 0..size {
            workers.push(connect(number).await?);
        }
        Ok(Self { server, workers })
    }
}

impl<W: Worker> Load for Crowd<W> {
    fn round(&mut self, length: Duration) -> LocalBoxFuture<'_, Result<Round>> {
        Box::pin(async move {
            let cpu = || anyhow::Ok([cpu_time(self.server)?, cpu_time(std::process::id())?]);
            let (before, started) = (cpu()?, Instant::now());
            let workers = self.workers.iter_mut();
            let times = try_join_all(workers.map(|worker| work(worker, started + length))).await?;
            let (seconds, after) = (started.elapsed().as_secs_f64(), cpu()?);

            let times = Times(times.concat());
            let operations = times.0.len() as u32;
            Ok(Round {
                per_second: f64::from(operations) / seconds,
                p50: times.median(),
                p99: times.percentile(0.99),
                server_cpu: (after[0] - before[0]) / operations,
                client_cpu: (after[1] - before[1]) / operations,
            })
        })
    }
}

async fn work(worker: &mut impl Worker, until: Instant) -> Result<Vec<Duration>> {
    let mut times = Vec::new();
    while let began = Instant::now()
        && began < until
    {
        worker.take().await?;
        let taken = Instant::now();
        worker.give_back().await?;
        times.extend([taken - began, taken.elapsed()]);
    }
    Ok(times)
}

/// Taking is one operation, and giving back another. The times are for one operation.
#[derive(Debug, Clone, Copy)]
pub struct Round {
    pub per_second: f64,
    pub p50: Duration,
    pub p99: Duration,
    pub server_cpu: Duration,
    pub client_cpu: Duration,
}

impl Round {
    pub const HEADINGS: [&str; 7] =
        ["load", "clients", "ops/s", "p50 ms", "p99 ms", "server µs/op", "client µs/op"];

    fn median_of(rounds: &[Self]) -> Self {
        let time = |of: fn(&Self) -> Duration| Times(rounds.iter().map(of).collect()).median();
        Self {
            per_second: median(rounds.iter().map(|round| round.per_second)),
            p50: time(|round| round.p50),
            p99: time(|round| round.p99),
            server_cpu: time(|round| round.server_cpu),
            client_cpu: time(|round| round.client_cpu),
        }
    }

    pub fn row(&self, load: &str, clients: usize) -> Vec<String> {
        vec![
            load.into(),
            clients.to_string(),
            format!("{:.0}", self.per_second),
            milliseconds(self.p50),
            milliseconds(self.p99),
            self.server_cpu.as_micros().to_string(),
            self.client_cpu.as_micros().to_string(),
        ]
    }
}

/// The median round of each load. They take turns, so that a noisy moment hits them alike, and
/// the first turn only warms them up.
pub async fn compare<const N: usize>(
    mut loads: [&mut dyn Load; N],
    rounds: usize,
    length: Duration,
) -> Result<[Round; N]> {
    let mut results = [const { Vec::new() }; N];
    for _ in 0..=rounds {
        for (load, results) in loads.iter_mut().zip(&mut results) {
            results.push(load.round(length).await?);
        }
    }
    Ok(results.map(|rounds| Round::median_of(&rounds[1..])))
}
