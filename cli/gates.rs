//! `gates`, `gate check` and `gate approve`.

use std::cmp::Reverse;

use anyhow::Result;
use fleetcoord::proto::{
    self, ApproveGateRequest, CheckGatesRequest, GateCondition, ListGatesRequest, Verdict,
};

use crate::output::{Page, count, relative};
use crate::{Context, Exit};

/// List what tasks are waiting for, those that hold up most first
#[derive(clap::Args)]
#[command(after_help = "Example:\n  fleetcoord gates --human --stale")]
pub struct Gates {
    /// Those that only a person can clear
    #[arg(long)]
    human: bool,
    /// Those whose text the server cannot read
    #[arg(long)]
    unreadable: bool,
    /// Those that may never clear by themselves
    #[arg(long)]
    stale: bool,
}

impl Gates {
    pub async fn run(self, cx: &Context) -> Result<Exit> {
        let Self { human, unreadable, stale } = self;
        let request = ListGatesRequest { human, unreadable, stale, ..Default::default() };
        let mut gates = cx.client()?.list_gates(request, None).await?;
        gates.sort_by_key(|gate| Reverse(gate.frees));
        cx.show(&gates, |page| {
            if gates.is_empty() {
                page.line(if human || unreadable || stale {
                    "No such gates."
                } else {
                    "No gates."
                });
            }
            gates.iter().for_each(|gate| describe(page, gate));
        })?;
        Ok(Exit::DONE)
    }
}

/// Check gates now, or approve one
#[derive(clap::Args)]
#[command(after_help = "Example:\n  fleetcoord gate approve fix-ci")]
pub struct Gate {
    #[command(subcommand)]
    action: Action,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Ask GitHub about every gate now
    #[command(after_help = "Example:\n  fleetcoord gate check --dry-run")]
    Check {
        /// Say what would be released, and release nothing
        #[arg(long)]
        dry_run: bool,
    },
    /// Clear the parts of a task's gate that only a person can judge
    #[command(after_help = "Example:\n  fleetcoord gate approve fix-ci")]
    Approve { task: String },
}

impl Gate {
    pub async fn run(self, cx: &Context) -> Result<Exit> {
        let client = cx.client()?;
        match self.action {
            Action::Check { dry_run } => {
                let reply = client.check_gates(CheckGatesRequest { dry_run }).await?;
                let verb = if dry_run { "Would release" } else { "Released" };
                cx.show(&reply, |page| {
                    let asked = count(reply.asked, "question");
                    let released = count(reply.released.len(), "task");
                    page.line(format!("Put {asked} to GitHub. {verb} {released}."));
                    page.section(verb, &reply.released);
                    page.section("Unanswered, so still shut", &reply.errors);
                })?;
            }
            Action::Approve { task } => {
                let reply = client.approve_gate(ApproveGateRequest { task }).await?;
                let gate = reply.gate.unwrap_or_default();
                cx.show(&gate, |page| describe(page, &gate))?;
            }
        }
        Ok(Exit::DONE)
    }
}

pub fn describe(page: &mut Page, gate: &proto::Gate) {
    let state = if gate.cleared { "cleared" } else { "shut" };
    let since = gate.waiting_since.map(|since| format!(", began {}", relative(since)));
    page.gap();
    page.line(format!(
        "{}: {} gate, {state}, frees {}{}",
        gate.task,
        gate.class(),
        count(gate.frees, "task"),
        since.unwrap_or_default()
    ));
    let stale = gate.stale.iter().map(|why| ["  stale".into(), why.clone()]);
    page.columns(gate.conditions.iter().flat_map(condition_rows).chain(stale));
}

fn condition_rows(condition: &GateCondition) -> Vec<[String; 2]> {
    let verdict = match condition.verdict() {
        Verdict::Cleared => "  cleared",
        Verdict::NotCleared => "  waiting",
        Verdict::Unknown | Verdict::Unspecified => "  unknown",
    };
    let mut rows = vec![[verdict.into(), condition.text.clone()]];
    if !condition.detail.is_empty() {
        let seen = condition.observed_at.map(|at| format!(" (seen {})", relative(at)));
        rows.push([String::new(), format!("{}{}", condition.detail, seen.unwrap_or_default())]);
    }
    rows.extend(condition.rewording.iter().map(|text| [String::new(), format!("try: {text}")]));
    rows
}
