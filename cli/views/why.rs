//! `why`.

use anyhow::Result;
use fleetcoord::proto::{Session, WhyRequest, WhyResponse};

use crate::context::enclosing_session;
use crate::exit::Usage;
use crate::output::{Page, progress, relative};
use crate::select::standing;
use crate::{Context, Exit, gates};

/// Explain why work is or is not on offer, or how a session's work was chosen
#[derive(clap::Args)]
#[command(after_help = "Examples:
  fleetcoord why task:fix-ci
  fleetcoord why 'bob#17'")]
pub struct Why {
    /// A key, a task id, or a session's name or id [default: FLEETCOORD_SESSION]
    #[arg(value_name = "KEY|SESSION")]
    subject: Option<String>,
    /// Judge a key for this agent
    #[arg(long, value_name = "NAME")]
    agent: Option<String>,
    /// Judge a key for this pool
    #[arg(long)]
    pool: Option<String>,
}

impl Why {
    pub async fn run(self, cx: &Context) -> Result<Exit> {
        let Self { subject, agent, pool } = self;
        let subject = (subject.or_else(enclosing_session)).ok_or_else(|| {
            Usage("name a key or a session, as in `fleetcoord why task:fix-ci`".into())
        })?;
        let why = cx.client()?.why(WhyRequest { subject, agent, pool }).await?;
        cx.show(&why, |page| describe(page, &why))?;
        Ok(Exit::DONE)
    }
}

fn describe(page: &mut Page, why: &WhyResponse) {
    let of_session = |fact: fn(&Session) -> Option<String>| why.session.as_ref().and_then(fact);
    page.line(&why.summary);
    page.facts([
        ("  changes", why.until.map(relative)),
        ("  file", why.task.as_ref().map(|task| task.file.clone())),
        ("  state", of_session(|session| Some(progress(session)))),
        ("  started", of_session(|session| session.started_at.map(relative))),
        ("  work", of_session(|session| session.work.as_ref().map(standing))),
        ("  arm", of_session(|session| session.arm.clone())),
        ("  ran", of_session(|session| session.ran.clone())),
        ("  grade", of_session(|session| session.reward.map(|grade| grade.to_string()))),
        ("  policy", why.policy.clone()),
    ]);
    page.section("Signals", &why.signals);
    page.section("Why", &why.reasons);
    let runners_up = why.runners_up.iter().map(|work| format!("{} ({})", work.key, standing(work)));
    page.section("Runners-up", runners_up);
    if let Some(gate) = &why.gate {
        gates::describe(page, gate);
    }
}
