//! `Reload`: the policy and the listener's credentials change together, or not at all.

use tonic::Status;

use super::{Service, operations};
use crate::proto::ReloadResponse;
use crate::server::core::error::Error;
use crate::server::core::names::Invalid;
use crate::server::core::policy::Policy;
use crate::server::remote::Credentials;
use crate::server::writer::Unavailable;
use crate::server::writer::Urgency::Vital;

impl Service {
    /// Reads the policy file again and, unless `check_only`, puts it in force.
    pub(in crate::server) async fn reload_policy(
        &self,
        check_only: bool,
    ) -> Result<ReloadResponse, Status> {
        // On a task of its own, so that a caller who hangs up cannot leave it half done.
        let this = self.clone();
        let reload = tokio::spawn(async move { this.read_and_apply(check_only).await });
        reload.await.map_err(|error| Status::internal(error.to_string()))?
    }

    async fn read_and_apply(&self, check_only: bool) -> Result<ReloadResponse, Status> {
        // An older reading must not overtake a newer one, and bring back a revoked token.
        let _turn = self.reloading.lock().await;
        let (policy, credentials) = self.read_files().await?;
        let id = policy.id.to_string();
        let reload = self.writer.call(Vital, move |it| operations::reload(it, policy, check_only));
        let (changed, standby) = match reload.await {
            Err(Unavailable::NotLeading) => (false, true),
            reloaded => (reloaded??, false),
        };
        if !check_only {
            self.accept_only(credentials);
            self.poller.gates_changed();
        }
        let file = self.config.file.as_ref().map(|file| file.display().to_string());
        Ok(ReloadResponse { policy: id, changed, file, standby })
    }

    /// The policy for a standby to take over with. It may have stood by for months.
    pub(in crate::server) async fn read_afresh(&self) -> Result<Policy, Status> {
        let (policy, credentials) = self.read_files().await?;
        self.accept_only(credentials);
        Ok(policy)
    }

    async fn read_files(&self) -> Result<(Policy, Option<Credentials>), Status> {
        let (config, keyring) = (self.config.clone(), self.keyring.clone());
        let read = tokio::task::spawn_blocking(move || {
            let policy = config.load()?;
            let credentials = keyring.map(|keyring| keyring.read(&policy.listen)).transpose()?;
            anyhow::Ok((policy, credentials))
        });
        let read = read.await.map_err(|error| Status::internal(error.to_string()))?;
        Ok(read.map_err(|error| Error::from(Invalid(format!("{error:#}"))))?)
    }

    fn accept_only(&self, credentials: Option<Credentials>) {
        if let Some((keyring, credentials)) = self.keyring.as_ref().zip(credentials) {
            keyring.replace(credentials);
        }
    }
}
