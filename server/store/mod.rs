//! Where rows are kept: on this machine in sled, or in PostgreSQL for standby servers.
//!
//! A store knows nothing of what its rows mean. `docs/storage.md` describes both.

mod error;
mod local;

use std::fmt;
use std::path::{Path, PathBuf};

use async_trait::async_trait;

pub use self::error::StoreError;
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
}

impl Location {
    /// The database at `url`, or else sled in the directory `store` under `home`.
    pub fn new(url: Option<&str>, home: &Path) -> Result<Self, StoreError> {
        match url {
            None => Ok(Self::Sled(home.join("store"))),
            Some(_) => Err(StoreError::Url("its scheme is not known".into())),
        }
    }
}

impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Sled(directory) => directory.display().fmt(f),
        }
    }
}

/// Takes the store at `location`, creating it if there is none.
pub async fn open(location: &Location) -> Result<Box<dyn Store>, StoreError> {
    Ok(match location {
        Location::Sled(directory) => Box::new(local::LocalStore::open(directory).await?),
    })
}
