//! The `fleetcoord` command. It reaches the server only through the client.
//!
//! A command is a `clap::Args` struct with a `run` method, and one line in [`Command`].

mod backup;
mod claim;
mod completions;
mod context;
mod cooldown;
mod demo;
mod exit;
mod gates;
mod init;
mod mcp;
mod operate;
mod output;
mod report;
mod run;
mod select;
mod serve;
mod session;
mod supply;
mod transfer;
mod views;
mod web;

use std::process::ExitCode;

use clap::{CommandFactory, FromArgMatches, Parser};

use context::Context;
use exit::Exit;

/// Coordinates a fleet of coding agents: who works on what, and with which model
#[derive(Parser)]
#[command(name = "fleetcoord", version, after_help = AFTER_HELP)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    context: Context,
}

const AFTER_HELP: &str = "\
Example:
  fleetcoord serve --tasks tasks &
  fleetcoord run -- sh -c 'claude -p \"$FLEETCOORD_BRIEF\"'

Exit codes: 0 done, 1 error, 2 usage, 66 no work, 69 server unreachable,
75 held, cooling down or already done, 77 lease lost";

macro_rules! commands {
    ($($name:ident($args:ty),)*) => {
        #[derive(clap::Subcommand)]
        #[command(defer = true)]
        enum Command {
            $($name($args),)*
        }

        impl Command {
            async fn run(self, cx: &Context) -> anyhow::Result<Exit> {
                match self {
                    $(Self::$name(args) => args.run(cx).await,)*
                }
            }
        }
    };
}

commands! {
    Demo(demo::Demo),
    Init(init::Init),
    Serve(serve::Serve),
    Run(run::Run),
    Select(select::Select),
    Claim(claim::Claim),
    Renew(session::Renew),
    Release(session::Release),
    Check(session::Check),
    Report(report::Report),
    Grade(report::Grade),
    Status(views::Status),
    Tasks(views::Tasks),
    Gates(gates::Gates),
    Claims(views::Claims),
    Sessions(views::Sessions),
    Arms(views::Arms),
    Health(views::Health),
    Why(views::Why),
    Events(views::Events),
    Calm(operate::Calm),
    Cooldown(cooldown::Cooldown),
    Supply(supply::Supply),
    Gate(gates::Gate),
    Reload(operate::Reload),
    Pause(operate::Pause),
    Resume(operate::Resume),
    Cancel(operate::Cancel),
    Reopen(operate::Reopen),
    Import(transfer::Import),
    Export(transfer::Export),
    Backup(backup::Backup),
    Restore(backup::Restore),
    Mcp(mcp::Mcp),
    Completions(completions::Completions),
}

impl Cli {
    /// Building the flags of every command is slow, so a call builds only those of its own.
    /// Help and errors list the others too, and start again with them all.
    fn parse_quickly() -> Self {
        Self::try_parse().unwrap_or_else(|_| {
            let matches = Self::with_every_command().get_matches();
            Self::from_arg_matches(&matches).unwrap_or_else(|error| error.exit())
        })
    }

    fn with_every_command() -> clap::Command {
        let mut all = Self::command();
        all.build();
        all
    }
}

fn main() -> ExitCode {
    let Cli { command, context } = Cli::parse_quickly();
    let result = (tokio::runtime::Builder::new_current_thread().enable_all().build())
        .map_err(anyhow::Error::from)
        .and_then(|runtime| runtime.block_on(command.run(&context)));
    result.unwrap_or_else(|error| Exit::explaining(&error)).into()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_command_has_a_summary_and_an_example() {
        Cli::command().debug_assert();
        let mut commands = vec![Cli::with_every_command()];
        while let Some(command) = commands.pop() {
            let name = command.get_name();
            assert!(command.get_about().is_some(), "{name} has no summary");
            let help = command.get_after_help().map(ToString::to_string).unwrap_or_default();
            assert!(help.contains("Example") && help.contains(name), "{name} has no example");
            commands
                .extend(command.get_subcommands().filter(|it| it.get_name() != "help").cloned());
        }
    }
}
