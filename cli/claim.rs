//! `claim`.

use std::ffi::OsString;

use anyhow::Result;
use clap::builder::NonEmptyStringValueParser;
use fleetcoord::proto::{ClaimRequest, ClaimResponse, ClaimResult, Lease};
use fleetcoord::server::core::time::Period;

use crate::context::{agent_or_enclosing, enclosing_session, wire};
use crate::output::{self, Page, length, relative};
use crate::run::{Job, Stopping, Variables};
use crate::{Context, Exit};

/// Claim all of the keys or none, and with a command hold them while it runs
#[derive(clap::Args)]
#[command(after_help = "Examples:
  fleetcoord claim research:agent-memory --ttl 2h
  fleetcoord claim git:push --wait 5m -- git push
  fleetcoord claim digest:2026-06-25 --once -- ./send-digest.sh")]
pub struct Claim {
    /// Any text, such as task:fix-ci or github:gptme/gptme#2988
    #[arg(required = true, value_name = "KEY")]
    keys: Vec<String>,
    /// Add the keys to this session [default without a command: FLEETCOORD_SESSION]
    #[arg(long, value_name = "ID", value_parser = NonEmptyStringValueParser::new())]
    session: Option<String>,
    /// The agent's name [env: FLEETCOORD_AGENT]
    #[arg(long, value_name = "NAME")]
    agent: Option<String>,
    /// How long the lease lasts without a renewal
    #[arg(long, value_name = "DURATION", allow_hyphen_values = true)]
    ttl: Option<Period>,
    /// End the session after this long, renewed or not
    #[arg(long, value_name = "DURATION", allow_hyphen_values = true)]
    max_runtime: Option<Period>,
    /// Wait this long for the keys, in order of arrival
    #[arg(long, value_name = "DURATION", allow_hyphen_values = true)]
    wait: Option<Period>,
    /// Once reported done, or once the command exits 0, the keys are never granted again
    #[arg(long)]
    once: bool,
    #[command(flatten)]
    stopping: Stopping,
    /// The command to run
    #[arg(last = true, value_name = "CMD")]
    command: Vec<OsString>,
}

impl Claim {
    pub async fn run(self, cx: &Context) -> Result<Exit> {
        let supervised = !self.command.is_empty();
        // A command gets a session of its own, so that nested ones exclude each other.
        let session = self.session.or_else(|| enclosing_session().filter(|_| !supervised));
        let (ttl, max_runtime) = (wire(self.ttl), wire(self.max_runtime));
        let request = ClaimRequest {
            session: session.unwrap_or_default(),
            agent: agent_or_enclosing(self.agent).unwrap_or_default(),
            keys: self.keys,
            lease: Some(Lease { ttl, max_runtime, renewing: supervised, supervised }),
            wait: wire(self.wait),
            once: self.once,
        };
        let client = cx.client()?;
        let reply = client.claim(request.clone()).await?;

        if supervised && reply.result() == ClaimResult::Granted {
            let job = Job {
                session: reply.session().into(),
                command: self.command,
                variables: Variables::of_claim(&reply, &request.keys[0]).with_agent(request.agent),
                max_runtime: reply.max_runtime.and_then(|left| left.try_into().ok()),
                stopping: self.stopping,
                grader: None,
                done_on_success: self.once,
                quiet: true,
            };
            return job.run(&client).await;
        }
        let describe = |page: &mut Page| describe(page, &reply, &request.keys);
        if supervised && !cx.json {
            output::note(Page::written_by(describe));
        } else {
            cx.show(&reply, describe)?;
        }
        Ok(match reply.result() {
            ClaimResult::Granted => Exit::DONE,
            ClaimResult::Held | ClaimResult::Cooling | ClaimResult::Done => Exit::REFUSED,
            ClaimResult::Lost => Exit::LEASE_LOST,
            ClaimResult::Unspecified => Exit::ERROR,
        })
    }
}

fn describe(page: &mut Page, reply: &ClaimResponse, keys: &[String]) {
    let reason = reply.reason.as_deref().unwrap_or(reply.key());
    page.line(match reply.result() {
        ClaimResult::Granted => format!("Granted {}", keys.join(", ")),
        ClaimResult::Held | ClaimResult::Cooling => format!("{reason}. --wait queues for it."),
        ClaimResult::Done => format!("{reason}."),
        ClaimResult::Lost => {
            "That session has ended. For a new one, leave out --session and FLEETCOORD_SESSION."
                .into()
        }
        ClaimResult::Unspecified => "The server's answer is unknown to this version.".into(),
    });
    page.facts([
        ("  session", reply.session.clone()),
        ("  name", reply.name.clone()),
        ("  token", reply.token.map(|token| token.to_string())),
        ("  lease", reply.ttl.and_then(|ttl| ttl.try_into().ok()).map(length)),
        ("  ends", reply.until.map(relative)),
    ]);
}
