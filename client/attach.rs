//! The `Attach` stream: many calls in flight at once, and word of lost leases.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use tokio::sync::{mpsc, oneshot};
use tokio_stream::wrappers::UnboundedReceiverStream;
use tonic::{Status, Streaming};

use super::connection::Patience;
use super::{Client, Error, Result, Stub};
use crate::proto::attach_request::Call;
use crate::proto::attach_response::Reply;
use crate::proto::*;

/// The ends of sessions that were renewed on a stream. It closes when the stream does.
pub type Losses = mpsc::UnboundedReceiver<LeaseLost>;

/// One open stream, shared by its clones and closed with the last of them.
///
/// It does not reconnect. Once it breaks, every call fails with [`Error::NoAnswer`]: attach again
/// and send the same requests.
#[derive(Debug, Clone)]
pub struct Attached {
    requests: mpsc::UnboundedSender<AttachRequest>,
    waiting: Arc<Waiting>,
}

#[derive(Debug, Default)]
struct Waiting(Mutex<Callers>);

#[derive(Debug, Default)]
struct Callers {
    last_id: u64,
    by_id: HashMap<u64, oneshot::Sender<Reply>>,
    /// Why the stream ended, once it has.
    ended: Option<Status>,
}

impl Waiting {
    fn lock(&self) -> MutexGuard<'_, Callers> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Client {
    /// Opens a stream for a long-lived client. Its calls cost less than unary ones.
    pub async fn attach(&self) -> Result<(Attached, Losses)> {
        self.persist(Patience::default(), Attached::open).await
    }
}

macro_rules! calls {
    ($($rpc:ident: $variant:ident($request:ty) -> $response:ty;)*) => {$(
        pub async fn $rpc(&self, request: $request) -> Result<$response> {
            match self.call(Call::$variant(request)).await? {
                Reply::$variant(response) => Ok(response),
                Reply::Error(error) => Err(Status::new(error.code.into(), error.message).into()),
                _ => Err(Error::Unexpected("a reply to another kind of call".into())),
            }
        }
    )*};
}

impl Attached {
    calls! {
        select: Select(SelectRequest) -> SelectResponse;
        claim: Claim(ClaimRequest) -> ClaimResponse;
        renew: Renew(RenewRequest) -> RenewResponse;
        release: Release(ReleaseRequest) -> ReleaseResponse;
        report: Report(ReportRequest) -> ReportResponse;
    }

    pub(super) async fn open(mut stub: Stub) -> Result<(Self, Losses)> {
        let (requests, outgoing) = mpsc::unbounded_channel();
        let replies = stub.attach(UnboundedReceiverStream::new(outgoing)).await?.into_inner();
        let (lost, losses) = mpsc::unbounded_channel();
        let waiting = Arc::<Waiting>::default();
        tokio::spawn(route(replies, waiting.clone(), lost));
        Ok((Self { requests, waiting }, losses))
    }

    async fn call(&self, call: Call) -> Result<Reply> {
        let (caller, reply) = oneshot::channel();
        self.send(call, caller);
        reply.await.map_err(|_| self.waiting.lock().ended.clone().unwrap_or_else(closed).into())
    }

    /// Drops `caller` if the stream has ended.
    fn send(&self, call: Call, caller: oneshot::Sender<Reply>) {
        let mut callers = self.waiting.lock();
        callers.last_id += 1;
        let id = callers.last_id;
        let request = AttachRequest { id, call: Some(call) };
        if callers.ended.is_none() && self.requests.send(request).is_ok() {
            callers.by_id.insert(id, caller);
        }
    }
}

/// Hands each reply to its caller, who may have stopped listening.
async fn route(
    mut replies: Streaming<AttachResponse>,
    waiting: Arc<Waiting>,
    lost: mpsc::UnboundedSender<LeaseLost>,
) {
    let ended = loop {
        match replies.message().await {
            Ok(Some(AttachResponse { reply: Some(Reply::Lost(loss)), .. })) => {
                let _ = lost.send(loss);
            }
            Ok(Some(AttachResponse { id, reply })) => {
                if let Some((caller, reply)) = waiting.lock().by_id.remove(&id).zip(reply) {
                    let _ = caller.send(reply);
                }
            }
            Ok(None) => break closed(),
            Err(status) => break status,
        }
    };
    let mut callers = waiting.lock();
    callers.ended = Some(ended);
    callers.by_id.clear();
}

pub(super) fn closed() -> Status {
    Status::unavailable("the stream was closed")
}
