//! `events`.

use std::sync::LazyLock;

use anyhow::Result;
use fleetcoord::proto::{Event, WatchEventsRequest};
use jiff::tz::TimeZone;

use crate::output::{self, Page, count, or_dash};
use crate::{Context, Exit};

const LAST_WHEN_FOLLOWING: u32 = 20;

/// Print what has happened, oldest first; with --json, one object to a line
#[derive(clap::Args)]
#[command(after_help = "Examples:
  fleetcoord events -f
  fleetcoord events --json --after 1200")]
pub struct Events {
    /// Keep printing new events, also through a restart of the server
    #[arg(long, short)]
    follow: bool,
    /// Start after this cursor
    #[arg(long, value_name = "CURSOR", conflicts_with = "last")]
    after: Option<u64>,
    /// Start with the newest N [default: all that are kept, or 20 with --follow]
    #[arg(long, short = 'n', value_name = "N")]
    last: Option<u32>,
}

impl Events {
    pub async fn run(self, cx: &Context) -> Result<Exit> {
        let Self { follow, after, last } = self;
        let last = last.or((follow && after.is_none()).then_some(LAST_WHEN_FOLLOWING));
        let mut feed =
            cx.client()?.watch_events(WatchEventsRequest { after, last, follow }).await?;
        while let Some(batch) = feed.next().await? {
            if batch.missed > 0 {
                output::warn(format!("missed {}, no longer kept", count(batch.missed, "event")));
            }
            let text = if cx.json {
                batch.events.iter().map(output::json_line).collect::<Result<_>>()?
            } else {
                Page::written_by(|page| batch.events.iter().for_each(|e| page.line(line(e))))
            };
            if !output::print_if_read(&text)? {
                break;
            }
        }
        Ok(Exit::DONE)
    }
}

/// The time is the clock's, since a relative one would go stale on the screen.
fn line(event: &Event) -> String {
    static ZONE: LazyLock<TimeZone> = LazyLock::new(TimeZone::system);
    let at = event.at.and_then(|at| jiff::Timestamp::try_from(at).ok());
    let at = or_dash(at.map(|at| format!("{:.0}", ZONE.to_datetime(at)).replace('T', " ")));
    let Event { kind, subject, detail, .. } = event;
    format!("{at}  {kind:<14}  {:<10}  {subject}  {detail}", or_dash(event.session.as_ref()))
}
