//! `mcp`: a session's calls as tools for an agent, on stdio.

mod arguments;
mod holder;
mod tools;

use std::process;
use std::sync::Arc;

use anyhow::{Context as _, Result};
use fleetcoord::proto::{Lease, SelectRequest};
use fleetcoord::server::core::time::Period;
use rmcp::ServiceExt;
use rmcp::service::ServerInitializeError;

use crate::context::{agent_or_enclosing, enclosing_session, wire};
use crate::run::Signals;
use crate::{Context, Exit};
use holder::Holder;
use tools::Tools;

/// Serve an agent over the Model Context Protocol, on stdin and stdout
///
/// What the agent claims is renewed while this process lives, and released when stdin closes.
/// Inside `run` it joins that session.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  claude mcp add fleetcoord -- fleetcoord mcp --agent bob")]
pub struct Mcp {
    /// The agent's name, which many sessions may share [env: FLEETCOORD_AGENT]
    #[arg(long, value_name = "NAME")]
    agent: Option<String>,
    /// The arm that the agent runs on, which gets its grades [default: none]
    #[arg(long, value_name = "ID")]
    arm: Option<String>,
    /// The pool of tasks to choose from [default: general]
    #[arg(long)]
    pool: Option<String>,
    /// How long a lease outlasts this process, if it is killed
    #[arg(long, value_name = "DURATION", allow_hyphen_values = true)]
    ttl: Option<Period>,
}

impl Mcp {
    pub async fn run(self, cx: &Context) -> Result<Exit> {
        let terms = SelectRequest {
            agent: agent_or_enclosing(self.agent).unwrap_or_default(),
            // The agent's model is settled, so a sampled arm would be graded for another's work.
            work_only: self.arm.is_none(),
            arms: self.arm.into_iter().collect(),
            pool: self.pool,
            lease: Some(Lease { ttl: wire(self.ttl), renewing: true, ..Lease::default() }),
            ..SelectRequest::default()
        };
        let client = cx.client()?;
        let holder = Arc::new(Holder::new(client.clone(), terms.clone(), enclosing_session()));
        let mut signals = Signals::catch().context("cannot catch signals")?;
        tokio::spawn(holder.clone().join_enclosing());

        let served = tokio::select! {
            served = serve(Tools { client, terms, holder: holder.clone() }) => Some(served),
            () = signals.next_ending() => None,
        };
        holder.close().await;
        // A read of stdin cannot be cancelled, and the runtime would wait for it.
        let Some(served) = served else { process::exit(0) };
        served.map(|()| Exit::DONE)
    }
}

async fn serve(tools: Tools) -> Result<()> {
    match tools.serve(rmcp::transport::stdio()).await {
        Ok(service) => Ok(service.waiting().await.map(drop)?),
        Err(ServerInitializeError::ConnectionClosed(_)) => Ok(()),
        Err(error) => Err(error).context("the MCP client did not start as the protocol says"),
    }
}
