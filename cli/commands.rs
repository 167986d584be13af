//! The list of commands. Each is a `clap::Args` struct with a `run` method, and one line here.

use std::env;
use std::ffi::OsString;

use anyhow::Result;
use clap::{ArgMatches, Args, FromArgMatches};
use futures_util::future::LocalBoxFuture;

use crate::*;

const ABOUT: &str = "Coordinates a fleet of coding agents: who works on what, and with which model";
const AFTER_HELP: &str = "\
Example:
  fleetcoord serve --tasks tasks &
  fleetcoord run -- sh -c 'claude -p \"$FLEETCOORD_BRIEF\"'

Exit codes: 0 done, 1 error, 2 usage, 66 no work, 69 server unreachable,
75 held, cooling down or already done, 77 lease lost";

/// Functions keep each command's code and stack apart, so that a call pages in only its own.
struct Command {
    name: &'static str,
    with_flags: fn(clap::Command) -> clap::Command,
    run: for<'a> fn(&'a ArgMatches, &'a Context) -> LocalBoxFuture<'a, Result<Exit>>,
}

macro_rules! commands {
    ($($name:literal => $args:ty,)*) => {&[$(Command {
        name: $name,
        with_flags: <$args>::augment_args,
        run: |flags, cx| Box::pin(async { <$args>::from_arg_matches(flags)?.run(cx).await }),
    },)*]};
}

const COMMANDS: &[Command] = commands! {
    "demo" => demo::Demo,
    "init" => init::Init,
    "serve" => serve::Serve,
    "run" => run::Run,
    "select" => select::Select,
    "claim" => claim::Claim,
    "renew" => session::Renew,
    "release" => session::Release,
    "check" => session::Check,
    "report" => report::Report,
    "grade" => report::Grade,
    "status" => views::Status,
    "tasks" => views::Tasks,
    "gates" => gates::Gates,
    "claims" => views::Claims,
    "sessions" => views::Sessions,
    "arms" => views::Arms,
    "health" => views::Health,
    "why" => views::Why,
    "events" => views::Events,
    "calm" => operate::Calm,
    "cooldown" => cooldown::Cooldown,
    "supply" => supply::Supply,
    "gate" => gates::Gate,
    "reload" => operate::Reload,
    "pause" => operate::Pause,
    "resume" => operate::Resume,
    "cancel" => operate::Cancel,
    "reopen" => operate::Reopen,
    "import" => transfer::Import,
    "export" => transfer::Export,
    "backup" => backup::Backup,
    "restore" => backup::Restore,
    "mcp" => mcp::Mcp,
    "completions" => completions::Completions,
};

fn parser(commands: impl IntoIterator<Item = &'static Command>) -> clap::Command {
    let commands = commands.into_iter().map(|it| (it.with_flags)(clap::Command::new(it.name)));
    Context::augment_args(clap::Command::new("fleetcoord").subcommands(commands))
        .version(env!("CARGO_PKG_VERSION"))
        .about(ABOUT)
        .after_help(AFTER_HELP)
        .subcommand_required(true)
        .arg_required_else_help(true)
}

pub fn whole_parser() -> clap::Command {
    parser(COMMANDS)
}

/// Reads this process's arguments, or exits with help or a usage error.
///
/// Building the flags of every command would take a fifth of a call's time, so the first try has
/// only those that are mentioned. Help and errors start again with them all.
pub fn parse() -> ArgMatches {
    let words: Vec<OsString> = env::args_os().collect();
    let mentioned = COMMANDS.iter().filter(|it| words.iter().any(|word| word == it.name));
    (parser(mentioned).try_get_matches_from(&words))
        .unwrap_or_else(|_| whole_parser().get_matches_from(&words))
}

pub async fn run(line: &ArgMatches) -> Result<Exit> {
    let (name, flags) = line.subcommand().expect("a command is required");
    let command = COMMANDS.iter().find(|command| command.name == name).expect("it was parsed");
    (command.run)(flags, &Context::from_arg_matches(line)?).await
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_command_has_a_summary_and_an_example() {
        whole_parser().debug_assert();
        let mut whole = whole_parser();
        whole.build();
        let mut commands = vec![whole];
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
