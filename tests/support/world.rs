//! The core in virtual time, with a map for a store. Nothing here sleeps.

#![allow(dead_code, reason = "each target uses a part")]

use std::collections::BTreeMap;
use std::fmt::Debug;
use std::str::FromStr;
use std::time::Duration;

use fleetcoord::server::config;
use fleetcoord::server::core::Fleet;
use fleetcoord::server::core::error::Result;
use fleetcoord::server::core::events::Kind;
use fleetcoord::server::core::names::{Grade, SessionId};
use fleetcoord::server::core::rows::{Change, Row};
use fleetcoord::server::core::select::{Idle, SelectAsk, Selected, Selection};
use fleetcoord::server::core::sessions::{
    ClaimAsk, Claimed, Exit, ExitKind, LeaseAsk, Outcome, Report, Reported, Session,
};
use fleetcoord::server::core::tasks::{Asker, Blocker, FileChange, Priority, State, Task};
use fleetcoord::server::core::time::{Now, Period, after};
use jiff::Timestamp;
use jiff::tz::TimeZone;

/// Parses a name, a period or a time that the test knows to be good.
#[track_caller]
pub fn parse<T: FromStr<Err: Debug>>(text: &str) -> T {
    text.parse().unwrap()
}

pub const START: &str = "2026-06-20T12:00:00Z";

/// A task file in the making.
#[derive(Clone)]
pub struct Draft(pub Task);

pub fn task(id: &str) -> Draft {
    let blank = Task::blank(&parse(id), &format!("/tasks/{id}.md"), 0, parse(START));
    Draft(Task { title: format!("Do {id}"), state: State::Todo, ..blank })
}

impl Draft {
    pub fn with(mut self, edit: impl FnOnce(&mut Task)) -> Self {
        edit(&mut self.0);
        self
    }

    pub fn state(self, state: State) -> Self {
        self.with(|task| task.state = state)
    }

    pub fn priority(self, priority: Priority) -> Self {
        self.with(|task| task.priority = priority)
    }

    pub fn category(self, category: &str) -> Self {
        self.with(|task| task.category = Some(parse(category)))
    }

    pub fn requires(self, id: &str) -> Self {
        self.with(|task| task.requires.push(parse(id)))
    }

    pub fn blocked_by(self, blocker: Blocker) -> Self {
        self.with(|task| task.blockers.push(blocker))
    }

    pub fn waiting_for(self, prose: &str) -> Self {
        self.state(State::Waiting).blocked_by(Blocker::Prose(prose.into()))
    }
}

/// A session that Select opened.
#[derive(Debug, Clone)]
pub struct Grant {
    pub id: SessionId,
    pub selection: Selection,
}

impl Grant {
    pub fn key(&self) -> &str {
        &self.selection.work.as_ref().expect("it has work").key
    }

    pub fn category(&self) -> &str {
        self.selection.category.as_deref().unwrap_or_default()
    }

    pub fn arm(&self) -> &str {
        self.selection.arm.as_ref().expect("it has an arm")
    }

    pub fn signals(&self, signal: &str) -> bool {
        self.selection.signals.iter().any(|fired| fired == signal)
    }

    pub fn walk(&self) -> String {
        self.selection.reasons.join("\n")
    }
}

pub fn bob() -> SelectAsk {
    SelectAsk { agent: parse("bob"), ..SelectAsk::default() }
}

pub fn supervised() -> SelectAsk {
    SelectAsk { lease: LeaseAsk { supervised: true, ..LeaseAsk::default() }, ..bob() }
}

pub fn claim_ask(session: &str, keys: &[&str]) -> ClaimAsk {
    ClaimAsk {
        session: parse(session),
        agent: parse("bob"),
        keys: keys.iter().map(|key| parse(key)).collect(),
        lease: LeaseAsk::default(),
        wait: Period::default(),
        once: false,
    }
}

pub fn outcome(outcome: Outcome) -> Report {
    Report { outcome: Some(outcome), ..Report::default() }
}

pub fn done() -> Report {
    Report { done: Some(true), ..outcome(Outcome::Productive) }
}

pub fn grade(value: f64) -> Grade {
    value.try_into().unwrap()
}

pub fn graded(value: f64) -> Report {
    Report { grade: Some(grade(value)), ..done() }
}

pub fn exited(code: i32, runtime: &str) -> Option<Exit> {
    Some(Exit { kind: ExitKind::Exited, code, runtime: parse(runtime) })
}

pub struct World {
    pub fleet: Fleet,
    pub now: Now,
    config: String,
    store: BTreeMap<String, String>,
    files: BTreeMap<String, FileChange>,
    counter: u64,
}

impl World {
    /// A fleet with this `fleet.toml`.
    pub fn new(config: &str) -> Self {
        Self::seeded(config, 1)
    }

    pub fn seeded(config: &str, seed: u64) -> Self {
        let now = Now { wall: parse(START), monotonic: Duration::ZERO };
        let fleet =
            Fleet::load([], config::parse(config).unwrap(), TimeZone::UTC, seed, now).unwrap();
        Self {
            fleet,
            now,
            config: config.into(),
            store: BTreeMap::new(),
            files: BTreeMap::new(),
            counter: 0,
        }
    }

    /// The same, with no lanes.
    pub fn plain(config: &str) -> Self {
        Self::new(&format!("lanes = {{}}\n{config}"))
    }

    pub fn with(mut self, tasks: impl IntoIterator<Item = Draft>) -> Self {
        tasks.into_iter().for_each(|task| self.write(task));
        self
    }

    /// Adds ready tasks named `t000`, `t001` and so on.
    pub fn with_tasks(self, count: usize) -> Self {
        self.with((0..count).map(|n| task(&format!("t{n:03}"))))
    }

    pub fn run<R>(&mut self, command: impl FnOnce(&mut Fleet) -> R) -> R {
        self.fleet.apply(self.now, command)
    }

    /// Commits what has changed, and says how many rows that was.
    pub fn commit(&mut self) -> usize {
        let changes = self.fleet.take_changes();
        let count = changes.len();
        for Change { key, value } in changes {
            match value {
                Some(value) => self.store.insert(key, value),
                None => self.store.remove(&key),
            };
        }
        count
    }

    pub fn pass(&mut self, period: &str) {
        self.advance(parse::<Period>(period).get());
    }

    pub fn advance(&mut self, duration: Duration) {
        self.now =
            Now { wall: after(self.now.wall, duration), monotonic: self.now.monotonic + duration };
        self.run(|_| ());
    }

    pub fn in_time(&self, period: &str) -> Timestamp {
        after(self.now.wall, parse::<Period>(period))
    }

    /// Loses all that is only in memory, and comes back after `downtime`.
    pub fn restart_after(&mut self, downtime: &str) {
        self.commit();
        self.now = Now { wall: self.in_time(downtime), monotonic: Duration::ZERO };
        let rows = self.store.clone().into_iter().map(|(key, value)| Row { key, value });
        self.fleet =
            Fleet::load(rows, config::parse(&self.config).unwrap(), TimeZone::UTC, 2, self.now)
                .unwrap();
        let files = self.files.values().cloned().collect();
        self.run(|fleet| fleet.files_changed(files));
    }

    pub fn reload(&mut self, config: &str) {
        self.config = config.into();
        self.run(|fleet| fleet.set_policy(config::parse(config).unwrap()));
    }

    /// Saves a task file. Each save gives it other bytes.
    pub fn write(&mut self, Draft(task): Draft) {
        self.counter += 1;
        let task = Task { fingerprint: self.counter, modified: self.now.wall, ..task };
        self.change(&task.path.clone(), FileChange::Task(Box::new(task)));
    }

    pub fn change(&mut self, path: &str, change: FileChange) {
        self.files.insert(path.into(), change.clone());
        self.run(|fleet| fleet.files_changed(vec![change]));
    }

    pub fn try_select(&mut self, ask: &SelectAsk) -> std::result::Result<Grant, Selected> {
        self.counter += 1;
        let id: SessionId = parse(&format!("session-{}", self.counter));
        match self.run(|fleet| fleet.select(&id, ask)).unwrap() {
            Selected::Granted(_) => {
                Ok(Grant { selection: *self.session(&id).selection.clone().unwrap(), id })
            }
            other => Err(other),
        }
    }

    #[track_caller]
    pub fn select(&mut self) -> Grant {
        self.try_select(&bob()).unwrap()
    }

    /// Selects, and expects no work.
    #[track_caller]
    pub fn idle(&mut self) -> Idle {
        match self.try_select(&bob()) {
            Err(Selected::Idle(idle)) => idle,
            other => panic!("not idle: {other:?}"),
        }
    }

    pub fn claim(&mut self, session: &str, keys: &[&str]) -> Claimed {
        self.run(|fleet| fleet.claim(claim_ask(session, keys))).unwrap()
    }

    pub fn release(&mut self, session: &str) {
        self.run(|fleet| fleet.release(&parse(session), &[], None)).unwrap();
    }

    pub fn try_report(
        &mut self,
        session: &str,
        report: Report,
        exit: Option<Exit>,
    ) -> Result<Reported> {
        self.run(|fleet| fleet.report(&parse(session), report, exit))
    }

    #[track_caller]
    pub fn report(&mut self, session: &str, report: Report) -> Reported {
        self.try_report(session, report, None).unwrap()
    }

    /// Whether the session was still live.
    pub fn renew(&mut self, session: &str) -> bool {
        self.run(|fleet| fleet.renew(&parse(session)).is_some_and(Session::is_live))
    }

    #[track_caller]
    pub fn session(&self, id: &str) -> &Session {
        self.fleet.sessions().by_id(id).unwrap()
    }

    /// `ready`, or the first reason why the task is not.
    #[track_caller]
    pub fn status(&self, task: &str) -> &'static str {
        let obstacles =
            self.fleet.task_obstacles(self.fleet.tasks().get(task).unwrap(), &Asker::default());
        obstacles.first().map_or("ready", |obstacle| obstacle.label())
    }

    pub fn strikes(&self, task: &str) -> u32 {
        self.fleet.task_record(&parse(task)).map_or(0, |record| record.strikes)
    }

    /// The subjects of the events of one kind.
    pub fn events(&mut self, kind: Kind) -> Vec<String> {
        self.commit();
        let events = self.fleet.events().after(0).filter(|(_, event)| event.kind == kind);
        events.map(|(_, event)| event.subject.to_string()).collect()
    }
}
