//! `export`: the way back to gptme-sessions.

use anyhow::Result;
use fleetcoord::proto::{ExportBanditRequest, ExportSessionsRequest};

use super::{Kind, records, state};
use crate::{Context, Exit, output};

/// Print the bandit's state or the ended sessions, in the formats of gptme-sessions
#[derive(clap::Args)]
#[command(after_help = "Example:\n  fleetcoord export bandit > bandit-state.json")]
pub struct Export {
    kind: Kind,
}

impl Export {
    pub async fn run(self, cx: &Context) -> Result<Exit> {
        let client = cx.client()?;
        let text = match self.kind {
            Kind::Bandit => {
                let arms = client.export_bandit(ExportBanditRequest {}).await?.arms;
                output::json_line(&state::write(&arms)?)?
            }
            Kind::Sessions => {
                let mut all =
                    client.export_sessions(ExportSessionsRequest::default(), None).await?;
                all.sort_by_key(|record| record.ended_at);
                let lines = all.iter().map(|record| output::json_line(&records::write(record)?));
                lines.collect::<Result<_>>()?
            }
        };
        output::print(&text)?;
        Ok(Exit::DONE)
    }
}
