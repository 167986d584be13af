//! Where rows are kept: on this machine in sled, or in PostgreSQL for standby servers.
//!
//! A store knows nothing of what its rows mean. `docs/storage.md` describes both.

pub mod backup;
mod error;
mod local;
mod postgres;

use std::fmt;
use std::path::{Path, PathBuf};

use async_trait::async_trait;

pub use self::error::StoreError;
pub use self::postgres::Database;
use crate::server::core::rows::{Change, Row};

/// Rows that one server has to itself. Dropping a store releases it.
#[async_trait]
pub trait Store: Send {
    /// Every row, in the byte order of the keys.
    async fn load(&mut self) -> Result<Vec<Row>, StoreError>;

    /// Applies all of `changes` or none, and returns once a power cut cannot undo them. Their
    /// keys are distinct. With no changes, it confirms that this server still has the store.
    ///
    /// A commit that fails or is cancelled may have been applied. Open the store again to see.
    async fn commit(&mut self, changes: Vec<Change>) -> Result<(), StoreError>;

    /// Releases the store, and waits until another server could have it.
    async fn close(self: Box<Self>);
}

/// Which store to use. It never shows a password.
#[derive(Debug, Clone)]
pub enum Location {
    Sled(PathBuf),
    Postgres(Box<Database>),
}

impl Location {
    /// The database at `url`, or else sled in the directory `store` under `home`.
    pub fn new(url: Option<&str>, home: &Path) -> Result<Self, StoreError> {
        match url {
            None => Ok(Self::Sled(home.join("store"))),
            Some(url) => Ok(Self::Postgres(Box::new(Database::parse(url)?))),
        }
    }
}

impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Sled(directory) => directory.display().fmt(f),
            Self::Postgres(database) => database.fmt(f),
        }
    }
}

/// Takes the store at `location`, creating it if there is none.
///
/// A sled store that another server has is refused at once. With PostgreSQL this stands by until
/// this server leads, and waits out a database that is down. To stay the leader, commit at least
/// once a second.
pub async fn open(location: &Location) -> Result<Box<dyn Store>, StoreError> {
    Ok(match location {
        Location::Sled(directory) => Box::new(local::LocalStore::open(directory).await?),
        Location::Postgres(database) => Box::new(postgres::PostgresStore::open(database).await?),
    })
}

/// Every row of the store at `location`. It is refused while a server has the store.
pub async fn read(location: &Location) -> Result<Vec<Row>, StoreError> {
    match location {
        Location::Sled(directory) => local::LocalStore::open(directory).await?.load().await,
        Location::Postgres(database) => postgres::read(database).await,
    }
}

/// Makes `rows` the whole of the store at `location`, even a damaged one, in one atomic step.
/// It is refused while a server has the store.
///
/// The files of an earlier sled store are kept, in the directory that this returns.
pub async fn replace(location: &Location, rows: Vec<Row>) -> Result<Option<PathBuf>, StoreError> {
    match location {
        Location::Sled(directory) => local::replace(directory, rows).await,
        Location::Postgres(database) => postgres::replace(database, rows).await.map(|()| None),
    }
}
