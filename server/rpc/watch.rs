//! The calls that wait for something to happen: the event feed and the calm window.

use std::time::Duration;

use futures_util::{Stream, stream};
use tokio::sync::{OwnedSemaphorePermit, watch};
use tokio::time::{Instant, sleep, timeout_at};
use tonic::Status;

use super::{Service, fields};
use crate::proto::{GetCalmRequest, GetCalmResponse, WatchEventsRequest, WatchEventsResponse};
use crate::server::core::error::Error;
use crate::server::core::limits;
use crate::server::views;
use crate::server::writer::Unavailable;
use crate::server::writer::Urgency::Usual;

/// A watcher that has caught up pauses this long, so that a busy fleet sends it batches.
const BREATH: Duration = Duration::from_millis(10);

struct Watcher {
    service: Service,
    latest_event: watch::Receiver<u64>,
    _place: OwnedSemaphorePermit,
}

impl Watcher {
    fn new(service: &Service) -> Result<Self, Status> {
        let refusal =
            |_| Error::Limit(format!("there can be at most {} watchers", limits::WATCHERS));
        let _place = service.watchers.clone().try_acquire_owned().map_err(refusal)?;
        Ok(Self { service: service.clone(), latest_event: service.writer.latest_event(), _place })
    }

    /// Returns at the next event, or after a while in any case.
    async fn next_event(&mut self, deadline: Instant) -> Result<(), Unavailable> {
        let term = self.service.writer.term();
        let changed = async {
            sleep(BREATH).await;
            self.latest_event.changed().await
        };
        let deadline = deadline.min(Instant::now() + Duration::from_secs(2));
        let waited = term.run_until_cancelled(timeout_at(deadline, changed)).await;
        waited.map(drop).ok_or(Unavailable::NotLeading)
    }
}

/// The first reply is sent even if it is empty. Each is pulled only when the last has been
/// taken, so a slow watcher holds up nobody.
pub fn events(
    service: &Service,
    request: WatchEventsRequest,
) -> Result<impl Stream<Item = Result<WatchEventsResponse, Status>> + use<>, Status> {
    let state = (Watcher::new(service)?, request, None);
    Ok(stream::try_unfold(state, |(mut watcher, mut request, mut end)| async move {
        loop {
            let (page, cursor, latest) = watcher
                .service
                .writer
                .call(Usual, move |fleet| views::events(fleet, request))
                .await?;
            let is_first = end.is_none();
            // Without `follow`, the feed ends where it stood when it was asked for.
            let is_past_end = request.after >= Some(*end.get_or_insert(latest));
            if !is_first && !request.follow && is_past_end {
                return Ok(None);
            }
            request.after = Some(cursor);
            if is_first || !page.events.is_empty() {
                return Ok(Some((page, (watcher, request, end))));
            }
            watcher.next_event(Instant::now() + limits::LONGEST_PERIOD).await?;
        }
    }))
}

pub async fn calm(service: &Service, request: GetCalmRequest) -> Result<GetCalmResponse, Status> {
    let wait = fields::period(request.wait).map_err(Error::from)?.unwrap_or_default();
    if wait.get().is_zero() {
        // This is how clients find the leader, so it must not depend on a place among the watchers.
        return Ok(service.writer.call(Usual, |fleet| views::calm(fleet)).await?);
    }
    let deadline = Instant::now() + wait.get();
    let mut watcher = Watcher::new(service)?;
    loop {
        let calm = service.writer.call(Usual, |fleet| views::calm(fleet)).await?;
        if calm.open || Instant::now() >= deadline {
            return Ok(calm);
        }
        watcher.next_event(deadline).await?;
    }
}
