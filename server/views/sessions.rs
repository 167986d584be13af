//! Sessions, claims and cooldowns.

use std::ops::Bound::{Excluded, Unbounded};

use super::{page, text};
use crate::proto::*;
use crate::server::core::error::Result;
use crate::server::core::names::{Agent, Grade, Invalid, Key};
use crate::server::core::select::Selection;
use crate::server::core::sessions::{EndCause, Serial};
use crate::server::core::{self, Fleet};
use crate::server::rpc::optional;

pub fn sessions(fleet: &mut Fleet, request: ListSessionsRequest) -> Result<ListSessionsResponse> {
    let agent: Option<Agent> = optional(request.agent.as_deref())?;
    let newest = Serial(match request.page_token.as_str() {
        "" => u64::MAX,
        token => token
            .parse::<u64>()
            .map_err(|_| Invalid("that is not a page token".into()))?
            .saturating_sub(1),
    });
    let sessions: Box<dyn Iterator<Item = &core::sessions::Session>> = if request.running {
        Box::new(fleet.sessions().live_from(newest))
    } else {
        Box::new(fleet.sessions().all().range(..=newest).rev().map(|(_, session)| session))
    };
    let (sessions, next_page_token) = page(sessions.map(|it| (it.serial(), it)), |_, it| {
        let is_wanted = agent.as_ref().is_none_or(|agent| agent == it.agent())
            && (!request.selected || it.selection.is_some());
        is_wanted.then(|| session(fleet, it))
    });
    Ok(ListSessionsResponse { sessions, next_page_token })
}

pub fn session(fleet: &Fleet, session: &core::sessions::Session) -> Session {
    Session {
        name: session.name.to_string(),
        agent: session.agent().to_string(),
        state: state(session.end.map(|end| end.cause)).into(),
        work: session.selection.as_ref().and_then(|selection| work(fleet, selection)),
        category: text(session.category()),
        arm: text(session.granted_arm()),
        ran: text(session.arm().filter(|ran| Some(*ran) != session.granted_arm())),
        keys: session.claims.iter().map(|claim| claim.key.to_string()).collect(),
        started_at: Some(session.started_at.into()),
        until: fleet.lease_ends(session.serial()).map(Into::into),
        ended_at: session.end.map(|end| end.at.into()),
        outcome: outcome(session.outcome().filter(|_| !session.is_live())).into(),
        reward: session.grade().map(Grade::get),
        done: session.end.is_some_and(|end| end.done),
        cost: session.report.as_ref().and_then(|report| report.cost),
    }
}

pub fn work(fleet: &Fleet, selection: &Selection) -> Option<Work> {
    let work = selection.work.as_ref()?;
    Some(Work {
        key: work.key.to_string(),
        tier: work.tier.into(),
        category: text(selection.category.as_ref()),
        title: work.title.clone(),
        score: work.score.into(),
        file: fleet.file_of(work).map(Into::into),
        lessons: fleet.lessons_of(work).iter().map(|path| path.display().to_string()).collect(),
    })
}

pub fn state(end: Option<EndCause>) -> SessionState {
    match end {
        None => SessionState::Running,
        Some(EndCause::Reported) => SessionState::Reported,
        Some(EndCause::Released) => SessionState::Released,
        Some(EndCause::Lapsed) => SessionState::Lapsed,
        Some(EndCause::Cancelled) => SessionState::Cancelled,
        Some(EndCause::TimedOut) => SessionState::TimedOut,
    }
}

pub fn outcome(outcome: Option<core::sessions::Outcome>) -> Outcome {
    use core::sessions::Outcome::*;
    match outcome {
        None => Outcome::Unspecified,
        Some(Productive) => Outcome::Productive,
        Some(Noop) => Outcome::Noop,
        Some(Failed) => Outcome::Failed,
        Some(RateLimited) => Outcome::RateLimited,
        Some(Outage) => Outcome::Outage,
    }
}

pub fn claims(fleet: &mut Fleet, request: ListClaimsRequest) -> Result<ListClaimsResponse> {
    let holds =
        fleet.sessions().holds().range::<str, _>((Excluded(&*request.page_token), Unbounded));
    let (claims, next_page_token) = page(holds, |key, hold| {
        Some(Claim {
            key: key.to_string(),
            holder: fleet.sessions()[hold.holder].name.to_string(),
            token: hold.token.0,
            until: fleet.lease_ends(hold.holder).map(Into::into),
        })
    });
    Ok(ListClaimsResponse { claims, next_page_token })
}

pub fn cooldowns(
    fleet: &mut Fleet,
    request: ListCooldownsRequest,
) -> Result<ListCooldownsResponse> {
    let cooldowns = fleet.cooldowns().range::<str, _>((Excluded(&*request.page_token), Unbounded));
    let (cooldowns, next_page_token) = page(cooldowns, |key, it| Some(cooldown(key, it)));
    Ok(ListCooldownsResponse { cooldowns, next_page_token })
}

pub fn cooldown(key: &Key, cooldown: &core::cooldowns::Cooldown) -> Cooldown {
    Cooldown {
        key: key.to_string(),
        until: Some(cooldown.until.into()),
        reason: cooldown.reason.clone(),
    }
}
