//! Power cuts under the sled store. This needs root and loop devices; `.ci/power-loss` runs it.

mod cache;
mod disk;
mod filesystem;
mod steps;
#[path = "../support/workload.rs"]
mod workload;
#[path = "../support/store_writer.rs"]
mod writer;

use std::process::Command;
use std::sync::Once;

/// How many cuts each test makes.
fn rounds() -> u64 {
    std::env::var("FLEETCOORD_ROUNDS").map_or(20, |count| count.parse().unwrap())
}

/// A launcher that puts `intercept.c` between a writer and its files.
fn intercepting(mode: &str) -> Command {
    static BUILD: Once = Once::new();
    let library = concat!(env!("CARGO_TARGET_TMPDIR"), "/intercept.so");
    let source = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/power_loss/intercept.c");
    BUILD.call_once(|| run(Command::new("cc").args(["-shared", "-fPIC", source, "-o", library])));
    let mut launcher = Command::new("env");
    launcher.env("LD_PRELOAD", library).env("INTERCEPT", mode);
    launcher
}

fn run(command: &mut Command) {
    let output = command.output().unwrap();
    assert!(output.status.success(), "{command:?}: {}", String::from_utf8_lossy(&output.stderr));
}
