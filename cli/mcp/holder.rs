//! The one session that an agent has at a time: opening it, keeping it and ending it.

use std::collections::BTreeSet;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use anyhow::{Result, bail};
use fleetcoord::client::{self, Client, Delivery, Keeper, Loss, new_session_id};
use fleetcoord::proto::*;
use tokio::time::timeout;

use crate::output;

/// A harness kills a server that lingers, and what is not released lapses anyway.
const TIME_TO_CLOSE: Duration = Duration::from_secs(2);

pub struct Holder {
    client: Client,
    /// The agent, its arm and its lease, as the command line gave them.
    terms: SelectRequest,
    current: Mutex<Option<Current>>,
}

struct Current {
    id: String,
    /// It belongs to whoever started the agent, and is theirs to end.
    is_enclosing: bool,
    /// The keys that the agent has claimed in it.
    claimed: BTreeSet<String>,
    /// Absent until the server has said that the session exists.
    keeper: Option<Keeper>,
}

impl Current {
    fn new(id: String, is_enclosing: bool) -> Self {
        Self { id, is_enclosing, claimed: BTreeSet::new(), keeper: None }
    }

    fn loss(&self) -> Option<Loss> {
        self.keeper.as_ref()?.loss()
    }
}

impl Holder {
    pub fn new(client: Client, terms: SelectRequest, enclosing: Option<String>) -> Self {
        Self { client, terms, current: Mutex::new(enclosing.map(|id| Current::new(id, true))) }
    }

    /// If the server is away, the first grant starts the keeper instead.
    pub async fn join_enclosing(self: Arc<Self>) {
        let Some(id) = self.current().as_ref().map(|current| current.id.clone()) else { return };
        let _ = self.keep(&id).await;
    }

    /// The session's id, once there is one.
    pub fn id(&self) -> Option<String> {
        let current = self.current();
        let open = current.as_ref().filter(|it| it.is_enclosing || it.keeper.is_some());
        open.map(|current| current.id.clone())
    }

    /// A lost session stays the current one, so that it can still report, until another is opened.
    pub fn loss(&self) -> Option<Loss> {
        self.current().as_ref()?.loss()
    }

    pub async fn select(&self, category: Option<String>) -> Result<SelectResponse> {
        let (session, lease) = self.live_or_new();
        let request =
            SelectRequest { session: session.clone(), lease, category, ..self.terms.clone() };
        let reply = self.client.select(request).await?;
        match reply.result() {
            SelectResult::Granted => self.keep(&session).await?,
            SelectResult::Lost => self.start_keeper(&session).await?,
            _ => {}
        }
        Ok(reply)
    }

    pub async fn claim(&self, asked: ClaimRequest) -> Result<ClaimResponse> {
        let (session, lease) = self.live_or_new();
        let (agent, keys) = (self.terms.agent.clone(), asked.keys.clone());
        let request = ClaimRequest { session: session.clone(), agent, lease, ..asked };
        let reply = self.client.claim(request).await?;
        match reply.result() {
            ClaimResult::Granted => {
                self.with(&session, |current| current.claimed.extend(keys));
                self.keep(&session).await?;
            }
            ClaimResult::Lost => self.start_keeper(&session).await?,
            _ => {}
        }
        Ok(reply)
    }

    /// With no keys, ends the session; of an enclosing one it frees what the agent has claimed.
    pub async fn release(&self, mut request: ReleaseRequest) -> Result<ReleaseResponse> {
        let Some(session) = self.id() else { bail!("you hold nothing") };
        let own_keys = self.with(&session, |it| it.is_enclosing.then(|| it.claimed.clone()));
        if let Some(own_keys) = own_keys.flatten().filter(|_| request.keys.is_empty()) {
            if own_keys.is_empty() {
                bail!("you have claimed nothing; the work that you were given ends with `report`");
            }
            request.keys = own_keys.into_iter().collect();
        }
        request.session = session.clone();
        let reply = self.client.release(request.clone()).await?;
        self.with(&session, |current| current.claimed.retain(|key| !request.keys.contains(key)));
        if request.keys.is_empty() {
            self.forget(&session);
        }
        Ok(reply)
    }

    pub async fn report(&self, report: ReportRequest) -> Result<Delivery> {
        let Some(session) = self.id() else {
            bail!("there is nothing to report on: `select` or `claim` first")
        };
        let report = ReportRequest { session: session.clone(), ..report };
        let delivery = self.client.report(report).await?;
        // Under `run` the report is held, and the session goes on until the agent exits.
        let goes_on = match &delivery {
            Delivery::Recorded(reply) => reply.state() == SessionState::Running,
            Delivery::Kept(_) => self.with(&session, |it| it.is_enclosing).unwrap_or_default(),
        };
        if !goes_on {
            self.forget(&session);
        }
        Ok(delivery)
    }

    /// Releases the agent's own session, also one whose grant was still on its way.
    pub async fn close(&self) {
        let Some(own) = self.current().take().filter(|it| !it.is_enclosing) else { return };
        let release = self.client.release(ReleaseRequest { session: own.id, ..Default::default() });
        let is_released = matches!(timeout(TIME_TO_CLOSE, release).await, Ok(Ok(_)));
        if !is_released && own.keeper.is_some() {
            output::warn("the server did not answer, so the claims stand until the lease runs out");
        }
    }

    /// The id to ask under, and the lease to ask for. An enclosing session keeps its own terms.
    fn live_or_new(&self) -> (String, Option<Lease>) {
        let mut current = self.current();
        current.take_if(|current| current.loss().is_some());
        let current = current.get_or_insert_with(|| Current::new(new_session_id(), false));
        (current.id.clone(), self.terms.lease.filter(|_| !current.is_enclosing))
    }

    async fn keep(&self, session: &str) -> client::Result<()> {
        if self.with(session, |current| current.keeper.is_none()) == Some(true) {
            self.start_keeper(session).await?;
        }
        Ok(())
    }

    /// A new keeper asks first, so it knows of a loss that a reply told before the old one heard.
    async fn start_keeper(&self, session: &str) -> client::Result<()> {
        let keeper = self.client.keep(session).await?;
        self.with(session, |current| current.keeper = Some(keeper));
        Ok(())
    }

    fn forget(&self, session: &str) {
        self.current().take_if(|current| current.id == session);
    }

    /// Tools run concurrently, so `session` may no longer be the current one.
    fn with<T>(&self, session: &str, act: impl FnOnce(&mut Current) -> T) -> Option<T> {
        self.current().as_mut().filter(|current| current.id == session).map(act)
    }

    fn current(&self) -> MutexGuard<'_, Option<Current>> {
        self.current.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
