//! A session under a wrapper: its command, its grader, and the one report that ends it.

use std::ffi::OsString;
use std::io::ErrorKind;
use std::time::Duration;

use anyhow::{Context, Result};
use fleetcoord::client::{self, Client, Delivery, Keeper, Loss};
use fleetcoord::proto::{self, ExitKind, ReportRequest, SessionState};
use fleetcoord::server::core::time::Period;
use tokio::process::Command;
use tokio::time::Instant;

use super::grader::{Graded, Grader};
use super::signals::Signals;
use super::supervisor::{Ended, Stop, Supervisor};
use super::{Group, Variables, variables};
use crate::report::{say_kept, summary};
use crate::{Exit, output};

#[derive(clap::Args)]
pub struct Stopping {
    /// How long the command gets between SIGTERM and SIGKILL
    #[arg(long, value_name = "DURATION", default_value = "10s", allow_hyphen_values = true)]
    kill_after: Period,
}

pub struct Job {
    pub session: String,
    pub command: Vec<OsString>,
    pub variables: Variables,
    pub max_runtime: Option<Duration>,
    pub stopping: Stopping,
    pub grader: Option<Grader>,
    /// Exit code 0 means that the work is finished.
    pub done_on_success: bool,
    pub quiet: bool,
}

impl Job {
    pub async fn run(self, client: &Client) -> Result<Exit> {
        let deadline = self.max_runtime.map(|left| Instant::now() + left);
        let keeper = client.keep(&self.session).await?;
        if let Some(loss) = keeper.loss() {
            return Ok(Exit::lease_lost(loss));
        }
        let signals = Signals::catch().context("cannot catch signals")?;
        let mut supervisor = Supervisor { signals, grace: self.stopping.kill_after.get() };

        let (ended, started) = match self.start(client) {
            Ok(group) => (supervisor.watch(group, deadline, keeper.lost()).await?, true),
            Err(code) => (Ended { code, runtime: Duration::ZERO, stop: None }, false),
        };
        let mut kind = exit_kind(ended.stop);
        let mut report = ReportRequest::default();
        if started && kind != ExitKind::Interrupted {
            match self.grade(client, &mut supervisor, &keeper, ended.code).await {
                Graded::As(graded) => report = graded,
                Graded::Not => {}
                Graded::Interrupted => kind = ExitKind::Interrupted,
            }
        }
        if self.done_on_success && ended.code == 0 && ended.stop.is_none() {
            report.done = Some(true);
        }
        report.session = self.session.clone();
        let runtime = Some(ended.runtime.into());
        report.exit = Some(proto::Exit { kind: kind.into(), code: ended.code, runtime });

        let delivery = tokio::select! {
            biased;
            delivery = deliver(client, report.clone()) => delivery,
            () = supervisor.signals.next_ending() => client.report_later(&report),
        };
        Ok(self.conclude(&ended, delivery))
    }

    /// If the command cannot be started, gives the exit code that a shell would.
    fn start(&self, client: &Client) -> Result<Group, i32> {
        let mut command = Command::new(&self.command[0]);
        self.variables.apply(command.args(&self.command[1..]), client);
        Group::spawn(command).map_err(|error| {
            output::note(format!("error: cannot run {}: {error}", self.command[0].display()));
            if error.kind() == ErrorKind::NotFound { 127 } else { 126 }
        })
    }

    async fn grade(
        &self,
        client: &Client,
        supervisor: &mut Supervisor,
        keeper: &Keeper,
        exit_code: i32,
    ) -> Graded {
        let Some(grader) = &self.grader else { return Graded::Not };
        let mut command = grader.command();
        self.variables.apply(&mut command, client);
        command.env(variables::EXIT_CODE, exit_code.to_string());
        grader.run(command, supervisor, keeper).await
    }

    fn conclude(&self, ended: &Ended, delivery: client::Result<Delivery>) -> Exit {
        let lost = match ended.stop {
            Some(Stop::Lost(loss)) => Some(Exit::lease_lost(loss)),
            Some(Stop::OutOfTime) => Some(Exit::lease_lost(Loss::Ended(SessionState::TimedOut))),
            Some(Stop::Signalled) | None => None,
        };
        let own = Exit(u8::try_from(ended.code).unwrap_or(u8::MAX));
        match delivery {
            Ok(Delivery::Recorded(reply)) => {
                if !self.quiet {
                    let lines = [summary(&reply)].into_iter().chain(reply.effects.clone());
                    lines.for_each(|line| output::note(output::printable(&line)));
                }
                let late = || Some(Exit::after_ending(reply.state())).filter(|e| *e != Exit::DONE);
                lost.or_else(late).unwrap_or(own)
            }
            Ok(Delivery::Kept(file)) => {
                say_kept(&file);
                lost.unwrap_or(own)
            }
            Err(error) => {
                let error = anyhow::Error::from(error).context("the session was not reported");
                lost.unwrap_or(Exit::explaining(&error))
            }
        }
    }
}

fn exit_kind(stop: Option<Stop>) -> ExitKind {
    match stop {
        None => ExitKind::Exited,
        Some(Stop::OutOfTime | Stop::Lost(Loss::Ended(SessionState::TimedOut))) => {
            ExitKind::TimedOut
        }
        Some(Stop::Signalled | Stop::Lost(_)) => ExitKind::Interrupted,
    }
}

/// Nothing that a grader printed, and no change of token, may cost a session its report.
async fn deliver(client: &Client, report: ReportRequest) -> client::Result<Delivery> {
    match (client.report(report.clone()).await, report.exit_only()) {
        (Err(refusal), Some(bare)) if refusal.is_refusal() => {
            output::warn(format!("reporting only the exit, as the server refused more: {refusal}"));
            client.report(bare).await
        }
        (Err(denied @ client::Error::Denied(_)), _) => {
            output::warn(denied);
            client.report_later(&report)
        }
        (delivery, _) => delivery,
    }
}
