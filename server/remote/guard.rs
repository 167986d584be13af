//! Stands before every route on TCP: checks the token and its role, and ends a call whose token
//! is revoked while it is open.

use std::convert::Infallible;
use std::future::ready;
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll};

use futures_util::FutureExt;
use futures_util::future::BoxFuture;
use hyper::body::{Bytes, Frame, Incoming};
use hyper::header::AUTHORIZATION;
use hyper::{HeaderMap, Request, Response};
use tokio::sync::SetOnce;
use tokio_util::sync::{CancellationToken, WaitForCancellationFutureOwned};
use tonic::Status;
use tonic::body::Body;
use tower::Service;

use super::credentials::{Keyring, Pass};
use super::roles::least_role;
use crate::server::routes::Routes;
use crate::server::rpc::Caller;

/// The guard of one connection.
pub struct Guard {
    routes: Routes,
    keyring: Arc<Keyring>,
    admitted: Arc<SetOnce<CancellationToken>>,
}

impl Guard {
    pub fn new(routes: Routes, keyring: Arc<Keyring>) -> Self {
        Self { routes, keyring, admitted: Arc::default() }
    }

    pub fn keyring(&self) -> &Keyring {
        &self.keyring
    }

    /// Set by the first valid token on the connection, to the signal of that token's revocation.
    pub fn admitted(&self) -> Arc<SetOnce<CancellationToken>> {
        self.admitted.clone()
    }

    fn check(&self, request: &Request<Incoming>) -> Result<Pass, Status> {
        let token = bearer_token(request.headers())
            .ok_or_else(|| Status::unauthenticated("this server needs a bearer token"))?;
        let pass = (self.keyring.pass_for(token))
            .ok_or_else(|| Status::unauthenticated("this server does not know that token"))?;
        if !self.admitted.initialized() {
            _ = self.admitted.set(pass.revoked.clone());
        }
        match least_role(request.uri().path()) {
            needed if needed > pass.role => Err(Status::permission_denied(format!(
                "this needs the {needed} role, and the token has the {} role",
                pass.role
            ))),
            _ => Ok(pass),
        }
    }
}

fn bearer_token(headers: &HeaderMap) -> Option<&[u8]> {
    let (scheme, token) = headers.get(AUTHORIZATION)?.as_bytes().split_at_checked(7)?;
    scheme.eq_ignore_ascii_case(b"bearer ").then(|| token.trim_ascii())
}

fn revocation() -> Status {
    Status::unauthenticated("the token was revoked")
}

impl hyper::service::Service<Request<Incoming>> for Guard {
    type Response = Response<Reply>;
    type Error = Infallible;
    type Future = BoxFuture<'static, Result<Self::Response, Infallible>>;

    fn call(&self, mut request: Request<Incoming>) -> Self::Future {
        let Pass { agent, mut revoked, .. } = match self.check(&request) {
            Ok(pass) => pass,
            Err(refusal) => return ready(Ok(refusal.into_http())).boxed(),
        };
        if request.uri().path() == "/fleetcoord.v1.FleetService/Reload" {
            // It may revoke its own token, and must still say how it went.
            revoked = CancellationToken::new();
        }
        request.headers_mut().remove(AUTHORIZATION);
        request.extensions_mut().insert(agent.map_or(Caller::Remote, Caller::Agent));
        let response = self.routes.clone().call(request.map(Body::new));
        Box::pin(async move {
            let mut revoked = Box::pin(revoked.cancelled_owned());
            tokio::select! {
                biased;
                () = &mut revoked => Ok(revocation().into_http()),
                Ok(response) = response => Ok(response.map(|body| Reply(Some((body, revoked))))),
            }
        })
    }
}

/// A response's body, until its token is revoked.
#[derive(Default)]
pub struct Reply(Option<(Body, Pin<Box<WaitForCancellationFutureOwned>>)>);

impl hyper::body::Body for Reply {
    type Data = Bytes;
    type Error = Status;

    fn poll_frame(
        mut self: Pin<&mut Self>,
        cx: &mut Context<'_>,
    ) -> Poll<Option<Result<Frame<Bytes>, Status>>> {
        let Some((body, revoked)) = &mut self.0 else { return Poll::Ready(None) };
        if revoked.poll_unpin(cx).is_pending() {
            return Pin::new(body).poll_frame(cx);
        }
        self.0 = None;
        let mut trailers = HeaderMap::new();
        Poll::Ready(Some(
            revocation().add_header(&mut trailers).map(|()| Frame::trailers(trailers)),
        ))
    }

    fn is_end_stream(&self) -> bool {
        self.0.as_ref().is_none_or(|(body, _)| body.is_end_stream())
    }
}
