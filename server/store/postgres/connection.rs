//! One connection to the database, and which of its failures are worth waiting out.

use std::error::Error;
use std::io;
use std::ops::Deref;
use std::time::Duration;

use tokio::task::AbortHandle;
use tokio_postgres::Client;
use tokio_postgres::error::{DbError, SqlState};

use super::Database;
use crate::server::store::StoreError;

/// How long the database may take over anything small before it counts as gone.
pub const PATIENCE: Duration = Duration::from_secs(10);

/// Whatever the database's own defaults are, commits are durable, a fence sees the latest epoch,
/// and nobody waits long for a lock. A plan made while the rows were few must not scan them all
/// later; forbidding scans inflates the estimates, which would turn on JIT compilation.
const SETTINGS: &str = "
    SELECT set_config('synchronous_commit', 'on', false)
        WHERE current_setting('synchronous_commit') <> 'remote_apply';
    SET default_transaction_isolation = 'read committed';
    SET lock_timeout = '1s';
    SET statement_timeout = '5min';
    SET client_min_messages = warning;
    SET enable_seqscan = off;
    SET jit = off";

/// Dropping it closes the socket, even if the database has stopped answering.
pub struct Connection {
    client: Client,
    driver: AbortHandle,
}

impl Connection {
    pub async fn open(database: &Database) -> Result<Self, Fault> {
        let tls = database.tls.connector().map_err(Fault::Url)?;
        let connect = async |mode| {
            let mut config = database.config.clone();
            config.ssl_mode(mode).connect(tls.clone()).await.map_err(Fault::from)
        };
        let (first, second) = database.tls.attempts();
        let (client, driver) = match (connect(first).await, second) {
            (Err(Fault::Refused { cause, remedy }), Some(second)) => {
                let Ok(connected) = connect(second).await else {
                    return Err(Fault::Refused { cause, remedy });
                };
                tracing::warn!(%database, cause, ?second, "connected only with the second sslmode");
                connected
            }
            (result, _) => result?,
        };
        let connection = Self { client, driver: tokio::spawn(driver).abort_handle() };
        connection.batch_execute(SETTINGS).await?;
        Ok(connection)
    }
}

impl Drop for Connection {
    fn drop(&mut self) {
        self.driver.abort();
    }
}

impl Deref for Connection {
    type Target = Client;

    fn deref(&self) -> &Client {
        &self.client
    }
}

/// Gives up on `work` after `limit`. A host that has vanished would leave it waiting for hours.
pub async fn within<T, E: Into<Fault>>(
    limit: Duration,
    work: impl Future<Output = Result<T, E>>,
) -> Result<T, Fault> {
    match tokio::time::timeout(limit, work).await {
        Ok(result) => result.map_err(Into::into),
        Err(_) => Err(Fault::Passing(format!("no answer in {} s", limit.as_secs()))),
    }
}

/// A [`StoreError`] that does not yet say where.
pub enum Fault {
    /// It may pass by itself: the database is down, restarting, busy or not yet the primary.
    Passing(String),
    Fenced,
    InUse,
    Refused {
        cause: String,
        remedy: &'static str,
    },
    Url(String),
    Newer(u32),
    Damaged(&'static str),
}

impl Fault {
    pub fn at(self, database: &Database) -> StoreError {
        let location = database.to_string();
        match self {
            Self::Passing(cause) => {
                StoreError::Database { location, cause, remedy: "try again when it is back" }
            }
            Self::Fenced => StoreError::Deposed,
            Self::InUse => StoreError::InUse(location),
            Self::Refused { cause, remedy } => StoreError::Database { location, cause, remedy },
            Self::Url(cause) => StoreError::Url(cause),
            Self::Newer(format) => StoreError::Newer { location, format },
            Self::Damaged(cause) => StoreError::Damaged { location, cause: cause.into() },
        }
    }
}

impl From<tokio_postgres::Error> for Fault {
    fn from(error: tokio_postgres::Error) -> Self {
        if let Some(answer) = error.as_db_error() {
            return answer.into();
        }
        let source = error.source();
        let cause = source.map_or(error.to_string(), |source| format!("{error}: {source}"));
        // rustls reports a bad certificate or name as invalid data or input.
        let is_network =
            source.and_then(|source| source.downcast_ref()).is_some_and(|error: &io::Error| {
                !matches!(error.kind(), io::ErrorKind::InvalidData | io::ErrorKind::InvalidInput)
            });
        if is_network || error.is_closed() {
            Self::Passing(cause)
        } else {
            Self::Refused {
                cause,
                remedy: "check the password, sslmode and sslrootcert in its URL",
            }
        }
    }
}

impl From<&DbError> for Fault {
    fn from(error: &DbError) -> Self {
        let cause = error.message().to_owned();
        let remedy = match *error.code() {
            SqlState::DISK_FULL => "free some space on its host and start the server again",
            SqlState::INSUFFICIENT_PRIVILEGE => "grant this user the right, or use the owner",
            SqlState::INVALID_CATALOG_NAME => "create the database, or correct the URL",
            SqlState::UNDEFINED_TABLE => return Self::Damaged("one of its tables is missing"),
            SqlState::TOO_MANY_CONNECTIONS
            | SqlState::LOCK_NOT_AVAILABLE
            | SqlState::READ_ONLY_SQL_TRANSACTION => return Self::Passing(cause),
            // The class of an SQLSTATE is its first two characters.
            ref other => match other.code().get(..2) {
                // A lost connection, a deadlock, a shutdown or a start.
                Some("08" | "40" | "57") => return Self::Passing(cause),
                Some("28") => "check the user, password and sslmode in its URL",
                _ => "see the database's log",
            },
        };
        Self::Refused { cause, remedy }
    }
}
