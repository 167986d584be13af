//! `arms`.

use anyhow::Result;
use fleetcoord::proto::{ArmStanding, ListArmsRequest};

use crate::output::{Page, decimal, or_dash, percent};
use crate::{Context, Exit};

/// Show what the bandit has learned of each arm, and which can run
#[derive(clap::Args)]
#[command(after_help = "Example:\n  fleetcoord arms --category code")]
pub struct Arms {
    /// Give the estimates for this category
    #[arg(long)]
    category: Option<String>,
    /// Add each arm's estimate for every category
    #[arg(long)]
    by_category: bool,
}

impl Arms {
    pub async fn run(self, cx: &Context) -> Result<Exit> {
        let Self { category, by_category } = self;
        let arms = cx.client()?.list_arms(ListArmsRequest { category, by_category }).await?.arms;
        cx.show(&arms, |page| describe(page, &arms))?;
        Ok(Exit::DONE)
    }
}

fn describe(page: &mut Page, arms: &[ArmStanding]) {
    let header = [
        "ARM",
        "MEAN",
        "95% RANGE",
        "P(BEST)",
        "GRADES",
        "RUNNING",
        "UNREPORTED",
        "COST",
        "STATUS",
    ];
    let rows = arms.iter().map(|arm| {
        [
            arm.id.clone(),
            decimal(arm.mean),
            range(arm.low, arm.high),
            percent(arm.p_best),
            arm.grades.to_string(),
            arm.running.to_string(),
            arm.unreported.to_string(),
            or_dash(arm.mean_cost.map(|cost| format!("${cost:.2}"))),
            arm.why_not.clone().unwrap_or("available".into()),
        ]
    });
    page.table(header, rows, "No arms are configured. Add [arms.\"harness:model\"] to fleet.toml.");

    let by_category = arms.iter().flat_map(|arm| {
        arm.categories.iter().map(|standing| {
            [
                arm.id.clone(),
                standing.category.clone(),
                decimal(standing.mean),
                range(standing.low, standing.high),
                standing.grades.to_string(),
            ]
        })
    });
    if arms.iter().any(|arm| !arm.categories.is_empty()) {
        page.gap();
        page.table(["ARM", "CATEGORY", "MEAN", "95% RANGE", "GRADES"], by_category, "");
    }
}

fn range(low: f64, high: f64) -> String {
    format!("{low:.2}-{high:.2}")
}
