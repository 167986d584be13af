//! Checks a request's fields and turns them into the core's types.

use std::str::FromStr;

use crate::proto;
use crate::server::core::names::{Agent, Invalid};
use crate::server::core::sessions::{Exit, ExitKind, LeaseAsk, Outcome};
use crate::server::core::time::Period;

/// A field that may be left out. Empty counts as left out.
pub fn optional<T: FromStr<Err = Invalid>>(text: Option<&str>) -> Result<Option<T>, Invalid> {
    text.filter(|text| !text.is_empty()).map(str::parse).transpose()
}

pub fn each<T: FromStr<Err = Invalid>>(texts: &[String]) -> Result<Vec<T>, Invalid> {
    texts.iter().map(|text| text.parse()).collect()
}

pub fn agent(name: &str) -> Result<Agent, Invalid> {
    Ok(optional(Some(name))?.unwrap_or_default())
}

pub fn period(duration: Option<proto::Duration>) -> Result<Option<Period>, Invalid> {
    let Some(duration) = duration else { return Ok(None) };
    let duration = std::time::Duration::try_from(duration)
        .map_err(|_| Invalid("a duration cannot be negative".into()))?;
    duration.try_into().map(Some)
}

pub fn lease(lease: Option<proto::Lease>) -> Result<LeaseAsk, Invalid> {
    let proto::Lease { ttl, max_runtime, renewing, supervised } = lease.unwrap_or_default();
    Ok(LeaseAsk { ttl: period(ttl)?, max_runtime: period(max_runtime)?, renewing, supervised })
}

pub fn outcome(number: i32) -> Result<Option<Outcome>, Invalid> {
    Ok(match number.try_into().map_err(|_| Invalid(format!("{number} is not an outcome")))? {
        proto::Outcome::Unspecified => None,
        proto::Outcome::Productive => Some(Outcome::Productive),
        proto::Outcome::Noop => Some(Outcome::Noop),
        proto::Outcome::Failed => Some(Outcome::Failed),
        proto::Outcome::RateLimited => Some(Outcome::RateLimited),
        proto::Outcome::Outage => Some(Outcome::Outage),
    })
}

pub fn exit(exit: proto::Exit) -> Result<Exit, Invalid> {
    let kind = match exit.kind() {
        proto::ExitKind::Unspecified => return Err(Invalid("an exit needs a kind".into())),
        proto::ExitKind::Exited => ExitKind::Exited,
        proto::ExitKind::TimedOut => ExitKind::TimedOut,
        proto::ExitKind::Interrupted => ExitKind::Interrupted,
    };
    Ok(Exit { kind, code: exit.code, runtime: period(exit.runtime)?.unwrap_or_default() })
}
