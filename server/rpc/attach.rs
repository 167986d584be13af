//! `Attach`: a session's calls on one stream, through the same handlers as the unary ones.

use std::collections::HashSet;
use std::pin::Pin;
use std::task::{Context, Poll};

use futures_util::future::BoxFuture;
use futures_util::stream::{BoxStream, FuturesUnordered};
use futures_util::{FutureExt, Stream, StreamExt, TryFutureExt, stream};
use tokio_stream::wrappers::BroadcastStream;
use tonic::{Status, Streaming};

use super::{Service, calls};
use crate::proto::attach_request::Call;
use crate::proto::attach_response::Reply;
use crate::proto::{AttachRequest, AttachResponse, CallError, LeaseLost};
use crate::server::core::limits;
use crate::server::core::names::SessionId;
use crate::server::core::sessions::EndCause;
use crate::server::views;
use crate::server::writer::Urgency::{Usual, Vital};

pub struct Attachment {
    service: Service,
    requests: Option<Streaming<AttachRequest>>,
    replies: FuturesUnordered<BoxFuture<'static, AttachResponse>>,
    /// The sessions that were renewed on this stream and have not ended.
    watched: HashSet<String>,
    /// Subscribed to at the first renewal, so that other streams are not woken for nothing.
    lost_leases: Option<BoxStream<'static, (SessionId, EndCause)>>,
}

impl Attachment {
    pub fn new(service: Service, requests: Streaming<AttachRequest>) -> Self {
        let (replies, watched) = Default::default();
        Self { service, requests: Some(requests), replies, watched, lost_leases: None }
    }

    fn start(&mut self, AttachRequest { id, call }: AttachRequest) {
        if let Some(Call::Renew(request)) = &call {
            self.watch(&request.session);
        }
        let service = &self.service;
        self.replies.push(match call {
            Some(Call::Select(request)) => {
                answer(id, service.call(Usual, request, calls::select).map_ok(Reply::Select))
            }
            Some(Call::Claim(request)) => {
                answer(id, calls::claim(&service.writer, request).map_ok(Reply::Claim))
            }
            Some(Call::Renew(request)) => {
                answer(id, service.call(Vital, request, calls::renew).map_ok(Reply::Renew))
            }
            Some(Call::Release(request)) => {
                answer(id, service.call(Vital, request, calls::release).map_ok(Reply::Release))
            }
            Some(Call::Report(request)) => {
                answer(id, service.call(Vital, request, calls::report).map_ok(Reply::Report))
            }
            None => {
                answer(id, async { Err(Status::invalid_argument("the request names no call")) })
            }
        });
    }

    fn watch(&mut self, session: &str) {
        // Ids that never end would pile up. Their holders still learn of a loss when they renew.
        if self.watched.len() >= limits::LIVE_SESSIONS {
            self.watched.clear();
        }
        if session.len() <= limits::NAME_BYTES && !self.watched.contains(session) {
            self.watched.insert(session.into());
        }
        self.lost_leases.get_or_insert_with(|| {
            let batches = BroadcastStream::new(self.service.writer.lost_leases());
            batches
                .flat_map(|batch| stream::iter(batch.as_deref().unwrap_or_default().to_vec()))
                .boxed()
        });
    }
}

fn answer(
    id: u64,
    reply: impl Future<Output = Result<Reply, Status>> + Send + 'static,
) -> BoxFuture<'static, AttachResponse> {
    let error = |status: Status| {
        Reply::Error(CallError { code: status.code().into(), message: status.message().into() })
    };
    reply.map(move |reply| AttachResponse { id, reply: Some(reply.unwrap_or_else(error)) }).boxed()
}

impl Stream for Attachment {
    type Item = Result<AttachResponse, Status>;

    fn poll_next(self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<Option<Self::Item>> {
        let this = self.get_mut();
        while this.replies.len() < limits::CALLS_PER_STREAM
            && let Some(requests) = &mut this.requests
            && let Poll::Ready(request) = requests.poll_next_unpin(cx)
        {
            match request.transpose()? {
                Some(request) => this.start(request),
                None => this.requests = None,
            }
        }
        match this.replies.poll_next_unpin(cx) {
            Poll::Ready(Some(reply)) => return Poll::Ready(Some(Ok(reply))),
            Poll::Ready(None) if this.requests.is_none() => return Poll::Ready(None),
            _ => {}
        }
        while let Some(lost_leases) = &mut this.lost_leases
            && let Poll::Ready(Some((session, cause))) = lost_leases.poll_next_unpin(cx)
        {
            if let Some(session) = this.watched.take(&*session) {
                let lost = LeaseLost { session, state: views::state(Some(cause)).into() };
                return Poll::Ready(Some(Ok(AttachResponse {
                    id: 0,
                    reply: Some(Reply::Lost(lost)),
                })));
            }
        }
        Poll::Pending
    }
}
