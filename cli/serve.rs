//! `serve`: runs the server in the foreground.

use std::fmt;
use std::io::{IsTerminal, stderr};
use std::path::PathBuf;

use anyhow::Result;
use fleetcoord::client::Home;
use fleetcoord::server::config::Config;
use fleetcoord::server::{self, Options};
use tracing::Level;
use tracing::field::Field;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::fmt::format::{Writer, debug_fn};
use tracing_subscriber::prelude::*;

use crate::context::variable;
use crate::init::POLICY_FILE;
use crate::output::printable;
use crate::web::WebFlags;
use crate::{Context, Exit};

/// Run the server until SIGTERM; SIGHUP reloads its policy
#[derive(clap::Args)]
#[command(after_help = "Example:\n  fleetcoord serve --tasks tasks/\n\n\
    It logs to stderr. FLEETCOORD_LOG=debug adds a line for every event.")]
pub struct Serve {
    /// The policy [default: ./fleet.toml, if it exists]
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
    /// The task directory, in place of the policy's `tasks`
    #[arg(long, value_name = "DIR")]
    tasks: Option<PathBuf>,
    /// Also listen on TCP at HOST:PORT, with the tokens and certificate of the policy's [listen]
    #[arg(long, value_name = "ADDR")]
    listen: Option<String>,
    /// Keep the state in PostgreSQL, as one of several servers [default: sled, in the home]
    #[arg(long, value_name = "URL", env = "FLEETCOORD_STORE", hide_env_values = true)]
    store: Option<String>,
    /// Seed the choice of arms, to make it repeatable
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
    /// This home's workspace has moved to the given task directory
    #[arg(long)]
    moved: bool,
    #[command(flatten)]
    web: WebFlags,
}

impl Serve {
    pub async fn run(self, cx: &Context) -> Result<Exit> {
        server::panics::make_fatal();
        start_logging();

        let file =
            self.config.or_else(|| Some(PathBuf::from(POLICY_FILE)).filter(|file| file.exists()));
        server::serve(Options {
            home: Home::resolve(cx.home.clone())?,
            config: Config { file, tasks: self.tasks },
            listen: self.listen,
            web: self.web.options(),
            store: self.store.filter(|url| !url.is_empty()),
            seed: self.seed,
            moved: self.moved,
        })
        .await?;
        Ok(Exit::DONE)
    }
}

fn start_logging() {
    let asked = variable("FLEETCOORD_LOG").and_then(|filter| filter.parse().ok());
    let usual = Targets::new().with_default(Level::WARN).with_target("fleetcoord", Level::INFO);
    let lines = tracing_subscriber::fmt::layer().with_target(false);
    let lines = lines.fmt_fields(debug_fn(log_field).delimited(" "));
    let lines = lines.with_ansi(stderr().is_terminal()).with_writer(stderr);
    tracing_subscriber::registry().with(asked.unwrap_or(usual)).with(lines).init();
}

/// Keys, paths and errors quote their users' text, which must not steer a terminal or forge a line.
fn log_field(line: &mut Writer, field: &Field, value: &dyn fmt::Debug) -> fmt::Result {
    if field.name() != "message" {
        write!(line, "{field}=")?;
    }
    line.write_str(&printable(&format!("{value:?}")))
}
