//! The same simulation, with each commit going to a real store that each crash reopens.

use fleetcoord::server::core::rows::{Change, Row};
use fleetcoord::server::store::{Location, Store, open};
use tokio::runtime::Runtime;

use crate::runs::first_seed;
use crate::simulation::{Disk, Simulation};

struct Sled {
    store: Option<Box<dyn Store>>,
    location: Location,
    runtime: Runtime,
}

impl Disk for Sled {
    fn commit(&mut self, changes: Vec<Change>) {
        self.runtime.block_on(self.store.as_mut().unwrap().commit(changes)).unwrap();
    }

    fn reopen(&mut self) -> Vec<Row> {
        self.runtime.block_on(async {
            if let Some(store) = self.store.take() {
                store.close().await;
            }
            self.store.insert(open(&self.location).await.unwrap()).load().await.unwrap()
        })
    }
}

#[test]
fn sled_gives_back_the_rows_that_were_committed_before_each_crash() {
    let home = tempfile::tempdir().unwrap();
    let location = Location::new(None, home.path()).unwrap();
    let mut sled = Sled { store: None, location, runtime: Runtime::new().unwrap() };
    assert_eq!(sled.reopen(), []);

    let mut simulation = Simulation::new(first_seed());
    let put = |Row { key, value }| Change { key, value: Some(value) };
    sled.commit(simulation.stored_rows().into_iter().map(put).collect());
    simulation.disk = Some(Box::new(sled));
    while simulation.counts.get("crashes") < Some(&3) {
        simulation.run(100, 100);
    }
}
