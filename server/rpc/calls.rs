//! The calls that a session makes, whether they come alone or on a stream.

use std::path::Path;

use tonic::Status;

use super::{Caller, fields};
use crate::proto::*;
use crate::server::core::Fleet;
use crate::server::core::error::Result;
use crate::server::core::names::{Grade, Invalid, Key};
use crate::server::core::obstacle::Obstacle;
use crate::server::core::select::{SelectAsk, Selected, Selection};
use crate::server::core::sessions::{ClaimAsk, Claimed, EndCause, Report, Reported, Ticket};
use crate::server::writer::{Urgency, Writer};
use crate::server::{metrics, views};

/// [`select`] for one caller. The server's own paths mean nothing on another host.
pub fn select_for(
    caller: Caller,
) -> impl FnOnce(&mut Fleet, SelectRequest) -> Result<SelectResponse> {
    move |fleet, request| {
        let mut response = select(fleet, caller.confine(fleet, request)?)?;
        if let Some(root) = fleet.policy().root.as_ref().filter(|_| caller != Caller::Local) {
            make_relative(&mut response, root);
        }
        Ok(response)
    }
}

fn make_relative(SelectResponse { work, brief, .. }: &mut SelectResponse, root: &Path) {
    let Some(Work { file, lessons, .. }) = work else { return };
    for path in file.iter_mut().chain(lessons) {
        if let Ok(relative) = Path::new(path).strip_prefix(root) {
            let relative = relative.display().to_string();
            *brief = brief.replacen(&*path, &relative, 1);
            *path = relative;
        }
    }
}

pub fn select(fleet: &mut Fleet, request: SelectRequest) -> Result<SelectResponse> {
    let ask = SelectAsk {
        agent: fields::agent(&request.agent)?,
        category: fields::optional(request.category.as_deref())?,
        arms: request.arms,
        pool: fields::optional(request.pool.as_deref())?.unwrap_or_default(),
        task: request.task,
        arm_only: request.arm_only,
        work_only: request.work_only,
        lease: fields::lease(request.lease)?,
    };
    let selected = if request.peek {
        fleet.peek(&ask)?
    } else {
        fleet.select(&request.session.parse()?, &ask)?
    };
    let refusal = |result: SelectResult, reason| SelectResponse {
        result: result.into(),
        reasons: vec![reason],
        ..Default::default()
    };
    Ok(match selected {
        Selected::Granted(serial) => {
            let session = &fleet.sessions()[serial];
            let selection = session.selection.as_deref().expect("it was just granted");
            SelectResponse {
                session: Some(request.session),
                name: Some(session.name.to_string()),
                token: Some(selection.token.0),
                ttl: Some(session.terms.ttl.get().into()),
                max_runtime: fleet.runtime_left(session).map(Into::into),
                ..offer(fleet, selection, SelectResult::Granted)
            }
        }
        Selected::Preview(selection) => offer(fleet, &selection, SelectResult::Preview),
        Selected::Idle(idle) => SelectResponse {
            result: SelectResult::Idle.into(),
            retry_at: Some(idle.retry_at.into()),
            skipped: idle.skipped.into_iter().map(|(label, count)| (label.into(), count)).collect(),
            signals: idle.signals,
            reasons: idle.reasons,
            ..Default::default()
        },
        Selected::Refused(held @ Obstacle::Held { .. }) => {
            refusal(SelectResult::Held, held.to_string())
        }
        Selected::Refused(done) => refusal(SelectResult::Done, done.to_string()),
        Selected::Ended(cause) => refusal(SelectResult::Lost, has_ended(cause)),
    })
}

fn offer(fleet: &Fleet, selection: &Selection, result: SelectResult) -> SelectResponse {
    SelectResponse {
        result: result.into(),
        work: views::work(fleet, selection),
        arm: selection.arm.as_ref().map(|arm| {
            let (harness, model) = arm.harness_and_model();
            Arm { id: arm.to_string(), harness: harness.into(), model: model.into() }
        }),
        signals: selection.signals.clone(),
        reasons: selection.reasons.clone(),
        brief: fleet.brief(selection),
        ..Default::default()
    }
}

fn has_ended(cause: EndCause) -> String {
    format!("the session has ended, as {cause}; a new session needs a new id")
}

/// A claim's place among the waiters. It is given up when the caller goes away.
struct Place(Ticket, Writer);

impl Drop for Place {
    fn drop(&mut self) {
        let ticket = self.0;
        drop(self.1.call(Urgency::Vital, move |fleet| fleet.withdraw(ticket)));
    }
}

enum Attempt {
    Answered(ClaimResponse),
    Queued(Place, Caller, ClaimRequest),
}

/// Like [`Writer::call`], this queues the claim before it is first polled.
pub fn claim(
    writer: &Writer,
    caller: Caller,
    request: ClaimRequest,
) -> impl Future<Output = std::result::Result<ClaimResponse, Status>> + use<> {
    let again =
        request.wait.map(|_| (writer.clone(), ClaimRequest { wait: None, ..request.clone() }));
    let first = writer.call(Urgency::Usual, move |fleet| {
        Result::Ok(match (try_claim(fleet, &caller, request)?, again) {
            (Claimed::Waiting(ticket), Some((writer, again))) => {
                Attempt::Queued(Place(ticket, writer), caller, again)
            }
            (claimed, _) => Attempt::Answered(claim_response(fleet, claimed)),
        })
    });
    metrics::request::<ClaimRequest, _>(async move {
        let (place, caller, again) = match first.await?? {
            Attempt::Answered(response) => return Ok(response),
            Attempt::Queued(place, caller, again) => (place, caller, again),
        };
        place.1.until_answered(place.0).await?;
        // If its turn came, the keys are the session's by now, and asking again only says so.
        let replay = move |fleet: &mut Fleet| {
            try_claim(fleet, &caller, again).map(|claimed| claim_response(fleet, claimed))
        };
        Ok(place.1.call(Urgency::Vital, replay).await??)
    })
}

fn try_claim(fleet: &mut Fleet, caller: &Caller, request: ClaimRequest) -> Result<Claimed> {
    let request = caller.confine(fleet, request)?;
    fleet.claim(ClaimAsk {
        session: request.session.parse()?,
        agent: fields::agent(&request.agent)?,
        keys: fields::each(&request.keys)?,
        lease: fields::lease(request.lease)?,
        wait: fields::period(request.wait)?.unwrap_or_default(),
        once: request.once,
    })
}

fn claim_response(fleet: &Fleet, claimed: Claimed) -> ClaimResponse {
    let refusal = |result: ClaimResult, key: Option<&Key>, reason| ClaimResponse {
        result: result.into(),
        key: key.map(Key::to_string),
        reason: Some(reason),
        ..Default::default()
    };
    match claimed {
        Claimed::Granted { serial, token } => {
            let session = &fleet.sessions()[serial];
            ClaimResponse {
                result: ClaimResult::Granted.into(),
                session: Some(session.id.to_string()),
                name: Some(session.name.to_string()),
                token: Some(token.0),
                ttl: Some(session.terms.ttl.get().into()),
                max_runtime: fleet.runtime_left(session).map(Into::into),
                ..Default::default()
            }
        }
        Claimed::Refused(ref held @ Obstacle::Held { ref key, ref holder }) => ClaimResponse {
            holder: Some(holder.to_string()),
            until: fleet.lease_ends(holder.1).map(Into::into),
            ..refusal(ClaimResult::Held, Some(key), held.to_string())
        },
        Claimed::Refused(ref cooling @ Obstacle::Cooling { ref key, until, .. }) => ClaimResponse {
            until: Some(until.into()),
            ..refusal(ClaimResult::Cooling, Some(key), cooling.to_string())
        },
        Claimed::Refused(ref done @ Obstacle::Done { ref key }) => {
            refusal(ClaimResult::Done, Some(key), done.to_string())
        }
        Claimed::Ended(cause) => refusal(ClaimResult::Lost, None, has_ended(cause)),
        other => unreachable!("a claim that does not wait cannot come to {other:?}"),
    }
}

pub fn renew(fleet: &mut Fleet, request: RenewRequest) -> Result<RenewResponse> {
    let Some(session) = fleet.renew(&request.session.parse()?) else {
        return Ok(RenewResponse { state: SessionState::Unknown.into(), ..Default::default() });
    };
    let (serial, state) = (session.serial(), views::state(session.end.map(|end| end.cause)));
    let ttl = session.is_live().then(|| session.terms.ttl.get().into());
    let until = fleet.lease_ends(serial).map(Into::into);
    Ok(RenewResponse { state: state.into(), ttl, until, ..Default::default() })
}

pub fn release(fleet: &mut Fleet, request: ReleaseRequest) -> Result<ReleaseResponse> {
    let (keys, cooldown) = (fields::each(&request.keys)?, fields::period(request.cooldown)?);
    if fleet.sessions().find(&request.session).is_err() {
        return Ok(ReleaseResponse { state: SessionState::Unknown.into(), released: Vec::new() });
    }
    let released = fleet.release(&request.session.parse()?, &keys, cooldown)?;
    Ok(ReleaseResponse {
        state: views::state(released.end).into(),
        released: released.keys.iter().map(Key::to_string).collect(),
    })
}

pub fn report(fleet: &mut Fleet, request: ReportRequest) -> Result<ReportResponse> {
    let report = Report {
        outcome: fields::outcome(request.outcome)?,
        grade: request.reward.map(Grade::try_from).transpose()?,
        done: request.done,
        ran: fields::optional(request.ran.as_deref())?,
        cost: request.cost,
        retry_after: fields::period(request.retry_after)?,
    };
    let exit = request.exit.map(fields::exit).transpose()?;
    let Reported { serial, effects } = fleet.report(&request.session.parse()?, report, exit)?;
    let session = &fleet.sessions()[serial];
    let held_grade = || session.report.as_ref().filter(|_| session.is_live())?.grade;
    Ok(ReportResponse {
        state: views::state(session.end.map(|end| end.cause)).into(),
        name: session.name.to_string(),
        outcome: views::outcome(session.outcome()).into(),
        reward: session.grade().or_else(held_grade).map(Grade::get),
        done: session.end.is_some_and(|end| end.done),
        effects,
    })
}

pub fn grade(fleet: &mut Fleet, request: GradeRequest) -> Result<GradeResponse> {
    let reward =
        request.reward.ok_or_else(|| Invalid("a grade needs a reward from 0 to 1".into()))?;
    let (serial, previous) = fleet.grade(&request.session.parse()?, reward.try_into()?)?;
    let session = &fleet.sessions()[serial];
    Ok(GradeResponse {
        name: session.name.to_string(),
        reward,
        previous: previous.map(Grade::get),
        arm: session.arm().map(ToString::to_string),
    })
}

pub fn check(fleet: &mut Fleet, request: CheckRequest) -> Result<CheckResponse> {
    let hold = fleet.sessions().holds().get(&request.key.parse::<Key>()?);
    Ok(CheckResponse {
        held: hold.is_some_and(|hold| hold.token.0 == request.token && !fleet.is_void(hold.holder)),
        holder: hold.map(|hold| fleet.sessions()[hold.holder].name.to_string()),
        token: hold.map(|hold| hold.token.0),
    })
}
