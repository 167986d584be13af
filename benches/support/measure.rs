//! Times, and what a process has used. The latter is read from Linux's `/proc`.

use std::fs;
use std::io::Write;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};

/// The unit of CPU time in `/proc/PID/stat`.
const CLOCK_TICK: Duration = Duration::from_millis(10);

#[derive(Debug, Clone, Default)]
pub struct Times(pub Vec<Duration>);

impl Times {
    /// The time that `share` of them do not exceed.
    pub fn percentile(&self, share: f64) -> Duration {
        let rank = ((self.0.len() as f64 * share).ceil() as usize).max(1) - 1;
        *self.0.clone().select_nth_unstable(rank).1
    }

    pub fn median(&self) -> Duration {
        self.percentile(0.5)
    }
}

pub fn median(values: impl IntoIterator<Item = f64>) -> f64 {
    let mut values: Vec<f64> = values.into_iter().collect();
    values.sort_by(f64::total_cmp);
    values[values.len() / 2]
}

/// With three significant digits or more.
pub fn milliseconds(time: Duration) -> String {
    let ms = time.as_secs_f64() * 1e3;
    let decimals = [1.0, 10.0, 100.0].iter().filter(|bound| ms < **bound).count();
    format!("{ms:.decimals$}")
}

/// Runs a process that must succeed. Gives how long it took, and what it printed.
pub fn timed(command: &mut Command) -> Result<(Duration, Vec<u8>)> {
    let started = Instant::now();
    let output = command.output().with_context(|| format!("cannot run {command:?}"))?;
    let time = started.elapsed();
    ensure!(output.status.success(), "{command:?}: {}", String::from_utf8_lossy(&output.stderr));
    Ok((time, output.stdout))
}

/// Starts all of the processes, and then waits for them. Each must succeed.
pub fn timed_together(commands: Vec<Command>) -> Result<(Duration, Vec<Vec<u8>>)> {
    let started = Instant::now();
    let spawn = |mut command: Command| command.stdout(Stdio::piped()).spawn();
    let children = commands.into_iter().map(spawn).collect::<Result<Vec<_>, _>>()?;
    let outputs = children.into_iter().map(|child| child.wait_with_output());
    let outputs = outputs.collect::<Result<Vec<_>, _>>()?;
    let time = started.elapsed();
    ensure!(outputs.iter().all(|output| output.status.success()), "a process failed");
    Ok((time, outputs.into_iter().map(|output| output.stdout).collect()))
}

/// The CPU time of all of a process's threads, in the kernel too.
pub fn cpu_time(pid: u32) -> Result<Duration> {
    let stat = fs::read_to_string(format!("/proc/{pid}/stat"))?;
    let (_, after_name) = stat.rsplit_once(") ").context("an odd /proc/PID/stat")?;
    let user_and_system = after_name.split(' ').skip(11).take(2).map(str::parse::<u32>);
    Ok(CLOCK_TICK * user_and_system.sum::<Result<u32, _>>()?)
}

pub fn resident_mib(pid: u32) -> Result<f64> {
    let status = fs::read_to_string(format!("/proc/{pid}/status"))?;
    let kib = status.lines().find_map(|line| line.strip_prefix("VmRSS:")?.strip_suffix("kB"));
    Ok(kib.context("an odd /proc/PID/status")?.trim().parse::<f64>()? / 1024.0)
}

/// How long the disk under the servers takes to make a small append durable.
pub fn sync_time() -> Result<Duration> {
    let mut file = tempfile::tempfile()?;
    let append = |_| {
        let started = Instant::now();
        file.write_all(&[0; 512])?;
        file.sync_data().map(|()| started.elapsed())
    };
    Ok(Times((0..200).map(append).collect::<Result<_, _>>()?).median())
}
