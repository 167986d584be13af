//! `demo`.

use std::fs;

use crate::support::{Fleet, Signal, until};

/// The demo's temporary directory goes in `tmp`, and the user's own fleet is somewhere else.
fn bystander() -> Fleet {
    let fleet = Fleet::new();
    let tmp = fleet.path("tmp");
    fs::create_dir(&tmp).unwrap();
    fleet
        .with_variable("TMPDIR", tmp.to_str().unwrap())
        .with_variable("FLEETCOORD_ADDR", "unix:theirs")
}

fn left_behind(fleet: &Fleet) -> bool {
    fleet.path("home").exists() || fs::read_dir(fleet.path("tmp")).unwrap().next().is_some()
}

#[test]
fn the_demo_loses_nothing_and_leaves_nothing() {
    let fleet = bystander();
    fleet.cli("demo").expect(0).prints("43 different tasks").prints("86 sessions");
    assert!(!left_behind(&fleet));
}

#[test]
fn an_interrupted_demo_leaves_nothing() {
    let fleet = bystander();
    let demo = fleet.spawn("demo");
    until("it is under way", || demo.stdout().contains("1. "));
    demo.signal(Signal::INT);
    demo.wait().expect(1).says("interrupted");
    assert!(!left_behind(&fleet));
}
