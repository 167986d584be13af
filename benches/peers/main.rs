//! fleetcoord beside etcd and Valkey: `cargo bench --bench peers [-- --json]`.
//!
//! `docs/performance.md` gives the method. To run only some parts, name them: `memory`, `claims`,
//! `processes`, `growth`.

mod etcd;
mod goals;
mod peer;
mod processes;
#[path = "../support/mod.rs"]
mod support;
mod valkey;

use std::time::Duration;

use anyhow::Result;

use goals::Aim::{AtLeast, AtMost};
use goals::Goals;
use support::load::{Crowd, Round, Worker, compare};
use support::measure::{milliseconds, resident_mib, sync_time};
use support::server::{Listening, pid};
use support::sessions::{Claimer, Selector, Transport};
use support::{BURST, is_wanted, print_table, workspace};

const TASKS: usize = 1000;
const MOST_CLIENTS: usize = 256;
const ROUND: Duration = Duration::from_secs(1);

fn main() -> Result<()> {
    support::run(async {
        println!("{}\n{}", peer::version("etcd")?, peer::version("valkey-server")?);
        let cores = std::thread::available_parallelism()?;
        println!("{cores} cores; a sync takes {} ms", milliseconds(sync_time()?));

        let mut goals = Goals::default();
        if is_wanted("claims") {
            claims(&mut goals).await?;
        }
        if is_wanted("processes") {
            processes::one_select(&mut goals).await?;
            processes::burst(&mut goals)?;
        }
        if is_wanted("growth") {
            growth(&mut goals).await?;
        }
        if is_wanted("memory") {
            memory(&mut goals).await?;
        }
        goals.print();
        if support::has_flag("--json") {
            println!("{}", goals.json());
        }
        Ok(())
    })
}

/// Durable claims and releases, over loopback TCP.
async fn claims(goals: &mut Goals) -> Result<()> {
    let ours = Listening::start(workspace::fleet(TASKS)?)?;
    let (etcd, valkey) = (etcd::start()?, valkey::start()?);

    let unary = async |number| Ok(Claimer::new(Transport::Unary(ours.client()?), number));
    let stream = async |number| Ok(Claimer::new(Transport::stream(ours.client()?).await?, number));
    let select = async |_| Ok(Selector::new(ours.client()?));
    let in_etcd = async |number| etcd::Claimer::connect(&etcd, number).await;
    let in_valkey = async |number| valkey::Claimer::connect(&valkey, number).await;

    let mut rows = Vec::new();
    for (clients, rounds) in [(1, 3), (BURST, 7), (MOST_CLIENTS, 3)] {
        let results = compare(
            [
                &mut Crowd::of(clients, ours.pid(), unary).await?,
                &mut Crowd::of(clients, etcd.pid(), in_etcd).await?,
                &mut Crowd::of(clients, ours.pid(), stream).await?,
                &mut Crowd::of(clients, valkey.pid(), in_valkey).await?,
                &mut Crowd::of(clients, ours.pid(), select).await?,
            ],
            rounds,
            ROUND,
        )
        .await?;
        let names = ["unary", "etcd", "stream", "Valkey", "Select and Report"];
        rows.extend(names.iter().zip(results).map(|(name, round)| round.row(name, clients)));

        if clients == BURST {
            let [unary, etcd, stream, valkey, select] = results;
            goals.note("unary_vs_etcd", unary.per_second / etcd.per_second, AtLeast(2.0));
            goals.note("unary_p99_vs_etcd", unary.p99.div_duration_f64(etcd.p99), AtMost(0.5));
            goals.note("stream_vs_etcd", stream.per_second / etcd.per_second, AtLeast(4.0));
            goals.note("stream_vs_valkey", stream.per_second / valkey.per_second, AtLeast(1.0));
            goals.note("select_vs_etcd", select.per_second / etcd.per_second, AtLeast(1.0));
        }
    }
    print_table(&Round::HEADINGS, rows);
    print_memory("after the load", [ours.pid(), etcd.pid(), valkey.pid()])
}

/// What a Select and its Report cost the server with a hundred times the tasks.
async fn growth(goals: &mut Goals) -> Result<()> {
    let (few, many) = (workspace::fleet(100)?.started(), workspace::fleet(10_000)?.started());
    let [on_few, on_many] = compare(
        [
            &mut Crowd::of(1, pid(&few), async |_| Ok(Selector::new(few.client()))).await?,
            &mut Crowd::of(1, pid(&many), async |_| Ok(Selector::new(many.client()))).await?,
        ],
        5,
        ROUND,
    )
    .await?;
    let [cli_few, cli_many] = processes::select_times([&few, &many]).await?;

    let row = |tasks: &str, round: Round, cli| {
        vec![tasks.into(), round.server_cpu.as_micros().to_string(), milliseconds(cli)]
    };
    let rows = [row("100", on_few, cli_few), row("10,000", on_many, cli_many)];
    print_table(&["tasks", "server µs/op", "select process ms"], rows);
    let server = on_many.server_cpu.div_duration_f64(on_few.server_cpu);
    goals.note("server_10000_vs_100_tasks", server, AtMost(2.0));
    goals.note("cli_10000_vs_100_tasks", cli_many.div_duration_f64(cli_few), AtMost(1.3));
    Ok(())
}

/// New servers that hold the same tasks, and a burst of connected clients that each hold a key.
async fn memory(goals: &mut Goals) -> Result<()> {
    let ours = Listening::start(workspace::fleet(TASKS)?)?;
    let (etcd, valkey) = (etcd::start()?, valkey::start()?);
    let mut in_etcd = etcd::Claimer::connect(&etcd, 0).await?;
    let mut in_valkey = valkey::Claimer::connect(&valkey, 0).await?;
    for number in 0..TASKS {
        let text = workspace::task(number, workspace::waits_for_people_or_time);
        in_valkey.set(&workspace::id(number), &text).await?;
        in_etcd.put(workspace::id(number), text).await?;
    }

    let mut holders = Vec::new();
    for number in 0..BURST {
        let mut holder = (
            Selector::new(ours.client()?),
            etcd::Claimer::connect(&etcd, number).await?,
            valkey::Claimer::connect(&valkey, number).await?,
        );
        tokio::try_join!(holder.0.take(), holder.1.take(), holder.2.take())?;
        holders.push(holder);
    }
    let ratio = resident_mib(ours.pid())? / resident_mib(etcd.pid())?;
    goals.note("memory_vs_etcd", ratio, AtMost(0.5));
    print_memory("with 1,000 tasks and 43 sessions", [ours.pid(), etcd.pid(), valkey.pid()])
}

fn print_memory(when: &str, servers: [u32; 3]) -> Result<()> {
    let mut row = vec![when.to_owned()];
    for pid in servers {
        row.push(format!("{:.1}", resident_mib(pid)?));
    }
    print_table(&["resident MiB", "fleetcoord", "etcd", "Valkey"], [row]);
    Ok(())
}
