//! `cooldown set`, `list` and `clear`.

use anyhow::Result;
use fleetcoord::proto::{ClearCooldownRequest, ListCooldownsRequest, SetCooldownRequest};
use fleetcoord::server::core::time::{Period, parse_time};
use jiff::Timestamp;
use jiff::tz::TimeZone;

use crate::context::wire;
use crate::output::{or_dash, relative};
use crate::{Context, Exit};

/// Keep a key, an arm or an account from being granted for a while
#[derive(clap::Args)]
#[command(after_help = "Example:
  fleetcoord cooldown set account:anthropic --for 3h --reason 'weekly quota'")]
pub struct Cooldown {
    #[command(subcommand)]
    action: Action,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Start a cooldown
    #[command(after_help = "Examples:
  fleetcoord cooldown set research:agent-memory --for 6h
  fleetcoord cooldown set arm:codex:gpt-5.5 --until 2026-06-25T08:00 --reason outage")]
    Set {
        /// A key, arm:ID or account:NAME
        key: String,
        #[command(flatten)]
        end: End,
        /// Shown wherever the cooldown is
        #[arg(long, value_name = "TEXT")]
        reason: Option<String>,
    },
    /// List the cooldowns in force
    #[command(after_help = "Example:\n  fleetcoord cooldown list")]
    List,
    /// End a cooldown
    #[command(after_help = "Example:\n  fleetcoord cooldown clear account:anthropic")]
    Clear {
        /// A key, arm:ID or account:NAME
        key: String,
    },
}

#[derive(clap::Args)]
#[group(required = true, multiple = false)]
struct End {
    /// How long it lasts
    #[arg(long = "for", value_name = "DURATION", allow_hyphen_values = true)]
    duration: Option<Period>,
    /// When it ends; without a zone, in local time
    #[arg(long, value_name = "TIME")]
    #[arg(value_parser = |text: &str| parse_time(text, &TimeZone::system()))]
    until: Option<Timestamp>,
}

impl Cooldown {
    pub async fn run(self, cx: &Context) -> Result<Exit> {
        let client = cx.client()?;
        match self.action {
            Action::Set { key, end, reason } => {
                let (duration, until) = (wire(end.duration), end.until.map(Into::into));
                let request = SetCooldownRequest { key, duration, until, reason };
                let cooldown = client.set_cooldown(request).await?.cooldown.unwrap_or_default();
                cx.show(&cooldown, |page| {
                    let ends = or_dash(cooldown.until.map(relative));
                    page.line(format!("{} is cooling down. That ends {ends}.", cooldown.key));
                })?;
            }
            Action::List => {
                let cooldowns =
                    client.list_cooldowns(ListCooldownsRequest::default(), None).await?;
                let rows = cooldowns.iter().map(|cooldown| {
                    let ends = or_dash(cooldown.until.map(relative));
                    [cooldown.key.clone(), ends, cooldown.reason.clone()]
                });
                cx.show(&cooldowns, |page| {
                    page.table(["KEY", "ENDS", "REASON"], rows, "Nothing is cooling down.");
                })?;
            }
            Action::Clear { key } => {
                let reply =
                    client.clear_cooldown(ClearCooldownRequest { key: key.clone() }).await?;
                let tense = if reply.cleared { "is no longer" } else { "was not" };
                cx.show(&reply, |page| page.line(format!("{key} {tense} cooling down.")))?;
            }
        }
        Ok(Exit::DONE)
    }
}
