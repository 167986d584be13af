//! The store in PostgreSQL, which several servers share: one leads and the others stand by.

mod connection;
mod election;
mod tls;
mod url;

use std::collections::BTreeMap;
use std::time::Duration;

use async_trait::async_trait;
use tokio::time::Instant;
use tokio_postgres::Statement;
use tokio_postgres::types::{ToSql, Type};

use self::connection::{Connection, Fault, PATIENCE, within};
use self::election::{TERM, Won};
pub use self::url::Database;
use super::{Store, StoreError};
use crate::server::core::rows::{Change, Row};

/// A commit with no changes writes to extend the term this often. Otherwise it only reads.
const HEARTBEAT: Duration = Duration::from_millis(400);
/// A large commit is given this much longer for each byte: a second for a megabyte.
const PATIENCE_PER_BYTE: Duration = Duration::from_micros(1);

/// Locks the leader's row if the epoch is still ours, and only then writes. Counting the written
/// rows makes the term start after them, so that a long commit does not use it up.
const COMMIT: &str = "
    WITH fence AS (
        SELECT FROM fleetcoord_leader WHERE epoch = $1 FOR UPDATE
    ), deleted AS (
        DELETE FROM fleetcoord_rows WHERE key = ANY($3) AND EXISTS (TABLE fence) RETURNING 1
    ), written AS (
        INSERT INTO fleetcoord_rows
        SELECT * FROM unnest($4::bytea[], $5::bytea[]) WHERE EXISTS (TABLE fence)
        ON CONFLICT (key) DO UPDATE SET value = excluded.value RETURNING 1
    )
    UPDATE fleetcoord_leader SET expires = clock_timestamp() + make_interval(secs => $2)
    WHERE epoch = $1 AND (SELECT count(*) FROM deleted) + (SELECT count(*) FROM written) >= 0";
const CONFIRM: &str = "SELECT FROM fleetcoord_leader WHERE epoch = $1";
/// Rows come in pages, so that the term can be extended between them.
const PAGE: &str = "SELECT key, value FROM fleetcoord_rows WHERE key >= $1 ORDER BY key LIMIT 1000";
const RESIGN: &str = "UPDATE fleetcoord_leader SET expires = '-infinity' WHERE epoch = $1";

pub struct PostgresStore {
    database: Database,
    /// Gone for good after any failure, since a failed commit may have been applied.
    leader: Option<Leader>,
}

impl PostgresStore {
    pub async fn open(database: &Database) -> Result<Self, StoreError> {
        loop {
            let leader = async { Leader::new(election::win(database).await?).await };
            match leader.await {
                Ok(leader) => return Ok(Self { database: database.clone(), leader: Some(leader) }),
                Err(Fault::Passing(_)) => {}
                Err(fault) => return Err(fault.at(database)),
            }
        }
    }

    fn settle<T>(&mut self, result: Result<T, Fault>) -> Result<T, StoreError> {
        result.map_err(|fault| {
            self.leader = None;
            match fault {
                Fault::Passing(cause) => {
                    tracing::warn!(database = %self.database, cause, "lost the database");
                    StoreError::Deposed
                }
                fault => fault.at(&self.database),
            }
        })
    }
}

#[async_trait]
impl Store for PostgresStore {
    async fn load(&mut self) -> Result<Vec<Row>, StoreError> {
        let result = self.leader.as_mut().ok_or(StoreError::Deposed)?.load().await;
        self.settle(result)
    }

    async fn commit(&mut self, changes: Vec<Change>) -> Result<(), StoreError> {
        let result = self.leader.as_mut().ok_or(StoreError::Deposed)?.commit(&changes).await;
        self.settle(result)
    }

    async fn close(mut self: Box<Self>) {
        if let Some(leader) = self.leader.take() {
            leader.resign().await;
        }
    }
}

impl Drop for PostgresStore {
    fn drop(&mut self) {
        if let (Some(leader), Ok(runtime)) =
            (self.leader.take(), tokio::runtime::Handle::try_current())
        {
            runtime.spawn(leader.resign());
        }
    }
}

/// Every row of `database`, unless a server leads.
pub async fn read(database: &Database) -> Result<Vec<Row>, StoreError> {
    let work = async {
        let mut leader = Leader::new(election::win_for_restore(database).await?).await?;
        let rows = leader.load().await?;
        leader.resign().await;
        Ok(rows)
    };
    work.await.map_err(|fault| without_a_server(fault, database))
}

/// Makes `rows` the only rows of `database`, in one commit.
pub async fn replace(database: &Database, rows: Vec<Row>) -> Result<(), StoreError> {
    let work = async {
        let mut leader = Leader::new(election::win_for_restore(database).await?).await?;
        let old = leader.load().await?.into_iter().map(|row| (row.key, None));
        let new = rows.into_iter().map(|row| (row.key, Some(row.value)));
        let mut changes = BTreeMap::from_iter(old);
        changes.extend(new);
        let changes: Vec<_> =
            changes.into_iter().map(|(key, value)| Change { key, value }).collect();
        leader.commit(&changes).await?;
        leader.resign().await;
        Ok(())
    };
    work.await.map_err(|fault| without_a_server(fault, database))
}

/// For work that needs the database to itself, losing the lead means that a server is running.
fn without_a_server(fault: Fault, database: &Database) -> StoreError {
    match fault {
        Fault::Fenced => Fault::InUse.at(database),
        fault => fault.at(database),
    }
}

struct Leader {
    connection: Connection,
    epoch: i64,
    commit: Statement,
    confirm: Statement,
    next_heartbeat: Instant,
}

impl Leader {
    async fn new(Won { connection, epoch }: Won) -> Result<Self, Fault> {
        let commit = within(PATIENCE, connection.prepare(COMMIT)).await?;
        let confirm = within(PATIENCE, connection.prepare(CONFIRM)).await?;
        Ok(Self { connection, epoch, commit, confirm, next_heartbeat: Instant::now() })
    }

    async fn load(&mut self) -> Result<Vec<Row>, Fault> {
        let text =
            |bytes| String::from_utf8(bytes).map_err(|_| Fault::Damaged("a row is not text"));
        let mut rows: Vec<Row> = Vec::new();
        loop {
            // A zero byte makes the very next key.
            let from = rows.last().map(|row| format!("{}\0", row.key)).unwrap_or_default();
            let from = from.as_bytes();
            let page = within(PATIENCE, self.connection.query_typed(PAGE, &[(&from, Type::BYTEA)]))
                .await?;
            // Nobody else can have written while the epoch stays ours, so the pages agree.
            self.commit(&[]).await?;
            if page.is_empty() {
                return Ok(rows);
            }
            for row in page {
                rows.push(Row { key: text(row.try_get(0)?)?, value: text(row.try_get(1)?)? });
            }
        }
    }

    async fn commit(&mut self, changes: &[Change]) -> Result<(), Fault> {
        let now = Instant::now();
        let matched = if changes.is_empty() && now < self.next_heartbeat {
            within(PATIENCE, self.connection.execute(&self.confirm, &[&self.epoch])).await?
        } else {
            self.next_heartbeat = now + HEARTBEAT;
            self.write(changes).await?
        };
        if matched == 1 { Ok(()) } else { Err(Fault::Fenced) }
    }

    async fn write(&self, changes: &[Change]) -> Result<u64, Fault> {
        let (mut deleted, mut keys, mut values) = (Vec::new(), Vec::new(), Vec::new());
        for Change { key, value } in changes {
            match value {
                None => deleted.push(key.as_bytes()),
                Some(value) => {
                    keys.push(key.as_bytes());
                    values.push(value.as_bytes());
                }
            }
        }
        let bytes: usize = deleted.iter().chain(&keys).chain(&values).map(|text| text.len()).sum();
        let limit = PATIENCE + PATIENCE_PER_BYTE.mul_f64(bytes as f64);
        let parameters: [&(dyn ToSql + Sync); _] =
            [&self.epoch, &TERM.as_secs_f64(), &deleted, &keys, &values];
        within(limit, self.connection.execute(&self.commit, &parameters)).await
    }

    /// Ends the term now. If that fails, it soon ends by itself.
    async fn resign(self) {
        let _ = within(TERM, self.connection.execute(RESIGN, &[&self.epoch])).await;
    }
}
