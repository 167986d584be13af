//! One method for each unary call and each list. The `.proto` files describe them.

use std::time::Duration;

use tokio::time::Instant;

use super::connection::Patience;
use super::{Client, Result, new_session_id};
use crate::proto::{self, *};

macro_rules! unary {
    ($($rpc:ident($request:ty) -> $response:ty;)*) => {
        impl Client {$(
            pub async fn $rpc(&self, request: $request) -> Result<$response> {
                let request = &request;
                self.call(|mut stub| async move { stub.$rpc(request.to_owned()).await }).await
            }
        )*}
    };
}

unary! {
    renew(RenewRequest) -> RenewResponse;
    release(ReleaseRequest) -> ReleaseResponse;
    grade(GradeRequest) -> GradeResponse;
    check(CheckRequest) -> CheckResponse;
    set_supply(SetSupplyRequest) -> SetSupplyResponse;
    get_status(GetStatusRequest) -> GetStatusResponse;
    get_health(GetHealthRequest) -> GetHealthResponse;
    why(WhyRequest) -> WhyResponse;
    list_arms(ListArmsRequest) -> ListArmsResponse;
    list_supply(ListSupplyRequest) -> ListSupplyResponse;
    set_cooldown(SetCooldownRequest) -> SetCooldownResponse;
    clear_cooldown(ClearCooldownRequest) -> ClearCooldownResponse;
    cancel(CancelRequest) -> CancelResponse;
    reopen(ReopenRequest) -> ReopenResponse;
    approve_gate(ApproveGateRequest) -> ApproveGateResponse;
    set_paused(SetPausedRequest) -> SetPausedResponse;
    reload(ReloadRequest) -> ReloadResponse;
    import_sessions(ImportSessionsRequest) -> ImportSessionsResponse;
    import_bandit(ImportBanditRequest) -> ImportBanditResponse;
    export_bandit(ExportBanditRequest) -> ExportBanditResponse;
}

macro_rules! paged {
    ($($rpc:ident($request:ty) -> $field:ident: $item:ty;)*) => {
        impl Client {$(
            /// The first `limit` items, or with `None` all of them, however many pages that takes.
            pub async fn $rpc(
                &self,
                mut request: $request,
                limit: Option<usize>,
            ) -> Result<Vec<$item>> {
                let limit = limit.unwrap_or(usize::MAX);
                let mut items = Vec::new();
                loop {
                    let asked = &request;
                    let page = self.call(|mut stub| async move { stub.$rpc(asked.clone()).await });
                    let page = page.await?;
                    items.extend(page.$field);
                    if page.next_page_token.is_empty() || items.len() >= limit {
                        items.truncate(limit);
                        return Ok(items);
                    }
                    request.page_token = page.next_page_token;
                }
            }
        )*}
    };
}

paged! {
    list_tasks(ListTasksRequest) -> tasks: Task;
    list_gates(ListGatesRequest) -> gates: Gate;
    list_claims(ListClaimsRequest) -> claims: Claim;
    list_sessions(ListSessionsRequest) -> sessions: Session;
    list_cooldowns(ListCooldownsRequest) -> cooldowns: Cooldown;
    export_sessions(ExportSessionsRequest) -> records: SessionRecord;
}

impl Client {
    /// Opens a new session if the request names none.
    pub async fn select(&self, mut request: SelectRequest) -> Result<SelectResponse> {
        if request.session.is_empty() && !request.peek {
            request.session = new_session_id();
        }
        let request = &request;
        self.call(|mut stub| async move { stub.select(request.clone()).await }).await
    }

    /// Opens a new session if the request names none. A wait goes on through a restart.
    pub async fn claim(&self, mut request: ClaimRequest) -> Result<ClaimResponse> {
        if request.session.is_empty() {
            request.session = new_session_id();
        }
        let wait = Wait::starting_now(request.wait);
        self.persist(wait.patience(), |mut stub| {
            let request = ClaimRequest { wait: wait.left(), ..request.clone() };
            async move { Ok(stub.claim(request).await?.into_inner()) }
        })
        .await
    }

    /// A wait goes on through a restart.
    pub async fn get_calm(&self, request: GetCalmRequest) -> Result<GetCalmResponse> {
        let wait = Wait::starting_now(request.wait);
        self.persist(wait.patience(), |mut stub| {
            let request = GetCalmRequest { wait: wait.left() };
            async move { Ok(stub.get_calm(request).await?.into_inner()) }
        })
        .await
    }

    /// Takes as long as GitHub does, so it has no time limit of its own.
    pub async fn check_gates(&self, request: CheckGatesRequest) -> Result<CheckGatesResponse> {
        let mut stub = self.persist(Patience::default(), |stub| async { Ok(stub) }).await?;
        Ok(stub.check_gates(request).await?.into_inner())
    }
}

/// A wait that is counted from the first attempt.
struct Wait {
    asked: Option<proto::Duration>,
    since: Instant,
}

impl Wait {
    fn starting_now(asked: Option<proto::Duration>) -> Self {
        Self { asked, since: Instant::now() }
    }

    fn length(&self) -> Option<Duration> {
        self.asked?.try_into().ok()
    }

    fn patience(&self) -> Patience {
        Patience { wait: self.length().unwrap_or_default(), ..Patience::default() }
    }

    /// A negative wait is passed on as it is, for the server to refuse.
    fn left(&self) -> Option<proto::Duration> {
        let left = self.length().map(|length| length.saturating_sub(self.since.elapsed()));
        left.map(Into::into).or(self.asked)
    }
}
