//! What the process counts as it works, for `/metrics`.
//!
//! Until [`enable`] is called, each hook is one atomic load. Every label comes from the code and
//! none from a caller, so the number of series is bounded.

use std::any::type_name;
use std::fmt::{self, Write};
use std::sync::OnceLock;
use std::time::Instant;

use futures_util::FutureExt;
use prometheus_client::encoding::{EncodeLabelValue, LabelValueEncoder};
use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::histogram::Histogram;
use prometheus_client::registry::Registry;
use tonic::{Code, Status};

use super::core::events::Kind;
use super::core::gates::{Fact, Observation};

const SECONDS: [f64; 14] =
    [0.0001, 0.00025, 0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1.0, 5.0];

static METRICS: OnceLock<Metrics> = OnceLock::new();

type Labelled<M, const N: usize> = Family<[(&'static str, Label); N], M>;

pub struct Metrics {
    requests: Labelled<Counter, 2>,
    request_seconds: Labelled<Histogram, 1>,
    commit_seconds: Histogram,
    committed_rows: Counter,
    events: Labelled<Counter, 1>,
    github_answers: Counter,
    github_errors: Counter,
}

/// A label's value, which is turned into text only at a scrape.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
enum Label {
    /// The type of the method's request.
    Method(&'static str),
    Code(Code),
    Event(Kind),
}

impl EncodeLabelValue for Label {
    fn encode(&self, encoder: &mut LabelValueEncoder) -> fmt::Result {
        match self {
            Self::Method(request) => {
                let name = request.rsplit(':').next().unwrap_or(request);
                encoder.write_str(name.trim_end_matches("Request"))
            }
            Self::Code(code) => write!(encoder, "{code:?}"),
            Self::Event(kind) => write!(encoder, "{kind}"),
        }
    }
}

pub fn enable() -> &'static Metrics {
    METRICS.get_or_init(|| Metrics {
        requests: Family::default(),
        request_seconds: Family::new_with_constructor(|| Histogram::new(SECONDS)),
        commit_seconds: Histogram::new(SECONDS),
        committed_rows: Counter::default(),
        events: Family::default(),
        github_answers: Counter::default(),
        github_errors: Counter::default(),
    })
}

impl Metrics {
    pub fn register(&self, registry: &mut Registry) {
        registry.register("requests", "Calls answered, unary or on Attach", self.requests.clone());
        registry.register(
            "request_duration_seconds",
            "Time from a call's arrival to its durable answer",
            self.request_seconds.clone(),
        );
        registry.register(
            "commit_duration_seconds",
            "Time to make one batch of changes durable",
            self.commit_seconds.clone(),
        );
        registry.register("committed_rows", "Rows written or removed", self.committed_rows.clone());
        registry.register("events", "Events, as `events` lists them", self.events.clone());
        registry.register(
            "github_answers",
            "Questions about gates that GitHub answered",
            self.github_answers.clone(),
        );
        registry.register(
            "github_errors",
            "Questions about gates that got no usable answer",
            self.github_errors.clone(),
        );
    }
}

/// Times the answer to a request of type `Q`, from now.
pub fn request<Q, A>(
    answer: impl Future<Output = Result<A, Status>>,
) -> impl Future<Output = Result<A, Status>> {
    let started = METRICS.get().map(|metrics| (metrics, Instant::now()));
    answer.inspect(move |answer| {
        let Some((metrics, started)) = started else { return };
        let method = ("method", Label::Method(type_name::<Q>()));
        let code = ("code", Label::Code(answer.as_ref().map_or_else(Status::code, |_| Code::Ok)));
        metrics.requests.get_or_create(&[method, code]).inc();
        metrics.request_seconds.get_or_create(&[method]).observe(started.elapsed().as_secs_f64());
    })
}

/// Times a commit of this many rows, from now.
pub fn commit<F: Future>(rows: usize, commit: F) -> impl Future<Output = F::Output> {
    let started = METRICS.get().filter(|_| rows > 0).map(|metrics| (metrics, Instant::now()));
    commit.inspect(move |_| {
        let Some((metrics, started)) = started else { return };
        metrics.commit_seconds.observe(started.elapsed().as_secs_f64());
        metrics.committed_rows.inc_by(rows as u64);
    })
}

pub fn event(kind: Kind) {
    if let Some(metrics) = METRICS.get() {
        metrics.events.get_or_create(&[("kind", Label::Event(kind))]).inc();
    }
}

pub fn observation(observation: &Observation) {
    if let Some(metrics) = METRICS.get() {
        match observation.fact {
            Fact::Unknown(_) => metrics.github_errors.inc(),
            _ => metrics.github_answers.inc(),
        };
    }
}
