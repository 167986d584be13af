//! Seeded commits for a store, with the rows that they must leave.

use std::collections::BTreeMap;

use fleetcoord::server::core::rows::{Change, Row};
use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};

pub const LARGEST_KEY: usize = 1024;
pub const LARGEST_VALUE: usize = 1024 * 1024;

pub struct Workload {
    rng: StdRng,
    keys: usize,
    /// Whether some rows are the largest allowed.
    extreme: bool,
    rows: BTreeMap<String, String>,
}

impl Workload {
    pub fn new(seed: u64, keys: usize, extreme: bool) -> Self {
        Self { rng: StdRng::seed_from_u64(seed), keys, extreme, rows: BTreeMap::new() }
    }

    /// The changes of the next commit.
    pub fn step(&mut self) -> Vec<Change> {
        let mut changes = BTreeMap::new();
        for _ in 0..self.rng.random_range(1..=50) {
            // Low keys change often. High ones live long, and have to outlast compaction.
            let among = self.rng.random_range(1..=self.keys);
            let key = format!("session/{}", self.rng.random_range(0..among));
            let size = self.rng.random_range(200..1500);
            changes.insert(key, self.rng.random_ratio(3, 4).then(|| self.value(size)));
        }
        let size = self.rng.random_range(200..20_000);
        changes.insert(format!("events/{}", self.rng.random_range(0..8)), Some(self.value(size)));
        if self.extreme && self.rng.random_ratio(1, 8) {
            let key = format!("large/{}", self.rng.random_range(0..3));
            // As these come and go, the store grows and shrinks severalfold.
            let value = self.rng.random_ratio(1, 2).then(|| self.value(LARGEST_VALUE));
            changes.insert(format!("{key:k<LARGEST_KEY$}"), value);
        }
        for (key, value) in changes.clone() {
            match value {
                Some(value) => self.rows.insert(key, value),
                None => self.rows.remove(&key),
            };
        }
        changes.into_iter().map(|(key, value)| Change { key, value }).collect()
    }

    /// The rows after every step so far.
    pub fn rows(&self) -> Vec<Row> {
        self.rows.clone().into_iter().map(|(key, value)| Row { key, value }).collect()
    }

    /// A JSON string of about `size` bytes, like no other.
    fn value(&mut self, size: usize) -> String {
        format!("\"{}\"", format!("{:016x}", self.rng.random::<u64>()).repeat((size - 2) / 16))
    }
}
