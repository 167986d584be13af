//! fleetcoord's workers. Each opens a new session for whatever it takes, as the CLI does.

use anyhow::{Result, bail, ensure};
use fleetcoord::client::{Attached, Client, Delivery, new_session_id};
use fleetcoord::proto::*;

use super::load::Worker;

pub enum Transport {
    Unary(Client),
    Stream(Attached),
}

impl Transport {
    pub async fn stream(client: Client) -> Result<Self> {
        Ok(Self::Stream(client.attach().await?.0))
    }
}

/// Claims a key of its own, and releases it.
pub struct Claimer {
    transport: Transport,
    key: String,
    session: String,
    token: Option<u64>,
}

impl Claimer {
    pub fn new(transport: Transport, number: usize) -> Self {
        Self { transport, key: key(number), session: String::new(), token: None }
    }
}

pub fn key(worker: usize) -> String {
    format!("github:gptme/gptme#{worker}")
}

impl Worker for Claimer {
    async fn take(&mut self) -> Result<()> {
        self.session = new_session_id();
        let (session, keys) = (self.session.clone(), vec![self.key.clone()]);
        let request = ClaimRequest { session, keys, agent: "bob".into(), ..Default::default() };
        let reply = match &self.transport {
            Transport::Unary(client) => client.claim(request).await?,
            Transport::Stream(stream) => stream.claim(request).await?,
        };
        ensure!(reply.result() == ClaimResult::Granted && reply.token > self.token, "{reply:?}");
        self.token = reply.token;
        Ok(())
    }

    async fn give_back(&mut self) -> Result<()> {
        let session = std::mem::take(&mut self.session);
        let request = ReleaseRequest { session, ..Default::default() };
        let reply = match &self.transport {
            Transport::Unary(client) => client.release(request).await?,
            Transport::Stream(stream) => stream.release(request).await?,
        };
        ensure!(reply.released == [self.key.as_str()], "{reply:?}");
        Ok(())
    }
}

/// Selects a task and an arm, and reports with a grade, in unary calls.
pub struct Selector {
    client: Client,
    session: String,
}

impl Selector {
    pub fn new(client: Client) -> Self {
        Self { client, session: String::new() }
    }
}

impl Worker for Selector {
    async fn take(&mut self) -> Result<()> {
        let request = SelectRequest { agent: "bob".into(), ..Default::default() };
        let reply = self.client.select(request).await?;
        let is_task = reply.work.as_ref().is_some_and(|work| work.tier < 3);
        ensure!(is_task && reply.arm.is_some(), "{reply:?}");
        self.session = reply.session.unwrap_or_default();
        Ok(())
    }

    async fn give_back(&mut self) -> Result<()> {
        report(&self.client, std::mem::take(&mut self.session)).await
    }
}

/// Ends a session as productive, with a grade like a real one.
pub async fn report(client: &Client, session: String) -> Result<()> {
    let (outcome, reward) = (Outcome::Productive.into(), Some(grade()));
    match client.report(ReportRequest { session, outcome, reward, ..Default::default() }).await? {
        Delivery::Recorded(reply) if reply.reward == reward => Ok(()),
        other => bail!("{other:?}"),
    }
}

pub fn grade() -> f64 {
    f64::from(rand::random_range(27..=87)) / 100.0
}
