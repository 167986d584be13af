//! A damaged sled store is refused, and only a damaged one. It never opens as an empty or older one.

use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};

use fleetcoord::server::core::rows::{FORMAT, Row};
use fleetcoord::server::store::{Location, StoreError, open, replace};
use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};
use tempfile::TempDir;

use crate::workload::Workload;
use crate::{copy_of, fresh_location};

const JOURNAL: &str = "journal.0";

/// A closed store that has been reopened once, so that some commits are in sled and some are not.
struct Sound {
    home: TempDir,
    rows: Vec<Row>,
    /// Its file `db` before the reopening, and its journal before the last commit.
    earlier: HashMap<&'static str, Vec<u8>>,
}

impl Sound {
    async fn new() -> Self {
        let (location, home) = fresh_location();
        let mut workload = Workload::new(5, 400, false);
        let mut earlier = HashMap::new();
        for (commits, file) in [(40, "db"), (60, JOURNAL)] {
            let mut store = open(&location).await.unwrap();
            for _ in 1..commits {
                store.commit(workload.step()).await.unwrap();
            }
            earlier.insert(file, fs::read(home.path().join("store").join(file)).unwrap());
            store.commit(workload.step()).await.unwrap();
            store.close().await;
        }
        Self { home, rows: workload.rows(), earlier }
    }

    fn damaged(&self, damage: impl FnOnce(&Path)) -> (Location, TempDir) {
        let (location, home) = copy_of(&self.home.path().join("store"));
        damage(&home.path().join("store"));
        (location, home)
    }
}

async fn load(location: &Location) -> Result<Vec<Row>, StoreError> {
    open(location).await?.load().await
}

fn edit(file: PathBuf, change: impl FnOnce(&mut Vec<u8>)) {
    let mut bytes = fs::read(&file).unwrap();
    change(&mut bytes);
    fs::write(file, bytes).unwrap();
}

#[tokio::test]
async fn damage_is_refused_with_the_way_out_until_the_store_is_restored() {
    let sound = Sound::new().await;
    type Damage<'a> = &'a dyn Fn(PathBuf);
    let remove: Damage = &|file| fs::remove_file(file).unwrap();
    let empty: Damage = &|file| edit(file, Vec::clear);
    let halve: Damage = &|file| edit(file, |bytes| bytes.truncate(bytes.len() / 2));
    let zero: Damage = &|file| edit(file, |bytes| bytes.fill(0));
    let turn_back: Damage = &|file| {
        let name = file.file_name().unwrap().to_str().unwrap();
        fs::write(&file, &sound.earlier[name]).unwrap();
    };
    let damages = [remove, empty, halve, zero];
    let files = ["db", JOURNAL, "marker"].into_iter();
    let cases = files.flat_map(|file| damages.map(|damage| (file, damage)));
    let cases = cases.chain([("db", turn_back), (JOURNAL, turn_back)]);
    let cases = cases.chain([("conf", remove), ("conf", zero)]);

    for (number, (file, damage)) in cases.enumerate() {
        let (location, _home) = sound.damaged(|store| damage(store.join(file)));
        // The first try must not leave something that the second takes for sound.
        for _ in 0..2 {
            let message = load(&location).await.err().map(|error| error.to_string());
            let message = message.unwrap_or_else(|| panic!("case {number} was opened"));
            assert!(message.contains("`fleetcoord restore FILE`"), "case {number}: {message}");
        }
        replace(&location, sound.rows.clone()).await.unwrap();
        assert!(load(&location).await.unwrap() == sound.rows);
    }
}

#[tokio::test]
async fn a_page_table_that_a_start_left_unfinished_is_no_damage() {
    let sound = Sound::new().await;
    for written in [&[][..], &[1; 100]] {
        let draft = "snap.00000000FFFFFFFF.generating";
        let (location, _home) =
            sound.damaged(|store| fs::write(store.join(draft), written).unwrap());
        assert!(load(&location).await.unwrap() == sound.rows);
    }
}

#[tokio::test]
async fn what_the_first_start_left_unfinished_is_no_damage() {
    let (location, home) = fresh_location();
    let store = home.path().join("store");
    fs::create_dir(&store).unwrap();
    fs::write(store.join("marker"), [0; 58]).unwrap();
    assert_eq!(load(&location).await.unwrap(), []);

    // sled writes the checksum of its settings apart from them.
    edit(store.join("conf"), |bytes| bytes.truncate(bytes.len() - 4));
    assert_eq!(load(&location).await.unwrap(), []);
}

#[tokio::test]
async fn random_damage_is_refused_or_harmless() {
    let sound = Sound::new().await;
    let rounds = std::env::var("FLEETCOORD_ROUNDS").map_or(40, |count| count.parse().unwrap());
    let mut refusals = 0;
    for seed in 0..rounds {
        let mut rng = StdRng::seed_from_u64(seed);
        let (location, _home) = sound.damaged(|store| {
            let mut files = Vec::from_iter(fs::read_dir(store).unwrap().map(|f| f.unwrap().path()));
            files.retain(|file| file.metadata().unwrap().len() > 0);
            files.sort();
            files.extend(["db", JOURNAL].repeat(3).iter().map(|name| store.join(name)));
            edit(files.swap_remove(rng.random_range(0..files.len())), |bytes| {
                let start = rng.random_range(0..bytes.len());
                let end = bytes.len().min(start + (1 << rng.random_range(0..21)));
                match rng.random_range(0..3) {
                    0 => bytes.truncate(start),
                    1 => bytes[start..end].fill(0),
                    _ => rng.fill(&mut bytes[start..end]),
                }
            });
        });
        match load(&location).await {
            Ok(rows) => assert!(rows == sound.rows, "seed {seed} opened with other rows"),
            Err(StoreError::Damaged { .. }) => refusals += 1,
            Err(other) => panic!("seed {seed}: {other}"),
        }
    }
    assert!(refusals > rounds / 4, "only {refusals} rounds did harm");
}

#[tokio::test]
async fn a_newer_format_is_refused_before_sled_touches_it() {
    let (location, home) = fresh_location();
    let store = home.path().join("store");
    fs::create_dir(&store).unwrap();
    fs::write(store.join("marker"), format!("fleetcoord format {}\nanything", FORMAT + 1)).unwrap();
    assert!(load(&location).await.unwrap_err().to_string().contains("upgrade fleetcoord"));
    assert_eq!(fs::read_dir(store).unwrap().count(), 1);
}
