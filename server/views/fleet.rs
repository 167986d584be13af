//! The fleet as a whole: its status, its health and its events.

use super::{PAGE, text};
use crate::proto::*;
use crate::server::core::Fleet;
use crate::server::core::error::Result;
use crate::server::core::health::Pulse;
use crate::server::core::tasks::Asker;

const BROKEN_FILES_NAMED: usize = 20;
const BEATS_SHOWN: usize = 200;

pub fn status(fleet: &mut Fleet, started_at: jiff::Timestamp) -> GetStatusResponse {
    let alerts = alerts(fleet);
    let (policy, sessions, tally) =
        (fleet.policy(), fleet.sessions(), fleet.tally_tasks(&Asker::default()));
    let mut tasks = tally.skipped_by_label();
    tasks.insert("ready", tally.ready.values().sum());
    tally.finished.iter().for_each(|(label, count)| *tasks.entry(label).or_default() += count);
    let broken = fleet.tasks().broken().chain(fleet.ideas().broken());
    GetStatusResponse {
        version: env!("CARGO_PKG_VERSION").into(),
        started_at: Some(started_at.into()),
        policy: policy.id.to_string(),
        tasks_dir: policy.tasks.as_ref().map(|directory| directory.display().to_string()),
        paused: fleet.is_paused(),
        running: sessions.running(),
        max_running: policy.max_running,
        sessions: sessions.live_count() as u32,
        claims: sessions.holds().len() as u32,
        waiters: fleet.waiting() as u32,
        cooldowns: fleet.cooldowns().len() as u32,
        calm: fleet.is_calm(),
        tasks: tasks.into_iter().map(|(label, count)| (label.into(), count)).collect(),
        ready_by_tier: tally.ready.iter().map(|(tier, count)| ((*tier).into(), *count)).collect(),
        broken_files: broken.take(BROKEN_FILES_NAMED).map(ToString::to_string).collect(),
        alerts,
    }
}

pub fn calm(fleet: &Fleet) -> GetCalmResponse {
    let (running, below) = (fleet.sessions().running(), fleet.policy().sessions.calm_below);
    GetCalmResponse { open: fleet.is_calm(), running, below }
}

fn alerts(fleet: &mut Fleet) -> Vec<Alert> {
    fleet.review();
    let alerts = fleet.alerts().iter();
    alerts
        .map(|(name, it)| Alert {
            name: name.clone(),
            message: it.message.clone(),
            since: Some(it.since.into()),
        })
        .collect()
}

pub fn health(fleet: &mut Fleet, _: GetHealthRequest) -> Result<GetHealthResponse> {
    let (alerts, mix) = (alerts(fleet), fleet.mix());
    let categories = mix.categories.iter().map(|(category, grades)| CategoryHealth {
        category: category.to_string(),
        sessions: grades.sessions as u32,
        grades: grades.count as u32,
        mean: grades.mean(),
    });
    let droughts = fleet.droughts().map(|(lane, since)| Drought {
        source: text(lane).unwrap_or_else(|| "fleet".into()),
        since: Some(since.into()),
    });
    Ok(GetHealthResponse {
        heartbeat: Some(heartbeat(fleet)),
        alerts,
        sessions: mix.sessions as u32,
        noop_rate: mix.noop_rate(),
        override_rate: mix.override_rate(),
        tier_shares: mix.tier_shares().map(|(tier, share)| (tier.into(), share)).collect(),
        categories: categories.collect(),
        category_spread: mix.spread(),
        droughts: droughts.collect(),
    })
}

fn heartbeat(fleet: &Fleet) -> Heartbeat {
    let heartbeat = fleet.heartbeat();
    let state = match heartbeat.pulse {
        Pulse::WarmingUp => HeartbeatState::WarmingUp,
        Pulse::Healthy => HeartbeatState::Healthy,
        Pulse::Approaching => HeartbeatState::Approaching,
        Pulse::Drifting => HeartbeatState::Drifting,
    };
    let drag = heartbeat.drag.iter().map(|it| Drag {
        category: it.category.to_string(),
        mean: it.mean,
        n: it.count as u32,
    });
    let beats = fleet.beats(BEATS_SHOWN).into_iter();
    Heartbeat {
        state: state.into(),
        mean: heartbeat.mean,
        n: heartbeat.count as u32,
        threshold: fleet.policy().health.threshold,
        w7: heartbeat.last_seven,
        low: heartbeat.low as u32,
        high: heartbeat.high as u32,
        drag: drag.collect(),
        history: beats
            .map(|it| HeartbeatPoint { at: Some(it.at.into()), grade: it.grade, mean: it.mean })
            .collect(),
    }
}

/// A page of events, the cursor at its end, and the cursor of the latest event.
pub fn events(fleet: &Fleet, request: WatchEventsRequest) -> (WatchEventsResponse, u64, u64) {
    let latest = fleet.events().latest();
    let recent = request.last.map_or(0, |last| latest.saturating_sub(last.into()));
    let after = request.after.map_or(recent, |after| fleet.resume_cursor(after)).min(latest);
    let events: Vec<Event> = (fleet.events().after(after).take(PAGE))
        .map(|(cursor, event)| Event {
            cursor,
            at: Some(event.at.into()),
            kind: event.kind.to_string(),
            subject: event.subject.to_string(),
            session: text(event.session.as_ref()),
            detail: event.detail.clone(),
        })
        .collect();
    let missed = events
        .first()
        .filter(|_| request.after.is_some())
        .map_or(0, |first| first.cursor - after - 1);
    let cursor = events.last().map_or(after, |last| last.cursor);
    (WatchEventsResponse { events, missed }, cursor, latest)
}
