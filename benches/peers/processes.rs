//! What a spawn script feels: whole `select` processes, alone and in a burst.

use std::collections::BTreeSet;
use std::process::Command;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use serde_json::Value;

use crate::goals::Aim::{AtLeast, AtMost};
use crate::goals::Goals;
use crate::support::harness::Fleet;
use crate::support::measure::{Times, milliseconds, timed, timed_together};
use crate::support::{BURST, print_table, sessions, workspace};
use crate::{TASKS, etcd, peer};

const RUNS: usize = 200;
const BURSTS: usize = 9;
const BURST_TASKS: usize = 500;
const SELECT: &str = "select --agent bob --json";

pub async fn one_select(goals: &mut Goals) -> Result<()> {
    let (fleet, etcd) = (workspace::fleet(TASKS)?.started(), etcd::start()?);
    let mut times: [Times; 3] = Default::default();
    for _ in 0..RUNS {
        times[0].0.push(select(&fleet).await?);
        times[1].0.push(timed(&mut etcd::etcdctl_put(&etcd)?)?.0);
        times[2].0.push(timed(&mut empty_process()?)?.0);
    }
    let [select, put, empty] = times.map(|times| times.median());
    print_times("one process", [("select", select), ("etcdctl put", put), ("true", empty)]);
    goals.note("etcdctl_vs_cli", put.div_duration_f64(select), AtLeast(4.0));
    goals.note("cli_vs_empty", select.div_duration_f64(empty), AtMost(5.0));
    Ok(())
}

/// The median time of a `select` process on each fleet.
pub async fn select_times<const N: usize>(fleets: [&Fleet; N]) -> Result<[Duration; N]> {
    let mut times = [const { Times(Vec::new()) }; N];
    for _ in 0..RUNS {
        for (fleet, times) in fleets.iter().zip(&mut times) {
            times.0.push(select(fleet).await?);
        }
    }
    Ok(times.map(|times| times.median()))
}

async fn select(fleet: &Fleet) -> Result<Duration> {
    let (time, printed) = timed(&mut fleet.command(SELECT))?;
    sessions::report(&fleet.client(), text(&printed, "/session")?).await?;
    Ok(time)
}

/// Each burst meets a new server, and must get exactly the tasks that were made urgent.
pub fn burst(goals: &mut Goals) -> Result<()> {
    let (mut selects, mut empties) = (Times::default(), Times::default());
    for _ in 0..BURSTS {
        let fleet = workspace::fleet(BURST_TASKS)?;
        let urgent = (0..BURST).map(|number| workspace::id(number * (BURST_TASKS / BURST)));
        urgent.clone().for_each(|id| fleet.write_task(&id, "state: todo\npriority: urgent"));
        let best: BTreeSet<String> = urgent.map(|id| format!("task:{id}")).collect();
        let fleet = fleet.started();

        let (time, printed) = timed_together((0..BURST).map(|_| fleet.command(SELECT)).collect())?;
        let granted = printed.iter().map(|reply| text(reply, "/work/key"));
        ensure!(granted.collect::<Result<BTreeSet<_>>>()? == best, "the burst missed the best");
        selects.0.push(time);
        empties
            .0
            .push(timed_together((0..BURST).map(|_| empty_process()).collect::<Result<_>>()?)?.0);
    }
    let (select, empty) = (selects.median(), empties.median());
    print_times("43 at once", [("select", select), ("true", empty)]);
    goals.note("burst_seconds", select.as_secs_f64(), AtMost(0.15));
    goals.note("burst_vs_empty", select.div_duration_f64(empty), AtMost(3.0));
    Ok(())
}

fn empty_process() -> Result<Command> {
    let mut command = Command::new(peer::program("true")?);
    command.env_clear();
    Ok(command)
}

fn text(json: &[u8], pointer: &str) -> Result<String> {
    let reply: Value = serde_json::from_slice(json)?;
    let text = reply.pointer(pointer).and_then(Value::as_str);
    Ok(text.with_context(|| format!("no {pointer} in {reply}"))?.into())
}

fn print_times<const N: usize>(heading: &str, times: [(&str, Duration); N]) {
    print_table(&[heading, "ms"], times.map(|(name, time)| vec![name.into(), milliseconds(time)]));
}
