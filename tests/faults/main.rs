//! The real server under faults, while 43 clients record a history that is then checked.
//!
//! `FLEETCOORD_ROUNDS` sets the number of kills, and `FLEETCOORD_TEST_SEED` the clients'
//! choices. `.ci/faults` runs the long version.

#[path = "../support/history.rs"]
mod history;
#[path = "../support/mod.rs"]
mod support;

mod checker;
mod crashes;
mod surroundings;

use history::{POLICY, TASKS, Workload};
use support::Fleet;

fn number_from(variable: &str) -> Option<u64> {
    std::env::var(variable).ok().map(|text| text.parse().expect("a number"))
}

fn seed() -> u64 {
    let seed = number_from("FLEETCOORD_TEST_SEED").unwrap_or(1);
    println!("FLEETCOORD_TEST_SEED={seed}");
    seed
}

/// A fleet for the workload, with no server yet.
fn fleet() -> Fleet {
    Fleet::new().with_config(POLICY).with_tasks(TASKS)
}

/// Returns once the clients are in full swing.
fn workload(fleet: &Fleet) -> Workload {
    let workload = Workload::start(seed(), || fleet.client());
    workload.await_answers(300);
    workload
}
