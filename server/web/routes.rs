//! Each address, what it asks for and which page it draws.

use std::sync::Arc;

use axum::Router;
use axum::extract::{Query, State};
use axum::http::StatusCode;
use axum::http::header::CONTENT_TYPE;
use axum::middleware::from_fn_with_state;
use axum::response::{IntoResponse, Redirect, Response};
use axum::routing::get;
use serde::Deserialize;

use super::format::Subject;
use super::gauges;
use super::guard::{Guard, protect};
use super::pages::*;
use super::source::{Holdup, Part, Source, Trouble};

const PROMETHEUS_TEXT: &str = "text/plain; version=0.0.4; charset=utf-8";

type Shared = State<Arc<Source>>;
type Drawn = Result<Response, Trouble>;

pub fn router(source: Source, guard: Guard) -> Router {
    let asset = |kind, text: &'static str| get(async move || ([(CONTENT_TYPE, kind)], text));
    Router::new()
        .route("/", get(overview))
        .route("/sessions", get(sessions))
        .route("/tasks", get(tasks))
        .route("/gates", get(gates))
        .route("/supply", get(supply))
        .route("/arms", get(arms))
        .route("/why", get(why))
        .route("/metrics", get(metrics))
        .route("/style.css", asset("text/css; charset=utf-8", include_str!("assets/style.css")))
        .route("/live.js", asset("text/javascript; charset=utf-8", include_str!("assets/live.js")))
        .route("/icon.svg", asset("image/svg+xml", include_str!("assets/icon.svg")))
        .fallback(async || Trouble::NotFound("there is no such page".into()))
        .layer(from_fn_with_state(Arc::new(guard), protect))
        .with_state(Arc::new(source))
}

async fn overview(State(source): Shared) -> Drawn {
    let (fleet, gates) = (source.snapshot().await?, source.gates().await?);
    let page = Overview { fleet: &fleet, gates: &gates };
    Ok(draw("/", &page.headline().1, &page))
}

async fn sessions(State(source): Shared, Query(part): Query<Part>) -> Drawn {
    let (fleet, list) = (source.snapshot().await?, source.sessions(part.after.clone()).await?);
    Ok(draw("/sessions", "Sessions", &SessionsPage { fleet: &fleet, list: &list, part }))
}

async fn tasks(State(source): Shared, Query(part): Query<Part>) -> Drawn {
    let (fleet, list) = (source.snapshot().await?, source.tasks(part.clone()).await?);
    Ok(draw("/tasks", "Tasks", &TasksPage { fleet: &fleet, list: &list, part }))
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct WhichGates {
    only: Option<Holdup>,
    skip: usize,
}

async fn gates(
    State(source): Shared,
    Query(WhichGates { only, skip }): Query<WhichGates>,
) -> Drawn {
    let gates = source.gates().await?;
    Ok(draw("/gates", "Gates", &GatesPage::new(&gates, only, skip)))
}

async fn supply(State(source): Shared, Query(part): Query<Part>) -> Drawn {
    let (fleet, list) = (source.snapshot().await?, source.cooldowns(part.after).await?);
    Ok(draw("/supply", "Supply", &SupplyPage { fleet: &fleet, list: &list }))
}

async fn arms(State(source): Shared) -> Drawn {
    let (fleet, detail) = (source.snapshot().await?, source.arms_by_category().await?);
    Ok(draw("/arms", "Arms", &ArmsPage { fleet: &fleet, detail: &detail.arms }))
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Question {
    subject: String,
}

async fn why(State(source): Shared, Query(Question { subject }): Query<Question>) -> Drawn {
    let why = source.why(subject.trim().into()).await?;
    // If a session's id was typed, this takes it out of the address bar.
    if why.subject != subject {
        return Ok(Redirect::to(&why.subject.why()).into_response());
    }
    Ok(draw("", &why.subject, &WhyPage { why: &why }))
}

async fn metrics(State(source): Shared) -> impl IntoResponse {
    ([(CONTENT_TYPE, PROMETHEUS_TEXT)], gauges::scrape(&source).await)
}

impl IntoResponse for Trouble {
    fn into_response(self) -> Response {
        let unavailable = StatusCode::SERVICE_UNAVAILABLE;
        let (status, title, text) = match &self {
            Self::Standby => (
                unavailable,
                "Standing by",
                "this server does not have the store. Open the dashboard of the one that has, \
                 or stay: the fleet appears here as soon as this one takes over",
            ),
            Self::Overloaded => (
                unavailable,
                "Overloaded",
                "the server is turning away new work and reads, to keep running sessions alive",
            ),
            Self::Silent => (
                unavailable,
                "No answer yet",
                "the server is still loading, or is waiting for its store",
            ),
            Self::NotFound(message) => (StatusCode::NOT_FOUND, "Not found", &**message),
            Self::Invalid(message) => (StatusCode::BAD_REQUEST, "Not understood", &**message),
        };
        (status, draw("", title, &Notice { title, text })).into_response()
    }
}
