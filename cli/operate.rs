//! Operating a live fleet: `calm`, `reload`, `pause`, `resume`, `cancel` and `reopen`.

use anyhow::Result;
use fleetcoord::client::Loss;
use fleetcoord::proto::{
    CancelRequest, GetCalmRequest, ReloadRequest, ReopenRequest, SessionState, SetPausedRequest,
};
use fleetcoord::server::core::time::Period;

use crate::context::{session_or_enclosing, wire};
use crate::{Context, Exit};

/// Exit 0 if few sessions are running, and 75 if not
#[derive(clap::Args)]
#[command(after_help = "Example:\n  fleetcoord calm --wait 30m && git gc")]
pub struct Calm {
    /// Wait this long for the calm window to open
    #[arg(long, value_name = "DURATION", allow_hyphen_values = true)]
    wait: Option<Period>,
}

impl Calm {
    pub async fn run(self, cx: &Context) -> Result<Exit> {
        let reply = cx.client()?.get_calm(GetCalmRequest { wait: wire(self.wait) }).await?;
        let state = if reply.open { "open" } else { "shut" };
        cx.show(&reply, |page| {
            let (running, below) = (reply.running, reply.below);
            page.line(format!(
                "The calm window is {state}: {running} running, open below {below}."
            ));
        })?;
        Ok(if reply.open { Exit::DONE } else { Exit::REFUSED })
    }
}

/// Make the server read its policy file again; a bad one changes nothing
#[derive(clap::Args)]
#[command(after_help = "Example:\n  fleetcoord reload --check && fleetcoord reload")]
pub struct Reload {
    /// Only validate the file
    #[arg(long)]
    check: bool,
}

impl Reload {
    pub async fn run(self, cx: &Context) -> Result<Exit> {
        let reply = cx.client()?.reload(ReloadRequest { check: self.check }).await?;
        let (file, policy) = (reply.file.as_deref().unwrap_or("The default policy"), &reply.policy);
        cx.show(&reply, |page| {
            page.line(match (reply.changed, self.check) {
                _ if reply.standby => format!("{file} is valid. This server is standing by."),
                (false, _) => format!("{file} is valid and already in force, as policy {policy}."),
                (true, true) => format!("{file} is valid. A reload would apply policy {policy}."),
                (true, false) => format!("{file} is now in force, as policy {policy}."),
            });
        })?;
        Ok(Exit::DONE)
    }
}

/// Stop granting work; running sessions and direct claims go on
#[derive(clap::Args)]
#[command(after_help = "Example:\n  fleetcoord pause && fleetcoord calm --wait 1h")]
pub struct Pause {}

impl Pause {
    pub async fn run(self, cx: &Context) -> Result<Exit> {
        set_paused(cx, true, "Selection is paused. `fleetcoord resume` starts it again.").await
    }
}

/// Grant work again after a pause
#[derive(clap::Args)]
#[command(after_help = "Example:\n  fleetcoord resume")]
pub struct Resume {}

impl Resume {
    pub async fn run(self, cx: &Context) -> Result<Exit> {
        set_paused(cx, false, "Selection is running.").await
    }
}

async fn set_paused(cx: &Context, paused: bool, confirmation: &str) -> Result<Exit> {
    let reply = cx.client()?.set_paused(SetPausedRequest { paused }).await?;
    cx.show(&reply, |page| page.line(confirmation))?;
    Ok(Exit::DONE)
}

/// End a session from outside, with no strike and no grade
#[derive(clap::Args)]
#[command(after_help = "Example:\n  fleetcoord cancel 'bob#17'")]
pub struct Cancel {
    /// The session's name or id [default: FLEETCOORD_SESSION]
    session: Option<String>,
}

impl Cancel {
    pub async fn run(self, cx: &Context) -> Result<Exit> {
        let request = CancelRequest { session: session_or_enclosing(self.session)? };
        let reply = cx.client()?.cancel(request).await?;
        cx.show(&reply, |page| {
            page.line(match reply.state() {
                SessionState::Cancelled => format!("Cancelled {}.", reply.name),
                state => format!("{} had already ended: {}.", reply.name, Loss::Ended(state)),
            });
        })?;
        Ok(Exit::DONE)
    }
}

/// Make a done or parked key available again
#[derive(clap::Args)]
#[command(after_help = "Example:\n  fleetcoord reopen task:fix-ci")]
pub struct Reopen {
    /// A key or a task id
    key: String,
}

impl Reopen {
    pub async fn run(self, cx: &Context) -> Result<Exit> {
        let reply = cx.client()?.reopen(ReopenRequest { key: self.key }).await?;
        cx.show(&reply, |page| {
            page.line(match reply.reopened {
                true => format!("Reopened {}.", reply.key),
                false => format!("{} was neither done nor parked.", reply.key),
            });
        })?;
        Ok(Exit::DONE)
    }
}
