//! The only place that asks the writer, and so the one that bounds what the dashboard costs it.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};
use std::time::Duration;

use tokio::time::timeout;

use super::cache::Cache;
use crate::proto::*;
use crate::server::core::Fleet;
use crate::server::core::error::Error;
use crate::server::metrics::Metrics;
use crate::server::views::{self, ArmShares};
use crate::server::writer::{Unavailable, Urgency, Writer};

const FRESH_FOR: Duration = Duration::from_secs(1);
/// An answer that took many calls is kept this long for each, so a big backlog is walked seldom.
const FRESH_PER_CALL: Duration = Duration::from_millis(250);
const PATIENCE: Duration = Duration::from_secs(3);
pub const ENDED_SESSIONS: usize = 200;
/// How many rows a list shows at a time.
pub const ROWS: usize = 100;

/// Why there is nothing to show.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Trouble {
    Standby,
    Overloaded,
    Silent,
    NotFound(String),
    Invalid(String),
}

pub type Answer<T> = Result<Arc<T>, Trouble>;

/// The fleet at one moment: all that can be had without walking a list.
pub struct Snapshot {
    pub at: Timestamp,
    pub status: GetStatusResponse,
    pub health: GetHealthResponse,
    pub heartbeat: Heartbeat,
    /// The newest page of them.
    pub running: Vec<Session>,
    pub ended: Vec<Session>,
    /// The best first.
    pub arms: Vec<ArmStanding>,
    pub shares: ArmShares,
    pub tiers: BTreeMap<u8, BTreeMap<String, u32>>,
    pub lanes: Vec<Supply>,
}

impl Snapshot {
    fn take(fleet: &mut Fleet, started_at: jiff::Timestamp) -> Result<Self, Error> {
        let mut health = views::health(fleet, GetHealthRequest {})?;
        let running = ListSessionsRequest { running: true, ..Default::default() };
        let mut arms = views::arms(fleet, ListArmsRequest::default())?.arms;
        arms.sort_by(|a, b| b.mean.total_cmp(&a.mean));
        Ok(Self {
            at: fleet.now().wall.into(),
            status: views::status(fleet, started_at),
            heartbeat: health.heartbeat.take().unwrap_or_default(),
            health,
            running: views::sessions(fleet, running)?.sessions,
            ended: views::ended(fleet, ENDED_SESSIONS),
            arms,
            shares: views::arm_shares(fleet),
            tiers: views::tiers(fleet),
            lanes: views::supply(fleet, ListSupplyRequest {})?.lanes,
        })
    }
}

/// Every gate, those that hold up most first.
pub struct Gates(pub Vec<Gate>);

impl Gates {
    /// Those that `gates --human --unreadable --stale` lists.
    pub fn for_a_person(&self) -> impl Iterator<Item = &Gate> {
        self.0.iter().filter(|gate| Holdup::of(gate).needs_a_person())
    }

    pub fn count(&self, holdup: Holdup) -> usize {
        self.0.iter().filter(|gate| Holdup::of(gate) == holdup).count()
    }
}

/// The one heading under which a gate is counted.
#[derive(Debug, Clone, Copy, PartialEq, Eq, serde::Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Holdup {
    Human,
    Unreadable,
    Stale,
    Unknown,
    Machine,
    Cleared,
}

impl Holdup {
    pub const ALL: [Self; 6] =
        [Self::Human, Self::Unreadable, Self::Stale, Self::Unknown, Self::Machine, Self::Cleared];

    pub fn of(gate: &Gate) -> Self {
        if views::waits_for(gate, GateClass::Human) {
            Self::Human
        } else if views::waits_for(gate, GateClass::Unreadable) {
            Self::Unreadable
        } else if !gate.stale.is_empty() {
            Self::Stale
        } else if gate.cleared {
            Self::Cleared
        } else if gate.conditions.iter().any(|it| it.verdict() == Verdict::Unknown) {
            Self::Unknown
        } else {
            Self::Machine
        }
    }

    fn needs_a_person(self) -> bool {
        matches!(self, Self::Human | Self::Unreadable | Self::Stale)
    }

    pub fn word(self) -> String {
        format!("{self:?}").to_lowercase()
    }
}

/// Which part of a list is wanted.
#[derive(Debug, Clone, Default, PartialEq, serde::Deserialize)]
#[serde(default)]
pub struct Part {
    /// A page token.
    pub after: String,
    /// For tasks: a state or a status.
    pub only: String,
    /// For tasks: text in the id or the title.
    pub q: String,
}

pub struct Source {
    pub metrics: &'static Metrics,
    pub started_at: jiff::Timestamp,
    writer: Writer,
    snapshot: Cache<(), Answer<Snapshot>>,
    gates: Cache<(), Answer<Gates>>,
    arms: Cache<(), Answer<ListArmsResponse>>,
    tasks: Cache<Part, Answer<ListTasksResponse>>,
    sessions: Cache<String, Answer<ListSessionsResponse>>,
    cooldowns: Cache<String, Answer<ListCooldownsResponse>>,
    why: Cache<String, Answer<WhyResponse>>,
}

impl Source {
    pub fn new(writer: Writer, metrics: &'static Metrics) -> Self {
        Self {
            metrics,
            started_at: jiff::Timestamp::now(),
            writer,
            snapshot: Cache::default(),
            gates: Cache::default(),
            arms: Cache::default(),
            tasks: Cache::default(),
            sessions: Cache::default(),
            cooldowns: Cache::default(),
            why: Cache::default(),
        }
    }

    pub async fn snapshot(&self) -> Answer<Snapshot> {
        self.snapshot.get((), self.once(Snapshot::take, self.started_at)).await
    }

    pub async fn arms_by_category(&self) -> Answer<ListArmsResponse> {
        let request = ListArmsRequest { by_category: true, ..Default::default() };
        self.arms.get((), self.once(views::arms, request)).await
    }

    pub async fn sessions(&self, after: String) -> Answer<ListSessionsResponse> {
        let request = ListSessionsRequest { page_token: after.clone(), ..Default::default() };
        self.sessions.get(after, self.once(views::sessions, request)).await
    }

    pub async fn cooldowns(&self, after: String) -> Answer<ListCooldownsResponse> {
        let request = ListCooldownsRequest { page_token: after.clone() };
        self.cooldowns.get(after, self.once(views::cooldowns, request)).await
    }

    pub async fn why(&self, subject: String) -> Answer<WhyResponse> {
        let request = WhyRequest { subject: subject.clone(), ..Default::default() };
        self.why.get(subject, self.once(views::why, request)).await
    }

    pub async fn gates(&self) -> Answer<Gates> {
        let visit = Visit::new(&self.writer);
        let walk = async {
            let (mut gates, mut request) = (Vec::new(), ListGatesRequest::default());
            loop {
                let page = visit.ask(views::gates, request.clone()).await?;
                gates.extend(page.gates);
                if page.next_page_token.is_empty() {
                    gates.sort_by_key(|gate| (Reverse(gate.frees), gate.waiting_since));
                    return Ok(Gates(gates));
                }
                request.page_token = page.next_page_token;
            }
        };
        self.gates.get((), async { visit.priced(walk.await) }).await
    }

    pub async fn tasks(&self, part: Part) -> Answer<ListTasksResponse> {
        let (visit, text) = (Visit::new(&self.writer), part.q.trim().to_lowercase());
        let has_text = |task: &Task| {
            [&task.id, &task.title].iter().any(|it| it.to_lowercase().contains(&text))
        };
        let mut request = ListTasksRequest {
            page_token: part.after.clone(),
            only: part.only.split_terminator(',').map(Into::into).collect(),
            ..Default::default()
        };
        let walk = async {
            let mut tasks = Vec::new();
            loop {
                let page = visit.ask(views::tasks, request.clone()).await?;
                tasks.extend(page.tasks.into_iter().filter(has_text));
                request.page_token = page.next_page_token;
                if tasks.len() > ROWS {
                    tasks.truncate(ROWS);
                    request.page_token = tasks[ROWS - 1].id.clone();
                    break;
                } else if request.page_token.is_empty() {
                    break;
                }
            }
            Ok(ListTasksResponse { tasks, next_page_token: request.page_token })
        };
        self.tasks.get(part, async { visit.priced(walk.await) }).await
    }

    async fn once<Q: Send + 'static, A: Send + 'static>(
        &self,
        view: View<Q, A>,
        request: Q,
    ) -> (Answer<A>, Duration) {
        let visit = Visit::new(&self.writer);
        visit.priced(visit.ask(view, request).await)
    }
}

type View<Q, A> = fn(&mut Fleet, Q) -> Result<A, Error>;

/// The calls that make one answer.
struct Visit<'a> {
    writer: &'a Writer,
    calls: AtomicU32,
}

impl<'a> Visit<'a> {
    fn new(writer: &'a Writer) -> Self {
        Self { writer, calls: AtomicU32::new(0) }
    }

    async fn ask<Q: Send + 'static, A: Send + 'static>(
        &self,
        view: View<Q, A>,
        request: Q,
    ) -> Result<A, Trouble> {
        self.calls.fetch_add(1, Ordering::Relaxed);
        let answer = self.writer.call(Urgency::Usual, move |fleet| view(fleet, request));
        match timeout(PATIENCE, answer).await {
            Ok(Ok(Ok(answer))) => Ok(answer),
            Ok(Ok(Err(Error::NotFound(message)))) => Err(Trouble::NotFound(message)),
            Ok(Ok(Err(error))) => Err(Trouble::Invalid(error.to_string())),
            Ok(Err(Unavailable::NotLeading)) => Err(Trouble::Standby),
            Ok(Err(Unavailable::Overloaded)) => Err(Trouble::Overloaded),
            Err(_) => Err(Trouble::Silent),
        }
    }

    /// The answer, and how long to keep it. Trouble is kept too, or each viewer would wait in turn.
    fn priced<A>(&self, answer: Result<A, Trouble>) -> (Answer<A>, Duration) {
        let calls = self.calls.load(Ordering::Relaxed);
        (answer.map(Arc::new), FRESH_FOR.max(FRESH_PER_CALL * calls))
    }
}
