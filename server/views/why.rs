//! `why`: the recorded decision of a session, or the present standing of a key.

use super::{gate, session, task, tasks, text};
use crate::proto::*;
use crate::server::core::error::{Error, Result};
use crate::server::core::names::Key;
use crate::server::core::obstacle::{Ending, Obstacle};
use crate::server::core::tasks::{Asker, BrokenFile, Entry};
use crate::server::core::{self, Fleet};

pub fn why(fleet: &mut Fleet, request: WhyRequest) -> Result<WhyResponse> {
    let asker = tasks::asker(request.agent.as_deref(), request.pool.as_deref())?;
    if let Ok(session) = fleet.sessions().find(&request.subject) {
        return Ok(of_session(fleet, session));
    }
    let key = fleet.resolve_key(request.subject.parse()?);
    let task_file = key.of_kind("task").and_then(|id| fleet.tasks().file(id));
    let mut why = match (task_file, fleet.lane_of(&key)) {
        (Some(file), _) => of_task(fleet, file, &asker),
        (None, Some(lane)) => {
            judged(&key, lane.item_obstacle(&key, &asker), "is on offer in Tier 3")
        }
        (None, None) => of_other_key(fleet, &key)?,
    };
    why.subject = key.to_string();
    why.session = fleet.holder(&key).map(|holder| session(fleet, holder));
    if let Some(obstacle) = fleet.fleet_obstacle().filter(|_| why.eligible == Some(true)) {
        why.reasons.push(format!("Select grants nothing just now: {obstacle}"));
    }
    Ok(why)
}

fn of_session(fleet: &Fleet, it: &core::sessions::Session) -> WhyResponse {
    let selection = it.selection.as_deref().cloned().unwrap_or_default();
    let began = match (&selection.work, &selection.arm) {
        (Some(work), Some(arm)) => format!("was given {} on {arm}", work.key),
        (Some(work), None) => format!("was given {}", work.key),
        (None, Some(arm)) => format!("was given {arm}, and no work"),
        (None, None) if it.selection.is_some() => "was given no work and no arm".into(),
        (None, None) => "claimed its keys directly".into(),
    };
    let rivals = selection.runners_up.iter().map(|rival| Work {
        key: rival.key.to_string(),
        tier: rival.tier.into(),
        category: text(rival.category.as_ref()),
        score: rival.score.into(),
        ..Default::default()
    });
    let ended = it.end.map_or("it is running".into(), |end| end.cause.to_string());
    WhyResponse {
        subject: it.name.to_string(),
        summary: format!("{} {began}, and {ended}.", it.name),
        session: Some(session(fleet, it)),
        runners_up: rivals.collect(),
        policy: it.selection.as_ref().map(|selection| selection.policy.to_string()),
        reasons: selection.reasons,
        signals: selection.signals,
        ..Default::default()
    }
}

fn of_task(
    fleet: &Fleet,
    file: &std::result::Result<Entry, BrokenFile>,
    asker: &Asker,
) -> WhyResponse {
    let (task, entry) = (task(fleet, file, asker), file.as_ref().ok());
    let (summary, mut reasons) = match entry.filter(|_| task.eligible) {
        Some(entry) => (
            format!("{} is on offer in Tier {}.", entry.key, fleet.task_tier(entry)),
            vec![fleet.task_score(entry).to_string()],
        ),
        None => (
            format!("task:{} is not on offer: it is {}.", task.id, task.status.replace('_', " ")),
            task.why_not.clone(),
        ),
    };
    reasons.extend(entry.into_iter().flat_map(|entry| entry.task.ignored.clone()));
    WhyResponse {
        summary,
        reasons,
        eligible: Some(task.eligible),
        until: task.until,
        gate: entry.and_then(|entry| gate(fleet, entry)),
        task: Some(task),
        ..Default::default()
    }
}

fn of_other_key(fleet: &Fleet, key: &Key) -> Result<WhyResponse> {
    let policy = fleet.policy();
    if let Ok(id) = policy.arm(key.of_kind("arm").unwrap_or(key)) {
        return Ok(judged(key, fleet.arm_obstacle(id, &policy.arms[id]), "can run"));
    }
    match fleet.key_obstacle(key) {
        // Far more likely a slip than a key that nobody has touched.
        None if !key.contains(':')
            || ["task", "lane", "arm"].iter().any(|kind| key.of_kind(kind).is_some()) =>
        {
            Err(Error::NotFound(format!(
                "there is no task, lane, arm or session {:?}, and no claim on it",
                &**key
            )))
        }
        obstacle => Ok(judged(key, obstacle, "is free to claim")),
    }
}

fn judged(key: &Key, obstacle: Option<Obstacle>, if_clear: &str) -> WhyResponse {
    WhyResponse {
        summary: format!(
            "{key} {}.",
            if obstacle.is_none() { if_clear } else { "is not available" }
        ),
        eligible: Some(obstacle.is_none()),
        until: Ending::known_for(&obstacle).map(Into::into),
        reasons: obstacle.iter().map(Obstacle::to_string).collect(),
        ..Default::default()
    }
}
