//! A backup of a fleet that goes on serving.
//!
//! The writer copies the rows a slice at a time, between other requests. Whatever is committed
//! meanwhile is laid over the slices, which makes them the state after the last of those commits.

use futures_util::{Stream, stream};
use tokio::sync::broadcast::error::TryRecvError;
use tokio::task::spawn_blocking;
use tonic::Status;

use super::Service;
use crate::proto::BackupResponse;
use crate::server::core::error::Error;
use crate::server::core::limits;
use crate::server::core::rows::{self, Change, Row};
use crate::server::store::backup;
use crate::server::writer::Urgency::Usual;
use crate::server::writer::{Unavailable, Writer};

const SLICE_BYTES: usize = 128 * 1024;
const MESSAGE_BYTES: usize = 256 * 1024;

pub async fn stream(
    service: &Service,
) -> Result<impl Stream<Item = Result<BackupResponse, Status>> + use<>, Status> {
    let refusal = |_| Error::Limit(format!("at most {} backups can run at once", limits::BACKUPS));
    let place = service.backups.clone().try_acquire_owned().map_err(refusal)?;
    let (slices, changes) = snapshot(&service.writer).await?;
    let file = spawn_blocking(|| {
        let mut file = Vec::new();
        backup::write(&rows::apply(slices, changes), &mut file).map(|()| file)
    });
    let internal = |error: &dyn ToString| Status::internal(error.to_string());
    let file = file.await.map_err(|error| internal(&error))?.map_err(|error| internal(&error))?;

    Ok(stream::iter((0..file.len()).step_by(MESSAGE_BYTES).map(move |start| {
        let _held_until_sent = &place;
        Ok(BackupResponse { data: file[start..file.len().min(start + MESSAGE_BYTES)].to_vec() })
    })))
}

async fn snapshot(writer: &Writer) -> Result<(Vec<Row>, Vec<Change>), Unavailable> {
    let (mut commits, mut term) = (writer.commits(), None);
    let (mut rows, mut changes) = (Vec::<Row>::new(), Vec::new());
    loop {
        let last = rows.last().map(|row| row.key.clone());
        let slice = writer.call(Usual, move |fleet| fleet.rows_after(last.as_deref(), SLICE_BYTES));
        let slice = slice.await?;
        // Another leader's commits would be missing.
        if term.get_or_insert_with(|| writer.term()).is_cancelled() {
            return Err(Unavailable::NotLeading);
        }
        loop {
            match commits.try_recv() {
                Ok(commit) => changes.extend_from_slice(&commit),
                Err(TryRecvError::Empty) => break,
                Err(TryRecvError::Lagged(_)) => return Err(Unavailable::Overloaded),
                Err(TryRecvError::Closed) => return Err(Unavailable::NotLeading),
            }
        }
        if slice.is_empty() {
            return Ok((rows, changes));
        }
        rows.extend(slice);
    }
}
