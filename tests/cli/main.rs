//! The command line and the client, through the real binary and a real server.

#[path = "../support/github.rs"]
mod github;
#[path = "../support/mod.rs"]
mod support;

mod bad_input;
mod claims;
mod client;
mod demo;
mod examples;
mod gates;
mod init;
mod network;
mod operating;
mod outages;
mod output;
mod reports;
mod selecting;
mod stopping;
#[cfg(target_os = "linux")]
mod terminal;

use serde_json::Value;
use support::Fleet;

const ONE_ARM: &str = "lanes = {}\n[arms.\"codex:gpt-5.5\"]";

/// A server with the task `t000` and one arm.
fn small_fleet() -> Fleet {
    Fleet::new().with_config(ONE_ARM).with_tasks(1).started()
}

/// A script's line that waits for [`let_go`].
const HOLD: &str = "until [ -e go ]; do sleep 0.05; done";

fn let_go(fleet: &Fleet) {
    fleet.write("go", "");
}

fn newest_session(fleet: &Fleet) -> Value {
    fleet.list("sessions --limit 1").remove(0)
}

#[track_caller]
fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_else(|| panic!("{value} is not text"))
}
