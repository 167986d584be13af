//! The fleet's history, for another tool to take over.

use std::ops::Bound;

use super::{outcome, page, text};
use crate::proto::*;
use crate::server::core::Fleet;
use crate::server::core::bandit::Summary;
use crate::server::core::error::Result;
use crate::server::core::imports::record_id;
use crate::server::core::names::{ArmId, Grade, Invalid};
use crate::server::core::sessions::{EndCause, Serial, Session};
use crate::server::core::time::between;

pub fn export_sessions(
    fleet: &mut Fleet,
    request: ExportSessionsRequest,
) -> Result<ExportSessionsResponse> {
    let after = match request.page_token.as_str() {
        "" => Serial(0),
        token => token.parse().map_err(|_| Invalid("that is not a page token".into()))?,
    };
    let sessions = fleet.sessions().all().range((Bound::Excluded(after), Bound::Unbounded));
    let (records, next_page_token) = page(sessions, |_, session| record(session));
    Ok(ExportSessionsResponse { records, next_page_token })
}

fn record(session: &Session) -> Option<SessionRecord> {
    let end = session.end.filter(|_| session.selection.is_some())?;
    Some(SessionRecord {
        id: record_id(session),
        ended_at: Some(end.at.into()),
        arm: text(session.arm()),
        category: text(session.category()),
        outcome: outcome(session.outcome()).into(),
        grade: session.grade().map(Grade::get),
        cost: session.report.as_ref().and_then(|report| report.cost),
        name: Some(session.name.to_string()),
        runtime: Some(between(session.started_at, end.at).into()),
        timed_out: end.cause == EndCause::TimedOut,
    })
}

pub fn export_bandit(fleet: &mut Fleet, _: ExportBanditRequest) -> Result<ExportBanditResponse> {
    let bandit = fleet.bandit();
    let history = |arm: &ArmId| {
        let whole = bandit.summary(arm);
        let categories = bandit.categories(arm).into_iter().map(|category| {
            let part = bandit.summary_in(arm, category);
            let (summary, above_half) = (Some(part.into()), bandit.above_half(arm, part));
            CategoryHistory { category: category.to_string(), summary, above_half }
        });
        ArmHistory {
            arm: arm.to_string(),
            overall: Some(whole.into()),
            categories: categories.collect(),
            through: Some(fleet.now().wall.into()),
            above_half: bandit.above_half(arm, whole),
        }
    };
    Ok(ExportBanditResponse { arms: bandit.graded_arms().map(history).collect() })
}

impl From<Summary> for GradeSummary {
    fn from(Summary { mean, weight, grades }: Summary) -> Self {
        Self { grades, mean: mean.get(), weight }
    }
}
