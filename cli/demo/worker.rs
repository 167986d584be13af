//! One real `fleetcoord run`, around a stand-in for an agent.

use std::process::Stdio;

use anyhow::{Context, Result, bail};
use serde::Serialize;
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};
use tokio::process::Child;

use super::sandbox::Sandbox;

/// Says what it was granted, works until it is given a grade, and reports the work done.
const AGENT: &str = r#"
echo "$FLEETCOORD_WORK $FLEETCOORD_TOKEN $FLEETCOORD_HARNESS:$FLEETCOORD_MODEL"
read -r grade && exec "$0" report --outcome productive --reward "$grade" --done >/dev/null"#;

/// What an agent was told.
#[derive(Debug, Clone, Serialize)]
pub struct Grant {
    pub work: String,
    pub token: u64,
    pub arm: String,
}

/// A session that has ended.
#[derive(Debug)]
pub struct Finished {
    pub grant: Grant,
    pub grade: f64,
    /// `run` exited 0, so it was never told of a lost lease.
    pub kept_lease: bool,
}

/// A `run` that has yet to be granted work. Dropping it kills it.
pub struct Starting(Child);

/// A `run` whose agent is at work.
pub struct Worker {
    pub grant: Grant,
    process: Child,
}

impl Starting {
    pub fn spawn(sandbox: &Sandbox) -> Result<Self> {
        let mut command = sandbox.command()?;
        command.args(["run", "--agent", "bob", "--", "/bin/sh", "-c", AGENT]);
        command.arg(sandbox.program()).stdin(Stdio::piped()).stdout(Stdio::piped());
        Ok(Self(command.process_group(0).kill_on_drop(true).spawn()?))
    }

    pub async fn granted(self) -> Result<Worker> {
        let mut process = self.0;
        let mut said = BufReader::new(process.stdout.take().expect("it is piped")).lines();
        let line = said.next_line().await?.context("a session was granted no work")?;
        let [work, token, arm] = line.split(' ').collect::<Vec<_>>()[..] else {
            bail!("a session was told {line:?}");
        };
        Ok(Worker {
            grant: Grant { work: work.into(), token: token.parse()?, arm: arm.into() },
            process,
        })
    }
}

impl Worker {
    pub async fn finish(mut self, grade: f64) -> Result<Finished> {
        let mut input = self.process.stdin.take().expect("it is piped");
        // If the session was stopped meanwhile, this fails, and its exit code tells.
        let _ = input.write_all(format!("{grade}\n").as_bytes()).await;
        let kept_lease = self.process.wait().await?.success();
        Ok(Finished { grant: self.grant, grade, kept_lease })
    }
}
