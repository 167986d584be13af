//! Power cuts under the sled store. This needs root and loop devices; `.ci/power-loss` runs it.

mod cache;
mod disk;
mod filesystem;
#[path = "../support/workload.rs"]
mod workload;
#[path = "../support/store_writer.rs"]
mod writer;

use std::path::Path;
use std::process::Command;

/// How many cuts each test makes.
fn rounds() -> u64 {
    std::env::var("FLEETCOORD_ROUNDS").map_or(20, |count| count.parse().unwrap())
}

/// A launcher that puts `intercept.c`, built in `scratch`, between a writer and its syncs.
fn intercepting(mode: &str, scratch: &Path) -> Command {
    let library = scratch.join("intercept.so");
    let source = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/power_loss/intercept.c");
    run(Command::new("cc").args(["-shared", "-fPIC", source, "-o"]).arg(&library));
    let mut launcher = Command::new("env");
    launcher.env("LD_PRELOAD", library).env("INTERCEPT", mode);
    launcher
}

fn run(command: &mut Command) {
    let output = command.output().unwrap();
    assert!(output.status.success(), "{command:?}: {}", String::from_utf8_lossy(&output.stderr));
}
