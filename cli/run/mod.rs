//! `run`, and the supervision that it shares with `claim -- CMD`.

mod grader;
mod group;
mod job;
mod signals;
mod supervisor;
mod terminal;
mod variables;

use std::ffi::OsString;

use anyhow::Result;
use fleetcoord::proto::{SelectResponse, SelectResult};
use fleetcoord::server::core::time::Period;

pub use group::Group;
pub use job::{Job, Stopping};
pub use signals::Signals;
pub use variables::Variables;

use crate::output::{self, Page};
use crate::select::{self, Selection};
use crate::{Context, Exit};
use grader::Grader;

/// Select work, run a command on it while renewing the lease, and report how it went
///
/// The command gets FLEETCOORD_SESSION, _TOKEN, _WORK, _CATEGORY, _HARNESS, _MODEL, _TASK_FILE and
/// _BRIEF. It may call `fleetcoord report` itself.
#[derive(clap::Args)]
#[command(override_usage = "fleetcoord run [OPTIONS] -- <CMD>...")]
#[command(after_help = r#"Example:
  fleetcoord run --agent bob --max-runtime 50m --grade ./grade.sh -- \
    sh -c 'claude -p --model "$FLEETCOORD_MODEL" "$FLEETCOORD_BRIEF"'"#)]
pub struct Run {
    #[command(flatten)]
    selection: Selection,
    /// A shell command to run afterwards, which prints a grade from 0 to 1 or a JSON report
    #[arg(long, value_name = "CMD")]
    grade: Option<String>,
    /// How long the grader may take
    #[arg(long, value_name = "DURATION", default_value = "5m", allow_hyphen_values = true)]
    grade_timeout: Period,
    #[command(flatten)]
    stopping: Stopping,
    /// Print only warnings and errors
    #[arg(long, short)]
    quiet: bool,
    /// The command to run
    #[arg(trailing_var_arg = true, required = true, value_name = "CMD")]
    command: Vec<OsString>,
}

impl Run {
    pub async fn run(self, cx: &Context) -> Result<Exit> {
        let client = cx.client()?;
        let request = self.selection.into_request(true);
        let agent = request.agent.clone();
        let reply = client.select(request).await?;

        if reply.result() != SelectResult::Granted {
            let describe = |page: &mut Page| select::describe(page, &reply);
            if cx.json {
                cx.show(&reply, describe)?;
            } else if !self.quiet {
                output::note(Page::written_by(describe));
            }
            return Ok(select::exit_for(&reply));
        }
        if !self.quiet {
            output::note(output::printable(&announcement(&reply)));
        }
        let job = Job {
            session: reply.session().into(),
            command: self.command,
            variables: Variables::of_grant(&reply).with_agent(agent),
            max_runtime: reply.max_runtime.and_then(|left| left.try_into().ok()),
            stopping: self.stopping,
            grader: self.grade.map(|script| Grader { script, timeout: self.grade_timeout.get() }),
            done_on_success: false,
            quiet: self.quiet,
        };
        job.run(&client).await
    }
}

/// `bob#17 started task:fix-ci with codex:gpt-5.5`.
fn announcement(grant: &SelectResponse) -> String {
    let work = grant.work.as_ref().map(|work| format!(" {}", work.key)).unwrap_or_default();
    let arm = grant.arm.as_ref().map(|arm| format!(" with {}", arm.id)).unwrap_or_default();
    let signals = match &grant.signals[..] {
        [] => String::new(),
        signals => format!(" ({})", signals.join(", ")),
    };
    format!("{} started{work}{arm}{signals}", grant.name())
}
