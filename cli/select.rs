//! `select`, and the flags that `run` shares with it.

use std::io::{self, IsTerminal};

use anyhow::Result;
use clap::builder::NonEmptyStringValueParser;
use fleetcoord::proto::{Lease, SelectRequest, SelectResponse, SelectResult, Work};
use fleetcoord::server::core::time::Period;

use crate::context::{agent_or_enclosing, enclosing_session, wire};
use crate::exit::Usage;
use crate::output::{self, Page, length, relative, tally};
use crate::run::Variables;
use crate::{Context, Exit};

#[derive(clap::Args)]
pub struct Selection {
    /// The agent's name, which many sessions may share [env: FLEETCOORD_AGENT]
    #[arg(long, value_name = "NAME")]
    agent: Option<String>,
    /// Only work of this category
    #[arg(long)]
    category: Option<String>,
    /// Only this arm, written harness:model; can be repeated
    #[arg(long = "arm", value_name = "ID")]
    arms: Vec<String>,
    /// The pool of tasks to choose from [default: general]
    #[arg(long)]
    pool: Option<String>,
    /// Take this task, whatever the selector would say
    #[arg(long, value_name = "ID", conflicts_with = "arm_only")]
    task: Option<String>,
    /// Choose an arm and no work
    #[arg(long)]
    arm_only: bool,
    /// Choose work and no arm
    #[arg(long, conflicts_with_all = ["arm_only", "arms"])]
    work_only: bool,
    /// How long the lease lasts without a renewal
    #[arg(long, value_name = "DURATION", allow_hyphen_values = true)]
    ttl: Option<Period>,
    /// End the session as failed after this long, renewed or not
    #[arg(long, value_name = "DURATION", allow_hyphen_values = true)]
    max_runtime: Option<Period>,
    /// Use this session id; if it has selected before, the answer is the same grant
    #[arg(long, value_name = "ID", value_parser = NonEmptyStringValueParser::new())]
    session: Option<String>,
}

impl Selection {
    /// Without `--session` the client makes up an id.
    pub fn into_request(self, supervised: bool) -> SelectRequest {
        let (ttl, max_runtime) = (wire(self.ttl), wire(self.max_runtime));
        SelectRequest {
            session: self.session.unwrap_or_default(),
            agent: agent_or_enclosing(self.agent).unwrap_or_default(),
            category: self.category,
            arms: self.arms,
            pool: self.pool,
            task: self.task,
            arm_only: self.arm_only,
            work_only: self.work_only,
            lease: Some(Lease { ttl, max_runtime, renewing: supervised, supervised }),
            peek: false,
        }
    }
}

/// Pick work and an arm, and claim them
#[derive(clap::Args)]
#[command(after_help = r#"Examples:
  fleetcoord select --peek
  vars=$(fleetcoord select --agent bob --env) && eval "$vars""#)]
pub struct Select {
    #[command(flatten)]
    selection: Selection,
    /// Show what would be granted, and change nothing
    #[arg(long)]
    peek: bool,
    /// Print only the brief, for an agent's prompt
    #[arg(long, conflicts_with = "env")]
    context: bool,
    /// Print the variables that `run` would set, for `eval`
    #[arg(long)]
    env: bool,
}

impl Select {
    pub async fn run(mut self, cx: &Context) -> Result<Exit> {
        let for_a_program = self.context || self.env;
        if for_a_program && cx.json {
            return Err(Usage("give only one of --json, --context and --env".into()).into());
        }
        // In a loop around `--env`, the variable holds the session of the round before.
        if !self.peek && !self.env {
            self.selection.session = self.selection.session.or_else(enclosing_session);
        }
        let is_new = self.selection.session.is_none();
        let request = SelectRequest { peek: self.peek, ..self.selection.into_request(false) };
        let reply = cx.client()?.select(request).await?;
        let exit = exit_for(&reply);
        if !for_a_program {
            cx.show(&reply, |page| describe(page, &reply))?;
        } else if exit != Exit::DONE {
            output::note(Page::written_by(|page| describe(page, &reply)));
        } else if self.env {
            output::print(&exports(&reply)?)?;
        } else {
            // The brief goes into a prompt, which is no place for a credential.
            if let Some(session) = reply.session.as_ref().filter(|_| is_new) {
                output::note(format_args!("to report, set FLEETCOORD_SESSION={session}"));
            }
            output::print(&format!("{}\n", output::printable_lines(reply.brief.trim_end())))?;
        }
        Ok(exit)
    }
}

pub fn exit_for(reply: &SelectResponse) -> Exit {
    match reply.result() {
        SelectResult::Granted | SelectResult::Preview => Exit::DONE,
        SelectResult::Idle => Exit::NO_WORK,
        SelectResult::Held | SelectResult::Done => Exit::REFUSED,
        SelectResult::Lost => Exit::LEASE_LOST,
        SelectResult::Unspecified => Exit::ERROR,
    }
}

fn exports(grant: &SelectResponse) -> Result<String> {
    let mut script = String::new();
    for (name, value) in Variables::of_grant(grant).set() {
        script += &format!("export {name}={}\n", shlex::try_quote(value)?);
    }
    Ok(if io::stdout().is_terminal() { output::printable_lines(&script) } else { script })
}

pub fn describe(page: &mut Page, reply: &SelectResponse) {
    let what = match &reply.work {
        Some(work) => format!("{}: {}", work.key, work.title),
        None => "an arm and no work".into(),
    };
    page.line(match reply.result() {
        SelectResult::Granted => format!("Granted {what}"),
        SelectResult::Preview => format!("Would grant {what}"),
        SelectResult::Idle => "No work now.".into(),
        SelectResult::Held => "Another session holds that task.".into(),
        SelectResult::Done => "That task is done. `fleetcoord reopen` offers it again.".into(),
        SelectResult::Lost => {
            "That session has ended. For a new one, leave out --session and FLEETCOORD_SESSION."
                .into()
        }
        SelectResult::Unspecified => "The server's answer is unknown to this version.".into(),
    });
    page.facts([
        ("  work", reply.work.as_ref().map(standing)),
        ("  file", reply.work.as_ref().and_then(|work| work.file.clone())),
        ("  arm", reply.arm.as_ref().map(|arm| arm.id.clone())),
        ("  session", reply.session.clone()),
        ("  name", reply.name.clone()),
        ("  token", reply.token.map(|token| token.to_string())),
        ("  lease", reply.ttl.and_then(|ttl| ttl.try_into().ok()).map(length)),
        ("  passed over", tally(&reply.skipped)),
        ("  try again", reply.retry_at.map(relative)),
    ]);
    page.section("Signals", &reply.signals);
    page.section("Why", &reply.reasons);
}

/// `tier 2, code, score 61`.
pub fn standing(work: &Work) -> String {
    let category = work.category.as_ref().map(|name| format!("{name}, ")).unwrap_or_default();
    format!("tier {}, {category}score {:.0}", work.tier, work.score)
}
