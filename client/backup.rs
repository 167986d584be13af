//! Downloading a backup.

use tokio::time::timeout;
use tonic::Streaming;

use super::connection::{ANSWER, silence};
use super::{Client, Result};
use crate::proto::{BackupRequest, BackupResponse};

/// The bytes of a backup file. If the stream breaks, start another: it cannot be resumed.
#[derive(Debug)]
pub struct Backup(Streaming<BackupResponse>);

impl Client {
    pub async fn backup(&self) -> Result<Backup> {
        self.call(|mut stub| async move { stub.backup(BackupRequest {}).await }).await.map(Backup)
    }
}

impl Backup {
    /// The next bytes, or `None` at the end.
    pub async fn next(&mut self) -> Result<Option<Vec<u8>>> {
        let message = timeout(ANSWER, self.0.message()).await.map_err(|_| silence(ANSWER))??;
        Ok(message.map(|message| message.data))
    }
}
