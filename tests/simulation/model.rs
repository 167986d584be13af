//! What must be true, worked out from the requests alone, in plain lists and with no indexes.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::time::Duration;

use fleetcoord::server::core::gates::{Observation, Probe};
use fleetcoord::server::core::names::{ArmId, Key, SessionId, Token};
use fleetcoord::server::core::sessions::{ClaimAsk, EndCause, LeaseAsk, Ticket};
use fleetcoord::server::core::tasks::State;
use fleetcoord::server::core::time::{Now, after, between};
use jiff::Timestamp;

use crate::world::{Gate, RECURS_EVERY, World};

/// How long past its maximum runtime a wrapper keeps its lease.
const TIME_TO_STOP: Duration = Duration::from_secs(360);

#[derive(Debug, Clone, Default)]
pub struct Model {
    pub live: Vec<Session>,
    /// The latest to end is last.
    pub ended: VecDeque<Session>,
    pub waiters: Vec<Waiter>,
    pub last_token: Token,
    /// The token with which each key was last granted.
    last_grants: BTreeMap<Key, Token>,
    pub done_keys: BTreeSet<Key>,
    /// Tasks that are certainly done, and since when.
    done_tasks: BTreeMap<String, Timestamp>,
    /// Tasks that were reported done at some time, or whose file said so.
    pub ever_done: BTreeSet<String>,
    finished_in_file: BTreeSet<String>,
    /// The cooldowns that somebody asked for.
    pub cooldowns: BTreeMap<Key, Timestamp>,
    pub approvals: BTreeMap<String, Option<Gate>>,
    pub observations: BTreeMap<Probe, Observation>,
    pub merged: BTreeSet<u64>,
    pub latest_time: Timestamp,
    pub supply: Vec<String>,
    pub posts: Vec<Timestamp>,
    pub paused: bool,
    pub grades: u64,
}

#[derive(Debug, Clone, Default)]
pub struct Facts {
    pub selected: bool,
    pub work: Option<Key>,
    pub arm: Option<ArmId>,
    /// It passed a queue gate.
    pub in_queue: bool,
    pub says_done: Option<bool>,
    pub is_done: bool,
    pub has_reported: bool,
    pub was_given_a_grade: bool,
    pub is_counted: bool,
    pub end: Option<EndCause>,
}

#[derive(Debug, Clone)]
pub struct Session {
    pub id: SessionId,
    pub claims: Vec<Claim>,
    pub lease: LeaseAsk,
    pub facts: Facts,
    timed_from: Timestamp,
    lapses_at: Duration,
    times_out_at: Duration,
}

#[derive(Debug, Clone)]
pub struct Claim {
    pub key: Key,
    pub token: Token,
    once: bool,
}

#[derive(Debug, Clone)]
pub struct Waiter {
    pub ticket: Ticket,
    pub ask: ClaimAsk,
    pub until: Duration,
}

impl Session {
    pub fn holds(&self, key: &Key) -> bool {
        self.claims.iter().any(|claim| claim.key == *key)
    }

    pub fn renew(&mut self, now: Duration) {
        self.lapses_at = now + self.lease.ttl.expect("every request names one").get();
    }

    fn start_lease(&mut self, now: Now) {
        self.renew(now.monotonic);
        let slack = if self.lease.supervised { TIME_TO_STOP } else { Duration::ZERO };
        self.times_out_at = self.lease.max_runtime.map_or(Duration::MAX, |most| {
            now.monotonic + most.get().saturating_sub(between(self.timed_from, now.wall)) + slack
        });
    }

    pub fn ends_at(&self) -> Duration {
        self.lapses_at.min(self.times_out_at)
    }
}

impl Model {
    pub fn session(&self, id: &SessionId) -> Option<&Session> {
        self.live.iter().chain(self.ended.iter().rev()).find(|session| session.id == *id)
    }

    pub fn session_mut(&mut self, id: &SessionId) -> Option<&mut Session> {
        self.live.iter_mut().chain(self.ended.iter_mut().rev()).find(|session| session.id == *id)
    }

    pub fn holder(&self, key: &Key) -> Option<&Session> {
        self.live.iter().find(|session| session.holds(key))
    }

    pub fn running(&self, counts: impl Fn(&Facts) -> bool) -> usize {
        self.live.iter().filter(|session| session.facts.selected && counts(&session.facts)).count()
    }

    /// Opens a session, or renews a live one on the terms that it now asks for.
    pub fn open(&mut self, id: &SessionId, lease: LeaseAsk, now: Now) -> &mut Session {
        if self.session(id).is_none() {
            let (id, timed_from) = (id.clone(), now.wall);
            let (claims, lease, facts, lapses_at) = Default::default();
            let times_out_at = Duration::MAX;
            self.live.push(Session {
                id,
                claims,
                lease,
                facts,
                timed_from,
                lapses_at,
                times_out_at,
            });
        }
        let session = self.session_mut(id).unwrap();
        assert_eq!(session.facts.end, None, "an ended session came back");
        let old = session.lease;
        session.lease = LeaseAsk {
            ttl: lease.ttl,
            max_runtime: lease.max_runtime.or(old.max_runtime),
            renewing: lease.renewing || lease.supervised || old.renewing,
            supervised: lease.supervised || old.supervised,
        };
        if (session.lease.max_runtime, session.lease.supervised)
            != (old.max_runtime, old.supervised)
        {
            session.timed_from = now.wall;
        }
        if session.lease == old {
            session.renew(now.monotonic)
        } else {
            session.start_lease(now)
        }
        session
    }

    pub fn grant(&mut self, id: &SessionId, keys: Vec<Key>, token: Token, once: bool) {
        assert!(token > self.last_token, "token {token} came after {}", self.last_token);
        self.last_token = token;
        for key in keys {
            assert!(self.holder(&key).is_none(), "{key} has two holders");
            self.last_grants.insert(key.clone(), token);
            self.session_mut(id).unwrap().claims.push(Claim { key, token, once });
        }
    }

    pub fn end(&mut self, id: &SessionId, cause: EndCause, world: &World) {
        let Some(position) = self.live.iter().position(|session| session.id == *id) else { return };
        let mut session = self.live.remove(position);
        session.facts.end = Some(cause);
        self.ended.push_back(session);
        self.finish(id, world);
    }

    /// Takes an ended session's "done" for the keys that nobody has been granted since.
    pub fn finish(&mut self, id: &SessionId, world: &World) {
        let Session { claims, facts, .. } = self.session(id).unwrap();
        if facts.says_done != Some(true) || facts.is_done {
            return;
        }
        let work = facts.work.clone();
        for Claim { key, token, once } in claims.clone() {
            let task = key.of_kind("task");
            let is_work = work.as_ref().map_or(task.is_some(), |work| *work == key);
            if self.last_grants[&key] != token || !(once || is_work) {
                continue;
            }
            self.session_mut(id).unwrap().facts.is_done = true;
            match task.filter(|task| world.files.contains_key(*task) || work.is_some() && !once) {
                Some(task) => {
                    self.ever_done.insert(task.into());
                    if !self.finished_in_file.contains(task) {
                        self.done_tasks.insert(task.into(), world.now.wall);
                    }
                }
                None => self.done_keys.extend(once.then_some(key)),
            }
        }
    }

    pub fn is_task_done(&self, id: &str, world: &World) -> bool {
        let Some((task, _)) = world.task(id) else { return false };
        let recurs = task.recur.is_some();
        let is_due = |at: &Timestamp| recurs && after(*at, RECURS_EVERY) <= world.now.wall;
        let reported = self.done_tasks.get(id).is_some_and(|at| !is_due(at));
        task.state != State::Cancelled
            && (reported || task.archived || task.state == State::Done && !recurs)
    }

    pub fn reopen(&mut self, key: &Key, world: &World) {
        self.done_keys.remove(key);
        if let Some(task) = key.of_kind("task").filter(|task| world.task(task).is_some()) {
            self.done_tasks.remove(task);
        }
    }

    /// The server has read the files as they now are.
    pub fn read_files(&mut self, world: &World) {
        for (task, gate) in world.files.keys().filter_map(|id| world.task(id)) {
            let id = &*task.id;
            if task.archived || task.state.is_finished() {
                self.done_tasks.remove(id);
                self.finished_in_file.insert(id.into());
                self.ever_done.insert(id.into());
            } else {
                self.finished_in_file.remove(id);
            }
            self.approvals.retain(|approved, of| approved != id || *of == gate);
        }
    }

    pub fn pass_time(&mut self, world: &World) {
        let Now { wall, monotonic } = world.now;
        self.latest_time = self.latest_time.max(wall);
        self.cooldowns.retain(|_, until| *until > wall);
        while let Some(session) = self.live.iter().find(|it| it.ends_at() <= monotonic) {
            let timed_out = session.times_out_at <= session.lapses_at;
            let cause = if timed_out { EndCause::TimedOut } else { EndCause::Lapsed };
            self.end(&session.id.clone(), cause, world);
        }
    }

    pub fn restart(&mut self, world: &World) {
        self.live.iter_mut().for_each(|session| session.start_lease(world.now));
        self.waiters.clear();
        self.observations.clear();
        self.read_files(world);
    }
}
