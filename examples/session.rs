//! One session through the Rust client. With a server running: `cargo run --example session`.

use std::time::Duration;

use fleetcoord::client::{Client, Result};
use fleetcoord::proto::{Lease, Outcome, ReportRequest, SelectRequest, SelectResult};

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<()> {
    let fleet = Client::from_env()?;
    let lease = Some(Lease { renewing: true, ..Default::default() });
    let grant = fleet.select(SelectRequest { lease, ..Default::default() }).await?;
    if grant.result() != SelectResult::Granted {
        println!("no work: {:?}", grant.skipped);
        return Ok(());
    }

    let keeper = fleet.keep(grant.session()).await?;
    tokio::select! {
        loss = keeper.lost() => println!("stopped, as {loss}"),
        outcome = work_on(&grant.brief) => {
            let (session, outcome) = (grant.session().into(), outcome.into());
            fleet.report(ReportRequest { session, outcome, ..Default::default() }).await?;
        }
    }
    Ok(())
}

async fn work_on(brief: &str) -> Outcome {
    println!("{brief}");
    tokio::time::sleep(Duration::from_secs(1)).await;
    Outcome::Noop
}
