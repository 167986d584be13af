//! Putting a backup in the place of a store, while no server runs.

use std::fs::File;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result, bail};
use jiff::Timestamp;
use jiff::tz::TimeZone;
use serde::Serialize;

use super::core::Fleet;
use super::core::policy::Policy;
use super::core::restore::Reached;
use super::core::rows::{self, BadRow, Row};
use super::core::time::Now;
use super::listen;
use super::store::{self, Location, StoreError, backup};
use crate::client::Home;

#[derive(Debug)]
pub struct Restore {
    pub file: PathBuf,
    pub home: Home,
    /// A PostgreSQL URL. Without one, the store is sled in the home directory.
    pub store: Option<String>,
    /// Replace a store that is sound and holds a fleet.
    pub force: bool,
    /// Nothing was granted after the backup, so its running sessions may go on.
    pub keep_sessions: bool,
}

#[derive(Debug, Serialize)]
pub struct Restored {
    pub store: String,
    pub rows: usize,
    /// How many sessions were running when the backup was made.
    pub running: usize,
    /// Where the replaced state is now, unless there was none.
    pub set_aside: Option<PathBuf>,
}

/// What a store holds before a restore.
enum Present {
    Nothing,
    Damage(Vec<Row>),
    Fleet(Vec<Row>, Reached),
}

impl Restore {
    /// Touches the store only once every row of the backup has been understood.
    pub async fn run(self) -> Result<Restored> {
        let context = || format!("cannot restore {}", self.file.display());
        let rows = backup::read(File::open(&self.file).with_context(context)?);
        let rows = rows.with_context(context)?;
        let mut fleet = load(&rows).with_context(context)?;

        let location = Location::new(self.store.as_deref(), self.home.path())?;
        let _lock = listen::lock_home(&self.home)?;
        let (old_rows, reached) = match inspect(&location, self.force).await? {
            Present::Fleet(..) if !self.force => bail!(
                "the store at {location} is sound and holds a fleet, which would go back to the \
                 time of the backup; if that is what you want, add --force"
            ),
            Present::Fleet(rows, reached) => (rows, reached),
            Present::Damage(rows) => (rows, Reached::default()),
            Present::Nothing => Default::default(),
        };
        // A sled store is set aside whole. A database has nowhere to keep its old rows.
        let copy = match location {
            Location::Postgres(_) if !old_rows.is_empty() => Some(self.set_aside(&old_rows)?),
            _ => None,
        };

        // What loading changed follows from the stand-in policy, and is not to be stored.
        fleet.take_changes();
        fleet.restore(reached, self.keep_sessions);
        let (count, running) = (rows.len(), fleet.sessions().live_count());
        let moved = store::replace(&location, rows::apply(rows, fleet.take_changes())).await?;
        Ok(Restored {
            store: location.to_string(),
            rows: count,
            running,
            set_aside: copy.or(moved),
        })
    }

    fn set_aside(&self, rows: &[Row]) -> Result<PathBuf> {
        let mut name = tempfile::Builder::new();
        let file = name.prefix("store.replaced-").suffix(".jsonl").tempfile_in(self.home.path())?;
        // A damaged value is kept as a string, since the format holds only JSON.
        let rows = rows.iter().map(|Row { key, value }| Row {
            key: key.clone(),
            value: match backup::one_line_of_json(value) {
                Some(_) => value.clone(),
                None => serde_json::Value::from(value.as_str()).to_string(),
            },
        });
        backup::write(&Vec::from_iter(rows), &file).context("cannot set the old rows aside")?;
        file.as_file().sync_all()?;
        File::open(self.home.path())?.sync_all()?;
        Ok(file.keep()?.1)
    }
}

async fn inspect(location: &Location, force: bool) -> Result<Present, StoreError> {
    match store::read(location).await {
        Ok(rows) if rows.is_empty() => Ok(Present::Nothing),
        Ok(rows) => Ok(match load(&rows) {
            Ok(fleet) => Present::Fleet(rows, fleet.reached()),
            Err(_) => Present::Damage(rows),
        }),
        Err(StoreError::Damaged { .. }) => Ok(Present::Damage(Vec::new())),
        Err(StoreError::Newer { .. } | StoreError::Disk { .. }) if force => {
            Ok(Present::Damage(Vec::new()))
        }
        Err(error) => Err(error),
    }
}

/// Loads rows under a policy that discards nothing, since the real one is not known here.
fn load(rows: &[Row]) -> Result<Fleet, BadRow> {
    let mut policy = Policy::default();
    policy.sessions.keep_events = u64::MAX;
    let now = Now { wall: Timestamp::now(), monotonic: Duration::ZERO };
    Fleet::load(rows.iter().cloned(), policy, TimeZone::UTC, 0, now)
}
