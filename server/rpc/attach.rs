//! `Attach`: a session's calls on one stream, through the same handlers as the unary ones.

use std::collections::HashSet;
use std::pin::Pin;
use std::task::{Context, Poll};

use futures_util::future::BoxFuture;
use futures_util::stream::{BoxStream, FuturesUnordered};
use futures_util::{FutureExt, Stream, StreamExt, TryFutureExt, stream};
use tokio_stream::wrappers::BroadcastStream;
use tonic::{Request, Status, Streaming};

use super::{Caller, Service, calls};
use crate::proto::attach_request::Call;
use crate::proto::attach_response::Reply;
use crate::proto::{AttachRequest, AttachResponse, CallError, LeaseLost, SessionState};
use crate::server::core::limits;
use crate::server::core::names::SessionId;
use crate::server::core::sessions::EndCause;
use crate::server::views;
use crate::server::writer::Urgency::{Usual, Vital};

pub struct Attachment {
    service: Service,
    caller: Caller,
    requests: Option<Streaming<AttachRequest>>,
    replies: FuturesUnordered<Answer>,
    /// The sessions that were renewed on this stream and have not ended.
    watched: HashSet<String>,
    /// Subscribed to at the first renewal, so that other streams are not woken for nothing.
    lost_leases: Option<BoxStream<'static, (SessionId, EndCause)>>,
}

/// A reply, and the session that its call was to renew.
type Answer = BoxFuture<'static, (AttachResponse, Option<String>)>;

impl Attachment {
    pub fn new(service: Service, request: Request<Streaming<AttachRequest>>) -> Self {
        let (caller, requests) = (Caller::of(&request), Some(request.into_inner()));
        let (replies, watched) = Default::default();
        Self { service, caller, requests, replies, watched, lost_leases: None }
    }

    fn start(&mut self, AttachRequest { id, call }: AttachRequest) {
        if let Some(Call::Renew(_)) = &call {
            self.listen_for_losses();
        }
        let (service, caller) = (&self.service, self.caller.clone());
        self.replies.push(match call {
            Some(Call::Select(request)) => {
                let reply = service.call(Usual, request, calls::select_for(caller));
                answer(id, None, reply.map_ok(Reply::Select))
            }
            Some(Call::Claim(request)) => {
                let reply = calls::claim(&service.writer, caller, request);
                answer(id, None, reply.map_ok(Reply::Claim))
            }
            Some(Call::Renew(request)) => {
                let session = Some(request.session.clone());
                answer(id, session, service.renewal(caller, request).map_ok(Reply::Renew))
            }
            Some(Call::Release(request)) => {
                let reply = service.call(Vital, request, caller.confined(calls::release));
                answer(id, None, reply.map_ok(Reply::Release))
            }
            Some(Call::Report(request)) => {
                let reply = service.call(Vital, request, caller.confined(calls::report));
                answer(id, None, reply.map_ok(Reply::Report))
            }
            None => {
                let refusal = Status::invalid_argument("the request names no call");
                answer(id, None, async { Err(refusal) })
            }
        });
    }

    fn listen_for_losses(&mut self) {
        self.lost_leases.get_or_insert_with(|| {
            let batches = BroadcastStream::new(self.service.writer.lost_leases());
            batches
                .flat_map(|batch| stream::iter(batch.as_deref().unwrap_or_default().to_vec()))
                .boxed()
        });
    }

    fn watch(&mut self, session: String) {
        // Ids that never end would pile up. Their holders still learn of a loss when they renew.
        if self.watched.len() >= limits::LIVE_SESSIONS {
            self.watched.clear();
        }
        self.watched.insert(session);
    }
}

fn answer(
    id: u64,
    to_renew: Option<String>,
    reply: impl Future<Output = Result<Reply, Status>> + Send + 'static,
) -> Answer {
    let error = |status: Status| {
        Reply::Error(CallError { code: status.code().into(), message: status.message().into() })
    };
    let response = move |reply| (AttachResponse { id, reply: Some(reply) }, to_renew);
    reply.unwrap_or_else(error).map(response).boxed()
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
            Poll::Ready(Some((response, to_renew))) => {
                // Only a renewal that was allowed earns word of the session's end.
                if let (Some(Reply::Renew(reply)), Some(session)) = (&response.reply, to_renew)
                    && reply.state() == SessionState::Running
                {
                    this.watch(session);
                }
                return Poll::Ready(Some(Ok(response)));
            }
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
