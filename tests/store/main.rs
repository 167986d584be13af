//! The sled store and the backup format.

#[path = "../support/store_conformance.rs"]
mod conformance;
#[path = "../support/workload.rs"]
mod workload;

use fleetcoord::server::store::Location;
use tempfile::TempDir;

/// A place for a store, and what keeps it in being.
fn fresh_location() -> (Location, TempDir) {
    let home = TempDir::new().unwrap();
    (Location::new(None, home.path()).unwrap(), home)
}
