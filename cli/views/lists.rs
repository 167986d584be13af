//! `tasks`, `claims` and `sessions`.

use anyhow::Result;
use fleetcoord::proto::{ListClaimsRequest, ListSessionsRequest, ListTasksRequest, Task};

use crate::output::{decimal, or_dash, progress, relative};
use crate::{Context, Exit};

/// List the tasks, and why each is or is not on offer
#[derive(clap::Args)]
#[command(after_help = "Example:\n  fleetcoord tasks --only ready,parked")]
pub struct Tasks {
    /// Only tasks with these states or statuses, such as todo, ready, waiting or unreadable
    #[arg(long, visible_alias = "state", value_name = "STATE", value_delimiter = ',')]
    only: Vec<String>,
    /// Judge every task for this agent
    #[arg(long, value_name = "NAME")]
    agent: Option<String>,
    /// Judge every task for this pool
    #[arg(long)]
    pool: Option<String>,
}

impl Tasks {
    pub async fn run(self, cx: &Context) -> Result<Exit> {
        let Self { only, agent, pool } = self;
        let if_empty = match only[..] {
            [] => "No tasks. `fleetcoord status` shows where the server looks for them.",
            _ => "No such tasks.",
        };
        let request = ListTasksRequest { only, agent, pool, ..Default::default() };
        let tasks = cx.client()?.list_tasks(request, None).await?;
        let header =
            ["TASK", "STATE", "STATUS", "PRIORITY", "TIER", "CATEGORY", "TITLE OR WHY NOT"];
        cx.show(&tasks, |page| page.table(header, tasks.iter().map(task_row), if_empty))?;
        Ok(Exit::DONE)
    }
}

fn task_row(task: &Task) -> [String; 7] {
    [
        task.id.clone(),
        task.state.clone(),
        task.status.clone(),
        or_dash(task.priority.as_ref()),
        or_dash(task.tier),
        or_dash(task.category.as_ref()),
        if task.why_not.is_empty() { task.title.clone() } else { task.why_not.join("; ") },
    ]
}

/// List the live claims
#[derive(clap::Args)]
#[command(after_help = "Example:\n  fleetcoord claims --json")]
pub struct Claims {}

impl Claims {
    pub async fn run(self, cx: &Context) -> Result<Exit> {
        let claims = cx.client()?.list_claims(ListClaimsRequest::default(), None).await?;
        let rows = claims.iter().map(|claim| {
            let ends = or_dash(claim.until.map(relative));
            [claim.key.clone(), claim.holder.clone(), claim.token.to_string(), ends]
        });
        let header = ["KEY", "HOLDER", "TOKEN", "LEASE ENDS"];
        cx.show(&claims, |page| page.table(header, rows, "No live claims."))?;
        Ok(Exit::DONE)
    }
}

/// List sessions, newest first
#[derive(clap::Args)]
#[command(after_help = "Examples:
  fleetcoord sessions --running
  fleetcoord sessions --agent bob --limit 20")]
pub struct Sessions {
    /// Only live sessions
    #[arg(long)]
    running: bool,
    /// Only sessions that selected, not those of direct claims
    #[arg(long)]
    selected: bool,
    /// Only this agent's
    #[arg(long, value_name = "NAME")]
    agent: Option<String>,
    /// Only the newest N
    #[arg(long, short = 'n', value_name = "N")]
    limit: Option<usize>,
}

impl Sessions {
    pub async fn run(self, cx: &Context) -> Result<Exit> {
        let Self { running, selected, agent, limit } = self;
        let request = ListSessionsRequest { running, selected, agent, ..Default::default() };
        let sessions = cx.client()?.list_sessions(request, limit).await?;
        let header = ["SESSION", "STARTED", "STATE", "GRADE", "ARM", "WORK"];
        let rows = sessions.iter().map(|session| {
            [
                session.name.clone(),
                or_dash(session.started_at.map(relative)),
                progress(session),
                or_dash(session.reward.map(decimal)),
                or_dash(session.ran.as_ref().or(session.arm.as_ref())),
                session.work.as_ref().map_or(session.keys.join(", "), |work| work.key.clone()),
            ]
        });
        cx.show(&sessions, |page| page.table(header, rows, "No sessions."))?;
        Ok(Exit::DONE)
    }
}
