//! Who makes a call, and the rule that an agent's token reaches only that agent's sessions.

use tonic::Request;

use super::fields;
use crate::proto::*;
use crate::server::core::Fleet;
use crate::server::core::error::{Error, Result};
use crate::server::core::names::Agent;

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Caller {
    /// On the socket, which only the home's owner can reach.
    Local,
    /// On TCP, with a token that is tied to no agent.
    Remote,
    /// On TCP, with this agent's token.
    Agent(Agent),
}

/// A request that can name a session by its id.
pub trait AboutSession {
    fn session(&self) -> &str;

    /// The agent that a new session would belong to, if the request can open one.
    fn agent_mut(&mut self) -> Option<&mut String> {
        None
    }
}

impl Caller {
    pub fn of<T>(request: &Request<T>) -> Self {
        request.extensions().get().cloned().unwrap_or(Self::Local)
    }

    /// The request as this caller may make it.
    pub fn confine<Q: AboutSession>(&self, fleet: &Fleet, mut request: Q) -> Result<Q> {
        let Self::Agent(own) = self else { return Ok(request) };
        let denied = |what| Err(Error::Denied(format!("this token is {own}'s, and cannot {what}")));
        if fleet.sessions().by_id(request.session()).is_some_and(|it| it.agent() != own) {
            return denied("use another agent's session".into());
        }
        if let Some(name) = request.agent_mut().filter(|name| ***name != **own) {
            match fields::optional::<Agent>(Some(name))? {
                Some(other) if other != *own => return denied(format!("act as {other}")),
                _ => *name = own.to_string(),
            }
        }
        Ok(request)
    }

    /// `handler`, for requests that this caller may make.
    pub fn confined<Q: AboutSession, A>(
        self,
        handler: impl FnOnce(&mut Fleet, Q) -> Result<A>,
    ) -> impl FnOnce(&mut Fleet, Q) -> Result<A> {
        move |fleet, request| handler(fleet, self.confine(fleet, request)?)
    }
}

macro_rules! about_session {
    ($($request:ty: $session:ident $(, $agent:ident)?;)*) => {$(
        impl AboutSession for $request {
            fn session(&self) -> &str {
                &self.$session
            }
            $(fn agent_mut(&mut self) -> Option<&mut String> {
                Some(&mut self.$agent)
            })?
        }
    )*};
}

about_session! {
    SelectRequest: session, agent;
    ClaimRequest: session, agent;
    RenewRequest: session;
    ReleaseRequest: session;
    ReportRequest: session;
    GradeRequest: session;
    WhyRequest: subject;
}
