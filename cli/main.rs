//! The `fleetcoord` command. It reaches the server only through the client.

mod backup;
mod claim;
mod commands;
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

use context::Context;
use exit::Exit;

fn main() -> ExitCode {
    let line = commands::parse();
    let result = (tokio::runtime::Builder::new_current_thread().enable_all().build())
        .map_err(anyhow::Error::from)
        .and_then(|runtime| runtime.block_on(commands::run(&line)));
    result.unwrap_or_else(|error| Exit::explaining(&error)).into()
}
