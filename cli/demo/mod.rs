//! `demo`: a real server and real client processes, with a crash in the middle.

mod live;
mod sandbox;
mod tally;
mod worker;
mod workspace;

use std::collections::BTreeSet;
use std::time::{Duration, Instant};

use anyhow::{Result, anyhow};
use fleetcoord::client::Spool;
use fleetcoord::proto::ListSessionsRequest;
use futures_util::future::try_join_all;
use tokio::time::timeout;

use crate::output::{self, length};
use crate::run::Signals;
use crate::web::WebFlags;
use crate::{Context, Exit};
use sandbox::Sandbox;
use tally::Tally;
use worker::{Finished, Starting, Worker};

const SESSIONS: usize = 43;
const FINISH_WHILE_DOWN: usize = 15;
const GRANTS_SHOWN: usize = 4;
const LONGEST: Duration = Duration::from_secs(180);

/// Watch 43 sessions share a backlog through a crash of the server, in a temporary home
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  fleetcoord demo\n  fleetcoord demo --web 8080\n\n\
    With --web, a made-up fleet works on until Ctrl-C, to be watched on the dashboard.")]
pub struct Demo {
    #[command(flatten)]
    web: WebFlags,
}

impl Demo {
    pub async fn run(self, cx: &Context) -> Result<Exit> {
        let mut signals = Signals::catch()?;
        let mut sandbox = Sandbox::new()?;
        if let Some(flags) = self.web.arguments() {
            let error = tokio::select! {
                Err(error) = live::play(&mut sandbox, flags, cx) => Some(error),
                () = signals.next_ending() => None,
            };
            return sandbox.close(error.map_or(Ok(Exit::DONE), Err)).await;
        }
        let narrator = Narrator { silent: cx.json };
        let played = tokio::select! {
            played = timeout(LONGEST, play(&mut sandbox, narrator)) => {
                played.unwrap_or_else(|_| Err(anyhow!("it took over {}", length(LONGEST))))
            }
            () = signals.next_ending() => Err(anyhow!("it was interrupted")),
        };
        let tally = sandbox.close(played).await?;
        cx.show(&tally, |page| {
            tally.describe(page);
            page.gap();
            page.line("On your own tasks: `fleetcoord init`, then `fleetcoord serve`.");
        })?;
        Ok(if tally.is_clean() { Exit::DONE } else { Exit::ERROR })
    }
}

async fn play(sandbox: &mut Sandbox, narrator: Narrator) -> Result<Tally> {
    sandbox.start_server(&[]).await?;
    narrator.say(format!(
        "A server is up with {} ready tasks and {} gated ones. The processes are real;\n\
         the tasks, the agents and their grades are made up.\n",
        workspace::READY_TASKS,
        workspace::GATED.len()
    ))?;

    narrator.say(format!("1. {SESSIONS} x `fleetcoord run --agent bob` start at once."))?;
    let mut working = burst(sandbox, narrator).await?;

    narrator.say("2. kill -9 the server. The sessions work on.")?;
    sandbox.kill_server().await?;
    let mut finished = finish(working.drain(..FINISH_WHILE_DOWN)).await?;
    let kept = Spool::new(sandbox.client.home()).pending()?;
    let kept: BTreeSet<_> = kept.into_iter().map(|spooled| spooled.report.session).collect();
    narrator
        .say(format!("   {} finish meanwhile, and keep their reports on disk.\n", kept.len()))?;

    let restarting = Instant::now();
    sandbox.start_server(&[]).await?;
    narrator.say(format!("3. The server is back in {}.", length(restarting.elapsed())))?;
    let running = ListSessionsRequest { running: true, ..Default::default() };
    let running = sandbox.client.list_sessions(running, None).await?.len();
    narrator.say(format!(
        "   It has taken those reports, and {running} sessions still hold their tasks.\n"
    ))?;

    narrator.say(format!("4. {SESSIONS} more start beside them."))?;
    working.extend(burst(sandbox, narrator).await?);
    finished.extend(finish(working).await?);

    let on_record = sandbox.client.list_sessions(ListSessionsRequest::default(), None).await?;
    Ok(Tally::count(&finished, &on_record))
}

/// Starts a fleet's worth of sessions, and returns when every agent has its work.
async fn burst(sandbox: &Sandbox, narrator: Narrator) -> Result<Vec<Worker>> {
    let started = Instant::now();
    let starting = (0..SESSIONS).map(|_| Starting::spawn(sandbox)).collect::<Result<Vec<_>>>()?;
    let mut workers = try_join_all(starting.into_iter().map(Starting::granted)).await?;
    let took = length(started.elapsed());

    workers.sort_by_key(|worker| worker.grant.token);
    for Worker { grant, .. } in workers.iter().step_by(SESSIONS.div_ceil(GRANTS_SHOWN)) {
        narrator.say(format!("     {:<26}{}", grant.work, grant.arm))?;
    }
    let different: BTreeSet<_> = workers.iter().map(|worker| &worker.grant.work).collect();
    narrator.say(format!(
        "     ...\n   {} different tasks, each with a model, in {took}.\n",
        different.len()
    ))?;
    Ok(workers)
}

async fn finish(workers: impl IntoIterator<Item = Worker>) -> Result<Vec<Finished>> {
    let grade = || f64::from(rand::random_range(40..=90_u8)) / 100.0;
    try_join_all(workers.into_iter().map(|worker| worker.finish(grade()))).await
}

#[derive(Clone, Copy)]
struct Narrator {
    silent: bool,
}

impl Narrator {
    fn say(self, text: impl AsRef<str>) -> Result<()> {
        if self.silent { Ok(()) } else { output::print(&format!("{}\n", text.as_ref())) }
    }
}
