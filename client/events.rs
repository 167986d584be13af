//! The event feed, resumed from its cursor whenever the stream breaks.

use tonic::Streaming;

use super::connection::Backoff;
use super::{Client, Error, Result};
use crate::proto::{WatchEventsRequest, WatchEventsResponse};

/// Events in order, each once.
#[derive(Debug)]
pub struct Events {
    client: Client,
    /// What to ask for if the stream has to be opened again.
    request: WatchEventsRequest,
    stream: Streaming<WatchEventsResponse>,
    /// The past is read first, on a stream of its own, so that following starts from a cursor.
    then_follow: bool,
    /// The past was read only for that cursor.
    hide_past: bool,
}

impl Client {
    /// With `follow`, the feed never ends, and waits for a server that goes away.
    pub async fn watch_events(&self, asked: WatchEventsRequest) -> Result<Events> {
        let hide_past = asked.after.is_none() && asked.last == Some(0);
        let last = asked.last.map(|last| last.max(1));
        let request = WatchEventsRequest { after: asked.after, last, follow: false };
        let stream = self.open_events(request).await?;
        Ok(Events { client: self.clone(), request, stream, then_follow: asked.follow, hide_past })
    }

    async fn open_events(
        &self,
        request: WatchEventsRequest,
    ) -> Result<Streaming<WatchEventsResponse>> {
        self.call(|mut stub| async move { stub.watch_events(request).await }).await
    }
}

impl Events {
    /// The next batch, or `None` at the end.
    pub async fn next(&mut self) -> Result<Option<WatchEventsResponse>> {
        let mut backoff = Backoff::default();
        loop {
            match self.stream.message().await.map_err(Error::from) {
                Ok(Some(batch)) => {
                    if let Some(event) = batch.events.last() {
                        (self.request.after, self.request.last) = (Some(event.cursor), None);
                    }
                    if self.request.follow || !self.hide_past {
                        return Ok(Some(batch));
                    }
                    continue;
                }
                Ok(None) if !self.then_follow => return Ok(None),
                Ok(None) if !self.request.follow => {
                    (self.request.follow, self.request.last) = (true, None);
                }
                Err(error) if !error.is_unreachable() => return Err(error),
                Ok(None) | Err(_) => backoff.pause().await,
            }
            self.stream = loop {
                match self.client.open_events(self.request).await {
                    Err(error) if self.then_follow && error.is_unreachable() => {
                        backoff.pause().await;
                    }
                    stream => break stream?,
                }
            };
        }
    }
}
