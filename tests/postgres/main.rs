//! The PostgreSQL store and standby servers, against real clusters. `.ci/postgres` runs this.

#[path = "../support/store_conformance.rs"]
mod conformance;
mod connecting;
mod failover;
#[path = "../support/github.rs"]
mod github;
#[path = "../support/history.rs"]
mod history;
mod leadership;
mod moving;
#[path = "../support/postgres.rs"]
mod postgres;
mod relay;
#[path = "../support/remote.rs"]
mod remote;
mod servers;
mod standby;
#[path = "../support/mod.rs"]
mod support;
#[path = "../support/workload.rs"]
mod workload;

use std::path::Path;
use std::time::Duration;

use fleetcoord::server::store::{self, Location, Store, StoreError};

use crate::postgres::Cluster;

/// A place for a store, and what keeps it in being.
fn fresh_location() -> (Location, Cluster) {
    let cluster = Cluster::new();
    (location(&cluster.url()), cluster)
}

fn location(url: &str) -> Location {
    Location::new(Some(url), Path::new("unused")).unwrap()
}

/// Opens the store, and fails the test if that would never end.
async fn open(location: &Location) -> Result<Box<dyn Store>, StoreError> {
    let limit = Duration::from_secs(60);
    tokio::time::timeout(limit, store::open(location)).await.expect("it is still standing by")
}

async fn refusal(location: &Location) -> String {
    open(location).await.err().expect("it was opened").to_string()
}
