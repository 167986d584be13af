//! The flags that every command takes, and defaults from the environment.

use std::env;
use std::path::PathBuf;

use anyhow::Result;
use fleetcoord::client::{Client, Options};
use fleetcoord::proto;
use fleetcoord::server::core::time::Period;
use serde::Serialize;

use crate::exit::Usage;
use crate::output::{self, Page};

#[derive(clap::Args)]
#[command(next_help_heading = "Global options")]
pub struct Context {
    /// The directory of the store and the socket [env: FLEETCOORD_HOME]
    #[arg(long, global = true, value_name = "DIR")]
    pub home: Option<PathBuf>,
    /// unix:PATH or https://HOST:PORT, several separated by commas [env: FLEETCOORD_ADDR]
    #[arg(long, global = true)]
    pub addr: Option<String>,
    /// A file with the bearer token for TCP [env: FLEETCOORD_TOKEN_FILE]
    #[arg(long, global = true, value_name = "FILE")]
    pub token_file: Option<PathBuf>,
    /// Trust these authorities, not the system's [env: FLEETCOORD_CA_FILE]
    #[arg(long, global = true, value_name = "FILE")]
    pub ca_file: Option<PathBuf>,
    /// Print the result as JSON
    #[arg(long, global = true)]
    pub json: bool,
}

impl Context {
    pub fn client(&self) -> Result<Client> {
        Ok(Client::new(Options {
            home: self.home.clone(),
            addr: self.addr.clone(),
            token_file: self.token_file.clone(),
            ca_file: self.ca_file.clone(),
            on_warning: Some(|warning| output::warn(warning)),
        })?)
    }

    /// Prints a result: as JSON if that was asked for, else as `describe` writes it for people.
    pub fn show<T: Serialize>(&self, result: &T, describe: impl FnOnce(&mut Page)) -> Result<()> {
        if self.json {
            return output::print(&output::json_line(result)?);
        }
        output::print(&Page::written_by(describe))
    }
}

/// A variable's value. An empty one counts as unset.
pub fn variable(name: &str) -> Option<String> {
    env::var(name).ok().filter(|value| !value.trim().is_empty())
}

/// The session of the `run` that this process is inside, if any.
pub fn enclosing_session() -> Option<String> {
    variable("FLEETCOORD_SESSION")
}

pub fn session_or_enclosing(given: Option<String>) -> Result<String, Usage> {
    given.or_else(enclosing_session).ok_or_else(|| {
        Usage("give the session id that select or claim printed, or set FLEETCOORD_SESSION".into())
    })
}

pub fn agent_or_enclosing(given: Option<String>) -> Option<String> {
    given.or_else(|| variable("FLEETCOORD_AGENT"))
}

/// A duration flag as the API takes it.
pub fn wire(period: Option<Period>) -> Option<proto::Duration> {
    period.map(|period| period.get().into())
}
