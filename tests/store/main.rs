//! The sled store, the store's URL and the backup format.

mod backup;
#[path = "../support/store_conformance.rs"]
mod conformance;
mod damage;
mod local;
mod url;
#[path = "../support/workload.rs"]
mod workload;
#[path = "../support/store_writer.rs"]
mod writer;

use std::fs;
use std::path::Path;

use fleetcoord::server::store::Location;
use tempfile::TempDir;

/// A place for a store, and what keeps it in being.
fn fresh_location() -> (Location, TempDir) {
    let home = TempDir::new().unwrap();
    (Location::new(None, home.path()).unwrap(), home)
}

/// Copies the files of the store at `from` into a new home.
fn copy_of(from: &Path) -> (Location, TempDir) {
    let (location, home) = fresh_location();
    fs::create_dir(home.path().join("store")).unwrap();
    for file in fs::read_dir(from).unwrap().map(Result::unwrap).filter(|f| f.path().is_file()) {
        fs::copy(file.path(), home.path().join("store").join(file.file_name())).unwrap();
    }
    (location, home)
}
