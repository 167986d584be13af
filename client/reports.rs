//! Reports, which must arrive even if the server is away.

use std::path::PathBuf;
use std::time::Duration;

use super::connection::Patience;
use super::{Client, Error, Result, Spool, Spooled, Stub};
use crate::proto::{ReportRequest, ReportResponse};

/// A local server reads the spool when it starts, so there is little to gain by waiting for it.
const LOCAL_RESTART: Duration = Duration::from_secs(1);

/// What became of a report.
#[derive(Debug, Clone, PartialEq)]
pub enum Delivery {
    Recorded(ReportResponse),
    /// No server answered. It waits in this file, and the next call delivers it.
    Kept(PathBuf),
}

impl ReportRequest {
    /// What a wrapper can still say when the rest of its report is refused: how the process
    /// ended. `None` if this is not a wrapper's report, or says no more than that already.
    pub fn exit_only(&self) -> Option<Self> {
        let bare = Self { session: self.session.clone(), exit: self.exit, ..Self::default() };
        (self.exit.is_some() && bare != *self).then_some(bare)
    }
}

impl Client {
    /// Delivers a report, or keeps it in the home directory if no server answers.
    pub async fn report(&self, report: ReportRequest) -> Result<Delivery> {
        let mut patience = Patience::default();
        if self.settings().is_local() {
            patience.restart = LOCAL_RESTART;
        }
        match self.persist(patience, |stub| send(stub, report.clone())).await {
            Err(error) if error.is_unreachable() => self.report_later(&report),
            result => result.map(Delivery::Recorded),
        }
    }

    /// Keeps a report for the next call, without trying the server.
    pub fn report_later(&self, report: &ReportRequest) -> Result<Delivery> {
        Spool::new(self.home()).keep(report).map(Delivery::Kept).map_err(Error::Spool)
    }

    /// Fails only if the server goes away. Other trouble must not fail the caller's own request.
    pub(super) async fn deliver_spool(&self, stub: &Stub) -> Result<()> {
        let pending = Spool::new(self.home()).pending_or(|warning| self.warn(warning));
        let pending = pending.unwrap_or_else(|error| {
            self.warn(&format!("cannot read kept reports in {:?}: {error}", self.home().path()));
            Vec::new()
        });
        for spooled in pending {
            match Box::pin(self.deliver(stub, spooled)).await {
                Ok(()) => {}
                Err(error) if error.is_unreachable() => return Err(error),
                // Agents may share a home. It waits for a call with its own agent's token.
                Err(Error::Denied(_)) => {}
                Err(error) => {
                    self.warn(&format!("kept reports still wait: {error}"));
                    break;
                }
            }
        }
        Ok(())
    }

    async fn deliver(&self, stub: &Stub, spooled: Spooled) -> Result<()> {
        let tidied = match send(stub.clone(), spooled.report.clone()).await {
            Ok(_) => spooled.remove(),
            Err(refusal) if refusal.is_refusal() => {
                if let Some(bare) = spooled.report.exit_only()
                    && let Err(error) = send(stub.clone(), bare).await
                    && !error.is_refusal()
                {
                    return Err(error);
                }
                spooled.set_aside().map(|file| {
                    let file = file.display();
                    self.warn(&format!("a kept report was refused: {refusal}. It is now {file}"));
                })
            }
            Err(error) => return Err(error),
        };
        if let Err(error) = tidied {
            self.warn(&format!("cannot clear a kept report in {:?}: {error}", self.home().path()));
        }
        Ok(())
    }
}

async fn send(mut stub: Stub, report: ReportRequest) -> Result<ReportResponse> {
    Ok(stub.report(report).await?.into_inner())
}
