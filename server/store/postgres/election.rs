//! The tables, and how a server becomes the leader.
//!
//! One row holds the leader's epoch and when its term expires, by the database's clock. The term
//! decides only when a standby takes over. Safety rests on the epoch, which every commit checks.

use std::time::Duration;

use tokio::time::{Instant, sleep};

use super::Database;
use super::connection::{Connection, Fault, PATIENCE, within};
use crate::server::core::rows::FORMAT;

/// How long a leader that has fallen silent stays the leader.
pub const TERM: Duration = Duration::from_secs(3);
const POLL: Duration = Duration::from_millis(200);

const HAS_TABLES: &str =
    "SELECT coalesce(to_regclass('fleetcoord_leader'), to_regclass('fleetcoord_rows')) IS NOT NULL";

const TAKE_OVER: &str = "
    UPDATE fleetcoord_leader
    SET epoch = epoch + 1, format = $1, expires = clock_timestamp() + make_interval(secs => $2)
    WHERE expires < clock_timestamp() AND format <= $1
    RETURNING epoch";

/// A leader that freezes between a commit's last two messages keeps the row locked, and none of
/// the database's time-outs covers that moment. `xmax` is the transaction that has the lock.
const END_FROZEN_COMMIT: &str = "
    SELECT pg_terminate_backend(pid) FROM pg_stat_activity, fleetcoord_leader
    WHERE backend_xid = fleetcoord_leader.xmax AND usename = current_user
        AND wait_event_type = 'Client' AND expires < clock_timestamp()";

pub struct Won {
    pub connection: Connection,
    pub epoch: i64,
}

/// Stands by until this server leads, for as long as that takes.
pub async fn win(database: &Database) -> Result<Won, Fault> {
    let mut last_cause = String::new();
    loop {
        match stand_by(database).await {
            Err(Fault::Passing(cause)) if cause == last_cause => {}
            Err(Fault::Passing(cause)) => {
                tracing::warn!(%database, cause, "waiting for the database");
                last_cause = cause;
            }
            result => return result,
        }
        sleep(POLL).await;
    }
}

async fn stand_by(database: &Database) -> Result<Won, Fault> {
    let connection = within(PATIENCE, Connection::open(database)).await?;
    if !within(PATIENCE, connection.query_one_scalar::<bool, _>(HAS_TABLES, &[])).await? {
        within(PATIENCE, create_missing_tables(&connection)).await?;
    }
    let mut is_announced = false;
    loop {
        if let Some(epoch) = within(PATIENCE, take_over(&connection)).await? {
            return Ok(Won { connection, epoch });
        }
        if !std::mem::replace(&mut is_announced, true) {
            tracing::info!(%database, "standing by while another server leads");
        }
        sleep(POLL).await;
    }
}

/// Mends the tables and takes the lead, unless a server is running.
pub async fn win_for_restore(database: &Database) -> Result<Won, Fault> {
    let connection = within(PATIENCE, Connection::open(database)).await?;
    within(PATIENCE, create_missing_tables(&connection)).await?;
    let deadline = Instant::now() + TERM;
    loop {
        let is_last_try = Instant::now() > deadline;
        match within(PATIENCE, take_over(&connection)).await? {
            Some(epoch) => return Ok(Won { connection, epoch }),
            None if is_last_try => return Err(Fault::InUse),
            None => sleep(POLL).await,
        }
    }
}

/// Keys and values are bytes, so that the database's encoding and collation do not matter. The
/// statements go in one message and so make one transaction.
async fn create_missing_tables(connection: &Connection) -> Result<(), Fault> {
    let statements = format!(
        "SELECT pg_advisory_xact_lock(hashtext('fleetcoord'));
        CREATE TABLE IF NOT EXISTS fleetcoord_rows (key bytea PRIMARY KEY, value bytea NOT NULL);
        CREATE TABLE IF NOT EXISTS fleetcoord_leader (
            sole boolean PRIMARY KEY DEFAULT true CHECK (sole),
            format bigint NOT NULL,
            epoch bigint NOT NULL,
            expires timestamptz NOT NULL
        );
        INSERT INTO fleetcoord_leader VALUES (true, {FORMAT}, 0, '-infinity') ON CONFLICT DO NOTHING"
    );
    Ok(connection.batch_execute(&statements).await?)
}

/// The new epoch, if the last leader's term is over.
async fn take_over(connection: &Connection) -> Result<Option<i64>, Fault> {
    let state = "SELECT format, expires < clock_timestamp() FROM fleetcoord_leader";
    let state = connection.query_typed_opt(state, &[]).await?;
    let state = state.ok_or(Fault::Damaged("the table fleetcoord_leader is empty"))?;
    let (format, is_expired): (i64, bool) = (state.try_get(0)?, state.try_get(1)?);
    if format > FORMAT.into() {
        return Err(Fault::Newer(format.try_into().unwrap_or(u32::MAX)));
    }
    if !is_expired {
        return Ok(None);
    }
    connection.batch_execute(END_FROZEN_COMMIT).await?;
    Ok(connection.query_opt_scalar(TAKE_OVER, &[&i64::from(FORMAT), &TERM.as_secs_f64()]).await?)
}
