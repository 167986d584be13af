//! `report` and `grade`.

use std::path::Path;

use anyhow::Result;
use fleetcoord::client::Delivery;
use fleetcoord::proto::{GradeRequest, Outcome, ReportRequest, ReportResponse, SessionState};
use fleetcoord::server::core::names::{self, Invalid};
use fleetcoord::server::core::time::Period;
use serde_json::json;

use crate::context::{session_or_enclosing, wire};
use crate::exit::Usage;
use crate::output;
use crate::{Context, Exit};

/// End a session with its outcome
#[derive(clap::Args)]
#[command(after_help = r#"Examples:
  fleetcoord report "$session" --outcome productive --reward 0.7 --done
  fleetcoord report --outcome rate-limited --retry-after 2h"#)]
pub struct Report {
    /// The session's id [default: FLEETCOORD_SESSION]
    session: Option<String>,
    /// productive, noop, failed, rate-limited or outage
    #[arg(long)]
    outcome: Outcome,
    /// The grade, from 0 to 1; without it the session is ungraded
    #[arg(long, value_name = "GRADE", allow_hyphen_values = true, value_parser = parse_grade)]
    reward: Option<f64>,
    /// The work is finished
    #[arg(long)]
    done: bool,
    /// The arm that really ran, if it is not the one granted
    #[arg(long, value_name = "ARM")]
    ran: Option<String>,
    /// What the session cost, in US dollars
    #[arg(long, value_name = "USD", allow_hyphen_values = true, value_parser = parse_cost)]
    cost: Option<f64>,
    /// With rate-limited or outage: when the arm can run again
    #[arg(long, value_name = "DURATION", allow_hyphen_values = true)]
    retry_after: Option<Period>,
}

impl Report {
    pub async fn run(self, cx: &Context) -> Result<Exit> {
        let request = ReportRequest {
            session: session_or_enclosing(self.session)?,
            outcome: self.outcome.into(),
            reward: self.reward,
            done: self.done.then_some(true),
            ran: self.ran,
            cost: self.cost,
            retry_after: wire(self.retry_after),
            exit: None,
        };
        match cx.client()?.report(request).await? {
            Delivery::Recorded(reply) => {
                cx.show(&reply, |page| {
                    page.line(summary(&reply));
                    reply.effects.iter().for_each(|effect| page.line(format!("  {effect}")));
                })?;
                Ok(Exit::after_ending(reply.state()))
            }
            Delivery::Kept(file) => {
                say_kept(&file);
                cx.show(&json!({"state": "kept", "file": file.display().to_string()}), |_| ())?;
                Ok(Exit::DONE)
            }
        }
    }
}

/// `bob#17 reported productive, grade 0.7, done`.
pub fn summary(reply: &ReportResponse) -> String {
    let name = &reply.name;
    if reply.state() == SessionState::Running {
        return format!("{name}: the report is held until its command exits");
    }
    if reply.outcome() == Outcome::Unspecified {
        return format!("{name} ended with no outcome");
    }
    let grade = reply.reward.map_or("ungraded".into(), |grade| format!("grade {grade}"));
    let done = if reply.done { ", done" } else { "" };
    format!("{name} reported {}, {grade}{done}", reply.outcome())
}

pub fn say_kept(file: &Path) {
    output::note(format!(
        "the server is not answering, so the report is kept in {} and will be delivered later",
        file.display()
    ));
}

/// Grade a session after its report, or correct its grade
#[derive(clap::Args)]
#[command(
    override_usage = "fleetcoord grade [OPTIONS] [SESSION] <GRADE>",
    after_help = r#"Example:
  fleetcoord grade "$session" 0.7"#
)]
pub struct Grade {
    /// The session's id, or inside `run` the grade alone
    #[arg(value_name = "SESSION", allow_hyphen_values = true)]
    first: String,
    /// From 0 to 1
    #[arg(value_name = "GRADE", allow_hyphen_values = true)]
    second: Option<String>,
}

impl Grade {
    pub async fn run(self, cx: &Context) -> Result<Exit> {
        let (session, grade) = match self.second {
            Some(grade) => (Some(self.first), grade),
            None => (None, self.first),
        };
        let reward = Some(parse_grade(&grade).map_err(|invalid| Usage(invalid.0))?);
        let request = GradeRequest { session: session_or_enclosing(session)?, reward };
        let reply = cx.client()?.grade(request).await?;
        cx.show(&reply, |page| {
            let arm = reply.arm.as_ref().map(|arm| format!(" on {arm}")).unwrap_or_default();
            let was = reply.previous.map(|was| format!(", in place of {was}")).unwrap_or_default();
            page.line(format!("Graded {}{arm}: {}{was}", reply.name, reply.reward));
        })?;
        Ok(Exit::DONE)
    }
}

/// Checked here as well as by the server, since a report may have to wait for one.
pub fn parse_grade(text: &str) -> Result<f64, Invalid> {
    let number: f64 = (text.trim().parse())
        .map_err(|_| Invalid(format!("a grade is a number from 0 to 1, not {text:?}")))?;
    names::Grade::try_from(number).map(names::Grade::get)
}

fn parse_cost(text: &str) -> Result<f64, Invalid> {
    let cost = text.trim().trim_start_matches('$').parse().ok();
    cost.filter(|cost| (0.0..f64::INFINITY).contains(cost))
        .ok_or_else(|| Invalid(format!("a cost is a number of dollars, 0 or more, not {text:?}")))
}
