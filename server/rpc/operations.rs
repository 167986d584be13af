//! The calls with which an operator steers a live fleet.

use super::fields;
use crate::proto::*;
use crate::server::core::Fleet;
use crate::server::core::error::{Error, Result};
use crate::server::core::names::Invalid;
use crate::server::core::policy::Policy;
use crate::server::core::time::after;
use crate::server::views;

pub fn set_supply(fleet: &mut Fleet, request: SetSupplyRequest) -> Result<SetSupplyResponse> {
    let name = fleet.set_supply(&request.lane, &request.items)?;
    let Supply { lane, total, available, .. } =
        views::supply_of(fleet, fleet.lane(&name).expect("it was just set"));
    Ok(SetSupplyResponse { lane, total, available })
}

pub fn set_cooldown(fleet: &mut Fleet, request: SetCooldownRequest) -> Result<SetCooldownResponse> {
    let until = match (fields::period(request.duration)?, request.until) {
        (Some(period), None) => after(fleet.now().wall, period),
        (None, Some(until)) => {
            until.try_into().map_err(|_| Invalid("that time is out of range".into()))?
        }
        _ => return Err(Invalid("a cooldown needs either a duration or an end".into()).into()),
    };
    let key = fleet.set_cooldown(request.key.parse()?, until, request.reason)?;
    Ok(SetCooldownResponse { cooldown: Some(views::cooldown(&key, &fleet.cooldowns()[&key])) })
}

pub fn clear_cooldown(
    fleet: &mut Fleet,
    request: ClearCooldownRequest,
) -> Result<ClearCooldownResponse> {
    Ok(ClearCooldownResponse { cleared: fleet.clear_cooldown(request.key.parse()?)? })
}

pub fn cancel(fleet: &mut Fleet, request: CancelRequest) -> Result<CancelResponse> {
    let session = fleet.cancel(&request.session)?;
    let state = views::state(session.end.map(|end| end.cause));
    Ok(CancelResponse { name: session.name.to_string(), state: state.into() })
}

pub fn reopen(fleet: &mut Fleet, request: ReopenRequest) -> Result<ReopenResponse> {
    let (key, reopened) = fleet.reopen(request.key.parse()?)?;
    Ok(ReopenResponse { key: key.to_string(), reopened })
}

pub fn approve_gate(fleet: &mut Fleet, request: ApproveGateRequest) -> Result<ApproveGateResponse> {
    let task = fleet.approve_gate(&request.task)?;
    Ok(ApproveGateResponse { gate: views::gate(fleet, fleet.tasks().get(&task)?) })
}

pub fn set_paused(fleet: &mut Fleet, request: SetPausedRequest) -> Result<SetPausedResponse> {
    fleet.set_paused(request.paused);
    Ok(SetPausedResponse { paused: fleet.is_paused() })
}

/// Returns whether the policy differs from the one in force.
pub fn reload(fleet: &mut Fleet, policy: Policy, check_only: bool) -> Result<bool> {
    if policy.tasks != fleet.policy().tasks {
        return Err(Error::Conflict(
            "`tasks` cannot change under a running server: restart it".into(),
        ));
    }
    let changed = policy != **fleet.policy();
    if changed && !check_only {
        fleet.set_policy(policy);
    }
    Ok(changed)
}
