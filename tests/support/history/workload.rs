//! The clients. They run on a thread of their own, so a test can block while it makes faults.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::time::{Duration, Instant};
use std::{panic, thread};

use fleetcoord::client::{self, Client, Error, Stub, new_session_id};
use fleetcoord::proto::{
    ClaimRequest, ClaimResult, GradeRequest, Lease, Outcome, ReleaseRequest, RenewRequest,
    ReportRequest, SelectRequest, SelectResult, SessionState,
};
use futures_util::future::join_all;
use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};
use tokio::runtime::{Builder, Runtime};
use tokio::task::JoinHandle;
use tokio::time::{sleep, timeout};

use super::{Answer, Call, Grant, History, Life, Operation};

pub const CLIENTS: usize = 43;
pub const TASKS: usize = 60;
pub const LONGEST_TTL: Duration = Duration::from_secs(1);

/// Work is free again at once, and no session is forgotten before it is checked.
pub const POLICY: &str = r#"
sessions.keep = 10_000_000
failures.rest = "0s"
arms."one:a" = {}
arms."two:b" = {}
lanes.chores = { max_running = 3 }
"#;

const SHORTEST_TTL: Duration = Duration::from_millis(100);
const SHARED_KEYS: u32 = 40;
const PATIENCE: Duration = Duration::from_secs(120);

pub struct Workload {
    shared: Arc<Shared>,
    clients: Vec<JoinHandle<Vec<Life>>>,
    auditor: Client,
    runtime: Runtime,
}

struct Shared {
    started: Instant,
    answers: AtomicU64,
    stop: AtomicBool,
}

impl Workload {
    /// `connect` is called once for each client. Call this outside any async runtime.
    pub fn start(seed: u64, connect: impl Fn() -> Client) -> Self {
        let runtime = Builder::new_multi_thread().worker_threads(1).enable_all().build().unwrap();
        let shared =
            Arc::new(Shared { started: Instant::now(), answers: 0.into(), stop: false.into() });
        let mut seeds = StdRng::seed_from_u64(seed);
        let spawn = |_| {
            let rng = StdRng::seed_from_u64(seeds.random());
            runtime.spawn(Caller { client: connect(), rng, shared: shared.clone() }.run())
        };
        let clients = (0..CLIENTS).map(spawn).collect();
        Self { shared, clients, auditor: connect(), runtime }
    }

    /// The time as the history counts it.
    pub fn now(&self) -> Duration {
        self.shared.started.elapsed()
    }

    /// Blocks until the server has answered `count` more calls.
    #[track_caller]
    pub fn await_answers(&self, count: u64) {
        let (goal, since) = (self.shared.answers.load(Relaxed) + count, Instant::now());
        while self.shared.answers.load(Relaxed) < goal {
            assert!(since.elapsed() < PATIENCE, "the clients get no answers");
            thread::sleep(Duration::from_millis(1));
        }
    }

    /// Lets each client end its session, then asks the server what it remembers.
    pub fn finish(self) -> History {
        self.shared.stop.store(true, Relaxed);
        self.runtime.block_on(async {
            let lives = (join_all(self.clients).await.into_iter())
                .flat_map(|lives| lives.unwrap_or_else(|it| panic::resume_unwind(it.into_panic())))
                .collect();
            let listed = self.auditor.list_sessions(Default::default(), None).await.unwrap();
            let arms = self.auditor.list_arms(Default::default()).await.unwrap().arms;
            History { lives, listed, grades_learned: arms.iter().map(|arm| arm.grades).sum() }
        })
    }
}

struct Caller {
    client: Client,
    rng: StdRng,
    shared: Arc<Shared>,
}

impl Caller {
    async fn run(mut self) -> Vec<Life> {
        let mut lives = Vec::new();
        while !self.shared.stop.load(Relaxed) {
            // A holder that dies has a short lease, which can lapse between two restarts.
            let dies = self.rng.random_ratio(1, 12);
            let ttl = if dies { SHORTEST_TTL } else { LONGEST_TTL };
            let mut life = Life { ttl, operations: Vec::new() };
            self.live(&new_session_id(), &mut life, dies).await;
            lives.push(life);
        }
        lives
    }

    async fn live(&mut self, id: &str, life: &mut Life, dies: bool) {
        let opening = self.opening();
        let Answer::Granted(grant) = self.perform(id, life, opening).await else { return };
        for _ in 0..self.rng.random_range(0..3) {
            self.perform(id, life, Call::Renew).await;
        }
        if grant.keys.len() > 1 && self.rng.random_ratio(1, 3) {
            self.perform(id, life, Call::Release { keys: grant.keys[..1].into() }).await;
        }
        if dies {
            if self.rng.random() {
                return;
            }
            // It was only asleep, and goes on as if it still held its keys.
            sleep(2 * life.ttl).await;
            self.perform(id, life, Call::Renew).await;
        }
        if self.rng.random_ratio(1, 3) {
            self.perform(id, life, Call::Release { keys: Vec::new() }).await;
        } else {
            let done = grant.keys.iter().all(|key| may_finish(key)) && self.rng.random_ratio(1, 3);
            let grade = self.rng.random_ratio(3, 4).then(|| self.rng.random());
            let answer = self.perform(id, life, Call::Report { grade, done }).await;
            if matches!(answer, Answer::Reported { .. }) && self.rng.random_ratio(1, 4) {
                let grade = Call::Grade(self.rng.random());
                self.perform(id, life, grade).await;
            }
        }
        if self.rng.random_ratio(1, 8) {
            self.perform(id, life, Call::Renew).await;
        }
    }

    fn opening(&mut self) -> Call {
        let rng = &mut self.rng;
        let wait = Duration::from_millis(if rng.random_ratio(1, 5) { 50 } else { 0 });
        let task = format!("t{:03}", rng.random_range(0..TASKS));
        match rng.random_range(0..10) {
            0..3 => Call::Select { task: None },
            3 => Call::Select { task: Some(task) },
            4 => Call::Claim { keys: vec![format!("task:{task}")], once: false, wait },
            // The keys move on with the run, so that some are always done and some are not.
            5 | 6 => {
                let number = self.shared.answers.load(Relaxed) / 40 + rng.random_range(0..8);
                Call::Claim { keys: vec![format!("once:{number}")], once: true, wait }
            }
            _ => {
                let first = rng.random_range(0..SHARED_KEYS);
                let keys = (first..first + rng.random_range(1..=3)).map(|n| format!("key:{n}"));
                Call::Claim { keys: keys.collect(), once: false, wait }
            }
        }
    }

    /// Makes a call until it is answered. Now and then the caller hangs up on it first, and
    /// may then leave it at that.
    async fn perform(&mut self, id: &str, life: &mut Life, call: Call) -> Answer {
        let mut hangs_up = self.rng.random_ratio(1, 10);
        let called = self.shared.started.elapsed();
        let answer = loop {
            let limit = Duration::from_millis(self.rng.random_range(0..20));
            let limit = if hangs_up { limit } else { PATIENCE };
            match timeout(limit, send(&self.client, id, life.ttl, &call)).await {
                Ok(Ok(answer)) => break answer,
                Ok(Err(Error::NotFound(_))) => break Answer::State(SessionState::Unknown),
                Ok(Err(error)) if !error.is_unreachable() => {
                    break Answer::Refused(error.to_string());
                }
                // Leaving long leases behind would starve a server that keeps restarting.
                _ if life.ttl == SHORTEST_TTL || call.is_optional() => break Answer::Unknown,
                _ => sleep(Duration::from_millis(20)).await,
            }
            hangs_up = false;
            assert!(self.shared.started.elapsed() - called < PATIENCE, "no answer to {call:?}");
        };
        let returned = self.shared.started.elapsed();
        life.operations.push(Operation { called, returned, call, answer: answer.clone() });
        if answer == Answer::Unknown {
            sleep(Duration::from_millis(20)).await;
        } else {
            self.shared.answers.fetch_add(1, Relaxed);
        }
        answer
    }
}

impl Call {
    fn is_optional(&self) -> bool {
        matches!(self, Self::Renew | Self::Grade(_))
    }
}

/// Half of the tasks are never finished, so that Select does not run out of them.
fn may_finish(key: &str) -> bool {
    key.starts_with("once:") || key.starts_with("task:") && key.ends_with(['1', '3', '5', '7', '9'])
}

async fn send(client: &Client, id: &str, ttl: Duration, call: &Call) -> client::Result<Answer> {
    let session = id.to_owned();
    let lease = Some(Lease { ttl: Some(ttl.into()), ..Default::default() });
    let granted = |name: Option<String>, token: Option<u64>, keys| {
        Answer::Granted(Grant { name: name.unwrap(), token: token.unwrap(), keys })
    };
    Ok(match call.clone() {
        Call::Claim { keys, once, wait } => {
            let wait = (!wait.is_zero()).then(|| wait.into());
            let request = ClaimRequest { session, lease, once, wait, ..Default::default() };
            let reply = client.claim(ClaimRequest { keys: keys.clone(), ..request }).await?;
            match reply.result() {
                ClaimResult::Granted => granted(reply.name, reply.token, keys),
                ClaimResult::Done => Answer::Done(reply.key.unwrap()),
                _ => Answer::NotNow,
            }
        }
        Call::Select { task } => {
            let key = task.as_ref().map(|task| format!("task:{task}"));
            let request = SelectRequest { session, lease, task, ..Default::default() };
            let reply = client.select(request).await?;
            match reply.result() {
                SelectResult::Granted => {
                    granted(reply.name, reply.token, vec![reply.work.unwrap().key])
                }
                SelectResult::Done => Answer::Done(key.unwrap()),
                _ => Answer::NotNow,
            }
        }
        Call::Renew => Answer::State(client.renew(RenewRequest { session }).await?.state()),
        Call::Release { keys } => {
            let request = ReleaseRequest { session, keys, cooldown: None };
            Answer::State(client.release(request).await?.state())
        }
        Call::Report { grade, done } => {
            let (outcome, reward, done) = (Outcome::Productive.into(), grade, Some(done));
            let request = ReportRequest { session, outcome, reward, done, ..Default::default() };
            // `Client::report` would keep it on disk, and give no answer to record.
            let request = &request;
            let send = |mut stub: Stub| async move { stub.report(request.clone()).await };
            let reply = client.call(send).await?;
            Answer::Reported { state: reply.state(), grade: reply.reward, done: reply.done }
        }
        Call::Grade(grade) => {
            client.grade(GradeRequest { session, reward: Some(grade) }).await?;
            Answer::Graded
        }
    })
}
