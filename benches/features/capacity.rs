//! What one server can carry: thousands of live sessions, and each store's throughput.

use std::time::Duration;

use anyhow::{Result, ensure};
use fleetcoord::client::{Attached, new_session_id};
use fleetcoord::proto::*;
use futures_util::future::try_join_all;
use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
use tokio::time::{Instant, sleep_until};

use crate::postgres::Cluster;
use crate::support::harness::Fleet;
use crate::support::load::{Crowd, Round, compare};
use crate::support::measure::{Times, cpu_time, milliseconds, resident_mib};
use crate::support::server::pid;
use crate::support::sessions::{self, Claimer, Selector, Transport};
use crate::support::{BURST, print_table, workspace};

const SESSIONS: usize = 5000;
/// Fifteen times as often as `run` renews by default.
const RENEW_EVERY: Duration = Duration::from_secs(1);
const TTL: Duration = Duration::from_secs(3);
const RENEWALS: u32 = 10;

/// Each session has a connection and a stream of its own, as under `run`, and none may lapse.
pub async fn renewals() -> Result<()> {
    let files = getrlimit(Resource::Nofile);
    setrlimit(Resource::Nofile, Rlimit { current: files.maximum, ..files })?;
    let fleet = workspace::fleet(crate::USUAL_TASKS)?.started();
    let mut streams = Vec::new();
    for _ in 0..SESSIONS {
        streams.push(fleet.client().attach().await?.0);
    }

    let (cpu_before, started) = (cpu_time(pid(&fleet))?, Instant::now());
    let sessions = streams.iter().enumerate().map(|(number, stream)| {
        keep_session(stream, number, started + RENEW_EVERY * number as u32 / SESSIONS as u32)
    });
    let times = Times(try_join_all(sessions).await?.concat());
    let busy = (cpu_time(pid(&fleet))? - cpu_before).div_duration_f64(started.elapsed());
    let live = fleet.client().get_status(GetStatusRequest {}).await?.sessions;
    ensure!(live as usize == SESSIONS, "only {live} sessions are live");

    let row = vec![
        SESSIONS.to_string(),
        milliseconds(times.median()),
        milliseconds(times.percentile(0.99)),
        format!("{:.0}%", busy * 100.0),
        format!("{:.0}", resident_mib(pid(&fleet))?),
    ];
    print_table(&["renewing each second", "p50 ms", "p99 ms", "of a core", "resident MiB"], [row]);
    Ok(())
}

/// Gives how long after it was due each renewal was answered.
async fn keep_session(stream: &Attached, number: usize, start: Instant) -> Result<Vec<Duration>> {
    sleep_until(start).await;
    let (session, keys) = (new_session_id(), vec![sessions::key(number)]);
    let lease = Some(Lease { ttl: Some(TTL.into()), renewing: true, ..Default::default() });
    let claim = ClaimRequest { session: session.clone(), keys, lease, ..Default::default() };
    ensure!(stream.claim(claim).await?.result() == ClaimResult::Granted, "a claim was refused");

    let mut times = Vec::new();
    for due in (1..=RENEWALS).map(|renewal| start + RENEW_EVERY * renewal) {
        sleep_until(due).await;
        let reply = stream.renew(RenewRequest { session: session.clone() }).await?;
        ensure!(reply.state() == SessionState::Running, "a lease was lost: {reply:?}");
        times.push(due.elapsed());
    }
    Ok(times)
}

/// The same loads on sled, and on a PostgreSQL on this machine with its default settings.
pub async fn stores() -> Result<()> {
    let database = Cluster::new();
    let sled = workspace::fleet(crate::USUAL_TASKS)?.started();
    let postgres = workspace::fleet(crate::USUAL_TASKS)?;
    let postgres = postgres.with_variable("FLEETCOORD_STORE", &database.url()).started();

    let mut rows = Vec::new();
    for clients in [1, BURST] {
        let claims = async |fleet: &Fleet| {
            let claimer =
                async |number| Ok(Claimer::new(Transport::stream(fleet.client()).await?, number));
            Crowd::of(clients, pid(fleet), claimer).await
        };
        let selects = async |fleet: &Fleet| {
            Crowd::of(clients, pid(fleet), async |_| Ok(Selector::new(fleet.client()))).await
        };
        let results = compare(
            [
                &mut claims(&sled).await?,
                &mut claims(&postgres).await?,
                &mut selects(&sled).await?,
                &mut selects(&postgres).await?,
            ],
            3,
            Duration::from_secs(1),
        )
        .await?;
        let names = ["claims, sled", "claims, PostgreSQL", "Select, sled", "Select, PostgreSQL"];
        rows.extend(names.iter().zip(results).map(|(name, round)| round.row(name, clients)));
    }
    print_table(&Round::HEADINGS, rows);
    Ok(())
}
