//! `renew`, `release` and `check`.

use anyhow::Result;
use fleetcoord::client::Loss;
use fleetcoord::proto::{CheckRequest, ReleaseRequest, RenewRequest, SessionState};
use fleetcoord::server::core::time::Period;

use crate::context::{session_or_enclosing, wire};
use crate::output::{or_dash, relative};
use crate::{Context, Exit};

/// Give a session's lease its full time again
#[derive(clap::Args)]
#[command(after_help = r#"Example:
  fleetcoord renew "$session" || exit"#)]
pub struct Renew {
    /// The session's id [default: FLEETCOORD_SESSION]
    session: Option<String>,
}

impl Renew {
    pub async fn run(self, cx: &Context) -> Result<Exit> {
        let request = RenewRequest { session: session_or_enclosing(self.session)? };
        let reply = cx.client()?.renew(request).await?;
        let running = reply.state() == SessionState::Running;
        cx.show(&reply, |page| {
            if running {
                page.line(format!(
                    "Renewed. The lease ends {}.",
                    or_dash(reply.until.map(relative))
                ));
            }
        })?;
        Ok(if running { Exit::DONE } else { Exit::lease_lost(Loss::Ended(reply.state())) })
    }
}

/// Give up some of a session's keys, or end it without an outcome
#[derive(clap::Args)]
#[command(after_help = r#"Example:
  fleetcoord release "$session" --key research:agent-memory --cooldown 6h"#)]
pub struct Release {
    /// The session's id [default: FLEETCOORD_SESSION]
    session: Option<String>,
    /// Release only this key; can be repeated
    #[arg(long = "key", value_name = "KEY")]
    keys: Vec<String>,
    /// Keep the keys from being granted for this long
    #[arg(long, value_name = "DURATION", allow_hyphen_values = true)]
    cooldown: Option<Period>,
}

impl Release {
    pub async fn run(self, cx: &Context) -> Result<Exit> {
        let session = session_or_enclosing(self.session)?;
        let request = ReleaseRequest { session, keys: self.keys, cooldown: wire(self.cooldown) };
        let reply = cx.client()?.release(request).await?;
        cx.show(&reply, |page| match &reply.released[..] {
            [] => page.line("No key was released."),
            keys => page.line(format!("Released {}", keys.join(", "))),
        })?;
        Ok(Exit::after_ending(reply.state()))
    }
}

/// Exit 0 if a fencing token still holds a key, and 77 if not
#[derive(clap::Args)]
#[command(after_help = r#"Example:
  fleetcoord check "$FLEETCOORD_WORK" --token "$FLEETCOORD_TOKEN" && git push"#)]
pub struct Check {
    key: String,
    /// The token that came with the grant
    #[arg(long, value_name = "N")]
    token: u64,
}

impl Check {
    pub async fn run(self, cx: &Context) -> Result<Exit> {
        let Self { key, token } = self;
        let reply = cx.client()?.check(CheckRequest { key: key.clone(), token }).await?;
        cx.show(&reply, |page| {
            page.line(match (reply.held, &reply.holder) {
                (true, _) => format!("Token {token} holds {key}."),
                (false, None) => format!("Token {token} does not hold {key}: nobody does."),
                (false, Some(holder)) => format!(
                    "Token {token} does not hold {key}: {holder} does, with token {}.",
                    reply.token()
                ),
            });
        })?;
        Ok(if reply.held { Exit::DONE } else { Exit::LEASE_LOST })
    }
}
