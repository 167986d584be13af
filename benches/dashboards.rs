//! What ten open dashboards cost Select.
//!
//! Two servers with the same 10,000 tasks take turns under the same load. One has no `--web`.
//! The other has, and is polled as ten browsers and a Prometheus would poll it.

#[path = "support/mod.rs"]
mod support;
#[path = "../tests/support/web.rs"]
mod web;

use std::time::Duration;

use anyhow::{Result, ensure};
use futures_util::future::try_join_all;
use support::harness::Fleet;
use support::load::{Crowd, Load};
use support::sessions::Selector;
use support::{BURST, server, workspace};
use tokio::task::spawn_blocking;
use tokio::time::sleep;
use web::Site;

const TASKS: usize = 10_000;
const ROUNDS: usize = 7;
/// How often a browser fetches its page, so each does once in a round.
const ROUND: Duration = Duration::from_millis(1500);
const POLLED: [&str; 11] =
    ["/", "/sessions", "/", "/tasks", "/", "/gates", "/", "/supply", "/", "/arms", "/metrics"];

fn main() -> Result<()> {
    support::run(async {
        let plain = workspace::fleet(TASKS)?.started();
        let flags = "--config fleet.toml --web 127.0.0.1:0";
        let watched = workspace::fleet(TASKS)?.with_serve_flags(flags).started();
        let site = Site::in_log(&watched.server().stderr());
        let (mut without, mut with) = (selectors(&plain).await?, selectors(&watched).await?);

        let mut rates = Vec::new();
        for _ in 0..=ROUNDS {
            let alone = without.round(ROUND).await?;
            let (seen, ()) = tokio::try_join!(with.round(ROUND), look(site))?;
            rates.push([alone.per_second, seen.per_second]);
        }
        // The first round warms up. A median would hide the rounds in which the gates are walked.
        let rates = &rates[1..];
        let mean = [0, 1].map(|n| rates.iter().map(|it| it[n]).sum::<f64>() / ROUNDS as f64);
        let row = |name, [without, with]: [f64; 2]| {
            vec![
                name,
                format!("{without:.0}"),
                format!("{with:.0}"),
                format!("{:.3}", with / without),
            ]
        };
        let rounds = rates.iter().zip(1..).map(|(rates, n)| row(n.to_string(), *rates));
        let header = ["round", "no --web, ops/s", "ten dashboards, ops/s", "ratio"];
        support::print_table(&header, rounds.chain([row("mean".into(), mean)]));
        println!("\nAn operation is a Select or its Report. The goal is a ratio above 0.9.");
        Ok(())
    })
}

async fn selectors(fleet: &Fleet) -> Result<Crowd<Selector>> {
    Crowd::of(BURST, server::pid(fleet), async |_| Ok(Selector::new(fleet.client()))).await
}

/// Fetches each page once, spread over a round.
async fn look(site: Site) -> Result<()> {
    let fetches = POLLED.into_iter().zip(0..).map(async |(path, n)| {
        sleep(ROUND * n / POLLED.len() as u32).await;
        let reply = spawn_blocking(move || site.get(path)).await?;
        ensure!(reply.status == 200, "{path}: {}", reply.text());
        Ok(())
    });
    try_join_all(fetches).await.map(drop)
}
