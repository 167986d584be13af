//! The tools. None of them can touch another session or the fleet's settings.

use std::sync::Arc;

use anyhow::{Context, Result, anyhow, bail};
use fleetcoord::client::{Client, Delivery};
use fleetcoord::proto::*;
use fleetcoord::server::core::names::Grade;
use rmcp::handler::server::wrapper::Parameters;
use rmcp::model::{CallToolResult, Implementation, ServerCapabilities, ServerConfig};
use rmcp::{ServerHandler, tool, tool_handler, tool_router};
use serde::Serialize;
use serde_json::{Value, json};
use tokio_util::sync::CancellationToken;

use super::arguments::{self, duration, text};
use super::holder::Holder;

const INSTRUCTIONS: &str = "\
Other agents work in this workspace at the same time as you. Before you start on something that \
another might also pick, `select` work or `claim` a key for it, and go ahead only if the result is \
\"granted\". Your claims are renewed for you. When you finish, call `report`, also where a brief \
says to run `fleetcoord report`. If an answer has `lease_lost`, stop that work and push nothing: \
it may be another's by now. Call `session` to check before a step that cannot be undone.";

/// A whole backlog would crowd the model's context.
const TASKS_LISTED: usize = 50;

#[derive(Serialize)]
struct Listing {
    tasks: Vec<Task>,
    more: bool,
}

#[derive(Clone)]
pub struct Tools {
    pub client: Client,
    pub terms: SelectRequest,
    pub holder: Arc<Holder>,
}

#[tool_router]
impl Tools {
    /// Get the best work that nobody else has, claimed for you, with a brief. Finish with the
    /// `report` tool, not the shell command; until then this returns the same work. The result
    /// "idle" means that there is none now.
    #[tool(annotations(destructive_hint = false, open_world_hint = false))]
    async fn select(&self, Parameters(asked): Parameters<arguments::Select>) -> CallToolResult {
        self.answer(async {
            let reply = self.holder.select(text(asked.category)).await?;
            Ok(SelectResponse { session: None, ..reply })
        })
        .await
    }

    /// See what `select` would give a new session, without claiming it.
    #[tool(annotations(read_only_hint = true, open_world_hint = false))]
    async fn peek(&self, Parameters(asked): Parameters<arguments::Select>) -> CallToolResult {
        let request =
            SelectRequest { peek: true, category: text(asked.category), ..self.terms.clone() };
        self.answer(async {
            // A brief would tell the model that the work is claimed for it.
            Ok(SelectResponse { brief: String::new(), ..self.client.select(request).await? })
        })
        .await
    }

    /// Claim all of the keys or none, so that no other agent works on the same thing. With the
    /// result "held", "cooling" or "done" you have not got them: pick something else.
    #[tool(annotations(destructive_hint = false, open_world_hint = false))]
    async fn claim(
        &self,
        Parameters(asked): Parameters<arguments::Claim>,
        given_up: CancellationToken,
    ) -> CallToolResult {
        self.answer(async {
            let (wait, once) = (duration(asked.wait)?, asked.once.unwrap_or_default());
            let request = ClaimRequest { keys: asked.keys, wait, once, ..Default::default() };
            // A wait that the harness has given up must not end in a claim that nobody knows of.
            let reply = given_up.run_until_cancelled(self.holder.claim(request)).await;
            Ok(ClaimResponse { session: None, ..reply.context("the call was cancelled")?? })
        })
        .await
    }

    /// Give up keys that you no longer need, without reporting an outcome.
    #[tool(annotations(destructive_hint = false, open_world_hint = false))]
    async fn release(&self, Parameters(asked): Parameters<arguments::Release>) -> CallToolResult {
        self.answer(async {
            let (keys, cooldown) = (asked.keys.unwrap_or_default(), duration(asked.cooldown)?);
            self.holder.release(ReleaseRequest { keys, cooldown, ..Default::default() }).await
        })
        .await
    }

    /// Say how your work went. This ends your session and frees all of your keys, at once or, if
    /// the state is still "running", when you exit.
    #[tool(annotations(destructive_hint = false, open_world_hint = false))]
    async fn report(&self, Parameters(asked): Parameters<arguments::Report>) -> CallToolResult {
        self.answer(async {
            let report = ReportRequest {
                outcome: asked.outcome.parse::<Outcome>().map_err(|error| anyhow!(error))?.into(),
                // Checked here as well as by the server, since a report may have to wait for one.
                reward: asked.reward.map(Grade::try_from).transpose()?.map(Grade::get),
                done: asked.done,
                ..Default::default()
            };
            Ok(match self.holder.report(report).await? {
                Delivery::Recorded(reply) => json!(reply),
                Delivery::Kept(_) => json!({
                    "state": "kept",
                    "effects": ["the server is away, and gets the report when it is back"],
                }),
            })
        })
        .await
    }

    /// Show your own session: whether it is still running, its work and the keys that it holds.
    #[tool(annotations(read_only_hint = true, open_world_hint = false))]
    async fn session(&self) -> CallToolResult {
        self.answer(async {
            let Some(subject) = self.holder.id() else { return Ok(json!({"state": "none"})) };
            let why = self.client.why(WhyRequest { subject, ..Default::default() }).await?;
            Ok(json!(why.session))
        })
        .await
    }

    /// Explain why a key is or is not on offer, or how a session's work was chosen.
    #[tool(annotations(read_only_hint = true, open_world_hint = false))]
    async fn why(&self, Parameters(asked): Parameters<arguments::Why>) -> CallToolResult {
        self.answer(async {
            let Some(subject) = text(asked.subject).or_else(|| self.holder.id()) else {
                bail!("you have no session yet: give a subject, such as task:fix-ci")
            };
            let (agent, pool) = (self.agent(), self.terms.pool.clone());
            Ok(self.client.why(WhyRequest { subject, agent, pool }).await?)
        })
        .await
    }

    /// List the lanes of work and their suggested items, such as research topics, with the key to
    /// claim for each and whether it is available.
    #[tool(annotations(read_only_hint = true, open_world_hint = false))]
    async fn supply(&self) -> CallToolResult {
        self.answer(async { Ok(self.client.list_supply(ListSupplyRequest {}).await?) }).await
    }

    /// List tasks by id, and why each is not on offer. `more` is true if the list goes on.
    #[tool(annotations(read_only_hint = true, open_world_hint = false))]
    async fn tasks(&self, Parameters(asked): Parameters<arguments::Tasks>) -> CallToolResult {
        let limit = asked.limit.unwrap_or(TASKS_LISTED);
        let request = ListTasksRequest {
            only: text(asked.only).into_iter().collect(),
            agent: self.agent(),
            pool: self.terms.pool.clone(),
            ..Default::default()
        };
        self.answer(async {
            let mut tasks = self.client.list_tasks(request, Some(limit.saturating_add(1))).await?;
            let more = tasks.len() > limit;
            tasks.truncate(limit);
            Ok(Listing { tasks, more })
        })
        .await
    }
}

impl Tools {
    fn agent(&self) -> Option<String> {
        text(Some(self.terms.agent.clone()))
    }

    /// A lost lease is told inside the answer: a model reads neither logs nor notifications.
    async fn answer<T: Serialize>(&self, call: impl Future<Output = Result<T>>) -> CallToolResult {
        let known = self.holder.loss();
        let result = call.await;
        let mut answer = match &result {
            Ok(reply) => json!(reply),
            Err(error) => json!({"error": format!("{error:#}")}),
        };
        drop_blanks(&mut answer);
        if let Some(loss) = known.or_else(|| self.holder.loss()) {
            let advice = "What you held before this call may be another's now: stop that work.";
            answer["lease_lost"] = format!("{loss}. {advice}").into();
        }
        match result {
            Ok(_) => CallToolResult::structured(answer),
            Err(_) => CallToolResult::structured_error(answer),
        }
    }
}

#[tool_handler]
impl ServerHandler for Tools {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
            .with_server_info(Implementation::new("fleetcoord", env!("CARGO_PKG_VERSION")))
            .with_instructions(INSTRUCTIONS)
    }
}

/// Leaves out null and empty text, which cost a model tokens and tell it nothing.
fn drop_blanks(value: &mut Value) {
    match value {
        Value::Object(fields) => {
            fields.retain(|_, field| !field.is_null() && *field != "");
            fields.values_mut().for_each(drop_blanks);
        }
        Value::Array(items) => items.iter_mut().for_each(drop_blanks),
        _ => {}
    }
}
