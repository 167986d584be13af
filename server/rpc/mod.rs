//! gRPC to the core and back. Every handler is a function of the fleet and a request, and runs
//! in the writer.

mod attach;
mod backup;
mod caller;
pub mod calls;
mod fields;
mod imports;
mod operations;
mod reload;
mod status;
mod watch;

use std::sync::Arc;

use futures_util::stream::BoxStream;
use futures_util::{StreamExt, TryFutureExt};
use tokio::sync::{Mutex, Semaphore};
use tonic::{Request, Response, Status, Streaming};

use self::attach::Attachment;
use self::caller::AboutSession;
pub use self::caller::Caller;
pub(super) use self::fields::optional;
use super::config::Config;
use super::core::error::Error;
use super::core::{Fleet, limits};
use super::poller::Poller;
use super::remote::Keyring;
use super::writer::Urgency::{self, Usual, Vital};
use super::writer::{Unavailable, Writer};
use super::{connections, metrics, views};
use crate::proto::fleet_service_server::FleetService;
use crate::proto::*;

type Reply<T> = Result<Response<T>, Status>;

#[derive(Clone)]
pub struct Service {
    writer: Writer,
    config: Arc<Config>,
    poller: Arc<Poller>,
    watchers: Arc<Semaphore>,
    backups: Arc<Semaphore>,
    started_at: jiff::Timestamp,
    /// The TCP listener's, if there is one.
    keyring: Option<Arc<Keyring>>,
    reloading: Arc<Mutex<()>>,
    has_standbys: bool,
}

impl Service {
    pub(super) fn new(
        writer: Writer,
        config: Config,
        poller: Arc<Poller>,
        keyring: Option<Arc<Keyring>>,
        has_standbys: bool,
    ) -> Self {
        let (watchers, started_at) =
            (Arc::new(Semaphore::new(limits::WATCHERS)), jiff::Timestamp::now());
        let (config, reloading) = (Arc::new(config), Arc::default());
        let backups = Arc::new(Semaphore::new(limits::BACKUPS));
        Self {
            writer,
            config,
            poller,
            watchers,
            backups,
            started_at,
            keyring,
            reloading,
            has_standbys,
        }
    }

    fn call<Q, A, H>(
        &self,
        urgency: Urgency,
        request: Q,
        handler: H,
    ) -> impl Future<Output = Result<A, Status>> + use<Q, A, H>
    where
        Q: Send + 'static,
        A: Send + 'static,
        H: FnOnce(&mut Fleet, Q) -> Result<A, Error> + Send + 'static,
    {
        let answer = self.writer.call(urgency, |fleet| handler(fleet, request));
        metrics::request::<Q, _>(async { Ok(answer.await??) })
    }

    fn unary<Q, A, H>(
        &self,
        urgency: Urgency,
        request: Request<Q>,
        handler: H,
    ) -> impl Future<Output = Reply<A>>
    where
        Q: Send + 'static,
        A: Send + 'static,
        H: FnOnce(&mut Fleet, Q) -> Result<A, Error> + Send + 'static,
    {
        self.call(urgency, request.into_inner(), handler).map_ok(Response::new)
    }

    fn renewal(
        &self,
        caller: Caller,
        request: RenewRequest,
    ) -> impl Future<Output = Result<RenewResponse, Status>> + use<> {
        let has_standbys = self.has_standbys;
        let reply = self.call(Vital, request, caller.confined(calls::renew));
        reply.map_ok(move |reply| RenewResponse { has_standbys, ..reply })
    }

    /// A call that can name a session, which must be within its caller's reach.
    fn on_session<Q, A, H>(
        &self,
        urgency: Urgency,
        request: Request<Q>,
        handler: H,
    ) -> impl Future<Output = Reply<A>>
    where
        Q: AboutSession + Send + 'static,
        A: Send + 'static,
        H: FnOnce(&mut Fleet, Q) -> Result<A, Error> + Send + 'static,
    {
        let handler = Caller::of(&request).confined(handler);
        self.unary(urgency, request, handler)
    }
}

#[tonic::async_trait]
impl FleetService for Service {
    type AttachStream = BoxStream<'static, Result<AttachResponse, Status>>;
    type BackupStream = BoxStream<'static, Result<BackupResponse, Status>>;
    type WatchEventsStream = BoxStream<'static, Result<WatchEventsResponse, Status>>;

    async fn attach(
        &self,
        request: Request<Streaming<AttachRequest>>,
    ) -> Reply<Self::AttachStream> {
        let term = self.writer.term();
        if term.is_cancelled() {
            return Err(Unavailable::NotLeading.into());
        }
        // An open stream would hold up a shutdown, and keep its client from the next leader.
        let attachment = Attachment::new(self.clone(), request);
        let deposed = connections::quietly_until(term.cancelled_owned());
        Ok(Response::new(attachment.take_until(deposed).boxed()))
    }

    async fn claim(&self, request: Request<ClaimRequest>) -> Reply<ClaimResponse> {
        calls::claim(&self.writer, Caller::of(&request), request.into_inner())
            .await
            .map(Response::new)
    }

    async fn select(&self, request: Request<SelectRequest>) -> Reply<SelectResponse> {
        let select = calls::select_for(Caller::of(&request));
        self.unary(Usual, request, select).await
    }

    async fn renew(&self, request: Request<RenewRequest>) -> Reply<RenewResponse> {
        self.renewal(Caller::of(&request), request.into_inner()).await.map(Response::new)
    }

    async fn release(&self, request: Request<ReleaseRequest>) -> Reply<ReleaseResponse> {
        self.on_session(Vital, request, calls::release).await
    }

    async fn report(&self, request: Request<ReportRequest>) -> Reply<ReportResponse> {
        self.on_session(Vital, request, calls::report).await
    }

    async fn grade(&self, request: Request<GradeRequest>) -> Reply<GradeResponse> {
        self.on_session(Vital, request, calls::grade).await
    }

    async fn check(&self, request: Request<CheckRequest>) -> Reply<CheckResponse> {
        self.unary(Vital, request, calls::check).await
    }

    async fn set_supply(&self, request: Request<SetSupplyRequest>) -> Reply<SetSupplyResponse> {
        self.unary(Usual, request, operations::set_supply).await
    }

    async fn set_cooldown(
        &self,
        request: Request<SetCooldownRequest>,
    ) -> Reply<SetCooldownResponse> {
        self.unary(Usual, request, operations::set_cooldown).await
    }

    async fn clear_cooldown(
        &self,
        request: Request<ClearCooldownRequest>,
    ) -> Reply<ClearCooldownResponse> {
        self.unary(Usual, request, operations::clear_cooldown).await
    }

    async fn cancel(&self, request: Request<CancelRequest>) -> Reply<CancelResponse> {
        self.unary(Vital, request, operations::cancel).await
    }

    async fn reopen(&self, request: Request<ReopenRequest>) -> Reply<ReopenResponse> {
        self.unary(Usual, request, operations::reopen).await
    }

    async fn approve_gate(
        &self,
        request: Request<ApproveGateRequest>,
    ) -> Reply<ApproveGateResponse> {
        self.unary(Usual, request, operations::approve_gate).await
    }

    async fn set_paused(&self, request: Request<SetPausedRequest>) -> Reply<SetPausedResponse> {
        self.unary(Vital, request, operations::set_paused).await
    }

    async fn get_health(&self, request: Request<GetHealthRequest>) -> Reply<GetHealthResponse> {
        self.unary(Usual, request, views::health).await
    }

    async fn why(&self, request: Request<WhyRequest>) -> Reply<WhyResponse> {
        self.on_session(Usual, request, views::why).await
    }

    async fn list_tasks(&self, request: Request<ListTasksRequest>) -> Reply<ListTasksResponse> {
        self.unary(Usual, request, views::tasks).await
    }

    async fn list_gates(&self, request: Request<ListGatesRequest>) -> Reply<ListGatesResponse> {
        self.unary(Usual, request, views::gates).await
    }

    async fn list_claims(&self, request: Request<ListClaimsRequest>) -> Reply<ListClaimsResponse> {
        self.unary(Usual, request, views::claims).await
    }

    async fn list_sessions(
        &self,
        request: Request<ListSessionsRequest>,
    ) -> Reply<ListSessionsResponse> {
        self.unary(Usual, request, views::sessions).await
    }

    async fn list_cooldowns(
        &self,
        request: Request<ListCooldownsRequest>,
    ) -> Reply<ListCooldownsResponse> {
        self.unary(Usual, request, views::cooldowns).await
    }

    async fn list_arms(&self, request: Request<ListArmsRequest>) -> Reply<ListArmsResponse> {
        self.unary(Usual, request, views::arms).await
    }

    async fn list_supply(&self, request: Request<ListSupplyRequest>) -> Reply<ListSupplyResponse> {
        self.unary(Usual, request, views::supply).await
    }

    async fn get_status(&self, request: Request<GetStatusRequest>) -> Reply<GetStatusResponse> {
        let started_at = self.started_at;
        self.unary(Usual, request, move |fleet, _| Ok(views::status(fleet, started_at))).await
    }

    async fn get_calm(&self, request: Request<GetCalmRequest>) -> Reply<GetCalmResponse> {
        let calm = watch::calm(self, request.into_inner());
        metrics::request::<GetCalmRequest, _>(calm).await.map(Response::new)
    }

    async fn watch_events(
        &self,
        request: Request<WatchEventsRequest>,
    ) -> Reply<Self::WatchEventsStream> {
        Ok(Response::new(watch::events(self, request.into_inner())?.boxed()))
    }

    async fn check_gates(&self, request: Request<CheckGatesRequest>) -> Reply<CheckGatesResponse> {
        let checked = self.poller.check(request.get_ref().dry_run).err_into();
        metrics::request::<CheckGatesRequest, _>(checked).await.map(Response::new)
    }

    async fn reload(&self, request: Request<ReloadRequest>) -> Reply<ReloadResponse> {
        metrics::request::<ReloadRequest, _>(self.reload_policy(request.get_ref().check))
            .await
            .map(Response::new)
    }

    async fn import_sessions(
        &self,
        request: Request<ImportSessionsRequest>,
    ) -> Reply<ImportSessionsResponse> {
        self.unary(Usual, request, imports::sessions).await
    }

    async fn import_bandit(
        &self,
        request: Request<ImportBanditRequest>,
    ) -> Reply<ImportBanditResponse> {
        self.unary(Usual, request, imports::bandit).await
    }

    async fn export_sessions(
        &self,
        request: Request<ExportSessionsRequest>,
    ) -> Reply<ExportSessionsResponse> {
        self.unary(Usual, request, views::export_sessions).await
    }

    async fn export_bandit(
        &self,
        request: Request<ExportBanditRequest>,
    ) -> Reply<ExportBanditResponse> {
        self.unary(Usual, request, views::export_bandit).await
    }

    async fn backup(&self, _: Request<BackupRequest>) -> Reply<Self::BackupStream> {
        Ok(Response::new(backup::stream(self).await?.boxed()))
    }
}
