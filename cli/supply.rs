//! `supply set` and `list`.

use anyhow::Result;
use fleetcoord::proto::{self, ListSupplyRequest, SetSupplyRequest};

use crate::output::{Page, count, decimal, or_dash, relative};
use crate::{Context, Exit};

/// Set or list the items that lanes offer
#[derive(clap::Args)]
#[command(after_help = "Example:\n  fleetcoord supply set research agent-memory tool-use")]
pub struct Supply {
    #[command(subcommand)]
    action: Action,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Replace a lane's suggestions and stamp them fresh
    #[command(after_help = "Example:\n  fleetcoord supply set research agent-memory tool-use")]
    Set {
        lane: String,
        /// Best first; with none, the lane's list is emptied
        #[arg(value_name = "ITEM")]
        items: Vec<String>,
    },
    /// List every lane with what it could grant now
    #[command(after_help = "Example:\n  fleetcoord supply list")]
    List,
}

impl Supply {
    pub async fn run(self, cx: &Context) -> Result<Exit> {
        let client = cx.client()?;
        match self.action {
            Action::Set { lane, items } => {
                let reply = client.set_supply(SetSupplyRequest { lane, items }).await?;
                let (lane, total) = (&reply.lane, count(reply.total, "item"));
                cx.show(&reply, |page| {
                    page.line(format!("{lane} has {total}, {} available now.", reply.available));
                })?;
            }
            Action::List => {
                let lanes = client.list_supply(ListSupplyRequest {}).await?.lanes;
                cx.show(&lanes, |page| describe(page, &lanes))?;
            }
        }
        Ok(Exit::DONE)
    }
}

fn describe(page: &mut Page, lanes: &[proto::Supply]) {
    let header = ["LANE", "CATEGORY", "AVAILABLE", "RUNNING", "VALUE", "LISTED", "WHY NOT"];
    let rows = lanes.iter().map(|lane| {
        [
            lane.lane.clone(),
            lane.category.clone(),
            format!("{} of {}", lane.available, lane.total),
            lane.running.to_string(),
            decimal(lane.value),
            or_dash(lane.listed_at.map(relative)),
            lane.why_not().into(),
        ]
    });
    page.table(header, rows, "No lanes are configured.");

    let listed = lanes.iter().filter(|lane| lane.listed_at.is_some());
    let items: Vec<_> = (listed.flat_map(|lane| &lane.items))
        .map(|item| [item.key.clone(), item.why_not.clone().unwrap_or("available".into())])
        .collect();
    if !items.is_empty() {
        page.gap();
        page.table(["ITEM", "STATUS"], items, "");
    }
}
